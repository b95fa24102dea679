"""The words around a mention and the topic of its document. Windows count words, never characters, so
that line ends and the encoding of accents do not move them."""

import re
from collections import Counter

from kgpipe.link.names.folding import tidy, unaccent
from kgpipe.link.names.lexicon import UNSEEN_RARITY, vocabulary

TOPIC_TERMS = 20
_TOPIC_WORDS = 400  # the opening says what a text is about
_NEARBY_WORDS = 8  # on each side
_KEPT_WORDS = 8
_LEAST_RARITY = 3
_WORD = re.compile(r"[^\W\d_]{3,}")
_ASCII_WORD = re.compile("[a-z]{3,}")  # the same on ASCII, and faster
_REACH = 320  # in characters: ample for the words that are read
_FOLLOWING_WORDS = 36


def words_of(text: str) -> list[str]:
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else _WORD.findall(unaccent(text).lower())


def preceding(text: str, start: int) -> list[str]:
    return text[max(0, start - _REACH // 2) : start].split()[-_NEARBY_WORDS:]


def following(text: str, end: int) -> str:
    """Starts with a space if the text does."""
    words = text[end : end + _REACH].split(maxsplit=_FOLLOWING_WORDS)[:_FOLLOWING_WORDS]
    joined = " ".join(words)
    return (" " if joined and text[end].isspace() else "") + (joined if joined.isascii() else tidy(joined))


def first_words(text: str) -> list[str]:
    return text.split(maxsplit=_NEARBY_WORDS)[:_NEARBY_WORDS]


def rarest(nearby: list[str], name: str) -> str:
    rarity = vocabulary().rarity.get
    words = set(words_of(" ".join(nearby))).difference(name.split())
    ranked = sorted([(-weight, w) for w in words if (weight := rarity(w, UNSEEN_RARITY)) >= _LEAST_RARITY])
    return " ".join([word for _, word in ranked[:_KEPT_WORDS]])


def topic_of(text: str) -> str:
    """The terms of the highest TF-IDF."""
    opening = text[: 20 * _TOPIC_WORDS].split(maxsplit=_TOPIC_WORDS)[:_TOPIC_WORDS]
    rarity = vocabulary().rarity.get
    ranked = sorted(
        (-count * weight, word)
        for word, count in Counter(words_of(" ".join(opening))).items()
        if (weight := rarity(word, UNSEEN_RARITY)) >= _LEAST_RARITY
    )
    return " ".join(word for _, word in ranked[:TOPIC_TERMS])
