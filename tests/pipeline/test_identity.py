"""Which records are one document, and which of its versions the graph keeps."""

import json
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kgpipe.graph_layout import STORED_FOLDERS
from tests.builds import CORPUS, NEWCOMER, Output, text, write_files

FIRST, SECOND = text("Dov Lark", "Initech", "Perth"), text("Dov Lark", "Initech", "Lima")


def write_records(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def output(tmp_path):
    return Output(tmp_path / "kg")


@pytest.mark.parametrize(
    ("move", "pattern"), [(shutil.move, ""), (shutil.copytree, ""), (shutil.move, "*.txt")]
)
def test_a_corpus_that_moves_changes_nothing(output, tiny_model, tmp_path, move, pattern):
    def inputs(folder):
        return ["--input", *(folder.glob(pattern) if pattern else [folder])]

    corpus = write_files(tmp_path / "home" / "corpus", CORPUS | {"e": NEWCOMER})
    output.build(*inputs(corpus), "--model", tiny_model, "--delete", corpus / "e.txt")
    before = output.content()
    move(corpus, moved := tmp_path / "mounted")
    assert (output.build(*inputs(moved))["status"], output.content()) == ("unchanged", before)
    assert output.build("--delete", moved / "b.txt")["documents"]["deleted"] == 1
    assert output.build(*inputs(moved), "--restore", moved / "e.txt")["documents"]["added"] == 1


def test_equal_names_in_two_inputs_stay_distinct(output, tiny_model, tmp_path):
    north, south, west = (
        write_files(tmp_path / side / "news", {"readme": NEWCOMER, "story": CORPUS[key]})
        for side, key in (("north", "a"), ("south", "b"), ("west", "c"))
    )
    output.build("--input", north, south, "--model", tiny_model)
    output.build("--input", west)
    stories = {doc_id: story for doc_id, story in output.texts().items() if "story" in doc_id}
    assert stories == {
        "news/story.txt": CORPUS["a"],
        "news~2/story.txt": CORPUS["b"],
        "news~3/story.txt": CORPUS["c"],
    }
    assert output.build("--input", south / "story.txt")["status"] == "unchanged"


@pytest.mark.parametrize("moved", [False, True])
def test_a_graph_with_full_paths_keeps_its_ids_deletions_and_corrections(tiny_model, tmp_path, moved):
    """The fixture was built by release 0.1.0 from /srv/kgpipe-fixture/corpus, here moved or left out."""
    stored = Path(__file__).parents[1] / "fixtures" / "graph_format_1_files"
    output = Output(shutil.copytree(stored, tmp_path / "kg"))
    ids, facts = output.ids(), {row["fact_id"] for row in output.rows("facts")}
    corpus = write_files(tmp_path / "elsewhere", CORPUS)
    write_files(corpus / "legal", {"e": NEWCOMER})
    report = output.build("--model", tiny_model, *["--input", corpus] * moved)
    assert output.texts() == {f"corpus/{name}.txt": story for name, story in CORPUS.items()}
    assert (output.ids(), {row["fact_id"] for row in output.rows("facts")}) == (ids, facts)
    assert report["unmatched_corrections"] == []
    assert b"kgpipe-fixture" not in output.triples()
    assert output.build("--input", corpus)["documents"]["kept_out"] == 1


@pytest.mark.parametrize(
    ("field", "earlier", "later"),
    [
        ("date", "2020-01-01", "2 January 2020"),
        ("version", 9, 10),
        ("Updated At", "2024-03-05T10:30:00+02:00", "2024-03-05 09:00Z"),
    ],
)
def test_the_latest_revision_wins_in_a_run_and_between_runs(graph, tmp_path, field, earlier, later):
    old = [{"id": "x", field: earlier, "text": FIRST}, {"id": "y", field: earlier, "text": SECOND}]
    new = [{"id": "x", field: later, "text": SECOND}, {"id": "y", field: later, "text": FIRST}]
    feed = tmp_path / "feed.jsonl"
    for records in ([*new, *old], old):
        report = graph.build("--input", write_records(feed, *records))
        assert (report["documents"]["superseded"], report["rejects"]) == (2, {})
        assert graph.texts() == CORPUS | {"x": SECOND, "y": FIRST}
    graph.build("--input", feed, "--force_replace")
    assert graph.texts()["x"] == FIRST


def test_with_no_version_an_old_feed_undoes_no_correction_but_an_edit_back_does(graph, tmp_path):
    day9 = write_records(tmp_path / "day9.jsonl", {"id": "x", "text": FIRST})
    day10 = write_records(tmp_path / "day10.jsonl", {"id": "x", "text": SECOND})
    for inputs in ([day10, day9], [day9]):
        graph.build("--input", *inputs)
        assert graph.texts()["x"] == SECOND
    graph.build("--input", write_records(day10, {"id": "x", "text": FIRST}))
    assert graph.texts()["x"] == FIRST


def test_a_row_with_a_url_and_no_id_is_corrected_but_parts_of_a_page_stay_apart(output, tiny_model, tmp_path):
    parts = [{"url": "http://x/page", "text": CORPUS[key]} for key in "ad"]
    feed = write_records(tmp_path / "feed.jsonl", {"url": "http://x/lark", "text": FIRST}, *parts)
    output.build("--input", feed, "--model", tiny_model)
    before = output.texts()
    output.build("--input", write_records(feed, {"url": "http://x/lark", "text": SECOND}, *parts))
    assert output.texts() == {key: SECOND if story == FIRST else story for key, story in before.items()}
    assert len(before) == 3

    output.build("--delete", *(key for key, story in before.items() if story in (FIRST, CORPUS["a"])))
    assert output.build("--input", feed)["documents"]["kept_out"] == 2
    assert list(output.texts().values()) == [CORPUS["d"]]


def test_an_id_is_one_in_all_its_spellings(graph, tmp_path):
    key, table = uuid.UUID(int=0xABC << 100), tmp_path / "table.csv"
    table.write_text(f"id,text\n7.0,{FIRST}\n{key.hex},{SECOND}\n")
    graph.build("--input", table)
    table.write_text(f"id,text\n7,{FIRST}\n")
    pq.write_table(
        pa.table({"id": pa.array([key.bytes], pa.uuid()), "text": [SECOND]}), tmp_path / "t.parquet"
    )
    graph.build("--input", table, tmp_path / "t.parquet")
    assert graph.texts() == CORPUS | {"7": FIRST, key.hex: SECOND}
    graph.build("--delete", "7.0", key)
    assert graph.texts() == CORPUS


def test_a_path_is_spelled_alike_in_an_ascii_locale(output, tiny_model, tmp_path):
    corpus = write_files(tmp_path / "données", {"été": NEWCOMER})
    command = [sys.executable, "-m", "kgpipe", "build", "--input", corpus, "--output", output.path]
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([*command, "--model", tiny_model], env=ascii_locale, check=True, capture_output=True)
    assert list(output.texts()) == ["données/été.txt"]


def test_reports_and_other_graphs_are_no_input(graph, output, tiny_model, tmp_path):
    corpus = write_files(tmp_path / "corpus", {"e": NEWCOMER})
    (catalogue := tmp_path / "towns.csv").write_text("id,name\nurn:lima,Lima\n")
    graph.build("--input", corpus, "--catalogue", catalogue)
    shutil.move(graph.path, corpus / "older")
    assert {path.name for path in (corpus / "older").glob("*/")} - {"work"} == {*STORED_FOLDERS, "current"}
    for _ in range(2):
        report = output.build("--input", corpus, "--model", tiny_model, "--report", corpus / "last.json")
        assert (list(output.texts()), report["rejects"]) == (["corpus/e.txt"], {})
    assert output.build("--input", corpus / "older" / "current")["status"] == "unchanged"


def test_deleting_one_of_two_equal_files_leaves_the_other(output, tiny_model, tmp_path):
    corpus = write_files(tmp_path / "corpus", {"x": NEWCOMER})
    write_files(corpus / "copy", {"x": NEWCOMER})
    output.build("--input", corpus, "--model", tiny_model)
    output.build("--delete", "corpus/copy/x.txt")
    output.build("--input", corpus, "--prune", "--force_prune")
    assert list(output.texts()) == ["corpus/x.txt"]


def test_a_story_at_two_urls_is_corrected_at_one(output, tiny_model, tmp_path):
    feed, copy = tmp_path / "feed.jsonl", {"url": "http://b", "text": FIRST}
    for story in (FIRST, SECOND):
        output.build(
            "--input", write_records(feed, {"url": "http://a", "text": story}, copy), "--model", tiny_model
        )
    assert {row["url"]: row["text"] for row in output.rows("documents")} == {
        "http://a": SECOND,
        "http://b": FIRST,
    }
