"""What the launcher staged is enough to build the graph, however a runner executes it."""

import json
import shutil

import grpc._server
from apache_beam.metrics import MetricsFilter

from tests.builds import CORPUS, NEWCOMER, Output, write_corpus
from tests.fake_cloud import Job


def test_a_template_builds_and_then_updates_though_each_bundle_runs_twice(
    dataflow, local_graph, remote_model, tmp_path, monkeypatch
):
    # The CPU stands in for the GPU, behind the proxy through which a worker's processes share the model.
    monkeypatch.setattr("kgpipe.extract.extractor.resolve_device", lambda _: "cpu")
    corpus = write_corpus(tmp_path / "corpus.jsonl", CORPUS)
    output, template = Output(tmp_path / "kg"), tmp_path / "job.json"
    flags = ("--input", corpus, "--output", output.path, "--model", remote_model, "--device=cuda")
    assert dataflow.build(*flags, "--max_reject_rate=0.5", "--template_location", template)[0] == 0
    assert dataflow.jobs == []
    job = Job(json.loads(template.read_bytes()))
    job.execute(bundle_repeat=1)
    assert output.content() | {"documents": 0} == local_graph.content() | {"documents": 0}  # sources differ

    write_corpus(corpus, CORPUS | {"e": NEWCOMER}, ["{broken"])
    metrics = job.execute().metrics().query(MetricsFilter().with_namespace("kgpipe"))
    counters = {counter.key.metric.name: counter.committed for counter in metrics["counters"]}
    local = Output(shutil.copytree(local_graph.path, tmp_path / "local"))
    report = local.build("--input", corpus, "--max_reject_rate=0.5")
    assert output.content() == local.content()
    assert (counters["documents"], counters["extractions_reused"], counters["rejects"]) == (5, 4, 1)
    assert counters["facts"] == report["rows"]["facts"] > 0
    assert counters["tokens"] == report["extraction"]["tokens"] > 0


def test_worker_processes_give_the_local_graph_and_the_launcher_sums_it_up(
    dataflow, local_graph, tiny_model, tmp_path, monkeypatch
):
    # Beam's runner would listen on every interface.
    listen = grpc._server._Server.add_insecure_port
    monkeypatch.setattr(
        grpc._server._Server, "add_insecure_port", lambda self, _: listen(self, "localhost:0")
    )
    # An inherited model stands for one that the workers have and the launcher knows nothing of.
    output = Output(tmp_path / "kg")
    output.build("--input", local_graph.corpus, "--limit", 1, "--model", tiny_model)
    dataflow.on_submit = lambda job: job.execute(processes=2)
    code, summary, message = dataflow.build("--input", local_graph.corpus, "--output", output.path)
    assert code == 0, message
    assert "3 extracted, 1 reused" in summary
    assert output.content(ids=False) == local_graph.content(ids=False)
