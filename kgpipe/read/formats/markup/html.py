"""The main content of a web page."""

import contextlib
import json
import re
import warnings
from typing import Any

from lxml import etree

from kgpipe.read.formats.markup.blocks import (
    flatten_table,
    join_blocks,
    prose_of,
    remove,
    resolve_superscripts,
)
from kgpipe.read.formats.markup.html_tree import FURNITURE_TAGS, depth_of, parse_html, visible, with_ancestors
from kgpipe.read.records.dates import iso_date
from kgpipe.read.records.documents import Prose

# Importing trafilatura warns about a proxy library, which we never need: we download nothing.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")

# With less text, trafilatura's statistics are noise: it keeps menus, and repeats or drops sentences.
_SHORT_PAGE = 1000
# trafilatura parses a page again, and drops in silence all that follows 256 levels or 10 MB in one piece.
_TRAFILATURA_DEPTH, _TRAFILATURA_BYTES = 200, 9_000_000
_TRAFILATURA_BLOCKS = 5000  # its time is quadratic in them
_LONGEST_NAME = 6  # words
_INLINE_DATA = etree.XPath(
    "//@*[string-length() > 10000][name() = 'src' or name() = 'href' or name() = 'style']"
)
_FURNITURE = etree.XPath(
    "".join(f"//{tag} | " for tag in FURNITURE_TAGS) + "//title | //meta | //link | //footer | //dialog"
    " | //header[not(ancestor::article or ancestor::main)]"
    " | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='complementary']"
    " | //sup[contains(@class, 'reference')] | //*[@class='mw-editsection']"
)
_FURNITURE_NAME = re.compile(
    r"(?:(?:site|page|main|top)[-_]?)?(?:nav(?:bar|igation)?|menu|sidebar|footer|breadcrumbs?|comments?|related"
    r"|cookies?|consent|ads?|advert(?:isement)?|promo|share|social|newsletter)(?:[-_][a-z]+)?"
)
_ABOUT_THE_SITE = re.compile(
    r"(?i)\b(?:related|more|also|share|follow|topics|tags|categories|links|popular|latest|recent|contents|menu)\b"
)
_CONTENT = ("(//main | //*[@role='main'])[1]", "//article[not(ancestor::article)]", ".")
_METADATA = {
    "title": ("//meta[@property='og:title']/@content", "//title/text()", "//h1"),
    "url": ("//link[@rel='canonical']/@href", "//meta[@property='og:url']/@content"),
    "author": ("//meta[@name='author']/@content",),
}
_DATE_NAME = re.compile(
    r"(?i)(?:\w+[.:_-])?(?:published_time|date_?published|pub(?:lish|lication)?[_-]?date)|(?:dc\.)?date(?:\.issued)?"
)


def read_html(markup: str) -> Prose:
    page = parse_html(markup)
    metadata = {
        name: " ".join(next(filter(None, (page.xpath(f"string({path})") for path in paths)), "").split())
        for name, paths in _METADATA.items()
    }
    dates = _dates(page)
    metadata["date"] = next(filter(iso_date, dates), dates[0] if dates else "")
    visible(page)
    _keep_article_in_aside(page)
    _remove(page, _FURNITURE(page))
    etree.strip_tags(page, "head")  # one that was never closed holds the text
    resolve_superscripts(page)
    _keep_linked_names(page)
    if not _is_short(page) and (text := _main_content(page)):
        # trafilatura takes a heading outside <article> for metadata, but it often names the subject.
        heading = "".join(map(prose_of, page.xpath("(//h1)[1]")))
        return Prose(text if heading in text else f"{heading}\n\n{text}", metadata)
    everything = prose_of(page)  # better than nothing, where all looks like furniture
    return Prose(_marked_content(page) or everything, metadata)


def _dates(page: etree._Element) -> list[str]:
    """What the page gives as its date of publication, the most trusted first."""
    described: list[dict[str, Any]] = []
    for script in page.xpath("//script[contains(@type, 'ld+json')]/text()"):
        with contextlib.suppress(ValueError, RecursionError):
            json.loads(script, strict=False, object_hook=described.append)
    # The page's video or its comments have dates too.
    described.sort(key=lambda item: not re.search("Article|Posting|Report", str(item.get("@type"))))
    in_meta = [
        meta.get("content")
        for meta in page.xpath("//meta[@content]")
        if any(_DATE_NAME.fullmatch(meta.get(key, "")) for key in ("property", "name", "itemprop"))
    ]
    dates = [
        *page.xpath("//meta[@property='article:published_time']/@content"),
        *(item.get("datePublished") for item in described),
        *in_meta,
        *page.xpath("//*[@itemprop='datePublished']/@*[name() = 'datetime' or name() = 'content']"),
        *page.xpath("//article//time/@datetime"),
    ]
    return [date.strip() for date in dates if isinstance(date, str) and date.strip()]


def _keep_article_in_aside(page: etree._Element) -> None:
    asides = page.xpath("//aside[not(ancestor::aside)]")
    if not asides or page.xpath("(//main | //article)//p[not(ancestor::aside)]"):
        return
    outside = page.xpath("//p[not(ancestor::aside or ancestor::footer)]")
    length = sum(_length(p) for p in outside if not any(map(_is_named_furniture, (p, p.getparent()))))
    aside = max(asides, key=lambda aside: sum(map(_length, aside.iter("p"))))
    has_title = aside.find(".//h1") is not None or not page.xpath("//h1")
    if has_title and sum(map(_length, aside.iter("p"))) > 2 * length:
        aside.tag = "article"
        aside.attrib.clear()


def _keep_linked_names(page: etree._Element) -> None:
    """Unlinks the lists and tables of the content, which would pass for menus."""
    for link in page.xpath("//p//a[not(normalize-space())]"):  # was a mark; costs its paragraph otherwise
        link.tag = "span"
    for table in reversed(list(page.iter("table"))):
        if table.xpath("(tr | */tr)/th") or _unlinked_length(table):
            flatten_table(table)
    for items in list(page.iter("ul", "ol")):
        before = items.getprevious()
        if before is None or _is_named_furniture(items) or _is_named_furniture(items.getparent()):
            continue
        is_heading = before.xpath(
            "self::h2 | self::h3 | self::h4 | self::div[count(*) = 1]/*[self::h2 or self::h3]"
        )
        if not is_heading and before.tag != "p":
            continue
        lead = before.xpath("normalize-space(.)")
        is_introduced = lead.endswith(":") or (
            is_heading and items.xpath("ancestor::main[1] | ancestor::article[1] | preceding-sibling::p[1]")
        )
        are_names = all(len("".join(link.itertext()).split()) <= _LONGEST_NAME for link in items.iter("a"))
        if is_introduced and are_names and not (len(lead) < 40 and _ABOUT_THE_SITE.search(lead)):
            etree.strip_tags(items, "a")


def _is_short(page: etree._Element) -> bool:
    return _unlinked_length(page) < _SHORT_PAGE


def _main_content(page: etree._Element) -> str:
    """Empty for a page that trafilatura cannot read whole."""
    import trafilatura

    for value in _INLINE_DATA(page):
        value.getparent().set(value.attrname, "")
    if page.xpath("count(//p | //li)") > _TRAFILATURA_BLOCKS:
        return ""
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
    landmarks = with_ancestors(page.iter("main", "article", "h1"))
    linked = {inner for link in page.xpath("//a[@href][not(ancestor::a)]") for inner in link.iter()}
    with_prose = with_ancestors(
        element
        for element in page.iter()
        if element not in linked
        and re.search(r"\w", "".join([element.text or "", *(child.tail or "" for child in element)]))
    )
    furniture = []
    for element in page.iter("div", "section", "ul", "ol", "p", "span", "table"):
        is_all_links = element.tag != "span" and element not in with_prose
        if element not in landmarks and (is_all_links or _is_named_furniture(element)):
            furniture.append(element)
    _remove(page, furniture)
    for path in _CONTENT:
        if text := join_blocks(map(prose_of, page.xpath(path))):
            return text
    return ""


def _is_named_furniture(element: etree._Element) -> bool:
    names = f"{element.get('class', '')} {element.get('id', '')}".lower().split()
    return any(map(_FURNITURE_NAME.fullmatch, names))


def _length(element: etree._Element) -> int:
    return int(element.xpath("string-length(normalize-space(.))"))


def _unlinked_length(element: etree._Element) -> int:
    texts = element.xpath(".//text()[not(ancestor::a)]", smart_strings=False)
    return sum(len(text.strip()) for text in texts)


def _remove(page: etree._Element, elements: list[etree._Element]) -> None:
    # A menu whose end tag is missing takes the article in, and must stay.
    needed = with_ancestors(page.iter("body", "main"))
    remove(page, (element for element in elements if element not in needed))
