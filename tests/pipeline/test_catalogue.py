import json

import pytest

from kgpipe.store import catalogue as stored
from tests.builds import NEWCOMER, Output, run, write_corpus

CUSTOMERS = "id,name,description\ncrm:1,The Acme Company,\ncrm:2,Ben Rook,dentist\ncrm:3,Hooli Ltd,\n"


@pytest.fixture
def customers(tmp_path):
    (path := tmp_path / "customers.csv").write_text(CUSTOMERS)
    return path


def statuses(graph):
    return {row["entry_id"]: row["status"] for row in graph.rows("catalogue_matches")}


def test_a_run_tells_what_became_of_each_entry(graph, customers, tmp_path):
    assert graph.build("--catalogue", customers)["catalogue"] == {"matched": 1, "doubtful": 1, "unmatched": 1}
    assert "1 matched, 1 doubtful, 1 unmatched" in graph.summary
    acme, rook, hooli = sorted(graph.rows("catalogue_matches"), key=lambda row: row["entry_id"])
    assert acme["entity_id"] == graph.ids()["The Acme Company"]
    assert (rook["entity_id"], rook["reason"]) == (None, "nothing in its documents fits the description")
    assert hooli["reason"] == "no document has its name"
    assert "Ada Quill" in run("show", graph.path, "crm:1")[1]
    assert "Hooli" not in json.dumps(graph.manifest)
    assert graph.build("--catalogue", customers)["status"] == "unchanged"
    assert run("export", graph.path, "--format", "parquet", "--to", tmp_path / "partner")[0] == 0
    assert graph.holds("Hooli") and not Output(tmp_path / "partner").holds("Hooli")

    graph.build("--catalogue", "none", "--keep_snapshots", 1)
    assert not graph.rows("catalogue_matches") and not any(f.startswith("catalogues") for f in graph.files())


def test_corrections_take_a_catalogues_ids(graph, customers, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_ROWS_A_FILE", 2)
    (sheet := tmp_path / "fixes.csv").write_text(
        "action,name,other_name,predicate\ncannot_link,Acme,crm:1\nmust_link,Globex,CRM:3\n"
        "must_link,Ben Rook,crm:2\nwrong_fact,crm:2,Acme,works_for\n"
    )
    report = graph.build("--catalogue", customers, "--corrections", sheet)
    assert len(graph.manifest["catalogue"]["files"]) > 1
    assert statuses(graph) == {"crm:1": "unmatched", "crm:2": "matched", "crm:3": "matched"}
    assert (report["unmatched_corrections"], report["withheld"]) == ([], {"corrected": 1})


def test_it_outlives_its_file_and_a_damaged_copy_is_named(graph, customers, tmp_path):
    graph.build("--catalogue", customers)
    customers.rename(moved := tmp_path / "moved.csv")
    graph.build("--input", write_corpus(tmp_path / "more.jsonl", {"e": NEWCOMER}))
    assert statuses(graph)["crm:1"] == "matched"
    (graph.path / min(graph.manifest["catalogue"]["files"])).write_bytes(b"")
    code, _, error = graph.attempt()
    assert (code, "Name the catalogue again" in error) == (5, True)
    graph.build("--catalogue", moved)
    assert statuses(graph)["crm:1"] == "matched"


def test_a_bad_catalogue_changes_nothing(graph, customers):
    before = graph.files()
    customers.write_text(CUSTOMERS + "crm:1,Globex,\n")
    code, _, error = graph.attempt("--catalogue", customers)
    assert (code, "line 5 uses the id of line 2" in error, graph.files()) == (2, True, before)
