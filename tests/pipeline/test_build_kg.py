"""A first build."""

import contextlib
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import apache_beam as beam
import grpc
import pyarrow.parquet as pq
import pyoxigraph
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from kgpipe.extract.extractor import Extractor
from kgpipe.pipeline import files as input_files
from kgpipe.pipeline.compose import compose
from kgpipe.pipeline.flow import Flow
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.runners import cluster, local, spill
from kgpipe.store.tables import TABLE_NAMES, table_schema
from tests.builds import CORPUS, NEWCOMER, Output, write_corpus

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The README's command, with a terminal for its progress."""
    output = Output(tmp_path_factory.mktemp("examples") / "kg [new]")
    command = [sys.executable, "-m", "pipelines.build_kg", "--input", "examples/", "--output", output.path]
    terminal, screen = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
    with subprocess.Popen(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=screen
    ) as process:
        os.close(screen)
        output.screen = b""
        with contextlib.suppress(OSError):  # how a terminal says that it has closed
            while chunk := os.read(terminal, 65_536):
                output.screen += chunk
        output.summary = process.stdout.read().decode()
    os.close(terminal)
    assert process.returncode == 0, output.screen
    return output


def test_the_examples_give_facts_that_point_to_their_text(examples):
    texts = examples.texts()
    assert texts == {
        f"examples/{path.name}": path.read_text("utf-8") for path in (ROOT / "examples").glob("*.txt")
    }
    entity_of = {}
    for mention in examples.rows("mentions"):
        assert texts[mention["doc_id"]][mention["start"] : mention["end"]] == mention["text"]
        entity_of[mention["doc_id"], mention["cluster"]] = mention["entity_id"]
    facts = {fact["fact_id"]: fact for fact in examples.rows("facts")}
    assert len(facts) == len(examples.rows("facts")) > 30
    assert {row["fact_id"] for row in examples.rows("evidence")} == set(facts)
    for row in examples.rows("evidence"):
        fact = facts[row["fact_id"]]
        assert entity_of[row["doc_id"], row["subject_cluster"]] == fact["subject_id"]
        assert entity_of[row["doc_id"], row["object_cluster"]] == fact["object_id"]
    entities = examples.rows("entities")
    assert sorted(row["entity_id"] for row in entities) == sorted(set(entity_of.values()) - {None})
    assert max(row["doc_count"] for row in entities if row["name"] == "Paris") > 2


def test_the_rdf_has_one_triple_for_each_fact(examples):
    triples = pyoxigraph.parse(examples.triples(), pyoxigraph.RdfFormat.N_TRIPLES)
    direct = [t for t in triples if t.predicate.value.startswith("http://www.wikidata.org/prop/direct/")]
    base = examples.manifest["options"]["base_iri"]
    assert sorted(
        (t.subject.value, t.predicate.value.rpartition("/")[2], t.object.value) for t in direct
    ) == sorted(
        (
            base + f["subject_id"],
            f["predicate"],
            base + f["object_id"] if f["object_id"] else f["object_value"],
        )
        for f in examples.rows("facts")
    )


def test_every_table_is_in_current_with_its_schema(examples):
    for name in TABLE_NAMES:
        table = pq.read_table(examples.path / "current" / name)
        assert table.column_names == table_schema(name).names
        assert table.to_pylist() == examples.rows(name)
        assert len(table) == examples.manifest["rows"][name]


def test_progress_goes_to_the_terminal_and_the_summary_to_standard_output(examples):
    assert b"Extracting" in examples.screen
    assert b"WARNING" not in examples.screen
    assert str(examples.path) in examples.summary
    assert f"12 documents, {len(examples.rows('entities'))} entities" in examples.summary
    assert examples.summary.count(" → ") >= 3


@pytest.mark.slow
def test_a_build_on_a_cpu_imports_no_torch(tmp_path):
    code = "import sys; from kgpipe.cli.main import main\n"
    code += "sys.exit(main(sys.argv[1:]) or 'torch' in sys.modules)"
    flags = ["build", "--input", write_corpus(tmp_path / "a.jsonl", CORPUS), "--output", tmp_path / "kg"]
    assert subprocess.run([sys.executable, "-c", code, *flags, "--device=cpu"], cwd=ROOT).returncode == 0
    assert Output(tmp_path / "kg").rows("mentions")


@pytest.mark.slow
def test_order_segments_and_worker_processes_change_nothing(
    base_graph, tiny_model, tmp_path, small_segments, monkeypatch
):
    monkeypatch.setattr(input_files, "_GROUP_FILES", 1)
    monkeypatch.setattr(spill, "SMALL_RUN", 0)
    monkeypatch.setattr(local, "_PROCESS_CHARACTERS", 1)
    monkeypatch.setattr(grpc, "server", lambda *_, **__: pytest.fail("a local build must open no port"))
    files = [write_corpus(tmp_path / f"{-n}.jsonl", {key: CORPUS[key]}) for n, key in enumerate("cadb")]
    output = Output(tmp_path / "kg")
    report = output.build(
        *("--input", *files, "--model", tiny_model, "--runner=DirectRunner", "--direct_num_workers=2"),
        *("--direct_running_mode=multi_threading", "--direct_runner_bundle_repeat=1"),
    )
    assert len(output.manifest["tables"]["documents"]) == 2
    assert report["documents"]["added"] == report["extraction"]["extracted"] == 4
    found, expected = output.content(), base_graph.content()
    del found["documents"], expected["documents"]  # their sources differ
    assert found == expected
    assert len(expected["facts"]) == 7


def test_the_path_for_distributed_runners_gives_the_same_graph(
    base_graph, tiny_model, tmp_path, small_segments
):
    """It shuffles rows where a local build spills them."""
    output = Output(tmp_path / "kg")
    request = Request(str(output.path), (str(base_graph.corpus),), str(tiny_model), remote=True)
    with beam.Pipeline(FnApiRunner()) as pipeline:
        compose(flow := Flow())
        cluster.add_to(pipeline, flow, request)
    assert output.content() == base_graph.content()


def test_odd_and_repeated_records(tiny_model, tmp_path, extracted):
    texts = {"empty": "", "word": "Hello", "twin": CORPUS["a"], "a": CORPUS["a"], "clash": CORPUS["b"]}
    again = [json.dumps({"id": "a", "text": CORPUS["a"]}), json.dumps({"id": "clash", "text": CORPUS["c"]})]
    forwards = write_corpus(tmp_path / "forwards.jsonl", texts, again)
    backwards = tmp_path / "backwards.jsonl"
    backwards.write_text("\n".join(reversed(forwards.read_text().splitlines())))
    output = Output(tmp_path / "kg")

    report = output.build("--input", forwards, "--model", tiny_model, "--max_reject_rate", "20%")
    kept = output.texts()
    assert set(kept) == set(texts)
    assert sorted(extracted) == sorted(set(kept.values()))
    assert report["documents"]["repeated"] == 1
    assert [row["code"] for row in output.rows("rejects")] == ["duplicate_id"]
    assert "1 duplicate_id" in output.summary

    output.build("--input", backwards)
    assert output.texts() == kept


def test_a_text_that_breaks_the_model_costs_only_itself_and_is_tried_again(graph, tmp_path, monkeypatch):
    extract = Extractor.extract

    def fragile(self, texts):
        if "Poison" in texts:
            raise IndexError("too much")
        return extract(self, texts)

    corpus = write_corpus(tmp_path / "more.jsonl", {"bad": "Poison", "e": NEWCOMER})
    with monkeypatch.context() as patch:
        patch.setattr(Extractor, "extract", fragile)
        code, _, message = graph.attempt("--input", corpus)
        assert code == 3
        assert "model_failure" in message
        assert graph.texts() == CORPUS
        graph.build("--input", corpus, "--max_reject_rate", 0.5)
    assert "Dov Lark" in graph.ids()
    assert [(row["source"], row["code"]) for row in graph.rows("rejects")] == [
        (f"{tmp_path.name}/more.jsonl:1", "model_failure")
    ]

    assert graph.build("--input", corpus)["extraction"]["extracted"] == 1
    assert graph.rows("rejects") == []
    assert not any("model_failure" in row["flags"] for row in graph.rows("documents"))


def test_a_users_own_pipelines_package_does_not_stand_in_the_way(graph, tmp_path):
    (tmp_path / "pipelines").mkdir()
    (tmp_path / "pipelines" / "__init__.py").write_text("raise SystemExit('the wrong package')")
    command = [sys.executable, "-m", "kgpipe", "build", "--output", graph.path, "--direct_num_workers=1"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert finished.stdout.startswith("Nothing changed"), finished.stderr


def test_a_limit_builds_a_sample_and_scales_it_up(tiny_model, tmp_path):
    files = [
        write_corpus(tmp_path / f"{name}.jsonl", {f"{name}{n}": NEWCOMER for n in range(10)}) for name in "xy"
    ]
    output = Output(tmp_path / "kg")
    report = output.build("--input", *files, "--model", tiny_model, "--limit", 5)
    assert list(output.texts()) == ["x0", "x1", "x2", "x3", "x4"]
    assert report["sample_share"] == pytest.approx(0.25, abs=0.01)
    assert "about 20 documents, and would take about" in output.summary


def test_too_many_rejects_stop_a_run_before_the_model(graph, tmp_path, extracted):
    corpus = write_corpus(tmp_path / "bad.jsonl", {"e": NEWCOMER}, ["{broken"])
    before = graph.manifest, graph.files()
    code, _, message = graph.attempt("--input", corpus, "--report", tmp_path / "report.json")
    assert code == 3
    assert "--max_reject_rate" in message
    assert f"{corpus.name}:2" in message
    assert (graph.manifest, graph.files()) == before
    assert extracted == []
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["status"], report["exit_code"]) == ("failed", 3)

    corpus.write_text('{"left": "one", "right": "two"}\n')
    code, _, message = graph.attempt("--input", corpus, "--max_reject_rate", 1)
    assert code == 3
    assert "Nothing in the input could be read" in message
    assert "--text_field" in message
