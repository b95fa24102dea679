"""How strongly each sentence is tied to what comes before it, after TextTiling (Hearst 1997)."""

import math
from collections.abc import Sequence

import numpy as np

from kgpipe.text.words import Word

_DECAY = 80  # words over which a repetition loses most of its weight
_STEM = 6  # letters; shorter words in lower case are mostly function words
_PRONOUNS = frozenset(
    {"he", "she", "it", "they", "him", "them", "his", "her", "its", "their", "this", "these"}
)
_OPENING = 6  # words, within which a pronoun likely refers to an earlier sentence


def cohesion(words: Sequence[Word], sentence_starts: Sequence[int]) -> list[float]:
    """For each sentence, the repetitions that span its start. A near one counts 1, or 2 if of a name."""
    starts = set(sentence_starts)
    changes = [0.0] * (len(words) + 1)
    last_seen: dict[str, int] = {}
    for place, (form, _, _) in enumerate(words):
        is_name = form[0].isupper() and len(form) > (3 if place in starts else 1)
        if is_name or len(form) >= _STEM:
            stem = form[:_STEM].lower()
            if stem in last_seen:
                weight = (1 + is_name) * math.exp((last_seen[stem] - place) / _DECAY)
                changes[last_seen[stem] + 1] += weight
                changes[place + 1] -= weight
            last_seen[stem] = place
    spanning = np.cumsum(changes).tolist()
    return [spanning[start] + 2 * opens_with_pronoun(words, start) for start in sentence_starts]


def opens_with_pronoun(words: Sequence[Word], sentence_start: int) -> bool:
    return any(word.form.lower() in _PRONOUNS for word in words[sentence_start : sentence_start + _OPENING])
