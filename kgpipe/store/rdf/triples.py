"""A graph's tables as N-Triples, in two parts: the bare graph, and its provenance."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from rdflib import DCTERMS, OWL, PROV, RDF, RDFS, SDO, SKOS, XSD

from kgpipe.facts.literals import STRING, timestamp_literal
from kgpipe.schema import Schema
from kgpipe.store.rdf import vocabulary
from kgpipe.store.rdf.ntriples import (
    Lines,
    expanded,
    gzipped,
    iris,
    join,
    lines,
    mapped,
    quoted,
    row_by_row,
    strings,
    typed,
)
from kgpipe.store.rdf.vocabulary import DEFAULT_BASE_IRI, KG, check_base_iri

__all__ = ["DEFAULT_BASE_IRI", "GRAPH", "PROVENANCE", "check_base_iri", "ntriples", "rdf_shards"]

GRAPH, PROVENANCE = "graph", "provenance"

# The terms that do not come from a model's schema.
CLASSES = (str(RDF.Statement), str(PROV.Entity))
PROPERTIES = tuple(
    str(namespace[name])
    for namespace, names in (
        (RDF, "type subject predicate object"),
        (RDFS, "label"),
        (SKOS, "altLabel closeMatch related"),
        (OWL, "sameAs"),
        (PROV, "wasDerivedFrom qualifiedDerivation entity"),
        (DCTERMS, "identifier title date isReplacedBy"),
        (SDO, "url"),
        (KG, "docCount predicateLabel confidence conflict firstSeen lastSeen ended validFrom validTo"),
        (KG, "currency evidenceConfidence span source snapshotNumber"),
    )
    for name in names.split()
)

_A = RDF.type.n3()


def rdf_shards(table_name: str, table: pa.Table, schema: Schema, base_iri: str) -> dict[str, bytes]:
    """The `.nt.gz` bytes of each part to which this table adds. The same rows give the same bytes."""
    parts = ntriples(table_name, table, schema, base_iri)
    return {part: gzipped(triples) for part, triples in parts.items()}


def ntriples(table_name: str, table: pa.Table, schema: Schema, base_iri: str) -> dict[str, pa.Array]:
    """The same triples as lines, each with its line break."""
    parts = defaultdict[str, list[Lines]](list)
    for file, properties in _properties(table_name, table, schema, base_iri):
        parts[file.partition("-")[0]] += properties
    return {part: row_by_row(properties) for part, properties in parts.items()}


def ntriples_by_file(table_name: str, table: pa.Table, schema: Schema, base_iri: str) -> dict[str, pa.Array]:
    """As a snapshot stores them: what a fact says, which lasts, is apart from its support, which changes."""
    found = _properties(table_name, table, schema, base_iri)
    return {file: row_by_row(properties) for file, properties in found}


def _properties(
    table_name: str, table: pa.Table, schema: Schema, base_iri: str
) -> Iterator[tuple[str, Iterator[Lines]]]:
    rows = _Rows(table, schema, base_iri)
    by_file = {
        "entities": {"graph-entities": rows.entities},
        "facts": {
            "graph-facts": rows.facts,
            "provenance-statements": rows.statements,
            "provenance-support": rows.support,
        },
        "evidence": {"provenance-evidence": rows.evidence},
        "documents": {"provenance-documents": rows.documents},
        "concept_links": {"graph-concept_links": rows.concept_links},
        "redirects": {"graph-redirects": rows.redirects},
        "snapshot": {"graph-snapshot": rows.snapshot},
    }
    return ((file, write()) for file, write in by_file.get(table_name, {}).items() if len(table))


def snapshot_table(numbers: Iterable[int]) -> pa.Table:
    """The rows of `snapshot`, which is no table of a graph, but gives the triple that names it."""
    return pa.table({"number": pa.array(numbers, pa.int64())})


def evidence_iris(evidence: pa.Table, base_iri: str) -> pa.Array:
    columns = "fact_id", "doc_id", "subject_cluster", "object_cluster"
    fact, document, subject, target = (evidence[column].combine_chunks() for column in columns)
    path = f"<{base_iri}{vocabulary.EVIDENCE}"
    return join(path, quoted(fact), "/", quoted(document), "/", subject, "-", target, ">")


class _Rows:
    """Each public method yields the lines for one kind of row, a property at a time."""

    def __init__(self, table: pa.Table, schema: Schema, base_iri: str) -> None:
        self._table = table
        self._schema = schema
        self._base = base_iri

    def entities(self) -> Iterator[Lines]:
        entities = self._iris("entity_id")
        yield lines(entities, _A, mapped(self["type"], lambda t: f"<{vocabulary.type_iri(self._schema, t)}>"))
        yield lines(entities, RDFS.label.n3(), strings(self["name"]))
        rows, aliases = _explode(self["aliases"])
        yield lines(entities.take(rows), SKOS.altLabel.n3(), strings(aliases)), rows
        rows, matches = _explode(self["same_as"])
        namespaces = vocabulary.prefixes(self._base)
        matches = mapped(matches, lambda match: expanded(match, namespaces))
        matches = mapped(matches, lambda match: f"<{vocabulary.same_as_iri(match, self._base)}>")
        yield lines(entities.take(rows), OWL.sameAs.n3(), matches), rows
        yield lines(entities, KG.docCount.n3(), typed(self["doc_count"], XSD.integer))

    def facts(self) -> Iterator[Lines]:
        yield lines(self._iris("subject_id"), self._predicates(), self._objects())

    def statements(self) -> Iterator[Lines]:
        facts = self._iris("fact_id", vocabulary.FACTS)
        yield lines(facts, _A, RDF.Statement.n3())
        yield lines(facts, RDF.subject.n3(), self._iris("subject_id"))
        yield lines(facts, RDF.predicate.n3(), self._predicates())
        yield lines(facts, RDF.object.n3(), self._objects())
        yield lines(facts, KG.predicateLabel.n3(), strings(self["predicate_label"]))

    def support(self) -> Iterator[Lines]:
        facts = self._iris("fact_id", vocabulary.FACTS)
        yield lines(facts, KG.confidence.n3(), typed(self["confidence"], XSD.double))
        yield lines(facts, KG.docCount.n3(), typed(self["doc_count"], XSD.integer))
        yield lines(_where(self["conflict"], facts), KG.conflict.n3(), f'"true"^^{XSD.boolean.n3()}')
        yield lines(facts, KG.firstSeen.n3(), _dates(self["first_seen"]))
        yield lines(facts, KG.lastSeen.n3(), _dates(self["last_seen"]))
        if "ended" in self._table.column_names:  # graphs of format 1 lack these
            yield lines(_where(self["ended"], facts), KG.ended.n3(), f'"true"^^{XSD.boolean.n3()}')
            yield lines(facts, KG.validFrom.n3(), _dates(self["valid_from"]))
            yield lines(facts, KG.validTo.n3(), _dates(self["valid_to"]))
            yield lines(facts, KG.currency.n3(), strings(self["currency"]))

    def evidence(self) -> Iterator[Lines]:
        facts = self._iris("fact_id", vocabulary.FACTS)
        documents = self._iris("doc_id", vocabulary.DOCUMENTS)
        evidence = evidence_iris(self._table, self._base)
        derived = lines(facts, PROV.wasDerivedFrom.n3(), documents)
        yield (distinct := derived.unique()), pc.index_in(distinct, derived)
        yield lines(facts, PROV.qualifiedDerivation.n3(), evidence)
        yield lines(evidence, PROV.entity.n3(), documents)
        yield lines(evidence, KG.evidenceConfidence.n3(), typed(self["confidence"], XSD.double))
        rows, spans = _explode(self["spans"])
        bounds = join('"', spans.field("start"), ",", spans.field("end"), '"')
        yield lines(evidence.take(rows), KG.span.n3(), bounds), rows

    def documents(self) -> Iterator[Lines]:
        documents = self._iris("doc_id", vocabulary.DOCUMENTS)
        yield lines(documents, _A, PROV.Entity.n3())
        yield lines(documents, DCTERMS.identifier.n3(), strings(self["doc_id"]))
        has_source = pc.not_equal(self["source"], "")  # none has, in an export without text
        yield lines(_where(has_source, documents), KG.source.n3(), strings(self["source"]))
        yield lines(documents, DCTERMS.title.n3(), strings(self["title"]))
        yield lines(documents, SDO.url.n3(), strings(self["url"]))
        yield lines(documents, DCTERMS.date.n3(), _dates(self["date"]))

    def concept_links(self) -> Iterator[Lines]:
        predicates = mapped(self["predicate"], lambda name: SKOS[name].n3())
        yield lines(self._iris("subject_id"), predicates, self._iris("object_id"))

    def redirects(self) -> Iterator[Lines]:
        yield lines(self._iris("old_id"), DCTERMS.isReplacedBy.n3(), self._iris("new_id"))

    def snapshot(self) -> Iterator[Lines]:
        subject = f"<{self._base}{vocabulary.SNAPSHOT}>"
        yield lines(subject, KG.snapshotNumber.n3(), typed(self["number"], XSD.integer))

    def __getitem__(self, column: str) -> pa.Array:
        return self._table[column].combine_chunks()

    def _iris(self, column: str, path: str = "") -> pa.Array:
        return iris(self._base + path, self[column])

    def _predicates(self) -> pa.Array:
        return mapped(self["predicate"], lambda name: f"<{vocabulary.relation_iri(self._schema, name)}>")

    def _objects(self) -> pa.Array:
        return pc.coalesce(self._iris("object_id"), _literals(self["object_value"], self["object_datatype"]))


def _explode(lists: pa.Array) -> tuple[pa.Array, pa.Array]:
    return pc.list_parent_indices(lists), pc.list_flatten(lists)


def _where(condition: pa.Array, terms: pa.Array) -> pa.Array:
    return pc.if_else(condition, terms, None)


def _dates(dates: pa.Array) -> pa.Array:
    values = mapped(dates, lambda date: timestamp_literal(date).value)
    return _literals(values, mapped(dates, lambda date: timestamp_literal(date).datatype))


def _literals(values: pa.Array, datatypes: pa.Array) -> pa.Array:
    return join(strings(values), mapped(datatypes, lambda iri: "" if iri == STRING else f"^^<{iri}>"))
