"""The prose of a Word file: paragraphs, tables, text boxes and notes, with tracked changes accepted."""

from lxml import etree

from kgpipe.read.faults import Fault
from kgpipe.read.formats.markup.blocks import join_blocks, prose_of
from kgpipe.read.formats.office.packages import (
    core_properties,
    open_package,
    plain_xml,
    related_parts,
    rename,
)
from kgpipe.read.records.documents import Prose

_HTML = {"p": "p", "tbl": "table", "tr": "tr", "tc": "td", "br": "br", "cr": "br", "li": "li", "sup": "sup"}
_CHARACTERS = {"tab": " ", "ptab": " ", "noBreakHyphen": "-"}
_UNSEEN = ("vanish", "strike", "dstrike")
_OFF = ("0", "false", "off", "baseline", "subscript")


def read_docx(data: bytes) -> Prose:
    package = open_package(data)
    (main,) = related_parts(package, "", "officeDocument").values()
    notes = related_parts(package, main, "footnotes", "endnotes").values()
    roots = [plain_xml(package.read(name)) for name in dict.fromkeys([main, *notes])]
    styles = {
        style.get("styleId"): style
        for name in set(related_parts(package, main, "styles").values())
        for style in plain_xml(package.read(name))
    }
    fault = None
    if roots[0].find(".//altChunk") is not None:
        fault = Fault(
            "unsupported_format", "a part of it is an embedded file; open it in Word and save it again"
        )
    text = join_blocks(prose_of(_as_html(root, styles)) for root in roots)
    return Prose(text, core_properties(package), fault=fault)


def _as_html(root: etree._Element, styles: dict[str, etree._Element]) -> etree._Element:
    # Deleted text, the old place of moved text, former formatting, and the second copy of each text box.
    etree.strip_elements(root, "del", "moveFrom", "rPrChange", "pPrChange", "Fallback", "rt")
    for prompt in root.xpath("//sdt[sdtPr/showingPlcHdr]//t"):  # "Click or tap here to enter text."
        prompt.text = None
    etree.strip_tags(root, "sdt", "sdtContent", "customXml")  # a form's controls may wrap rows and cells
    for element in root.iter():
        element.text, element.tail = (
            element.text if element.tag == "t" else _CHARACTERS.get(element.tag),
            None,
        )
    run_styles = {name: _switches(style) for name, style in styles.items()}
    for run in list(root.iter("r")):
        style = _value(next(run.iterancestors("p"), run), "pPr/pStyle")
        switches = run_styles.get(style, {}) | run_styles.get(_value(run, "rPr/rStyle"), {}) | _switches(run)
        if any(map(switches.get, _UNSEEN)):
            run.clear()
        elif switches.get("vertAlign"):
            run.tag = "sup"
    for paragraph in list(root.iter("p")):
        style = _value(paragraph, "pPr/pStyle")
        holders = (paragraph, styles.get(style, paragraph))
        if not style.startswith("Heading") and any(
            _value(it, "pPr/numPr/numId").strip("0") for it in holders
        ):
            paragraph.tag = "li"
        for box in reversed(paragraph.findall(".//txbxContent")):
            paragraph.addnext(box)
    for table in root.iter("tbl"):
        _fill_merged_cells(table)
    etree.strip_elements(root, "pPr")  # its tab stops are no tabs
    rename(root, _HTML)
    return root


def _fill_merged_cells(table: etree._Element) -> None:
    above: dict[int, etree._Element] = {}
    for row in table.findall("tr"):
        column = int(_value(row, "trPr/gridBefore") or 0)
        cells = row.findall("tc")
        if column:  # the row starts further right
            row.insert(0, etree.Element("tc", colspan=str(column)))
        for cell in cells:
            width = int(_value(cell, "tcPr/gridSpan") or 1)
            cell.set("colspan", str(width))
            if cell.find("tcPr/vMerge") is None or _value(cell, "tcPr/vMerge") == "restart":
                above[column] = cell
            elif column in above:
                above[column].set("rowspan", str(int(above[column].get("rowspan", 1)) + 1))
                row.remove(cell)
            column += width


def _switches(holder: etree._Element) -> dict[str, bool]:
    return {setting.tag: setting.get("val") not in _OFF for setting in holder.findall("rPr/*")}


def _value(element: etree._Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get("val", "")
