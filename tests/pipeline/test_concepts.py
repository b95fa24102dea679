import json
import random
from types import SimpleNamespace

import pytest

from kgpipe.cli.main import main
from kgpipe.link.concepts.stories import file_document
from kgpipe.pipeline import concepts
from kgpipe.schema import Schema, schema_file
from kgpipe.serve.graph import Graph
from kgpipe.steps import in_memory

pytestmark = pytest.mark.network

SCHEMA = Schema.from_dict(json.loads(schema_file("docred.json").read_text("utf-8")))
ACME = ("acme", "Acme", "ORG")
DOCUMENTS = [
    ("seat", [("elysee", "the Élysée", "LOC"), ("duarte", "Ines Duarte", "PER")]),
    ("government", [("cabinet", "French government", "ORG")]),
    ("empty", []),
    # More documents on one subject than a story holds, and one whose link depends on the story it lands in.
    *((f"acme {number}", [ACME, ("labs", "Acme Laboratories", "ORG")]) for number in range(70)),
    ("foods", [ACME, ("foods", "Acme Laboratories Europe", "ORG")]),
]


def find_links(documents, monkeypatch):
    written = []
    monkeypatch.setattr(concepts, "write_table", lambda *args: written.extend(args[-1].to_pylist()))
    apply = in_memory(SimpleNamespace(run=SimpleNamespace(partition=lambda _: 0)))
    filed = [concepts.OnSubject(*row) for document in documents for row in file_document(*document, SCHEMA)]
    stories = apply(concepts.split_subject, filed)[concepts.InStory]
    apply(concepts.write_concept_links, apply(concepts.find_concept_links, stories)[concepts.LinkRow])
    return written


def test_links_cross_documents_whatever_their_order(monkeypatch):
    rows = find_links(DOCUMENTS, monkeypatch)
    triples = [(row["subject_id"], row["predicate"], row["object_id"]) for row in rows]
    assert ("elysee", "closeMatch", "cabinet") in triples
    assert triples.count(("labs", "related", "acme")) == 1

    shuffled = [(doc_id, mentions[::-1]) for doc_id, mentions in DOCUMENTS]
    random.Random(1).shuffle(shuffled)
    assert find_links(shuffled, monkeypatch) == rows


def test_a_build_writes_skos_links_and_merges_nothing(tmp_path):
    (tmp_path / "news.txt").write_text(
        "The delegates flew to Lisbon. They stayed in Portugal until June 2019."
    )
    output = tmp_path / "kg"
    assert main(["build", "--input", str(tmp_path / "news.txt"), "--output", str(output), "--concepts"]) == 0
    rows = Graph(output).query("SELECT ?a ?b { [] rdfs:label ?a ; skos:related [ rdfs:label ?b ] }")
    assert rows == [{"a": "Lisbon", "b": "Portugal"}]
