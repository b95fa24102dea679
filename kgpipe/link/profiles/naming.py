"""Which of a cluster's mentions is its name, and whose name a cluster without one takes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from kgpipe.link.names.folding import fold, tidy
from kgpipe.link.names.institutions import is_generic
from kgpipe.link.names.keys import UNNAMED, Name, has_legal_form, read_name
from kgpipe.link.names.lexicon import gazetteer
from kgpipe.link.names.variants import abbreviates, shortening, variants
from kgpipe.link.profiles.demonyms import country_of_people, is_demonym, is_taken_for_country, means_country
from kgpipe.records import Mention, Relation
from kgpipe.schema import Schema

_FORMS = 8
_PLURAL_PRONOUNS = frozenset({"they", "them", "their", "themselves", "we", "us", "our"})
_RELATIVE_PRONOUNS = frozenset({"who", "whom", "whose", "which", "that"})
_BEFORE_NAME = re.compile(r",?\s*")
_AFTER_NAME = re.compile(r",\s+(?:(?:the|an?)\s+)?(?:[\w-]+\s+){0,2}")
_PLURAL_ENDINGS = ("s", "people", "men", "children")
_LONGEST_GAP = 60


class Naming(NamedTuple):
    kind: str
    main: Name
    forms: tuple[tuple[str, str], ...]  # each way in which it is written, with its key; the main name first


def name_cluster(text: str, mentions: list[Mention], incoming: list[Relation], schema: Schema) -> Naming:
    kind = schema.types[mentions[0].type].kind
    counts: dict[str, int] = {}
    for mention in mentions:
        surface = tidy(mention.text)
        counts[surface] = counts.get(surface, 0) + 1
    if kind != "organization" and any(has_legal_form(surface, kind) for surface in counts):
        kind = "organization"
    names = {surface: read_name(_without_year(surface, kind), kind) for surface in counts}
    demonyms = [s for s, name in names.items() if name.key in gazetteer().demonyms and is_demonym(s)]
    if demonyms and kind != "person":
        if len(demonyms) < len(counts) or means_country(text, mentions, incoming, schema):
            names |= {surface: Name(gazetteer().demonyms[fold(surface)].key, "place") for surface in demonyms}
        else:
            kind = "other"
    peoples = {surface: country for surface in counts if (country := country_of_people(surface))}
    if peoples and kind != "person" and is_taken_for_country(incoming, schema):
        names |= {surface: Name(country.key, "place") for surface, country in peoples.items()}
        demonyms += peoples
    ranked = list(counts) if len(counts) == 1 else _main_name_first(counts, names, demonyms, kind)
    main = names[ranked[0]]
    if main.shape == "acronym":  # spelled out in lower case, it is no firm's initials
        spelled = (s for s in ranked if s.islower() and " " in s and abbreviates(main.key, fold(s)))
        if surface := next(spelled, ""):
            main = names[surface] = Name(fold(surface), "term")
            ranked.sort(key=surface.__ne__)
    if main.shape in ("word", "words") and kind in ("organization", "other") and is_generic(main.key):
        main = Name(main.key, "generic")
    forms = tuple([(surface, names[surface].key) for surface in ranked[:_FORMS]])
    return Naming("place" if main.shape == "place" and kind == "other" else kind, main, forms)


def _without_year(surface: str, kind: str) -> str:
    """A known place cut from an event's name, as in "the 2014 Brazil World Cup", is still that place."""
    year, _, rest = surface.partition(" ")
    return rest if kind == "place" and year.isdigit() and fold(rest) in gazetteer().places else surface


def _main_name_first(
    counts: dict[str, int], names: dict[str, Name], demonyms: list[str], kind: str
) -> list[str]:
    """That is the commonest name, or a longer one that it is short for."""
    first_words = set(names[next(iter(counts))].key.split())

    def rank(surface: str) -> tuple:
        # Of two equally common names, the longer has often taken in a stray word, unless it is a firm's.
        is_padded = kind == "person" or (kind == "place" and surface.rpartition(" ")[0] in counts)
        length = len(surface) if is_padded else -len(surface)
        is_aside = first_words.isdisjoint(names[surface].key.split())  # a nickname, or another script
        return names[surface].shape in UNNAMED, surface in demonyms, -counts[surface], is_aside, length

    ranked = sorted(counts, key=rank)
    main = ranked[0]
    for surface in ranked[1 : 2 * _FORMS]:
        (key, shape), (main_key, main_shape) = names[surface], names[main]
        if main_shape == "place" and kind == "place":
            break
        match = variants(key, kind).get(main_key)
        if main_shape == "bare" and shape == "full":
            match = match or shortening(main_key, key, kind)
        if match in ("start", "end") and (main_shape == "full" or counts[main] > 2 * counts[surface]):
            continue
        if shape not in UNNAMED and (match or (main_shape == "acronym" and shape == "words")):
            main = surface
    return [main, *(surface for surface in ranked if surface != main)]


def borrow_names(text: str, mentions: Sequence[Mention], namings: Mapping[int, Naming]) -> dict[int, Naming]:
    """For clusters of descriptions or pronouns alone, which a model that tags them may leave unresolved.

    "Coach" in "coach Maurice Cheeks" takes that name throughout the document, and a pronoun the name of its
    antecedent. `mentions` are those of the clusters in `namings`, in order.
    """
    if not any(naming.main.shape in UNNAMED for naming in namings.values()):
        return {}
    described = _appositions(text, mentions, namings)
    borrowed: dict[int, Naming] = {}
    antecedents: dict[tuple[str, bool], Name] = {}
    previous = None
    for mention in mentions:
        kind, own, forms = namings[mention.cluster]
        is_plural = kind == "person" and _is_plural(own, forms[0][0])
        name = own
        if own.shape == "description":
            name = described.get(own.key, own)
        elif own.shape == "pronoun":
            adjacent = previous if own.key in _RELATIVE_PRONOUNS else None
            name = adjacent or antecedents.get((kind, is_plural), own)
        if name != own:
            borrowed[mention.cluster] = Naming(kind, name, tuple((surface, name.key) for surface, _ in forms))
        if name.shape != "pronoun":
            known = antecedents.get((kind, is_plural))
            if name.shape != "description" or known is None or known.shape == "description":
                antecedents[kind, is_plural] = name
            previous = name
    return borrowed


def _is_plural(name: Name, surface: str) -> bool:
    if name.shape == "pronoun":
        return name.key in _PLURAL_PRONOUNS
    return name.shape == "description" and surface.endswith(_PLURAL_ENDINGS)


def _appositions(text: str, mentions: Sequence[Mention], namings: Mapping[int, Naming]) -> dict[str, Name]:
    """The name that each description stands next to, where that is always the same one."""
    beside: dict[str, Counter[Name]] = {}
    for left, right in pairwise(mentions):
        first, second = namings[left.cluster], namings[right.cluster]
        if (
            first.kind != second.kind
            or first.kind == "place"
            or not 0 <= right.start - left.end <= _LONGEST_GAP
        ):
            continue
        for description, name, gap in ((first, second, _BEFORE_NAME), (second, first, _AFTER_NAME)):
            is_pair = description.main.shape == "description" and name.main.shape not in UNNAMED
            if is_pair and gap.fullmatch(text, left.end, right.start):
                beside.setdefault(description.main.key, Counter())[name.main] += 1
    return {key: next(iter(names)) for key, names in beside.items() if len(names) == 1}
