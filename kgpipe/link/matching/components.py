"""Steps 3 to 5: senses that edges connect are brought together, under the id of the largest one nearby.

A Beam graph cannot loop, so ids spread along a fixed number of edges. That also bounds a canopy. Sharing a
canopy merges nothing: `clustering.py` decides that.
"""

import marshal
from collections.abc import Iterable, Iterator

from kgpipe.link.entities import LinkedEntity
from kgpipe.link.matching.clustering import build_entities
from kgpipe.link.matching.setup import Setup
from kgpipe.link.messages import EDGE, LABEL, Message, contents, tagged


def spread(sense_id: str, values: Iterable[bytes], setup: Setup) -> Iterator[Message]:
    neighbours = set()
    for neighbour, edge in map(marshal.loads, values):
        neighbours.add(neighbour)
        if edge:
            yield "settle", sense_id, tagged(EDGE, edge)
    label = max(sense_id, *neighbours)
    yield "spread_again", sense_id, marshal.dumps((label, sorted(neighbours)))
    for neighbour in neighbours - {label}:
        yield "spread_again", neighbour, marshal.dumps((label, []))


def spread_again(sense_id: str, values: Iterable[bytes], setup: Setup) -> Iterator[Message]:
    label, neighbours = sense_id, []
    for heard, listed in map(marshal.loads, values):
        label = max(label, heard)
        neighbours += listed
    for receiver in (sense_id, *neighbours):
        yield "settle", receiver, tagged(LABEL, label)


def settle(sense_id: str, values: Iterable[bytes], setup: Setup) -> Iterator[Message | LinkedEntity]:
    """Sends a sense to its canopy. One without edges, as most are, is an entity already."""
    label = max(contents(values, LABEL), default=None)
    if label is None:
        yield from build_entities(sense_id, values, setup)
    else:
        yield from (("cluster", label, value) for value in values if not value.startswith(LABEL))
