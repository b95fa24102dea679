"""What the pair heads need to know about a window's mentions, as arrays for either back end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist

from kgpipe.extract.model.tokens import Window

_GAP_EDGES = np.array([1, 2, 3, 5, 9, 17, 33])  # words between two mentions
_GAP_BUCKETS = len(_GAP_EDGES) + 1
PAIR_FEATURES = 14 + 2 * _GAP_BUCKETS


class WordSpan(NamedTuple):
    """A mention inside one window."""

    start: int
    end: int
    type: int
    probability: float = 1.0


@dataclass(frozen=True)
class Layout:
    token_ids: np.ndarray  # [tokens], with markers in the two-pass form
    shapes: np.ndarray  # [tokens]
    token_sentences: np.ndarray  # [tokens, sentences], one-hot
    anchors: np.ndarray  # [anchors], the tokens that stand for mentions
    pooling: np.ndarray  # [mentions, anchors], rows sum to 1
    types: np.ndarray  # [mentions]
    sentences: np.ndarray  # [mentions]
    features: np.ndarray  # [mentions, mentions, PAIR_FEATURES]


def lay_out(window: Window, mentions: Sequence[WordSpan], marker: int | None = None) -> Layout:
    """With a marker, a mention is the `*` before it (section 3.2.1); else the mean of its words."""
    starts, ends, types = np.array([mention[:3] for mention in mentions], np.int64).reshape(-1, 3).T
    token_ids, shapes = window.token_ids, window.shapes
    bounds = np.append(window.word_tokens, len(token_ids) - 1)
    token_sentences = np.zeros((len(token_ids), len(window.sentences)), np.float32)
    token_sentences[np.arange(1, bounds[-1]), window.word_sentences.repeat(bounds[1:] - bounds[:-1])] = 1
    if marker is None:
        anchors = window.word_tokens[[word for start, end, *_ in mentions for word in range(start, end)]]
        lengths = ends - starts
    else:
        places = np.stack([bounds[starts], bounds[ends]], axis=1).ravel()
        token_ids, shapes = np.insert(token_ids, places, marker), np.insert(shapes, places, 0)
        marker_sentences = np.repeat(token_sentences[bounds[starts]], 2, axis=0)
        token_sentences = np.insert(token_sentences, places, marker_sentences, axis=0)
        anchors = bounds[starts] + 2 * np.arange(len(mentions))
        lengths = np.ones_like(starts)
    pooling = np.repeat(np.diag(1 / lengths).astype(np.float32), lengths, axis=1)
    sentences = window.word_sentences[starts]
    names = [[word.form for word in window.words[start:end]] for start, end, *_ in mentions]
    features = _pair_features(names, starts, ends, types, sentences)
    return Layout(token_ids, shapes, token_sentences, anchors, pooling, types, sentences, features)


def _pair_features(
    names: list[list[str]], starts: np.ndarray, ends: np.ndarray, types: np.ndarray, sentences: np.ndarray
) -> np.ndarray:
    count = len(names)
    features = np.zeros((count, count, PAIR_FEATURES), np.float32)
    if not count:
        return features
    numbers: dict[str, int] = {}

    def number(texts: Sequence[str]) -> np.ndarray:
        return np.array([numbers.setdefault(text, len(numbers)) for text in texts])

    def equal(rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        return rows[:, None] == (rows if columns is None else columns)

    words = [[form.casefold() for form in name if form[0].isalnum()] or name for name in names]
    joined = ["".join(name) for name in words]
    word_numbers = [number(name) for name in words]
    has_word = np.zeros((count, len(numbers)), np.float32)
    for row, columns in enumerate(word_numbers):
        has_word[row, columns] = 1
    shared, sizes = has_word @ has_word.T, has_word.sum(axis=1)
    initials = ["".join(form[0] for form in name if form[0].isupper()).casefold() for name in names]
    acronym = equal(number(joined), number([text if len(text) > 1 else "" for text in initials]))
    place = np.arange(count)
    for index, feature in enumerate(
        (
            equal(number(joined)),
            shared == sizes[:, None],
            shared == sizes,
            shared / (sizes[:, None] + sizes - shared),
            equal(np.array([name[0] for name in word_numbers])),
            equal(np.array([name[-1] for name in word_numbers])),
            acronym | acronym.T,
            np.maximum(cdist(joined, joined, scorer=JaroWinkler.similarity) - 0.6, 0) / 0.4,
            equal(types),
            equal(sentences),
            np.abs(sentences[:, None] - sentences) == 1,
            np.abs(place[:, None] - place) == 1,
            place[:, None] == 0,
            place == 0,
        )
    ):
        features[:, :, index] = feature
    gap = np.maximum(starts[:, None] - ends, starts - ends[:, None])
    bucket = np.searchsorted(_GAP_EDGES, gap, side="right") + _GAP_BUCKETS * (place[:, None] > place)
    features[place[:, None], place, 14 + bucket] = gap >= 0
    return features
