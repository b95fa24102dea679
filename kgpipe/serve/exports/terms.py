"""Writes a graph's rows as triples, in our terms or in those of the user's `--vocabulary`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyoxigraph as ox
from rdflib import OWL, RDF

from kgpipe.errors import KgpipeError
from kgpipe.schema import Schema
from kgpipe.store.rdf.labels import Label, label_lines
from kgpipe.store.rdf.triples import CLASSES, PROPERTIES, ntriples
from kgpipe.store.rdf.vocabulary import prefixes, relation_iri, type_iri
from kgpipe.text.decoding import decode_file
from kgpipe.text.printing import printable

_PROPERTY, _INVERSE, _CLASS = map(str, (OWL.equivalentProperty, OWL.inverseOf, OWL.equivalentClass))
_TURNED = "^"  # before a relation's name, for its facts from object to subject


class Terms:
    def __init__(self, schema: Schema, base_iri: str, vocabulary: str | None = None) -> None:
        self.base_iri, self.prefixes = base_iri, prefixes(base_iri)
        self.are_mapped = vocabulary is not None
        self._ours = schema
        relations = {name: relation_iri(schema, name) for name in schema.relations}
        types = {name: type_iri(schema, name) for name in schema.types}
        properties = {*relations.values(), *PROPERTIES}
        ours = {_PROPERTY: properties, _INVERSE: properties, _CLASS: {*types.values(), *CLASSES}}
        found: dict[str, dict[str, str]] = {kind: {} for kind in ours}
        if vocabulary is not None:
            found, own_prefixes = _read_mappings(vocabulary, ours)
            self.prefixes |= {
                name: iri for name, iri in own_prefixes.items() if name and name not in self.prefixes
            }
        same = {**found[_PROPERTY], **found[_CLASS]}
        inverse = {iri: theirs for iri, theirs in found[_INVERSE].items() if iri not in same}
        if wrong := sorted(inverse.keys() - _between_entities(schema)):
            raise KgpipeError(
                f"--vocabulary {vocabulary} inverts <{wrong[0]}>, which is no relation between two entities. "
                "Map it with owl:equivalentProperty."
            )
        renamed = {
            name: replace(r, iri=same.get(relations[name], r.iri)) for name, r in schema.relations.items()
        }
        self._turned = {name: inverse[iri] for name, iri in relations.items() if iri in inverse}
        renamed |= {_TURNED + name: replace(renamed[name], iri=iri) for name, iri in self._turned.items()}
        self._schema = Schema(
            {name: replace(t, iri=same.get(types[name], t.iri)) for name, t in schema.types.items()}, renamed
        )
        self._replaced = {*same, *inverse}
        self._fixed = {iri: same[iri] for iri in (*PROPERTIES, *CLASSES) if iri in same}

    def ntriples(self, name: str, table: pa.Table) -> dict[str, pa.Array]:
        """The lines of each part."""
        if name == "facts" and self._turned:
            table = self._turn(table)
        parts = ntriples(name, table, self._schema, self.base_iri)
        return {part: self._in_their_terms(lines) for part, lines in parts.items()}

    def labels(self, labels: Iterable[Label]) -> list[str]:
        """The lines for those properties that keep our term. The user's vocabulary labels its own."""
        kept = (label for label in labels if label[0] not in self._replaced)
        return list(self._in_their_terms(label_lines(kept)).to_pylist())

    def _in_their_terms(self, lines: pa.Array) -> pa.Array:
        for ours, theirs in self._fixed.items():
            before = rf"\S+ {re.escape(RDF.type.n3())}" if ours in CLASSES else r"\S+"
            pattern = rf"^({before}) <{re.escape(ours)}> "
            lines = pc.replace_substring_regex(lines, pattern, rf"\1 <{theirs}> ")
        return lines

    def properties(self) -> list[str]:
        """All that a triple may have, as N-Triples terms."""
        iris = {relation_iri(self._schema, name) for name in self._schema.relations}
        return sorted(f"<{iri}>" for iri in iris | {self._fixed.get(iri, iri) for iri in PROPERTIES})

    def inverse_properties(self) -> list[str]:
        return sorted({f"<{iri}>" for iri in self._turned.values()})

    @property
    def shared_relations(self) -> list[str]:
        """Those whose term another relation has too."""
        iris = {
            name: self._turned.get(name) or relation_iri(self._schema, name) for name in self._ours.relations
        }
        counts = Counter(iris.values())
        return [name for name, iri in iris.items() if counts[iri] > 1]

    def _turn(self, facts: pa.Table) -> pa.Table:
        predicates, subjects, objects = (facts[c] for c in ("predicate", "subject_id", "object_id"))
        is_turned = pc.and_(pc.is_in(predicates, pa.array(self._turned, pa.string())), pc.is_valid(objects))
        turned = pc.binary_join_element_wise(_TURNED, predicates.cast(pa.string()), "")
        labels = pc.binary_join_element_wise("inverse of ", facts["predicate_label"].cast(pa.string()), "")
        changes = {
            "predicate": turned,
            "predicate_label": labels,
            "subject_id": objects,
            "object_id": subjects,
        }
        return pa.table(
            {
                c: pc.if_else(is_turned, changes[c], facts[c]) if c in changes else facts[c]
                for c in facts.column_names
            }
        )


def _between_entities(schema: Schema) -> set[str]:
    return {
        relation_iri(schema, name)
        for name, relation in schema.relations.items()
        if not relation.range or not all(schema.types[t].is_literal for t in relation.range)
    }


def _read_mappings(
    path: str, ours: Mapping[str, set[str]]
) -> tuple[dict[str, dict[str, str]], dict[str, str]]:
    """For each kind of statement, the user's term for each of ours; and the file's prefixes."""
    try:
        parser = ox.parse(decode_file(Path(path).expanduser().read_bytes(), path), ox.RdfFormat.TURTLE)
        statements = [(s.subject, s.predicate.value, s.object) for s in parser if s.predicate.value in ours]
    except OSError as error:
        raise KgpipeError(
            f"--vocabulary {path} cannot be read: {error.strerror or error}. Check the path."
        ) from error
    except SyntaxError as error:
        raise KgpipeError(printable(f"--vocabulary {path} is not Turtle: {error.msg}.")) from error
    theirs = defaultdict(set)
    for one, kind, other in statements:
        if isinstance(one, ox.NamedNode) and isinstance(other, ox.NamedNode):  # OWL has anonymous classes
            own, foreign = (one.value, other.value) if one.value in ours[kind] else (other.value, one.value)
            if own in ours[kind]:
                theirs[kind, own].add(foreign)
    if not theirs:
        raise KgpipeError(
            f"--vocabulary {path} maps no term of this graph. Write lines such as "
            "`wdt:P19 owl:equivalentProperty ex:bornIn .`, or use owl:inverseOf or owl:equivalentClass."
        )
    mappings: dict[str, dict[str, str]] = {kind: {} for kind in ours}
    for (kind, own), terms in theirs.items():
        mappings[kind][own], *others = sorted(terms)
        if others:
            raise KgpipeError(
                f"--vocabulary {path} maps <{own}> to both <{min(terms)}> and <{others[0]}>. Keep one."
            )
    return mappings, parser.prefixes
