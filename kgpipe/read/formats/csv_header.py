"""Finds the header and the delimiter of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from kgpipe.read.content import Content, Position
from kgpipe.read.faults import Fault
from kgpipe.read.formats.detection import binary_fault
from kgpipe.read.options import ReadOptions
from kgpipe.read.records.fields import Fields, choose_fields, text_candidates
from kgpipe.text.decoding import decode, looks_binary

LINES_SEARCHED = 50
NO_DELIMITER = "\uffff"  # in a table of one column, every comma is text


@dataclass(frozen=True, slots=True)
class Header:
    names: tuple[str, ...]
    delimiter: str
    padded: bool  # spaces follow the delimiter
    body: Position
    fields: Fields


@dataclass(frozen=True, slots=True)
class HeaderRow:
    cells: tuple[str, ...]
    delimiter: str
    first_line: int
    line_count: int

    @property
    def width(self) -> int:
        return sum(map(bool, self.cells))


def find_header(content: Content, format: str, options: ReadOptions) -> Header | None:
    """None for a blank file."""
    raw_lines = content.head.splitlines(keepends=True)[: 2 * LINES_SEARCHED]
    lines = [content.decode(line) for line in raw_lines[:-1]]
    lines += map(decode, raw_lines[-1:])  # it may be cut inside a character, and must not decide the encoding
    rows = list(_possible_rows(lines, "\t,;|" if format == "tsv" else ",;\t|"))
    if not rows:
        return None
    try:
        row, fields = choose_header(rows, options)
    except Fault as fault:
        raise binary_fault() if looks_binary(content.head) else fault from None
    end = row.first_line + row.line_count
    return Header(
        names=row.cells,
        delimiter=row.delimiter if len(row.cells) > 1 else NO_DELIMITER,
        padded=row.delimiter + " " in lines[row.first_line],
        body=Position(sum(map(len, raw_lines[:end])), end + 1),
        fields=fields,
    )


def choose_header(rows: list[HeaderRow], options: ReadOptions) -> tuple[HeaderRow, Fields]:
    """The first row that names a text field, whatever stands above it."""
    headers = [row for row in rows if text_candidates(row.cells, options) and _could_be_header(row, rows)]
    # A lone "Article" above a wider header is a title. With no header found, the likeliest explains why.
    named_rows = [row for row in rows if _holds_only_names(row)]
    if not headers and not named_rows:
        raise Fault(
            "bad_header", "the file has no header; add a first row that names its columns, as in id,text"
        )
    row = (
        min(headers, key=lambda row: row.width < 2) if headers else max(named_rows, key=lambda row: row.width)
    )
    try:
        return row, choose_fields(row.cells, options)
    except Fault as fault:
        raise Fault("bad_header", f"in the header on line {row.first_line + 1}, {fault.reason}") from None


def _possible_rows(lines: list[str], delimiters: str) -> Iterator[HeaderRow]:
    """Each line as a row's start, under each delimiter, so that a stray quote in a title hides nothing."""
    for index, line in enumerate(lines[:LINES_SEARCHED]):
        if not line.strip(delimiters + ' "\r\n\ufeff'):
            continue
        for delimiter in [delimiter for delimiter in delimiters if delimiter in line] or delimiters[0]:
            reader = csv.reader(lines[index:], delimiter=delimiter, skipinitialspace=True)
            try:
                cells = tuple(cell.strip() for cell in next(reader))
            except csv.Error:
                continue
            yield HeaderRow(cells, delimiter, index, reader.line_num)


def _could_be_header(row: HeaderRow, rows: list[HeaderRow]) -> bool:
    """Under a header that names no text field, `7,article,Paris is...` must not pass for one."""
    above = (
        other for other in rows if other.first_line < row.first_line and other.delimiter == row.delimiter
    )
    return _holds_only_names(row) or all(other.width < row.width for other in above)


def _holds_only_names(row: HeaderRow) -> bool:
    return not any(len(cell.split()) > 4 or re.search(r"^[\d.,-]+$|[.!]$", cell) for cell in row.cells)
