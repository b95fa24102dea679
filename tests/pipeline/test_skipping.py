"""An unchanged file is not parsed again, even if the graph lacks some of its records."""

import json

import pytest

from tests.builds import CORPUS, NEWCOMER, Output, write_corpus

CORRECTED = CORPUS["a"] + " Quill lives in Perth."


def write_records(path, *records):
    return write_corpus(path, {}, map(json.dumps, records))


def counts(report):
    return report["documents"], report["rejects"], report["flagged"]


def equals_a_fresh_build(nightly, tmp_path):
    fresh = Output(tmp_path / "fresh")
    fresh.build(
        "--input", nightly.corpus, "--model", nightly.manifest["options"]["model"], "--max_reject_rate=1"
    )
    return nightly.content(ids=False) == fresh.content(ids=False)


@pytest.mark.parametrize(
    "text", [CORPUS["a"], CORRECTED, NEWCOMER], ids=["repeated", "superseded", "duplicate"]
)
def test_a_record_that_lost_counts_again_once_the_winner_goes(nightly, worked_on, tmp_path, text):
    write_records(nightly.corpus / "later.jsonl", {"id": "x", "text": CORPUS["a"], "date": "2024-02-01"})
    write_records(nightly.corpus / "earlier.jsonl", {"id": "x", "text": text, "date": "2024-01-01"})
    nightly.update()
    worked_on.clear()
    skipped = nightly.update()
    assert worked_on == []
    parsed = nightly.update("--encoding", "utf-8")
    assert "earlier.jsonl" in worked_on
    assert counts(skipped) == counts(parsed)

    (nightly.corpus / "later.jsonl").unlink()
    nightly.update()
    assert nightly.texts()["x"] == text
    assert equals_a_fresh_build(nightly, tmp_path)


def test_a_dump_is_not_parsed_again_because_other_files_correct_it(nightly, worked_on, tmp_path):
    write_corpus(nightly.corpus / "revised.jsonl", {"a": CORRECTED})
    nightly.update()
    assert nightly.update()["documents"]["superseded"] == 1
    assert (worked_on, nightly.texts()["a"]) == (["revised.jsonl", "a"], CORRECTED)
    (nightly.corpus / "revised.jsonl").unlink()
    nightly.update()
    assert nightly.texts() == CORPUS


def test_a_winner_that_changes_while_the_loser_is_not_given_is_noticed_later(nightly, tmp_path):
    winner = write_records(nightly.corpus / "later.jsonl", {"id": "x", "text": CORRECTED, "version": 2})
    write_records(nightly.corpus / "earlier.jsonl", {"id": "x", "text": CORPUS["a"], "version": 1})
    nightly.update()
    nightly.build("--input", write_corpus(winner, {"y": NEWCOMER}))
    nightly.update()
    assert nightly.texts() == CORPUS | {"x": CORPUS["a"], "y": NEWCOMER}


def test_a_file_with_a_deleted_record_is_skipped_until_that_is_restored(nightly, worked_on):
    nightly.update("--delete", "b")
    assert (nightly.update()["documents"]["kept_out"], worked_on) == (1, [])
    nightly.build("--restore", "b")
    nightly.update()
    assert nightly.texts() == CORPUS


def test_a_story_repeated_at_another_url_outlives_a_correction_of_the_first(nightly):
    for name in ("one", "two"):
        write_records(nightly.corpus / f"{name}.jsonl", {"url": f"https://{name}.example/", "text": NEWCOMER})
    nightly.update()
    corrected = {"url": "https://one.example/", "text": NEWCOMER + " Lark lives in Perth."}
    write_records(nightly.corpus / "update.jsonl", corrected)
    nightly.update()
    assert {NEWCOMER, corrected["text"]} <= set(nightly.texts().values())


def test_a_file_that_is_saved_anew_with_the_same_records_is_parsed_once(nightly, worked_on):
    path, snapshot = nightly.corpus / "old.jsonl", nightly.manifest["snapshot"]
    path.write_text(path.read_text().replace('", "', '","'))
    for _ in range(2):
        report = nightly.update()
        assert (report["status"], report["repaired"], worked_on) == ("unchanged", [], ["old.jsonl"])
    assert nightly.manifest["snapshot"] == snapshot
    assert len(list(nightly.path.glob("parts/*/files-*"))) == 1
