"""Paragraphs and sentences of English prose, whether or not its lines are hard-wrapped."""

import re
from collections.abc import Iterator
from itertools import pairwise

from kgpipe.records import Span
from kgpipe.text.words import Word, split_words

Sentence = list[Word]
Paragraph = list[Sentence]

_LINE = re.compile(r"([^\r\n\f\u2028\u2029]*)(?:\r\n|[\r\n\f\u2028\u2029]|$)")
_NARROWEST_WRAP = 30
_WIDEST_WRAP = 160
_STOPS = frozenset({".", "!", "?", "...", "。"})
_CLOSERS = frozenset("\"')]")
_OPENERS = frozenset("\"'([")
_ABBREVIATIONS = frozenset(
    """Mr Mrs Ms Dr Prof Rev Fr Hon St Ste Mt Ft Gen Col Maj Capt Lt Sgt Adm Brig Cmdr Gov Sen Rep Pres
    No Nos Vol Op Fig vs ca approx lit cf pp al Jan Feb Aug Sep Sept Oct Nov Dec
    Jr Sr Inc Ltd Co Corp Bros Ph Ave""".split()  # noqa: SIM905
)
# After an abbreviation, only a word that is no part of a name shows that the sentence has ended too.
SENTENCE_OPENERS = frozenset(
    "The He She It They We His Her Its Their This These That There In On At As After But However".split()  # noqa: SIM905
)


def segment(text: str) -> list[Paragraph]:
    paragraphs = (split_words(text, *span) for span in _paragraph_spans(text))
    return [_split_sentences(words) for words in paragraphs if words]


def _paragraph_spans(text: str) -> Iterator[Span]:
    block: list[Span] = []
    for match in _LINE.finditer(text):  # the last match is empty, and closes the last block
        if match[1].strip():
            block.append(Span(match.start(), match.start() + len(match[1].rstrip())))
        elif block:
            yield from _split_at_deliberate_breaks(text, block)
            block = []


def _split_at_deliberate_breaks(text: str, lines: list[Span]) -> Iterator[Span]:
    """A line break ends a paragraph, a heading or a list item, unless wrapping explains it."""
    # A line of one word, such as a URL, may overrun the width at which the others were wrapped.
    width = max(
        (end - start for start, end in lines if len(text[start:end].split(maxsplit=1)) > 1), default=0
    )
    start = lines[0].start
    for line, following in pairwise(lines):
        next_word = text[following.start : following.end].split(maxsplit=1)[0]
        had_room = line.end - line.start + 1 + len(next_word) < 0.75 * width
        unwrapped = not _NARROWEST_WRAP <= width <= _WIDEST_WRAP
        if (had_room or unwrapped) and not next_word[0].islower() and text[line.end - 1] != ",":
            yield Span(start, line.end)
            start = following.start
    yield Span(start, lines[-1].end)


def _split_sentences(words: list[Word]) -> Paragraph:
    starts = [0]
    for stop, word in enumerate(words):
        if word.form not in _STOPS:
            continue
        after = stop + 1
        while after < len(words) and words[after].form in _CLOSERS and _touches(words, after):
            after += 1
        if after < len(words) and not _touches(words, after) and _opens_sentence(words, stop, after):
            starts.append(after)
    return [words[start:end] for start, end in pairwise([*starts, len(words)])]


def _touches(words: list[Word], index: int) -> bool:
    return words[index].start == words[index - 1].end


def _opens_sentence(words: list[Word], stop: int, after: int) -> bool:
    following = words[after].form
    if words[stop].form == "." and stop > 0 and _touches(words, stop):
        before = words[stop - 1].form
        if before in _ABBREVIATIONS or (len(before) == 1 and before.isalpha()):
            return following in SENTENCE_OPENERS
    return following in _OPENERS or (following[0].isalnum() and not following[0].islower())
