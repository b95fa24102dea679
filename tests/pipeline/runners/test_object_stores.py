"""Builds with their input, output and model in a bucket."""

import json
import random
import shutil
import time

import boto3
import pytest
from moto.server import ThreadedMotoServer

from kgpipe import Graph
from kgpipe.store.storage import open_storage
from tests.builds import CORPUS, NEWCOMER, Output, run, write_corpus


@pytest.fixture(params=["gs", "s3"])
def bucket(request, monkeypatch):
    if request.param == "gs":
        yield "gs://bucket"
        return
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    for name, value in {
        "ACCESS_KEY_ID": "x",
        "SECRET_ACCESS_KEY": "x",
        "DEFAULT_REGION": "us-east-1",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    name = request.node.originalname.replace("_", "-")[:40] + "x"  # moto's buckets outlive its servers
    boto3.client("s3").create_bucket(Bucket=name)
    yield f"s3://{name}"
    server.stop()


def download(storage, folder):
    for path in storage.walk():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with storage.open(path) as file:
            (folder / path).write_bytes(file.read())
    return Output(folder)


def comparable(output):
    """A document's source says where it was read."""
    return output.content() | {"documents": output.texts()}


def test_a_build_and_an_update_equal_the_local_ones(bucket, local_graph, tiny_model, tmp_path):
    files, graph = open_storage(bucket), open_storage(f"{bucket}/kg")
    for file in tiny_model.iterdir():
        files.write(f"model/{file.name}", file.read_bytes())
    flags = ("build", "--input", f"{bucket}/corpus [1]", "--output", graph.root, "--direct_num_workers=1")

    files.write("corpus [1]/a.jsonl", local_graph.corpus.read_bytes())
    code, _, message = run(*flags, "--model", f"{bucket}/model/")
    assert code == 0, message
    assert comparable(download(graph, tmp_path / "first")) == comparable(local_graph)

    corpus = write_corpus(tmp_path / "a.jsonl", {"a": CORPUS["a"], "b": CORPUS["b"], "c": NEWCOMER})
    files.write("corpus [1]/a.jsonl", corpus.read_bytes())
    code, summary, message = run(*flags, "--prune", "--keep_snapshots=1")
    assert code == 0, message
    assert "1 extracted" in summary
    local = Output(shutil.copytree(local_graph.path, tmp_path / "local"))
    local.build("--input", corpus, "--prune")
    updated = download(graph, tmp_path / "second")
    assert comparable(updated) == comparable(local)
    assert not updated.holds("Cleo Marsh")


def test_a_swap_loses_to_any_other_write(bucket):
    storage = open_storage(bucket)
    with pytest.raises(FileNotFoundError):
        storage.open("manifest.json")
    assert not storage.swap("manifest.json", b"first", b"second")
    assert storage.swap("manifest.json", None, b"first")
    assert not storage.swap("manifest.json", None, b"rival")
    assert storage.swap("manifest.json", b"first", b"second")
    assert not storage.swap("manifest.json", b"first", b"rival")
    with storage.open("manifest.json") as file:
        assert file.read() == b"second"


def test_a_model_that_is_not_in_the_bucket(local_graph, tmp_path):
    code, _, message = Output(tmp_path / "kg").attempt(
        "--input", local_graph.corpus, "--model=gs://bucket/no"
    )
    assert code == 2
    assert "gs://bucket/no/config.json does not exist" in message


def test_an_emptied_inbox_is_a_quiet_night_and_a_mistyped_one_is_not(
    bucket, local_graph, tiny_model, tmp_path
):
    files, output = open_storage(bucket), Output(tmp_path / "kg")
    files.write("inbox/a.jsonl", local_graph.corpus.read_bytes())
    output.build("--input", f"{bucket}/inbox", "--model", tiny_model)
    files.delete(["inbox/a.jsonl"])
    assert output.build("--input", f"{bucket}/inbox")["status"] == "unchanged"
    assert output.attempt("--input", f"{bucket}/inbx")[0] == 2


def test_every_reader_opens_a_graph_in_a_bucket(bucket, local_graph, tiny_model, tmp_path):
    graph, flags = f"{bucket}/kg", ("build", "--output", f"{bucket}/kg", "--direct_num_workers=1")
    assert run(*flags, "--input", local_graph.corpus, "--model", tiny_model)[0] == 0
    open_storage(bucket).write("delete.txt", b"c\n")
    assert run(*flags, "--delete_from", f"{bucket}/delete.txt")[0] == 0

    assert Graph(graph).table("documents")["doc_id"].to_pylist() == ["a", "b", "d"]
    assert "Oslo" in run("show", graph, "Ada Quill")[1]
    assert "Ben Rook" in run("query", graph, "SELECT ?name { [] rdfs:label ?name }")[1]
    assert "Cleo Marsh" in run("diff", graph)[1]
    assert run("export", graph, "--format", "graphml", "--to", tmp_path / "kg.graphml")[0] == 0
    assert "Ada Quill" in (tmp_path / "kg.graphml").read_text()


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_input_is_downloaded_less_than_twice(cloud_storage, tiny_model, tmp_path, suffix, monkeypatch):
    monkeypatch.setattr("kgpipe.read.shards._REMOTE_SHARD_BYTES", 8 << 20)
    padding = "x" * 450_000
    lines = {
        "jsonl": [json.dumps({"id": n, "text": NEWCOMER, "other": padding}) for n in range(60)],
        "csv": ["id,text,other", *(f"{n},{NEWCOMER},{padding}" for n in range(60))],
    }
    cloud_storage.put("bucket", name := f"corpus.{suffix}", data := "\n".join(lines[suffix]).encode())
    output = Output(tmp_path / "kg")
    output.build("--input", f"gs://bucket/{name}", "--model", tiny_model)
    assert len(output.texts()) == 60
    assert 1 < cloud_storage.bytes_read[name] / len(data) <= 2

    cloud_storage.bytes_read.clear()
    assert output.build("--input", f"gs://bucket/{name}")["status"] == "unchanged"
    assert cloud_storage.bytes_read[name] == 0


def test_a_bucket_that_is_often_unavailable_loses_nothing(
    cloud_storage, local_graph, remote_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(time, "sleep", lambda seconds, sleep=time.sleep: sleep(seconds / 1000))
    dice, faults = random.Random(0), []
    cloud_storage.is_down = lambda: faults.append(dice.random() < 0.2) or faults[-1]
    flags = ("--input=gs://bucket/corpus", "--output=gs://bucket/kg", "--model", remote_model)
    for texts in ({"a": CORPUS["a"], "b": CORPUS["b"], "e": NEWCOMER}, CORPUS):
        cloud_storage.put("bucket", "corpus/a.jsonl", write_corpus(tmp_path / "a.jsonl", texts).read_bytes())
        code, _, message = run("build", *flags, "--prune", "--keep_snapshots=1", "--direct_num_workers=1")
        assert code == 0, message
    assert sum(faults) > 20
    graph = download(open_storage("gs://bucket/kg"), tmp_path / "kg")
    assert graph.texts() == CORPUS
    assert graph.content(ids=False) | {"documents": 0} == local_graph.content(ids=False) | {"documents": 0}
    assert not graph.holds("Dov Lark")
