"""Whether a hyphen at the end of a line belongs to its word: Leeds-based, but Manchester."""

import re
from functools import lru_cache
from itertools import pairwise

# What English adds to a name, besides participles.
_AFTER_NAMES = frozenset(
    {"born", "built", "led", "made", "held", "run", "era", "style", "like", "wide", "area"}
)
# These are words too, but mostly parts of one.
_PREFIXES = frozenset("back counter down fore inter out over pre pro sub super under with".split())  # noqa: SIM905
_SUFFIXES = frozenset("able age ally ant hood king less ping ring ship sing ted ting ward".split())  # noqa: SIM905
# A Korean given name is two syllables, with a hyphen and no second capital.
_SYLLABLE = r"(?:[bcdghjkmnprstwy]h?)?[wy]?(?:ae|e[ouie]|oo|oung|[aeiou])(?:ng|[klmnp])?"
_KOREAN_GIVEN_NAME = re.compile(rf"(?i){_SYLLABLE}-{_SYLLABLE}")
_KOREAN_SURNAME = re.compile(r"\b(?:Kim|Lee|Park|Choi|Chung|Jung|Kang|Cho|Yoon|Jang|Lim|Han|Shin|Moon|Ban)\b")
_CUT_ADDRESS = re.compile(r"\W?(?:https?:|www\.)(?:\S*[/._=?&-])?\Z")
_TAIL = 40  # characters


class LineJoiner:
    """Goes by how the document spells the word elsewhere, and else by a lexicon."""

    def __init__(self, lines: list[str]) -> None:
        text = "\n".join(lines).lower()
        self._spellings = {*re.findall(r"\w++", text), *re.findall(r"\b(?=(\w++-\w+))", text)}

    def join(self, lines: list[str]) -> str:
        pieces = []
        for line, following in pairwise(lines):
            if _CUT_ADDRESS.match(line.rpartition(" ")[2]) and not following[0].isupper():
                pieces.append(line)
            elif line[-1] not in "-‐\xad–—" or not line[-2:-1].strip():
                pieces.append(line + " ")
            elif line[-1] in "–—" or (
                line[-1] != "\xad" and self._is_compound(line[-_TAIL:-1], following[:_TAIL])
            ):
                pieces.append(line + " " * bool(re.match(r"(?:and|or) ", following)))
            else:
                pieces.append(line[:-1])
        return "".join([*pieces, lines[-1]])

    def _is_compound(self, before: str, after: str) -> bool:
        first, second = re.split(r"\W", before)[-1], re.split(r"\W", after)[0]
        whole = (first + second).lower()
        if not (first + second).isalpha() or not first or not second:
            return True
        if (f"{first}-{second}".lower() in self._spellings) != (whole in self._spellings):
            return whole not in self._spellings
        if second[0].isupper() and not (first + second).isupper():
            return first not in ("Mc", "Mac")
        if _forms(whole) or len(first) < 2:
            return len(first) < 2
        is_in_chain = before.endswith(f"-{first}") or after.startswith(f"{second}-")  # as stop-the-world
        if is_in_chain and {first, second} <= self._spellings:
            return True
        if second in ("and", "or") and _forms(first.lower()) and first.islower():
            return True
        if first.istitle():
            near = [*before.split()[-2:-1], *after.split()[1:2]]
            if _KOREAN_GIVEN_NAME.fullmatch(f"{first}-{second}") and any(map(_KOREAN_SURNAME.match, near)):
                return True
            is_participle = len(second) > 4 and second.endswith(("ed", "ing")) and "VERB" in _forms(second)
            if is_participle or second in _AFTER_NAMES:
                return first.lower() not in _PREFIXES
            return False
        are_words = min(len(first), len(second)) > 2 and _forms(first.lower()) and _forms(second.lower())
        return bool(are_words) and first not in _PREFIXES and second not in _SUFFIXES


@lru_cache(maxsize=1 << 14)
def _forms(word: str) -> frozenset[str]:
    """The parts of speech that an English word can be; none for any other string."""
    from lemminflect import getAllLemmas

    return frozenset(getAllLemmas(word))
