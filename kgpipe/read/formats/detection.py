"""Which format a file is in, by its name and by its first bytes."""

import re
from collections.abc import Collection

from kgpipe.read.faults import Fault

_EXTENSIONS = {
    "text": "txt text",
    "markdown": "md markdown",
    "html": "html htm xhtml",
    "pdf": "pdf",
    "docx": "docx docm",
    "pptx": "pptx pptm ppsx",
    "opendocument": "odt odp",
    "epub": "epub",
    "rtf": "rtf",
    "eml": "eml",
    "mbox": "mbox mbx",
    "json": "json jsonl ndjson jsonlines",
    "csv": "csv",
    "tsv": "tsv tab",
    "workbook": "xlsx xlsm xlsb xls ods",
    "parquet": "parquet parq pq",
    "zip": "zip",
    "tar": "tar tgz tbz2 txz",
}
_FORMATS = {extension: name for name, extensions in _EXTENSIONS.items() for extension in extensions.split()}
_COMPRESSED = re.compile(r"\.(?:gz|gzip|bz2|zst|zstd|xz)\Z", re.IGNORECASE)
# "St. Petersburg" and "report-1.2" have no extension; "part.jsonl-00000-of-00002" is how Beam names shards.
_EXTENSION = re.compile(r"\.([a-z0-9]?[a-z][a-z0-9_~]{0,10})(?:-\d+-of-\d+)?\Z")
_SIGNATURES = {b"%PDF-": "pdf", b"PAR1\x15": "parquet", b"PK\x03\x04": "zip", b"{\\rtf": "rtf"}
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")
_MAIL_HEADERS = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*+)++")
_PACKAGE_PARTS = {"word/": "docx", "ppt/": "pptx", "xl/": "workbook"}
_NEVER_EMPTY = ("pdf", "workbook", "docx", "pptx", "opendocument", "epub")
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"

SUPPORTED = "text, Markdown, HTML, PDF, office, mail, JSON, CSV, Parquet, zip or tar"


def has_compressed_name(path: str) -> bool:
    return _COMPRESSED.search(path) is not None


def extension_of(path: str) -> str:
    """In lower case, and without that of a compression."""
    extension = _EXTENSION.search(_COMPRESSED.sub("", re.split(r"[/\\]", path)[-1]).lower())
    return extension[1] if extension else ""


def format_by_name(path: str) -> str | None:
    """A format; "" for a name with no extension; None for an extension that we don't know."""
    return _FORMATS.get(extension) if (extension := extension_of(path)) else ""


def holds_records(path: str) -> bool:
    return format_by_name(path) in ("json", "csv", "tsv", "parquet")


def detect_format(path: str, head: bytes) -> str:
    """A signature outranks the name. `head` is the start of the content, decompressed.

    A zip file may turn out to be one document: see `package_format`.
    """
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            return name
    if head[257:263] in (b"ustar\0", b"ustar "):
        return "tar"
    if head.startswith(_PICTURES):
        raise Fault("binary", "it is a picture, not text")
    named = format_by_name(path)
    if not head and named in _NEVER_EMPTY:
        raise Fault("truncated", "the file is empty, as after a failed export or download")
    if head.startswith(OLE_SIGNATURE):  # an old Office file, or a new one with a password
        if named == "eml" or extension_of(path) == "msg":
            raise Fault("unsupported_format", "it is an Outlook message; save it as EML")
        return "workbook" if named in ("workbook", "csv") else "docx"
    if re.match(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+html|html)", head, re.IGNORECASE):
        return named if named in ("text", "markdown", "json", "csv", "tsv") else "html"
    if named == "workbook":
        return _exported_format(head)
    if named:
        return named
    if re.match(rb'\s*(?:\[\s*)?\{\s*"', head):
        return "json"
    is_mailbox = head.startswith(b"From ")
    headers = _MAIL_HEADERS.match(head, head.find(b"\n") + 1 if is_mailbox else 0)
    if headers and re.search(rb"(?im)^(?:message-id|mime-version|received):", headers[0]):
        return "mbox" if is_mailbox else "eml"
    return "text"


def _exported_format(head: bytes) -> str:
    """What many programs export "to Excel" is text under a workbook's name."""
    if b"urn:schemas-microsoft-com:office:spreadsheet" in head:
        raise Fault("unsupported_format", "it is an XML Spreadsheet 2003; save it as XLSX")
    return "html" if head.lstrip().startswith(b"<") and b"<table" in head.lower() else "tsv"


def package_format(names: Collection[str], mime_type: bytes) -> str:
    """Of a zip file, by the names in it and by its part called mimetype."""
    if b"opendocument." in mime_type:
        return "workbook" if b"spreadsheet" in mime_type else "opendocument"
    if b"epub" in mime_type:
        return "epub"
    if "[Content_Types].xml" in names:
        for folder, format in _PACKAGE_PARTS.items():
            if any(name.startswith(folder) for name in names):
                return format
    return "zip"


def binary_fault() -> Fault:
    return Fault("binary", f"it holds binary data, not {SUPPORTED}")
