"""Later runs on the same output."""

import gzip
import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from kgpipe.extract.extractor import Extractor
from kgpipe.extract.model import folder
from tests.builds import CORPUS, NEWCOMER, Output, run, text, write_corpus


def test_a_run_with_no_change_loads_no_model_and_only_repairs_current(graph, monkeypatch):
    monkeypatch.setattr(Extractor, "__init__", lambda *_, **__: pytest.fail("the model was loaded"))
    before = (graph.path / "manifest.json").read_bytes(), graph.files()
    shutil.rmtree(graph.path / "current" / "facts")
    assert graph.build("--input", graph.corpus, "--prune")["status"] == "unchanged"
    assert ((graph.path / "manifest.json").read_bytes(), graph.files()) == before


def test_the_model_runs_on_new_texts_alone_and_ids_stay(graph, tmp_path, extracted):
    ids, facts = graph.ids(), {row["fact_id"] for row in graph.rows("facts")}
    edited = text("Cleo Marsh", "Globex", "Perth")
    changes = {"c": edited, "e": NEWCOMER, "copy": CORPUS["b"]}
    report = graph.build("--input", write_corpus(tmp_path / "more.jsonl", changes))
    assert sorted(extracted) == [edited, NEWCOMER]
    assert graph.texts() == CORPUS | changes
    assert (report["documents"]["added"], report["documents"]["edited"]) == (2, 1)
    assert graph.ids().items() > ids.items()
    assert len(facts - {row["fact_id"] for row in graph.rows("facts")}) == 1  # Marsh left Oslo


def test_a_merge_leaves_a_redirect_and_a_split_leaves_the_id_with_the_larger_part(graph, tmp_path, extracted):
    before = graph.ids()
    sheet = tmp_path / "corrections.csv"
    sheet.write_text("action,name,other_name\nmust_link,Acme,Globex\n")
    graph.build("--corrections", sheet)
    redirect = {"old_id": before["Globex"], "new_id": before["Acme"]}
    assert graph.rows("redirects") == [redirect]

    graph.build("--corrections", "none")
    assert graph.ids()["Acme"] == before["Acme"]
    assert graph.ids()["Globex"] not in before.values()
    assert graph.rows("redirects") == [redirect]

    graph.build("--delete", "a", "b", "d")
    assert graph.rows("redirects") == []
    assert extracted == []


def test_a_right_fact_is_added_and_stays(graph, tmp_path):
    sheet = tmp_path / "corrections.csv"
    sheet.write_text("Action;Subject;Predicate;Object\nRight fact;cleo marsh;works_for;ACME\n")
    assert graph.build("--corrections", sheet)["unmatched_corrections"] == []
    graph.build("--input", write_corpus(tmp_path / "more.jsonl", {"e": NEWCOMER}))
    ends = graph.ids()["Cleo Marsh"], graph.ids()["Acme"]
    (fact,) = (row for row in graph.rows("facts") if (row["subject_id"], row["object_id"]) == ends)
    assert (fact["confidence"], fact["doc_count"]) == (1, 0)
    assert "Added by a correction" in run("show", graph.path, "Cleo Marsh")[1]


def test_a_wrong_fact_is_withheld_with_its_reason(graph, tmp_path):
    (sheet := tmp_path / "corrections.csv").write_text(
        "action,name,other_name,predicate\nwrong_fact,Ben Rook,Lima,lives_in"
    )
    assert graph.build("--corrections", sheet)["withheld"] == {"corrected": 1}
    assert "withheld   1 corrected" in graph.summary
    shown = run("show", graph.path, "Ben Rook")[1]
    assert "Lima: a correction says that it is wrong" in shown
    assert "→ Lima" not in shown


def test_corrections_that_match_nothing_are_named(graph, tmp_path):
    matching = ["must_link,Acme,Globex,", "cannot_link,Oslo,Lima,", "wrong_fact,Ben Rook,Lima,lives_in"]
    mistaken = ["must_link,Acme,Globx,", "wrong_fact,Ben Rook,Oslo,lives_in"]
    sheet = tmp_path / "corrections.csv"
    sheet.write_text("\n".join(["action,name,other_name,predicate", *matching, *mistaken]))
    numbers = graph.build("--corrections", sheet)["unmatched_corrections"]
    stored = graph.manifest["options"]["linking"]["corrections"]
    assert [stored[number]["other_name"] for number in numbers] == ["Globx", "Oslo"]
    assert "2 corrections: must_link,Acme,Globx; wrong_fact,Ben Rook,Oslo,,,lives_in\n" in graph.summary


def test_a_sample_keeps_the_rejects_that_it_did_not_reach(graph, tmp_path):
    corpus = tmp_path / "more.jsonl"
    good = write_corpus(corpus, {"e": NEWCOMER}).read_text()
    corpus.write_text(f"{good}{{broken\n{{broken\n")
    graph.build("--input", corpus, "--max_reject_rate", 1)
    corpus.write_text(f"{good}{good}{{broken\n")
    graph.build("--input", corpus, "--limit", 2)
    assert [row["source"] for row in graph.rows("rejects")] == [f"{corpus.parent.name}/more.jsonl:3"]
    corpus.write_text(good)
    graph.build("--input", corpus, "--limit", 2)
    assert graph.rows("rejects") == []


def test_options_are_inherited(tiny_model, tmp_path):
    corpus, output = tmp_path / "corpus.csv", Output(tmp_path / "kg")
    corpus.write_text(f"ref,story,remark,desk\n1,{CORPUS['a']},none,north\n")
    corrections, catalogue = tmp_path / "corrections.csv", tmp_path / "catalogue.csv"
    corrections.write_text("action,name,predicate,other_name\nwrong_fact,Ada Quill,works_for,Acme\n")
    catalogue.write_text("id,name,type\nurn:towns:lima,Lima,Town\n")
    output.build(
        *("--input", corpus, "--model", tiny_model, "--base_iri", "urn:mine:", "--min_confidence", 0.2),
        *("--text_field", "story", "--id_field", "ref", "--carry_fields", "desk", "--keep_snapshots", 3),
        *("--corrections", corrections, "--catalogue", catalogue),
    )
    options = output.manifest["options"]
    corrections.unlink()
    catalogue.unlink()

    corpus.write_text(f"ref,story,remark,desk\n2,{CORPUS['d']},none,south\n")
    output.build("--input", corpus)
    assert output.manifest["options"] == options
    fields = {row["doc_id"]: row["fields"] for row in output.rows("documents")}
    assert fields == {"1": [("desk", "north")], "2": [("desk", "south")]}
    assert {row["predicate"] for row in output.rows("facts")} == {"lives_in"}
    assert (
        f"<urn:mine:{output.ids()['Lima']}> <http://www.w3.org/2002/07/owl#sameAs> <urn:towns:lima>".encode()
        in (output.triples())
    )


def test_a_new_threshold_reuses_every_extraction(graph, extracted):
    confidences = sorted(row["confidence"] for row in graph.rows("evidence"))
    assert confidences[0] < confidences[-1]
    graph.build("--min_confidence", confidences[-1])
    assert {row["confidence"] for row in graph.rows("evidence")} == {confidences[-1]}
    assert extracted == []


def test_another_model_extracts_the_stored_documents(graph, extracted):
    graph.build("--model", "fast")
    assert sorted(extracted) == sorted(CORPUS.values())
    assert {row["type"] for row in graph.rows("mentions")} <= set(graph.manifest["schema"]["types"]) - {
        "Firm"
    }


@pytest.mark.parametrize("bundled", [False, True])
def test_an_upgrade_extracts_again_and_keeps_ids_and_corrections(
    graph, tmp_path, monkeypatch, caplog, bundled
):
    (sheet := tmp_path / "corrections.csv").write_text("action,name,other_name\nmust_link,Oslo,Lima\n")
    graph.build("--corrections", sheet, *["--model", "fast"] * bundled)
    before = graph.content()
    if bundled:
        graph.edit_manifest(model=graph.manifest["model"] | {"fingerprint": "of other weights"})
    else:
        monkeypatch.setattr(folder, "EXTRACTOR_VERSION", folder.EXTRACTOR_VERSION + 1)
    assert graph.build("--input", graph.corpus)["extraction"]["extracted"] == len(CORPUS)
    assert "extracts the 4 stored documents again" in caplog.text
    assert graph.content() == before


def test_a_model_folder_whose_files_have_changed_asks_first(graph):
    graph.edit_manifest(model=graph.manifest["model"] | {"fingerprint": "of other weights"})
    code, _, message = graph.attempt("--input", graph.corpus)
    assert (code, "--reextract" in message) == (2, True)
    assert graph.build("--reextract")["extraction"]["extracted"] == len(CORPUS)


def test_a_large_prune_needs_a_second_flag(graph, tmp_path):
    rest = write_corpus(tmp_path / "rest.jsonl", {"a": CORPUS["a"]})
    code, _, message = graph.attempt("--input", rest, "--prune")
    assert code == 3
    assert "3 of the graph's 4 documents" in message
    assert graph.texts() == CORPUS
    graph.build("--input", rest, "--prune", "--force_prune")
    assert set(graph.ids()) == {"Ada Quill", "Acme", "Oslo"}


def test_a_file_that_failed_to_read_keeps_its_documents_and_its_rejects(graph, tmp_path):
    fragile = write_corpus(tmp_path / "fragile.jsonl", {"e": NEWCOMER})
    graph.build("--input", fragile, "--max_reject_rate", 0.5)
    fragile.write_text(fragile.read_text()[:20])
    assert graph.build("--input", graph.corpus, fragile, "--prune")["documents"]["spared"] == 1
    assert "e" in graph.texts()
    assert graph.build("--input", graph.corpus)["status"] == "unchanged"
    assert len(graph.rows("rejects")) == 1

    graph.build("--input", graph.corpus, "--prune")
    assert graph.texts() == CORPUS
    assert graph.rows("rejects") == []


def test_a_new_dump_that_breaks_off_prunes_nothing_and_a_cut_file_replaces_nothing(graph, tmp_path):
    def cut_short(path, readable):
        path.write_bytes(gzip.compress(readable.encode()) + gzip.compress(b"and the rest")[:12])
        return path

    story = tmp_path / "story.txt.gz"
    story.write_bytes(gzip.compress(f"{NEWCOMER} {CORPUS['a']}".encode()))
    graph.build("--input", story)
    before = graph.texts()
    first_three = "".join(graph.corpus.read_text().splitlines(keepends=True)[:3])
    inputs = cut_short(tmp_path / "tuesday.jsonl.gz", first_three), cut_short(story, NEWCOMER)
    report = graph.build("--input", *inputs, "--prune", "--max_reject_rate", 0.5)
    assert (graph.texts(), report["documents"]["spared"]) == (before, 2)

    for path in inputs:
        path.write_bytes(gzip.compress(b""))
    graph.build("--input", *inputs, "--force_replace")
    assert graph.rows("rejects") == []


def test_a_file_deleted_before_it_arrives_stays_out(graph, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph.build("--delete", "late.txt")
    Path("late.txt").write_text(NEWCOMER)
    assert graph.build("--input", "late.txt")["documents"]["kept_out"] == 1


def test_a_document_on_which_the_model_keeps_failing_blocks_no_deletion(graph, tmp_path, monkeypatch):
    extract = Extractor.extract
    monkeypatch.setattr(
        Extractor, "extract", lambda self, texts: 1 / 0 if NEWCOMER in texts else extract(self, texts)
    )
    many = {f"copy{number}": CORPUS["a"] for number in range(20)} | {"bad": NEWCOMER}
    graph.build("--input", write_corpus(tmp_path / "many.jsonl", many))
    assert graph.build("--delete", "b")["documents"]["deleted"] == 1


def test_a_first_snapshot_that_has_lost_its_manifest_is_not_erased(graph):
    (graph.path / "manifest.json").unlink()
    before = graph.files()
    code, _, message = graph.attempt("--input", graph.corpus)
    assert (code, graph.files()) == (2, before)
    assert "has lost its manifest.json" in message


def test_a_failure_report_in_the_output_does_not_block_the_next_run(base_graph, tiny_model, tmp_path):
    output = Output(tmp_path / "kg")
    flags = ("--model", tiny_model, "--report", output.path / "last.json")
    assert output.attempt("--input", tmp_path / "typo", *flags)[0] == 2
    assert json.loads((output.path / "last.json").read_bytes())["status"] == "failed"
    assert output.build("--input", base_graph.corpus, *flags)["status"] == "updated"


def test_a_deleted_document_stays_out_and_its_names_go_with_its_last_snapshot(graph, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("secret.txt").write_text(NEWCOMER)
    graph.build("--input", "secret.txt")
    Path("ids").write_text("\ufeffsecret.txt\r\n\r\ntypo\r\n", "utf-8")
    graph.build("--delete_from", "ids")
    assert "no document matched 'typo'" in graph.warnings
    assert graph.texts() == CORPUS
    assert graph.holds("Dov Lark")

    report = graph.build("--input", "secret.txt", "--keep_snapshots", 1)
    assert (report["status"], report["documents"]["kept_out"]) == ("unchanged", 1)
    assert not graph.holds("Lark")

    graph.build("--input", "secret.txt", "--restore", "secret.txt")
    assert "Dov Lark" in graph.ids()


def test_a_graph_may_lose_all_its_documents_and_grow_again(graph):
    graph.build("--delete", *CORPUS)
    assert not any(graph.content().values())
    assert pq.read_table(graph.path / "current" / "facts").num_rows == 0
    graph.build("--input", graph.corpus, "--restore", "a")
    assert list(graph.texts()) == ["a"]
