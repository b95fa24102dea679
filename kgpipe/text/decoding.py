"""Bytes to text, whatever the locale."""

import contextlib
import io
from collections.abc import Iterator
from typing import BinaryIO

from kgpipe.errors import KgpipeError

_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_SAMPLE, _BLOCK = 1 << 16, 1 << 22


def detect_encoding(data: bytes) -> str:
    import chardet

    era = chardet.EncodingEra
    # With those of DOS and mainframes too, more Western texts are mistaken.
    in_use = era.MODERN_WEB | era.LEGACY_ISO | era.LEGACY_MAC
    found = chardet.detect(
        data, encoding_era=in_use, max_bytes=len(data) + 1, prefer_superset=True, compat_names=False
    )
    return found["encoding"] or "utf-8"


def legacy_encoding(data: bytes) -> str:
    """Of the lines that are not UTF-8. Those in ASCII count, since one may declare it."""
    lines = data.splitlines(keepends=True)
    return detect_encoding(b"".join(line for line in lines if line.isascii() or not _is_utf8(line)))


def decode(data: bytes, encoding: str | None = None) -> str:
    """Never fails. `encoding` is for the lines that are not UTF-8, as two programs may write one file."""
    with contextlib.suppress(UnicodeDecodeError):
        return data.decode()
    encoding = encoding or legacy_encoding(data)
    lines = data.splitlines(keepends=True)
    return replace_surrogates(
        "".join(line.decode("utf-8" if _is_utf8(line) else encoding, "replace") for line in lines)
    )


def _is_utf8(data: bytes) -> bool:
    return data.decode("utf-8", "ignore").encode() == data


def is_wide(encoding: str) -> bool:
    """Whether ASCII's bytes may stand for something else in it, so that its lines cannot be cut as bytes."""
    return encoding.startswith(("utf-16", "utf-32", "iso2022"))


def looks_binary(head: bytes) -> bool:
    """Text may hold control characters, so it takes many of them, or some among bytes that are not UTF-8."""
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls < 3:
        return False
    strays = head.decode("utf-8", "replace").count("\ufffd")
    return controls > 0.4 * len(head) or min(controls, strays) > 0.03 * len(head)


def decode_file(data: bytes, source: str) -> str:
    """A small file that is read whole, such as the corrections."""
    encoding = detect_encoding(data)
    text = data.decode(encoding, "replace") if is_wide(encoding) else decode(data)
    if "\0" in text or (not is_wide(encoding) and looks_binary(data[:_SAMPLE])):
        raise KgpipeError(f"{source} is not text. Save it as plain text or CSV, in UTF-8.")
    return text.removeprefix("\ufeff")


def decode_lines(file: BinaryIO, source: str) -> Iterator[str]:
    """The same for a file of any size, with each line's end kept."""
    head = b"".join(file.readlines(_BLOCK))
    if is_wide(encoding := detect_encoding(head[:_SAMPLE])):
        file.seek(0)
        yield from io.TextIOWrapper(file, encoding, "replace", newline="")
        return
    yield from io.StringIO(decode_file(head, source), newline="")
    while block := b"".join(file.readlines(_BLOCK)):
        yield from io.StringIO(decode(block), newline="")


def replace_surrogates(text: str) -> str:
    """Joins surrogate pairs, and puts U+FFFD for lone halves."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def escape_surrogates(name: str) -> str:
    """For paths and ids, where U+FFFD would make different ones equal."""
    return name.encode("utf-8", "backslashreplace").decode()
