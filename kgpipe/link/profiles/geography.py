"""What a document's places say of its names: whose Senate it is, and which Georgia, Washington or Perth."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from kgpipe.link.names.institutions import split_owner
from kgpipe.link.names.lexicon import Locality, gazetteer, localities
from kgpipe.link.profiles.demonyms import is_demonym
from kgpipe.link.profiles.naming import Naming
from kgpipe.link.profiles.traits import INFERRED, STATED, Trait, form_in_name
from kgpipe.records import Mention

_NEARBY = 200  # characters
_NEARBY_VOTES = 4  # for a place close to a name; any other has one
_COUNTRIES_AROUND = 8
_OWN_TOWN_VOTES = 4  # for a town of one of two namesakes; a place that is only of its sort has one
_MODIFIES = re.compile(r"(?:['’]s?)?\s+(?:[a-z]+\s+)?")
_BELONGS = re.compile(r"\s+(of|in)\s+(?:the\s+)?")
_LISTED = re.compile(r",\s+(?:and\s+)?|\s+(?:and|or)\s+")
_STATE_BEFORE = re.compile(
    r"\b(?:(?:state|province|governor|senator) (?:of|from)|upstate)\s+$", re.IGNORECASE
)
_STATE_AFTER = re.compile(r"(?:['’]s)?\s+(?:state\b|province|gov(?:ernor|\.)|senator)", re.IGNORECASE)
_WINDOW = 20


class Geography:
    def __init__(self, text: str, mentions: Sequence[Mention], namings: Mapping[int, Naming]) -> None:
        """`mentions` are those of the clusters in `namings`, in order."""
        self._text, self._mentions, self._namings = text, mentions, namings
        self._keys = {c: naming.main.key for c, naming in namings.items() if naming.kind == "place"}
        named = (gazetteer().places.get(key) for key in self._keys.values())
        self._regions = {place.key for place in named if place and place.is_region}
        self._towns = {c: town for c, key in self._keys.items() if (town := self._locality(key))}
        self._countries = {cluster: town.country for cluster, town in self._towns.items()}
        for cluster, key in self._keys.items():
            if (place := gazetteer().places.get(key)) and len(place.countries) == 1:
                self._countries[cluster] = place.countries[0]
        self._owners = defaultdict[str, set[str]](set)  # of each generic name, where a name says so
        for cluster, naming in namings.items():
            if not (owned := split_owner(naming.main.key)):
                continue
            self._owners[owned[1]].add(owned[0])
            if (
                naming.kind == "organization"
                and len(countries := gazetteer().places[owned[0]].countries) == 1
            ):
                self._countries[cluster] = countries[0]
        self._located = [
            (m.start, self._countries[m.cluster]) for m in mentions if m.cluster in self._countries
        ]
        self._votes = Counter(country for _, country in self._located)

    def setting(self) -> list[Trait]:
        """The countries that the document is mostly about."""
        return [("setting", country, INFERRED) for country, _ in self._votes.most_common(2)]

    def _locality(self, key: str) -> Locality | None:
        """The best known, unless the document names the region of another."""
        known = localities().get(key, ())
        return min(known, key=lambda town: town.region not in self._regions - {key}, default=None)

    def town_traits(self, cluster: int) -> Iterator[Trait]:
        """None if the document names another region, which may have a namesake that the table lacks."""
        if (town := self._towns.get(cluster)) and self._regions <= {town.region, town.country}:
            yield "locality", town.country, STATED

    def owner_traits(self, cluster: int, positions: Sequence[int]) -> Iterator[Trait]:
        """For a generic name, whose mentions are at `positions`."""
        if owner := next(filter(None, map(self._attached_owner, positions)), None):
            yield "owner", owner, STATED
            return
        named, votes = self._owners[self._namings[cluster].main.key], self._votes.copy()
        for start in (self._mentions[position].start for position in positions):
            first, last = (bisect_left(self._located, (at,)) for at in (start - _NEARBY + 1, start + _NEARBY))
            for _, country in self._located[first:last]:
                votes[country] += _NEARBY_VOTES
        if len(named) == 1 or votes:
            yield "owner", min(named) if len(named) == 1 else votes.most_common(1)[0][0], INFERRED
        around = [country for country, _ in votes.most_common(_COUNTRIES_AROUND)] + sorted(self._regions)
        yield from (("around", place, INFERRED) for place in around[: 2 * _COUNTRIES_AROUND])

    def _attached_owner(self, position: int) -> str | None:
        """As in "Peru's Senate", "Acme's Board" and "the Supreme Court in London"."""
        for other, gap in self._adjacent(position):
            is_before = other.start < self._mentions[position].start
            naming, link = self._namings[other.cluster], (_MODIFIES if is_before else _BELONGS).fullmatch(gap)
            if not link:
                continue
            is_possessive = gap[0] in "'’" if is_before else link[1] == "of"
            is_adjacent = is_before and gap.isspace()
            if naming.main.shape == "place" and (is_possessive or is_adjacent):
                is_city_too = naming.main.key in localities()
                return self._countries.get(other.cluster) if is_city_too else naming.main.key
            if naming.kind == "place" and not is_before and not is_possessive:
                return self._countries.get(other.cluster)
            if naming.kind in ("place", "organization") and is_possessive:
                return naming.main.key
        return None

    def _adjacent(self, position: int) -> Iterator[tuple[Mention, str]]:
        """The mentions on either side, with the text between, if that is short."""
        own = self._mentions[position]
        for other in self._mentions[max(0, position - 1) : position + 2]:
            start, end = min(own.end, other.end), max(own.start, other.start)
            if 0 < end - start < _WINDOW:
                yield other, self._text[start:end]

    def _is_called_state(self, position: int) -> bool:
        """So called, or named after a town, or listed with other states."""
        own, text = self._mentions[position], self._text
        if _STATE_BEFORE.search(text, max(0, own.start - _WINDOW), own.start) or _STATE_AFTER.match(
            text, own.end
        ):
            return True
        if "state of" in own.text.lower():
            return True
        for other, gap in self._adjacent(position):
            key = self._keys.get(other.cluster)
            if key in self._regions and key not in localities() and _LISTED.fullmatch(gap):
                return True
            is_town = key and key not in gazetteer().places and other.start < own.start and gap == ", "
            homes = {town.region for town in localities().get(key or "", ())}
            if is_town and (not homes or self._keys[own.cluster] in homes):
                return True
        return False

    def sense_traits(self, cluster: int, positions: Sequence[int]) -> Iterator[Trait]:
        """For a region that shares its name with a city, such as New York, or with a country."""
        place = gazetteer().places[key := self._keys[cluster]]
        if key in localities():
            named = [trait for _, other in self._namings[cluster].forms for trait in form_in_name(other)]
            is_state = 2 * sum(map(self._is_called_state, positions)) >= len(positions)
            yield named[0] if named else ("form", "state" if is_state else "settlement", STATED)
        if key not in place.countries or len(place.countries) < 2:
            return
        federation = next(country for country in place.countries if country != key)
        lead: float = _OWN_TOWN_VOTES * any(map(self._is_called_state, positions))
        lead -= _OWN_TOWN_VOTES * any(
            is_demonym(m.text) for m in self._mentions if self._keys.get(m.cluster) == key
        )
        for other, country in self._countries.items():
            town = self._towns.get(other)
            if town and key in (town.region, town.country):
                lead += _OWN_TOWN_VOTES * (1 if town.region == key else -1)
            elif country != federation:
                lead -= 1
            else:  # stories about any country name the federation itself
                lead += 0.5 if self._keys.get(other) == federation else 1
        if lead:
            yield "country", federation if lead > 0 else key, STATED
