"""A graph's tables as N-Triples, in two parts: the bare graph, and its provenance."""

import gzip
import io
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from rdflib import DCTERMS, OWL, PROV, RDF, RDFS, SDO, SKOS, XSD

from kgpipe.facts.literals import STRING, timestamp_literal
from kgpipe.schema import Schema
from kgpipe.store.rdf import vocabulary
from kgpipe.store.rdf.ntriples import expanded, iris, join, lines, mapped, quoted, strings, typed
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
_COMPRESSION_LEVEL = 3  # higher ones take twice the time to save a tenth


def rdf_shards(table_name: str, table: pa.Table, schema: Schema, base_iri: str) -> dict[str, bytes]:
    """The `.nt.gz` bytes of each part to which this table adds. The same rows give the same bytes."""
    buffers: dict[str, io.BytesIO] = {}
    archives: dict[str, gzip.GzipFile] = {}
    for part, triples in _triples(table_name, table, schema, base_iri):
        if part not in archives:
            buffers[part] = io.BytesIO()
            archives[part] = gzip.GzipFile("", "wb", _COMPRESSION_LEVEL, buffers[part], mtime=0)
        _, offsets, text = triples.buffers()
        bounds = memoryview(offsets).cast("q")
        archives[part].write(text[bounds[triples.offset] : bounds[triples.offset + len(triples)]])
    for archive in archives.values():
        archive.close()
    return {part: buffer.getvalue() for part, buffer in buffers.items()}


def ntriples(table_name: str, table: pa.Table, schema: Schema, base_iri: str) -> dict[str, pa.Array]:
    """The same triples as lines, each with its line break."""
    parts: dict[str, list[pa.Array]] = {}
    for part, triples in _triples(table_name, table, schema, base_iri):
        parts.setdefault(part, []).append(triples)
    return {part: pa.concat_arrays(arrays) for part, arrays in parts.items()}


def snapshot_table(numbers: Iterable[int]) -> pa.Table:
    """The rows of `snapshot`, which is no table of a graph, but gives the triple that names it."""
    return pa.table({"number": pa.array(numbers, pa.int64())})


def evidence_iris(evidence: pa.Table, base_iri: str) -> pa.Array:
    columns = "fact_id", "doc_id", "subject_cluster", "object_cluster"
    fact, document, subject, target = (evidence[column].combine_chunks() for column in columns)
    path = f"<{base_iri}{vocabulary.EVIDENCE}"
    return join(path, quoted(fact), "/", quoted(document), "/", subject, "-", target, ">")


def _triples(name: str, table: pa.Table, schema: Schema, base_iri: str) -> Iterator[tuple[str, pa.Array]]:
    if not len(table):
        return
    rows = _Rows(table, schema, base_iri)
    writers = {
        "entities": [(GRAPH, rows.entities)],
        "facts": [(GRAPH, rows.facts), (PROVENANCE, rows.statements)],
        "evidence": [(PROVENANCE, rows.evidence)],
        "documents": [(PROVENANCE, rows.documents)],
        "concept_links": [(GRAPH, rows.concept_links)],
        "redirects": [(GRAPH, rows.redirects)],
        "snapshot": [(GRAPH, rows.snapshot)],
    }
    for part, write in writers.get(name, []):
        yield from ((part, triples) for triples in write() if len(triples))


class _Rows:
    """Each public method yields the lines for one kind of row, a property at a time."""

    def __init__(self, table: pa.Table, schema: Schema, base_iri: str) -> None:
        self._table = table
        self._schema = schema
        self._base = base_iri

    def entities(self) -> Iterator[pa.Array]:
        entities = self._iris("entity_id")
        yield lines(entities, _A, mapped(self["type"], lambda t: f"<{vocabulary.type_iri(self._schema, t)}>"))
        yield lines(entities, RDFS.label.n3(), strings(self["name"]))
        owners, aliases = _explode(entities, self["aliases"])
        yield lines(owners, SKOS.altLabel.n3(), strings(aliases))
        owners, matches = _explode(entities, self["same_as"])
        namespaces = vocabulary.prefixes(self._base)
        matches = mapped(matches, lambda match: expanded(match, namespaces))
        matches = mapped(matches, lambda match: f"<{vocabulary.same_as_iri(match, self._base)}>")
        yield lines(owners, OWL.sameAs.n3(), matches)
        yield lines(entities, KG.docCount.n3(), typed(self["doc_count"], XSD.integer))

    def facts(self) -> Iterator[pa.Array]:
        yield lines(self._iris("subject_id"), self._predicates(), self._objects())

    def statements(self) -> Iterator[pa.Array]:
        facts = self._iris("fact_id", vocabulary.FACTS)
        yield lines(facts, _A, RDF.Statement.n3())
        yield lines(facts, RDF.subject.n3(), self._iris("subject_id"))
        yield lines(facts, RDF.predicate.n3(), self._predicates())
        yield lines(facts, RDF.object.n3(), self._objects())
        yield lines(facts, KG.predicateLabel.n3(), strings(self["predicate_label"]))
        yield lines(facts, KG.confidence.n3(), typed(self["confidence"], XSD.double))
        yield lines(facts, KG.docCount.n3(), typed(self["doc_count"], XSD.integer))
        yield lines(facts.filter(self["conflict"]), KG.conflict.n3(), f'"true"^^{XSD.boolean.n3()}')
        yield lines(facts, KG.firstSeen.n3(), _dates(self["first_seen"]))
        yield lines(facts, KG.lastSeen.n3(), _dates(self["last_seen"]))
        if "ended" in self._table.column_names:  # graphs of format 1 lack these
            yield lines(facts.filter(self["ended"]), KG.ended.n3(), f'"true"^^{XSD.boolean.n3()}')
            yield lines(facts, KG.validFrom.n3(), _dates(self["valid_from"]))
            yield lines(facts, KG.validTo.n3(), _dates(self["valid_to"]))
            yield lines(facts, KG.currency.n3(), strings(self["currency"]))

    def evidence(self) -> Iterator[pa.Array]:
        facts = self._iris("fact_id", vocabulary.FACTS)
        documents = self._iris("doc_id", vocabulary.DOCUMENTS)
        evidence = evidence_iris(self._table, self._base)
        yield lines(facts, PROV.wasDerivedFrom.n3(), documents).unique()
        yield lines(facts, PROV.qualifiedDerivation.n3(), evidence)
        yield lines(evidence, PROV.entity.n3(), documents)
        yield lines(evidence, KG.evidenceConfidence.n3(), typed(self["confidence"], XSD.double))
        owners, spans = _explode(evidence, self["spans"])
        yield lines(owners, KG.span.n3(), join('"', spans.field("start"), ",", spans.field("end"), '"'))

    def documents(self) -> Iterator[pa.Array]:
        documents = self._iris("doc_id", vocabulary.DOCUMENTS)
        yield lines(documents, _A, PROV.Entity.n3())
        yield lines(documents, DCTERMS.identifier.n3(), strings(self["doc_id"]))
        has_source = pc.not_equal(self["source"], "")  # none has, in an export without text
        yield lines(documents.filter(has_source), KG.source.n3(), strings(self["source"].filter(has_source)))
        yield lines(documents, DCTERMS.title.n3(), strings(self["title"]))
        yield lines(documents, SDO.url.n3(), strings(self["url"]))
        yield lines(documents, DCTERMS.date.n3(), _dates(self["date"]))

    def concept_links(self) -> Iterator[pa.Array]:
        predicates = mapped(self["predicate"], lambda name: SKOS[name].n3())
        yield lines(self._iris("subject_id"), predicates, self._iris("object_id"))

    def redirects(self) -> Iterator[pa.Array]:
        yield lines(self._iris("old_id"), DCTERMS.isReplacedBy.n3(), self._iris("new_id"))

    def snapshot(self) -> Iterator[pa.Array]:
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


def _explode(owners: pa.Array, lists: pa.Array) -> tuple[pa.Array, pa.Array]:
    return owners.take(pc.list_parent_indices(lists)), pc.list_flatten(lists)


def _dates(dates: pa.Array) -> pa.Array:
    values = mapped(dates, lambda date: timestamp_literal(date).value)
    return _literals(values, mapped(dates, lambda date: timestamp_literal(date).datatype))


def _literals(values: pa.Array, datatypes: pa.Array) -> pa.Array:
    return join(strings(values), mapped(datatypes, lambda iri: "" if iri == STRING else f"^^<{iri}>"))
