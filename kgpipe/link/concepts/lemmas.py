"""English words without a parser: tokens, closed word classes and dictionary lemmas."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from lemminflect import getAllLemmas


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = word_set(
    "a an the this that these those some any no each every all both either neither another such "
    "my your his her its our their"
)
PREPOSITIONS = word_set(
    "about above across after against along amid among around as at before behind below beneath beside "
    "between beyond by despite down during except for from in including inside into like near of off on "
    "onto out outside over per since than through throughout to toward towards under until up upon via "
    "with within without"
)
CONJUNCTIONS = word_set("and or but nor &")
CLAUSE_OPENERS = word_set(
    "who whom whose which that where when while because if whether although why how what"
)
AUXILIARIES = word_set(
    "am is are was were be been being has have had having do does did will would shall should can could "
    "may might must 're 've 'll 'd 'm"
)
POSSESSIVES = word_set("'s ’s")
_PRONOUNS = word_set(
    "i me mine myself you yours yourself he him himself she hers herself it itself we us ours ourselves "
    "they them theirs themselves one"
)
_LIGHT_WORDS = word_set(
    "again already also even ever few here just many more most much n't never not now only other own same "
    "several so still then there too very yet"
)
STOP_WORDS = (
    DETERMINERS
    | PREPOSITIONS
    | CONJUNCTIONS
    | CLAUSE_OPENERS
    | AUXILIARIES
    | POSSESSIVES
    | _PRONOUNS
    | _LIGHT_WORDS
)

# An initialism with its dots, a possessive, a word, or a mark.
_TOKEN = re.compile(r"(?:\w\.){2,}|['’]s\b|\w+(?:['’](?!s\b)\w+)*|\S")


def tokenize(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(text))


def is_punctuation(word: str) -> bool:
    return not any(character.isalnum() for character in word)


def is_stop_word(word: str) -> bool:
    # "US" and "WHO" are names.
    return word.lower() in STOP_WORDS and not (len(word) > 1 and word.isupper())


def content_words(words: Iterable[str]) -> list[str]:
    return [word for word in words if not is_stop_word(word) and not is_punctuation(word)]


@lru_cache(maxsize=65_536)
def readings(word: str) -> Mapping[str, tuple[str, ...]]:
    """The word's possible parts of speech (NOUN, VERB, ADJ, ADV, AUX), each with its lemmas."""
    return getAllLemmas(word.lower())


def lemma(word: str, verb: bool = False) -> str:
    """The dictionary form. A capitalised word is taken for a name, and keeps its form, unless `verb`."""
    if not verb and not word.islower():
        return word
    found = readings(word)
    for part in ("VERB", "AUX") if verb else ("NOUN", "VERB"):
        if part in found:
            return found[part][0]
    return word
