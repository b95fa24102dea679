"""What speaks for and against a candidate being a catalogue's entry: log odds, each with its reason."""

from collections.abc import Iterable, Iterator
from math import log

from kgpipe.link.catalogue.bearers import known_bearers
from kgpipe.link.catalogue.lookup import ALIAS, INITIALS, PART, Filed, without_company
from kgpipe.link.matching.candidates import Candidate
from kgpipe.link.names.descriptions import head_noun, places_named, towns_named
from kgpipe.link.names.folding import fold
from kgpipe.link.names.keys import has_legal_form, word_set
from kgpipe.link.names.lexicon import UNSEEN_RARITY, gazetteer, is_ordinary, localities, trades, vocabulary
from kgpipe.link.profiles.surroundings import words_of
from kgpipe.link.profiles.traits import FORMS, STATED

Clue = tuple[float, str]

_VAGUE = word_set(
    """company firm corporation business organization organisation group multinational based headquartered
    customer client supplier vendor partner account employee person people maker manufacturer producer
    provider operator service services products"""
)
_LEAST_RARITY = 3
_STEM = 5  # letters
_USUAL_POPULARITY = 1000


def clues(filed: Filed, candidate: Candidate, is_main: bool, written: Iterable[str]) -> list[Clue]:
    """`written` has the candidate's names as its documents spell them."""
    # "Grace and Company" is no other name than "Grace & Co.", though a public list may have Grace itself.
    is_main |= filed.entry.popularity is None and filed.key == without_company(candidate.key)
    found = [*_of_name(filed, candidate, is_main, set(map(fold, written))), *_of_kind(filed, candidate)]
    if (popularity := filed.entry.popularity) is not None:
        fame = min(0.6 * log((popularity + 30) / _USUAL_POPULARITY), 3.0)
        found.append((fame, "it is well known" if fame > 0 else "it is little known"))
    if filed.entry.description:
        found += _of_description(filed, candidate, is_main)
    return found


def _of_name(filed: Filed, candidate: Candidate, is_main: bool, written: set[str]) -> Iterator[Clue]:
    key, entry, known = filed.key, filed.entry, vocabulary()
    yield 1.5, f"the text has its {filed.match}" if filed.match != PART else "the text has part of its name"
    is_in_full = fold(entry.name) in written and has_legal_form(entry.name, filed.kind)
    if is_in_full:
        yield 2.0, "with its legal form"
    elif candidate.shape == "generic" and is_main:
        yield -4.5, "many bodies bear that name"
    elif candidate.shape in ("description", "term"):
        yield (-0.5 if entry.popularity is None else -8.0), "those are common words"
    elif candidate.shape == "place":
        yield 1.0, "it is a country's or a region's"
    elif candidate.shape == "bare":
        yield (
            (-3.5 if key in known.surnames or key in known.given_names else -1.0),
            "one word is no full name",
        )
    elif " " not in key and (len(key) <= 3 or is_ordinary(key)):
        yield -1.5, "many things bear that name"
    elif candidate.kind == "person" and entry.popularity is not None:
        yield -0.4 * log(1 + known.surnames.get(key.rpartition(" ")[2], 0)), "many share the surname"
    if filed.match == INITIALS:
        yield (-1.0 if candidate.shape == "acronym" else -8.0), "another firm may share those initials"
    elif filed.match == PART:
        yield -1.0, "another firm may share that part"
    elif filed.match == ALIAS and entry.popularity is not None:  # a public list has aliases of every sort
        is_like = candidate.shape in ("acronym", "place") or set(key.split()) & set(fold(entry.name).split())
        yield (-0.7 if is_like else -3.0), "it is only an alias"
    if not is_main:
        yield -0.7, "the text's main name differs"


def _of_kind(filed: Filed, candidate: Candidate) -> Iterator[Clue]:
    kinds = {filed.kind, candidate.kind}
    if not filed.kind:
        return
    if len(kinds) == 1:
        yield 0.7 * (filed.kind != "person"), "the types agree"
    elif kinds == {"person", "place"} or candidate.shape == "place":
        yield -8.0, "the types differ"
    elif candidate.kind == "other" or (" " in filed.key and filed.kind != "other"):
        yield -1.0, "the types differ"  # but the model may have mistaken it
    else:
        yield (-3.0 if " " in filed.key else -5.0), "the types differ"


def _of_description(filed: Filed, candidate: Candidate, is_main: bool) -> Iterator[Clue]:
    description, traits = filed.entry.description, candidate.prominent_traits
    head, where = head_noun(description), list(_of_places(filed, candidate))
    yield from where
    if candidate.kind == "place":
        if head in FORMS and "form" in traits:
            is_same = FORMS[head] == max(traits["form"], key=traits["form"].__getitem__)
            yield (1.0, f"both are a {head}") if is_same else (-4.0, f"the text's is no {head}")
        return
    context, described = candidate.context, _telling_words(description, filed.key)
    roles = {role for role in traits.get("role", ()) if role not in _VAGUE}
    around = " ".join(
        [*roles, *traits.get("employer", ()), *context.neighbours, *context.words, *context.topic]
    )
    if shared := sorted(described[stem] for stem in described.keys() & {w[:_STEM] for w in around.split()}):
        support = sum(rarity for rarity, _ in shared) / UNSEEN_RARITY
        yield 2 * min(support, 1.5), f"its documents speak of “{shared[-1][1]}”, as its description does"
    elif candidate.kind == "organization" and (word := _word_of_trade(description, around)):
        yield 0.5, f"its documents speak of “{word}”, which fits its description"
    elif candidate.kind == "organization" and _is_known_bearer(filed):
        yield 0.5, "a well-known bearer of the name fits its description"
    elif described and not any(weight > 1 for weight, _ in where):
        yield _cost_of_silence(filed, candidate, is_main), "nothing in its documents fits the description"
        if roles and head not in _VAGUE:
            yield -1.0, f"the text calls it {min(roles)}, not {head}"


def _telling_words(description: str, key: str) -> dict[str, tuple[int, str]]:
    """By stem, each with its rarity."""
    known = gazetteer()
    return {
        word[:_STEM]: (rarity, word)
        for word in words_of(description)
        if (rarity := vocabulary().rarity.get(word, UNSEEN_RARITY)) >= _LEAST_RARITY
        if not (word in _VAGUE or word in known.places or word in known.demonyms or word in key.split())
    }


def _is_known_bearer(filed: Filed) -> bool:
    """Whether a private list describes its entry as Wikidata does a bearer of the name."""
    if filed.entry.popularity is not None:
        return False
    ours, theirs = filed.entry.description, " ".join(known_bearers(filed.key))
    shared = _telling_words(ours, filed.key).keys() & _telling_words(theirs, filed.key).keys()
    return bool(shared or _word_of_trade(ours, " ".join(words_of(theirs))))


def _cost_of_silence(filed: Filed, candidate: Candidate, is_main: bool) -> float:
    """Of documents that bear out nothing of a description: the more, the likelier a namesake is."""
    key = filed.key
    if candidate.kind != "organization":
        return -2.2
    is_shared = is_ordinary(key) or filed.match in (PART, INITIALS) or not is_main
    if filed.entry.popularity is None:
        # One document may name a firm in passing, but several would have told what it does.
        if candidate.size > 1 and (is_shared or " " not in key):
            return -3.0
        if " " not in key and (key in vocabulary().rarity or known_bearers(key)):
            return -3.0
    return -2.2 if is_shared else -1.2


def _word_of_trade(description: str, around: str) -> str | None:
    """One from the description's line of business: "chips", for a maker of semiconductors."""
    described = {trades()[word] for word in words_of(description) if word in trades()}
    return min((word for word in around.split() if trades().get(word) in described), default=None)


def _of_places(filed: Filed, candidate: Candidate) -> Iterator[Clue]:
    description, traits = filed.entry.description, candidate.prominent_traits
    named, towns = places_named(description), towns_named(description)
    # Georgia in a description may be either.
    countries = {country for place in named for country in place.countries} or {t.country for t in towns}
    if candidate.shape == "place":
        if head_noun(description) == "country" or "sovereign" in description:
            countries = {filed.key}
        if "country" not in traits:
            return
    regions = {place.key for place in named if place.is_region}
    if regions and candidate.kind == "place" and (own := _firm(traits.get("region", {}))):
        yield (-4.0, "it lies in another region") if own.isdisjoint(regions) else (2.0, "the regions agree")
    if not countries:
        return
    stated = _firm(traits.get("country", {})) | _firm(traits.get("owner", {})) & gazetteer().places.keys()
    guessed = {
        value for slot in ("country", "owner", "locality", "setting") for value in traits.get(slot, ())
    }
    for key in candidate.context.neighbours:
        guessed.update(place.countries if (place := gazetteer().places.get(key)) else ())
        guessed.update(town.country for town in localities().get(key, ())[:1])
    if stated & countries:
        yield (2.0 if candidate.kind == "place" else 1.0), "the countries agree"
    elif stated:
        yield (-7.0 if candidate.kind == "place" else -3.0), "the text puts it in another country"
    elif guessed & countries:
        yield 0.7, "its documents name that country"
    elif guessed:
        yield (-1.5 if candidate.kind == "place" else -1.2), "its documents name only other countries"


def _firm(strengths: dict[str, float]) -> set[str]:
    return {value for value, strength in strengths.items() if strength >= STATED}
