"""PubTator: a title and an abstract, mentions with concept ids, and relations between concepts."""

import re
from collections.abc import Hashable, Iterator, Sequence

from kgpipe.labelled.document import LabelledDocument, label_document
from kgpipe.records import Mention, Relation

PASSAGE = re.compile(r"([^|\t]+)\|[ta]\|(.*)")
_NO_CONCEPT = ("", "-", "-1")


def split_pubtator(lines: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each document's id and lines."""
    doc_id = ""
    block: list[str] = []
    for line in filter(str.strip, lines):
        line_id = re.split(r"[|\t]", line, maxsplit=1)[0]
        if block and line_id != doc_id and PASSAGE.fullmatch(line):
            yield doc_id, block
            block = []
        doc_id = doc_id if block else line_id
        block.append(line)
    if block:
        yield doc_id, block


def parse_pubtator(lines: list[str], doc_id: str) -> LabelledDocument:
    """A cluster is a concept. A mention of several concepts, such as "renal and hepatic failure", joins the
    first, unless another would be left with no mention."""
    text = " ".join(match[2] for line in lines if (match := PASSAGE.fullmatch(line)))
    spans, links = [], []
    for line in (line for line in lines if not PASSAGE.fullmatch(line)):
        fields = line.split("\t")
        if len(fields) >= 5 and fields[1].isdigit() and fields[2].isdigit():
            concepts = [c for c in re.split("[|,;]", "".join(fields[5:6]).strip()) if c not in _NO_CONCEPT]
            spans.append((int(fields[1]), int(fields[2]), fields[3], fields[4], concepts))
        elif len(fields) >= 4 and not fields[1].isdigit():
            links.append([field.strip() for field in fields[1:4]])
        else:
            raise ValueError(f"the line {line!r:.80} is no passage, mention or relation")
    leading = {concepts[0] for *_, concepts in spans if concepts}
    clusters: dict[Hashable, int] = {}
    mentions = []
    for start, end, words, mention_type, concepts in spans:
        # PubTator's exports blank out quotes in a mention's text, so only letters and digits are compared.
        if _letters(words) == _letters(text[start:end]):
            words = text[start:end]
        keys = [*concepts[:1], *(concept for concept in concepts[1:] if concept not in leading)]
        for key in keys or [(mention_type, words.casefold())]:
            mentions.append(Mention(start, end, words, mention_type, clusters.setdefault(key, len(clusters))))
    for predicate, *ends in links:
        if unknown := [concept for concept in ends if concept not in clusters]:
            raise ValueError(f"a relation {predicate} names the concept {unknown[0]}, which has no mention")
    relations = [
        Relation(clusters[head], predicate, clusters[tail], 1.0, ()) for predicate, head, tail in links
    ]
    return label_document(doc_id, text, mentions, relations)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
