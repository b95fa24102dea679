"""What linking gives back, and how an entity's name and type are chosen."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from kgpipe.link.matching.candidates import commonest
from kgpipe.link.names.keys import core_of
from kgpipe.link.names.lexicon import gazetteer
from kgpipe.link.profiles.demonyms import is_demonym
from kgpipe.schema import Schema

PART_SIZE = 10_000
MAX_ALIASES = 50


class Merge(NamedTuple):
    """Why one cluster is in the same entity as another."""

    doc_id: str
    cluster: int
    name: str
    other_doc_id: str
    other_cluster: int
    other_name: str
    score: float
    reason: str


class LinkedEntity(NamedTuple):
    """An entity, or a part of a large one: its parts differ only in `first`, `members` and `merges`."""

    key: str  # unique within a run, and no stable id
    name: str
    type: str
    aliases: tuple[str, ...]
    same_as: tuple[str, ...]
    doc_count: int
    size: int  # the members of all parts
    first: bool
    members: tuple[tuple[str, int], ...]  # doc_id and cluster
    merges: tuple[Merge, ...]


class Tally(NamedTuple):
    """The votes of a sense's profiles."""

    names: dict[tuple[str, str], int]  # main names, each with its key
    forms: dict[tuple[str, str], int]  # the other ways in which it is written
    types: dict[str, int]
    kinds: dict[str, int]


def describe(
    tallies: list[Tally], schema: Schema, name: str | None = None
) -> tuple[str, str, tuple[str, ...]]:
    """The name, unless one is given, the type and the aliases."""
    names, forms, types, kinds = tallies[0] if len(tallies) == 1 else _summed(tallies)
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


def _summed(tallies: list[Tally]) -> Tally:
    total: list[Counter] = [Counter() for _ in Tally._fields]
    for tally in tallies:
        for field, votes in enumerate(total):
            votes.update(tally[field])
    return Tally(*total)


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


class DocumentCounter:
    """Counts distinct documents in eight bytes a member."""

    def __init__(self) -> None:
        self._hashes = array("q")

    def add(self, doc_ids: Iterable[str]) -> None:
        self._hashes.extend(map(hash, doc_ids))

    @property
    def members(self) -> int:
        return len(self._hashes)

    @property
    def documents(self) -> int:
        return len(set(self._hashes) if self.members <= PART_SIZE else np.unique(self._hashes))


class PartWriter:
    """Gathers an entity's members, and lets them go whenever a part is full."""

    def __init__(self, header: LinkedEntity, members: list[tuple[str, int]], merges: list[Merge]) -> None:
        self._header, self._members, self._merges = header, members, merges

    def add(self, merges: list[Merge]) -> Iterator[LinkedEntity]:
        """Each merge brings its first cluster in."""
        if len(self._members) + len(merges) > PART_SIZE:
            yield self.flush()
        self._members += [merge[:2] for merge in merges]
        self._merges += merges

    def flush(self) -> LinkedEntity:
        part = LinkedEntity(*self._header[:-2], tuple(sorted(self._members)), tuple(sorted(self._merges)))
        self._members, self._merges = [], []
        if part.first:
            self._header = self._header._replace(first=False)
        return part
