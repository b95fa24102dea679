"""Text reduced to what names are compared by: no case, accents or punctuation."""

import re

from anyascii import anyascii

from kgpipe.text.normalizing import normalize
from kgpipe.text.quoting import without_quote_marks

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"))
_PLAIN = str.maketrans("‘’‚‛′“”„‟″‐‑−", "'''''\"\"\"\"\"---") | _INVISIBLE
_ACCENTED_LATIN = re.compile("[\u00c0-\u024f\u02b9-\u02bf\u0300-\u036f\u1e00-\u1eff]+")
# Marks of other scripts are no \w, but tell words apart; "+" and "#" tell C++ from C#.
_TOKEN = re.compile(r"(?:[^\W_]|[\u0900-\u0dff\u0e00-\u0eff])+(?:[+#]+(?!\w))?")
_INITIALS = re.compile(r"(?<!\S)[a-z](?: [a-z])+(?!\S)")


def tidy(text: str) -> str:
    """The same string, however its file was saved: one form of space, quote and accent."""
    if not text.isascii():
        text = normalize("NFC", text).translate(_PLAIN)
    return " ".join(without_quote_marks(text).split())


def unaccent(text: str) -> str:
    """Other scripts stay as they are, since transliteration would join different names."""
    if text.isascii():
        return text
    return _ACCENTED_LATIN.sub(lambda run: anyascii(run[0]), normalize("NFKC", text))


def fold(text: str) -> str:
    """Lower-case words between single spaces. A run of initials is one word: "U.S." is "us"."""
    plain = unaccent(tidy(text)).casefold().removesuffix("'s").replace("'", "").replace("&", " and ")
    tokens = _TOKEN.findall(plain)
    words = " ".join(tokens)
    if 1 in map(len, tokens):
        words = _INITIALS.sub(lambda run: run[0].replace(" ", ""), words)
    return words or plain
