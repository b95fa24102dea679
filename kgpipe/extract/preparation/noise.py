"""What a reader's eye passes over: addresses, footnote marks, mail's quote marks, and the end of a byline."""

import re
from collections.abc import Iterator

import regex

from kgpipe.extract.preparation.rewriting import Edit, Piece
from kgpipe.text.superscripts import unicode_marks

_ADDRESS = re.compile(
    r"(?<![\w.+-])(?:(?:(?:https?|s?ftp|file|gs|s3)://|www\.(?=[\w-]++\.[a-z])|[\w.-]++(?<=\.com|\.org|\.net|\.gov)"
    r"/(?=[a-z0-9]))(?:[^\s<>\"()\[\]|]|\([^\s()]*+\))+(?<![.,;:!?'’”])|[\w.+-]++@[\w-]++(?:\.[\w-]++)++)"
)
_LINK_TARGET = re.compile(r"(?<=\])\([^\s()/#]*+[/#][^\s()]*+\)")
_POWER = re.compile(r"(?<=\d)(?=[⁻⁰¹²³⁴-⁹])")
_QUOTE_MARKS = re.compile(r"^ {0,3}>[> ]*+", re.MULTILINE)
NAME_WORD = r"\p{Lu}[\p{L}\p{M}'’.-]{0,30}+"
NEXT_NAME_WORD = rf"(?: (?:(?:and|&|de|del|van|von|der|al|bin) ){{0,2}}{NAME_WORD})"
# "Report by Clara Winstone", or a name alone, at the top of a paragraph.
_BYLINES = regex.compile(
    r"(?<=\A|\n\r?\n|[.!?]\r?\n)(?:(?:"
    r"(?:(?:\p{Lu}\p{L}*+(?: \p{L}++){0,2} )?(?i:by):?|Author:|From:|To:|Cc:)"
    rf"(?:,?{NEXT_NAME_WORD}){{2,9}}"
    rf"|{NAME_WORD}{NEXT_NAME_WORD}{{1,2}}"
    r") *\r?(\n)(?=\p{Lu}))++"
)


def without_noise(text: str) -> Iterator[Edit]:
    if "/" in text or "@" in text or "www." in text:
        for pattern in (_ADDRESS, _LINK_TARGET):
            yield from (Edit(*match.span()) for match in pattern.finditer(text))
    if not text.isascii():
        marks = dict(unicode_marks(text))
        yield from (
            Edit(start, end, [Piece(" " * text[end : end + 1].isalnum())]) for start, end in marks.items()
        )
        # The tokenizer would make 106 of 10⁶.
        powers = (match.start() for match in _POWER.finditer(text))
        yield from (Edit(start, start, [Piece("^")]) for start in powers if start not in marks)
    if ">" in text:
        yield from _quote_marks(text)
    if "\n" in text:
        for match in _BYLINES.finditer(text):
            yield from (Edit(end, end, [Piece("\n")]) for end in match.ends(1))


def _quote_marks(text: str) -> Iterator[Edit]:
    """Where another writer's words begin or end, so does a paragraph."""
    depth_at: dict[int, int] = {}  # by the start of the next line
    for match in _QUOTE_MARKS.finditer(text):
        depth, following = match[0].count(">"), text.find("\n", match.end()) + 1
        yield Edit(*match.span(), [Piece("\n" * (depth_at.pop(match.start(), 0) != depth))])
        depth_at[following] = depth
    yield from (Edit(start, start, [Piece("\n")]) for start in depth_at if start)
