"""Step 4: agglomerative clustering of a component's candidates, best edge first.

An edge joins two whole clusters only if it is still good enough against all that they say, so a vague
candidate never bridges two that conflict.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from kgpipe.link.matching.candidates import Candidate
from kgpipe.link.matching.description import HUB, Votes, describe
from kgpipe.link.matching.rows import (
    ONE_READING,
    STATEMENT,
    Assignment,
    Edge,
    InComponent,
    Label,
    LinkedEntity,
    Merge,
    Summary,
)
from kgpipe.link.matching.setup import Setup
from kgpipe.link.names.variants import names_clash, variants

_NAMES_CHECKED = 64


class _Cluster:
    def __init__(self, summary: Summary) -> None:
        self.whole = Candidate.unpack(summary.packed)
        self.parts = [summary]
        self.keys = [self.whole.key]

    def clashes_with(self, other: "_Cluster", basis: str) -> bool:
        ours, theirs = self.whole, other.whole
        if ours.is_barred_from(theirs):
            return True
        if ours.iris & theirs.iris or basis == STATEMENT:
            return False
        if basis == ONE_READING and max(ours.size, theirs.size) >= HUB:
            return True
        people = ours.kind == theirs.kind == "person"
        if not people and _splits_a_name(self.keys, other.keys, ours.kind):
            return True
        # Names that a cluster holds already were put there by the user, or have passed this test.
        return any(
            names_clash(key, other_key, people)
            for key in self.keys
            if key not in other.keys
            for other_key in other.keys
            if other_key not in self.keys
        )

    def absorb(self, other: "_Cluster") -> None:
        self.whole.absorb(other.whole)
        self.parts += other.parts
        self.keys = list(dict.fromkeys(self.keys + other.keys))[:_NAMES_CHECKED]


def _splits_a_name(keys: list[str], others: list[str], kind: str) -> bool:
    """Whether one side has a name's start and the other its end. Ford Taurus is not both Ford and Taurus."""
    for name in (*keys, *others):
        if len(parts := {k: m for k, m in variants(name, kind).items() if m in ("start", "end")}) < 2:
            continue
        for key, other in product(parts.keys() & keys, parts.keys() & others):
            if parts[key] != parts[other] and set(key.split()).isdisjoint(other.split()):
                return True
    return False


def label_candidate(
    setup: Setup, _: str, summaries: Iterable[Summary], edges: Iterable[Edge], labels: Iterable[Label]
) -> Iterator[InComponent | LinkedEntity | Assignment]:
    """Sends a candidate to its component. One without edges, as most are, is an entity already."""
    (summary,) = summaries
    if label := max((row.label for row in labels), default=None):
        yield InComponent(label, summary, list(edges))
    else:
        iris = {entry_id for entry_id, _, _ in summary.entries}
        yield from _entity(summary.candidate_id, [summary], iris, {}, setup)


def cluster_component(
    setup: Setup, _: str, component: Iterable[InComponent]
) -> Iterator[LinkedEntity | Assignment]:
    clusters = {row.summary.candidate_id: _Cluster(row.summary) for row in component}
    anchors = {candidate_id: cluster.whole.anchor for candidate_id, cluster in clusters.items()}
    edges = sorted(
        (edge for row in component for edge in row.edges), key=lambda e: (e.score, e), reverse=True
    )
    merges = defaultdict(list)
    for source, target, score, allowance, reason, witnesses, basis in edges:
        if target not in clusters or clusters[source] is clusters[target]:
            continue
        small, large = sorted((clusters[source], clusters[target]), key=lambda c: (c.whole.size, c.whole.id))
        if (
            large.clashes_with(small, basis)
            or allowance + setup.scorer.objection(small.whole, large.whole) < 0
        ):
            continue
        large.absorb(small)
        merges[source].append(Merge._make((*(witnesses or anchors[source] + anchors[target]), score, reason)))
        clusters.update((part.candidate_id, large) for part in small.parts)
    taken: set[str] = set()
    for _, cluster in sorted({c.whole.id: c for c in clusters.values()}.items(), reverse=True):
        cluster.whole.iris -= taken  # a cannot-link may part two that match one entry
        taken |= cluster.whole.iris
        yield from _entity(cluster.whole.id, cluster.parts, cluster.whole.iris, merges, setup)


def _entity(
    key: str, parts: list[Summary], iris: Iterable[str], merges: dict[str, list[Merge]], setup: Setup
) -> Iterator[LinkedEntity | Assignment]:
    listed_name = listed_type = ""
    if same_as := tuple(sorted(iris)):
        entries = (entry for part in parts for entry in part.entries if entry[0] in same_as)
        _, listed_name, listed_type = min(entries, default=("", "", ""))
    votes = [Votes.unpack(part.votes) for part in parts]
    name, entity_type, aliases = describe(votes, setup.schema, listed_name)
    if listed_type in setup.schema.types:
        entity_type = listed_type
    yield LinkedEntity(name, key, entity_type, aliases, same_as)
    for part in parts:
        own = tuple(merges.get(part.candidate_id, ()))
        for segment in part.segments:
            yield Assignment(segment, part.candidate_id, name, key, own)
            own = ()
