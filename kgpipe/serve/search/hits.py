"""A search's results: passages, each with the chain of entities and facts that led to it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from kgpipe.errors import KgpipeError
from kgpipe.records import Span
from kgpipe.serve.search.candidates import Candidate
from kgpipe.serve.search.entity_index import Statement
from kgpipe.serve.search.index import Index
from kgpipe.serve.search.moves import Move, Moves
from kgpipe.serve.search.walk import stored_weights, walk

_SAME_DOCUMENT = 0.25  # a passage's score is multiplied by this for each better one of its document


@dataclass(frozen=True)
class StatedFact:
    fact_id: str
    subject: str
    relation: str
    object: str
    confidence: float


@dataclass(frozen=True)
class Link:
    """An entity that led on, and the sentence of an earlier passage that names it."""

    name: str
    entity_id: str | None  # None for a title that is no entity
    doc_id: str | None = None  # None, as is all that follows, for a name in the question
    start: int | None = None
    end: int | None = None
    sentence: str | None = None
    fact: StatedFact | None = None


@dataclass(frozen=True)
class Hit:
    doc_id: str
    start: int
    end: int
    text: str
    score: float
    source: str
    title: str | None
    url: str | None
    date: str | None
    chain: list[Link]


def search(index: Index, question: str, limit: int) -> list[Hit]:
    if limit < 1:
        raise KgpipeError(f"The limit is {limit}, and must be 1 or more.")
    moves = Moves(question, index, breadth=min(limit, index.text.size))
    seen: Counter[str] = Counter()
    ranked = []
    for score, steps in walk(moves, stored_weights(index.vectors is not None)):
        doc_id = steps[-1].target.passage.doc_id
        ranked.append((score * _SAME_DOCUMENT ** min(seen[doc_id], 3), steps))
        seen[doc_id] += 1
    ranked.sort(key=lambda pair: -round(pair[0], 12))
    return [_hit(index, score, steps) for score, steps in ranked[:limit]]


def _hit(index: Index, score: float, steps: tuple[Move, ...]) -> Hit:
    passage = steps[-1].target.passage._asdict()
    del passage["heading"]
    return Hit(**passage, score=score, chain=list(_links_backwards(index, steps))[::-1])


def _links_backwards(index: Index, steps: tuple[Move, ...]) -> Iterator[Link]:
    bridges = dict(steps)
    candidate = steps[-1].target
    while bridge := bridges[candidate]:
        candidate = bridge.source
        whole = Span(candidate.passage.start, candidate.passage.end)
        spans = candidate.sentences_with(bridge.entity, bridge.name) or [whole]
        span = spans[0]
        if bridge.fact:
            evidence = [s.start for s in candidate.statements if s.fact_id == bridge.fact.fact_id]
            stating = [
                span for span in candidate.sentences if any(span.start <= at < span.end for at in evidence)
            ]
            span = next((span for span in stating if span in spans), stating[0] if stating else span)
        yield Link(
            *_named(index, candidate, bridge.name, bridge.entity, bridge.title),
            candidate.passage.doc_id,
            span.start,
            span.end,
            candidate.text_of(*span),
            fact=bridge.fact and _in_words(index, bridge.fact),
        )
    if candidate.asked:
        name = min(sorted(candidate.asked), key=index.text.frequency)
        yield Link(*_named(index, candidate, name, None, candidate.passage.heading))


def _named(
    index: Index, candidate: Candidate, name: str, entity: int | None, title: str
) -> tuple[str, str | None]:
    if mentions := candidate.mentions_of(entity, name):
        number = mentions[0].entity if entity is None else entity
        return index.entities.entity(number, "name"), index.entities.entity(number, "entity_id")
    return title, None


def _in_words(index: Index, fact: Statement) -> StatedFact:
    subject, target = (index.entities.entity(number, "name") for number in (fact.subject, fact.object))
    label = index.snapshot.schema.relations[fact.predicate].label
    return StatedFact(fact.fact_id, subject, label, target, fact.confidence)
