"""The keys under which entries are filed and looked for, so that a catalogue is joined by name."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kgpipe.link.catalogue.entries import CatalogueEntry
from kgpipe.link.names.descriptions import kind_described
from kgpipe.link.names.folding import fold, tidy
from kgpipe.link.names.keys import FUNCTION_WORDS, UNNAMED, has_legal_form, legal_forms, read_name, word_set
from kgpipe.link.names.lexicon import is_ordinary
from kgpipe.link.names.variants import OF_FIRMS, variants
from kgpipe.schema import Schema

# How a key comes from an entry's names, the closest first.
NAME, ALIAS, TRADING_NAME, PART = "name", "alias", "trading name", "part of its name"
INITIALS = "initials"
WIKIDATA = "http://www.wikidata.org/entity/"
ITEM = re.compile(r"(?:<?https?://www\.wikidata\.org/entity/|wd:)?(Q\d+)>?", re.IGNORECASE)
_LONG_FORMS = word_set("aktiengesellschaft aktiebolag ltda oy bhd berhad pte tbk ojsc pjsc jsc kk")
_TRAILING = OF_FIRMS | _LONG_FORMS | {"and", "co", "com", "companies", "limited"}
_TRADES = word_set(
    "enterprises industries laboratories partners services solutions studios systems technologies"
)
_COMPANY = re.compile(r"(?: and)? (?:company|corporation)$")
_POSSESSIVE = re.compile(r".+?'s\b", re.IGNORECASE)


class Filed(NamedTuple):
    key: str
    match: str
    kind: str  # empty if the entry does not tell
    entry: CatalogueEntry


def file_entry(entry: CatalogueEntry, schema: Schema) -> Iterator[Filed]:
    """The first is under its name."""
    kind = schema.types[entry.type].kind if entry.type in schema.types else entry.type
    is_firm = kind in ("", "organization") and _names_firm(entry)
    kind = kind or ("organization" if is_firm else kind_described(entry.description))
    keys: dict[str, str] = {}
    for match, names in ((NAME, [entry.name]), (ALIAS, entry.aliases)):
        for name in map(tidy, names):
            for read_as in [kind] if entry.type or is_firm else [kind or "place", "person", "organization"]:
                key, shape = read_name(name, read_as)
                keys.setdefault(fold(name) if shape in UNNAMED else key, match)
    if is_firm:
        for key, match in _short_names(entry, next(iter(keys))):
            keys.setdefault(key, match)
    return (Filed(key, match, kind, entry) for key, match in keys.items())


def _names_firm(entry: CatalogueEntry) -> bool:
    rest, _, last = fold(entry.name).rpartition(" ")
    if last in _TRAILING or has_legal_form(entry.name, "organization"):
        return True
    # In a private list, what may be a legal form or a trade is one.
    return bool(rest) and entry.popularity is None and (last in _TRADES or _is_legal_form(last, entry.name))


def _is_legal_form(word: str, name: str) -> bool:
    """A short one must not be written as a surname is: Novo Nordisk A/S, but not Amy Teo."""
    return word in _LONG_FORMS or (word in legal_forms() and not name.endswith(word.title()))


def _short_names(entry: CatalogueEntry, key: str) -> Iterator[tuple[str, str]]:
    """What the press may call a firm."""
    words = key.split() or [""]
    while len(words) > 1 and words[-1] in _TRAILING:
        words.pop()
        if words[-1] != "and":
            yield " ".join(words), TRADING_NAME
    # A text's "Macy's" has the key of "Macy", which "Macy's, Inc." has not.
    if possessive := _POSSESSIVE.match(tidy(entry.name)):
        owner = read_name(possessive[0], "organization").key
        yield owner, TRADING_NAME if f"{owner}s" == " ".join(words) else PART
    if entry.popularity is not None:
        return
    for part in (words[:1], words[:2], words[-1:]):
        if FUNCTION_WORDS.isdisjoint(part) and (part[0] == words[0] or not is_ordinary(part[0])):
            yield " ".join(part), PART
    if len(initials := [word[0] for word in words if word not in FUNCTION_WORDS]) > 2:
        yield "".join(initials), INITIALS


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


def without_company(key: str) -> str:
    return _COMPANY.sub("", key)


def id_spellings(entry_id: str) -> tuple[str, ...]:
    """A Wikidata id may be typed as `wd:Q90` or `Q90` too."""
    item = ITEM.fullmatch(entry_id)
    return tuple(prefix + item[1].upper() for prefix in (WIKIDATA, "wd:", "")) if item else (entry_id,)


def _trading_name(key: str) -> str:
    words = key.split()
    while len(words) > 1 and words[-1] in _TRAILING:
        words.pop()
    return " ".join(words)
