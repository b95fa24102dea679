"""Why input could not be used, and where."""

import re
from dataclasses import dataclass

from kgpipe.records import Reject
from kgpipe.text.decoding import escape_surrogates

_FILE_CODES = frozenset(
    {
        "bad_header",
        "binary",
        "damaged",
        "encrypted",
        "file_too_deep",
        "file_too_large",
        "scanned",
        "truncated",
        "unreadable",
        "unsupported_format",
    }
)


@dataclass
class Fault(Exception):
    """A reject that does not know its file yet."""

    code: str
    reason: str
    line: int | None = None

    def __reduce__(self) -> tuple[type, tuple[str, str, int | None]]:
        return Fault, (self.code, self.reason, self.line)

    def reject(self, path: str, line: int | None = None) -> Reject:
        return Reject(source_of(path, line or self.line), self.code, escape_surrogates(self.reason))


def as_fault(error: Exception) -> Fault:
    """Parsers of damaged files raise nearly anything, and none of it may stop a run."""
    if isinstance(error, Fault):
        return error
    if isinstance(error, OSError) and error.errno:
        return Fault("unreadable", f"the file could not be read: {error.strerror}")
    detail = " ".join(str(error).split())[:200]
    return Fault("damaged", f"the file could not be read: {type(error).__name__}: {detail}")


def too_large(what: str, limit: int, code: str = "too_large") -> Fault:
    return Fault(code, f"{what} is larger than the limit of {limit / (1 << 20):g} MiB; split it")


def source_of(path: str, line: int | None = None) -> str:
    return escape_surrogates(path) + ("" if line is None else f":{line}")


def file_of(source: str) -> str:
    """The file in a document's or a reject's `source`."""
    return re.sub(r"(?::[0-9]+)+\Z", "", source)


def is_file_failure(reject: Reject) -> bool:
    """Whether a whole file, or an unknown part of it, was lost, rather than one record."""
    return reject.code in _FILE_CODES or reject.source == file_of(reject.source)
