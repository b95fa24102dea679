"""The text layer of a PDF, read with PDFium."""

import re
import threading
import zlib
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from kgpipe.read import limits
from kgpipe.read.faults import Fault, as_fault, too_large
from kgpipe.read.formats.pdf.layout import Block, page_blocks
from kgpipe.read.formats.pdf.margins import without_running_heads
from kgpipe.read.formats.pdf.paragraphs import reflow
from kgpipe.read.formats.pdf.spans import page_spans
from kgpipe.read.records.documents import Prose

_PDFIUM = threading.Lock()  # the library serves one thread at a time
_STREAM = re.compile(rb"(?<!end)stream\r?\n")


def read_pdf(data: bytes) -> Prose:
    _check_streams(data)
    with _PDFIUM, closing(_open(data)) as document:
        pages: list[list[Block]] = []
        failures, scans, length = [], 0, 0
        for index in range(len(document)):
            try:
                with closing(document[index]) as page:
                    layers = page_spans(page, limits.TEXT_CHARACTERS - length)
                    scans += not layers and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            except pdfium.PdfiumError as error:
                failures.append((index + 1, as_fault(error)))
                continue
            length += sum(len(span.text) for layer in layers for span in layer)
            pages.append([block for layer in layers for block in page_blocks(layer, index)])
        metadata = {name.lower(): document.get_metadata_value(name) for name in ("Title", "Author")}
    fault = None
    if failures:
        number, cause = failures[0]
        fault = Fault(
            "damaged", f"{len(failures)} of its pages are lost, first page {number}: {cause.reason}"
        )
    text = reflow(without_running_heads(pages))
    if not text:
        raise fault or Fault("scanned", "the PDF has no text layer, as with a scan; run OCR on it first")
    return Prose(text, metadata, ("pages_without_text",) if scans else (), fault)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Fault("encrypted", "the PDF is encrypted; save a copy without the password") from None
        raise


def _check_streams(data: bytes) -> None:
    """PDFium would inflate each to a gigabyte. Pictures it leaves alone."""
    view, total = memoryview(data), 0
    starts = list(_STREAM.finditer(data))
    for match, end in zip(starts, [*(start.start() for start in starts[1:]), len(data)], strict=False):
        settings = data[max(match.start() - 400, 0) : match.start()].rpartition(b" obj")[2]
        stream: bytes | memoryview = view[match.end() : end]
        for _ in range(0 if re.search(rb"/Subtype\s*/Image", settings) else max(settings.count(b"/Fl"), 1)):
            try:
                stream = zlib.decompressobj().decompress(stream, limits.RECORD_BYTES + 1)
            except zlib.error:
                break
            if len(stream) > limits.RECORD_BYTES:
                raise too_large("a stream in the PDF", limits.RECORD_BYTES, "file_too_large")
            if (total := total + len(stream)) > limits.INFLATED_BYTES:
                raise too_large("the unpacked file", limits.INFLATED_BYTES, "file_too_large")
