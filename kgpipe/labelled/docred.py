"""DocRED's layout, with its tokens joined back into ordinary prose."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from kgpipe.labelled.document import LabelledDocument, label_document
from kgpipe.records import Mention, Relation, Span

_NO_SPACE_BEFORE = frozenset([*",.;:!?)]}%”’»", "n't", "n’t", "...", "…"])
_NO_SPACE_AFTER = frozenset([*"([{$£€#“‘«", "US$"])
_NO_SPACE_AROUND = frozenset("-/")
_CLITICS = frozenset(quote + ending for quote in "'’" for ending in ("s", "m", "re", "ve", "ll", "d"))


def join_tokens(sentences: Sequence[Sequence[str]]) -> tuple[str, list[list[Span]]]:
    """The text, and each token's place in it. A token of white space gets no width."""
    text, places = "", []
    for sentence in sentences:
        spans, open_quotes, glued = [], set(), False
        for token in map(str.strip, sentence):
            closes = token in _NO_SPACE_BEFORE or token in _CLITICS or token in _NO_SPACE_AROUND
            opens = token in _NO_SPACE_AFTER or token in _NO_SPACE_AROUND
            if token in open_quotes or (token == "'" and text.endswith("s")):
                closes = True
                open_quotes.discard(token)
            elif token in ("'", '"'):
                opens = True
                open_quotes.add(token)
            if token:
                text += (" " if text and not glued and not closes else "") + token
                glued = opens
            spans.append(Span(len(text) - len(token), len(text)))
        places.append(spans)
    return text, places


def parse_docred(record: dict[str, Any], doc_id: str) -> LabelledDocument:
    text, places = join_tokens(record["sents"])

    def cover(sentence: int, start: int = 0, end: int | None = None) -> Span | None:
        if not 0 <= sentence < len(places):
            raise ValueError(f"sentence {sentence} does not exist: there are {len(places)}")
        if end is not None and not 0 <= start < end <= len(places[sentence]):
            raise ValueError(f"tokens {start} to {end} are not in sentence {sentence}")
        visible = [span for span in places[sentence][start:end] if span.end > span.start]
        return Span(visible[0].start, visible[-1].end) if visible else None

    mentions = set()
    for cluster, entity in enumerate(record["vertexSet"]):
        if not entity:
            continue
        entity_type = Counter(mention["type"] for mention in entity).most_common(1)[0][0]
        for mention in entity:
            if span := cover(mention["sent_id"], *mention["pos"]):
                mentions.add(Mention(*span, text[span.start : span.end], entity_type, cluster))
    relations = None
    if "labels" in record:
        relations = tuple(
            Relation(
                label["h"],
                label["r"],
                label["t"],
                1.0,
                tuple(filter(None, map(cover, label.get("evidence", ())))),
            )
            for label in record["labels"]
        )
    return label_document(doc_id, text, mentions, relations)
