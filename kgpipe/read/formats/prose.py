"""The formats in which a file is one document. Only the parsers in use are imported."""

from pkgutil import resolve_name

from kgpipe.read import limits
from kgpipe.read.content import Content
from kgpipe.read.formats.detection import binary_fault
from kgpipe.read.records.documents import Prose
from kgpipe.text.decoding import looks_binary

_OF_BYTES = {
    "pdf": "pdf.document:read_pdf",
    "docx": "office.docx:read_docx",
    "pptx": "office.pptx:read_pptx",
    "opendocument": "office.opendocument:read_opendocument",
    "epub": "office.epub:read_epub",
    "rtf": "office.rtf:read_rtf",
}
_OF_TEXT = {"html": "markup.html:read_html", "markdown": "markup.markdown:read_markdown"}


def read_prose(content: Content, format: str) -> Prose:
    if format in _OF_BYTES:
        data = content.read_whole(limits.BINARY_FILE_BYTES)
        return resolve_name(f"{__package__}.{_OF_BYTES[format]}")(data)
    data = content.read_whole(limits.RECORD_BYTES)
    if looks_binary(content.head):
        raise binary_fault()
    text = content.decode(data, is_whole=True)
    return resolve_name(f"{__package__}.{_OF_TEXT[format]}")(text) if format in _OF_TEXT else Prose(text)
