"""The shorter or other names that a name may go by, and the pairs of names that cannot be one thing."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from nicknames import NickNamer
from rapidfuzz.distance import Indel

from kgpipe.link.names.institutions import members_of, split_owner
from kgpipe.link.names.keys import FUNCTION_WORDS, GENERATIONS, RANKS, numbers_in, word_set
from kgpipe.link.names.lexicon import gazetteer, institutions, vocabulary

_PARTICLES = word_set("al el bin ibn ben van von de der den da di del della du la le lo dos")
_SKIPPED = GENERATIONS | _PARTICLES
OF_FIRMS = word_set("company corporation incorporated group holdings holding motors motor international")
_DESIGNATORS = {
    "organization": OF_FIRMS | word_set("party fc afc cf sc club agency news"),
    "place": word_set(
        "city town river sea ocean lake mount mountains island islands strip province state dc"
    ),
}
_SIMILAR_SOUNDS = str.maketrans("cqgzwvj", "kkksffi")
_SILENT = re.compile(r"(?<=.)[aeiouyh ]+")
_DOUBLED = re.compile(r"(.)(?=\1)")
_LONGEST_SHORTENED = 8  # in words; a longer name is a title, and has no predictable short form


@lru_cache(maxsize=1 << 14)
def variants(key: str, kind: str) -> dict[str, str]:
    """Each key that may stand for this one, with the kind of match that it would be."""
    tokens = key.split()
    if not 2 <= len(tokens) <= _LONGEST_SHORTENED:
        return {}
    found: dict[str, str] = {}
    for words, match in _of_person(tokens) if kind == "person" else _of_thing(tokens, kind):
        found.setdefault(" ".join(words), match)
    found.pop(key, None)
    return found


def _of_person(tokens: list[str]) -> Iterator[tuple[list[str], str]]:
    if tokens[-1] in GENERATIONS:
        tokens = tokens[:-1]
        yield tokens, "generation" if len(tokens) > 1 else "surname"
    if "of" in tokens[1:]:  # "Henry 8 of england"
        yield tokens[: tokens.index("of", 1)], "start"
        return
    if len(tokens) < 2 or tokens[-1].isdigit():
        return
    start = next((i for i in range(1, len(tokens)) if tokens[i] in _PARTICLES), len(tokens) - 1)
    given, middle, surname = tokens[0], tokens[1:start], tokens[start:]
    yield surname, "surname"
    yield surname[-1:], "surname"
    if given in RANKS:
        return
    if middle:
        initials = "".join(name[0] for name in middle)
        yield [given, *surname], "middle"
        yield [given, initials, *surname], "middle"
        yield [given[0] + initials, *surname], "initials"
        if len(middle[-1]) > 2:
            yield [middle[-1], *surname], "end"
            yield [given, middle[0]], "start"
    elif len(surname) > 1:
        yield [given, surname[-1]], "middle"
    elif given not in vocabulary().given_names or surname[0] in vocabulary().given_names:
        yield [*surname, given], "reordered"
    yield [given[0], *surname], "initials"
    for formal in sorted(_nicknames().canonicals_of(given)):
        if vocabulary().given_names.get(formal, 0) > 2:
            yield [formal, *tokens[1:]], "nickname"
    if len(given) > 1 and vocabulary().given_names.get(given, 0) < 10:
        yield [given], "given"


def _of_thing(tokens: list[str], kind: str) -> Iterator[tuple[list[str], str]]:
    designators, key = _DESIGNATORS.get(kind, frozenset()), " ".join(tokens)
    if owned := split_owner(key):
        yield owned[1].split(), "owned"
    if members := members_of(owned[1] if owned else key):
        yield members.split(), "owned" if owned else "members"
    if tokens[-1] in designators:
        yield tokens[:-1], "designator"
    if tokens[0] in designators:
        yield tokens[2:] if tokens[1] == "of" else tokens[1:], "designator"
    content = [token for token in tokens if token not in FUNCTION_WORDS]
    initials = "".join(token[0] for token in content)
    if len(content) > 1 and initials not in tokens and all(token.isalpha() for token in tokens):
        yield [initials], "acronym"
        yield ["".join(token[0] for token in tokens if token != "the")], "acronym"
    if tokens.count("of") == 1 and 0 < (i := tokens.index("of")) < len(tokens) - 1:
        yield tokens[i + 1 :] + tokens[:i], "reordered"
    if kind == "place":  # West Virginia is not Virginia, nor Hudson Bay the Hudson
        return
    for cut in range(1, len(tokens)):
        head, tail = tokens[:cut], tokens[cut:]
        # A last letter numbers a name, as in Serie B.
        if cut not in (1, 2, len(tokens) - 1) or head[-1] in FUNCTION_WORDS or len(tail[-1]) == 1:
            continue
        # A whole name and a further noun name a part or an office: the Boston University Press.
        is_noun = tail[-1] in vocabulary().ordinary or tail[-1] in institutions().heads
        if cut == 1 or tail[0] in FUNCTION_WORDS or not is_noun:
            yield head, "start"
        region = gazetteer().places.get(" ".join(head))
        is_branch = region and region.is_region and len(tail) > 1  # the Iowa Democratic Party
        if not is_branch and FUNCTION_WORDS.isdisjoint([*head, tail[0]]):
            yield tail, "end"


@cache
def _nicknames() -> NickNamer:
    return NickNamer()


def sound_of(key: str) -> str:
    """A skeleton of consonants, which spelling variants share: Gaddafi, Gadhafi and Qaddafi."""
    plain = f"{key} ".replace("s ", " ").replace("ph", "f").translate(_SIMILAR_SOUNDS)
    return _DOUBLED.sub("", _SILENT.sub("", plain))


def spelling_match(key: str, other: str) -> str | None:
    """How two different keys of one sound relate, if they may be one name."""
    joined, other_joined = key.replace(" ", ""), other.replace(" ", "")
    if joined == other_joined:
        return "spacing"
    if min(len(key), len(other)) < 4:
        return None
    if f"{key} ".replace("s ", " ") == f"{other} ".replace("s ", " "):
        return "plural"
    words, other_words = key.split(), other.split()
    if len(words) != len(other_words):
        return None
    if not all(a == b or _respelled(a, b) for a, b in zip(words, other_words, strict=True)):
        return None
    if len(words) > 1 or _without_umlauts(key) == _without_umlauts(other):
        return "spelling"
    return "spelling_of_word" if Indel.normalized_similarity(key, other) >= 0.8 else None


@lru_cache(maxsize=1 << 14)
def _respelled(word: str, other: str) -> bool:
    if _without_variation(word) == _without_variation(other):
        return True
    known = vocabulary()
    if word in known.ordinary and other in known.ordinary:
        return False
    # A last vowel, or one in a short word, makes another name: Maria and Mario, Jan and Jon.
    if min(len(word), len(other)) < 5 or word[:-1] == other[:-1] or other.startswith(word):
        return False
    return not word.startswith(other) and Indel.normalized_similarity(word, other) >= 0.7


def _without_umlauts(word: str) -> str:
    return word.replace("ue", "u").replace("oe", "o").replace("ae", "a")


@lru_cache(maxsize=1 << 14)
def _without_variation(word: str) -> str:
    word = _without_umlauts(word)
    for written, plain in (("our", "or"), ("y", "i"), ("ph", "f")):
        word = word.replace(written, plain)
    return _DOUBLED.sub("", word)


def names_clash(key: str, other: str, people: bool) -> bool:
    """Whether two names can never be one entity's, whatever links them."""
    if key == other:
        return False
    numbers, other_numbers = numbers_in(key), numbers_in(other)
    if numbers != other_numbers:
        return True
    if people:
        return _people_clash(key.split(), other.split())
    if (owned := split_owner(key)) and (other_owned := split_owner(other)):
        return owned[0] != other_owned[0]
    places = gazetteer().places
    return key in places and other in places


@lru_cache(maxsize=1 << 14)
def shortening(short: str, long: str, kind: str) -> str | None:
    """How one name may stand for another in a text that has given the longer one. That allows more than
    `variants`, which must foresee the short form."""
    if short == long:
        return "same"
    if match := variants(long, kind).get(short):
        return match
    words, long_words = short.split(), long.split()
    if kind == "person" and len(words) > 1:
        is_like = len(words) <= len(long_words) and not _people_clash(words, long_words)
        if is_like and numbers_in(short) in ([], numbers_in(long)) and words[-1] in long_words:
            return "part" if set(words) < set(long_words) else "spelling"
    if len(words) < len(long_words) and {*words} - FUNCTION_WORDS <= {*long_words}:
        return "given" if kind == "person" and words == long_words[:1] else "part"
    if sound_of(short) == sound_of(long) and numbers_in(short) == numbers_in(long):
        return spelling_match(short, long)
    if len(words) == 1 and kind == "person" and len(long_words) > 1:
        return "spelling" if _respelled(short, long_words[-1]) else None
    return None


def abbreviates(acronym: str, key: str) -> bool:
    """Whether it has the name's first letter, and further letters of it in their order: NAFTA, AfD."""
    letters = iter(key)
    return acronym[0] == key[0] and all(letter in letters for letter in acronym)


def _people_clash(tokens: list[str], others: list[str]) -> bool:
    if len(GENERATIONS.intersection(tokens + others)) > 1:
        return True
    tokens, others = ([t for t in name if t not in _SKIPPED] for name in (tokens, others))
    if min(len(tokens), len(others)) < 2 or {*tokens} <= {*others} or {*others} <= {*tokens}:
        return False
    if "".join(tokens) == "".join(others):
        return False
    if not (_alike(tokens[0], others[0]) and _alike(tokens[-1], others[-1])):
        return tokens[0] not in RANKS and others[0] not in RANKS
    middle, other_middle = tokens[1:-1], others[1:-1]
    return bool(middle and other_middle) and not _alike(middle[0], other_middle[0])


def _alike(word: str, other: str) -> bool:
    if min(len(word), len(other)) <= 2:
        return word[0] == other[0]
    nicknames = _nicknames()
    return (
        word == other
        or _respelled(word, other)
        or other in nicknames.canonicals_of(word)
        or word in nicknames.canonicals_of(other)
    )
