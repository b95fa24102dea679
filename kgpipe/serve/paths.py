"""How two entities are connected: the cheapest paths over facts and shared sentences, around hubs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from kgpipe.errors import KgpipeError
from kgpipe.records import Span
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.entities import Entity, entities_by_id
from kgpipe.serve.browse.passages import quotation
from kgpipe.serve.search.entity_index import EntityIndex
from kgpipe.text.printing import printable

# A fact costs 1 - ln(confidence). A shared sentence costs more than a likely fact, and more if it is a list.
_SENTENCE, _PER_LOG_NAME = 2.0, 0.5
# To pass through an entity costs this much for each factor of e in the number of its sentences.
_HUB = 1.5
_DETOUR = 4.0  # how much more than the cheapest path another may cost
_MOST_STEPS = 6
_MOST_TRIED = 2_000  # paths


@dataclass(frozen=True)
class Step:
    """A fact, in its own direction; or, with no `relation`, a sentence that names both."""

    subject: Entity
    relation: str | None
    object: Entity
    fact_id: str | None
    confidence: float | None
    sentence: str
    doc_id: str
    spans: list[Span]
    source: str
    title: str | None
    url: str | None


@dataclass(frozen=True)
class Path:
    entities: list[Entity]  # from the first name to the second
    steps: list[Step]
    cost: float


class PathFinder:
    """Its nodes are the entities, and then the sentences."""

    def __init__(self, index: EntityIndex, db: Database) -> None:
        self._index, self._db = index, db
        self._ids = index.tables["entities"]["entity_id"]
        self._size = size = len(self._ids)
        starts = index.array("sentences", "position")
        sentence = starts.searchsorted(index.array("mentions", "position"), "right") - 1
        entity = index.array("mentions", "entity")[sentence >= 0]  # a graph without text has no sentences
        sentence, entity = np.divmod(np.unique(sentence[sentence >= 0] * size + entity), size or 1)
        self._toll = _HUB * np.log(np.maximum(np.bincount(entity, minlength=size), 1))
        names = np.bincount(sentence)[sentence]
        sentence, entity, names = (column[names > 1] for column in (sentence, entity, names))
        sentence_costs = (_SENTENCE + _PER_LOG_NAME * np.log(names - 1) + self._toll[entity]) / 2

        ends = np.sort([index.array("statements", "subject"), index.array("statements", "object")], axis=0)
        confidence = index.array("statements", "confidence")
        best_first = np.argsort(-confidence, kind="stable")
        pairs = ends[0].astype(np.int64) * size + ends[1]
        self._pairs, first = np.unique(pairs[best_first], return_index=True)
        self._statements = best_first[first]  # the best fact's row, for each pair
        low, high = ends[:, self._statements]
        fact_costs = (
            1 - np.log(confidence[self._statements].clip(0.01)) + (self._toll[low] + self._toll[high]) / 2
        )

        rows, columns = np.concatenate([entity, low]), np.concatenate([size + sentence, high])
        shape = (size + len(starts),) * 2
        one_way = csr_array((np.concatenate([sentence_costs, fact_costs]), (rows, columns)), shape=shape)
        self._costs = (one_way + one_way.T).tocsr()

    def paths(self, first: Entity, last: Entity, limit: int) -> list[Path]:
        if limit < 1:
            raise KgpipeError(f"The limit is {limit}, and must be 1 or more.")
        if first.id == last.id:
            raise KgpipeError(printable(f"Both names mean {first.name}. Give two different entities."))
        ends = [pc.index(self._ids, pa.scalar(entity.id)).as_py() for entity in (first, last)]
        found: dict[tuple[int, ...], tuple[list[int], float]] = {}
        for nodes, cost in self._cheapest(ends):
            passed = tuple(node for node in nodes if node < self._size)
            # A path that only adds stops to a cheaper one tells nothing new.
            if len(passed) <= _MOST_STEPS + 1 and not any(
                earlier == passed or (len(earlier) > 2 and set(earlier) < set(passed)) for earlier in found
            ):
                found[passed] = nodes, cost
                if len(found) == limit:
                    break
        return [self._path(nodes, cost) for nodes, cost in found.values()]

    def _cheapest(self, ends: list[int]) -> Iterator[tuple[list[int], float]]:
        """The cheapest path through each node, cheapest first: via-node paths (Abraham et al. 2013)."""
        distances, previous = dijkstra(self._costs, indices=ends, return_predecessors=True)
        through = distances.sum(axis=0)
        if np.isinf(cheapest := through[ends[0]]):
            return
        near = np.flatnonzero(through <= cheapest + _DETOUR)
        for via in near[np.argsort(through[near].round(9), kind="stable")][:_MOST_TRIED].tolist():
            halves = [[via], [via]]
            for side, half in enumerate(halves):
                while half[-1] != ends[side]:
                    half.append(int(previous[side, half[-1]]))
            nodes = halves[0][::-1] + halves[1][1:]
            if len(set(nodes)) == len(nodes):
                yield nodes, float(through[via] - self._toll[ends].sum() / 2)

    def _path(self, nodes: list[int], cost: float) -> Path:
        places = [place for place, node in enumerate(nodes) if node < self._size]
        ids = [self._ids[nodes[place]].as_py() for place in places]
        known = entities_by_id(self._db, ids)
        steps = []
        for (before, after), pair in zip(pairwise(places), pairwise(ids), strict=True):
            if after - before == 1:
                steps.append(self._fact(nodes[before], nodes[after], known))
            else:
                steps.append(self._sentence(nodes[before + 1] - self._size, *map(known.__getitem__, pair)))
        return Path([known[entity_id] for entity_id in ids], steps, round(cost, 3))

    def _fact(self, one: int, other: int, known: dict[str, Entity]) -> Step:
        row = self._statements[self._pairs.searchsorted(min(one, other) * self._size + max(one, other))]
        (fact,) = self._index.tables["statements"].slice(row, 1).to_pylist()
        [(doc_id, spans)] = self._db.rows(
            "SELECT doc_id, spans FROM evidence WHERE fact_id = ? ORDER BY confidence DESC, 1, 2 LIMIT 1",
            fact["fact_id"],
        )
        subject, target = (known[self._ids[fact[end]].as_py()] for end in ("subject", "object"))
        label = self._db.schema.relations[fact["predicate"]].label
        cited = self._cited(doc_id, [Span(**span) for span in spans])
        return Step(subject, label, target, fact["fact_id"], fact["confidence"], *cited)

    def _sentence(self, number: int, one: Entity, other: Entity) -> Step:
        document, start = divmod(int(self._index.array("sentences", "position")[number]), 1 << 32)
        span = Span(start, int(self._index.array("sentences", "end")[number]))
        return Step(one, None, other, None, None, *self._cited(self._index.doc_ids[document], [span]))

    def _cited(
        self, doc_id: str, spans: list[Span]
    ) -> tuple[str, str, list[Span], str, str | None, str | None]:
        sql = "SELECT text, source, title, url FROM documents WHERE doc_id = ?"
        [(text, source, title, url)] = self._db.rows(sql, doc_id)
        return quotation(text, spans, longest_sentence=2_000), doc_id, spans, source, title, url
