"""Generic names, such as Senate or Health Ministry, which every country may use for a body of its own."""

from functools import lru_cache

from kgpipe.link.names.keys import FUNCTION_WORDS, word_set
from kgpipe.link.names.lexicon import gazetteer, institutions, vocabulary

_OF_NO_COUNTRY = word_set("international world global united")
_LONGEST = 6  # words


def head_of(words: list[str]) -> str:
    return words[next((i for i, word in enumerate(words) if i and word in ("of", "for", "on")), 0) - 1]


def owner_splits(key: str) -> list[tuple[str, str]]:
    """Each way to read a key as a place's something: "french senate", "senate of france"."""
    words, known, splits = key.split(), gazetteer(), []
    for cut in range(len(words) - 1, 0, -1):
        left, right = " ".join(words[:cut]), " ".join(words[cut:])
        if place := known.places.get(left) or known.demonyms.get(left):
            splits.append((place.key, right.removeprefix("s ")))
        if left.endswith(" of") and (place := known.places.get(right.removeprefix("the "))):
            splits.append((place.key, left.removesuffix(" of")))
    return splits


@lru_cache(maxsize=1 << 14)
def split_owner(key: str) -> tuple[str, str] | None:
    """The place and the institution, if the name says whose it is."""
    return next(((owner, rest) for owner, rest in owner_splits(key) if _is_institution(rest)), None)


@lru_cache(maxsize=1 << 14)
def is_generic(key: str) -> bool:
    return key not in institutions().proper and _is_institution(key)


def members_of(key: str) -> str | None:
    """What a party's members are called: the Democrats, of the Democratic Party."""
    name = key.removesuffix(" party")
    return name.removesuffix("ic").removesuffix("s") + "s" if name != key else None


def _is_institution(key: str) -> bool:
    words = key.split()
    if not 0 < len(words) <= _LONGEST:
        return False
    if key in institutions().shared or key.removesuffix("s") in institutions().modifiers - {key}:
        return True
    return head_of(words) in institutions().heads and is_plain(words)


def is_plain(words: list[str]) -> bool:
    """Whether none of the words is itself a name."""
    heads, modifiers, *_ = institutions()
    return _OF_NO_COUNTRY.isdisjoint(words) and all(
        word in vocabulary().ordinary or word in FUNCTION_WORDS or word in heads or word in modifiers
        for word in words
    )
