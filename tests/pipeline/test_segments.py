"""What an update leaves as it is."""

import gc
import json
import os
import re
from concurrent.futures import ProcessPoolExecutor

import duckdb
import pandas as pd
import pytest

from kgpipe.pipeline import decision, fingerprints, storing
from kgpipe.pipeline.runners import spill
from kgpipe.store.parts import PART_ROWS, content_and_partition
from tests.builds import CORPUS, NEWCOMER, Output, text, write_corpus
from tests.tiny import FIRMS, PEOPLE, TOWNS


def test_only_new_files_are_parsed_and_only_new_documents_profiled(nightly, worked_on):
    before = set(nightly.manifest["tables"]["documents"])
    write_corpus(nightly.corpus / "new.jsonl", {"e": NEWCOMER})
    report = nightly.update()
    assert worked_on == ["new.jsonl", "e"]
    assert before & set(nightly.manifest["tables"]["documents"])
    assert (report["files"]["unchanged"], report["documents"]["unchanged"]) == (1, 4)
    assert len(nightly.rows("rejects")) == 1


def parts_of(output):
    return {path for path in output.manifest["checksums"] if path.startswith("parts/")}


def test_an_addition_keeps_the_mentions_evidence_and_statements_that_it_leaves_alone(nightly):
    before = parts_of(nightly)
    write_corpus(nightly.corpus / "new.jsonl", {"e": NEWCOMER})
    nightly.update("--keep_snapshots=1")
    shared = {content_and_partition(path)[0] for path in before & parts_of(nightly)}
    assert shared == PART_ROWS.keys() - {"withheld"}
    assert {path for path in nightly.files() if path.startswith("parts/")} == parts_of(nightly)
    assert nightly.has_the_triples_of_its_tables()

    current, rows = nightly.path / "current", nightly.manifest["rows"]
    for table in ("mentions", "evidence", "merges"):
        assert len(pd.read_parquet(current / table)) == rows[table]
        assert duckdb.sql(f"SELECT count(*) FROM '{current / table}/*.parquet'").fetchall() == [
            (rows[table],)
        ]
    assert len(list((current / "rdf").iterdir())) == len(nightly.manifest["rdf"])


def test_a_part_is_not_kept_when_its_rows_give_other_triples(nightly):
    nightly.update("--base_iri=https://example.org/")
    assert nightly.has_the_triples_of_its_tables() and b"urn:kgpipe:id:" not in nightly.triples()


@pytest.mark.parametrize("content", ["evidence", "provenance-evidence"])
def test_a_damaged_part_is_written_again(nightly, content):
    before, path = nightly.content(), min(path for path in parts_of(nightly) if f"/{content}-" in path)
    (nightly.path / path).write_bytes(b"damaged")
    assert nightly.update()["repaired"] == [path]
    assert nightly.content() == before and nightly.has_the_triples_of_its_tables()


def write_rows(path, texts):
    rows = [{"id": doc_id, "text": body} for doc_id, body in texts.items()]
    if path.suffix == ".csv":
        path.write_text("id,text\n" + "".join(f"{row['id']},{row['text']}\n" for row in rows))
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=1))
    else:
        write_corpus(path, texts)


@pytest.mark.parametrize(
    ("before", "after", "order"),
    [
        ("in.jsonl", "in.jsonl", "bcd"),
        ("in.jsonl", "in.jsonl", "eabcd"),
        ("in.jsonl", "in.jsonl", "dcba"),
        ("in.jsonl", "renamed.jsonl", "abcd"),
        ("in.csv", "in.csv", "bcd"),
        ("in.json", "in.json", "bcd"),
    ],
)
def test_a_record_that_only_moves_gets_its_new_source_and_is_not_profiled_again(
    tiny_model, tmp_path, small_segments, worked_on, before, after, order
):
    (corpus := tmp_path / "corpus").mkdir()
    output, fresh = Output(tmp_path / "kg"), Output(tmp_path / "fresh")
    flags = "--input", corpus, "--prune", "--model", tiny_model
    write_rows(corpus / before, CORPUS)
    output.build(*flags)
    (corpus / before).unlink()
    write_rows(corpus / after, {doc_id: CORPUS.get(doc_id, NEWCOMER) for doc_id in order})
    worked_on.clear()
    output.build(*flags)
    redone = worked_on.copy()

    fresh.build(*flags)
    assert output.content(ids=False) == fresh.content(ids=False)
    sources = {row["doc_id"]: row["source"] for row in output.rows("documents")}
    if after.endswith(".jsonl"):
        assert sources == {doc_id: f"corpus/{after}:{line}" for line, doc_id in enumerate(order, 1)}
    assert set(re.findall(r'source> "(.*)"', output.triples().decode())) == set(sources.values())
    assert redone == [after, *set(order) - CORPUS.keys()]
    assert output.build(*flags)["files"]["unchanged"] == 1


def test_records_that_only_move_leave_their_profiles_and_claims_where_they_are(nightly):
    def derived():
        return {path for path in nightly.manifest["checksums"] if re.search("/(profiles|claims)\\.", path)}

    before = derived()
    for _ in range(2):  # after which the snapshot that wrote them is gone
        (file := nightly.corpus / "old.jsonl").write_text("\n" + file.read_text())
        assert nightly.update()["documents"]["metadata_edited"] == 4
    assert derived() == before <= nightly.files()
    assert [row["source"] for row in nightly.rows("rejects")] == ["corpus/old.jsonl:7"]


def test_a_small_update_starts_no_process(nightly, monkeypatch):
    monkeypatch.setattr(spill, "SMALL_RUN", 0)
    monkeypatch.setattr(ProcessPoolExecutor, "submit", lambda *_: pytest.fail("it would not repay its start"))
    write_corpus(nightly.corpus / "new.jsonl", {"e": NEWCOMER})
    assert nightly.update("--direct_num_workers=2")["documents"]["added"] == 1


def test_the_cycle_collector_runs_again_after_a_build_and_after_a_failed_one(nightly, monkeypatch):
    assert gc.isenabled()

    def fail(*_):
        raise OSError("no space")

    monkeypatch.setattr(storing, "decode_profiles", fail)
    assert nightly.attempt("--min_confidence=0.2")[0] == 5
    assert gc.isenabled()


def test_an_edit_that_keeps_a_files_size_and_time_is_seen(nightly):
    before = (file := nightly.corpus / "old.jsonl").stat()
    file.write_text(file.read_text().replace("Lima", "Oslo"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert nightly.update()["documents"]["edited"] == 2


def test_a_record_that_lost_to_a_duplicate_returns_when_the_winner_goes(nightly):
    rival = write_corpus(nightly.corpus / "rival.jsonl", {"a": CORPUS["a"] + " So it is said."})
    nightly.update()
    assert nightly.texts()["a"] != CORPUS["a"]
    rival.unlink()
    nightly.update()
    assert nightly.texts() == CORPUS


@pytest.mark.parametrize(
    ("part", "redone"), [("of_reading", ["old.jsonl"]), ("of_segments", [*CORPUS]), ("of_linking", [])]
)
def test_changed_code_redoes_only_its_own_part(nightly, monkeypatch, worked_on, extracted, part, redone):
    before = nightly.content()
    monkeypatch.setattr(fingerprints, part, lambda: "changed")
    report = nightly.update()
    assert (sorted(worked_on), extracted) == (redone, [])
    assert report["status"] == ("unchanged" if part == "of_reading" else "updated")
    assert nightly.content() == before


@pytest.mark.slow
def test_many_nights_leave_few_files(nightly, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(decision, "_SEGMENT_DOCUMENTS", 8)
    for night in range(20):
        story = text(*(names[night % len(names)] for names in (PEOPLE, FIRMS, TOWNS)))
        write_corpus(nightly.corpus / f"{night}.jsonl", {f"night{night}": story})
        nightly.update("--keep_snapshots=1")
    fresh = Output(tmp_path / "fresh")
    fresh.build("--input", nightly.corpus, "--model", tiny_model, "--max_reject_rate=0.5")
    assert nightly.content(ids=False) == fresh.content(ids=False)
    assert len(nightly.files()) <= 2 * len(fresh.files())


def test_clean_up_spares_a_clusters_job_until_it_is_overtaken(graph, tmp_path):
    live = graph.path / "segments/000002-remote0123456789ab-00000/documents.parquet"
    live.parent.mkdir()
    live.write_bytes(b"being written")
    graph.build("--input", graph.corpus)
    assert live.exists()
    graph.build("--input", write_corpus(tmp_path / "more.jsonl", {"e": NEWCOMER}))
    assert not live.exists()


def test_clean_up_removes_the_empty_folders_that_a_kill_left(graph):
    (left := graph.path / "snapshots/000000-0123456789ab/facts").mkdir(parents=True)
    graph.build("--input", graph.corpus)
    assert not left.parent.exists()
