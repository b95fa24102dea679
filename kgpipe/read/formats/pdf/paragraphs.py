"""Printed lines back into paragraphs, which may run on past a footnote, a figure or the end of a page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from kgpipe.read.formats.markup.blocks import BULLET
from kgpipe.read.formats.pdf.hyphens import LineJoiner
from kgpipe.read.formats.pdf.layout import Block
from kgpipe.read.formats.pdf.spans import Span

_SENTENCE_END = re.compile(r"""(?:\w\w|[^\w\s]|\d)[.!?:]["'”’)\]]*\Z""")  # not an initial
_CAPTION = re.compile(
    r"(?i)(?:fig(?:ure|\.)|table|algorithm|listing|exhibit) ?[\dIVX][\d.]*(?:[:.]| (?-i:[A-Z]))"
)
_BULLET = re.compile(r"[•◦▪‣●■○] ?")
_NUMBERED = re.compile(r"\[\d{1,3}\] [A-Z]|\d{1,2}[.)] [A-Z]|[–*-] [A-Z]")
_CLAUSE = re.compile(r"(?:[A-Z]\w+ ){1,4}(?:was|is|has|had|were|are) ")
_MOST_PASSED = 300  # paragraphs, most of them a figure's labels, between the halves of one


@dataclass(slots=True)
class _Paragraph:
    lines: list[Span]
    block: Block
    is_cut_off: bool  # it ends with its block, in a full line and in the middle of a sentence


def reflow(blocks: list[Block]) -> str:
    joiner = LineJoiner([line.text for block in blocks for line in block.lines])
    pending = [paragraph for block in blocks for paragraph in _paragraphs(block)][::-1]
    texts = []
    while pending:
        paragraph = pending.pop()
        lines, passed = list(paragraph.lines), 0
        while paragraph.is_cut_off and (place := _continuation(paragraph, pending, passed)) is not None:
            paragraph, passed = pending.pop(-1 - place), place
            lines += paragraph.lines
        text = joiner.join([line.text for line in lines])
        texts.append(BULLET + text[bullet.end() :] if (bullet := _BULLET.match(text)) else text)
    return "\n\n".join(texts)


def _paragraphs(block: Block) -> Iterator[_Paragraph]:
    if block.is_table:
        yield from (_Paragraph([line], block, False) for line in block.lines)
        return
    left, right, _, _ = block.box
    steps = sorted(below.baseline - above.baseline for above, below in pairwise(block.lines))
    lines, is_list = block.lines[:1], _holds_names(block)
    for line, following in pairwise(block.lines):
        is_spaced = following.baseline - line.baseline > steps[len(steps) // 4] + 0.3 * line.size
        is_apart = is_spaced or (is_list and line.text.count(",") < 4 and not line.text.split()[-1].islower())
        if _ends_paragraph(line, following, left, right, is_apart, is_first=len(lines) == 1):
            yield _Paragraph(lines, block, False)
            lines = []
        lines.append(following)
    last = lines[-1]
    is_full = last.right - left > 0.7 * (right - left) and len(last.text) > 20
    is_open = not _SENTENCE_END.search(last.text[-12:])
    yield _Paragraph(lines, block, is_open and (is_full or last.text.endswith("-")))


def _holds_names(block: Block) -> bool:
    """As the authors of a paper and their addresses, whose lines were not wrapped."""
    words = [word for line in block.lines for word in line.text.split() if word.isalpha()]
    left, right, _, _ = block.box
    flush = sum(right - line.right < 0.3 * line.size for line in block.lines)
    is_justified = flush > 1 and right - left > 15 * block.size
    return not is_justified and sum(map(str.islower, words)) < 0.25 * len(words)


def _ends_paragraph(
    line: Span, following: Span, left: float, right: float, is_apart: bool, is_first: bool
) -> bool:
    if _BULLET.match(following.text) or following.follows_mark:
        return True
    if following.text[0].islower() or line.text.endswith(("-", ",")):
        return False
    is_closed = bool(_SENTENCE_END.search(line.text[-12:]))
    is_indented = following.left - line.left > 0.7 * line.size and not is_first
    if is_apart or (is_closed and (is_indented or _NUMBERED.match(following.text))):
        return True
    # The next word would have fitted, so the line ended for another reason.
    word = (following.text.find(" ") % (len(following.text) + 1) + 1) / len(following.text)
    filled = line.right - min(left, line.left) + word * (following.right - following.left)
    return filled < (0.92 if is_closed else 0.7) * (right - left)


def _continuation(cut: _Paragraph, pending: list[_Paragraph], passed: int) -> int | None:
    """How many paragraphs lie before the one that finishes this sentence. The first `passed` do not."""
    last = cut.lines[-1]
    for place in range(passed, min(len(pending), _MOST_PASSED)):
        first, block = pending[-1 - place].lines[0], pending[-1 - place].block
        if block.page > cut.block.page + 2:
            return None
        if abs(first.size - last.size) > 0.04 * last.size or block.is_table or _CAPTION.match(first.text):
            continue
        is_elsewhere = block.page != cut.block.page or first.baseline < last.baseline
        is_scrap = len(block.lines) == 1 and not _SENTENCE_END.search(first.text[-12:])
        if first.text[0].islower() and (place == passed or (is_elsewhere and not is_scrap)):
            return place
        if is_scrap:
            continue  # a label, a formula, or a running head that was not recognised
        if is_elsewhere:
            above = pending[-place] if place > passed else None
            return place if _runs_on(cut, first) and not (above and _is_heading_of(above, first)) else None
        if len(block.lines) > 2 or first.baseline - last.baseline < 3 * last.size:
            return None
    return None


def _runs_on(cut: _Paragraph, first: Span) -> bool:
    """Whether a line that opens with a capital can still be the rest of the sentence."""
    last = cut.lines[-1].text
    if _CAPTION.match(cut.lines[0].text) or _BULLET.match(first.text) or _NUMBERED.match(first.text):
        return False
    if re.search(r" [a-z]{5,}\Z", last) and _CLAUSE.match(first.text):
        return False
    return len(cut.block.lines) > 1 or re.search(r" [a-z]+,?\Z", last) is not None


def _is_heading_of(above: _Paragraph, line: Span) -> bool:
    heading = above.lines[-1]
    return heading.size > 1.04 * line.size and 0 < line.baseline - heading.baseline < 2.5 * line.size
