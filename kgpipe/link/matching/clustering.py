"""Step 6: agglomerative clustering of a canopy's senses, best edge first.

An edge joins two whole clusters only if it is still good enough against all that they say, so a vague
sense never bridges two that conflict.
"""

from collections.abc import Iterable, Iterator

from kgpipe.link.entities import DocumentCounter, LinkedEntity, Merge, PartWriter, Tally, describe
from kgpipe.link.matching.candidates import Member, Sense
from kgpipe.link.matching.setup import Setup
from kgpipe.link.messages import EDGE, ROWS, SENSE, contents, untag
from kgpipe.link.names.variants import names_clash

Edge = tuple[float, str, str, float, str]  # score, two sense ids, the objection it can outweigh, reason
_NAMES_CHECKED = 64


class _Cluster:
    def __init__(self, sense: Sense, tally: Tally) -> None:
        self.summary = sense
        self.sense_ids = [sense.id]
        self.tallies = [tally]
        self.keys = [sense.key]
        self.merges: list[Merge] = []
        self.counter = DocumentCounter()

    def clashes_with(self, other: "_Cluster") -> bool:
        ours, theirs = self.summary, other.summary
        if ours.is_barred_from(theirs):
            return True
        if ours.iris & theirs.iris:
            return False
        people = ours.kind == theirs.kind == "person"
        # Names that a cluster holds already were put there by the user, or have passed this test.
        return any(
            names_clash(key, other_key, people)
            for key in self.keys
            if key not in other.keys
            for other_key in other.keys
            if other_key not in self.keys
        )

    def absorb(self, other: "_Cluster") -> None:
        self.summary.absorb(other.summary)
        self.sense_ids += other.sense_ids
        self.tallies += other.tallies
        self.keys = list(dict.fromkeys(self.keys + other.keys))[:_NAMES_CHECKED]
        self.merges += other.merges


def build_entities(canopy: str, values: Iterable[bytes], setup: Setup) -> Iterator[LinkedEntity]:
    """`values` is read several times, since the members of a large entity are never all held."""
    clusters: dict[str, _Cluster] = {}
    anchors: dict[str, Member] = {}
    edges: list[Edge] = []
    for value in values:
        if value.startswith(SENSE):
            packed, tally = untag(value)
            sense = Sense.unpack(packed)
            clusters[sense.id], anchors[sense.id] = _Cluster(sense, Tally(*tally)), sense.anchor
        elif value.startswith(EDGE):
            edges.append(untag(value))
    _agglomerate(clusters, anchors, edges, setup)

    for sense_id, anchor in anchors.items():
        clusters[sense_id].counter.add([anchor[0]])
    for sense_id, rows in contents(values, ROWS):
        clusters[sense_id].counter.add([row[0] for row in rows])
    writers = {
        sense_id: PartWriter(
            _header(cluster, setup), [anchors[i][:2] for i in cluster.sense_ids], cluster.merges
        )
        for sense_id, cluster in clusters.items()
        if sense_id == cluster.summary.id
    }
    for sense_id, rows in contents(values, ROWS):
        anchor = anchors[sense_id]
        merges = [Merge._make(row[:3] + anchor + row[3:]) for row in rows]
        yield from writers[clusters[sense_id].summary.id].add(merges)
    for writer in writers.values():
        yield writer.flush()


def _agglomerate(
    clusters: dict[str, _Cluster], anchors: dict[str, Member], edges: list[Edge], setup: Setup
) -> None:
    for score, source, target, allowance, reason in sorted(edges, reverse=True):
        if target not in clusters or clusters[source] is clusters[target]:
            continue
        small, large = sorted(
            (clusters[source], clusters[target]), key=lambda c: (c.summary.size, c.summary.id)
        )
        if large.clashes_with(small) or allowance + setup.scorer.objection(small.summary, large.summary) < 0:
            continue
        large.absorb(small)
        large.merges.append(Merge(*anchors[source], *anchors[target], score, reason))
        clusters.update(dict.fromkeys(small.sense_ids, large))


def _header(cluster: _Cluster, setup: Setup) -> LinkedEntity:
    same_as = tuple(sorted(cluster.summary.iris))
    entry = setup.catalogue.entries[same_as[0]] if same_as else None
    name, entity_type, aliases = describe(cluster.tallies, setup.schema, entry.name if entry else None)
    if entry and entry.type in setup.schema.types:
        entity_type = entry.type
    counts = cluster.counter.documents, cluster.counter.members
    return LinkedEntity(cluster.summary.id, name, entity_type, aliases, same_as, *counts, True, (), ())
