"""Takes running heads, running feet and page numbers off the pages."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from kgpipe.read.formats.pdf.layout import Block
from kgpipe.read.formats.pdf.spans import Span

_PAGE_NUMBER = re.compile(r"(?i)[-– ]*(?:page )?(?:\d{1,3}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,4})?[-– ]*")
_MARGIN_LINES = 3


def without_running_heads(pages: list[list[Block]]) -> list[Block]:
    edges = [[list(_edge(blocks, side)) for side in (1, -1)] for blocks in pages]
    counts = Counter(shape for page in edges for shape in {_shape(line) for edge in page for line, _ in edge})
    kept: list[Block] = []
    for blocks, page in zip(pages, edges, strict=True):
        dropped = set()
        for edge in page:
            for line, block in edge:
                # A line in a block of text needs more repeats than one that stands apart.
                stands_apart = len(block.lines) <= _MARGIN_LINES and len(blocks) > 1
                is_text = block.is_table or line.text.endswith(".")
                needed = 2 if stands_apart else len(pages) + 1 if is_text else max(3, 0.4 * len(pages))
                is_repeated = counts[_shape(line)] >= needed
                if is_repeated or (_PAGE_NUMBER.fullmatch(line.text) and line is edge[0][0]):
                    dropped.add(id(line))
                elif abs(line.baseline - edge[0][0].baseline) > line.size and not stands_apart:
                    break
        rest = [replace(b, lines=[line for line in b.lines if id(line) not in dropped]) for b in blocks]
        kept += [block for block in rest if block.lines] or blocks
    return kept


def _edge(blocks: list[Block], side: int) -> Iterator[tuple[Span, Block]]:
    """The lines nearest to the top (1) or the foot (-1), the outermost first."""
    lines = sorted(((line, b) for b in blocks for line in b.lines), key=lambda pair: side * pair[0].baseline)
    for line, block in lines[: 2 * _MARGIN_LINES]:
        is_outermost = abs(line.baseline - lines[0][0].baseline) < 0.5 * line.size
        is_small_block = len(block.lines) <= _MARGIN_LINES
        if not is_outermost and (
            not is_small_block or abs(line.baseline - lines[0][0].baseline) > 3 * line.size
        ):
            return
        yield line, block


def _shape(line: Span) -> tuple[str, float]:
    """What stays the same from page to page, whichever side has the number."""
    return re.sub(r"[\d\W]+", "", line.text) or "0", line.size
