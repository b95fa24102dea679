"""What must not stay in a graph, or leave with it."""

import json
import shutil
import stat

import pyarrow.parquet as pq
import pytest

from kgpipe.store import folder
from kgpipe.store.damage import checksum
from tests.builds import CORPUS, NEWCOMER, Output, run, write_corpus, write_files


def test_nothing_above_the_inputs_own_folder_is_in_a_table_or_an_export(tiny_model, tmp_path):
    corpus, output = write_files(tmp_path / "alice" / "corpus", CORPUS), Output(tmp_path / "kg")
    feed = write_corpus(tmp_path / "alice" / "feed.jsonl", {"e": NEWCOMER}, ["{broken"])
    output.build("--input", corpus, feed, "--model", tiny_model, "--max_reject_rate", 1)
    assert run("export", output.path, "--format", "turtle", "--to", tmp_path / "kg.ttl")[0] == 0
    exported = (tmp_path / "kg.ttl").read_text()
    assert "corpus/a.txt" in exported
    assert "alice" not in exported + repr(output.content())


def test_the_run_that_deletes_a_document_erases_its_text_and_diff_still_tells(graph, tmp_path, monkeypatch):
    monkeypatch.setenv("KGPIPE_CACHE", str(tmp_path / "cache"))
    secret = f"{NEWCOMER} The password is swordfish."
    graph.build("--input", write_corpus(tmp_path / "more.jsonl", {"e": secret}), "--keep_snapshots", 3)
    graph.build("--min_confidence", 0.2)
    assert "Dov Lark" in run("query", graph.path, "SELECT ?name { ?entity rdfs:label ?name }")[1]

    def cached():
        return [path for path in (tmp_path / "cache").rglob("*") if path.is_file() and path.stat().st_size]

    assert cached()
    graph.build("--delete", "e")
    assert (graph.holds("swordfish"), graph.holds("Lark lives"), cached()) == (False, False, [])
    assert "- e\n" in (changes := run("diff", graph.path)[1])
    assert "- Dov Lark" in changes
    assert "Dov Lark" in run("diff", graph.path, "--format", "sparql")[1]


def test_a_deletion_that_is_killed_once_it_is_committed_leaves_nothing_cached(graph, tmp_path, monkeypatch):
    monkeypatch.setenv("KGPIPE_CACHE", str(tmp_path / "cache"))
    assert "Cleo Marsh" in run("query", graph.path, "SELECT ?name { ?entity rdfs:label ?name }")[1]
    assert list((tmp_path / "cache").glob("*/*/*"))
    monkeypatch.setattr(folder, "show_current", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        graph.build("--delete", "c")
    assert "c" not in graph.texts()
    assert not list((tmp_path / "cache").glob("*/*/*"))


def test_an_older_snapshot_describes_its_files_after_a_deletion(graph):
    graph.build("--delete", "c")
    older = json.loads(
        (graph.path / "snapshots" / graph.manifest["previous"][0] / "snapshot.json").read_bytes()
    )
    for table, paths in older["tables"].items():
        assert sum(len(pq.read_table(graph.path / path)) for path in paths) == older["rows"][table]
        assert all(checksum((graph.path / path).read_bytes()) == older["checksums"][path] for path in paths)


def test_a_restored_manifest_keeps_a_deletion_that_needed_no_snapshot(graph, tmp_path):
    assert graph.build("--delete", "e")["status"] == "unchanged"
    shutil.copy(max(graph.path.glob("snapshots/*/snapshot.json")), graph.path / "manifest.json")
    graph.build("--input", write_corpus(tmp_path / "more.jsonl", {"e": NEWCOMER}))
    assert graph.texts() == CORPUS


def test_a_pruned_text_can_be_erased_at_once(graph, tmp_path):
    rest = write_corpus(tmp_path / "rest.jsonl", {key: CORPUS[key] for key in "abd"})
    graph.build("--input", rest, "--prune")
    assert graph.holds(CORPUS["c"])
    graph.build("--delete", "c")
    assert not graph.holds(CORPUS["c"])


def test_fields_that_are_no_longer_carried_are_erased(graph, tmp_path):
    (table := tmp_path / "table.csv").write_text(f"id,text,desk,informant\ne,{NEWCOMER},north,Deep Throat\n")
    graph.build("--input", table, "--carry_fields", "desk", "informant")
    graph.build("--carry_fields", "desk")
    assert (graph.holds("north"), graph.holds("Deep Throat")) == (True, False)
    graph.build("--carry_fields", "")
    assert not graph.holds("north")


def test_a_private_input_makes_a_private_graph(graph, tmp_path):
    def open_to_others():
        paths = [graph.path, *(graph.path / name for name in graph.files() - {".kgpipe.lock"})]
        return [path for path in paths if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)]

    graph.path.chmod(0o755)
    (feed := write_corpus(tmp_path / "feed.jsonl", {"e": NEWCOMER})).chmod(0o644)
    graph.build("--input", feed)
    assert graph.path in open_to_others()
    write_corpus(feed, {"f": CORPUS["a"]}).chmod(0o600)
    graph.build("--input", feed)
    assert open_to_others() == []
    graph.build("--min_confidence", 0.2)
    assert open_to_others() == []
