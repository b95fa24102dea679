import json
import shutil

import pyoxigraph
import pytest

from tests.builds import NEWCOMER, Output, run, text, write_corpus


@pytest.fixture(scope="module")
def updated(base_graph, tmp_path_factory):
    folder = tmp_path_factory.mktemp("updated")
    output = Output(shutil.copytree(base_graph.path, folder / "kg"))
    changes = {"c": text("Cleo Marsh", "Globex", "Perth"), 'odd "id"\x1b\\': NEWCOMER}
    (folder / "links.csv").write_text("action,name,other_name\nmust_link,Acme,Globex\n")
    corpus = write_corpus(folder / "more.jsonl", changes)
    output.build("--input", corpus, "--delete", "b", "--corrections", folder / "links.csv")
    return output


def diff(output, *flags):
    code, out, message = run("diff", output.path, *flags)
    assert code == 0, message
    return out


def store_of(output):
    store = pyoxigraph.Store()
    store.load(output.triples(), pyoxigraph.RdfFormat.N_TRIPLES)
    return store


def test_for_a_person(updated):
    words = diff(updated)
    assert "Documents: 1 added, 1 edited, 1 removed" in words
    assert "Entities: 3 added, 1 removed, 1 merged" in words
    assert "  - Ben Rook (Person" in words
    assert "  > Globex" in words
    assert "\x1b" not in words


def test_as_json(updated, base_graph):
    changes = json.loads(diff(updated, "--format", "json"))
    before, after = ({row["fact_id"] for row in graph.rows("facts")} for graph in (base_graph, updated))
    assert {item["fact_id"] for item in changes["facts"]["added"]["items"]} == after - before
    assert {item["fact_id"] for item in changes["facts"]["removed"]["items"]} == before - after
    assert changes["documents"]["edited"] == {"count": 1, "items": ["c"]}
    for name, feed in changes["tables"].items():
        before, after = (
            [row | {"fields": {}} if "fields" in row else row for row in graph.rows(name)]
            for graph in (base_graph, updated)
        )
        touched = [[row[column] for column in feed["key"]] for row in feed["upsert"] + feed["delete"]]
        kept = [row for row in before if [row[column] for column in feed["key"]] not in touched]
        assert sorted(map(repr, kept + feed["upsert"])) == sorted(map(repr, after))
    assert len(changes["tables"]) == len(updated.manifest["tables"])


def test_the_report_counts_what_an_operator_alerts_on(updated, tmp_path):
    changes, report = (
        json.loads(diff(updated, "--format", "json")),
        json.loads((updated.path / "report.json").read_text()),
    )
    assert report["entities"] == {kind: change["count"] for kind, change in changes["entities"].items()} | {
        "split": 0
    }
    assert report["facts"] == {kind: change["count"] for kind, change in changes["facts"].items()}
    assert "  entities   3 added, 1 removed" in updated.summary
    parted = Output(shutil.copytree(updated.path, tmp_path / "kg")).build("--corrections", "none")["entities"]
    assert (parted["split"], parted["added"], parted["merged"]) == (1, 1, 0)


def test_since_takes_a_date(updated):
    assert diff(updated, "--since", "2001-02-03").startswith("From an empty graph")
    assert diff(updated, "--since", "2999/02/03 10:00").startswith("From snapshot 2 to snapshot 2")


def test_a_triple_store_can_apply_the_update(updated, base_graph):
    store = store_of(base_graph)
    store.update(diff(updated, "--format", "sparql"))
    assert set(store) == set(store_of(updated)) != set(store_of(base_graph))


def test_patch_and_ntriples_hold_the_changed_lines(updated, base_graph, tmp_path):
    before, after = (set(graph.triples().decode().splitlines()) for graph in (base_graph, updated))
    patch = diff(updated, "--format", "patch").splitlines()
    assert (patch[0], patch[-1]) == ("TX .", "TC .")
    assert set(patch[1:-1]) == {f"D {line}" for line in before - after} | {
        f"A {line}" for line in after - before
    }
    diff(updated, "--format", "ntriples", "--to", tmp_path)
    assert set((tmp_path / "additions.nt").read_text("utf-8").splitlines()) == after - before
    assert set((tmp_path / "deletions.nt").read_text("utf-8").splitlines()) == before - after
    assert "prov#" not in diff(updated, "--format", "patch", "--no_provenance")


def test_a_first_snapshot_adds_everything(base_graph):
    assert "Documents: 4 added, 0 edited, 0 removed" in diff(base_graph)


def test_mistakes(updated, tmp_path):
    for arguments, words in [
        ([tmp_path], "no graph"),
        ([tmp_path / "missing"], "not a folder"),
        ([updated.path, "--since", "9"], "not among those kept"),
        ([updated.path, "--since", "03/04/2026"], "such as 2026-03-31"),
        ([updated.path, "--format", "tables", "--to", updated.path / "changes"], "graph itself"),
        ([updated.path, "--format", "ntriples"], "--to"),
    ]:
        code, _, message = run("diff", *arguments)
        assert code == 2
        assert words in message
