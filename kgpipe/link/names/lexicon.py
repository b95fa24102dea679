"""What the linker knows before it reads a corpus: places, and how common words and names are."""

import json
from functools import cache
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
    rows = [line.split("\t") for line in (DATA / "words.tsv").read_text("utf-8").splitlines()[1:]]
    return Vocabulary(
        {word: int(rarity) for word, rarity, *_ in rows},
        frozenset(word for word, _, ordinary, *_ in rows if ordinary == "1"),
        {word: int(count) for word, _, _, count, _ in rows if count != "0"},
        {word: int(count) for word, *_, count in rows if count != "0"},
    )
