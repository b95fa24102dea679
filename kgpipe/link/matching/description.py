"""How an entity's name, type and aliases are chosen."""

import marshal
from collections import Counter
from typing import Any, NamedTuple

from kgpipe.link.matching.candidates import commonest
from kgpipe.link.names.folding import fold
from kgpipe.link.names.keys import core_of, read_name
from kgpipe.link.names.lexicon import gazetteer, localities
from kgpipe.link.names.variants import variants
from kgpipe.link.profiles.demonyms import is_demonym
from kgpipe.schema import Schema

MAX_ALIASES = 50
HUB = 5  # documents; no single one can give such an entity an unlike name, unless it says so
_FULLER = ("designator", "owned", "members", "acronym")  # matches by which a name only spells another out
_STRAY = ("start", "end")  # those by which it may be another thing's, or a span that is too long
_LEAST_SHARE = 0.2  # of the commonest name's documents, for one of the latter to be preferred


class Votes(NamedTuple):
    """The votes of a candidate's profiles."""

    names: dict[tuple[str, str], int]  # main names, each with its key
    forms: dict[tuple[str, str], int]  # the other ways in which it is written
    types: dict[str, int]
    kinds: dict[str, int]
    former: dict[str, int]  # the keys that a text gives as earlier names

    def pack(self) -> bytes:
        return marshal.dumps(tuple(self))

    @classmethod
    def unpack(cls, packed: bytes) -> "Votes":
        return cls(*marshal.loads(packed))


def describe(votes: list[Votes], schema: Schema, name: str | None = None) -> tuple[str, str, tuple[str, ...]]:
    """The name, unless one is given, the type and the aliases."""
    names, forms, types, kinds, former = votes[0] if len(votes) == 1 else _summed(votes)
    # A model may take a lone surname for a firm, but seldom mistakes the full name.
    of_full_names = {commonest(each.kinds) for each in votes if " " in commonest(each.names)[1]}
    kind = "person" if of_full_names == {"person"} else commonest(kinds)
    fitting = {label: count for label, count in types.items() if schema.types[label].kind == kind}
    if not fitting and kind != "other":
        of_kind = [label for label, described in schema.types.items() if described.kind == kind]
        fitting = dict.fromkeys(of_kind, 1) if len(of_kind) == 1 else {}
    name = name or _best_name({n: count for n, count in names.items() if n[1] not in former} or names, kind)
    if sum(names.values()) >= HUB:
        keys = {key for _, key in names}
        forms = {form: count for form, count in forms.items() if count > 1 or _is_plain(form[1], keys, kind)}
    written: dict[str, int] = {}
    for (surface, _), count in (*names.items(), *forms.items()):
        written[surface] = written.get(surface, 0) + count
    written.pop(name, None)
    if not written:
        return name, commonest(fitting or types), ()
    written = {surface: n for surface, n in written.items() if read_name(surface, kind).shape != "pronoun"}
    aliases = sorted(written, key=lambda surface: (-written[surface], surface))[:MAX_ALIASES]
    return name, commonest(fitting or types), tuple(sorted(aliases))


def _is_plain(key: str, names: set[str], kind: str) -> bool:
    """Whether a form that one document alone gives a hub could be told from the hub's names anyway."""
    matches = (variants(name, kind).get(key) or variants(key, kind).get(name) for name in names)
    return key in names or any(match and match not in _STRAY for match in matches)


def _summed(all_votes: list[Votes]) -> Votes:
    total: list[Counter] = [Counter() for _ in Votes._fields]
    for votes in all_votes:
        for counter, counts in zip(total, tuple[Any, ...](votes), strict=True):
            counter.update(counts)
    return Votes(*total)


def _best_name(names: dict[tuple[str, str], int], kind: str) -> str:
    """The fullest form of the name that most documents use, as most spell it."""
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
        is_country = key in places and key not in localities()
        return not is_country, is_short, -keys[key], words if kind == "person" else -words, key

    best, *others = sorted(keys, key=rank)
    for key in others if kind != "person" and rank(best)[0] else ():
        match = variants(key, kind).get(best)
        if match in _FULLER or (match in _STRAY and keys[key] >= _LEAST_SHARE * keys[best]):
            best = key
    spellings: Counter[str] = Counter()
    for (surface, key), count in names.items():
        if key == best:
            spellings[core_of(surface, kind)] += count
    if best in places:
        usable = [s for s in spellings if fold(s) in places and not (s.isupper() or is_demonym(s))]
        return min(usable, key=lambda s: (-spellings[s], s), default=places[best].name).removesuffix("'s")
    return min(spellings, key=lambda s: (s.isupper(), -spellings[s], s.isascii(), len(s), s))
