"""The rows of a CSV or TSV file. A broken row costs only itself."""

import csv
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

from kgpipe.read import limits
from kgpipe.read.content import Content, Position
from kgpipe.read.faults import Fault, too_large
from kgpipe.read.formats.csv_header import Header
from kgpipe.read.formats.lines import Line, read_lines
from kgpipe.read.records.fields import Record

_REREAD_LINES = 1_000_000  # keeps the search for the end of broken rows linear


def csv_rows(content: Content, header: Header, start: Position) -> Iterator[tuple[Position, Record | Fault]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))
    lines = _Lookahead(read_lines(content, start), content.decode)
    while line := lines.peek(0):
        try:
            cells, line_count = _next_row(lines, header)
        except Fault as fault:
            if lines.fault and lines.ran_out:
                raise Fault(lines.fault.code, lines.fault.reason, line.position.line) from None
            # The lines that a stray quote swallowed may be good rows, so only the first is given up.
            lines.drop(1)
            yield line.position, fault
            continue
        lines.drop(line_count)
        trimmed = tuple(cell.strip("\ufeff\x1a \t\xa0") for cell in cells)
        if any(trimmed) and trimmed != header.names:  # joined files repeat their header
            yield line.position, _record(cells, header)
    if lines.fault:
        raise lines.fault


class _Lookahead:
    def __init__(self, lines: Iterator[Line], decode: Callable[[bytes], str]) -> None:
        self._lines, self._decode = lines, decode
        self._ahead = deque[Line]()
        self._reach = self._wasted = 0
        self.fault: Fault | None = None
        self.ran_out = False  # the current row reached the end of the content

    def peek(self, index: int) -> Line | None:
        if index == len(self._ahead):
            try:
                self._ahead.append(next(self._lines))
            except (StopIteration, Fault) as end:
                self.fault = end if isinstance(end, Fault) else self.fault
                self.ran_out = True
                return None
        return self._ahead[index]

    def texts(self) -> Iterator[str]:
        index = size = 0
        while line := self.peek(index):
            size += len(line.data or b"")
            if line.data is None or size > limits.RECORD_BYTES:
                raise too_large("the row", limits.RECORD_BYTES)
            yield self._decode(line.data)
            index += 1
            self._reach = max(self._reach, index)
            if self._wasted > _REREAD_LINES and index > 100 and len(self._ahead) > index:
                return

    def drop(self, count: int) -> None:
        self._wasted += max(self._reach - count, 0)
        self._reach, self.ran_out = 0, False
        for _ in range(count):
            self._ahead.popleft()


def _next_row(lines: _Lookahead, header: Header) -> tuple[list[str], int]:
    """The cells, and how many lines they take."""
    first = next(lines.texts())
    plain = first.rstrip("\r\n").split(header.delimiter)
    if '"' not in first:
        return [cell.lstrip(" ") for cell in plain] if header.padded else plain, 1
    fits_plain = len(plain) == len(header.names)
    for escape in (None, "\\"):  # Spark and MySQL write \" for a quote
        reader = csv.reader(
            lines.texts(),
            delimiter=header.delimiter,
            skipinitialspace=header.padded,
            escapechar=escape,
            strict=True,
        )
        try:
            cells = next(reader)
        except csv.Error:
            continue
        if reader.line_num == 1 or not _swallowed_rows(cells, islice(lines.texts(), reader.line_num), header):
            return cells, reader.line_num
    # Spaces after a closing quote are padding, though the standard forbids them.
    if header.padded or '" ' in first:
        loose = next(csv.reader([first], delimiter=header.delimiter, skipinitialspace=True))
        if all(
            f'"{cell.rstrip().replace(chr(34), 2 * chr(34))}"' in first or cell in plain for cell in loose
        ):
            return loose, 1
    # Many writers, of TSV above all, never quote: then a quote is text.
    if (
        fits_plain
        and (header.delimiter == "\t" or first.count('"') % 2 == 0)
        and not (lines.fault and lines.ran_out)
    ):
        return plain, 1
    raise Fault("bad_row", "a quote in the row is never closed, or is not doubled inside a quoted cell")


def _swallowed_rows(cells: list[str], lines: Iterator[str], header: Header) -> bool:
    """Whether two stray quotes, rather than one cell, joined these lines."""
    if any(cells[len(header.names) :]):
        return True
    tabs = len(header.names) - 1
    return header.delimiter == "\t" and all(line.count("\t") == tabs and line[0] != "\t" for line in lines)


def _record(cells: list[str], header: Header) -> Record | Fault:
    record = dict(zip(header.names, cells, strict=False))
    if any(cell.strip() for cell in cells[len(header.names) :]) or header.fields.text not in record:
        hint = f"; quote cells that hold {header.delimiter!r}" if len(cells) > len(header.names) else ""
        return Fault("bad_row", f"the row has {len(cells)} cells, and the header {len(header.names)}{hint}")
    return record
