"""A profile: all that linking needs to know of one cluster of one document."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kgpipe.link.names.folding import tidy
from kgpipe.link.names.keys import Name, address_in
from kgpipe.link.names.lexicon import gazetteer
from kgpipe.link.profiles import surroundings
from kgpipe.link.profiles.demonyms import is_demonym
from kgpipe.link.profiles.naming import borrow_names, name_cluster
from kgpipe.link.profiles.traits import APART, STATED, Trait, place_traits, read_date, stated_traits
from kgpipe.records import Extraction, Mention, Relation
from kgpipe.schema import Schema

_MENTIONS_READ = 3
_NEIGHBOURS = 6
_LEAST_CONFIDENCE = 0.4
_INFERRED = 0.5  # the strength of a trait that the model is sure of


Strengths = dict[tuple[str, str], float]  # of traits, by slot and value


class Profile(NamedTuple):
    doc_id: str
    cluster: int
    type: str
    kind: str
    key: str  # of the main name
    shape: str
    forms: tuple[tuple[str, str], ...]  # each way in which it is written, with its key; the main name first
    traits: tuple[Trait, ...] = ()
    # Joined strings, because they are shuffled often and read seldom.
    neighbours: str = ""  # the keys of related and adjacent entities, between "|"
    words: str = ""
    topic: str = ""

    @property
    def name(self) -> str:
        return self.forms[0][0]


def profile_document(doc_id: str, text: str, extraction: Extraction, schema: Schema) -> list[Profile]:
    """One profile for each cluster that is not a date or a number."""
    document = _Document(text, extraction, schema)
    topic = surroundings.topic_of(text) if document.namings else ""
    return [document.profile(doc_id, cluster, topic) for cluster in document.namings]


class _Document:
    def __init__(self, text: str, extraction: Extraction, schema: Schema) -> None:
        self.text, self.schema = text, schema
        self.mentions: dict[int, list[Mention]] = defaultdict(list)
        self.outgoing: dict[int, list[Relation]] = defaultdict(list)
        self.incoming: dict[int, list[Relation]] = defaultdict(list)
        for mention in extraction.mentions:
            self.mentions[mention.cluster].append(mention)
        for relation in extraction.relations:
            self.outgoing[relation.subject_cluster].append(relation)
            self.incoming[relation.object_cluster].append(relation)
        self.namings = {
            cluster: name_cluster(text, mentions, self.incoming[cluster], schema)
            for cluster, mentions in self.mentions.items()
            if not schema.types[mentions[0].type].is_literal
        }
        linked = [mention for mention in extraction.mentions if mention.cluster in self.namings]
        self.namings |= borrow_names(text, linked, self.namings)
        self.sequence = [mention.cluster for mention in linked]
        self.positions: dict[int, list[int]] = defaultdict(list)
        for position, cluster in enumerate(self.sequence):
            self.positions[cluster].append(position)
        self.setting = self._setting()

    def profile(self, doc_id: str, cluster: int, topic: str) -> Profile:
        kind, main, forms = self.namings[cluster]
        # A country's name is in most documents, and needs no support.
        is_plain = main.shape == "place" and not gazetteer().places[main.key].is_region
        strengths = (
            {} if is_plain else {(slot, value): s for slot, value, s in self._inferred_traits(cluster)}
        )
        nearby: list[str] = []
        for mention in self.mentions[cluster][:_MENTIONS_READ]:
            before = [] if is_plain else surroundings.preceding(self.text, mention.start)
            after = surroundings.following(self.text, mention.end)
            nearby += before + surroundings.first_words(after)
            for slot, value, strength in self._stated_traits(cluster, mention, before, after):
                strengths[slot, value] = strength
        if main.shape == "place":
            main, strengths = _of_known_place(main, strengths)
            forms = ((forms[0][0], main.key), *forms[1:])
            if is_plain and main.shape == "place":
                traits = tuple(sorted((*trait, strength) for trait, strength in strengths.items()))
                return Profile(doc_id, cluster, self.mentions[cluster][0].type, kind, *main, forms, traits)
        sorts = [value for slot, value in strengths if slot == "sort"]
        return Profile(
            doc_id,
            cluster,
            self.mentions[cluster][0].type,
            sorts[0] if len(sorts) == 1 else kind,
            main.key,
            main.shape,
            forms,
            (
                *sorted((slot, value, strength) for (slot, value), strength in strengths.items()),
                *self._told_apart(cluster),
                *self.setting,
            ),
            "|".join(self._neighbours(cluster)),
            surroundings.rarest(nearby, main.key),
            topic,
        )

    def _setting(self) -> list[Trait]:
        """The countries that the document is mostly about."""
        countries: Counter[str] = Counter()
        for cluster, naming in self.namings.items():
            if naming.main.shape == "place":
                for country in gazetteer().places[naming.main.key].countries:
                    countries[country] += len(self.mentions[cluster])
        return [("setting", country, _INFERRED) for country, _ in countries.most_common(2)]

    def _stated_traits(
        self, cluster: int, mention: Mention, before: list[str], after: str
    ) -> Iterator[Trait]:
        kind, main, _ = self.namings[cluster]
        is_known_place = main.shape == "place"
        if is_known_place and is_demonym(mention.text):
            return
        if kind == "place":
            after = address_in(tidy(mention.text)) + after
        title = ""
        if kind == "person":
            own = mention.text.split()
            title = (own[0] if len(own) > 1 and main.shape == "bare" else "".join(before[-1:])).lower()
        yield from stated_traits(title.rstrip("."), after, kind, is_known_place)

    def _inferred_traits(self, cluster: int) -> Iterator[Trait]:
        for relation in sorted(self.outgoing[cluster], key=lambda relation: relation.confidence):
            if relation.confidence < _LEAST_CONFIDENCE:
                continue
            described = self.schema.relations[relation.predicate]
            strength = round(_INFERRED * relation.confidence, 2)
            naming = self.namings.get(relation.object_cluster)
            if naming and described.country_object:
                yield from place_traits(naming.main.key, strength)
            elif naming and described.single_valued and naming.main.shape != "place":
                slot = "origin" if naming.kind == "place" else "value"
                yield f"{slot} {relation.predicate}", naming.main.key, strength
            elif described.single_valued and not naming:
                literal = self.mentions[relation.object_cluster][0]
                if self.schema.types[literal.type].kind == "time" and (date := read_date(literal.text)):
                    yield f"date {relation.predicate}", date, strength

    def _told_apart(self, cluster: int) -> list[Trait]:
        """Like names that the model relates to this one, as in "Lake Inari lies in Inari"."""
        key = self.namings[cluster].main.key
        words = set(key.split())
        strengths: dict[str, float] = {}
        for relation in (*self.outgoing[cluster], *self.incoming[cluster]):
            ends = relation.subject_cluster, relation.object_cluster
            naming = self.namings.get(ends[ends[0] == cluster])
            if naming and relation.confidence >= _LEAST_CONFIDENCE:
                other = naming.main.key
                if other != key and not words.isdisjoint(other.split()):
                    strengths[other] = max(strengths.get(other, 0.0), relation.confidence)
        return [(APART, *told) for told in sorted(strengths.items())[:_NEIGHBOURS]]

    def _neighbours(self, cluster: int) -> list[str]:
        related = [r.object_cluster for r in self.outgoing[cluster] if r.confidence >= _LEAST_CONFIDENCE]
        related += [r.subject_cluster for r in self.incoming[cluster] if r.confidence >= _LEAST_CONFIDENCE]
        adjacent = [
            self.sequence[position + step]
            for step in (1, -1, 2, -2)
            for position in self.positions[cluster][:_MENTIONS_READ]
            if 0 <= position + step < len(self.sequence)
        ]
        clusters = related[:_NEIGHBOURS] + adjacent
        keys = dict.fromkeys([self.namings[other].main.key for other in clusters if other in self.namings])
        keys.pop(self.namings[cluster].main.key, None)
        return list(keys)[:_NEIGHBOURS]


def _of_known_place(name: Name, strengths: Strengths) -> tuple[Name, Strengths]:
    """The gazetteer knows better than a model where a country or state lies, unless a namesake is meant."""
    place = gazetteer().places[name.key]
    countries = {value: strength for (slot, value), strength in strengths.items() if slot == "country"}
    kept = {trait: strength for trait, strength in strengths.items() if trait[0] == "form"}
    regions = sorted(value for (slot, value), s in strengths.items() if slot == "region" and s == STATED)
    if ("form", "settlement") in kept and regions and name.key not in regions:  # Lebanon, Ohio
        return Name(f"{name.key} {regions[0]}", "words"), strengths
    if len(place.countries) > 1:  # Georgia
        own = [country for country in place.countries if country in countries]
        if ("role", "country") in strengths:
            kept["country", name.key] = STATED
        elif ("role", "state") in strengths or own:
            around = next(country for country in place.countries if country != name.key)
            kept["country", around] = max(countries.get(around, STATED), _INFERRED)
    return name, kept
