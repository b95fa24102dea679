"""The head word of an English phrase, by rule: the verb that opens it, or else its first noun group's end."""

from collections.abc import Sequence
from typing import NamedTuple

from kgpipe.link.concepts.lemmas import (
    AUXILIARIES,
    CLAUSE_OPENERS,
    CONJUNCTIONS,
    DETERMINERS,
    POSSESSIVES,
    PREPOSITIONS,
    is_punctuation,
    is_stop_word,
    lemma,
    readings,
)

_BREAKS = frozenset(",;:(—–") | {"--"}
_HYPHEN = "-"


class Head(NamedTuple):
    position: int
    lemma: str


def find_head(words: Sequence[str]) -> Head:
    """`words` are the tokens of one phrase, and there is at least one."""
    content = [i for i, word in enumerate(words) if not is_punctuation(word) and not is_stop_word(word)]
    if not content:
        position = next((i for i, word in enumerate(words) if not is_punctuation(word)), 0)
        return Head(position, words[position].lower())
    first = next((i for i in content if not _is_adverb(words[i])), content[0])
    if _opens_verb_phrase(words, first):
        return Head(first, lemma(words[first], verb=True))
    position = first
    for i in range(first + 1, len(words)):
        if _ends_noun_group(words, i, position):
            break
        # In "July 4" and "Apollo 11" the number modifies the word before it.
        if i in content and not (words[i].isdigit() and words[position][0].isupper()):
            position = i
    return Head(position, lemma(words[position]))


def _is_adverb(word: str) -> bool:
    return word.islower() and readings(word).keys() == {"ADV"}


def _opens_verb_phrase(words: Sequence[str], i: int) -> bool:
    word, parts = words[i], readings(words[i])
    before = [other.lower() for other in words[:i]]
    following = words[i + 1].lower() if i + 1 < len(words) else ""
    if "VERB" not in parts or not word.islower() or following == _HYPHEN or DETERMINERS.intersection(before):
        return False
    if before and (before[-1] == "to" or before[-1] in AUXILIARIES):
        return True
    if following in DETERMINERS - {"that"}:
        return True
    return "NOUN" not in parts and "ADJ" not in parts


def _ends_noun_group(words: Sequence[str], i: int, head: int) -> bool:
    word = words[i]
    following = words[i + 1] if i + 1 < len(words) else ""
    if _HYPHEN in (words[i - 1], following):  # inside a compound, such as "commander - in - chief"
        return False
    if word in _BREAKS or word in CONJUNCTIONS:
        # Between adjectives, as in "a small but devastating arsenal", the noun is still to come.
        return not (words[head].islower() and _is_adjective(words[head]))
    if word in PREPOSITIONS or word in CLAUSE_OPENERS or word in AUXILIARIES:
        return True
    if word in DETERMINERS:
        return True
    # A participle after the noun, as in "the memos released on Thursday".
    return (
        word.islower()
        and readings(word).keys() == {"VERB"}
        and words[i - 1] not in POSSESSIVES
        and not _is_adjective(words[head])
        and (not following or is_stop_word(following) or is_punctuation(following))
    )


def _is_adjective(word: str) -> bool:
    parts = readings(word)
    return "ADJ" in parts or (bool(parts) and "NOUN" not in parts)
