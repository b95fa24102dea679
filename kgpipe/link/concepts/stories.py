"""Concept mode's blocks. A story is a bounded set of documents that share one of their main subjects."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from kgpipe.link.concepts.lemmas import STOP_WORDS, tokenize
from kgpipe.link.concepts.nations import nation_named_in
from kgpipe.schema import Schema

_SUBJECTS_PER_DOCUMENT = 3
_NAMES_PER_DOCUMENT = 200
_DOCUMENTS_PER_STORY = 32
_MAX_NAME_LENGTH = 200
_ENGLISH_LETTER = re.compile("[A-Za-z]")


class Name(NamedTuple):
    """A node, as concept mode knows it."""

    text: str
    entity_id: str
    kind: str


class StoryDocument(NamedTuple):
    lot: int  # a hash of its id, which picks its story among those of a subject
    names: tuple[tuple[Name, int], ...]  # with their numbers of mentions


def file_document(
    doc_id: str, mentions: Iterable[tuple[str, str, str]], schema: Schema
) -> list[tuple[str, StoryDocument]]:
    """The document, under each of its main subjects. A mention is its entity's id, name and type."""
    counts = Counter(
        Name(" ".join(text.split()), entity_id, schema.types[type_name].kind)
        for entity_id, text, type_name in mentions
        if _is_whole_name(text)
    )
    subjects: Counter[str] = Counter()
    for name, count in sorted(counts.items()):  # ties go to the first name in the alphabet
        nation = name.kind != "person" and nation_named_in(tokenize(name.text))
        subjects[f"nation {nation}" if nation else f"entity {name.entity_id}"] += count
    # Two people are never nearly the same, and the linker has already joined one person's names.
    linkable = Counter({name: count for name, count in counts.items() if name.kind != "person"})
    if not linkable:
        return []
    lot = int.from_bytes(hashlib.blake2b(doc_id.encode(), digest_size=4).digest())
    document = StoryDocument(lot, tuple(most_mentioned(linkable, _NAMES_PER_DOCUMENT)))
    return [(subject, document) for subject, _ in subjects.most_common(_SUBJECTS_PER_DOCUMENT)]


def _is_whole_name(text: str) -> bool:
    """The encoder knows English alone, and a fragment such as "War in" is part of too many names."""
    return (
        len(text) <= _MAX_NAME_LENGTH
        and bool(_ENGLISH_LETTER.search(text))
        and text.split()[-1] not in STOP_WORDS
    )


def story_number(document: StoryDocument, documents_of_subject: int) -> int:
    """A subject has a power of two of stories, so that they hold still until its documents double."""
    return document.lot % (1 << ((documents_of_subject - 1) // _DOCUMENTS_PER_STORY).bit_length())


def most_mentioned(counts: Counter[Name], limit: int) -> list[tuple[Name, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit]
