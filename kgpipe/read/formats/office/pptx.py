"""The text of a PowerPoint file: each slide that is shown, with its tables, diagrams and speaker's notes."""

from lxml import etree

from kgpipe.read.formats.markup.blocks import join_blocks, prose_of, remove
from kgpipe.read.formats.office.packages import (
    core_properties,
    open_package,
    plain_xml,
    related_parts,
    rename,
)
from kgpipe.read.records.documents import Prose

_HTML = {"p": "p", "tbl": "table", "tr": "tr", "tc": "td", "br": "br", "li": "li", "sup": "sup"}
_UNSEEN = etree.XPath(
    "//sp[*/nvPr/ph[@type = 'sldNum' or @type = 'ftr' or @type = 'hdr' or @type = 'dt']]"
    " | //*[*/cNvPr/@hidden = '1'] | //r[rPr[@strike and @strike != 'noStrike']] | //Fallback"
    " | //tc[@vMerge = '1' or @hMerge = '1']"
)
_BULLETED = etree.XPath(
    "/sld//sp[*/nvPr/ph[not(@type) or @type = 'body']]//p[not(pPr/buNone)] | //p[pPr/buChar or pPr/buAutoNum]"
)


def read_pptx(data: bytes) -> Prose:
    package = open_package(data)
    (main,) = related_parts(package, "", "officeDocument").values()
    slides = related_parts(package, main, "slide")
    # Of a slide's two ids, the one in a namespace is the reference.
    order = plain_xml(package.read(main)).xpath("sldIdLst/sldId/@*[namespace-uri()][local-name() = 'id']")
    parts = {}
    for slide in dict.fromkeys(slides[reference] for reference in order):
        if plain_xml(package.read(slide)).get("show") not in ("0", "false"):
            related = related_parts(package, slide, "diagramData", "notesSlide").values()
            parts.update(dict.fromkeys([slide, *related]))
    text = join_blocks(prose_of(_as_html(plain_xml(package.read(part)))) for part in parts)
    return Prose(text, core_properties(package))


def _as_html(root: etree._Element) -> etree._Element:
    remove(root, _UNSEEN(root))
    for title in root.xpath("//sp[*/nvPr/ph[@type = 'title' or @type = 'ctrTitle']]"):
        title.getparent().insert(0, title)
    for paragraph in _BULLETED(root):
        paragraph.tag = "li"
    for run in root.xpath("//r[rPr/@baseline > 0]"):
        run.tag = "sup"
    for element in root.iter():
        element.text, element.tail = element.text if element.tag == "t" else None, None
    rename(root, _HTML, spans=("gridSpan", "rowSpan"))
    return root
