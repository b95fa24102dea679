"""Splits text into normalised words, so that Unicode forms and quote styles do not affect the model."""

import re
import unicodedata
from functools import partial
from typing import NamedTuple

import regex

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
# Longer runs, such as base64, are cut so that any word fits into a window.
_MAX_WORD = 32
_WORD = regex.compile(
    rf"['’]s(?![\p{{L}}\p{{N}}\p{{M}}])"
    rf"|[\p{{L}}\p{{N}}](?:[{_INVISIBLE}]{{0,2}}[\p{{L}}\p{{N}}\p{{M}}]){{0,{_MAX_WORD - 1}}}"
    r"|[^\s\p{C}\p{Z}\p{M}]"
)
_ASCII_WORD = re.compile(rf"'s(?![A-Za-z0-9])|[A-Za-z0-9]{{1,{_MAX_WORD}}}|[!-~]")  # the same, and faster
_PLAIN = str.maketrans("‘’‚‛′“”„‟″«»‐‑−", '\'\'\'\'\'"""""""---', _INVISIBLE)


class Word(NamedTuple):
    form: str
    start: int
    end: int


_word = partial(tuple.__new__, Word)  # in C, where `Word(...)` is a call in Python


def normal_form(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFKC", word.translate(_PLAIN)).strip() or word


def split_words(text: str, start: int = 0, end: int | None = None) -> list[Word]:
    """Runs of letters and digits, the possessive 's, and each other visible character by itself."""
    end = len(text) if end is None else end
    if text[start:end].isascii():
        return [
            _word((match[0], match.start(), match.end())) for match in _ASCII_WORD.finditer(text, start, end)
        ]
    return [_word((normal_form(match[0]), *match.span())) for match in _WORD.finditer(text, start, end)]
