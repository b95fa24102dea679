"""What one document claims: its relations, with literals typed, periods read, and no text."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from kgpipe.facts.amounts import read_amount
from kgpipe.facts.bystanders import is_bystander
from kgpipe.facts.confidence import DECIMALS
from kgpipe.facts.event_dates import date_as_object, event_date
from kgpipe.facts.literals import CALENDAR_TYPES, STRING, Literal, typed_literal
from kgpipe.facts.periods import is_past_holder, stated_period
from kgpipe.facts.qualifiers import Phrase, number_phrase, time_phrase
from kgpipe.facts.signatures import document_signature, sentence_signature
from kgpipe.records import ASSERTED, Document, Extraction, Mention, Relation, Span
from kgpipe.schema import RelationType, Schema

# In a relation's label.
_START_OR_END = re.compile(r"\b(?:start|end)\b", re.IGNORECASE)
_BIRTH_OR_DEATH = re.compile(r"\b(?:birth|death|born|died)\b", re.IGNORECASE)
_LIST_GOES_ON = re.compile(
    r"(?: ?\([^()]{1,40}\))?(?:(?:, [A-Z][\w.' -]{1,40})*,? (?:and|&)| ?[/;]) ?(?:the )?[A-Z]"
)
_IN_LIST = re.compile(r"(?:\band|[&/;]) ?(?:the )?\Z")


class Claim(NamedTuple):
    doc_id: str
    subject_cluster: int
    predicate: str
    object_cluster: int
    object_value: str | None  # None exactly when the object is an entity
    object_datatype: str | None
    confidence: float
    spans: tuple[Span, ...]
    date: str | None  # the document's
    signature: bytes
    status: str  # the model's, or else why it can be no fact
    valid_from: str | None
    valid_to: str | None
    is_listed: bool  # its object stands in a list of names


def find_claims(document: Document, extraction: Extraction, schema: Schema) -> list[Claim]:
    """Leaves out what no correction could make a fact: a loop, and a literal that is misplaced."""
    by_cluster = defaultdict(list)
    for mention in extraction.mentions:
        by_cluster[mention.cluster].append(mention)
    literals = {cluster for cluster, own in by_cluster.items() if schema.types[own[0].type].is_literal}
    relations = [
        relation
        for relation in (*extraction.relations, *extraction.withheld)
        if relation.subject_cluster != relation.object_cluster and relation.subject_cluster not in literals
    ]
    if not relations:
        return []
    names = [Span(m.start, m.end) for m in extraction.mentions if m.cluster not in literals]

    @cache
    def sign_sentence(start: int, end: int) -> bytes:
        return sentence_signature(document.text[start:end])

    def named_in(relation: Relation) -> tuple[tuple[list[Span], list[Span]], list[Span]]:
        """The mentions of its two ends, and of all entities in its evidence."""
        first, last = min(relation.spans).start, max(relation.spans).end
        subjects, objects = (
            [Span(m.start, m.end) for m in by_cluster[c]]
            for c in (relation.subject_cluster, relation.object_cluster)
        )
        return (subjects, objects), names[bisect_left(names, (first,)) : bisect_left(names, (last,))]

    signature = document_signature(document.text)
    claims = []
    for relation in relations:
        described, mentions = schema.relations[relation.predicate], by_cluster[relation.object_cluster]
        value = datatype = start = end = None
        status: str = relation.status
        if described.event and status in ASSERTED:
            status = "stated"
            if relation.spans:
                start = event_date(document.text, relation.spans, *named_in(relation), document.date)
        if relation.object_cluster in literals:
            kind = schema.types[mentions[0].type].kind
            if (literal := _literal(document.text, mentions, relation.spans, kind, described.label)) is None:
                continue
            if described.says:
                literal = _in_context(document, _cited(mentions, relation.spans)[0], kind, literal)
            value, datatype = literal
            status = status if mentions[0].type in (described.range or [mentions[0].type]) else "wrong_type"
        elif status in ASSERTED and relation.spans and _has_period(described):
            (subjects, objects), near = named_in(relation)
            start, end = stated_period(
                document.text, relation.spans, (subjects, objects), near, status == "ended", document.date
            )
            status = "ended" if end and document.date and end < document.date[: len(end)] else status
            is_office = described.one_at_a_time and schema.types[mentions[0].type].kind == "person"
            if is_office and not (described.symmetric or start):
                status = (
                    "ended"
                    if is_past_holder(document.text, relation.spans, objects, document.date)
                    else status
                )
        ends = by_cluster[relation.subject_cluster], mentions
        # The claim checker reads the evidence itself, and knows more ways to refer to someone.
        if (
            status in ASSERTED
            and not described.says
            and any(
                schema.types[own[0].type].kind == "person"
                and is_bystander(document.text, relation.spans, own, other)
                for own, other in (ends, ends[::-1])
            )
        ):
            status = "uncertain"
        claims.append(
            Claim(
                document.doc_id,
                relation.subject_cluster,
                relation.predicate,
                relation.object_cluster,
                value,
                datatype,
                round(relation.confidence, DECIMALS),
                relation.spans,
                document.date,
                signature + b"".join(sign_sentence(*span) for span in relation.spans),
                # What the model finds in another language is noise.
                "other_language" if "other_language" in document.flags else status,
                start,
                end,
                described.one_at_a_time
                and any(_is_listed(document.text, m, relation.spans) for m in mentions),
            )
        )
    return claims


def _has_period(relation: RelationType) -> bool:
    return not (relation.is_permanent or relation.background or relation.event)


def _cited(mentions: list[Mention], evidence: tuple[Span, ...]) -> list[Mention]:
    return [m for m in mentions if any(start <= m.start < end for start, end in evidence)] or mentions[:1]


def _in_context(document: Document, mention: Mention, kind: str, literal: Literal) -> Literal:
    """An amount takes its currency from the words around it, and "3 March" its year from the document."""
    if kind == "number":
        return read_amount(document.text, Span(mention.start, mention.end)) or literal
    if kind != "time" or literal.datatype != STRING:
        return literal
    date = date_as_object(document.text, mention.start, literal.value, document.date)
    return Literal(date, CALENDAR_TYPES[date.count("-")]) if date else literal


def _is_listed(text: str, mention: Mention, evidence: tuple[Span, ...]) -> bool:
    return any(start <= mention.start < end for start, end in evidence) and bool(
        _LIST_GOES_ON.match(text, mention.end)
        or _IN_LIST.search(text, max(0, mention.start - 12), mention.start)
    )


def _literal(
    text: str, mentions: list[Mention], evidence: tuple[Span, ...], kind: str, label: str
) -> Literal | None:
    """The value as the evidence words it. None if the years of a career were taken for those of a life."""

    def phrase(mention: Mention) -> Phrase:
        span = Span(mention.start, mention.end)
        if kind == "time":
            return time_phrase(text, span, is_start_or_end=bool(_START_OR_END.search(label)))
        return number_phrase(text, span)

    cited = _cited(mentions, evidence)
    phrases = [phrase(mention) for mention in cited]
    if _BIRTH_OR_DEATH.search(label):
        phrases = [found for found in phrases if not found.is_career]
    if not phrases:
        return None
    if qualified := [found.text for found in phrases if not found.is_plain]:
        return typed_literal(qualified[:1], kind)
    others = {m.text: m for m in mentions if m.text != cited[0].text}.values()  # one may add the day
    return typed_literal([found.text for found in (*phrases, *map(phrase, others))], kind)
