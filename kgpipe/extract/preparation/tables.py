"""Reads a table's row with its headers, and a list's item with its heading, as sentences.

    Name | Employer            Ingrid Solberg
    Ada Quill | Siemens        - Employer: Equinor

become "Ada Quill works for Siemens." and "Ingrid Solberg works for Equinor."
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from kgpipe.extract.preparation.phrases import (
    is_credit,
    is_numbering,
    names_organization,
    names_subject,
    phrase_for,
)
from kgpipe.extract.preparation.rewriting import PASSAGE_BREAK, Edit, Piece, copied
from kgpipe.records import Span

_LINE = re.compile(r"[ \xa0]*+(?:(?P<bullet>[-*•+]|\d{1,3}[.)])[ \t]++|#{1,6} ++)?(?P<content>[^\r\n]*+)")
_MAY_HAVE_LAYOUT = re.compile(r"[|\t]|(?:^|\n) *(?:[-*•+] |\d+[.)] |[^\n:]{1,40}:)")
_LABELLED = re.compile(r"\**(?P<label>[^\W\d][^:|\n]{0,39}?)\**:\**[ \t]++(?P<value>.{1,300})")
_RULE = re.compile(r"[-:=| \t]+")
_DATE_AND_PLACE = re.compile(r"(.{0,30}?\b\d{4})(?: \([^()]*\))*(?:,| in)? (?=[^\W\da-z])")
_DAY = re.compile(r"\d{1,2}\b|[A-Z][a-z]+\.? \d{1,2}\b|\d{4}-\d\d-")
_LONGEST_NAME = 100  # characters


class _Line(NamedTuple):
    whole: Span
    content: Span  # without its bullet, or the marks of a heading
    cells: list[Span]  # of a row; or an item's label and value
    kind: str  # row, labelled, item or text


def rows_and_items(text: str) -> Iterator[Edit]:
    if not _MAY_HAVE_LAYOUT.search(text):
        return
    reader = _Reader(text)
    for kind, lines in groupby(_lines(text), lambda line: line.kind):
        yield from reader.read(kind, list(lines))


def _lines(text: str) -> Iterator[_Line]:
    for match in _LINE.finditer(text):
        content = _trimmed(text, *match.span("content"))
        line = text[slice(*content)]
        if not line or _RULE.fullmatch(line):
            continue
        whole = Span(match.start(), content.end)
        if " | " in line or line[0] == "|" or "\t" in line:
            separator = "|" if "|" in line else "\t"
            start = match.start("content") + (line[0] == line[-1] == "|")
            yield _Line(whole, content, _cells(text, start, content.end, separator), "row")
        elif labelled := _LABELLED.fullmatch(text, *content):
            cells = [Span(*labelled.span("label")), Span(*labelled.span("value"))]
            yield _Line(whole, content, cells, "labelled")
        else:
            yield _Line(whole, content, [], "item" if match["bullet"] else "text")


def _cells(text: str, start: int, end: int, separator: str) -> list[Span]:
    cells = []
    for cell in text[start:end].removesuffix(separator).split(separator):
        cells.append(_trimmed(text, start, start + len(cell)))
        start += len(cell) + 1
    return cells


def _trimmed(text: str, start: int, end: int) -> Span:
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    return Span(start, start + len(part.strip()))


class _Reader:
    """Takes a text's runs of lines in order, and remembers the headings above."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._above: _Line | None = None  # the line just before this run
        self._subject: Span | None = None  # the last heading that is a name

    def read(self, kind: str, lines: list[_Line]) -> Iterator[Edit]:
        if kind == "row" and not self._is_key_and_value(lines):
            yield from self._table(lines)
        elif kind in ("row", "labelled"):
            yield from self._properties(lines)
        elif kind == "item" and self._above:
            yield from self._list(lines, self._above)
        self._above = lines[-1] if kind == "text" else None
        for line in lines if kind == "text" else ():
            # One word, such as History, names a section, unless it is the title.
            heading = self._at(line.content)
            if _is_name(heading) and not phrase_for(heading) and (" " in heading or not self._subject):
                self._subject = line.content

    def _at(self, span: Span) -> str:
        return self._text[span.start : span.end]

    def _is_key_and_value(self, rows: list[_Line]) -> bool:
        """As in an infobox."""
        if any(len(row.cells) > 2 for row in rows):
            return False
        keys = [self._at(row.cells[0]) for row in rows]
        has_header = len(rows[0].cells) == 2 and phrase_for(self._at(rows[0].cells[1]))
        return not has_header and any(map(phrase_for, keys[len(rows) > 1 :]))

    def _table(self, lines: list[_Line]) -> Iterator[Edit]:
        header: _Line | None = None
        above, subject = None, 0
        for row, following in zip(lines, [*lines[1:], None], strict=True):
            labels = [self._at(cell) for cell in row.cells]
            known = sum(bool(phrase_for(label) or names_subject(label)) for label in labels)
            is_wider = header is None or (len(header.cells) < len(labels) and header is above)  # than a title
            above = row
            alone = [PASSAGE_BREAK, copied(self._text, row.content), PASSAGE_BREAK]
            if following and (known > 1 or (is_wider and all(map(_is_label, labels)))):
                header, subject = row, _subject_column(labels)
                yield Edit(*row.whole, [PASSAGE_BREAK] if known else alone)
            elif header and subject < len(labels) and _is_name(labels[subject]):
                yield Edit(*row.whole, [PASSAGE_BREAK, *self._row(row, header, subject), PASSAGE_BREAK])
            elif len(lines) > 2:
                yield Edit(*row.whole, alone)

    def _row(self, row: _Line, header: _Line, subject: int) -> Iterator[Piece]:
        name = self._name(row.cells[subject], row.content, self._at(header.cells[subject]))
        is_person = names_subject(self._at(header.cells[subject]))
        if len(row.cells) == subject + 1 == 1:
            yield name
        for column, cell in enumerate(row.cells):
            label = self._at(header.cells[column]) if column < len(header.cells) else ""
            is_row_number = column < subject and is_numbering(label) and len(self._at(cell)) < 4
            if column != subject and cell.start < cell.end and not is_row_number:
                label = "employer" if is_person and names_organization(label) else label
                yield from self._sentence(name, label, header.content, cell, row.content)

    def _properties(self, lines: list[_Line]) -> Iterator[Edit]:
        """Labelled values, of the name that heads them or that stands under a label such as Name."""
        lines = [line for line in lines if len(line.cells) == 2]
        labels = (self._at(line.cells[0]) for line in lines)
        if not any(phrase_for(label) and not is_credit(label) for label in labels):
            return
        heading = self._above and _is_name(self._at(self._above.content)) and self._above.content
        if not heading or phrase_for(self._at(heading)):
            heading = self._subject if self._above is None or lines[0].kind == "row" else None
        name = heading and self._name(heading, heading, "")
        for line in lines:
            label, value = self._at(line.cells[0]), line.cells[1]
            if names_subject(label) or (not name and names_organization(label)):
                name = self._name(value, line.content, label)
            elif name and phrase_for(label):
                sentence = self._sentence(name, label, line.content, value, line.content)
                yield Edit(*line.whole, [PASSAGE_BREAK, *sentence, PASSAGE_BREAK])

    def _list(self, items: list[_Line], above: _Line) -> Iterator[Edit]:
        """Names under a heading such as Founders, or after a line that ends in a colon."""
        lead = self._at(above.content)
        for item in items:
            if not _is_name(self._at(item.content)):
                continue
            if self._subject and phrase_for(lead):
                name = self._name(self._subject, self._subject, "")
                pieces = list(self._sentence(name, lead, above.content, item.content, item.content))
            elif lead.endswith(":") and lead.count(" ") > 1 and len(lead) < 3 * _LONGEST_NAME:
                opening = copied(self._text, Span(above.content.start, above.content.end - 1), above.content)
                pieces = [opening, Piece(": "), copied(self._text, item.content, item.content), Piece(".")]
            else:
                continue
            yield Edit(*item.whole, [PASSAGE_BREAK, *pieces, PASSAGE_BREAK])

    def _name(self, source: Span, evidence: Span, label: str) -> Piece:
        inverted = re.fullmatch(r"([^\s,]+), ([^\s,]+(?: \w\.)?)", self._at(source))
        if (
            inverted
            and names_subject(label)
            and not re.match(r"(?i)(?:inc|ltd|llc|jr|sr|plc)\b", inverted[2])
        ):
            return Piece(f"{inverted[2]} {inverted[1]}", source, (evidence,))
        return copied(self._text, source, evidence)

    def _sentence(self, name: Piece, label: str, heading: Span, value: Span, line: Span) -> Iterator[Piece]:
        words, given = phrase_for(label), self._at(value)
        if words and words.endswith(" in") and _DAY.match(given):
            words = words.removesuffix("in") + "on"
        yield name
        yield Piece(f" {words} " if words else f"'s {label[:_LONGEST_NAME].lower()} is ", None, (heading,))
        if words and words.endswith((" in", " on")) and (dated := _DATE_AND_PLACE.match(given)):
            yield copied(self._text, Span(value.start, value.start + dated.end(1)), line)
            yield Piece(" in ")
            value = Span(value.start + dated.end(), value.end)
        yield copied(self._text, value, line)
        yield Piece(".\n\n" if given[-1] != "." else "\n\n")


def _subject_column(labels: list[str]) -> int:
    ranks = [
        (
            not names_subject(label),
            not names_organization(label),
            is_numbering(label),
            bool(phrase_for(label)),
        )
        for label in labels
    ]
    return ranks.index(min(ranks))


def _is_label(cell: str) -> bool:
    return len(cell.split()) <= 6 and not cell[:1].isdigit()


def _is_name(line: str) -> bool:
    if len(line) > _LONGEST_NAME or line.endswith((":", "?", "!", ",")):
        return False
    words = [word for word in line.split() if word[0].isalpha()]
    lower_case = sum(word.islower() and len(word) > 3 for word in words)
    return bool(words) and not words[-1].islower() and 3 * lower_case <= len(words)
