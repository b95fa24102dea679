"""The main content of a web page."""

import re
import warnings
from collections.abc import Iterable

from lxml import etree

from kgpipe.read.formats.blocks import FURNITURE_TAGS, depth_of, join_blocks, parse_html, prose_of
from kgpipe.read.records.documents import Prose
from kgpipe.text.decoding import decode

# Importing trafilatura warns about a proxy library, which we never need: we download nothing.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")

# With less text, trafilatura's statistics are noise: it keeps menus, and repeats or drops sentences.
_SHORT_PAGE = 1000
# trafilatura parses a page again, and drops in silence all that follows 256 levels or 10 MB in one piece.
_TRAFILATURA_DEPTH, _TRAFILATURA_BYTES = 200, 9_000_000
_INLINE_DATA = etree.XPath(
    "//@*[string-length() > 10000][name() = 'src' or name() = 'href' or name() = 'style']"
)
_FURNITURE = etree.XPath(
    "".join(f"//{tag} | " for tag in FURNITURE_TAGS)
    + "//title | //meta | //link | //footer | //select | //dialog | //*[@hidden]"
    " | //header[not(ancestor::article or ancestor::main)]"
    " | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='complementary']"
    " | //sup[contains(@class, 'reference')] | //*[@class='mw-editsection']"
)
_FURNITURE_NAME = re.compile(
    r"(?:(?:site|page|main|top)[-_]?)?(?:nav(?:bar|igation)?|menu|sidebar|footer|breadcrumbs?|comments?|related"
    r"|cookies?|consent|ads?|advert(?:isement)?|promo|share|social|newsletter)(?:[-_][a-z]+)?"
)
_CONTENT = ("(//main | //*[@role='main'])[1]", "//article[not(ancestor::article)]", ".")
_METADATA = {
    "title": ("//meta[@property='og:title']/@content", "//title/text()", "//h1"),
    "url": ("//link[@rel='canonical']/@href", "//meta[@property='og:url']/@content"),
    "date": (
        "//meta[@property='article:published_time' or @itemprop='datePublished' or @name='date']/@content",
        "//article//time/@datetime",
    ),
    "author": ("//meta[@name='author']/@content",),
}


def read_html(data: bytes) -> Prose:
    declared = re.search(rb"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", data[:4096], re.IGNORECASE)
    page = parse_html(decode(data, declared[1].decode() if declared else None))
    metadata = {
        name: " ".join(next(filter(None, (page.xpath(f"string({path})") for path in paths)), "").split())
        for name, paths in _METADATA.items()
    }
    _remove(page, _FURNITURE(page))
    etree.strip_tags(page, "head")  # one that was never closed holds the text
    if not _is_short(page) and (text := _main_content(page)):
        # trafilatura takes a heading outside <article> for metadata, but it often names the subject.
        heading = "".join(map(prose_of, page.xpath("(//h1)[1]")))
        return Prose(text if heading in text else f"{heading}\n\n{text}", metadata)
    everything = prose_of(page)  # better than nothing, where all looks like furniture
    return Prose(_marked_content(page) or everything, metadata)


def _is_short(page: etree._Element) -> bool:
    return _length(page) - sum(map(_length, page.xpath("//a[not(ancestor::a)]"))) < _SHORT_PAGE


def _main_content(page: etree._Element) -> str:
    """Empty for a page that trafilatura cannot read whole."""
    import trafilatura

    for value in _INLINE_DATA(page):
        value.getparent().set(value.attrname, "")
    markup = etree.tostring(page, method="html", encoding="unicode")
    if depth_of(page) > _TRAFILATURA_DEPTH or len(markup.encode()) > _TRAFILATURA_BYTES:
        return ""
    try:
        found = trafilatura.bare_extraction(markup, include_comments=False)
    except (RecursionError, ValueError):
        return ""
    return prose_of(found.body) if isinstance(found, trafilatura.settings.Document) else ""


def _marked_content(page: etree._Element) -> str:
    """What the markup calls the main content, less lists of links and what is named like furniture."""
    landmarks = _with_ancestors(page.iter("main", "article", "h1"))
    linked = {inner for link in page.xpath("//a[@href][not(ancestor::a)]") for inner in link.iter()}
    with_prose = _with_ancestors(
        element
        for element in page.iter()
        if element not in linked
        and re.search(r"\w", "".join([element.text or "", *(child.tail or "" for child in element)]))
    )
    furniture = []
    for element in page.iter("div", "section", "ul", "ol", "p", "span", "table"):
        names = f"{element.get('class', '')} {element.get('id', '')}".lower().split()
        is_all_links = element.tag != "span" and element not in with_prose
        if element not in landmarks and (is_all_links or any(map(_FURNITURE_NAME.fullmatch, names))):
            furniture.append(element)
    _remove(page, furniture)
    for path in _CONTENT:
        if text := join_blocks(map(prose_of, page.xpath(path))):
            return text
    return ""


def _with_ancestors(elements: Iterable[etree._Element]) -> set[etree._Element]:
    found: set[etree._Element] = set()
    for element in elements:
        while element is not None and element not in found:
            found.add(element)
            element = element.getparent()
    return found


def _length(element: etree._Element) -> int:
    return int(element.xpath("string-length(normalize-space(.))"))


def _remove(page: etree._Element, elements: list[etree._Element]) -> None:
    # A menu whose end tag is missing takes the article in, and must stay.
    needed = _with_ancestors(page.iter("body", "main"))
    for element in elements:
        if element not in needed:
            element.tag = "removed"
    etree.strip_elements(page, "removed", with_tail=False)
