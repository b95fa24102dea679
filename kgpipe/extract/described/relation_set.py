"""The described relations of a build or an extractor, with all that follows from their definitions."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from kgpipe.extract.claims.wording import Wording
from kgpipe.extract.described.definition import Definition
from kgpipe.extract.described.examples import Scored, fit_threshold, labelled_examples, score_example
from kgpipe.extract.described.files import Source, read_definitions
from kgpipe.records import ASSERTED, Extraction, Relation
from kgpipe.schema import Schema
from kgpipe.text.digests import digest

if TYPE_CHECKING:
    from kgpipe.extract.claims.reader import ClaimReader

Extract = Callable[[Sequence[str]], Sequence[Extraction]]


@dataclass(frozen=True)
class RelationSet:
    model_schema: Schema
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    checker: str = ""  # the claim checker's fingerprint
    default_threshold: float = 0.0
    fitted: Mapping[str, float] = field(default_factory=dict)  # the thresholds that examples set, by name

    @classmethod
    def read(cls, sources: Iterable[Source], model_schema: Schema) -> "RelationSet":
        if not (definitions := read_definitions(sources, model_schema)):
            return cls(model_schema)
        from kgpipe.extract.claims.folder import read_checker_info

        checker = read_checker_info()
        return cls(model_schema, definitions, checker.fingerprint, checker.min_confidence)

    @cached_property
    def schema(self) -> Schema:
        """The model's, and these relations."""
        own = {name: definition.relation_type(name) for name, definition in self.definitions.items()}
        return Schema(self.model_schema.types, {**self.model_schema.relations, **own})

    @cached_property
    def wordings(self) -> dict[str, Wording]:
        return {name: each.wording(name, self.model_schema) for name, each in self.definitions.items()}

    @cached_property
    def keys(self) -> dict[str, str]:
        """By name, a hash of all that decides a relation's results. They are stored under it."""

        def key(w: Wording) -> str:
            parts = self.checker, w.says, sorted(w.subject_types), sorted(w.object_types), w.symmetric
            return digest(json.dumps(parts), 8)

        return {name: key(wording) for name, wording in self.wordings.items()}

    @property
    def to_fit(self) -> dict[str, str]:
        """The relations whose examples set their thresholds, each with a hash of what decides that."""
        return {
            name: digest(json.dumps([self.keys[name], [(*astuple(e), r) for e, r in examples]]), 8)
            for name, definition in self.definitions.items()
            if (examples := labelled_examples(definition)) and definition.min_confidence is None
        }

    def thresholds(self, chosen: float | None = None) -> dict[str, float]:
        """`chosen` is the user's for all relations. It may raise a relation's own, and never lowers it."""
        own = {name: each.min_confidence or self.fitted.get(name) for name, each in self.definitions.items()}
        return {name: max(value or 0, chosen or 0) or self.default_threshold for name, value in own.items()}

    def score_examples(
        self, names: Iterable[str], extract: Extract, reader: "ClaimReader"
    ) -> dict[str, list[Scored]]:
        scored = {}
        for name in names:
            examples = labelled_examples(self.definitions[name])
            found = extract([example.text for example, _ in examples])
            scored[name] = [
                Scored(example, is_right, score_example(reader, self.wordings[name], example, each.mentions))
                for (example, is_right), each in zip(examples, found, strict=True)
            ]
        return scored

    def fitted_to(self, scored: Mapping[str, Sequence[Scored]]) -> "RelationSet":
        fitted = {name: fit_threshold(each, self.default_threshold) for name, each in scored.items()}
        return replace(self, fitted={**self.fitted, **fitted})

    def added_to(self, extraction: Extraction, found: Iterable[Relation]) -> Extraction:
        relations = [
            replace(r, status="stated") if r.status == "ended" and self.definitions[r.predicate].event else r
            for r in found
        ]
        return replace(
            extraction,
            relations=(*extraction.relations, *(r for r in relations if r.status in ASSERTED)),
            withheld=(*extraction.withheld, *(r for r in relations if r.status not in ASSERTED)),
        )
