"""From a passage in the guide's notation to a record in kgpipe's label format."""

from typing import Any

from kgpipe.evaluation.extraction import sentence_spans
from kgpipe.records import ASSERTED, STATUSES, Span
from labels.notation import Fact, Passage
from labels.vocabulary import MEANINGS, TYPES

Triple = tuple[str, str, str]


def label_record(doc_id: str, passage: Passage) -> dict[str, Any]:
    sentences = sentence_spans(passage.text)
    relations: dict[Triple, dict[str, Any]] = {}
    undecided: set[Triple] = set()
    # Where two facts imply one relation, the one that still holds decides its status.
    for fact in sorted(passage.facts, key=lambda fact: STATUSES.index(fact.status)):
        meaning = MEANINGS[fact.relation]
        evidence = [sentences[number]._asdict() for number in _evidence(fact, passage, sentences)]
        for triple in directed(fact.subject, meaning.implies, fact.object):
            if triple[1] != "P131" or triple[0][0] != "M":  # an event has a country, but lies in no territory
                relations.setdefault(triple, {"status": fact.status, "evidence": evidence})
        if fact.status in ASSERTED:
            undecided.update(directed(fact.subject, meaning.leaves_open, fact.object))
    return {
        "id": doc_id,
        "text": passage.text,
        "mentions": [
            {"start": start, "end": end, "type": TYPES[entity[0]], "entity": entity}
            for start, end, entity in passage.marks
        ],
        "relations": [named(triple) | more for triple, more in relations.items()],
        "undecided": [named(triple) for triple in sorted(undecided - relations.keys())],
    }


def directed(subject: str, predicates: str, target: str) -> list[Triple]:
    return [
        (target, name[1:], subject) if name[0] == "~" else (subject, name, target)
        for name in predicates.split()
    ]


def named(triple: Triple) -> dict[str, Any]:
    return dict(zip(("subject", "predicate", "object"), triple, strict=True))


def _evidence(fact: Fact, passage: Passage, sentences: list[Span]) -> list[int]:
    """The sentence that states it, and for an end that it does not name, the nearest that does."""
    subject, target = (
        {
            number
            for number, (start, end) in enumerate(sentences)
            for mark in passage.marks
            if mark.entity == entity and start <= mark.start < end
        }
        for entity in (fact.subject, fact.object)
    )
    if fact.sentence and fact.sentence <= len(sentences):
        stating = fact.sentence - 1
    elif subject & target:
        return sorted(subject & target) if len(subject & target) < 3 else []
    else:
        stating = max(min(subject), min(target))
    nearest = (min(named, key=lambda n: (n > stating, abs(n - stating))) for named in (subject, target))
    return sorted({stating, *nearest})
