"""How an entity's name, type and aliases are chosen."""

from collections import Counter
from typing import Any, NamedTuple

from kgpipe.link.matching.candidates import commonest
from kgpipe.link.names.keys import core_of
from kgpipe.link.names.lexicon import gazetteer
from kgpipe.link.profiles.demonyms import is_demonym
from kgpipe.schema import Schema

MAX_ALIASES = 50


class Votes(NamedTuple):
    """The votes of a candidate's profiles."""

    names: dict[tuple[str, str], int]  # main names, each with its key
    forms: dict[tuple[str, str], int]  # the other ways in which it is written
    types: dict[str, int]
    kinds: dict[str, int]


def describe(votes: list[Votes], schema: Schema, name: str | None = None) -> tuple[str, str, tuple[str, ...]]:
    """The name, unless one is given, the type and the aliases."""
    names, forms, types, kinds = votes[0] if len(votes) == 1 else _summed(votes)
    kind = commonest(kinds)
    fitting = {label: count for label, count in types.items() if schema.types[label].kind == kind}
    if not fitting and kind != "other":
        of_kind = [label for label, described in schema.types.items() if described.kind == kind]
        fitting = dict.fromkeys(of_kind, 1) if len(of_kind) == 1 else {}
    name = name or _best_name(names, kind)
    written: dict[str, int] = {}
    for (surface, _), count in (*names.items(), *forms.items()):
        written[surface] = written.get(surface, 0) + count
    written.pop(name, None)
    aliases = sorted(written, key=lambda surface: (-written[surface], surface))[:MAX_ALIASES]
    return name, commonest(fitting or types), tuple(sorted(aliases))


def _summed(all_votes: list[Votes]) -> Votes:
    total: list[Counter] = [Counter() for _ in Votes._fields]
    for votes in all_votes:
        for counter, counts in zip(total, tuple[Any, ...](votes), strict=True):
            counter.update(counts)
    return Votes(*total)


def _best_name(names: dict[tuple[str, str], int], kind: str) -> str:
    """The name that most documents use, as most spell it. A bare surname or an acronym comes last."""
    places = gazetteer().places if kind != "person" else {}
    if len(names) == 1 and (only := next(iter(names)))[1] not in places:
        return core_of(only[0], kind)
    keys: dict[str, int] = {}
    for (_, key), count in names.items():
        keys[key] = keys.get(key, 0) + count
    acronyms = {key for surface, key in names if surface.isupper()}

    def rank(key: str) -> tuple:
        is_short = " " not in key and key not in places and (kind == "person" or key in acronyms)
        words = key.count(" ")
        return is_short, -keys[key], words if kind == "person" else -words, key

    best = min(keys, key=rank)
    spellings: Counter[str] = Counter()
    for (surface, key), count in names.items():
        if key == best:
            spellings[core_of(surface, kind)] += count
    if best in places:
        usable = [s for s in spellings if not (s.isupper() or is_demonym(s) or s.startswith("The "))]
        return min(usable, key=lambda s: (-spellings[s], s), default=places[best].name).removesuffix("'s")
    return min(spellings, key=lambda s: (s.isupper(), -spellings[s], s.isascii(), len(s), s))
