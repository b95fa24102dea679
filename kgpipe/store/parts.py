"""Parts: files of linked rows or triples, which snapshots share for as long as all their rows hold.

An update links everything again, yet few old mentions, pieces of evidence or statements come out otherwise.
"""

import math
import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# By table or RDF file, the most rows or triples in a part. Adding 1% changes about one row in 10,000, which
# costs its whole part; but every part slows a look-up. Of merges it changes too many for small parts to help.
# The other tables and triples have counts and confidences, some of which change in every file.
PART_ROWS = {
    "mentions": 4_096,
    "merges": 32_768,
    "evidence": 4_096,
    "withheld": 4_096,
    "graph-facts": 4_096,
    "provenance-statements": 4_096,
    "provenance-evidence": 8_192,
}
_NAME = re.compile(r"([a-z-]+)-([0-9]+)[^/]*\Z")


def part_file(run_name: str, content: str, partition: int, number: int, extension: str) -> str:
    return f"parts/{run_name}/{content}-{partition:05d}-{number:03d}.{extension}"


def content_and_partition(path: str) -> tuple[str, int]:
    """Of a part, or of a snapshot's own file."""
    found = _NAME.search(path)
    assert found
    return found[1], int(found[2])


def divide(rows: pa.Array, earlier: Mapping[str, pa.Array], most: int) -> tuple[list[str], list[np.ndarray]]:
    """The earlier parts to keep, and the positions in `rows` of each new part's. A row is a string.

    Parts under half the size of a fresh build's are not kept, so there are never over twice as many.
    """
    least = len(rows) / max(math.ceil(len(rows) / most), 1) / 2
    large = {path: old for path, old in sorted(earlier.items()) if len(old) >= least}
    kept, is_new = [], np.ones(len(rows), bool)
    found = pc.index_in(pa.concat_arrays([*large.values()]), rows) if large else pa.nulls(0)
    for path, old in large.items():
        own, found = found[: len(old)], found[len(old) :]
        if not own.null_count and is_new[positions := np.unique(own.to_numpy())].sum() == len(old):
            is_new[positions] = False
            kept.append(path)
    rest = np.flatnonzero(is_new)
    return kept, np.array_split(rest, math.ceil(len(rest) / most)) if len(rest) else []
