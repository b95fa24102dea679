"""Chooses among a catalogue's entries for the candidates of one name. None is a good answer."""

from collections.abc import Iterable, Iterator, Sequence
from math import exp
from typing import NamedTuple

from kgpipe.link.catalogue.corrections import LinkRules
from kgpipe.link.catalogue.entries import CatalogueEntry
from kgpipe.link.catalogue.evidence import Clue, clues
from kgpipe.link.catalogue.lookup import ALIAS, NAME, Filed, id_spellings
from kgpipe.link.matching.candidates import Candidate
from kgpipe.link.profiles.marks import Mark, are_kept_apart

MATCHED, DOUBTFUL, UNMATCHED = "matched", "doubtful", "unmatched"
_LEAST_SCORE, _LEAST_DOUBTFUL = 0.5, 0.1
_NAMESAKES_COMPARED = 50
_BESIDE_EXACT = 0.1  # of the odds of a shortened name
_NOTABLE = 0.5  # of a clue


class Listed(NamedTuple):
    """An entry that a group of profiles may mean."""

    group: str
    filed: Filed
    marks: tuple[Mark, ...]  # its sides of cannot-links
    is_pinned: bool  # a must-link names its id


class Outcome(NamedTuple):
    status: str
    score: float
    reason: str
    entry: CatalogueEntry


class Named(NamedTuple):
    candidate: Candidate
    keys: dict[str, bool]  # see `keys_to_look_up`
    written: list[str]


class _Option(NamedTuple):
    odds: float
    is_exact: bool  # neither name was shortened
    key: str
    clues: list[Clue]


def listed_for(group: str, filed: Filed, rules: LinkRules) -> Listed:
    return Listed(group, filed, rules.of_id(id_spellings(filed.entry.id))[1], False)


def likeliest(listed: Iterable[Listed]) -> list[Listed]:
    ranked = sorted(
        listed,
        key=lambda row: (
            not row.is_pinned,
            -(row.filed.entry.popularity or 0),
            row[1][:3],
            row.filed.entry.id,
        ),
    )
    return ranked[:_NAMESAKES_COMPARED]


def is_forbidden(candidate: Candidate, row: Listed) -> bool:
    return are_kept_apart(row.marks, candidate.marks)


def match_entries(
    namesakes: Sequence[Named], listed: Sequence[Listed]
) -> Iterator[tuple[Candidate, Outcome]]:
    """An entry goes to the namesake that it fits best, which takes its id and its marks."""
    judged = [(named.candidate, outcome) for named in namesakes for outcome in _judge(named, listed)]
    taken: set[str] = set()
    for candidate, outcome in sorted(judged, key=lambda pair: (-round(pair[1].score, 1), -pair[0].size)):
        entry_id = outcome.entry.id
        if outcome.status == MATCHED and entry_id in taken:
            continue
        if outcome.status == MATCHED:
            taken.add(entry_id)
            candidate.iris |= {entry_id}
            candidate.marks |= {
                mark for row in listed if row.filed.entry.id == entry_id for mark in row.marks
            }
        yield candidate, outcome


def _judge(named: Named, listed: Sequence[Listed]) -> Iterator[Outcome]:
    candidate, keys, written = named
    if pinned := {row.filed.entry for row in listed if row.is_pinned and not is_forbidden(candidate, row)}:
        yield from (Outcome(MATCHED, 1.0, "a must-link correction", entry) for entry in sorted(pinned))
        return
    best: dict[CatalogueEntry, _Option] = {}
    for row in (row for row in listed if row.filed.key in keys):
        key, match, _, entry = row.filed
        if is_forbidden(candidate, row):
            yield Outcome(UNMATCHED, 0.0, "a cannot-link correction", entry)
            continue
        found = clues(row.filed, candidate, keys[key], written)
        option = _Option(
            exp(sum(weight for weight, _ in found)), keys[key] and match in (NAME, ALIAS), key, found
        )
        best[entry] = max(option, best.get(entry, option))
    if any(option.is_exact and option.odds > 1 for option in best.values()):
        best |= {e: o._replace(odds=o.odds * _BESIDE_EXACT) for e, o in best.items() if not o.is_exact}
    for entry, (odds, is_exact, key, found) in best.items():
        # Two main names are one candidate's only by a must-link, which may join their entries too.
        others = (option for other, option in best.items() if other != entry)
        rivals = sum(o.odds for o in others if o.key == key or not (o.is_exact and is_exact))
        score = round(odds / (1 + odds + rivals), 3)
        status = MATCHED if score > _LEAST_SCORE else DOUBTFUL if score >= _LEAST_DOUBTFUL else UNMATCHED
        sign = 1 if status == MATCHED else -1
        reasons = [reason for weight, reason in found if sign * weight >= _NOTABLE]
        reasons += ["another entry fits as well or better"] * (sign < 0 and 2 * rivals >= odds)
        yield Outcome(status, score, "; ".join(reasons) or "there is too little evidence", entry)
