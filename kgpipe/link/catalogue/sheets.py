"""Reads the small tables that users write by hand or save from a spreadsheet."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

from kgpipe.errors import KgpipeError

Row = tuple[int, dict[str, str]]  # its line, and its cells by column
_HEADER_LINES = 10  # a title may stand above the header
_PROBLEMS_SHOWN = 10


def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def read_sheet(text: str, source: str, required: Sequence[str], synonyms: Mapping[str, str]) -> list[Row]:
    """Columns are found by their headings, whatever their case, order and separator."""
    if not text.strip():
        raise KgpipeError(f"{source} is empty. To drop what an earlier run was given, pass `none` instead.")
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        header: list[str] = []
        rows = []
        try:
            for cells in reader:
                if header:
                    if any(cell.strip() for cell in cells):
                        rows.append((reader.line_num, _by_column(header, cells, source, reader.line_num)))
                    continue
                names = [synonyms.get(name, name) for name in map(column_name, cells)]
                if set(required) <= set(names):
                    header = names
                elif reader.line_num > _HEADER_LINES:
                    break
        except csv.Error as error:
            if header:
                raise KgpipeError(f"{source}, line {reader.line_num}: {error}. Check its quotes.") from error
        if header:
            return [row for row in rows if list(row[1].values()) != list(row[1])]
    first = text.strip().splitlines()[0][:100]
    raise KgpipeError(
        f"{source} needs a header with the columns {', '.join(required)}, but starts with {first!r}."
    )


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
