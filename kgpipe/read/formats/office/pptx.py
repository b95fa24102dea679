"""The text of a PowerPoint file: each slide that is shown, with its tables, diagrams and speaker's notes."""

import io

import pptx
from lxml import etree

from kgpipe.read.formats.markup.blocks import join_blocks, prose_of, remove
from kgpipe.read.formats.office.packages import open_package, plain_xml, rename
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
    open_package(data)
    presentation = pptx.Presentation(io.BytesIO(data))
    parts = {}
    for slide in presentation.slides:
        if slide.element.get("show") not in ("0", "false"):
            related = (
                r for r in slide.part.rels.values() if r.reltype.endswith(("/diagramData", "/notesSlide"))
            )
            parts.update(dict.fromkeys([slide.part, *(relation.target_part for relation in related)]))
    text = join_blocks(prose_of(_as_html(plain_xml(part.blob))) for part in parts)
    properties = presentation.core_properties
    title = "" if properties.title == "PowerPoint Presentation" else properties.title  # that one is nobody's
    return Prose(text, {"title": title, "author": properties.author})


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
