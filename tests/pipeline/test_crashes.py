"""Kills, full disks and overlapping runs."""

import signal

import pytest

from kgpipe.errors import OutputBusy
from kgpipe.store import folder
from kgpipe.store.storage import LocalStorage
from tests import interruptions
from tests.builds import CORPUS, NEWCOMER, Output, write_corpus
from tests.interruptions import finish, start

KILLED = -signal.SIGKILL


@pytest.fixture
def more(tmp_path):
    return write_corpus(tmp_path / "more.jsonl", {"e": NEWCOMER})


def test_a_killed_first_run_resumes_without_the_model(base_graph, tiny_model, tmp_path, extracted):
    output, flags = Output(tmp_path / "kg"), ["--input", base_graph.corpus, "--model", tiny_model]
    assert finish(start(interruptions.build_until_killed, output.path, flags, "documents", 0)) == KILLED
    assert not (output.path / "manifest.json").exists()
    output.build(*flags)
    assert extracted == []
    assert output.content() == base_graph.content()


def test_a_killed_runs_text_goes_with_the_next_run(graph, more):
    assert (
        finish(start(interruptions.build_until_killed, graph.path, ["--input", more], "facts", 0)) == KILLED
    )
    assert graph.holds("Dov Lark")
    graph.build("--input", graph.corpus)
    assert not graph.holds("Dov Lark")
    assert not (graph.path / "work").exists()


def test_a_failing_write_leaves_the_snapshot_whole(graph, more):
    before = graph.content()
    limit = max(path.stat().st_size for path in (graph.path / "current").rglob("*.parquet")) - 1
    assert finish(start(interruptions.build_with_little_space, graph.path, ["--input", more], limit)) == 5
    assert graph.content() == before
    assert len(list((graph.path / "snapshots").iterdir())) == 1
    graph.build("--input", more)
    assert graph.texts() == CORPUS | {"e": NEWCOMER}


def test_of_two_overlapping_runs_the_second_stops(graph, more, tmp_path):
    other = write_corpus(tmp_path / "other.jsonl", {"f": CORPUS["a"]})
    paused, resume = interruptions.processes.Event(), interruptions.processes.Event()
    first = start(interruptions.build_with_a_pause, graph.path, ["--input", more], paused, resume)
    assert paused.wait(timeout=300)
    code, _, message = graph.attempt("--input", other)
    resume.set()
    assert finish(first) == 0
    assert code == 4
    assert "Another run" in message
    graph.build("--input", other)
    assert set(graph.texts()) == {*CORPUS, "e", "f"}


def test_a_commit_needs_the_manifest_that_it_started_from(tmp_path):
    storage = LocalStorage(str(tmp_path))
    folder.commit(storage, None, b"first")
    folder.commit(storage, None, b"first")  # a retry
    with pytest.raises(OutputBusy):
        folder.commit(storage, None, b"rival")
    assert (tmp_path / "manifest.json").read_bytes() == b"first"
