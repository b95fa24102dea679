import gzip
from urllib.parse import unquote

import pyoxigraph as ox
import pyshacl
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st
from rdflib import OWL, PROV, RDF, RDFS, SKOS, URIRef

from kgpipe.errors import KgpipeError
from kgpipe.schema import schema_file
from kgpipe.store.rdf.triples import DEFAULT_BASE_IRI, GRAPH, PROVENANCE, check_base_iri, ntriples, rdf_shards
from kgpipe.store.rdf.vocabulary import KG
from kgpipe.store.tables import make_table, table_schema
from tests.stories import Story, tables_of

BASE = "https://example.org/kg#"


def unzipped(tables, schema, parts=(GRAPH, PROVENANCE)):
    shards = [rdf_shards(name, table, schema, BASE) for name, table in tables.items()]
    return b"".join(gzip.decompress(shard[part]) for shard in shards for part in parts if part in shard)


def strictly_parsed(data):
    return list(ox.parse(data, ox.RdfFormat.N_TRIPLES))


@pytest.fixture(scope="module")
def graph(tables, schema):
    return rdflib.Graph().parse(data=unzipped(tables, schema), format="nt")


def violations(graph):
    _, report, _ = pyshacl.validate(graph, shacl_graph=rdflib.Graph().parse(schema_file("shapes.ttl")))
    return list(report.objects(None, rdflib.SH.resultMessage))


def test_each_line_is_one_distinct_triple(tables, schema):
    data = unzipped(tables, schema)
    assert len(set(strictly_parsed(data))) == len(data.decode().splitlines()) > 200


def test_rdf_says_what_the_tables_say(graph, tables, schema):
    for entity in tables["entities"].to_pylist():
        node = URIRef(BASE + entity["entity_id"])
        assert str(graph.value(node, RDFS.label)) == entity["name"]
        assert set(map(str, graph.objects(node, SKOS.altLabel))) == set(entity["aliases"])
        assert str(graph.value(node, RDF.type)) == schema.types[entity["type"]].iri
    for fact in tables["facts"].to_pylist():
        node = URIRef(f"{BASE}fact/{fact['fact_id']}")
        triple = tuple(graph.value(node, part) for part in (RDF.subject, RDF.predicate, RDF.object))
        assert triple in graph
        assert [str(term) for term in triple] == [
            BASE + fact["subject_id"],
            "http://www.wikidata.org/prop/direct/" + fact["predicate"],
            fact["object_value"] or BASE + fact["object_id"],
        ]
        if fact["object_value"]:
            assert str(triple[2].datatype or rdflib.XSD.string) == fact["object_datatype"]
        assert graph.value(node, KG.confidence).toPython() == fact["confidence"]
        assert bool(graph.value(node, KG.conflict)) == fact["conflict"]
        assert len(list(graph.objects(node, PROV.wasDerivedFrom))) == fact["doc_count"]
    assert len(list(graph.triples((None, PROV.qualifiedDerivation, None)))) == len(tables["evidence"])
    assert set(map(str, graph.objects(None, OWL.sameAs))) == {
        "http://www.wikidata.org/entity/Q7186",
        BASE + "catalogue/staff%20list%207",
    }
    assert (URIRef(BASE + "france"), SKOS.related, URIRef(BASE + "paris")) in graph


def test_the_bare_graph_holds_each_fact_once_and_no_provenance(tables, schema):
    predicates = [quad.predicate.value for quad in strictly_parsed(unzipped(tables, schema, [GRAPH]))]
    assert sum("wikidata" in predicate for predicate in predicates) == len(tables["facts"])
    assert str(RDF.subject) not in predicates


def test_the_shapes_accept_a_graph_and_notice_damage(graph):
    assert violations(graph) == []
    damaged = graph + rdflib.Graph()
    damaged.remove((URIRef(BASE + "france"), RDFS.label, None))
    assert violations(damaged)


def test_a_schemas_shapes_accept_its_graph_and_notice_a_missing_inverse(graph, kgpipe, graph_dir):
    shapes = rdflib.Graph().parse(data=kgpipe("export", graph_dir, "--format=shapes", "--to=-")[1])
    assert pyshacl.validate(graph, shacl_graph=shapes, allow_warnings=True)[0]
    damaged = graph + rdflib.Graph()
    damaged.remove((URIRef(BASE + "pierre"), URIRef("http://www.wikidata.org/prop/direct/P26"), None))
    assert not pyshacl.validate(damaged, shacl_graph=shapes, allow_warnings=True)[0]


def test_the_ontology_defines_exactly_the_terms_in_use(graph, schema):
    sentence = "{Ada|PER:ada} was at {Orlo|ORG:orlo} from 2001 to May 2009."
    tables = tables_of([Story("d", (sentence, ("ada", "P108", "orlo", 0.9, "ended")))])
    tables["facts"] = tables["facts"].drop_columns("currency").append_column("currency", [["USD"]])
    graph = graph + rdflib.Graph().parse(data=unzipped(tables, schema), format="nt")
    assert list(graph.objects(None, KG.validTo)) == [
        rdflib.Literal("2009-05", datatype=rdflib.XSD.gYearMonth)
    ]
    ontology = rdflib.Graph().parse(schema_file("ontology.ttl"))
    used = {predicate for predicate in graph.predicates() if predicate.startswith(KG)}
    assert used | {KG.snapshotNumber} == set(ontology.subjects(RDF.type, OWL.DatatypeProperty))


def test_bytes_depend_on_the_rows_alone(tables, schema):
    for name, table in tables.items():
        resliced = table.take([0, *range(len(table))])[1:] if len(table) else table
        shards = rdf_shards(name, table, schema, BASE)
        assert shards == rdf_shards(name, resliced, schema, BASE)
        assert all(data[4:8] == bytes(4) for data in shards.values())  # gzip's time stamp
        assert {part: gzip.decompress(data).decode() for part, data in shards.items()} == {
            part: "".join(lines.to_pylist()) for part, lines in ntriples(name, table, schema, BASE).items()
        }
        assert rdf_shards(name, table_schema(name).empty_table(), schema, BASE) == {}


def test_the_lines_of_a_row_stand_together(tables, schema):
    for name in ("entities", "facts", "documents"):
        table = tables[name]
        for part, whole in ntriples(name, table, schema, BASE).items():
            rows = (ntriples(name, table.take([n]), schema, BASE)[part] for n in range(len(table)))
            assert whole.to_pylist() == [line for row in rows for line in row.to_pylist()]


@settings(max_examples=60)
@given(st.lists(st.text(min_size=1), min_size=1, max_size=8, unique=True))
def test_any_text_survives_as_a_name_an_id_or_a_match(schema, texts):
    rows = [
        {"entity_id": text, "name": text, "type": "PER", "doc_count": 1, "same_as": ["http://x.test/" + text]}
        for text in texts
    ]
    quads = strictly_parsed(unzipped({"entities": make_table("entities", rows)}, schema))
    labels = [quad for quad in quads if quad.predicate.value == str(RDFS.label)]
    assert [quad.object.value for quad in labels] == texts
    assert [unquote(quad.subject.value.removeprefix(BASE)) for quad in labels] == texts


@pytest.mark.parametrize("iri", ["", "kg/", "http://a b/", "http://x/<", "http://x:80", "http://x/%"])
def test_a_bad_base_iri_is_refused(iri):
    check_base_iri(DEFAULT_BASE_IRI)
    with pytest.raises(KgpipeError, match="--base_iri"):
        check_base_iri(iri)
