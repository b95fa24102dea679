"""What the launcher staged is enough to build the graph, however a runner executes it."""

import json
import shutil

import pytest
from apache_beam.metrics import MetricsFilter

from tests.builds import CORPUS, NEWCOMER, Output, write_corpus
from tests.fake_cloud import Job

pytestmark = pytest.mark.slow


def test_a_template_builds_and_then_updates_though_each_bundle_runs_twice(
    dataflow, cloud_storage, local_graph, remote_model, tmp_path, monkeypatch
):
    # The CPU stands in for the GPU, behind the proxy through which a worker's processes share the model.
    monkeypatch.setattr("kgpipe.extract.device.resolve_device", lambda _: "cpu")
    corpus = write_corpus(tmp_path / "corpus.jsonl", CORPUS)
    output, template = Output(tmp_path / "kg"), "--template_location=gs://bucket/job.json"
    flags = (f"--input=file://{corpus}", f"--output=file://{output.path}", "--model", remote_model)
    assert dataflow.build(*flags, "--device=cuda", "--max_reject_rate=0.5", template)[0] == 0
    assert dataflow.jobs == []
    job = Job(json.loads(cloud_storage.objects["bucket", "job.json"][1]), cloud_storage)
    job.execute(bundle_repeat=1)
    assert output.content() | {"documents": 0} == local_graph.content() | {"documents": 0}  # sources differ

    write_corpus(corpus, CORPUS | {"e": NEWCOMER}, ["{broken"])
    metrics = job.execute().metrics().query(MetricsFilter().with_namespace("kgpipe"))
    counters = {counter.key.metric.name: counter.committed for counter in metrics["counters"]}
    local = Output(shutil.copytree(local_graph.path, tmp_path / "local"))
    report = local.build("--input", corpus, "--max_reject_rate=0.5")
    assert output.content() == local.content()
    assert (counters["documents"], counters["texts_extracted"], counters["rejects"]) == (5, 1, 1)
    assert counters["facts"] == report["rows"]["facts"] > 0
    assert counters["tokens"] == report["extraction"]["tokens"] > 0


def test_the_launcher_sums_up_what_the_workers_did(dataflow, local_graph, tiny_model, tmp_path):
    # An inherited model stands for one that the workers have and the launcher knows nothing of.
    output = Output(tmp_path / "kg")
    output.build("--input", local_graph.corpus, "--limit", 1, "--model", tiny_model)
    dataflow.on_submit = lambda job: job.execute()
    code, summary, message = dataflow.build(
        f"--input=file://{local_graph.corpus}", f"--output=file://{output.path}"
    )
    assert code == 0, message
    assert "3 extracted" in summary
    assert output.content(ids=False) == local_graph.content(ids=False)
