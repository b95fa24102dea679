"""Step 3: finds connected candidates by label propagation. A label is the id of the largest one nearby.

A Beam graph cannot loop, so labels cross three edges at most, which also bounds a component.
"""

from collections.abc import Iterable, Iterator

from kgpipe.link.matching.rows import Label, Neighbour, ProposedLabel
from kgpipe.link.matching.setup import Setup


def propose_labels(_: Setup, candidate_id: str, neighbours: Iterable[Neighbour]) -> Iterator[ProposedLabel]:
    neighbour_ids = {neighbour.neighbour_id for neighbour in neighbours}
    label = max(candidate_id, *neighbour_ids)
    yield ProposedLabel(candidate_id, label, sorted(neighbour_ids))
    yield from (ProposedLabel(neighbour_id, label, []) for neighbour_id in neighbour_ids - {label})


def propagate_labels(_: Setup, candidate_id: str, proposals: Iterable[ProposedLabel]) -> Iterator[Label]:
    label, receivers = candidate_id, [candidate_id]
    for proposal in proposals:
        label = max(label, proposal.label)
        receivers += proposal.neighbour_ids
    yield from (Label(receiver, label) for receiver in receivers)
