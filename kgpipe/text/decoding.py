"""Bytes to text, whatever the locale."""

import codecs
import re

from kgpipe.errors import KgpipeError

# UTF-32's little-endian BOM starts with UTF-16's, so it comes first.
_WIDE_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# As browsers read it: the five unassigned bytes stand for themselves.
_WINDOWS_1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_STRAY_BYTES = {0xDC00 + byte: _WINDOWS_1252[byte] for byte in range(128, 256)}
_ENCODED_SURROGATES = re.compile(rb"(?:\xed[\xa0-\xbf][\x80-\xbf])+")
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_HIGH_BYTES = bytes(range(128, 256))
_SAMPLE = 1 << 16


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, by its BOM or, for Latin text without one, by the zero in every other byte."""
    for mark, encoding in _WIDE_BOMS:
        if head.startswith(mark):
            return encoding
    even, odd = head[:4096:2], head[1:4096:2]
    for high, encoding in ((odd, "utf-16-le"), (even, "utf-16-be")):
        if len(high) > 1 and high.count(0) > 0.6 * len(high):
            controls = _count(head[:4096].decode(encoding, "replace").encode(), _CONTROLS)
            if controls <= 0.05 * len(high):
                return encoding
    return None


def looks_binary(head: bytes) -> bool:
    """Text may hold control characters, so it takes many of them, or some among bytes that are not UTF-8."""
    controls = _count(head, _CONTROLS)
    if controls < 3:
        return False
    strays = head.decode("utf-8", "replace").count("\ufffd")
    return controls > 0.4 * len(head) or min(controls, strays) > 0.03 * len(head)


def decode(data: bytes, declared: str | None = None) -> str:
    """UTF-8 where it is that, else the declared encoding, else the likeliest legacy one. Never fails."""
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        pass
    repaired = _ENCODED_SURROGATES.sub(
        lambda run: replace_surrogates(run[0].decode("utf-8", "surrogatepass")).encode(), data
    )
    text = repaired.decode("utf-8", "surrogateescape")
    if _is_mostly_utf8(text):
        return text.translate(_STRAY_BYTES)
    encoding = _known(declared) or _legacy_encoding(data)
    if encoding != "cp1252":
        return replace_surrogates(data.decode(encoding, "replace"))
    # Accented capitals before curly quotes form UTF-8 by accident; its usual lead bytes hardly ever do.
    if re.search(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]", data):
        return text.translate(_STRAY_BYTES)
    return codecs.charmap_decode(data, "strict", _WINDOWS_1252)[0]


def decode_file(data: bytes, source: str) -> str:
    """A file of names has too little prose to guess from, so it is read as Unicode or as Windows-1252."""
    encoding = wide_encoding(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = data.decode("utf-8", "surrogateescape")
        if _is_mostly_utf8(text):  # as when a row was added in another editor
            text = text.translate(_STRAY_BYTES)
        else:
            text = codecs.charmap_decode(data.removeprefix(codecs.BOM_UTF8), "strict", _WINDOWS_1252)[0]
    if "\0" in text or (not encoding and looks_binary(data[:_SAMPLE])):
        raise KgpipeError(f"{source} is not text. Save it as plain text or CSV, in UTF-8.")
    return text.removeprefix("\ufeff")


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


def _is_mostly_utf8(escaped: str) -> bool:
    strays = len(escaped) - len(escaped.encode("utf-8", "ignore").decode())
    sequences = len(escaped) - len(escaped.encode("ascii", "ignore")) - strays
    return sequences >= strays


def _count(data: bytes, wanted: bytes) -> int:
    return len(data) - len(data.translate(None, wanted))


def _known(declared: str | None) -> str | None:
    try:
        name = codecs.lookup(declared or "").name
        b"a\xe9".decode(name, "replace")
    except (LookupError, ValueError):
        return None
    if name.startswith("utf"):
        return None  # the bytes have shown otherwise
    return "cp1252" if name in ("ascii", "iso8859-1") else name


def _legacy_encoding(data: bytes) -> str:
    # Statistical detection mistakes English with a few accents for other code pages, so it gets only text
    # that is mostly not ASCII.
    sample = data[:_SAMPLE]
    if _count(sample, _HIGH_BYTES) > max(16, 0.3 * len(sample)):
        from charset_normalizer import from_bytes

        if best := from_bytes(data[: 16 * _SAMPLE]).best():
            return _known(best.encoding) or "cp1252"
    return min(("cp1252", "cp1250", "mac_roman"), key=lambda name: _oddities(sample.decode(name, "replace")))


def _oddities(text: str) -> int:
    """Counts what a wrong code page leaves inside words: "Sk³odowska", "cafŽ"."""
    count = 0
    for match in re.finditer(r"(?<=[A-Za-z])[^\x00-\x7f](?=(.?))", text):
        letter, before = match[0], text[match.start() - 1]
        if letter.isalpha():
            count += letter.isupper() and before.islower()
        else:
            count += match[1].isalpha() and letter not in "\xa0\xad‘’“”–—…·´•®™«»°×"
    return count
