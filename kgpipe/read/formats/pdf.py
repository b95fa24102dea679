"""The text layer of a PDF."""

import io
import logging

from pypdf import PageObject, PdfReader
from pypdf.errors import DependencyError, LimitReachedError

from kgpipe.read import limits
from kgpipe.read.faults import Fault, as_fault
from kgpipe.read.formats.reflow import reflow
from kgpipe.read.records.documents import Prose

# pypdf warns of each flaw that it repairs. What it cannot repair becomes a reject.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def read_pdf(data: bytes) -> Prose:
    reader = _open(data)
    pages, failures, scans, length = [], [], 0, 0
    for number, page in enumerate(reader.pages, 1):
        try:
            text = page.extract_text()
        except LimitReachedError as error:
            raise Fault(
                "file_too_large", f"page {number} is past a limit of the PDF parser: {error}"
            ) from None
        except Exception as error:
            failures.append((number, as_fault(error)))
            continue
        pages.append(text)
        scans += not text.strip() and _has_picture(page)
        length += len(text)
        if length > limits.TEXT_CHARACTERS:
            raise Fault(
                "too_large", f"the text is over the limit of {limits.TEXT_CHARACTERS:,} characters; split it"
            )
    fault = None
    if failures:
        number, cause = failures[0]
        fault = Fault(
            "damaged", f"{len(failures)} of its pages are lost, first page {number}: {cause.reason}"
        )
    text = reflow(pages)
    if not text:
        raise fault or Fault("scanned", "the PDF has no text layer, as with a scan; run OCR on it first")
    return Prose(text, _metadata(reader), ("pages_without_text",) if scans else (), fault)


def _open(data: bytes) -> PdfReader:
    encrypted = Fault("encrypted", "the PDF is encrypted; save a copy without the password")
    try:
        reader = PdfReader(io.BytesIO(data))
        # Many files only restrict printing, and open with no password.
        if reader.is_encrypted and not reader.decrypt(""):
            raise encrypted
    except (DependencyError, NotImplementedError):
        raise encrypted from None
    return reader


def _has_picture(page: PageObject) -> bool:
    resources = page.get("/Resources")
    return resources is not None and bool(resources.get_object().get("/XObject"))


def _metadata(reader: PdfReader) -> dict[str, str]:
    try:
        info = reader.metadata
        found = {"title": info.title, "author": info.author} if info else {}
    except Exception:
        return {}  # the text matters more
    return {name: str(value) for name, value in found.items() if isinstance(value, str)}
