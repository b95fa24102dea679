"""Cuts a document into the passages that a search returns."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from kgpipe.records import Span
from kgpipe.text.sentences import Paragraph, segment

_SHORTEST, _LONGEST = 500, 2_000  # characters
_MOST_WORDS = 200  # of a sentence; a table or a list without stops is cut there
_HEADING = re.compile(r"\s*(\S[^\r\n]{0,150})[\r\n]\s*(\S)")
_MOST_HEADING_WORDS = 20


def cut(text: str) -> tuple[list[Span], list[Span]]:
    """Passages, and sentences. Short paragraphs are joined, and long ones split evenly between sentences."""
    paragraphs = [list(_sentences(paragraph)) for paragraph in segment(text)]
    passages: list[Span] = []
    for sentences in paragraphs:
        for piece in _pieces(sentences):
            if passages and passages[-1].end - passages[-1].start < _SHORTEST:
                passages[-1] = Span(passages[-1].start, piece.end)
            else:
                passages.append(piece)
    if len(passages) > 1 and passages[-1].end - passages[-1].start < _SHORTEST / 2:
        passages[-2:] = [Span(passages[-2].start, passages[-1].end)]
    return passages, [sentence for sentences in paragraphs for sentence in sentences]


def heading_of(text: str) -> str:
    """The first line, if it reads as a title. Else empty."""
    match = _HEADING.match(text)
    if not match:
        return ""
    words = match[1].split()
    is_sentence = len(words) > 6 and words[-1].endswith((".", ",", ":", ";"))
    is_wrapped = match[2].islower() and text.count("\n", match.end(1), match.end()) < 2
    return "" if is_sentence or is_wrapped or len(words) > _MOST_HEADING_WORDS else match[1].strip()


def _sentences(paragraph: Paragraph) -> Iterator[Span]:
    for words in paragraph:
        for first in range(0, len(words), _MOST_WORDS):
            yield Span(words[first].start, words[min(first + _MOST_WORDS, len(words)) - 1].end)


def _pieces(sentences: list[Span]) -> Iterator[Span]:
    start, length = sentences[0].start, sentences[-1].end - sentences[0].start
    count = math.ceil(length / _LONGEST)
    shares = [(sentence.start - start) * count // length for sentence in sentences]
    firsts = [n for n in range(len(shares)) if n == 0 or shares[n] != shares[n - 1]]
    for first, following in pairwise([*firsts, len(sentences)]):
        yield Span(sentences[first].start, sentences[following - 1].end)
