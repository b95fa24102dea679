"""An audit's sample as a sheet, whose column `right` is filled in at the prompt or in a spreadsheet."""

from collections.abc import Sequence
from pathlib import Path

from kgpipe.errors import KgpipeError
from kgpipe.link.catalogue.sheets import read_sheet, refuse
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.facts import Fact
from kgpipe.serve.browse.sources import best_quotes
from kgpipe.serve.exports.destination import export_mode, replacing
from kgpipe.serve.review.audit import Judgement
from kgpipe.serve.review.sheet import csv_text
from kgpipe.text.decoding import decode_file

Row = dict[str, str]
YES, NO, UNSURE = "yes", "no", "unsure"
ANSWERS = (
    dict.fromkeys(("y", YES, "right", "true", "1"), YES)
    | dict.fromkeys(("n", NO, "wrong", "false", "0"), NO)
    | dict.fromkeys(("s", "skip", UNSURE, "?"), UNSURE)
)


def blank_rows(db: Database, facts: Sequence[Fact]) -> list[Row]:
    quotes = best_quotes(db, [fact.id for fact in facts])
    return [
        {"right": "", "subject": fact.subject.name, "relation": fact.label, "object": fact.object.name}
        | {"sentence": quotes[fact.id].text, "doc_id": quotes[fact.id].document.doc_id}
        | {"confidence": repr(fact.confidence), "fact_id": fact.id}
        for fact in facts
    ]


def read_rows(path: Path) -> list[Row]:
    """Columns that the user has added are kept."""
    try:
        text = decode_file(path.read_bytes(), str(path))
    except OSError as error:
        raise KgpipeError(f"Cannot read {path}: {error.strerror}.") from error
    if not text.strip():
        return []
    rows, problems = [], []
    for line, row in read_sheet(text, str(path), ("right", "confidence", "fact_id"), {}):
        answer, confidence = row.get("right", ""), row.get("confidence", "").replace(",", ".")
        if answer and answer.lower() not in ANSWERS:
            problems.append(f"line {line} has {answer!r} under right, not yes, no, unsure or nothing")
        if not _is_probability(confidence) or not row.get("fact_id"):
            problems.append(f"line {line} needs its fact_id, and its confidence from 0 to 1")
        rows.append(row | {"right": ANSWERS.get(answer.lower(), ""), "confidence": confidence})
    refuse(str(path), problems)
    return rows


def write_rows(db: Database, path: Path, rows: Sequence[Row]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = ([row.get(column, "").replace("\0", " ") for column in columns] for row in rows)
    with replacing(path, export_mode(db.snapshot)) as out:
        out.write(csv_text([columns, *cells]).encode())


def judgements_in(rows: Sequence[Row]) -> list[Judgement]:
    return [
        Judgement(float(row["confidence"]), row["right"] == YES) for row in rows if row["right"] in (YES, NO)
    ]


def _is_probability(text: str) -> bool:
    try:
        return 0 <= float(text) <= 1
    except ValueError:
        return False
