import json
import random

import apache_beam as beam
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from kgpipe.transforms.concepts import LinkConcepts

from kgpipe.cli.main import main
from kgpipe.schema import Schema, schema_file
from kgpipe.serve.graph import Graph
from kgpipe.store.tables import table_schema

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


def run(batches, path):
    with beam.Pipeline(FnApiRunner()) as pipeline:
        schema = beam.pvalue.AsSingleton(pipeline | "Schema" >> beam.Create([SCHEMA]))
        shards = [pipeline | f"Shard{number}" >> beam.Create(batch) for number, batch in enumerate(batches)]
        rows = shards | beam.Flatten() | LinkConcepts(schema)
        rows | beam.Map(json.dumps) | beam.io.WriteToText(str(path), shard_name_template="")
    return [json.loads(line) for line in sorted(path.read_text().splitlines())]


def test_links_cross_documents_whatever_the_order_and_sharding(tmp_path):
    rows = run([DOCUMENTS], tmp_path / "whole")
    triples = [(row["subject_id"], row["predicate"], row["object_id"]) for row in rows]
    assert ("elysee", "closeMatch", "cabinet") in triples
    assert triples.count(("labs", "related", "acme")) == 1
    assert set(rows[0]) == set(table_schema("concept_links").names)

    shuffled = [(doc_id, mentions[::-1]) for doc_id, mentions in DOCUMENTS]
    random.Random(1).shuffle(shuffled)
    assert run([shuffled[:5], shuffled[5:40], shuffled[40:]], tmp_path / "sharded") == rows


def test_a_build_writes_skos_links_and_merges_nothing(tmp_path):
    (tmp_path / "news.txt").write_text(
        "The delegates flew to Lisbon. They stayed in Portugal until June 2019."
    )
    output = tmp_path / "kg"
    assert main(["build", "--input", str(tmp_path / "news.txt"), "--output", str(output), "--concepts"]) == 0
    rows = Graph(output).query("SELECT ?a ?b { [] rdfs:label ?a ; skos:related [ rdfs:label ?b ] }")
    assert rows == [{"a": "Lisbon", "b": "Portugal"}]
