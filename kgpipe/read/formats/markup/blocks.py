"""The prose of an HTML tree, with a blank line between blocks. Office formats become such trees too."""

import re
from collections.abc import Iterable, Iterator

from lxml import etree

from kgpipe.text.superscripts import CONTEXT, read_superscript

BULLET = "• "

# HTML's, and those of the XML that trafilatura returns.
_BLOCKS = frozenset(
    """address article aside blockquote caption center dd details div dl dt figcaption figure footer form
    h1 h2 h3 h4 h5 h6 header hr li main ol p pre section summary table td th tr ul
    cell head item list quote row""".split()  # noqa: SIM905
)
_SPACE = re.compile(r"[ \t\r\n\f]+")
_LONGEST_CELL = 300  # characters
_WIDEST_SPAN = 50  # columns


def prose_of(root: etree._Element) -> str:
    """Changes the tree."""
    resolve_superscripts(root)
    for table in reversed(list(root.iter("table"))):
        flatten_table(table)
    return join_blocks(_blocks(root, BULLET))


def join_blocks(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, blocks)))


def join_cells(cells: Iterable[str]) -> str:
    """An empty cell keeps its place, so that the next stands under its own header."""
    return " ".join(" | ".join(cells).split()).rstrip(" |")


def remove(root: etree._Element, elements: Iterable[etree._Element]) -> None:
    for element in list(elements):
        element.tag = "removed"
    etree.strip_elements(root, "removed", with_tail=False)


def resolve_superscripts(root: etree._Element) -> None:
    if root.find(".//sup") is None:
        return
    before = ""
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS:
            before = ""
        elif element.tag == "sup" and event == "start":
            raised, after = "".join(element.itertext()), (element.tail or "")[:CONTEXT]
            is_link = element.find(".//a") is not None or element.getparent().tag == "a"
            for inner in element.iterdescendants():
                inner.text = inner.tail = None
            element.tag, element.text = "span", read_superscript(raised, "?" if is_link else before, after)
            walk.skip_subtree()
        before = (before + ((element.text if event == "start" else element.tail) or ""))[-CONTEXT:]


def flatten_table(table: etree._Element) -> None:
    """Makes a paragraph of each row of data. Inner tables must have had their turn."""
    rows = table.xpath("tr | */tr")
    spanning: dict[int, tuple[str, int]] = {}  # by column, a cell from above and the last row that it covers
    for number, row in enumerate(rows):
        cells = row.xpath("td | th")
        if (len(cells) < 2 and not spanning) or row.xpath(".//h1 | .//h2 | .//h3 | .//tr[td[2]]"):
            continue
        contents = ["\n".join(_blocks(cell, "")) for cell in cells]
        if any(map(_is_running_text, contents)):
            continue
        texts: list[str] = []
        for cell, content in zip(cells, contents, strict=True):
            while spanning.get(len(texts), ("", -1))[1] >= number:
                texts.append(spanning[len(texts)][0])
            text = _one_line(content)
            if _span(cell, "rowspan") > 1 and len(text) <= _LONGEST_CELL and len(texts) < _WIDEST_SPAN:
                spanning[len(texts)] = text, number + _span(cell, "rowspan") - 1
            texts += [text, *[""] * (min(_span(cell, "colspan"), _WIDEST_SPAN) - 1)]
        row.clear(keep_tail=True)
        row.tag, row.text = "p", join_cells(texts)
    if any(row.tag == "p" for row in rows):
        for element in (table, *table.xpath("* | */tr | tr/* | */tr/*")):
            element.tag = "p" if next(element.iterdescendants(*_BLOCKS), None) is None else "div"


def _is_running_text(cell: str) -> bool:
    """Then the table only lays the page out."""
    return "\n" in cell and (len(cell) > 4 * _LONGEST_CELL or max(map(len, cell.split("\n"))) > _LONGEST_CELL)


def _one_line(text: str) -> str:
    """Lines of a cell are a list, unless punctuation or a small letter says that they go on."""
    return re.sub(r"(?<![,;:.(-])\n++(?![(a-z])", ", ", text).replace("\n", " ")


def _span(cell: etree._Element, name: str) -> int:
    given = cell.get(name, "").strip()
    return int(given) if re.fullmatch(r"[0-9]{1,6}", given) else 1


def _blocks(root: etree._Element, bullet: str) -> Iterator[str]:
    pieces: list[str] = []
    prefix = ""
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if element.tag in _BLOCKS or element is root:
            lines = (_SPACE.sub(" ", line).strip() for line in "".join(pieces).split("\n"))
            if block := "\n".join(lines).strip():
                yield prefix + block
                prefix = ""
            pieces = []
            if element.tag in ("li", "item"):
                prefix = bullet if event == "start" else ""
        elif element.tag in ("br", "lb") and event == "start":
            pieces.append("\n")
        if text := element.text if event == "start" else element.tail:
            pieces.append(_SPACE.sub(" ", text))
