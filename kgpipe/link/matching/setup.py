"""What every step of linking needs, prepared once in each process."""

from math import log

from kgpipe.link.catalogue.corrections import LinkRules
from kgpipe.link.matching.scorer import Scorer
from kgpipe.link.options import LinkingOptions
from kgpipe.schema import Schema


class Setup:
    def __init__(
        self, schema: Schema, options: LinkingOptions, scorer: Scorer | None = None, partitions: int = 1
    ) -> None:
        self.schema, self.partitions = schema, partitions
        self.scorer = scorer or Scorer()
        self.least_logit = log(options.link_threshold / (1 - options.link_threshold))
        self._options = options

    @property
    def rules(self) -> LinkRules:
        return self._options.link_rules
