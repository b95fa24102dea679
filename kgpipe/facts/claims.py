"""What one document claims: its relations that may become facts, with literals typed and no text."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from kgpipe.facts.confidence import DECIMALS
from kgpipe.facts.literals import Literal, typed_literal
from kgpipe.facts.qualifiers import Phrase, number_phrase, time_phrase
from kgpipe.facts.signatures import document_signature, sentence_signature
from kgpipe.records import Document, Extraction, Mention, Span
from kgpipe.schema import Schema

# In a relation's label.
_START_OR_END = re.compile(r"\b(?:start|end)\b", re.IGNORECASE)
_BIRTH_OR_DEATH = re.compile(r"\b(?:birth|death|born|died)\b", re.IGNORECASE)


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


def find_claims(document: Document, extraction: Extraction, schema: Schema) -> list[Claim]:
    """Leaves out self-loops, and relations outside their domain or range.

    A text in another language than the model's states nothing, since what the model finds there is noise.
    """
    if "other_language" in document.flags:
        return []
    types = {mention.cluster: mention.type for mention in extraction.mentions}
    relations = [
        relation
        for relation in extraction.relations
        if relation.subject_cluster != relation.object_cluster
        and schema.allows(types[relation.subject_cluster], relation.predicate, types[relation.object_cluster])
    ]
    if not relations:
        return []

    literal_mentions = defaultdict(list)
    for mention in extraction.mentions:
        if schema.types[mention.type].is_literal:
            literal_mentions[mention.cluster].append(mention)

    @cache
    def sign_sentence(start: int, end: int) -> bytes:
        return sentence_signature(document.text[start:end])

    signature = document_signature(document.text)
    claims = []
    for relation in relations:
        value = datatype = None
        if mentions := literal_mentions.get(relation.object_cluster):
            kind, label = schema.types[mentions[0].type].kind, schema.relations[relation.predicate].label
            if (literal := _literal(document.text, mentions, relation.spans, kind, label)) is None:
                continue
            value, datatype = literal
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
            )
        )
    return claims


def _literal(
    text: str, mentions: list[Mention], evidence: tuple[Span, ...], kind: str, label: str
) -> Literal | None:
    """The value as the evidence words it. None if the years of a career were taken for those of a life."""

    def phrase(mention: Mention) -> Phrase:
        span = Span(mention.start, mention.end)
        if kind == "time":
            return time_phrase(text, span, is_start_or_end=bool(_START_OR_END.search(label)))
        return number_phrase(text, span)

    cited = [m for m in mentions if any(start <= m.start < end for start, end in evidence)] or mentions[:1]
    phrases = [phrase(mention) for mention in cited]
    if _BIRTH_OR_DEATH.search(label):
        phrases = [found for found in phrases if not found.is_career]
    if not phrases:
        return None
    if qualified := [found.text for found in phrases if not found.is_plain]:
        return typed_literal(qualified[:1], kind)
    others = {m.text: m for m in mentions if m.text != cited[0].text}.values()  # one may add the day
    return typed_literal([found.text for found in (*phrases, *map(phrase, others))], kind)
