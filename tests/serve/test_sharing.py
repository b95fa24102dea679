"""Exports for others: without the text, as a graph of their own, and in their vocabulary."""

import gzip
import json
import re
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pyoxigraph as ox
import pytest

from kgpipe import Graph
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.sources import evidence_for, mentions_of
from kgpipe.serve.snapshot import Snapshot
from kgpipe.store.rdf.triples import CLASSES, PROPERTIES
from kgpipe.store.tables import TABLE_NAMES
from tests.stories import EXTRAS, STORIES, Story, write_graph

PRIVATE = ["notebooks", "was born", "Two Nobel", "example.org", ".txt", "scan.pdf", "informant", "whistle"]
(TERMS,) = re.findall(
    r"```turtle\n(.*?)```", (Path(__file__).parents[2] / "docs/sharing.md").read_text("utf-8"), re.DOTALL
)


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    memo = Story("whistle", ("{Ada|PER:ada} left {Acme|ORG:acme}.", ("ada", "P108", "acme", 0.9)))
    memo.document = replace(memo.document, doc_id="whistle.txt", fields=(("informant", "Eve"),))
    return write_graph(tmp_path_factory.mktemp("private"), [*STORIES, memo], **EXTRAS)


def unpacked(path):
    if path.is_dir():
        return "".join(map(unpacked, path.iterdir()))
    if path.suffix == ".parquet":
        return repr(pq.read_table(path).to_pylist())
    if path.name == "manifest.json":  # whose schema describes relations in sentences
        return repr(json.loads(path.read_bytes()) | {"schema": None})
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


@pytest.mark.parametrize("format_name", ["turtle", "jsonld", "graphml", "neo4j", "parquet", "spreadsheet"])
def test_no_text(kgpipe, private, tmp_path, format_name):
    assert kgpipe("export", private, "--format", format_name, "--no_text", "--to", tmp_path / "out")[0] == 0
    exported = unpacked(tmp_path / "out")
    assert [words for words in PRIVATE if words in exported] == []
    assert "Marie Curie" in exported and "0.97" in exported


def test_a_parquet_export_is_a_graph(kgpipe, private, tmp_path):
    export = "export", private, "--format", "parquet", "--to", (partner := tmp_path / "partner")
    assert kgpipe(*export)[0] == 0
    for name in TABLE_NAMES:
        assert sorted(map(repr, Graph(partner).table(name).to_pylist())) == sorted(
            map(repr, Graph(private).table(name).to_pylist())
        )
    assert [words for words in PRIVATE if words not in unpacked(partner)] == []

    assert kgpipe(*export, "--no_text", "--min_confidence", 0.7)[0] == 0
    assert [words for words in PRIVATE if words in unpacked(partner)] == []
    graph = Graph(partner)
    facts, evidence = graph.table("facts"), graph.table("evidence")
    assert min(facts["confidence"].to_pylist()) >= 0.7
    assert set(evidence["fact_id"].to_pylist()) == set(facts["fact_id"].to_pylist())
    assert (
        {"curie"} < set(evidence["doc_id"].to_pylist()) <= set(graph.table("documents")["doc_id"].to_pylist())
    )
    assert graph.query(
        "ASK { [] rdf:subject entity:marie ; kg:confidence ?c ; prov:wasDerivedFrom document:curie }"
    )
    shown = kgpipe("show", partner, "Marie Curie")[1]
    assert "Warsaw" in shown and "“" not in shown
    assert kgpipe("show", partner, "Nobody Special")[0] == kgpipe("search", partner, "Marie Curie")[0] == 0
    db = Database(Snapshot.open(partner))
    assert evidence_for(db, facts["fact_id"][0].as_py(), 0, 1)[0].confidence and mentions_of(
        db, "marie", 0, 1
    )
    assert "is an export" in kgpipe("diff", partner)[2]


def test_a_parquet_export_replaces_nothing_but_an_export(kgpipe, private, graph_dir, tmp_path):
    (tmp_path / "mine.txt").touch()
    for target in (tmp_path, tmp_path / "mine.txt", private, graph_dir):
        code, _, message = kgpipe("export", private, "--format", "parquet", "--to", target)
        assert (code, "--to" in message) == (2, True)


def test_the_users_vocabulary(kgpipe, graph_dir, tmp_path):
    (terms := tmp_path / "terms.ttl").write_text(
        f"\ufeff{TERMS} <urn:kgpipe:vocab:confidence> owl:equivalentProperty ex:sure .", "utf-8"
    )
    export = "export", graph_dir, "--format", "turtle", "--to", "-"
    ours, theirs = kgpipe(*export)[1], kgpipe(*export, "--vocabulary", terms)[1]
    before, after = ox.Store(), ox.Store()
    before.load(ours, ox.RdfFormat.TURTLE)
    after.load(theirs, ox.RdfFormat.TURTLE)
    assert len(before) == len(after) and not re.search(
        r"wdt:P19\b|wdt:P108\b|schema:Person|kg:confidence", theirs
    )
    assert after.query(
        """PREFIX ex: <https://example.org/terms#> PREFIX : <urn:kgpipe:id:>
           PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
           ASK { :marie a ex:Human ; ex:bornIn :warsaw . :sorbonne ex:employs :pierre .
                 [] rdf:subject :sorbonne ; rdf:predicate ex:employs ; rdf:object :pierre ; ex:sure ?c }"""
    )
    used = {triple.predicate.value for triple in before}
    used |= {triple.object.value for triple in before if triple.predicate.value.endswith("#type")}
    assert all(iri in (*PROPERTIES, *CLASSES) or re.search("wikidata|schema.org", iri) for iri in used)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("wdt:P19 owl:equivalentProperty", "not Turtle"),
        ("wdt:P0 owl:equivalentProperty ex:a .", "maps no term"),
        ("wdt:P19 owl:equivalentProperty ex:a, ex:b .", "Keep one"),
        ("<urn:kgpipe:vocab:confidence> owl:inverseOf ex:a .", "between two entities"),
    ],
)
def test_a_wrong_vocabulary_is_explained(kgpipe, graph_dir, tmp_path, lines, cause):
    (terms := tmp_path / "terms.ttl").write_text(TERMS.partition("\n\n")[0] + lines)
    code, out, message = kgpipe("export", graph_dir, "--format", "turtle", "--to", "-", "--vocabulary", terms)
    assert (code, out, cause in message) == (2, "", True)
