"""From the tagger's scores to mentions (section 3.1)."""

import numpy as np

from kgpipe.extract.model.layout import WordSpan
from kgpipe.extract.model.tokens import Window

_OUTSIDE, _BEGIN, _INSIDE = range(3)
# What joins a name to the next word cannot end it, as in "the U.S.-Mexican border".
_JOINERS = frozenset([*"-–—/,;:&(", "and", "or", "of", "the"])
# Alone, these name nothing. "An" and "A" can be a surname and a grade.
_ARTICLES = frozenset(["a", "an", "the", "The", "THE"])


def decode_mentions(window: Window, tag_logits: np.ndarray) -> list[WordSpan]:
    """Finds boundaries with the types summed out, so that an uncertain type does not split a name."""
    logits = tag_logits[window.word_tokens].astype(np.float64)
    tags = np.exp(logits - logits.max(axis=1, keepdims=True)) + 1e-30
    tags /= tags.sum(axis=1, keepdims=True)
    begin, inside = tags[:, 1::2], tags[:, 2::2]
    states = np.stack([tags[:, 0], begin.sum(axis=1), inside.sum(axis=1)], axis=1)
    states[[word.start == word.end for word in window.words]] = (1, 1e-300, 1e-300)
    path = np.array([*_best_path(np.log(states).tolist()), _OUTSIDE])
    starts = np.flatnonzero(path == _BEGIN)
    boundaries = np.flatnonzero(path != _INSIDE)
    ends = boundaries[np.searchsorted(boundaries, starts, side="right")]
    type_sums = np.vstack([np.zeros(begin.shape[1]), np.cumsum(begin + inside, axis=0)])
    types = (type_sums[ends] - type_sums[starts]).argmax(axis=1)
    chosen = states[np.arange(len(states)), path[:-1]].tolist()
    closes = [*(1 - states[:, _INSIDE]).tolist(), 1.0]
    mentions = []
    for start, end, mention_type in zip(starts.tolist(), ends.tolist(), types.tolist(), strict=True):
        probability = min(*chosen[start:end], closes[end])
        while end > start and window.words[end - 1].form in _JOINERS:
            end -= 1
        if any(word.form[0].isalnum() and word.form not in _ARTICLES for word in window.words[start:end]):
            mentions.append(WordSpan(start, end, mention_type, probability))
    return mentions


def _best_path(scores: list[list[float]]) -> list[int]:
    """Viterbi, where the one constraint is that I follows B or I."""
    outside, begin, inside = 0.0, -np.inf, -np.inf
    origins = []
    for score_outside, score_begin, score_inside in scores:
        open_state, open_score = (_BEGIN, begin) if begin >= inside else (_INSIDE, inside)
        best_state, best_score = (_OUTSIDE, outside) if outside >= open_score else (open_state, open_score)
        origins.append((best_state, best_state, open_state))
        outside, begin, inside = (
            best_score + score_outside,
            best_score + score_begin,
            open_score + score_inside,
        )
    path = [int(np.argmax((outside, begin, inside)))]
    for origin in reversed(origins[1:]):
        path.append(origin[path[-1]])
    return path[::-1]
