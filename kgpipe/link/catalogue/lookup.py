"""The keys under which entries are filed and looked for, so that a catalogue is joined by name."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kgpipe.link.catalogue.entries import CatalogueEntry
from kgpipe.link.names.descriptions import kind_described
from kgpipe.link.names.folding import fold, tidy
from kgpipe.link.names.keys import FUNCTION_WORDS, UNNAMED, has_legal_form, read_name
from kgpipe.link.names.lexicon import is_ordinary
from kgpipe.link.names.variants import OF_FIRMS, variants
from kgpipe.schema import Schema

# How a key comes from an entry's names, the closest first.
NAME, ALIAS, TRADING_NAME, PART = "name", "alias", "trading name", "part of its name"
WIKIDATA = "http://www.wikidata.org/entity/"
ITEM = re.compile(r"(?:<?https?://www\.wikidata\.org/entity/|wd:)?(Q\d+)>?", re.IGNORECASE)
_TRAILING = OF_FIRMS | {"and", "co", "com", "companies", "limited"}


class Filed(NamedTuple):
    key: str
    match: str
    kind: str  # empty if the entry does not tell
    entry: CatalogueEntry


def file_entry(entry: CatalogueEntry, schema: Schema) -> Iterator[Filed]:
    """The first is under its name."""
    kind = schema.types[entry.type].kind if entry.type in schema.types else entry.type
    is_firm = has_legal_form(entry.name, kind) or fold(entry.name).rpartition(" ")[2] in _TRAILING
    kind = kind or ("organization" if is_firm else kind_described(entry.description))
    keys: dict[str, str] = {}
    for match, names in ((NAME, [entry.name]), (ALIAS, entry.aliases)):
        for name in map(tidy, names):
            for read_as in [kind] if entry.type or is_firm else [kind or "place", "person", "organization"]:
                key, shape = read_name(name, read_as)
                keys.setdefault(fold(name) if shape in UNNAMED else key, match)
    if is_firm and kind == "organization":
        words = _trading_name(next(iter(keys))).split() or [""]
        keys.setdefault(" ".join(words), TRADING_NAME)
        for part in (words[:1], words[:2], words[-1:]) if entry.popularity is None else ():
            if FUNCTION_WORDS.isdisjoint(part) and (part[0] == words[0] or not is_ordinary(part[0])):
                keys.setdefault(" ".join(part), PART)
    return (Filed(key, match, kind, entry) for key, match in keys.items())


def keys_to_look_up(main: str, kind: str, forms: Iterable[tuple[str, str]]) -> dict[str, bool]:
    """Each key, and whether it is the main name's own."""
    keys = {main: True}
    for surface, key in forms:
        if read_name(surface, kind).shape in UNNAMED:
            keys.setdefault(fold(surface), key == main)
        # A catalogue's "Marlowe" is not every person whom a text goes on to call so.
        elif not set(key.split()) < set(main.split()) and (surface.isupper() or not is_ordinary(key)):
            keys.setdefault(key, False)
    if kind == "organization":
        keys.setdefault(_trading_name(main), False)
    elif kind == "person":
        keys = {key: False for key, match in variants(main, kind).items() if match == "middle"} | keys
    return keys


def id_spellings(entry_id: str) -> tuple[str, ...]:
    """A Wikidata id may be typed as `wd:Q90` or `Q90` too."""
    item = ITEM.fullmatch(entry_id)
    return tuple(prefix + item[1].upper() for prefix in (WIKIDATA, "wd:", "")) if item else (entry_id,)


def _trading_name(key: str) -> str:
    words = key.split()
    while len(words) > 1 and words[-1] in _TRAILING:
        words.pop()
    return " ".join(words)
