"""The prose of an HTML tree, with a blank line between blocks."""

import re
from collections.abc import Iterable
from itertools import accumulate

from lxml import etree

from kgpipe.read import limits
from kgpipe.read.faults import Fault

# HTML's, and those of the XML that trafilatura returns.
_BLOCKS = frozenset(
    {
        *(
            "address",
            "article",
            "aside",
            "blockquote",
            "caption",
            "center",
            "dd",
            "details",
            "div",
            "dl",
            "dt",
        ),
        *("figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li"),
        *("main", "ol", "p", "pre", "section", "summary", "table", "tr", "ul"),
        *("head", "item", "list", "quote", "row"),
    }
)
_CELLS = frozenset({"td", "th", "cell"})
_LINE_BREAKS = frozenset({"br", "lb"})
_SPACE = re.compile(r"[ \t\r\n\f]+")
_UNSEEN = ("template", "noscript", "svg")
FURNITURE_TAGS = ("nav", "aside", "button")
CELL_SEPARATOR = " | "


def parse_html(markup: str) -> etree._Element:
    """Without scripts, styles and comments."""
    # The bytes are UTF-8 now, whatever the page declares.
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    # Browsers show what follows </html>; the parser would drop it.
    root = etree.fromstring(
        re.sub(rb"(?i)</(?:html|body)(?:\s[^<>]*)?>", b"", markup.encode()) + b" ", parser
    )
    if root is None:
        return etree.Element("html")
    if depth_of(root) > limits.HTML_NESTING:
        raise Fault("too_deep", f"its tags are nested deeper than the limit of {limits.HTML_NESTING} levels")
    # At a limit of its own, the parser returns what it has read so far.
    if fatal := parser.error_log.filter_from_fatals():
        raise Fault(
            "damaged", f"its HTML cannot be read past line {fatal[0].line}: {fatal[0].message.strip()}"
        )
    etree.strip_elements(root, "script", "style", with_tail=False)
    _show_unclosed(root, markup)
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    return root


def depth_of(root: etree._Element) -> int:
    events = etree.iterwalk(root, events=("start", "end"))
    return max(accumulate(1 if event == "start" else -1 for event, _ in events))


def _show_unclosed(root: etree._Element, markup: str) -> None:
    """An element that we drop, and that lacks its end tag, has taken in the rest of the page."""
    last = [root]  # the elements that reach to the end
    while len(last[-1]) and not (last[-1][-1].tail or "").strip():
        last.append(last[-1][-1])
    for tag in {element.tag for element in last} & {*_UNSEEN, *FURNITURE_TAGS}:
        element = next(element for element in reversed(last) if element.tag == tag)
        slashes = re.findall(rf"(?i)<(/?){tag}(?=[\s>])", markup)
        if slashes[-1:] == [""] and element.find(".//p") is not None:
            element.tag = "div"


def prose_of(root: etree._Element) -> str:
    blocks: list[list[list[str]]] = [[[]]]  # blocks, of cells, of pieces
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if element.tag in _BLOCKS:
            blocks.append([[]])
        elif element.tag in _CELLS:
            blocks[-1].append([])
        elif element.tag in _LINE_BREAKS and event == "start":
            blocks[-1][-1].append("\n")
        text = element.text if event == "start" else element.tail if element is not root else None
        if text:
            blocks[-1][-1].append(_SPACE.sub(" ", text))
    return join_blocks(CELL_SEPARATOR.join(filter(None, map(_tidy, cells))) for cells in blocks)


def join_blocks(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, blocks)))


def _tidy(pieces: list[str]) -> str:
    return "\n".join(_SPACE.sub(" ", line).strip() for line in "".join(pieces).split("\n")).strip()
