"""What the linker knows before it reads a corpus: places, institutions, and how common names are."""

import json
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from kgpipe.link.names.folding import fold

DATA = Path(__file__).parent / "data"
UNSEEN_RARITY = 8


class Place(NamedTuple):
    key: str
    name: str
    countries: tuple[str, ...]  # keys; none for a continent, and two for Georgia
    is_region: bool


class Gazetteer(NamedTuple):
    places: dict[str, Place]  # by any of its folded names
    demonyms: dict[str, Place]


class Locality(NamedTuple):
    """A town or a province. Its region and country are keys of the gazetteer."""

    is_settlement: bool
    region: str  # or empty
    country: str


class Institutions(NamedTuple):
    heads: frozenset[str]  # nouns that name a body in many countries: court, ministry
    modifiers: frozenset[str]  # capitalised words that are no names: supreme, democratic
    shared: frozenset[str]  # other names that many countries use: central bank
    proper: frozenset[str]  # names with such a head that only one body bears: white house


class Vocabulary(NamedTuple):
    rarity: dict[str, int]  # -ln of the share of documents that use the word
    ordinary: frozenset[str]  # words that are mostly written in lower case
    surnames: dict[str, int]  # the number of different people who bear it
    given_names: dict[str, int]


@cache
def gazetteer() -> Gazetteer:
    places: dict[str, Place] = {}
    demonyms: dict[str, Place] = {}
    for row in json.loads((DATA / "places.json").read_text("utf-8"))["places"]:
        place = Place(fold(row["name"]), row["name"], tuple(map(fold, row["countries"])), row["region"])
        places.update(dict.fromkeys(map(fold, [row["name"], *row["aliases"]]), place))
        demonyms.update(dict.fromkeys(map(fold, row["demonyms"]), place))
    return Gazetteer(places, demonyms)


@cache
def vocabulary() -> Vocabulary:
    rows = _rows("words.tsv")
    return Vocabulary(
        {word: int(rarity) for word, rarity, *_ in rows},
        frozenset(word for word, _, ordinary, *_ in rows if ordinary == "1"),
        {word: int(count) for word, _, _, count, _ in rows if count != "0"},
        {word: int(count) for word, *_, count in rows if count != "0"},
    )


@lru_cache(maxsize=1 << 12)
def is_ordinary(key: str) -> bool:
    """Made of ordinary words alone, which more than one thing may have chosen."""
    return vocabulary().ordinary.issuperset(key.split())


@cache
def localities() -> dict[str, list[Locality]]:
    """By folded name, the best known first."""
    found: dict[str, list[Locality]] = {}
    for name, is_settlement, region, country in _rows("localities.tsv"):
        found.setdefault(name, []).append(Locality(is_settlement == "1", region, country))
    return found


@cache
def institutions() -> Institutions:
    rows = _rows("institutions.tsv")
    return Institutions(*(frozenset(name for name, use in rows if use == f) for f in Institutions._fields))


@cache
def noun_kinds() -> dict[str, str]:
    """The kind of thing that a noun describes: a "retailer" is an organization."""
    return {row[0]: row[1] for row in _rows("nouns.tsv")}


@cache
def trades() -> dict[str, str]:
    """The line of business that a word belongs to. The table is model-written."""
    return {word: trade for trade, words in _rows("trades.tsv") for word in words.split()}


def _rows(table: str) -> list[list[str]]:
    return [line.split("\t") for line in (DATA / table).read_text("utf-8").splitlines()[1:]]
