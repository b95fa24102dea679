"""How the pipeline runs on one machine and on a cluster."""
