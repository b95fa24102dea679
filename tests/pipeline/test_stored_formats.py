"""Each fixture was written by the release that brought its format. Never write one again."""

import json
import shutil
import signal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kgpipe import Graph
from kgpipe.extract.model import folder
from kgpipe.store.damage import checksum
from tests.builds import CORPUS, NEWCOMER, Output, run, write_corpus
from tests.interruptions import build_until_killed, finish, start


@pytest.fixture
def output(tmp_path):
    return Output(shutil.copytree(Path(__file__).parents[1] / "fixtures" / "graph_format_1", tmp_path / "kg"))


def test_a_graph_in_format_1_opens(output, tmp_path):
    graph = Graph(output.path)
    assert {table: len(graph.table(table)) for table in output.manifest["tables"]} == output.manifest["rows"]
    assert graph.query('ASK { ?person rdfs:label "Ada Quill" }')
    assert graph.to_networkx().number_of_edges() == output.manifest["rows"]["facts"]
    assert "Oslo" in run("show", output.path, "Ada Quill")[1]
    assert run("export", output.path, "--format", "graphml", "--to", tmp_path / "kg.graphml")[0] == 0


def test_a_graph_in_format_1_updates(output, tiny_model, tmp_path, extracted):
    ids, redirects = output.ids(), output.rows("redirects")
    # The extractor's version may have moved on, and the stored extractions must be read all the same.
    fingerprint = folder.read_model_info(str(tiny_model)).fingerprint
    output.edit_manifest(model=output.manifest["model"] | {"fingerprint": fingerprint})

    more = [json.dumps({"id": "gone", "text": CORPUS["a"]})]
    output.build(
        "--input", write_corpus(tmp_path / "more.jsonl", {"e": NEWCOMER}, more), "--model", tiny_model
    )
    assert extracted == [NEWCOMER]
    assert output.texts() == CORPUS | {"e": NEWCOMER}
    assert output.ids().items() > ids.items()
    assert output.rows("redirects") == redirects != []
    assert len(output.rows("rejects")) == 1
    assert len(output.rows("facts")) == 9


@pytest.mark.parametrize("landmark", ["segments", "snapshot.json"])
def test_a_kill_during_migration_leaves_the_old_graph_whole(output, tiny_model, landmark):
    before, flags = (output.manifest, output.content()), ["--model", tiny_model]
    assert finish(start(build_until_killed, output.path, flags, landmark, 0)) == -signal.SIGKILL
    assert (output.manifest, output.content()) == before
    ids = output.ids()
    output.build(*flags)
    assert (output.manifest["format_version"], output.ids()) == (2, ids)


def test_a_catalogue_of_format_1_still_applies(output, tiny_model):
    options = output.manifest["options"]
    entry = {"id": "urn:x", "name": "Lima", "aliases": ["Ciudad"], "type": "Town", "description": ""}
    options["linking"]["catalogue"] = [entry]
    output.edit_manifest(options=options)
    for flags in (("--model", tiny_model), ("--min_confidence", 0.2)):
        output.build(*flags)
        assert [row["name"] for row in output.rows("entities") if row["same_as"] == ["urn:x"]] == ["Lima"]


def test_a_graph_in_format_2_opens_and_keeps_all_that_it_was_told(tiny_model, tmp_path):
    output = Output(shutil.copytree(Path(__file__).parents[1] / "fixtures/graph_format_2", tmp_path / "kg"))
    graph, ids = Graph(output.path), output.ids()
    assert {table: len(graph.table(table)) for table in output.manifest["tables"]} == output.manifest["rows"]
    assert graph.query('ASK { ?town owl:sameAs <urn:towns:lima> ; rdfs:label "Lima" }')
    assert "Globex" in run("diff", output.path)[1]
    assert "Ada Quill —" in run("show", output.path, "Ada Quill")[1]

    more = write_corpus(tmp_path / "more.jsonl", {"e": NEWCOMER, "gone": CORPUS["a"]})
    report = output.build("--input", more, "--model", tiny_model)
    assert output.texts() == CORPUS | {"e": NEWCOMER}
    assert output.ids().items() > ids.items() and "Globex" not in ids
    assert (report["catalogue"]["matched"], report["withheld"]) == (1, {"corrected": 1})
    assert len(output.rows("redirects")) == len(output.rows("rejects")) == 1


def test_keys_that_a_later_release_adds_are_ignored(graph):
    stored = graph.manifest
    stored["options"]["linking"] |= {
        "corrections": [{"action": "must_link", "name": "Acme", "other_name": "Globex", "novelty": 1}],
    }
    for record in (*stored["schema"]["types"].values(), *stored["schema"]["relations"].values()):
        record["novelty"] = 1
    graph.edit_manifest(**stored, novelty=1)
    assert len(Graph(graph.path).table("facts")) == stored["rows"]["facts"]
    graph.build("--min_confidence", 0.2)
    assert "Globex" not in graph.ids()


def test_columns_that_a_later_release_adds_are_ignored(tiny_model, tmp_path):
    output = Output(shutil.copytree(Path(__file__).parents[1] / "fixtures/graph_format_2", tmp_path / "kg"))
    checksums, ids = output.manifest["checksums"], output.ids()
    for name in (name for name in checksums if name.endswith(".parquet") and "catalogues/" not in name):
        table = pq.read_table(path := output.path / name)
        pq.write_table(table.append_column("novelty", pa.nulls(len(table), pa.int8())), path)
        checksums[name] = checksum(path.read_bytes())
    output.edit_manifest(checksums=checksums)
    report = output.build(
        "--input", write_corpus(tmp_path / "e.jsonl", {"e": NEWCOMER}), "--model", tiny_model
    )
    assert (report["repaired"], output.texts()) == ([], CORPUS | {"e": NEWCOMER})
    assert output.ids().items() > ids.items()
