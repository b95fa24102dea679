"""kgpipe's own format for labels: a JSON object for each document, with character offsets."""

from dataclasses import replace
from typing import Any

from kgpipe.labelled.document import LabelledDocument, Triple, label_document
from kgpipe.records import Mention, Relation, Span


def parse_offsets(record: dict[str, Any], doc_id: str) -> LabelledDocument:
    text = record["text"]
    if not isinstance(text, str):
        raise ValueError(f"its text is {text!r:.40}, not a string")
    clusters: dict[str | int, int] = {}
    mentions = []
    for number, mention in enumerate(record.get("mentions", ())):
        start, end = _span(mention)
        # A mention that names no entity is one by itself.
        entity = number if mention.get("entity") is None else str(mention["entity"])
        cluster = clusters.setdefault(entity, len(clusters))
        mentions.append(Mention(start, end, mention.get("text", text[start:end]), mention["type"], cluster))

    def cluster_of(entity: Any) -> int:
        if str(entity) not in clusters:
            raise ValueError(f"a relation names the entity {entity!r}, which no mention has")
        return clusters[str(entity)]

    def triple(relation: dict[str, Any]) -> Triple:
        return cluster_of(relation["subject"]), relation["predicate"], cluster_of(relation["object"])

    relations = None
    if record.get("relations") is not None:
        relations = [
            Relation(
                *triple(relation),
                1.0,
                tuple(map(_span, relation.get("evidence") or ())),
                relation.get("status") or "stated",
            )
            for relation in record["relations"]
        ]
    annotated = record.get("annotated")
    if annotated is not None and not isinstance(annotated, list):
        raise ValueError(f"`annotated` is {annotated!r:.40}, not a list of relations")
    return replace(
        label_document(doc_id, text, mentions, relations),
        labelled_in=None if annotated is None else frozenset(annotated),
        undecided=frozenset(map(triple, record.get("undecided") or ())),
        has_statuses=any(relation.get("status") for relation in record.get("relations") or ()),
    )


def _span(item: dict[str, Any]) -> Span:
    if type(item["start"]) is not int or type(item["end"]) is not int:
        raise ValueError(f"the offsets {item['start']!r} and {item['end']!r} are not both whole numbers")
    return Span(item["start"], item["end"])
