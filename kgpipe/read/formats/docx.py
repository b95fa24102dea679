"""The prose of a Word file: paragraphs, tables, text boxes and notes, with tracked changes accepted."""

import io
import zipfile
from collections.abc import Iterator

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from lxml import etree

from kgpipe.read import limits
from kgpipe.read.faults import Fault, too_large
from kgpipe.read.formats.blocks import CELL_SEPARATOR, join_blocks
from kgpipe.read.formats.detection import OLE_SIGNATURE
from kgpipe.read.records.documents import Prose

_PARAGRAPH, _ROW, _TEXT = qn("w:p"), qn("w:tr"), qn("w:t")
_CHARACTERS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# Deleted text, the old place of moved text, tab stops, and the second copy of each text box.
_LEFT_OUT = (
    *(qn("w:del"), qn("w:moveFrom"), qn("w:pPr")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)


def read_docx(data: bytes) -> Prose:
    _check_package(data)
    document = docx.Document(io.BytesIO(data))
    roots = [document.element.body]
    for relation in document.part.rels.values():
        if relation.reltype.endswith(("/footnotes", "/endnotes")) and not relation.is_external:
            roots.append(parse_xml(relation.target_part.blob))
    for root in roots:
        etree.strip_elements(root, *_LEFT_OUT)
    text = join_blocks(block for root in roots for block in _blocks(root))
    properties = document.core_properties
    # A file with no properties is given some by the library, and their title is nobody's.
    title = "" if properties.title == "Word Document" else properties.title
    fault = None
    if document.element.body.find(f".//{qn('w:altChunk')}") is not None:
        fault = Fault(
            "unsupported_format", "a part of it is an embedded file; open it in Word and save it again"
        )
    return Prose(text, {"title": title, "author": properties.author}, fault=fault)


def _check_package(data: bytes) -> None:
    if data.startswith(OLE_SIGNATURE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Fault("encrypted", "the Word file is encrypted; save a copy without the password")
        raise Fault("unsupported_format", "it is an old Word file; save it as DOCX")
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        parts = package.infolist()
    if not any(part.filename.startswith("word/") for part in parts):
        raise Fault(
            "unsupported_format", "it is a zip archive but not a Word file; unpack it, or save it as CSV"
        )
    # zipfile never returns more than a part declares.
    if sum(part.file_size for part in parts) > limits.BINARY_FILE_BYTES:
        raise too_large("the unpacked file", limits.BINARY_FILE_BYTES, "file_too_large")
    if (
        sum(
            part.file_size
            for part in parts
            if "/media/" not in part.filename and "/embeddings/" not in part.filename
        )
        > limits.DOCX_XML_BYTES
    ):
        raise too_large("the unpacked text", limits.DOCX_XML_BYTES, "file_too_large")


def _blocks(parent: etree._Element) -> Iterator[str]:
    for element in parent:
        if element.tag == _PARAGRAPH:
            boxes: list[etree._Element] = []
            yield "".join(_runs(element, boxes))
            for box in boxes:
                yield from _blocks(box)
        elif element.tag == _ROW:
            yield CELL_SEPARATOR.join(filter(None, (join_blocks(_blocks(cell)) for cell in element)))
        else:
            yield from _blocks(element)


def _runs(parent: etree._Element, boxes: list[etree._Element]) -> Iterator[str]:
    for element in parent:
        if element.tag == _TEXT:
            yield element.text or ""
        elif element.tag in _CHARACTERS:
            yield _CHARACTERS[element.tag]
        elif element.tag == qn("w:txbxContent"):
            boxes.append(element)
        else:
            yield from _runs(element, boxes)
