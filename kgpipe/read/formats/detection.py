"""Which format a file is in, by its name and by its first bytes."""

import re

from kgpipe.read.faults import Fault

_EXTENSIONS = {
    "text": ("txt", "text"),
    "markdown": ("md", "markdown"),
    "html": ("html", "htm", "xhtml"),
    "pdf": ("pdf",),
    "docx": ("docx",),
    "json": ("json", "jsonl", "ndjson", "jsonlines"),
    "csv": ("csv",),
    "tsv": ("tsv", "tab"),
    "parquet": ("parquet", "parq", "pq"),
}
_FORMATS = {extension: name for name, extensions in _EXTENSIONS.items() for extension in extensions}
_COMPRESSED = re.compile(r"\.(?:gz|gzip|bz2|zst|zstd|xz)\Z", re.IGNORECASE)
# "St. Petersburg" and "report-1.2" have no extension; "part.jsonl-00000-of-00002" is how Beam names shards.
_EXTENSION = re.compile(r"\.([a-z0-9]?[a-z][a-z0-9_~]{0,10})(?:-\d+-of-\d+)?\Z")
_SIGNATURES = {b"%PDF-": "pdf", b"PAR1\x15": "parquet", b"PK\x03\x04": "docx"}
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"

SUPPORTED = "text, Markdown, HTML, PDF, DOCX, JSON, JSON Lines, CSV, TSV or Parquet"


def has_compressed_name(path: str) -> bool:
    return _COMPRESSED.search(path) is not None


def format_by_name(path: str) -> str | None:
    """A format; "" for a name with no extension; None for an extension that we don't know."""
    name = _COMPRESSED.sub("", re.split(r"[/\\]", path)[-1]).lower()
    extension = _EXTENSION.search(name)
    return _FORMATS.get(extension[1]) if extension else ""


def holds_records(path: str) -> bool:
    return format_by_name(path) in ("json", "csv", "tsv", "parquet")


def detect_format(path: str, head: bytes) -> str:
    """A signature outranks the name. `head` is the start of the content, decompressed."""
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            return name
    if head[257:263] in (b"ustar\0", b"ustar "):
        raise Fault("unsupported_format", "it is a tar archive; unpack it and give the folder")
    if head.startswith(_PICTURES):
        raise Fault("binary", "it is a picture, not text")
    named = format_by_name(path)
    if head.startswith(b"{\\rtf") or (head.startswith(OLE_SIGNATURE) and named != "docx"):
        raise Fault("unsupported_format", "it is an RTF or an old Office file; save it as DOCX or CSV")
    if named:
        return named
    if re.match(rb'\s*(?:\[\s*)?\{\s*"', head):
        return "json"
    if re.match(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+html|html)", head, re.IGNORECASE):
        return "html"
    return "text"


def binary_fault() -> Fault:
    return Fault("binary", f"it holds binary data, not {SUPPORTED}")
