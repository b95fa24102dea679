"""Traits: the few things about an entity that tell it from a namesake, such as its birth date or country.

They come from the model's relations, and from the phrases with which English introduces a name, since a
model misses many facts. The second kind is the more reliable.
"""

import re
from collections.abc import Iterator

from kgpipe.link.names.folding import fold
from kgpipe.link.names.keys import word_set
from kgpipe.link.names.lexicon import gazetteer, localities

Trait = tuple[str, str, float]  # slot, value, strength
STATED, INFERRED = 1.0, 0.5  # the latter if a model is sure of it, or the whole document suggests it
# The slots for names: of other things, of the same thing, and for one that it no longer bears.
APART, ALIAS, FORMER = "apart", "alias", "former"

FORMS = {
    noun: form
    for form, nouns in (
        ("settlement", "city town village capital commune borough suburb township hamlet settlement"),
        ("state", "country nation republic state province"),
        ("water", "river lake stream tributary sea ocean"),
        ("mountain", "mountain volcano peak"),
    )
    for noun in nouns.split()
}
SORTS = {
    "place": frozenset(FORMS) | word_set("county district region municipality port island"),
    "organization": word_set(
        """company firm corporation bank lender insurer manufacturer maker retailer airline club team band
        party university college school hospital agency charity organization organisation newspaper
        broadcaster publisher brewery union institute startup chain conglomerate business"""
    ),
}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = re.compile(rf"\b({'|'.join(_MONTHS)})", re.IGNORECASE)
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
_DAY = re.compile(r"\b(\d\d?)(?:st|nd|rd|th)?\b")
_ISO_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_DATE = r"(?:\d\d?(?:st|nd|rd|th)? )?(?:[A-Z][a-z]{2,8}\.? )?(?:\d\d?(?:st|nd|rd|th)?,? )?\d{4}\b"
_NAME = r"[A-Z][\w'-]*(?:\.[A-Z]\b\.?)*(?: [A-Z][\w'-]*)*"
_QUALIFIER = r"(?:central|(?:north|south|east|west)[a-z-]*|state|province|region|city|island) (?:of )?"
_PART = rf"(?:the )?(?:{_QUALIFIER}){{0,2}}"
_PLACES = rf"{_PART}{_NAME}(?:,? (?:in |of )?{_PART}{_NAME})*"

_SENTENCE_END = re.compile(r"(?<=[a-z\d)]{3})[.!?] (?!(?:It|He|She|The (?:company|firm|bank|club)) )")
_BRACKET = re.compile(r" ?\(([^()]*)\)")
_LIFE = re.compile(rf"({_DATE})[^–—\d-]*[–—-] ?({_DATE})")
_EVENT = re.compile(
    r"(?:^,? ?(?:who |which )?|(?:[.,;]|\band) (?:It |He |She |The \w+ )?)(?:was )?"
    rf"(born|b\.|died|founded|established|formed) (?:(?:in|at|by) {_PLACES}?,? )??(?:in |on )?({_DATE})"
)
_EVENT_SLOTS = {"born": "born", "b.": "born", "died": "died"}
_DEFINITION = re.compile(r"(?:,| is| was| are| were|, (?:who|which) (?:is|was)) (?:an?|the) ([^.;:()]*)")
_ROLE_END = re.compile(
    r",| (?:in|of|at|for|from|on|with|by|to|near|who|that|which|whose|where|based|located|situated|born"
    r"|headquartered|founded|known|best)\b"
)
_LOCATED = re.compile(rf"(?: (?:based|located|situated|headquartered))? (?:in|of|from) ({_PLACES})")
_SEAT = re.compile(
    r"(?:,| is| was|, which is)? (?:based|located|situated|headquartered|lies|has its headquarters)"
    rf" in ({_PLACES})"
)
_ADDRESS = re.compile(rf", ({_NAME})(?:, ({_NAME}))?(,? (?:and|or) (?:the )?[A-Z]|'s)?")
_OPENING = re.compile(r" ?[(,]| (?:is|was|are|were|died|based|located|situated|headquartered|lies|has|D)")
_NAMES = re.compile(_NAME)
_AGE = re.compile(r"(?:, (?:aged |now )?| \(| is )(\d\d)(?:,| years old|\)|\.(?!\d))")
_AGE_BEFORE = re.compile(r"(\d\d)-year-old")
_BASED = re.compile(rf"({_NAME})-based")
SEXES = {"mr": "male", "sir": "male", "lord": "male"}
SEXES |= dict.fromkeys(("mrs", "ms", "miss", "dame", "lady"), "female")


def read_date(text: str) -> str | None:
    """As much of YYYY-MM-DD as the text gives, so that a vaguer date is a prefix of a finer one."""
    if iso := _ISO_DATE.search(text):
        return iso[0]
    if not (year := _YEAR.search(text)):
        return None
    if not (month := _MONTH.search(text)):
        return year[0]
    day = _DAY.search(text)
    return f"{year[0]}-{_MONTHS.index(month[1].lower()) + 1:02}" + (f"-{int(day[1]):02}" if day else "")


def place_traits(key: str, strength: float) -> Iterator[Trait]:
    """What it says of something that it lies in, or comes from, this place."""
    if place := gazetteer().places.get(key) or gazetteer().demonyms.get(key):
        yield from (("country", country, strength) for country in place.countries)
        if place.is_region:
            yield "region", place.key, strength


def form_in_name(key: str) -> Iterator[Trait]:
    """Mexico City is a settlement, and the Atlantic Ocean is water."""
    if " " in key and (form := FORMS.get(last := key.rpartition(" ")[2]) or (last == "dc" and "settlement")):
        yield "form", form, STATED


def age_traits(before: list[str], after: str, year: int | None) -> Iterator[Trait]:
    """With the document's year, an age leaves two years of birth."""
    if age := _AGE.match(after) or _AGE_BEFORE.fullmatch("".join(before[-1:])):
        if year:
            yield from (("born", str(year - int(age[1]) - less), STATED) for less in (0, 1))
        else:
            yield "age", age[1], STATED


def seat_traits(before: list[str]) -> Iterator[Trait]:
    """Reads "Auckland-based"."""
    if before and before[-1].endswith("-based") and (based := _BASED.search(" ".join(before[-3:]))):
        yield from _within(based[1].removeprefix("The "))


def stated_traits(title: str, after: str, kind: str, is_known_place: bool) -> Iterator[Trait]:
    """`title` is the word that leads a mention, and `after` the tidied text that follows it."""
    if kind == "person" and title in SEXES:
        yield "sex", SEXES[title], STATED
    if not _OPENING.match(after):  # as with most mentions
        return
    if end := _SENTENCE_END.search(after):
        after = after[: end.start()]
    if age := _AGE.match(after):
        after = after[age.end(1) :].removeprefix(")")
    if bracket := _BRACKET.match(after):
        after = after[bracket.end() :]
        yield from _dates(bracket[1])
        if kind == "person" and (life := _LIFE.search(bracket[1])):
            yield from _life_span(*map(read_date, life.groups()))
    if definition := _DEFINITION.match(after):
        traits = list(_defined(definition[1], after[definition.start(1) :], kind))
        # In "According to Smith, the company in..." the phrase is no apposition.
        if not after.startswith(", the ") or ("sort", kind, STATED) in traits:
            yield from traits
    elif seat := _SEAT.match(after):
        if kind != "person":
            yield from _within(seat[1])
    elif kind == "place" and after.startswith((", D.C", ", DC", " D.C", " DC")):
        yield "form", "settlement", STATED
    elif kind == "place" and not is_known_place and (address := _ADDRESS.match(after)):
        yield from _addressed(address)
    if definition or after.startswith((" was ", " died ", ", ")):
        yield from _dates(after)


def _dates(text: str) -> Iterator[Trait]:
    for event in _EVENT.finditer(text):
        if date := read_date(event[2]):
            yield _EVENT_SLOTS.get(event[1], "founded"), date, STATED


def _life_span(born: str | None, died: str | None) -> Iterator[Trait]:
    # A shorter span is more often a reign or a term of office.
    if born and died and (int(died[:4]) - int(born[:4]) > 30 or len(born) > 4):
        yield "born", born, STATED
        yield "died", died, STATED


def _defined(phrase: str, rest: str, kind: str) -> Iterator[Trait]:
    """Reads "Nigerian banker" or "city in Lamar County, Texas"."""
    end = _ROLE_END.search(phrase)
    role = phrase[: end.start()] if end else phrase
    heads = [part.split()[-1] for part in role.split(" and ") if part.strip()]
    heads = [head for head in heads if head.islower()]
    if not heads or len(role.split()) > 8 or "'s " in role:
        return
    sort = next((sort for sort, nouns in SORTS.items() if heads[0] in nouns), None)
    yield from (("role", head, STATED) for head in heads)
    if kind == "person" and sort is None:
        sort = "person"
    elif sort is None:
        return
    yield "sort", sort, STATED
    yield from (("form", FORMS[head], STATED) for head in heads if head in FORMS)
    for name in _NAMES.findall(role):
        if (key := fold(name.removesuffix("-based"))) in gazetteer().demonyms:
            yield from place_traits(key, STATED)
        elif sort == "organization" and (key in localities() or key in gazetteer().places):
            yield from _within(name.removesuffix("-based"))  # "the Halifax lender"
    if rest.startswith((" founded ", " established "), len(role)):
        yield from _dates(rest[len(role) :])
    located = _LOCATED.match(rest, len(role))
    if located and (sort != "person" or located[0].startswith(" from")):
        yield from _within(located[1])


def _within(places: str) -> Iterator[Trait]:
    keys = [fold(name) for name in _NAMES.findall(places)]
    # The last name is the widest, and settles which Georgia is meant.
    known = [key for key in keys if key in gazetteer().places]
    countries = (
        {value for slot, value, _ in place_traits(known[-1], STATED) if slot == "country"} if known else ()
    )
    for key in keys:
        if key not in known:
            yield "within", key, STATED
            # The table may lack a namesake, so its word counts for less.
            yield from (("country", t.country, INFERRED) for t in localities().get(key, ()) if not known)
        yield from (t for t in place_traits(key, STATED) if t[0] != "country" or t[1] in countries)


def _addressed(address: re.Match[str]) -> Iterator[Trait]:
    """Reads "Paris, Texas", but not the list "Paris, Spain and Italy"."""
    places = [gazetteer().places.get(fold(name)) for name in address.group(1, 2) if name]
    inner, outer = places[0], places[-1]
    if address[3] or inner is None or outer is None:
        return
    if len(places) == 2 and outer.key not in inner.countries:
        return
    yield from _within(address[0])
