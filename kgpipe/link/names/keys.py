"""A name's key, which is equal for all trivially different ways to write it, and its shape."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from cleanco.termdata import terms_by_type

from kgpipe.link.names.folding import fold
from kgpipe.link.names.lexicon import UNSEEN_RARITY, gazetteer, institutions, vocabulary

Shape = Literal[
    "place", "full", "bare", "acronym", "word", "words", "generic", "term", "description", "pronoun"
]

UNNAMED = ("description", "pronoun")  # shapes


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


TITLES = word_set(
    """mr mrs ms miss mx dr doctor prof professor sir dame lord lady madam rev reverend fr father rabbi imam
    hon president vice chancellor premier prime minister secretary senator sen governor gov rep
    representative congressman congresswoman mayor ambassador judge justice general gen colonel col major maj
    captain capt lieutenant lt sergeant sgt admiral adm commander chairman chairwoman coach former late"""
)
# These stay before a single name: Pope Francis is not just any Francis.
RANKS = word_set("king queen prince princess pope emperor empress sultan sheikh ayatollah cardinal bishop")
GENERATIONS = word_set("jr sr")
FUNCTION_WORDS = word_set("of the and for in on at to a an de la du des der fur und")
_HONOURS = word_set("phd md esq obe mbe cbe kbe qc kc mp mep")
_PRONOUNS = word_set(
    """i me my we us our you your he him his himself she her hers herself it its itself they them their
    themselves who whom whose which that this these those there here where"""
)
_AFTER_HEAD = word_set("of in at on for from with who that which to")
_LEADING = word_set("in at on near off from to into inside outside around of the a an his her their its")
_OPENING = word_set("In At On A An")
_CALENDAR = word_set(
    """monday tuesday wednesday thursday friday saturday sunday today yesterday tomorrow tonight morning
    afternoon evening night week weekend month year this last next early late earlier later january february
    march april may june july august september october november december jan feb aug sept oct nov dec"""
)
_PLAINLY_LEGAL = word_set("Inc Ltd Corp plc PLC LLC LLP GmbH AG S.A S.p.A N.V B.V Oyj")
_LEGAL_CAPITALS = word_set("SA AB NV BV ASA KG")
_CARDINALS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMERALS = {word: f"{value}" for value, word in enumerate(_CARDINALS.split(), 1)}
_NUMERALS |= {word: f"{value}th" for value, word in enumerate(_ORDINALS.split(), 1)}
_ROMAN = {
    "x" * tens + units: str(10 * tens + value)
    for tens in range(4)
    for value, units in enumerate(["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"])
    if tens or value
}
_SPELLED_OUT = {"st": "saint", "mt": "mount", "ft": "fort", "univ": "university", "dept": "department"}
_SPELLED_OUT |= {"intl": "international", "bros": "brothers", "junior": "jr", "senior": "sr"}
_SPELLED_OUT |= {"centre": "center", "theatre": "theater", "defence": "defense", "programme": "program"}
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_ADDRESS = re.compile(r"(?<=\w)(?:, ?|,? (?:in|near|between) (?:the )?)(?=[A-Z]).*")
_BRACKETED_ACRONYM = re.compile(r"(?<=\w) ?\( ?[A-Z][A-Z\d.]+ ?\)?$")
_SCORE = re.compile(r"\d[-–:]\d")
_WEEKDAY = re.compile("(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day")
_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"\d+(?:th\b)?|[+#]+")  # C++ and C# are numbered too, in their way
_AGE = re.compile(r", \d\d?$")
_INVERTED = re.compile(r"([A-Z][\w'-]+), ([A-Z][\w-]+(?: [A-Z][\w-]*\.?)?)")
_LONGEST_KEY = 200
_COMMON = 6  # a rarity


class Name(NamedTuple):
    key: str
    shape: Shape


@lru_cache(maxsize=1 << 16)
def read_name(surface: str, kind: str) -> Name:
    key = fold(surface)[:_LONGEST_KEY]
    if key in _PRONOUNS and (surface.islower() or (surface == key.title() and kind != "other")):
        return Name(key, "pronoun")
    if (core := core_of(surface, kind)) != surface:
        surface, key = core, fold(core)[:_LONGEST_KEY]
    tokens = key.split() or [key]
    if len(tokens) > 1 and tokens[0] == "the":
        del tokens[0]
    places, plain = gazetteer().places, " ".join(tokens)
    if kind != "person" and (place := places.get(plain) or places.get(plain.removeprefix("state of "))):
        return Name(place.key, "place")
    if head := _calendar_word(surface, tokens) if kind == "other" else _described_as(surface, tokens, kind):
        return Name(head, "description")
    tokens = _personal_name(surface, tokens) if kind == "person" else _without_legal_form(tokens, kind)
    key = " ".join(_standard_spelling(tokens, surface))
    if kind == "person":
        return Name(key, "full" if len(tokens) > 1 else "bare")
    if surface.islower() and kind == "other":
        return Name(key, "term")
    if len(tokens) > 1:
        return Name(key, "words")
    return Name(key, "acronym" if _looks_like_acronym(surface, key) else "word")


@lru_cache(maxsize=1 << 16)
def has_legal_form(surface: str, kind: str) -> bool:
    """Whether it names a company, whatever its type. Citroen S.A. does; Adelaide SA does not."""
    name, _, last = surface.rpartition(" ")
    is_legal = kind != "place" and not name.isupper() and last in _LEGAL_CAPITALS
    return bool(name) and (is_legal or last.rstrip(".") in _PLAINLY_LEGAL)


def numbers_in(key: str) -> list[str]:
    return sorted(_NUMBER.findall(key))


def address_in(surface: str) -> str:
    """The ", Ohio" of "Toledo, Ohio", which says where a place is and is no part of its name."""
    address = _ADDRESS.search(surface)
    return address[0] if address and fold(surface) not in gazetteer().places else ""


def core_of(surface: str, kind: str) -> str:
    """Without what a generous span adds to a name: "in the notorious Gulf of Aden (off Yemen)"."""
    surface = _BRACKETED_ACRONYM.sub("", surface)
    if kind == "place":
        surface = surface.removesuffix(address_in(surface))
    elif kind == "person":
        surface = _AGE.sub("", surface)
        if (inverted := _INVERTED.fullmatch(surface)) and _may_be_given(inverted[2]):  # "Curie, Marie"
            surface = f"{inverted[2]} {inverted[1]}"
    words = surface.split()
    if kind == "place" and len(words) > 1 and _WEEKDAY.fullmatch(words[-1]):
        words.pop()  # "met in Berlin Tuesday"
    while len(words) > 1 and (
        words[-1] in _LEADING or (kind == "organization" and _SCORE.fullmatch(words[-1]))
    ):
        words.pop()
    start = int(len(words) > 1 and words[0] in _OPENING and (kind == "place" or not surface.istitle()))
    while start < len(words) - 1 and words[start] in _LEADING:
        start += 1
    capital = next((i for i in range(start, len(words)) if not words[i].islower()), start)
    if kind != "other" and capital > start and not words[-1].islower():
        modifiers = words[start:capital]  # a shorter one may be a particle: "van", "al"
        if all(len(word) > 3 and word not in _AFTER_HEAD for word in modifiers):
            start = capital
    if kind == "person" and len(words) - start > 2 and _is_place_before_name(*words[start : start + 2]):
        start += 1
    return " ".join(words[start:])


def _may_be_given(written: str) -> bool:
    word = fold(written).split()[0]
    is_other = word in GENERATIONS or word in _HONOURS or word in _ROMAN or word in _SPELLED_OUT
    return _is_given_name(word) or not (is_other or written.isupper() or word in gazetteer().places)


def _is_place_before_name(word: str, following: str) -> bool:
    """As in "First Minister of Scotland Nicola Sturgeon", of which a model may take too much."""
    key = fold(word)
    is_place = key in gazetteer().places or key in gazetteer().demonyms
    return is_place and not _is_given_name(key) and _is_given_name(fold(following))


def _calendar_word(surface: str, tokens: list[str]) -> str | None:
    """A day such as "Friday night" or "today" is another in each story. Black Friday is a name."""
    if _CALENDAR.isdisjoint(tokens):
        return None
    capitalised = [fold(word) for word in surface.split() if word.istitle() and len(word) > 2]
    if not _CALENDAR.issuperset(set(capitalised) - {"the"}):
        return None
    day = next((token for token in tokens if token in _CALENDAR and token.endswith("day")), None)
    return day or (" ".join(tokens) if len(tokens) > 1 and _CALENDAR.issuperset(tokens) else None)


def _described_as(surface: str, tokens: list[str], kind: str) -> str | None:
    """The head of a phrase such as "the Texas company", which names nobody outside its own story."""
    end = next((i for i, token in enumerate(tokens) if i and token in _AFTER_HEAD), len(tokens))
    head, ordinary = tokens[end - 1], vocabulary().ordinary
    is_plain = len(head) > 2 and (head in ordinary or head.removesuffix("s") in ordinary)
    if kind == "person" and len(tokens) == 1:
        is_name = head in vocabulary().surnames or head in vocabulary().given_names
        if not is_name and (
            head in TITLES
            or surface.islower()
            or (is_plain and vocabulary().rarity.get(head, UNSEEN_RARITY) < _COMMON)
        ):
            return head
    if has_legal_form(surface, kind) or (kind == "organization" and _is_in_down_style(surface, head)):
        return None
    is_lower_case = head in _WORD.findall(surface) or surface.startswith(("a ", "an "))
    return head if is_plain and is_lower_case else None


def _is_in_down_style(surface: str, head: str) -> bool:
    """Many newspapers leave the noun of a body's name in lower case: the Labour party."""
    *modifiers, last = surface.removeprefix("the ").removeprefix("The ").split() or [""]
    is_body = last == head and head in institutions().heads
    return is_body and bool(modifiers) and all(word[0].isupper() for word in modifiers)


def _personal_name(surface: str, tokens: list[str]) -> list[str]:
    while len(tokens) > 2 and tokens[-1] in _HONOURS:
        tokens = tokens[:-1]
    # What stands before the last title describes the person: "German Chancellor Angela Merkel".
    for i in range(len(tokens) - 2, -1, -1):
        word, follows = tokens[i], tokens[i + 1 :]
        if follows[0] in FUNCTION_WORDS or follows[0] in GENERATIONS or follows[0] in _ROMAN:
            continue
        if word not in TITLES and not (word in RANKS and len(follows) > 1 and i == 0):
            continue
        if i and _is_given_name(tokens[i - 1]):
            continue
        # Between a word that may be a given name and a surname, a short title is a name: Ashok Sen Gupta.
        is_plain = len(word) > 5 or len(follows) > 1 or f"{word}." in surface.lower()
        if is_plain or not i or _describes(tokens[i - 1]):
            return follows
    return tokens


def _describes(word: str) -> bool:
    known = gazetteer()
    return word in vocabulary().ordinary or word in TITLES or word in known.places or word in known.demonyms


def _is_given_name(word: str) -> bool:
    return word in vocabulary().given_names and word not in gazetteer().demonyms


@cache
def legal_forms() -> frozenset[str]:
    forms = {fold(term) for terms in terms_by_type.values() for term in terms} | {"se", "pty"}
    # "Company" and its like can be half of a name, as in the Virginia Company.
    return frozenset(forms - {"company", "corporation", "private", "unlimited"})


def _without_legal_form(tokens: list[str], kind: str) -> list[str]:
    while kind != "place" and len(tokens) > 1 and tokens[-1] in legal_forms():
        rest = tokens[:-2] if tokens[-2] == "and" and len(tokens) > 2 else tokens[:-1]
        if " ".join(rest) in gazetteer().places or (kind != "organization" and len(tokens[-1]) < 3):
            break
        tokens = rest
    return tokens


def _standard_spelling(tokens: list[str], surface: str) -> list[str]:
    if len(tokens) == 1:
        return tokens
    spelled = []
    for i, token in enumerate(tokens):
        if token in _ROMAN and i and (len(token) > 1 or tokens[i + 1 : i + 2] in ([], ["of"])):
            token = _ROMAN[token] if token.upper() in surface else token
        elif ordinal := _ORDINAL.fullmatch(token):
            token = f"{ordinal[1]}th"
        spelled.append(_NUMERALS.get(token) or _SPELLED_OUT.get(token) or token.replace("isation", "ization"))
    return spelled


def _looks_like_acronym(surface: str, key: str) -> bool:
    if not (2 <= len(key) <= 7 and key.isalpha()):
        return False
    capitals = sum(map(str.isupper, surface.removeprefix("The ")))
    return capitals >= max(2, len(key) - 1) or (capitals == 0 and len(key) <= 4)
