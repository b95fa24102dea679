"""Why input could not be used, and where."""

import os
import re
from dataclasses import dataclass

from kgpipe.errors import MachineFailure
from kgpipe.records import Reject
from kgpipe.text.decoding import escape_surrogates

MEMBER = "::/"  # in a source, between an archive or a message and the name of a file in it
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

    def reject(self, path: str, line: int | str | None = None) -> Reject:
        return Reject(source_of(path, line or self.line), self.code, escape_surrogates(self.reason))


def as_fault(error: Exception) -> Fault:
    """Parsers of damaged files raise nearly anything, and none of it may stop a run."""
    if isinstance(error, Fault):
        return error
    if isinstance(error, ImportError | MemoryError | MachineFailure):
        raise error  # the worker is at fault, not the file
    detail = " ".join(str(error).split())[:200]
    return Fault("damaged", f"the file could not be read: {type(error).__name__}: {detail}")


def too_large(what: str, limit: int, code: str = "too_large") -> Fault:
    return Fault(code, f"{what} is larger than the limit of {limit / (1 << 20):g} MiB; split it")


def source_of(path: str, line: int | str | None = None) -> str:
    """The path has slashes, and its bytes are read as UTF-8 in any locale."""
    spelled = os.fsencode(path).decode("utf-8", "surrogateescape") if "://" not in path else path
    return escape_surrogates(spelled.replace(os.sep, "/")) + ("" if line is None else f":{line}")


def respelled(source: str) -> str:
    """A stored source as `source_of` gives it, though its run's locale may have escaped every accent."""
    unescaped = re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda match: chr(int(match[1], 16)), source)
    spelled = unescaped.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    return escape_surrogates(spelled.replace(os.sep, "/"))


def file_of(source: str) -> str:
    """The input file in a document's or a reject's `source`."""
    return without_line(source.partition(MEMBER)[0])


def without_line(source: str) -> str:
    return re.sub(r"(?::[0-9]+)+\Z", "", source)


def is_file_failure(reject: Reject) -> bool:
    """Whether a whole file, or an unknown part of it, was lost, rather than one record."""
    return reject.code in _FILE_CODES or reject.source == file_of(reject.source)
