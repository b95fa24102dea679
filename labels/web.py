"""KnowledgeNet as training data. It marks only the ends of its facts, so a model finds the other names."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from kgpipe.evaluation.corpora.knowledgenet import PROPERTIES, GoldFact, WebSentence
from kgpipe.records import Extraction, Span
from labels.records import directed, named

# The types of its ends, the relations that it implies, and those that it leaves open.
_READINGS = {
    "CEO": ("ORG", "PER", "P169", ""),
    "CHILD_OF": ("PER", "PER", "~P40", "P22 P25"),
    "DATE_FOUNDED": ("ORG", "TIME", "P571", ""),
    "DATE_OF_BIRTH": ("PER", "TIME", "P569", ""),
    "DATE_OF_DEATH": ("PER", "TIME", "P570", ""),
    "EDUCATED_AT": ("PER", "ORG", "P69", ""),
    "EMPLOYEE_OR_MEMBER_OF": ("PER", "ORG", "P108", "P108 P463 P54"),
    "FOUNDED_BY": ("ORG", "PER", "P112", ""),
    "HEADQUARTERS": ("ORG", "LOC", "P159", ""),
    "NATIONALITY": ("PER", "LOC", "P27", ""),
    "PLACE_OF_BIRTH": ("PER", "LOC", "P19", ""),
    "POLITICAL_AFFILIATION": ("PER", "ORG", "P102", ""),
    "SPOUSE": ("PER", "PER", "P26 ~P26", ""),
    "SUBSIDIARY_OF": ("ORG", "ORG", "P749 ~P355", ""),
}
_MEMBERSHIP = re.compile(r"\b(?:members?|fellow|band|inducted)\b", re.IGNORECASE)
_SEXES = {"He": re.compile(r"\b(?:he|his)\b"), "She": re.compile(r"\b(?:she|her)\b")}


def web_record(sentence: WebSentence, extraction: Extraction) -> dict[str, Any]:
    gold = {
        span: _READINGS[fact.property][side]
        for fact in sentence.named_facts
        for side, span in enumerate((fact.subject, fact.object))
    }
    mentions: dict[Span, tuple[str, str]] = {}  # type and entity
    entity_of = {}
    found = {Span(m.start, m.end): (m.type, str(m.cluster)) for m in extraction.mentions}
    # Where the model and the labels agree on a name but not on its edges, the model's keep DocRED's habits.
    for span, gold_type in sorted(gold.items()):
        alike = [other for other in (*mentions, *found) if _mostly_same(span, other)]
        chosen = alike[0] if alike else span
        if chosen not in mentions:
            found_type, entity = found.get(chosen, (gold_type, f"gold{span.start}"))
            founder = gold_type == "PER" and found_type == "ORG" and "FOUNDED_BY" in sentence.annotated
            mentions[chosen] = (found_type if founder else gold_type, entity)
        entity_of[span] = mentions[chosen][1]
    mentions |= {span: rest for span, rest in found.items() if not any(_overlap(span, m) for m in mentions)}

    proposed = {(str(r.subject_cluster), r.predicate, str(r.object_cluster)): r for r in extraction.relations}
    relations, undecided = set(), set()
    for fact in sentence.named_facts:
        subject, target = entity_of[fact.subject], entity_of[fact.object]
        if subject != target:
            _, _, implies, leaves_open = _READINGS[fact.property]
            left_open = directed(subject, leaves_open, target)
            undecided.update(left_open)
            sure = [
                triple for triple in left_open if triple in proposed and proposed[triple].confidence > 0.5
            ]
            # The model's reading tells a member from an employee, and a father from a mother.
            relations.update(sure)
            if implies == "P108" and _MEMBERSHIP.search(sentence.text):
                implies = "P463"
            if not sure or implies not in leaves_open:
                relations.update(directed(subject, implies, target))
    return {
        "id": sentence.doc_id,
        "text": sentence.text,
        "mentions": [
            span._asdict() | {"type": name, "entity": entity}
            for span, (name, entity) in sorted(mentions.items())
        ],
        "relations": list(map(named, sorted(relations))),
        "undecided": list(map(named, sorted(undecided - relations))),
        "annotated": sorted({p.lstrip("~") for name in sentence.annotated for p in PROPERTIES[name].split()}),
    }


def with_named_subjects(sentences: Sequence[WebSentence]) -> Iterator[WebSentence]:
    """Where the facts of an opening "He" or "She" have no name, it gets one from another sentence."""
    names = defaultdict(list)
    for sentence in sentences:
        for fact in sentence.named_facts:
            for pronoun, pattern in _SEXES.items():
                if (
                    fact.subject.start == 0
                    and _READINGS[fact.property][0] == "PER"
                    and pattern.search(sentence.text)
                ):
                    names[pronoun].append(sentence.text[: fact.subject.end])
    choose = random.Random(1).choice
    for sentence in sentences:
        pronoun = sentence.text.partition(" ")[0]
        if names[pronoun] and any(Span(0, len(pronoun)) in fact for fact in sentence.facts):
            yield _opening_with(choose(names[pronoun]), len(pronoun), sentence)
        else:
            yield sentence


def _opening_with(name: str, replaced: int, sentence: WebSentence) -> WebSentence:
    def moved(span: Span) -> Span:
        return Span(*(offset and offset + len(name) - replaced for offset in span))

    facts = frozenset(GoldFact(moved(f.subject), f.property, moved(f.object)) for f in sentence.facts)
    return replace(sentence, text=name + sentence.text[replaced:], facts=facts)


def _overlap(a: Span, b: Span) -> int:
    return max(0, min(a.end, b.end) - max(a.start, b.start))


def _mostly_same(a: Span, b: Span) -> bool:
    return _overlap(a, b) > 0.7 * max(a.end - a.start, b.end - b.start)
