"""The user's corrections. They name things as the text does, so they outlive any rebuild."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from kgpipe.link.catalogue.sheet_dates import date_readings, possible_orders
from kgpipe.link.catalogue.sheets import column_name, read_sheet, refuse
from kgpipe.link.names.folding import fold, tidy
from kgpipe.link.names.keys import read_name
from kgpipe.link.profiles.marks import Mark
from kgpipe.link.profiles.mending import MarksOf
from kgpipe.link.profiles.profile import Profile
from kgpipe.schema import Schema
from kgpipe.text.decoding import decode_file

ACTIONS = MUST_LINK, CANNOT_LINK, WRONG_FACT, RIGHT_FACT = (
    "must_link",
    "cannot_link",
    "wrong_fact",
    "right_fact",
)
OF_FACTS = WRONG_FACT, RIGHT_FACT
_SYNONYMS = {"subject": "name", "object": "other_name", "doc": "doc_id", "other_doc": "other_doc_id"}

Selector = tuple[str, str]  # a name as written but for its case, and a document's id or nothing
_Distance = tuple[
    bool, int, bool
]  # a selector is for all documents; the form's rank; it is spelled otherwise


class Correction(NamedTuple):
    action: str
    name: str
    other_name: str
    doc_id: str = ""
    other_doc_id: str = ""
    predicate: str = ""

    @property
    def sides(self) -> tuple[Selector, Selector]:
        return (_written(self.name), self.doc_id), (_written(self.other_name), self.other_doc_id)


def read_corrections(data: bytes, source: str, schema: Schema) -> tuple[Correction, ...]:
    predicates = {column_name(relation.label): name for name, relation in schema.relations.items()}
    predicates |= {column_name(name): name for name in schema.relations}
    # A described relation may have the label of one of the model's. What is wrong of one is of both.
    alike = defaultdict(set)
    for name, relation in schema.relations.items():
        alike[relation.label.lower()].add(name)
    lines: dict[Correction, int] = {}
    problems = []
    rows = read_sheet(decode_file(data, source), source, ("action", "name", "other_name"), _SYNONYMS)
    orders = possible_orders([row.get("other_name", "") for _, row in rows])
    for line, row in rows:
        given = Correction(*(row.get(field, "") for field in Correction._fields))
        predicate = predicates.get(column_name(given.predicate).removeprefix("wdt:"), "")
        correction = given._replace(action=column_name(given.action), predicate=predicate)
        if correction.action not in ACTIONS:
            problems.append(f"line {line} has the action {given.action!r}, not one of {', '.join(ACTIONS)}")
        elif not correction.name or not correction.other_name:
            problems.append(f"line {line} needs both name and other_name")
        elif correction.action in OF_FACTS and not predicate:
            problems.append(f"line {line} needs the id or label of a relation, not {given.predicate!r}")
        elif correction.action == RIGHT_FACT and _takes_dates(predicate, schema):
            date, *others = sorted(date_readings(correction.other_name, orders)) or [correction.other_name]
            lines.setdefault(correction._replace(other_name=date), line)
            if others:
                problems.append(f"line {line} has {given.other_name!r}; write {date} or {others[-1]}")
        else:
            lines.setdefault(correction, line)
            for other in alike[given.predicate.lower()] if correction.action == WRONG_FACT else ():
                lines.setdefault(correction._replace(predicate=other), line)
    component = _components(lines)
    for correction, line in lines.items():
        left, right = (component.get(side, side) for side in correction.sides)
        if correction.action == CANNOT_LINK and left == right:
            problems.append(
                f"line {line} parts {correction.name!r} from {correction.other_name!r}, which are one name "
                "or are joined by must_link (tell namesakes apart with doc_id and other_doc_id)"
            )
        if correction.action == RIGHT_FACT and correction._replace(action=WRONG_FACT) in lines:
            problems.append(f"line {line} calls a fact right that another line calls wrong")
    refuse(source, problems)
    return tuple(sorted(lines))


def _takes_dates(predicate: str, schema: Schema) -> bool:
    return {schema.types[name].kind for name in schema.relations[predicate].range} == {"time"}


def _written(name: str) -> str:
    return tidy(name).casefold().rstrip(".")


def _components(corrections: Iterable[Correction]) -> dict[Selector, int]:
    """Must-links are transitive: all selectors of a chain get one number."""
    groups: dict[Selector, set[Selector]] = {}
    for correction in corrections:
        if correction.action == MUST_LINK:
            small, large = sorted((groups.setdefault(side, {side}) for side in correction.sides), key=len)
            large |= small
            groups.update(dict.fromkeys(small, large))
    numbers: dict[int, int] = {}
    return {side: numbers.setdefault(id(groups[side]), len(numbers)) for side in sorted(groups)}


class LinkRules:
    """Finds the must-links and cannot-links that speak of a profile."""

    def __init__(self, corrections: Sequence[Correction]) -> None:
        self._component = _components(corrections)
        self._marks: dict[Selector, list[Mark]] = defaultdict(list)
        self._by_key: dict[tuple[str, str], set[Selector]] = defaultdict(set)
        self._sides: dict[Selector, list[Mark]] = defaultdict(list)
        for rule, correction in enumerate(corrections):
            if correction.action in OF_FACTS:
                continue
            names = correction.name, correction.other_name
            for side, selector, name in zip((False, True), correction.sides, names, strict=True):
                self._sides[selector].append((rule, side))
                if correction.action == CANNOT_LINK:
                    self._marks[selector].append((rule, side))
                for key in {selector[0], *keys_of(name)}:
                    self._by_key[key, selector[1]].add(selector)
        self._documents = {doc_id for _, doc_id in self._by_key if doc_id}

    def names_document(self, doc_id: str) -> bool:
        return doc_id in self._documents

    def sides_naming(self, profile: Profile) -> set[Mark]:
        selectors = self._selectors(profile) if self._by_key else ()
        return {mark for _, selector in selectors for mark in self._sides[selector]}

    def names(self) -> set[str]:
        return {name for name, _ in self._sides}

    def sides_of_id(self, spellings: Iterable[str]) -> set[Mark]:
        return {mark for each in spellings for mark in self._sides.get((_written(each), ""), ())}

    def of_id(self, spellings: Iterable[str]) -> tuple[int | None, tuple[Mark, ...]]:
        """What `apply` gives, for an entry of the catalogue."""
        selectors = [(_written(each), "") for each in spellings] if self._sides else []
        component = next((self._component[s] for s in selectors if s in self._component), None)
        return component, tuple(mark for selector in selectors for mark in self._marks.get(selector, ()))

    def marks_in(self, doc_id: str) -> MarksOf | None:
        """For parting the names of one cluster."""

        def marks_of(surface: str, key: str) -> frozenset[Mark]:
            return frozenset(self._closest_sides(sorted(self._matching(surface, key, (doc_id, "")))))

        return marks_of if self._marks else None

    def apply(self, profile: Profile) -> tuple[int | None, tuple[Mark, ...]]:
        """Its chain of must-links, and its sides of cannot-links. The closest selector has the say."""
        if not self._by_key:
            return None, ()
        ranked = sorted(self._selectors(profile))
        component = next((self._component[s] for _, s in ranked if s in self._component), None)
        return component, self._closest_sides(ranked)

    def _closest_sides(self, ranked: list[tuple[_Distance, Selector]]) -> tuple[Mark, ...]:
        sides: dict[int, bool] = {}
        for _, selector in ranked:
            for rule, side in self._marks.get(selector, ()):
                sides.setdefault(rule, side)
        return tuple(sides.items())

    def _selectors(self, profile: Profile) -> Iterator[tuple[_Distance, Selector]]:
        for position, (surface, key) in enumerate(profile.forms):
            # Without a document, "Marlowe" means those known by no fuller name, not every Marlowe.
            is_short_form = key != profile.key and set(key.split()) < set(profile.key.split())
            doc_ids = (profile.doc_id,) if is_short_form else (profile.doc_id, "")
            yield from self._matching(surface, key, doc_ids, position)

    def _matching(
        self, surface: str, key: str, doc_ids: tuple[str, ...], position: int = 0
    ) -> Iterator[tuple[_Distance, Selector]]:
        written = _written(surface)
        for doc_id in doc_ids:
            for selector in {*self._by_key.get((key, doc_id), ()), *self._by_key.get((written, doc_id), ())}:
                yield (not doc_id, position, selector[0] != written), selector


@lru_cache(maxsize=1 << 16)
def keys_of(name: str) -> set[str]:
    """The keys that a name has as a person's and as an organisation's, since the user gives no type."""
    names = [read_name(tidy(name), kind) for kind in ("person", "organization", "other")]
    return {fold(name)} | {key for key, shape in names if shape != "description"}


class WrongFacts:
    def __init__(self, corrections: Sequence[Correction]) -> None:
        self._by_predicate: dict[str, dict[str, list[tuple[int, set[str], str]]]] = {}
        for rule, correction in enumerate(corrections):
            if correction.action == WRONG_FACT:
                by_subject = self._by_predicate.setdefault(correction.predicate, {})
                # A date that could be two names whichever of them the graph has.
                objects = (correction.other_name, *date_readings(correction.other_name))
                fact = rule, {key for name in objects for key in keys_of(name)}, correction.doc_id
                for key in keys_of(correction.name):
                    by_subject.setdefault(key, []).append(fact)

    def rejecting(
        self, subject_names: Iterable[str], predicate: str, object_names: Iterable[str], doc_id: str
    ) -> set[int]:
        """The corrections that reject a fact under any of these names, everywhere or in this document."""
        by_subject = self._by_predicate.get(predicate)
        if not by_subject:
            return set()
        listed = [fact for name in subject_names for key in keys_of(name) for fact in by_subject.get(key, ())]
        if not listed:
            return set()
        objects = {key for name in object_names for key in keys_of(name)}
        return {
            rule for rule, keys, where in listed if where in ("", doc_id) and not keys.isdisjoint(objects)
        }
