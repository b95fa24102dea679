"""The prose of an OpenDocument text or presentation, with tracked changes accepted."""

import re

from lxml import etree

from kgpipe.read.formats.markup.blocks import prose_of, remove
from kgpipe.read.formats.office.packages import open_package, plain_xml, rename
from kgpipe.read.records.documents import Prose

_HTML = {"p": "p", "h": "p", "list-item": "li", "line-break": "br", "sup": "sup", "table": "table"}
_HTML |= {"table-row": "tr", "table-cell": "td"}
_UNSEEN = ("tracked-changes", "annotation", "note-citation", "hidden-text", "title", "desc", "binary-data")
_INHERITED_LEVELS = 10


def read_opendocument(data: bytes) -> Prose:
    package = open_package(data)
    content, styles, meta = (
        plain_xml(package.read(name))
        if name in package.namelist() or name == "content.xml"
        else etree.Element("none")
        for name in ("content.xml", "styles.xml", "meta.xml")
    )
    named = {style.get("name"): style for root in (styles, content) for style in root.iter("style")}
    looks = {name: _look(name, named) for name in named}
    body = content.find("body")
    unseen = body.xpath(
        ".//section[@display = 'none'] | .//frame[@class = 'page-number' or @class = 'footer']"
    )
    for element in body.iter("p", "h", "span", "page"):
        look = looks.get(element.get("style-name"), {})
        is_struck = look.get("text-line-through-style", "none") != "none"
        if is_struck or look.get("display") == "none" or look.get("visibility") == "hidden":
            unseen.append(element)
        elif element.tag == "span" and re.match("super|[1-9]", look.get("text-position", "")):
            element.tag = "sup"
    remove(body, [*unseen, *body.iter(*_UNSEEN)])
    for space in body.iter("s", "tab"):
        space.text = " "
    # A note or a text box follows the paragraph that it is anchored in.
    for aside in reversed(list(body.iter("note-body", "text-box"))):
        if (paragraph := next(aside.iterancestors("p", "h"), None)) is not None:
            paragraph.addnext(aside)
    for cell in body.xpath(".//table-cell[@number-columns-repeated]"):
        cell.set("number-columns-spanned", cell.get("number-columns-repeated"))
    rename(body, _HTML, spans=("number-columns-spanned", "number-rows-spanned"))
    return Prose(
        prose_of(body), {"title": meta.findtext(".//title"), "author": meta.findtext(".//initial-creator")}
    )


def _look(name: str | None, styles: dict[str, etree._Element]) -> dict[str, str]:
    look: dict[str, str] = {}
    for _ in range(_INHERITED_LEVELS):
        if name not in styles:
            break
        for properties in styles[name].iter("text-properties", "drawing-page-properties"):
            look = dict(properties.attrib) | look
        name = styles[name].get("parent-style-name")
    return look
