"""Each export is read back by a library that had no part in writing it."""

import csv
import gzip
import json
import os
import shlex

import ladybug
import networkx as nx
import pytest
import rdflib

from kgpipe.errors import KgpipeError
from kgpipe.serve.graph import Graph
from kgpipe.store.tables import TABLE_NAMES
from tests.stories import STORIES, write_graph

pytestmark = pytest.mark.filterwarnings("ignore:ConjunctiveGraph")  # raised inside rdflib

FORMATS = ["turtle", "jsonld", "graphml", "neo4j"]


@pytest.fixture
def export(kgpipe, graph_dir, tmp_path):
    def export(format_name, *options, to="out", folder=graph_dir):
        code, out, err = kgpipe("export", folder, "--format", format_name, "--to", tmp_path / to, *options)
        assert code == 0, err
        return tmp_path / to, out

    return export


def triples(data, format_name):
    return set(rdflib.Graph().parse(data=data, format=format_name.replace("jsonld", "json-ld")))


def stored_triples(folder):
    names = json.loads((folder / "manifest.json").read_text())["rdf"]
    return triples(b"".join(gzip.decompress((folder / name).read_bytes()) for name in names), "nt")


def edges_of(tables, least):
    return {
        (fact["subject_id"], fact["object_id"], fact["fact_id"], fact["predicate"], fact["confidence"])
        for fact in tables["facts"].to_pylist()
        if fact["object_id"] and fact["confidence"] >= least
    }


def networkx_edges(graph):
    return {(a, b, d["fact_id"], d["predicate"], d["confidence"]) for a, b, d in graph.edges(data=True)}


@pytest.mark.parametrize("format_name", ["turtle", "jsonld"])
def test_rdf_exports_equal_the_stored_rdf(export, graph_dir, format_name):
    path, _ = export(format_name, to="new/folder/kg.gz")
    assert triples(gzip.decompress(path.read_bytes()), format_name) == stored_triples(graph_dir)


@pytest.mark.parametrize("format_name", ["turtle", "jsonld"])
@pytest.mark.parametrize("base_iri", ["https://example.org/kg#", "https://example.org/id_"])
def test_any_base_iri_survives(export, make, tmp_path, format_name, base_iri):
    story = make.story("a.b/", ("{Ada|PER:1} of {Leeds|LOC:2}", ("1", "P19", "2", 1.0)))
    folder = make.graph(tmp_path / "kg", [story], base_iri=base_iri)
    assert triples(export(format_name, folder=folder)[0].read_bytes(), format_name) == stored_triples(folder)


@pytest.mark.parametrize("format_name", ["turtle", "jsonld"])
def test_the_filter_takes_a_fact_out_with_its_provenance(export, tables, format_name):
    kept = {fact["fact_id"] for fact in tables["facts"].to_pylist() if fact["confidence"] >= 0.8}
    found = triples(export(format_name, "--min_confidence", "0.8")[0].read_bytes(), format_name)
    assert {s.split("/")[1] for s, _, _ in found if "fact/" in s or "evidence/" in s} == kept
    assert sum("prop/direct" in predicate for _, predicate, _ in found) == len(kept) == 8

    bare = triples(
        export(format_name, "--min_confidence", "0.8", "--no_provenance")[0].read_bytes(), format_name
    )
    assert bare == {triple for triple in found if "/" not in triple[0]}


@pytest.mark.parametrize("least", [0, 0.8])
def test_graphml(export, tables, least):
    graph = nx.read_graphml(export("graphml", "--min_confidence", least)[0], force_multigraph=True)
    assert networkx_edges(graph) == edges_of(tables, least)
    assert len(graph) == len(tables["entities"])
    pictures = str.maketrans({"\x00": "␀", "\x07": "␇", "\x1b": "␛", "\uffff": "\ufffd"})
    for entity in tables["entities"].to_pylist():
        node = graph.nodes[entity["entity_id"]]
        assert (node["name"], node["type"]) == (entity["name"].translate(pictures), entity["type"])
        assert json.loads(node.get("aliases", "[]")) == entity["aliases"]
    assert graph.nodes["marie"]["date_of_birth"] == ("1867-11-07" if least else "1867-11-07; 1868")


@pytest.mark.parametrize("least", [0, 0.8])
def test_neo4j_files_load_into_a_cypher_database(export, tables, least):
    _, command = export("neo4j", "--min_confidence", least)
    options = dict(word.split("=", 1) for word in shlex.split(command) if word.startswith("--"))
    database = ladybug.Database(":memory:", buffer_pool_size=2**27, max_num_threads=1, max_db_size=2**30)
    cypher = ladybug.Connection(database)
    types = {"long": "INT64", "double": "DOUBLE", "boolean": "BOOL"}

    def columns(option):
        with open(options[option], encoding="utf-8", newline="") as file:
            header = [column.partition(":") for column in next(csv.reader(file))]
        return [f"`{name or kind + '_'}` {types.get(kind, 'STRING')}" for name, _, kind in header]

    cypher.execute(f"CREATE NODE TABLE Entity({', '.join(columns('--nodes'))}, PRIMARY KEY (entity_id))")
    cypher.execute(
        f"CREATE REL TABLE Fact(FROM Entity TO Entity, {', '.join(columns('--relationships')[2:])})"
    )
    for table, option in (("Entity", "--nodes"), ("Fact", "--relationships")):
        cypher.execute(
            f"COPY {table} FROM '{options[option]}' (header=true, parallel=false, auto_detect=false)"
        )

    edges = cypher.execute(
        "MATCH (a)-[f]->(b) RETURN a.entity_id, b.entity_id, f.fact_id, f.predicate, f.confidence"
    )
    assert set(map(tuple, edges)) == edges_of(tables, least)
    nodes = cypher.execute("MATCH (n) RETURN n.entity_id, n.name, n.aliases")
    delimiter = options["--array-delimiter"]
    assert {key: (name, aliases.split(delimiter) if aliases else []) for key, name, aliases in nodes} == {
        entity["entity_id"]: (entity["name"], entity["aliases"]) for entity in tables["entities"].to_pylist()
    }
    marie = (
        "MATCH (n {entity_id: 'marie'})-[f {predicate: 'P19'}]->() RETURN n.LABEL_, n.date_of_birth, f.TYPE_"
    )
    births = delimiter.join(["1867-11-07", "1868"][: 1 if least else 2])
    assert list(cypher.execute(marie)) == [[f"Entity{delimiter}Person", births, "PLACE_OF_BIRTH"]]


def test_neo4j_is_told_an_unusual_delimiter_by_its_code_point(export, tmp_path):
    folder = write_graph(tmp_path / "kg", STORIES, same_as={"marie": ["a|b", "c;d"]})
    path, command = export("neo4j", folder=folder)
    assert "--array-delimiter=U+E000" in shlex.split(command)
    assert '"a|b\ue000c;d"' in (path / "nodes.csv").read_text("utf-8")


@pytest.mark.parametrize("sentences", [False, True])
def test_edges_cite_their_best_evidence(export, graph_dir, sentences):
    flags = ["--sentences"] * sentences
    graphml = nx.read_graphml(export("graphml", *flags)[0], force_multigraph=True)
    edges = [
        next(iter(graph["marie"]["warsaw"].values()))
        for graph in (graphml, Graph(graph_dir).to_networkx(sentences=sentences))
    ]
    with open(
        export("neo4j", *flags, to="csv")[0] / "relationships.csv", encoding="utf-8", newline=""
    ) as file:
        edges += [row for row in csv.DictReader(file) if row[":TYPE"] == "PLACE_OF_BIRTH"]
    sentence = "🧪 Marie Curie was born in Warsaw on 7 November 1867." if sentences else None
    cited = [(edge["doc_id"], edge.get("sentence")) for edge in edges]
    assert cited.count(("curie", sentence)) == 3


def test_an_empty_graph_gives_valid_files(export, empty_graph_dir):
    path = {name: export(name, to=name, folder=empty_graph_dir) for name in FORMATS}
    assert triples(path["turtle"][0].read_bytes(), "turtle") == set()
    assert json.loads(path["jsonld"][0].read_bytes())["@graph"] == []
    assert len(nx.read_graphml(path["graphml"][0])) == 0
    assert "'--array-delimiter=;'" in path["neo4j"][1]


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_bad_destination_is_explained_and_left_alone(kgpipe, graph_dir, tmp_path, format_name):
    (tmp_path / "file").write_text("mine")
    for target in (tmp_path / "file" / "out", graph_dir / "manifest.json"):
        code, _, err = kgpipe("export", graph_dir, "--format", format_name, "--to", target)
        assert code == 2 and "--to" in err
    assert os.listdir(tmp_path) == ["file"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("format_name", FORMATS[:3])
def test_a_full_disk_is_explained(kgpipe, graph_dir, format_name):
    code, _, err = kgpipe("export", graph_dir, "--format", format_name, "--to", "/dev/full")
    assert code == 2 and "No space left" in err


def test_python_reads_tables(graph_dir, tables):
    graph = Graph(graph_dir)
    for name in TABLE_NAMES:
        assert graph.table(name).to_pylist() == tables[name].to_pylist()
    assert graph.table("facts", ["confidence"]).column_names == ["confidence"]
    with pytest.raises(KgpipeError, match="Its tables are documents"):
        graph.table("fact")
    with pytest.raises(KgpipeError, match="no column 'score'"):
        graph.table("facts", ["score"])


def test_python_reads_networkx_rdflib_and_sparql(graph_dir, tables):
    graph = Graph(graph_dir)
    network = graph.to_networkx(min_confidence=0.5)
    assert networkx_edges(network) == edges_of(tables, 0.5)
    assert network.nodes["marie"]["date_of_birth"] == ["1867-11-07", "1868"]
    assert network.nodes["nobody"]["name"] == "Nobody Special"
    assert set(graph.to_rdflib()) == stored_triples(graph_dir)
    where = "[] rdf:predicate wdt:P26; rdf:subject ?s; kg:confidence ?c; kg:docCount ?n"
    assert graph.query(f"SELECT ?s ?c ?n ?none {{ {where} }} ORDER BY ?s") == [
        {"s": f"urn:kgpipe:id:{name}", "c": 0.8, "n": 1, "none": None} for name in ("marie", "pierre")
    ]


@pytest.mark.parametrize("private", ["kg", "kg/manifest.json", "kg/snapshots", "out/nodes.csv"])
def test_an_export_is_as_private_as_its_graph_and_the_file_it_replaces(kgpipe, make, tmp_path, private):
    folder = make.graph(tmp_path / "kg", [])
    (tmp_path / "out").mkdir()
    (tmp_path / "out/nodes.csv").touch()
    (tmp_path / private).chmod(0o700)
    for name, target in (("neo4j", "out"), ("turtle", "out/nodes.csv")):
        assert kgpipe("export", folder, "--format", name, "--to", tmp_path / target)[0] == 0
        assert (tmp_path / "out/nodes.csv").stat().st_mode & 0o777 == 0o600


def test_facts_for_a_spreadsheet(kgpipe, graph_dir, tables, tmp_path):
    assert kgpipe("export", graph_dir, "--format", "spreadsheet", "--to", tmp_path / "facts.csv")[0] == 0
    with open(tmp_path / "facts.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(tables["facts"])
    assert ("Marie Curie", "place of birth", "Warsaw") in [tuple(row.values())[:3] for row in rows]
    assert any(row["subject"].startswith("'=") for row in rows)
    assert not any(cell.startswith(("=", "+", "@")) for row in rows for cell in row.values())
