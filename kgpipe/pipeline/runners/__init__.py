"""How the pipeline runs on one machine and on a cluster."""

import logging

# Without its Google extras, Beam warns on import of a BigQuery client that nothing here uses.
logging.getLogger().addFilter(lambda record: not str(record.msg).startswith("apitools not found"))
