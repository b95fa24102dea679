"""What the well-known bearers of a name are, by the bundled catalogue. A text that only names a firm cannot
bear out a customer's description, but these can."""

from collections import defaultdict
from functools import cache

import pyarrow.compute as pc
import pyarrow.parquet as pq

from kgpipe.link.catalogue.wikidata import BUNDLED_FILE
from kgpipe.link.names.folding import fold


def known_bearers(key: str) -> list[str]:
    """Their descriptions."""
    return _by_name().get(key, [])


@cache
def _by_name() -> dict[str, list[str]]:
    table = pq.ParquetFile(BUNDLED_FILE).read(["name", "aliases", "description"], use_threads=False)
    found = defaultdict(list)
    for row in table.filter(pc.not_equal(table["description"], "")).to_pylist():
        for name in (row["name"], *row["aliases"]):
            found[fold(name)].append(row["description"])
    return found
