"""Cross-document CoNLL: document key, sentence number, token number, token and coreference marks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kgpipe.errors import KgpipeError

_LINE_END = re.compile(r"\r\n|\r|\n")


class MarkedSpan(NamedTuple):
    sentence: int
    start: int
    end: int  # excluded
    chain: str


@dataclass
class ConllDocument:
    key: str
    sentences: dict[int, dict[int, str]] = field(default_factory=dict)  # tokens, by sentence and number
    spans: list[MarkedSpan] = field(default_factory=list)


class _TokenLine(NamedTuple):
    place: str
    key: str
    sentence: int
    number: int
    token: str
    marks: str


def parse_conll(text: str, source: str) -> Iterator[ConllDocument]:
    rows: list[_TokenLine] = []
    for number, line in enumerate(_LINE_END.split(text), 1):
        if not line.strip():
            continue
        row = None if line.startswith("#") else _parse_row(line, f"{source}, line {number}")
        ends = line.startswith(("#begin", "#end")) if row is None else rows and row.key != rows[0].key
        if ends and rows:
            yield _document(rows)
            rows = []
        if row is not None:
            rows.append(row)
    if rows:
        yield _document(rows)


def _parse_row(line: str, place: str) -> _TokenLine:
    # A token may be white space, or end in a tab, so the marks are counted from the right.
    cells = line.strip().split("\t") if "\t" in line else line.split(maxsplit=4)
    if len(cells) < 5 or not (cells[1].strip().isdecimal() and cells[2].strip().isdecimal()):
        raise KgpipeError(
            f"{place}: expected five columns (document key, sentence number, token number, token, "
            f"coreference), but found {line[:80]!r}."
        )
    return _TokenLine(place, cells[0].strip(), int(cells[1]), int(cells[2]), cells[3], cells[-1].strip())


def _document(rows: list[_TokenLine]) -> ConllDocument:
    document = ConllDocument(rows[0].key)
    opened: dict[str, list[_TokenLine]] = defaultdict(list)
    for row in rows:
        document.sentences.setdefault(row.sentence, {})[row.number] = row.token
        if row.marks in ("-", "_"):
            continue
        for mark in map(str.strip, row.marks.split("|")):
            chain = mark.removeprefix("(").removesuffix(")")
            if not chain or chain == mark:
                raise KgpipeError(
                    f"{row.place}: {mark!r} is no coreference mark. Write (ID, ID), (ID) or -, joined by |."
                )
            if mark.startswith("("):
                opened[chain].append(row)
            if mark.endswith(")"):
                if not opened[chain] or opened[chain][-1].sentence != row.sentence:
                    raise KgpipeError(
                        f"{row.place}: a mention of {chain} ends here, but none begins in this sentence."
                    )
                first = opened[chain].pop()
                document.spans.append(MarkedSpan(row.sentence, first.number, row.number + 1, chain))
    for chain, unclosed in opened.items():
        if unclosed:
            raise KgpipeError(f"{unclosed[0].place}: a mention of {chain} begins here and never ends.")
    return document
