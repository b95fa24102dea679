"""From what `--erase` was given to all that the graph knows of those people's names.

It reads a few columns of the entities and mentions, a file at a time, and only in a run that erases.
"""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.errors import KgpipeError
from kgpipe.link.names.keys import FUNCTION_WORDS, GENERATIONS, RANKS, TITLES
from kgpipe.pipeline.erasure.names import COMMA, Erased, Person, name_words, person_types, words_in
from kgpipe.read.records.ids import id_key
from kgpipe.schema import Schema
from kgpipe.store.manifest import Manifest
from kgpipe.store.parquet import read_parquet, rows_of
from kgpipe.store.storage import Storage
from kgpipe.text.printing import counted, printable

_ENTITY_ID = re.compile("e[0-9a-f]{20}")
_CANDIDATES_SHOWN = 20


class Entity(NamedTuple):
    entity_id: str
    name: str
    type: str
    aliases: list[str]
    doc_count: int
    same_as: list[str]


class Erasure(NamedTuple):
    """One of this run's."""

    position: int  # among the values of `--erase`
    person: int
    namesakes: list[str]  # the ids of those who stay


def add_people(
    erased: Erased, wanted: Sequence[str], storage: Storage, manifest: Manifest | None, schema: Schema
) -> tuple[Erased, tuple[Erasure, ...]]:
    """To erase someone again does nothing."""
    erased = Erased(erased.salt or secrets.token_hex(16), erased.people) if wanted else erased
    new = {given.strip(): n for n, given in enumerate(wanted) if not _is_known(erased, given.strip())}
    if not new:
        return erased, ()
    graph = _Graph(storage, manifest, schema)
    chosen = graph.resolve(list(new), erased)
    leaving = {entity.entity_id for entity in chosen.values() if entity}
    people, erasures = list(erased.people), []
    for given, entity in chosen.items():
        person, namesakes = graph.describe(given, entity, leaving, erased)
        erasures.append(Erasure(new[given], len(people), namesakes))
        people.append(person)
    return Erased(erased.salt, tuple(people)), tuple(erasures)


class _Graph:
    def __init__(self, storage: Storage, manifest: Manifest | None, schema: Schema) -> None:
        self._storage, self._tables = storage, manifest["tables"] if manifest else {}
        self._schema = Schema.from_manifest(manifest) if manifest else schema
        self._persons = person_types(self._schema)

    def resolve(self, wanted: list[str], erased: Erased) -> dict[str, Entity | None]:
        """None is a full name that no entity has. A text may have it all the same."""
        ids = {given: given for given in wanted}
        for rows in self._rows("redirects", ["old_id", "new_id"], wanted):
            ids.update(rows_of(rows, "old_id", "new_id"))
        by_id, by_name = defaultdict(list), defaultdict(list)
        words = {given: name_words(given) for given in wanted}
        for entity in self._entities():
            names = [name_words(name) for name in (entity.name, *entity.aliases)]
            for given, own in words.items():
                if ids[given] == entity.entity_id or given in entity.same_as:
                    by_id[given].append(entity)
                elif own and (
                    own in names or (len(own) == 1 and self._is_person(entity) and own[0] in names[0])
                ):
                    by_name[given].append(entity)

        chosen: dict[str, Entity | None] = {}
        for given in wanted:
            found = by_id[given] or [entity for entity in by_name[given] if self._is_person(entity)]
            if len(found) > 1:
                raise self._refusal(f"{len(found):,} people are called {given!r}", found)
            if not found and by_name[given]:
                raise self._refusal(f"{given!r} is no person in this graph", by_name[given])
            if not found and (len(words[given]) < 2 or _ENTITY_ID.fullmatch(given) or ":" in given):
                raise KgpipeError(
                    printable(f"Nobody has the name or id {given!r}, so nothing was erased. ")
                    + "Give a full name, or an id that `kgpipe show` prints."
                )
            if found or not any(erased.find(given)):
                chosen[given] = found[0] if found else None
        return chosen

    def describe(
        self, given: str, entity: Entity | None, leaving: set[str], erased: Erased
    ) -> tuple[Person, list[str]]:
        """With the ids of the other people who have one of the names."""
        main = entity.name if entity else given
        mentions = defaultdict(set)  # by document
        for rows in self._rows(
            "mentions", ["entity_id", "doc_id", "text"], [entity.entity_id] if entity else []
        ):
            for doc_id, text in rows_of(rows, "doc_id", "text"):
                mentions[doc_id].add(text)
        surfaces = {main, *(entity.aliases if entity else ())}.union(*mentions.values())
        aliases = {name_words(surface) for surface in surfaces}
        main_words = name_words(main) or tuple(word.folded for word in words_in(main))
        aliases = {words for words in aliases if words and "and" not in words} | {main_words}
        is_person = entity is None or self._is_person(entity)

        trial = Erased(erased.salt, (_person(aliases, main_words, is_person, erased),))
        others = [
            other
            for other in self._entities()
            if self._is_person(other) and other.entity_id not in leaving
            if any(found for name in (other.name, *other.aliases) for found in trial.find(name))
        ]
        # An alias that is another's own name is more likely a slip of the linker.
        aliases -= {name_words(other.name) for other in others} - {main_words}
        trial = Erased(erased.salt, (person := _person(aliases, main_words, is_person, erased),))
        namesakes = [
            o.entity_id
            for o in others
            if any(found for name in (o.name, *o.aliases) for found in trial.find(name))
        ]
        spared = {
            doc_id
            for rows in self._rows("mentions", ["entity_id", "doc_id"], namesakes)
            for doc_id in rows["doc_id"].to_pylist()
        }
        unnamed = [
            doc_id
            for doc_id, texts in mentions.items()
            if all(found.is_one_word for text in texts for found in trial.find(text))
        ]
        ids = [_typed(given), *([entity.entity_id, *entity.same_as] if entity else ())]
        return person._replace(
            ids=_hashes(erased, ids),
            documents=_hashes(erased, map(id_key, unnamed)),
            spared=_hashes(erased, map(id_key, spared - mentions.keys())),
        ), sorted(other.entity_id for other in others)

    def _is_person(self, entity: Entity) -> bool:
        return entity.type in self._persons

    def _entities(self) -> Iterator[Entity]:
        for path in self._tables.get("entities", ()):
            yield from map(Entity._make, rows_of(read_parquet(self._storage, path), *Entity._fields))

    def _rows(self, table: str, columns: list[str], values: list[str]) -> Iterator[pa.Table]:
        """Those with one of the values in the first of the columns."""
        for path in self._tables.get(table, ()) if values else ():
            rows = read_parquet(self._storage, path, columns)
            yield rows.filter(pc.is_in(rows[columns[0]], pa.array(values, pa.string())))

    def _refusal(self, problem: str, candidates: list[Entity]) -> KgpipeError:
        lines = [f"{problem}, so nothing was erased. Give --erase the id of each one that you mean:"]
        for entity in sorted(candidates, key=lambda e: (-e.doc_count, e.entity_id))[:_CANDIDATES_SHOWN]:
            example = next(
                r for r in self._rows("mentions", ["entity_id", "doc_id"], [entity.entity_id]) if len(r)
            )
            where = f"{counted(entity.doc_count, 'document')}, such as {example['doc_id'][0].as_py()}"
            lines.append(
                f"  {entity.entity_id}  {entity.name} ({self._schema.types[entity.type].label}, {where})"
            )
        return KgpipeError("\n".join(map(printable, lines)))


def _person(aliases: set[tuple[str, ...]], main: tuple[str, ...], is_person: bool, erased: Erased) -> Person:
    # "A. Quill" and "Quill" may be someone else, unless the person has no fuller name.
    full = {words for words in aliases if sum(len(word) > 1 for word in words) > 1} | {main}
    names, parts = set(full), set[str]()
    for words in full if is_person else ():
        *given, surname = [word for word in words if word not in GENERATIONS] or words
        if given and words[-1] not in GENERATIONS:
            names |= {("".join(words),), (surname, COMMA, *given)}
            names |= {(given[0], surname)} if len(given[0]) > 1 and given[0] not in RANKS else set()
    for words in aliases if is_person else ():
        parts |= {*words[:-1]} - TITLES - RANKS - FUNCTION_WORDS | {words[-1]} - GENERATIONS | {words[0][0]}
    hashed = sorted(tuple(map(erased.hash, words)) for words in names if words)
    return Person(tuple(hashed), _hashes(erased, parts), ())


def _is_known(erased: Erased, given: str) -> bool:
    return any(erased.hash(spelling) in erased.by_id for spelling in (given, _typed(given)))


def _typed(given: str) -> str:
    """What the user gave, so that a scheduled `--erase` does not take a later namesake."""
    return "--erase " + " ".join(given.casefold().split())


def _hashes(erased: Erased, values: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(map(erased.hash, values))))
