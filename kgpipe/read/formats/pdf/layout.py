"""A page's spans as blocks of lines, in reading order."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import numpy as np

from kgpipe.read.formats.markup.blocks import join_cells
from kgpipe.read.formats.pdf.spans import Span
from kgpipe.text.superscripts import read_superscript

LIST_MARK = re.compile(
    r"[•◦▪‣●■○–*-]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)]|\[\d{1,3}\]|\d{1,2}(?:\.\d{1,2})+\.?"
)
_COLUMN = 100  # characters; less is an author's address or a label
_MOST_ORDERED = 120  # blocks; a page with more is a chart or a form, and stays as it was drawn

Row = list[Span]  # on one baseline, from left to right


@dataclass(slots=True)
class Block:
    """Lines of one size, set one under another."""

    lines: list[Span]
    page: int
    is_table: bool = False

    @property
    def size(self) -> float:
        return self.lines[0].size

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Left, right, top and bottom."""
        left, right = min(line.left for line in self.lines), max(line.right for line in self.lines)
        return left, right, self.lines[0].baseline - 0.7 * self.size, self.lines[-1].baseline


def page_blocks(spans: list[Span], page: int) -> list[Block]:
    blocks: list[Block] = []
    for rows in _stacks(list(_rows(_without_line_numbers(spans)))):
        columns = [] if _are_loose_lines(rows) else _columns(rows)
        if len(columns) > 1 and _are_prose(columns):
            lines = [_joined(row) for column in columns for row in column if row]
        elif len(columns) > 1:
            blocks.append(Block(_table_lines(columns), page, is_table=True))
            continue
        else:
            lines = [_joined(row) for row in rows]
        for line in lines:
            if blocks and not blocks[-1].is_table and _is_next_line(blocks[-1].lines[-1], line):
                blocks[-1].lines.append(line)
            else:
                blocks.append(Block([line], page))
    return _in_reading_order(blocks)


def _without_line_numbers(spans: list[Span]) -> list[Span]:
    """They count up evenly, in a margin that they have to themselves."""
    by_place = defaultdict(list)
    for span in spans:
        if re.fullmatch(r"[0-9]{1,4}", span.text):
            by_place["left", round(span.left / 4)].append(span)
            by_place["right", round(span.right / 4)].append(span)
    numbers: set[int] = set()
    for column in sorted(by_place.values(), key=len, reverse=True)[:6]:
        column.sort(key=lambda span: span.baseline)
        steps = [int(below.text) - int(above.text) for above, below in pairwise(column)]
        are_years = len(column) < 20 and 1500 < int(column[0].text) < 2100
        if len(steps) < 2 or are_years or max(steps.count(1), steps.count(5)) < 0.8 * len(steps):
            continue
        first, last = column[0], column[-1]
        level = (s for s in spans if first.baseline - 3 * first.size < s.baseline <= last.baseline)
        if all(s.text.isdigit() or s.right < last.left or s.left > last.right for s in level):
            numbers.update(map(id, column))
    return [span for span in spans if id(span) not in numbers]


def _rows(spans: list[Span]) -> Iterator[Row]:
    row: Row = []
    for span in spans:
        last = row[-1] if row else span
        em = max(span.size, last.size)
        if abs(span.baseline - last.baseline) > 0.55 * em or span.left < last.left:
            yield row
            row = []
        is_near = bool(row) and span.left - last.right < 3 * em
        if is_near and _is_mark(span, last):
            continue
        if is_near and _is_mark(last, span):
            row[-1] = replace(span, follows_mark=True)
        elif is_near and len(row) == 1 and LIST_MARK.fullmatch(last.text):
            row = [_joined([last, span])]
        else:
            row.append(span)
    if row:
        yield row


def _is_mark(span: Span, beside: Span) -> bool:
    """A footnote's mark that an icon or a line number has parted from its word."""
    is_raised = span.size < 0.9 * beside.size and beside.baseline - span.baseline > 0.15 * beside.size
    return is_raised and not read_superscript(span.text, "?").strip()


def _stacks(rows: list[Row]) -> Iterator[list[Row]]:
    """Runs of rows that share a gutter, and single rows."""
    stack: list[Row] = []
    for row in rows:
        if stack and not _continues(stack, row):
            yield stack
            stack = []
        stack.append(row)
    if stack:
        yield stack


def _continues(stack: list[Row], row: Row) -> bool:
    step = (row[0].baseline - stack[-1][0].baseline) / row[0].size
    if len(row) == 1 and step < 1.5:  # a cell's second line, or the longer of two columns
        reference = next((above for above in reversed(stack[-30:]) if len(above) > 1), None)
        return reference is not None and step > -4 and len(stack) > 1 and bool(_gutters([reference, row]))
    return -4 < step < 4 and len(row) > 1 and len(stack[0]) > 1 and bool(_gutters([stack[0], stack[-1], row]))


def _are_loose_lines(rows: list[Row]) -> bool:
    """The stretched spaces of justified text may stand under each other by chance."""
    gaps = [(right.left - left.right) / left.size for row in rows for left, right in pairwise(row)]
    lower_case = sum(span.text[0].islower() for row in rows for span in row[1:])
    return len(rows) <= 3 and max(gaps, default=0) < 1.8 and 2 * lower_case >= len(gaps)


def _gutters(rows: list[Row]) -> list[float]:
    """The right ends of the vertical strips that no text crosses."""
    spans = sorted((span for row in rows for span in row), key=lambda span: span.left)
    gutters, reach = [], spans[0].right
    for span in spans[1:]:
        if span.left - reach > 0.6 * span.size:
            gutters.append(span.left)
        reach = max(reach, span.right)
    return gutters


def _columns(rows: list[Row]) -> list[list[Row]]:
    """For each column, its part of each row."""
    edges = [-np.inf, *(_gutters(rows) if len(rows) > 1 else [])[:50], np.inf]
    return [[[s for s in row if left <= s.left < right] for row in rows] for left, right in pairwise(edges)]


def _are_prose(columns: list[list[Row]]) -> bool:
    """Columns of text have long lines, and sentences run on from one to the next."""
    texts = [[_joined(row).text for row in column if row] for column in columns]
    following = [text for column in texts for text in column[1:]]
    runs_on = sum(text[0].islower() or ". " in text for text in following) >= 0.3 * len(following)
    return runs_on and all(median(len(text.split()) for text in column) >= 3.5 for column in texts)


def _table_lines(columns: list[list[Row]]) -> list[Span]:
    table: list[list[Row]] = []
    for cells in zip(*columns, strict=True):
        filled = [cell for cell in cells if cell]
        above = [span for cell in table[-1] for span in cell] if table else []
        # A cell's second line, or the rest of a row whose cells were drawn one after another.
        step = filled[0][0].baseline - max((span.baseline for span in above), default=-np.inf)
        is_wrapped = step < 1.35 * filled[0][0].size and (len(filled) == 1 or not cells[0]) and len(table) > 1
        if step < 0.5 * filled[0][0].size or (is_wrapped and (not cells[0] or len(columns) > 2)):
            table[-1] = [upper + lower for upper, lower in zip(table[-1], cells, strict=True)]
        else:
            table.append(list(cells))
    lines = [_joined([span for cell in cells for span in cell]) for cells in table]
    for line, row in zip(lines, table, strict=True):
        line.text = join_cells(" ".join(span.text for span in cell) for cell in row)
    return lines


def _joined(row: Row) -> Span:
    main = max(row, key=lambda span: len(span.text))
    text = " ".join(span.text for span in row)
    return Span(
        text, row[0].left, max(span.right for span in row), main.baseline, main.size, row[0].follows_mark
    )


def _is_next_line(above: Span, line: Span) -> bool:
    is_under = line.left < above.right + 2 * line.size and above.left < line.right + 2 * line.size
    step = (line.baseline - above.baseline) / line.size
    return is_under and 0.5 < step < 2.6 and abs(line.size - above.size) < 0.06 * line.size


def _in_reading_order(blocks: list[Block]) -> list[Block]:
    """Sorts by the two rules of Breuel (2003), and where they are silent keeps the order of drawing.

    A block precedes one beneath it, and one to its right unless a block that spans both lies between them.
    """
    if not 1 < len(blocks) <= _MOST_ORDERED:
        return blocks
    left, right, top, bottom = np.array([block.box for block in blocks]).T
    middle = (top + bottom) / 2
    overlaps = (left[:, None] < right) & (left < right[:, None])
    is_above = middle[:, None] < middle
    under = (overlaps & is_above).astype(np.float32)
    is_parted = (under @ under).T > 0
    is_column = np.array([sum(len(line.text) for line in block.lines) > _COLUMN for block in blocks])
    precedes = (under > 0) | ((right[:, None] <= left) & ~is_parted & is_column[:, None] & is_column)
    waiting, ordered = list(range(len(blocks))), []
    while waiting:
        ordered.append(waiting.pop(int(precedes[np.ix_(waiting, waiting)].sum(axis=0).argmin())))
    return [blocks[index] for index in ordered]
