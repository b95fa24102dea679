"""CSV for Excel and its like, in which text stays text. Programs should take the exact formats."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import BinaryIO

from kgpipe.facts.literals import STRING
from kgpipe.serve.exports.selection import Selection
from kgpipe.text.printing import printable

# Where the separator is the semicolon, a cell also starts after each of those.
_FORMULA = re.compile(r"""(?:\A|(?<=;))(?=[\s"]{0,99}+[=+\-@＝＋－＠]|\s{99})""")
# What would become a number, a date or a truth value, and not read the same afterwards.
_CONVERTED = re.compile(
    r"(?i)(?![1-9]\d{0,10}\Z)\s*(?:[$€£(.]?\d[\d\s.,:/%e+)-]*+|true|false|(?:\d{1,2}[ -])?"
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[ -]?\d{1,4})\Z"
)
_COLUMNS = ("confidence", "doc_count", "conflict", "ended", "valid_from", "valid_to", "currency", "fact_id")


def as_text(value: str) -> str:
    """An apostrophe tells a spreadsheet that text follows."""
    value = printable(" ".join(value.splitlines()))
    return f"'{value}" if _CONVERTED.match(value) else _FORMULA.sub("'", value)


def write_rows(header: Sequence[str], rows: Iterable[Sequence[object]], out: BinaryIO) -> None:
    """With a byte order mark, without which Excel reads UTF-8 as its own code page."""
    text = io.TextIOWrapper(out, "utf-8-sig", newline="")
    try:
        csv.writer(text).writerows(chain([header], rows))
    finally:
        text.detach()


def write_facts(selection: Selection, out: BinaryIO) -> None:
    facts = selection.rows(
        "SELECT subject.name, predicate_label, coalesce(object.name, object_value), object_datatype, "
        f"{', '.join(f'kept_facts.{name}' for name in _COLUMNS)} FROM kept_facts "
        "JOIN entities subject ON subject.entity_id = subject_id "
        "LEFT JOIN entities object ON object.entity_id = object_id ORDER BY 1, 2, 3, fact_id"
    )
    rows = (
        [
            *map(as_text, (subject, relation)),
            as_text(value) if datatype in (None, STRING) else value,
            *rest,
            as_text(fact_id),
        ]
        for subject, relation, value, datatype, *rest, fact_id in facts
    )
    write_rows(("subject", "relation", "object", *_COLUMNS), rows, out)
