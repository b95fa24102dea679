"""Takes the erased people out of one document and its extraction, and out of the user's own lists.

The model reads a text before it is blanked, so that the document's other facts stay exactly as they were.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any
from urllib.parse import unquote

import regex

from kgpipe.link.catalogue.entries import CatalogueEntry
from kgpipe.link.options import LinkingOptions
from kgpipe.pipeline.erasure.names import BLANK, Erased, Found, blanked, name_words, person_types, words_in
from kgpipe.read.records.ids import id_key
from kgpipe.records import Document, Span
from kgpipe.schema import Schema
from kgpipe.store.segments import DESCRIBED


def people_in(erased: Erased, document: Document) -> set[int]:
    key = erased.hash(id_key(document.doc_id))
    texts = (
        document.text,
        document.title or "",
        unquote(document.url or ""),
        *(value for _, value in document.fields),
    )
    people = {found.person for text in texts for found in erased.find(text)}
    return (people | erased.known_by_document.get(key, set())) - erased.spared_by_document.get(key, set())


def blank_document(
    erased: Erased, people: set[int], document: Document, encoded: str | None, schema: Schema
) -> tuple[Document, str | None]:
    """The extraction lists what was blanked, since it is used again when the same text comes in."""
    if not people and BLANK not in document.text and '"erased"' not in (encoded or ""):
        return document, encoded
    stored: dict[str, Any] = json.loads(encoded) if encoded else {"mentions": []}
    text, parts = document.text, {part for person in people for part in erased.people[person].parts}
    clusters, types = defaultdict(list), {}
    for start, end, entity_type, cluster in stored["mentions"]:
        clusters[cluster].append(Span(start, end))
        types[cluster] = entity_type

    names = [found for found in erased.find(text) if found.person in people]
    is_known = erased.hash(id_key(document.doc_id)) in erased.known_by_document
    persons = person_types(schema)

    def is_theirs(cluster: int) -> bool:
        mentions, is_person = clusters[cluster], types[cluster] in persons
        for name in names:
            is_exact = any(_within(mention, [name.span]) for mention in mentions)
            if (is_exact and (is_known or not name.is_one_word)) or (
                is_person and not name.is_one_word and _within(name.span, mentions)
            ):
                return True
        words = {word for start, end in mentions for word in name_words(text[start:end])} if is_person else ()
        return any(len(word) > 1 for word in words) and all(erased.hash(word) in parts for word in words)

    theirs = set(filter(is_theirs, clusters)) if people else set()
    others = [span for cluster, spans in clusters.items() if cluster not in theirs for span in spans]
    # A surname stays where it is part of another's name.
    other_names = {text[start:end] for start, end in others if " " in text[start:end]}
    other_names = {name for name in other_names if any(erased.find_parts(name, parts))}

    def spans_in(value: str, kept: Sequence[Span] = ()) -> Iterator[Span]:
        kept = [*kept, *_occurrences(value, other_names)]
        found = [name for name in erased.find(value) if name.person in people]
        short = chain((name.span for name in found if name.is_one_word), erased.find_parts(value, parts))
        yield from (name.span for name in found if not name.is_one_word)
        yield from (span for span in short if not _within(span, kept))

    def blank(value: str) -> str:
        return blanked(value, spans_in(value))

    spans = [*spans_in(text, others), *map(Span._make, stored.get("erased", ()))]
    spans += (span for cluster in theirs for mention in clusters[cluster] for span in _name_in(text, mention))
    url = unquote(document.url or "")
    document = replace(
        document,
        text=blanked(text, spans),
        title=document.title and blank(document.title),
        url=document.url if blank(url) == url else blank(url),
        fields=tuple((name, blank(value)) for name, value in document.fields),
    )
    return document, encoded and _without(stored, theirs, document.text)


def without_erased(linking: LinkingOptions, erased: Erased) -> LinkingOptions:
    rows = (
        row
        for row in linking.corrections
        if not _names_one(erased, names := (row.name, row.other_name), names)
    )
    return replace(linking, corrections=tuple(rows)) if erased.people else linking


def entries_without_erased(entries: Iterable[CatalogueEntry], erased: Erased) -> Iterator[CatalogueEntry]:
    for entry in entries:
        if not erased.people:
            yield entry
        elif not _names_one(erased, (entry.name, *entry.aliases), [entry.id]):
            yield entry._replace(description=erased.blank_names(entry.description))


def _names_one(erased: Erased, names: Iterable[str], ids: Iterable[str]) -> bool:
    """Not if they may mean a namesake."""
    found: Iterable[Found] = (found for name in names for found in erased.find(name))
    return any(erased.hash(each) in erased.by_id for each in ids) or any(
        not erased.people[each.person].spared for each in found
    )


def _without(stored: dict[str, Any], theirs: set[int], text: str) -> str:
    """The encoded extraction. Other clusters keep their numbers, so that their rows do not change."""

    def is_gone(start: int, end: int) -> bool:
        return BLANK in text[start:end] and not any(map(str.isalnum, text[start:end]))

    mentions = [row for row in stored["mentions"] if row[3] not in theirs and not is_gone(*row[:2])]
    left = {row[3] for row in mentions}
    stored = stored | {
        "mentions": mentions,
        "job_titles": [row for row in stored.get("job_titles", ()) if row[2] in left],
        "erased": [match.span() for match in regex.finditer(f"{BLANK}+", text)],
    }
    for key in ("relations", "withheld"):
        stored[key] = [row for row in stored.get(key, ()) if row[0] in left and row[2] in left]
    for rows in stored.get(DESCRIBED, {}).values():
        rows[:] = (row for row in rows if row[0] in left and row[1] in left)
    return json.dumps(stored, separators=(",", ":"))


def _name_in(text: str, mention: Span) -> Iterator[Span]:
    """A name that only this document's coreference gives them."""
    surface = text[mention.start : mention.end]
    own = name_words(surface)
    if words := [word for word in words_in(surface) if word.folded in own]:
        yield Span(mention.start + words[0].start, mention.start + words[-1].end)


def _occurrences(text: str, names: Iterable[str]) -> Iterator[Span]:
    for name in names:
        yield from (
            Span(*match.span()) for match in regex.finditer(regex.escape(name), text, regex.IGNORECASE)
        )


def _within(span: Span, others: Iterable[Span]) -> bool:
    return any(other.start <= span.start and span.end <= other.end for other in others)
