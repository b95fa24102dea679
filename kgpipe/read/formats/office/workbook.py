"""The sheets of an Excel or OpenDocument workbook."""

import io
import re
from collections.abc import Iterator

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from kgpipe.read import limits
from kgpipe.read.faults import Fault
from kgpipe.read.formats.csv_header import LINES_SEARCHED, HeaderRow, choose_header
from kgpipe.read.formats.markup.blocks import join_blocks, join_cells
from kgpipe.read.formats.office.packages import open_package
from kgpipe.read.options import ReadOptions
from kgpipe.read.records.documents import Prose, as_string
from kgpipe.read.records.fields import text_candidates
from kgpipe.read.records.rows import Row

_Sheet = list[tuple[int, tuple[str, ...]]]  # the rows that are not empty, with their numbers
_EXCEL_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["']([A-Z]{1,3})(\d{1,9})["'][^<>]*+(?<!/)>""")
_SENTENCE = re.compile(r"(?:\S++\s++){9}|(?:\S++\s++){3,}\S*[a-z\d]{3}[.!?]\Z")


def read_workbook(data: bytes, options: ReadOptions) -> tuple[list[Row], Prose | None, int]:
    """A sheet with a text column holds records, like a CSV file. The others together are one document.

    Last comes the number of sheets left out: beside records, a cover with no table or prose.
    """
    rows: list[Row] = []
    tables, refusal = [], None
    sheets = list(_sheets(data))
    for number, sheet in sheets:
        opening = [
            HeaderRow(tuple(map(str.strip, cells)), "", n - 1, 1) for n, cells in sheet[:LINES_SEARCHED]
        ]
        try:
            header, fields = choose_header(opening, options)
        except Fault as fault:
            if any(len(text_candidates(row.cells, options)) > (not options.id_field) for row in opening):
                raise  # it has several text columns, or lacks the id's
            tables.append(sheet)
            refusal = refusal or (fault if options.text_field or _has_prose_column(sheet) else None)
            continue
        rows += [
            (f"{number}:{row}" if number > 1 else row, dict(zip(header.cells, cells, strict=True)), fields)
            for row, cells in sheet
            if row > header.first_line + 1 and tuple(map(str.strip, cells)) != header.cells
        ]
    if refusal and len(tables) == len(sheets):
        raise refusal
    kept = [
        sheet for sheet in tables if not rows or len(_used_columns(sheet)) > 2 or _has_prose_column(sheet)
    ]
    prose = Prose(join_blocks(line for sheet in kept for line in _lines(sheet))) if kept else None
    return rows, prose, len(tables) - len(kept)


def _sheets(data: bytes) -> Iterator[tuple[int, _Sheet]]:
    if data.startswith(b"PK"):
        package = open_package(data)
        for name in package.namelist():
            if name.startswith("xl/worksheets/"):
                _check_extent(_excel_cells(package.read(name)))
            elif name == "content.xml":
                _check_extent(_opendocument_cells(package.read(name)))
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise Fault("encrypted", "the workbook is encrypted; save a copy without the password") from None
    characters = 0
    for index, about in enumerate(workbook.sheets_metadata):
        if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_index(index, load_merged_cells=False)
        rows: _Sheet = []
        for number, values in enumerate(sheet.iter_rows() if sheet.start else (), 1):
            if values.count("") < len(values) and any(map(str.strip, cells := tuple(map(as_string, values)))):
                rows.append((number, cells))
                characters += sum(map(len, cells))
            if characters > limits.BINARY_FILE_BYTES:
                raise Fault("file_too_large", f"its cells hold over {limits.BINARY_FILE_BYTES:,} characters")
        if rows:
            yield index + 1, rows


def _excel_cells(sheet: bytes) -> Iterator[tuple[int, int]]:
    """The row and column of each cell that is not empty."""
    for cell in _EXCEL_CELL.finditer(sheet):
        yield int(cell[2]), sum((letter - 64) * 26**place for place, letter in enumerate(reversed(cell[1])))


def _opendocument_cells(content: bytes) -> Iterator[tuple[int, int]]:
    row = column = 0
    for tag in re.finditer(rb"<table:table(-row|-cell|)[\s/>][^<]*", content):
        repeats = int(given[1]) if (given := re.search(rb'-repeated="(\d{1,9})"', tag[0])) else 1
        row, column = {b"": (0, 0), b"-row": (row + repeats, 0), b"-cell": (row, column + repeats)}[tag[1]]
        if b"value-type" in tag[0]:
            yield row, column


def _check_extent(cells: Iterator[tuple[int, int]]) -> None:
    """The library takes memory for every cell up to the farthest, empty or not."""
    height = width = 0
    for row, column in cells:
        height, width = max(height, row), max(width, column)
    if height * width > limits.SHEET_CELLS:
        raise Fault(
            "file_too_large",
            f"a sheet spans {height:,} rows and {width:,} columns, over the limit of {limits.SHEET_CELLS:,} "
            "cells; delete stray cells, or save it as CSV",
        )


def _has_prose_column(sheet: _Sheet) -> bool:
    """Then its rows are documents, under a header that we don't know."""
    body = [cells for _, cells in sheet[1:LINES_SEARCHED]]
    columns = zip(*body, strict=True)
    return any(2 * sum(bool(_SENTENCE.match(cell)) for cell in column) > len(body) for column in columns)


def _used_columns(sheet: _Sheet) -> list[int]:
    columns = zip(*(cells for _, cells in sheet), strict=True)
    return [index for index, column in enumerate(columns) if any(column)]


def _lines(sheet: _Sheet) -> Iterator[str]:
    used = _used_columns(sheet)
    return (join_cells(cells[index] for index in used) for _, cells in sheet)
