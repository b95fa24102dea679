"""The corrections file that holds a graph's present corrections and some new ones."""

import csv
import io
import os
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from kgpipe.errors import KgpipeError
from kgpipe.facts.literals import typed_literal
from kgpipe.facts.logic import Logic
from kgpipe.link.catalogue.corrections import (
    CANNOT_LINK,
    MUST_LINK,
    RIGHT_FACT,
    WRONG_FACT,
    Correction,
    Selector,
    keys_of,
    read_corrections,
)
from kgpipe.serve.browse.database import Database
from kgpipe.settings import known_keys

Mark = Sequence[Correction]  # the rows of one verdict
_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Sheet:
    text: str
    kept: int  # of the present corrections
    replaced: list[Correction]  # present ones that a mark contradicts
    applied: list[bool]  # for each mark, whether the graph has it already
    problem: str | None  # why a build would refuse it


def present_corrections(db: Database) -> list[Correction]:
    linking = db.snapshot.manifest["options"].get("linking") or {}
    return [Correction(**known_keys(Correction, row)) for row in linking.get("corrections", ())]


def corrections_sheet(db: Database, marks: Sequence[Mark]) -> Sheet:
    """A later verdict replaces the earlier rows that contradict it."""
    logic, present = Logic(db.schema), dict.fromkeys(present_corrections(db))
    rows = dict(present)
    for mark in marks:
        rows = dict.fromkeys([*(row for row in rows if not _overrules(mark, row, logic)), *mark])
    text, problem = csv_text([Correction._fields, *rows]), None
    try:
        read_corrections(text.encode(), "The file", db.schema)
    except KgpipeError as error:
        problem = str(error)
    replaced = [row for row in present if row not in rows]
    is_settled = rows.keys() == present.keys()
    applied = [is_settled or all(row in present for row in mark) for mark in marks]
    return Sheet(text, len(present) - len(replaced), replaced, applied, problem)


def applying_command(db: Database, file_name: str) -> str:
    words = ["kgpipe", "build", "--output", db.snapshot.location, "--corrections", file_name]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def csv_text(rows: Iterable[Iterable[str]]) -> str:
    """For a spreadsheet: a byte order mark, and a tab, which our reader strips, before a seeming formula.

    These files come back to us, so the exports' apostrophe and joined lines would change names and ids.
    """
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(
        ["\t" * cell.startswith(_FORMULA_STARTS) + cell for cell in row] for row in rows
    )
    return "\ufeff" + out.getvalue()


def _overrules(mark: Mark, old: Correction, logic: Logic) -> bool:
    actions = mark[0].action, old.action
    if actions == (RIGHT_FACT, WRONG_FACT):
        return any(_rejects(old, row, logic) for row in mark)
    if actions == (WRONG_FACT, RIGHT_FACT):
        return any(_rejects(row, old, logic) for row in mark)
    if actions not in ((MUST_LINK, CANNOT_LINK), (CANNOT_LINK, MUST_LINK)):
        return False
    lefts, rights = zip(*(row.sides for row in mark), strict=True)
    for (one, other), left, right in product((old.sides, old.sides[::-1]), set(lefts), set(rights)):
        if old.action == CANNOT_LINK:
            if _overlap(one, left) and _overlap(other, right):
                return True
        # A mention that is split off leaves its own must-links, but not one that holds for its whole name.
        elif one == left if left[1] else (one[0], other[0]) == (left[0], right[0]):
            return True
    return False


def _overlap(one: Selector, other: Selector) -> bool:
    return one[0] == other[0] and _share_documents(one[1], other[1])


def _share_documents(doc_id: str, other_doc_id: str) -> bool:
    return not doc_id or other_doc_id in ("", doc_id)


def _rejects(wrong: Correction, right: Correction, logic: Logic) -> bool:
    ends = right.name, right.other_name
    return _share_documents(wrong.doc_id, right.doc_id) and any(
        predicate == wrong.predicate
        and _are_alike(wrong.name, ends[is_reversed])
        and _are_alike(wrong.other_name, ends[not is_reversed])
        for predicate, is_reversed in logic.entailed.get(right.predicate, ())
    )


def _are_alike(name: str, other: str) -> bool:
    dates = {typed_literal([each], "time").value for each in (name, other)}
    return len(dates) == 1 or not keys_of(name).isdisjoint(keys_of(other))
