"""A model's entity types and relations: all that the code knows about a domain."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from kgpipe.errors import KgpipeError
from kgpipe.settings import known_keys

Kind = Literal["person", "organization", "place", "time", "number", "job_title", "other"]
RELATION_NAMESPACE = "urn:kgpipe:vocab:relation/"  # of those that have no IRI of their own


@dataclass(frozen=True)
class EntityType:
    label: str
    iri: str
    kind: Kind = "other"

    @property
    def is_literal(self) -> bool:
        return self.kind in ("time", "number", "job_title")


@dataclass(frozen=True)
class RelationType:
    label: str
    iri: str
    description: str = ""
    domain: tuple[str, ...] = ()  # the subject's possible types; empty allows all
    range: tuple[str, ...] = ()  # the object's
    single_valued: bool = False  # a subject has one true value, for all time
    country_object: bool = False  # a demonym as object means the country, not its language or people
    one_at_a_time: bool = False  # it has one value at any time, as an office has one holder
    permanent: bool = False  # it never ends
    symmetric: bool = False
    inverse: str | None = None
    implies: tuple[str, ...] = ()  # in this and the next, `^name` runs from the object to the subject
    excludes: tuple[str, ...] = ()  # for one pair
    acyclic: bool = False
    containment: bool = False  # the subject lies within the object, so as values the two agree
    background: bool = False  # of little news to a reader, such as geography, so it is listed last
    event: bool = False  # it happens at a time, and so never ends
    says: tuple[str, ...] = ()  # its wordings, if the claim checker finds it and not the model

    @property
    def is_permanent(self) -> bool:
        return self.permanent or self.single_valued


_LISTS = ("domain", "range", "implies", "excludes", "says")


@dataclass(frozen=True)
class Schema:
    types: Mapping[str, EntityType]
    relations: Mapping[str, RelationType]

    def allows(self, subject_type: str, predicate: str, object_type: str) -> bool:
        relation = self.relations[predicate]
        return (
            not self.types[subject_type].is_literal
            and (not relation.domain or subject_type in relation.domain)
            and (not relation.range or object_type in relation.range)
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "types": {name: asdict(entity_type) for name, entity_type in self.types.items()},
            "relations": {
                name: asdict(relation) | {key: list(getattr(relation, key)) for key in _LISTS}
                for name, relation in self.relations.items()
            },
        }

    @classmethod
    def from_manifest(cls, manifest: Mapping[str, Any]) -> "Schema":
        records = {"types": EntityType, "relations": RelationType}
        return cls.from_dict(
            {
                part: {name: known_keys(record, fields) for name, fields in manifest["schema"][part].items()}
                for part, record in records.items()
            }
        )

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Schema":
        try:
            types = {name: EntityType(**fields) for name, fields in data["types"].items()}
            relations = {
                name: RelationType(**fields | {key: tuple(fields.get(key, ())) for key in _LISTS})
                for name, fields in data["relations"].items()
            }
        except (AttributeError, KeyError, TypeError) as error:
            raise KgpipeError(f"The relation schema has a missing or unknown field: {error}") from error
        problems = [
            f"type {name} has the kind {entity_type.kind!r}, which is not one of {', '.join(get_args(Kind))}"
            for name, entity_type in types.items()
            if entity_type.kind not in get_args(Kind)
        ] + [
            f"relation {name} names the type {type_name!r}, which is not defined"
            for name, relation in relations.items()
            for type_name in relation.domain + relation.range
            if type_name not in types
        ]
        problems += [
            f"relation {name} names the relation {other!r}, which is not defined"
            for name, relation in relations.items()
            for other in (*relation.implies, *relation.excludes, *filter(None, [relation.inverse]))
            if str(other).removeprefix("" if other == relation.inverse else "^") not in relations
        ]
        problems += [
            f"relation {name} cannot be both symmetric and acyclic"
            for name, relation in relations.items()
            if relation.symmetric and relation.acyclic
        ]
        if problems:
            raise KgpipeError(f"The relation schema is wrong: {'; '.join(problems)}.")
        return cls(types, relations)


def schema_file(name: str) -> Path:
    """A file of `schemas/`, which lies inside the package when installed and beside it in a checkout."""
    package = Path(__file__).parent
    installed = package / "schemas" / name
    return installed if installed.exists() else package.parent / "schemas" / name
