"""The erased people, as the manifest holds them, and the search for their names in a text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import dropwhile, pairwise
from typing import Any, NamedTuple

import regex

from kgpipe.link.names.folding import tidy, unaccent
from kgpipe.link.names.keys import UNNAMED, read_name
from kgpipe.link.names.lexicon import vocabulary
from kgpipe.records import Span
from kgpipe.schema import Schema
from kgpipe.text.digests import digest
from kgpipe.text.words import normal_form

BLANK = "█"
COMMA = ","  # a word, so that "Quill, Ada" can be a name while "Ada, Quill" is a list
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(
    rf"[{_UNSPACED},]|[\p{{L}}--[{_UNSPACED}]][[\p{{L}}\p{{M}}\p{{Cf}}]--[{_UNSPACED}]]*", regex.V1
)
_WITHIN_A_NAME = regex.compile(rf"\s*[^\d\s;:!?|{BLANK}]{{0,2}}\s*")
_POSSESSIVE = regex.compile("'s$")
_LONGEST_ABBREVIATION = 3


class Word(NamedTuple):
    folded: str
    start: int
    end: int


class Person(NamedTuple):
    """Every string is a salted hash."""

    names: tuple[tuple[str, ...], ...]  # each as its words; they mean this person in any document
    parts: tuple[str, ...]  # words that do so only in a document about them, such as a surname
    ids: tuple[str, ...]  # their entity's and catalogue's, and what `--erase` was given
    documents: tuple[str, ...] = ()  # about them, though no full name says so
    spared: tuple[str, ...] = ()  # documents about a namesake


class Found(NamedTuple):
    person: int
    span: Span
    is_one_word: bool


@dataclass(frozen=True)
class Erased:
    salt: str = ""
    people: tuple[Person, ...] = ()

    @classmethod
    def from_dict(cls, data: Mapping[str, Any] | None) -> "Erased":
        people = (
            Person(tuple(map(tuple, row["names"])), *(tuple(row[field]) for field in Person._fields[1:]))
            for row in (data["people"] if data else ())
        )
        return cls(data["salt"] if data else "", tuple(people))

    def to_dict(self) -> dict[str, Any]:
        return {"salt": self.salt, "people": [person._asdict() for person in self.people]}

    def hash(self, text: str) -> str:
        return _hash(self.salt, text)

    def find(self, text: str) -> Iterator[Found]:
        """In any case, with any accents, and with or without a middle initial."""
        words = words_in(text) if self.people else []
        hashes = [_hash(self.salt, word.folded) for word in words]
        for first, value in enumerate(hashes):
            for person, name in self._by_first_word.get(value, ()):
                last = first
                for wanted in name[1:]:
                    last += 1
                    if last + 1 < len(words) and hashes[last] != wanted and _is_initial(words[last]):
                        last += 1
                    if last == len(words) or hashes[last] != wanted:
                        break
                else:
                    if _reads_as_name(text, words[first : last + 1]):
                        yield Found(person, Span(words[first].start, words[last].end), len(name) == 1)

    def find_parts(self, text: str, parts: Collection[str]) -> Iterator[Span]:
        for word in words_in(text):
            if len(word.folded) > 1 and self.hash(word.folded) in parts and _reads_as_name(text, [word]):
                yield Span(word.start, word.end)

    def blank_names(self, text: str) -> str:
        return blanked(text, (found.span for found in self.find(text)))

    @cached_property
    def known_by_document(self) -> Mapping[str, set[int]]:
        return self._by("documents")

    @cached_property
    def spared_by_document(self) -> Mapping[str, set[int]]:
        return self._by("spared")

    @cached_property
    def by_id(self) -> Mapping[str, set[int]]:
        return self._by("ids")

    def _by(self, field: str) -> dict[str, set[int]]:
        people: dict[str, set[int]] = {}
        for number, person in enumerate(self.people):
            for value in getattr(person, field):
                people.setdefault(value, set()).add(number)
        return people

    @cached_property
    def _by_first_word(self) -> Mapping[str, list[tuple[int, tuple[str, ...]]]]:
        names = defaultdict(list)
        for number, person in enumerate(self.people):
            for name in person.names:
                names[name[0]].append((number, name))
        return dict(names)


def words_in(text: str) -> list[Word]:
    return [Word(_folded(match[0]), *match.span()) for match in _WORD.finditer(text)]


@lru_cache(maxsize=1 << 14)
def name_words(surface: str) -> tuple[str, ...]:
    """Without the titles before it. A pronoun or a description has none."""
    key, shape = read_name(plain := tidy(surface), "person")
    if shape in UNNAMED:
        return ()
    own = {word.folded for word in words_in(key)}
    words = [word.folded for word in words_in(_POSSESSIVE.sub("", plain)) if word.folded != COMMA]
    if "," in plain and sorted(words) == sorted(own):  # "Quill, Ada"
        return tuple(key.split())
    # A key has "J. K." and "O'Neil" as one word.
    return tuple(dropwhile(lambda word: not any(part.startswith(word) for part in own), words))


def blanked(text: str, spans: Iterable[Span]) -> str:
    """Of the same length, and with the same lines."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = (character if character in "\r\n" else BLANK for character in text[start:end])
    return "".join(characters)


def person_types(schema: Schema) -> set[str]:
    """A schema that gives no kinds is taken at its labels, and failing that any entity may be a person."""
    named = {name: entity_type for name, entity_type in schema.types.items() if not entity_type.is_literal}
    by_label = {name for name, t in named.items() if t.label.casefold() in ("person", "per", "people")}
    return {name for name, t in named.items() if t.kind == "person"} or by_label or set(named)


@lru_cache(maxsize=1 << 16)
def _folded(word: str) -> str:
    return unaccent(normal_form(regex.sub(r"\p{Cf}", "", word))).casefold()


@lru_cache(maxsize=1 << 16)
def _hash(salt: str, text: str) -> str:
    return digest(salt + text, 8)


def _is_initial(word: Word) -> bool:
    return len(word.folded) == 1 and word.folded != COMMA


def _reads_as_name(text: str, words: list[Word]) -> bool:
    """Not across the end of a sentence, and not "will young people" for Will Young."""
    for word, following in pairwise(words):
        gap = text[word.end : following.start]
        ends_sentence = gap[:1] == "." and gap[1:].isspace() and len(word.folded) > _LONGEST_ABBREVIATION
        if ends_sentence or not _WITHIN_A_NAME.fullmatch(gap):
            return False
    is_ordinary = all(word.folded in vocabulary().ordinary for word in words if word.folded != COMMA)
    is_in_prose = any(character.isspace() for character in text[:200])  # and so no URL or slug
    return not (is_ordinary and is_in_prose and any(text[word.start].islower() for word in words))
