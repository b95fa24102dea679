"""A profile: all that linking needs to know of one cluster of one document."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kgpipe.link.names.folding import tidy
from kgpipe.link.names.institutions import split_owner
from kgpipe.link.names.keys import GENERATIONS, Name, address_in
from kgpipe.link.names.lexicon import gazetteer
from kgpipe.link.names.variants import names_clash
from kgpipe.link.profiles import surroundings, traits
from kgpipe.link.profiles.demonyms import is_demonym
from kgpipe.link.profiles.geography import Geography
from kgpipe.link.profiles.mending import Mended
from kgpipe.link.profiles.naming import borrow_names, name_cluster
from kgpipe.link.profiles.statements import stated_by_pairs
from kgpipe.link.profiles.traits import ALIAS, APART, INFERRED, STATED, Trait
from kgpipe.records import Mention, Relation
from kgpipe.schema import Schema

_MENTIONS_READ = 3
_NEIGHBOURS = 6
_LEAST_CONFIDENCE = 0.4
_WITHIN_SENTENCE = re.compile(r"[a-z,] $")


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


def profile_document(
    doc_id: str, text: str, mended: Mended, schema: Schema, date: str | None = None
) -> list[Profile]:
    """One profile for each cluster that is not a date or a number."""
    document = _Document(text, mended, schema, date)
    topic = surroundings.topic_of(text) if document.namings else ""
    return [document.profile(doc_id, cluster, topic) for cluster in document.namings]


class _Document:
    def __init__(self, text: str, mended: Mended, schema: Schema, date: str | None) -> None:
        self.text, self.schema, extraction = text, schema, mended.extraction
        self.year = int(date[:4]) if date and date[:4].isdecimal() else None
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
        self.geography = Geography(text, linked, self.namings)
        self.setting = self.geography.setting()
        self.of_pairs = defaultdict(set, stated_by_pairs(text, linked, self.namings))
        for pair in mended.origins.items():
            self._relate_parts(*pair)
        people = {n.main.key: cluster for cluster, n in self.namings.items() if n.main.shape == "full"}
        for key, cluster in people.items():
            plain, _, suffix = key.rpartition(" ")
            if suffix in GENERATIONS and plain in people:
                self.of_pairs[cluster].add((APART, plain, STATED))
                self.of_pairs[people[plain]].add((APART, key, STATED))

    def _relate_parts(self, cluster: int, other: int) -> None:
        """The model took them for one thing, which counts as evidence unless their names rule it out."""
        (kind, name, _), (_, other_name, _) = self.namings[cluster], self.namings[other]
        if name.key == other_name.key:
            return
        # Had the shorter name stood for the longer, they would not have been split.
        words, other_words = sorted((set(name.key.split()), set(other_name.key.split())), key=len)
        is_apart = words < other_words or names_clash(name.key, other_name.key, kind == "person")
        for own, key in ((cluster, other_name.key), (other, name.key)):
            if (ALIAS, key, STATED) not in self.of_pairs[own]:
                self.of_pairs[own].add((APART, key, STATED) if is_apart else (ALIAS, key, INFERRED))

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
                strengths[slot, value] = max(strength, strengths.get((slot, value), 0.0))
        positions = self.positions[cluster][:_MENTIONS_READ]
        if main.shape == "place":
            is_region = not is_plain and kind == "place"
            senses = list(self.geography.sense_traits(cluster, self.positions[cluster])) if is_region else []
            main, strengths = _of_known_place(main, strengths, senses)
            forms = ((forms[0][0], main.key), *forms[1:])
            is_plain = is_plain and main.shape == "place"
        elif main.shape == "generic":
            strengths |= _strengths(self.geography.owner_traits(cluster, positions))
        elif kind == "place":
            stated = [
                ("locality", v, s) for (slot, v), s in strengths.items() if (slot, s) == ("country", STATED)
            ]
            strengths |= _strengths(
                [*(stated or self.geography.town_traits(cluster)), *traits.form_in_name(main.key)]
            )
        if kind != "person" and (owned := split_owner(main.key)):
            strengths["owner", owned[0]] = STATED
        strengths |= _strengths(self._told_apart(cluster)) | _strengths(sorted(self.of_pairs[cluster]))
        found = tuple(sorted((*trait, strength) for trait, strength in strengths.items()))
        if is_plain:
            return Profile(doc_id, cluster, self.mentions[cluster][0].type, kind, *main, forms, found)
        sorts = [value for slot, value in strengths if slot == "sort"]
        return Profile(
            doc_id,
            cluster,
            self.mentions[cluster][0].type,
            sorts[0] if len(sorts) == 1 else kind,
            main.key,
            main.shape,
            forms,
            (*found, *self.setting),
            "|".join(self._neighbours(cluster)),
            surroundings.rarest(nearby, main.key),
            topic,
        )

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
            yield from traits.age_traits(before, after, self.year)
        elif not is_known_place:
            yield from traits.seat_traits(before)
            if self._has_article(mention):
                yield "article", "the", STATED
        yield from traits.stated_traits(title.rstrip("."), after, kind, is_known_place)

    def _has_article(self, mention: Mention) -> bool:
        """A capital within a sentence makes it part of a title: an essay in The Atlantic."""
        start = mention.start if mention.text.startswith("The ") else mention.start - len("The ")
        is_inside = start > 1 and _WITHIN_SENTENCE.match(self.text[start - 2 : start])
        return bool(is_inside) and self.text.startswith("The ", start)

    def _inferred_traits(self, cluster: int) -> Iterator[Trait]:
        for relation in sorted(self.outgoing[cluster], key=lambda relation: relation.confidence):
            if relation.confidence < _LEAST_CONFIDENCE:
                continue
            described = self.schema.relations[relation.predicate]
            strength = round(INFERRED * relation.confidence, 2)
            naming = self.namings.get(relation.object_cluster)
            if naming and described.country_object:
                yield from traits.place_traits(naming.main.key, strength)
            elif naming and described.single_valued and naming.main.shape != "place":
                slot = "origin" if naming.kind == "place" else "value"
                yield f"{slot} {relation.predicate}", naming.main.key, strength
            elif described.single_valued and not naming:
                literal = self.mentions[relation.object_cluster][0]
                if self.schema.types[literal.type].kind == "time" and (
                    date := traits.read_date(literal.text)
                ):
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


def _strengths(found: Iterable[Trait]) -> Strengths:
    return {(slot, value): strength for slot, value, strength in found}


def _of_known_place(name: Name, strengths: Strengths, senses: list[Trait]) -> tuple[Name, Strengths]:
    """The gazetteer knows better than a model where a country or state lies, unless a namesake is meant."""
    place = gazetteer().places[name.key]
    kept = {trait: strength for trait, strength in strengths.items() if trait[0] == "form"}
    regions = sorted(value for (slot, value), s in strengths.items() if slot == "region" and s == STATED)
    if ("form", "settlement") in kept and regions and name.key not in regions:  # Lebanon, Ohio
        return Name(f"{name.key} {regions[0]}", "words"), strengths
    if len(place.countries) > 1:  # Georgia
        if ("role", "country") in strengths:
            kept["country", name.key] = STATED
        elif ("role", "state") in strengths:
            kept["country", next(country for country in place.countries if country != name.key)] = STATED
    stated = {slot for slot, _ in kept}
    return name, kept | _strengths(sense for sense in senses if sense[0] not in stated)
