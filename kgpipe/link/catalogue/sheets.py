"""Reads the small tables that users write by hand or save from a spreadsheet."""

import contextlib
import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice

from kgpipe.errors import KgpipeError

Row = tuple[int, dict[str, str]]  # its line, and its cells by column
_HEADER_LINES = 10  # a title may stand above the header
_PROBLEMS_SHOWN = 10


def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def read_sheet(text: str, source: str, required: Sequence[str], synonyms: Mapping[str, str]) -> list[Row]:
    return list(sheet_rows(io.StringIO(text, newline=""), source, required, synonyms))


def sheet_rows(
    lines: Iterator[str], source: str, required: Sequence[str], synonyms: Mapping[str, str]
) -> Iterator[Row]:
    """Columns are found by their headings, whatever their case, order and separator."""
    head = list(islice(lines, 2 * _HEADER_LINES))
    if not "".join(head).strip():
        raise KgpipeError(f"{source} is empty. To drop what an earlier run was given, pass `none` instead.")

    def header_in(rows: Iterable[list[str]]) -> list[str]:
        with contextlib.suppress(csv.Error):
            for cells in rows:
                names = [synonyms.get(name, name) for name in map(column_name, cells)]
                if set(required) <= set(names):
                    return names
        return []

    split = partial(csv.reader, skipinitialspace=True, strict=True)
    delimiter = next((each for each in ",;\t|" if header_in(split(head, delimiter=each))), None)
    if delimiter is None:
        first = "".join(head).strip().splitlines()[0][:100]
        raise KgpipeError(
            f"{source} needs a header with the columns {', '.join(required)}, but starts with {first!r}."
        )
    header = header_in(reader := split(chain(head, lines), delimiter=delimiter))
    try:
        for cells in (cells for cells in reader if any(cell.strip() for cell in cells)):
            row = _by_column(header, cells, source, reader.line_num)
            if list(row.values()) != list(row):  # the header again, as in two files joined
                yield reader.line_num, row
    except csv.Error as error:
        raise KgpipeError(f"{source}, line {reader.line_num}: {error}. Check its quotes.") from error


def _by_column(header: list[str], cells: list[str], source: str, line: int) -> dict[str, str]:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise KgpipeError(
            f"{source}, line {line} has {len(cells)} cells under {len(header)} headings. "
            "Put a name that holds the separator in double quotes."
        )
    return {name: cell.strip() for name, cell in zip(header, cells, strict=False)}


def refuse(source: str, problems: list[str]) -> None:
    if problems:
        more = len(problems) - _PROBLEMS_SHOWN
        listed = "; ".join(problems[:_PROBLEMS_SHOWN]) + (f"; and {more} more" if more > 0 else "")
        raise KgpipeError(f"{source} cannot be used: {listed}.")
