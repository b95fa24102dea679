"""Where to cut a text that is longer than the encoder's window.

The model relates whatever shares a window, so a window should keep to one subject. It ends with a paragraph,
or else where the text is least cohesive, and the next overlaps it where it needs the context.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Sequence
from dataclasses import dataclass

MAX_TOKENS = 510  # the encoder's 512 positions, less its two special tokens
MAX_NAMES = 110  # the tables grow with the square of this, which matters in a list of names
MIN_TOKENS = 128  # shorter paragraphs share a window
TARGET_TOKENS = 400  # the most, if a window must end inside a paragraph
OVERLAP_TOKENS = 64
NEW_SUBJECT = 1.0  # cohesion below this ends a window inside a paragraph
SAME_SUBJECT = 2.0  # and from this on, the next one overlaps it


@dataclass(frozen=True)
class Outline:
    tokens: Sequence[int]  # the tokens before each word, and last their total
    names: Sequence[int]  # the same count of the words that look like the start of a name
    paragraphs: Sequence[int]  # the words that start one
    sentences: Sequence[int]
    cohesion: Sequence[float]  # of each sentence with what comes before
    anaphoric: Container[int]  # the paragraphs that open with a pronoun

    @property
    def words(self) -> int:
        return len(self.tokens) - 1

    def reach(self, start: int, tokens: int) -> int:
        """The end of the longest run of words from `start` that fits."""
        by_tokens = bisect_right(self.tokens, self.tokens[start] + tokens)
        return min(by_tokens, bisect_right(self.names, self.names[start] + MAX_NAMES)) - 1


def cut_windows(outline: Outline) -> list[range]:
    """Ranges of words that cover the text, each ending later than the one before."""
    if outline.reach(0, MAX_TOKENS) == outline.words:
        return [range(outline.words)] if outline.words else []
    windows: list[range] = []
    start = covered = 0
    while covered < outline.words:
        covered = _choose_end(outline, start, covered)
        windows.append(range(start, covered))
        start = _choose_next_start(outline, windows[-1])
    return windows


def _choose_end(outline: Outline, start: int, covered: int) -> int:
    limit = outline.reach(start, MAX_TOKENS)
    enough = max(min(outline.reach(covered, MIN_TOKENS), limit), covered + 1)
    paragraph_end = _first_from(outline.paragraphs, enough, outline.words)
    if paragraph_end <= limit:
        return paragraph_end
    target = outline.reach(start, TARGET_TOKENS)
    first = bisect_left(outline.sentences, enough)
    last = max(
        bisect_right(outline.sentences, target), min(first + 1, bisect_right(outline.sentences, limit))
    )
    if first >= last:
        return max(target, enough)
    best = first
    for sentence in range(first + 1, last):
        if outline.cohesion[sentence] < outline.cohesion[best]:
            best = sentence
        elif outline.cohesion[best] < NEW_SUBJECT:
            break
    return outline.sentences[best]


def _choose_next_start(outline: Outline, window: range) -> int:
    end = window.stop
    # At most half of a window is read again, so the work stays linear.
    halfway = (window.start + end + 1) // 2
    earliest = max(bisect_left(outline.tokens, outline.tokens[end] - OVERLAP_TOKENS), halfway)
    sentence = bisect_right(outline.sentences, end) - 1
    if outline.sentences[sentence] != end:
        return earliest
    if _first_from(outline.paragraphs, end, outline.words) == end:
        continues = end in outline.anaphoric
    else:
        continues = outline.cohesion[sentence] >= SAME_SUBJECT
    return _first_from(outline.sentences, earliest, end) if continues else end


def _first_from(places: Sequence[int], least: int, otherwise: int) -> int:
    index = bisect_left(places, least)
    return places[index] if index < len(places) else otherwise
