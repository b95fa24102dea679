"""HTML as a tree of what a reader sees: nothing hidden or struck out, and no scripts."""

import html
import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from lxml import etree
from lxml.html.defs import tags

from kgpipe.read import limits
from kgpipe.read.faults import Fault
from kgpipe.read.formats.markup.blocks import prose_of, remove

FURNITURE_TAGS = ("nav", "aside", "button", "select")
_UNSEEN_TAGS = ("template", "noscript", "svg", "rt", "rp")
_UNSEEN_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden|font-size\s*:\s*0(?:p[xt])?\s*(?:;|\Z)"
    r"|text-decoration(?:-line)?\s*:[\w\s]{0,30}line-through)",
    re.IGNORECASE,
)
_INLINE_STYLE = re.compile(r"display\s*:\s*inline\s*(?:[;!]|\Z)", re.IGNORECASE)
_RAISED_STYLE = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_FOR_SCREEN_READERS = frozenset({"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"})
_BLOCK_START = re.compile(r"<(?:p|div|h[1-6]|body|article|main|table|[uo]l)[\s>]", re.IGNORECASE)
_MARKUP = re.compile(
    r"</(?:p|div|span|a|b|i|u|em|strong|li|h[1-6]|td|su[bp]|font|body)>|<(?:br\s?/?|p)>", re.IGNORECASE
)
_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")


def parse_html(markup: str) -> etree._Element:
    # The bytes are UTF-8 now, whatever the page declares.
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    for opening, closing in (("<!--", "-->"), ("<style", "</style")):
        start = markup.rfind(opening)
        if (
            start >= 0
            and closing not in markup[start:].lower()
            and (end := _BLOCK_START.search(markup, start))
        ):
            markup = markup[:start] + markup[end.start() :]  # never closed, so it would hide the rest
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
    _show_unclosed(root, markup)
    return root


def visible(root: etree._Element) -> etree._Element:
    """Changes the tree, and returns it."""
    by_class = _class_styles(" ".join(root.xpath("//style/text()")))
    etree.strip_elements(
        root, "script", "style", "title", "del", "s", "strike", *_UNSEEN_TAGS, with_tail=False
    )
    unseen = []
    for element in root.xpath("//*[@style or @class or @hidden]"):
        classes = element.get("class", "").split()
        style = ";".join([element.get("style", ""), *(by_class.get(name, "") for name in classes)])
        if _UNSEEN_STYLE.search(style) or "hidden" in element.attrib or _FOR_SCREEN_READERS & {*classes}:
            unseen.append(element)
        elif _RAISED_STYLE.search(style):
            element.tag = "sup"
        elif element.tag in ("div", "p") and _INLINE_STYLE.search(style):
            element.tag = "span"
    # Some pages hide all their content until a script has run.
    needed = with_ancestors(root.xpath("//body | //main | (//h1)[1][count(//h1) = 1]"))
    remove(root, (element for element in unseen if element not in needed or element.tag == "h1"))
    return root


def without_markup(text: str) -> str:
    """The text of a cell or field, which content systems export as HTML."""
    if "<" not in text or not _MARKUP.search(text) or "```" in text:
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text
    # <ann@example.org> is no tag.
    markup = re.sub(
        r"<(?!/?\w+:\w|!|\?xml)(?:/?([A-Za-z]\w*+)(?=[\s/>]))?",
        lambda tag: tag[0] if (tag[1] or "").lower() in tags else html.escape(tag[0]),
        text,
    )
    if not _BLOCK_START.search(markup):  # then its own line breaks are meant
        markup = re.sub(r"(?i)(?:<br\s?/?>)?\r?\n|(<[^<>]*>)", lambda found: found[1] or "<br>", markup)
    return prose_of(visible(parse_html(markup)))


def depth_of(root: etree._Element) -> int:
    events = etree.iterwalk(root, events=("start", "end"))
    return max(accumulate(1 if event == "start" else -1 for event, _ in events))


def with_ancestors(elements: Iterable[etree._Element]) -> set[etree._Element]:
    found: set[etree._Element] = set()
    for element in elements:
        while element is not None and element not in found:
            found.add(element)
            element = element.getparent()
    return found


def _class_styles(sheet: str) -> dict[str, str]:
    """Of the classes that one plain rule styles, as word processors write. Others may be overruled."""
    sheet = re.sub(r"@[\w-]++[^{};@]*+\{(?:[^{}]*+\{[^{}]*+\})*+[^{}]*+\}", _only_names, sheet)
    counts = Counter(re.findall(r"\.([\w-]+)", sheet))
    rules = re.findall(r"(?:\A|(?<=\}))\s*+(?:span|p)?\.([\w-]++)\s*+\{([^{}]*+)\}", sheet)
    return {name: style.strip() for name, style in rules if counts[name] == 1}


def _only_names(conditional: re.Match[str]) -> str:
    return re.sub(r"[{}]", " ", conditional[0]) + "{}"


def _show_unclosed(root: etree._Element, markup: str) -> None:
    """An element that we drop, and that lacks its end tag, has taken in the rest of the page."""
    last = [root]  # the elements that reach to the end
    while len(last[-1]) and not (last[-1][-1].tail or "").strip():
        last.append(last[-1][-1])
    for tag in {element.tag for element in last} & {*_UNSEEN_TAGS, *FURNITURE_TAGS, "s"}:
        element = next(element for element in reversed(last) if element.tag == tag)
        slashes = re.findall(rf"(?i)<(/?){tag}(?=[\s>])", markup)
        if slashes[-1:] == [""] and element.find(".//p") is not None:
            element.tag = "div"
