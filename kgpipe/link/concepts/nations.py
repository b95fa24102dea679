"""The country, state or continent that a phrase refers to, by its name, demonym, capital or seat of power."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from kgpipe.link.names.folding import fold
from kgpipe.link.names.lexicon import gazetteer

Role = Literal["name", "demonym", "capital", "seat", "institution"]

_MAX_TOKENS = 6
_MAX_ACRONYM = 3


class Reference(NamedTuple):
    nation: str
    role: Role


def reference_of(words: Sequence[str]) -> Reference | None:
    """What the words, as a whole, name."""
    text = " ".join(words)
    key = fold(text).removeprefix("the ")
    # Capitals tell Turkey from turkey, and the US from us.
    if text.islower() or (
        len(key) <= _MAX_ACRONYM and key.upper() not in text.replace(".", "").replace(" ", "")
    ):
        return None
    return _references().get(key)


def nation_named_in(words: Sequence[str], by_capital: bool = True) -> str:
    """Empty unless the words name exactly one. The longest name counts, so New Mexico is not Mexico."""
    nations = set()
    start = 0
    while start < len(words):
        end = start + 1
        if words[start][:1].isupper():
            for stop in range(min(start + _MAX_TOKENS, len(words)), start, -1):
                if reference := reference_of(words[start:stop]):
                    if by_capital or reference.role != "capital":
                        nations.add(reference.nation)
                    end = stop
                    break
        start = end
    return nations.pop() if len(nations) == 1 else ""


@cache
def _references() -> dict[str, Reference]:
    known = gazetteer()
    references = {
        key + plural: Reference(place.name, "demonym")
        for key, place in known.demonyms.items()
        for plural in ("", "s")
    }
    references |= {key: Reference(place.name, "name") for key, place in known.places.items()}
    metonyms = json.loads(Path(__file__).with_name("metonyms.json").read_text("utf-8"))["countries"]
    for nation, roles in metonyms.items():
        references |= {fold(name): Reference(nation, role) for role, names in roles.items() for name in names}
    return references
