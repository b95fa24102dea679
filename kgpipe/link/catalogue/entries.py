"""The user's catalogue of known entities."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from kgpipe.errors import KgpipeError
from kgpipe.link.catalogue.sheets import Row, column_name, read_sheet, refuse
from kgpipe.link.matching.candidates import Candidate
from kgpipe.link.names.folding import tidy
from kgpipe.link.names.keys import read_name
from kgpipe.link.names.lexicon import UNSEEN_RARITY, gazetteer, vocabulary
from kgpipe.link.profiles.profile import Profile
from kgpipe.link.profiles.surroundings import words_of
from kgpipe.link.profiles.traits import STATED, countries_named
from kgpipe.schema import Schema
from kgpipe.text.decoding import decode_file

MAX_ENTRIES = 1_000_000  # every worker holds the catalogue
_SYNONYMS = {"iri": "id", "uri": "id", "label": "name", "alias": "aliases"}
_NAMESAKES_COMPARED = 50


class CatalogueEntry(NamedTuple):
    id: str
    name: str
    aliases: tuple[str, ...] = ()
    type: str = ""
    description: str = ""


def read_catalogue(data: bytes, source: str, schema: Schema) -> tuple[CatalogueEntry, ...]:
    text = decode_file(data, source)
    is_json = text.lstrip().startswith(("{", "["))
    rows = _json_rows(text, source) if is_json else read_sheet(text, source, ("id", "name"), _SYNONYMS)
    if len(rows) > MAX_ENTRIES:
        raise KgpipeError(
            f"{source} has {len(rows):,} entries, over the limit of {MAX_ENTRIES:,}. Give a part."
        )
    types = {"": ""} | {
        column_name(spelling): name
        for name, described in schema.types.items()
        for spelling in (described.label, described.iri, name)
        if not described.is_literal
    }
    entries: dict[str, CatalogueEntry] = {}
    problems = []
    for line, row in rows:
        aliases = row.get("aliases", "")
        entry = CatalogueEntry(
            row.get("id", ""),
            tidy(row.get("name", "")),
            tuple(filter(None, map(str.strip, aliases.split("|" if "|" in aliases else ";")))),
            types.get(column_name(row.get("type", "")).replace("organisation", "organization"), "?"),
            row.get("description", ""),
        )
        if not entry.id or not entry.name:
            problems.append(f"line {line} needs both id and name")
        elif entry.type == "?":
            known = ", ".join(sorted(set(types.values()) - {""}))
            problems.append(f"line {line} has the type {row['type']!r}, not one of {known}")
        elif entries.setdefault(entry.id, entry) != entry:
            problems.append(f"line {line} uses the id {entry.id!r} again (put further names under aliases)")
    refuse(source, problems)
    return tuple(sorted(entries.values()))


def _json_rows(text: str, source: str) -> list[Row]:
    """JSON Lines, or one array, whose items then count as lines."""
    if text.lstrip().startswith("["):
        records = list(enumerate(_parse_json(text, source, 1), 1))
    else:
        lines = enumerate(text.split("\n"), 1)
        records = [(line, _parse_json(record, source, line)) for line, record in lines if record.strip()]
    refuse(
        source, [f"line {line} is not an object" for line, record in records if not isinstance(record, dict)]
    )
    return [
        (line, {_SYNONYMS.get(column_name(k), column_name(k)): _cell(v) for k, v in record.items()})
        for line, record in records
    ]


def _parse_json(text: str, source: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise KgpipeError(
            f"{source} is not valid JSON on line {line}: {getattr(error, 'msg', error)}."
        ) from error


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return "".join(_cell(item) + "|" for item in value)
    return "" if value is None else str(value).encode(errors="replace").decode().strip()


class Catalogue:
    def __init__(self, entries: Sequence[CatalogueEntry], schema: Schema) -> None:
        self.entries = {entry.id: entry for entry in entries}
        self._schema = schema

    @cached_property
    def _by_key(self) -> dict[str, dict[str, str]]:
        """The ids under each key, with their kinds."""
        index: dict[str, dict[str, str]] = defaultdict(dict)
        for entry in self.entries.values():
            kind = self._schema.types[entry.type].kind if entry.type in self._schema.types else ""
            for name in (entry.name, *entry.aliases):
                for read_as in [kind] if kind else ["person", "organization"]:
                    index[read_name(tidy(name), read_as).key][entry.id] = kind
        return index

    def match(self, profile: Profile) -> str | None:
        """The id of the only entry with the profile's name, or else of the one that fits it best."""
        if not self.entries:
            return None
        # A catalogue's "Marlowe" is not every person whom a text goes on to call so.
        keys = (key for _, key in profile.forms if key == profile.key or key not in profile.key.split())
        listed = next((self._by_key[key] for key in keys if key in self._by_key), {})
        ids = [id_ for id_, kind in listed.items() if kind in ("", profile.kind)]
        # One word may name a person, a place and a firm; with more, the model has mistaken the type.
        if not ids and (" " in profile.key or profile.kind == "other"):
            ids = [id_ for id_, kind in listed.items() if {kind, profile.kind} != {"person", "place"}]
        ids = [id_ for id_ in ids[:_NAMESAKES_COMPARED] if not self._lies_elsewhere(id_, profile)]
        if len(ids) < 2:
            return ids[0] if ids else None
        candidate = Candidate(profile)
        second, best = sorted((self.fit(id_, candidate), id_) for id_ in ids)[-2:]
        return best[1] if best[0] > second[0] else None

    def _lies_elsewhere(self, entry_id: str, profile: Profile) -> bool:
        stated = {
            value for slot, value, strength in profile.traits if slot == "country" and strength == STATED
        }
        if not stated or profile.kind != "place":
            return False
        described = countries_named(self.entries[entry_id].description)
        return bool(described) and stated.isdisjoint(described)

    def fit(self, entry_id: str, candidate: Candidate) -> int:
        """The summed rarity of the words that the entry shares with the candidate's context."""
        entry, context = self.entries[entry_id], candidate.context
        described = set(words_of(" ".join([entry.name, *entry.aliases, entry.description])))
        for word in described & gazetteer().demonyms.keys():
            described.update(gazetteer().demonyms[word].key.split())
        traits = [value for values in candidate.prominent_traits.values() for value in values]
        seen = set(" ".join([*traits, *context.neighbours, *context.words]).split()) - set(
            candidate.key.split()
        )
        return sum(vocabulary().rarity.get(word, UNSEEN_RARITY) for word in described & seen)
