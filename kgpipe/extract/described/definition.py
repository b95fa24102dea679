"""One table of a relations file, and what it means to the schema and to the claim checker."""

from dataclasses import dataclass
from urllib.parse import quote

from kgpipe.extract.claims.wording import Wording, fill
from kgpipe.schema import RELATION_NAMESPACE, RelationType, Schema

# The keys that a `RelationType` takes as they are.
_SHARED = (
    *("says", "symmetric", "event", "inverse", "implies", "excludes"),
    *("single_valued", "one_at_a_time", "acyclic", "containment", "background"),
)


@dataclass(frozen=True)
class Example:
    subject: str  # this and the next as the text writes them
    object: str
    text: str


@dataclass(frozen=True)
class Definition:
    says: tuple[str, ...] = ()
    subject: tuple[str, ...] = ()  # types; none allows all
    object: tuple[str, ...] = ()
    label: str = ""
    description: str = ""
    iri: str = ""
    min_confidence: float | None = None
    right: tuple[Example, ...] = ()
    wrong: tuple[Example, ...] = ()
    # The rest are those of `RelationType`.
    symmetric: bool = False
    event: bool = False
    inverse: str | None = None
    implies: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    single_valued: bool = False
    one_at_a_time: bool = False
    acyclic: bool = False
    containment: bool = False
    permanent: bool = False
    background: bool = False

    def wording(self, name: str, schema: Schema) -> Wording:
        entities = frozenset(key for key, entity_type in schema.types.items() if not entity_type.is_literal)
        objects = frozenset(self.object) or (entities if self.symmetric else frozenset(schema.types))
        return Wording(name, self.says, frozenset(self.subject) or entities, objects, self.symmetric)

    def relation_type(self, name: str) -> RelationType:
        domain, objects = self.subject, self.object
        if self.symmetric:  # its facts are asserted both ways
            domain = objects = tuple(sorted({*domain, *objects})) if domain and objects else ()
        return RelationType(
            label=self.label or " ".join(name.replace("_", " ").split()) or name,
            iri=self.iri or RELATION_NAMESPACE + quote(name, safe=""),
            description=self.description or "; or ".join(fill(says, "A", "B") for says in self.says),
            domain=domain,
            range=objects,
            permanent=self.permanent and not self.event,  # or it would have no date
            **{key: getattr(self, key) for key in _SHARED},
        )
