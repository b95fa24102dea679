"""Stores that follow the feed, by the recipes in the docs, equal a fresh load."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pyoxigraph as ox
import pytest

from kgpipe.pipeline import changes
from kgpipe.serve.changes import history
from kgpipe.store.tables import TABLE_KEYS
from tests.builds import CORPUS, NEWCOMER, Output, run, text, write_corpus

PAGE = (Path(__file__).parents[2] / "docs" / "sharing.md").read_text("utf-8")
TERMS = """
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix ex: <https://example.org/> .
ex:has owl:inverseOf <urn:kgpipe:schema:works_for>, <urn:kgpipe:schema:lives_in> .
<http://www.w3.org/2000/01/rdf-schema#label> owl:equivalentProperty ex:name .
"""


def command(*arguments):
    code, out, message = run(*arguments)
    assert code == 0, message
    return out


def loaded(triples, format_name=ox.RdfFormat.N_TRIPLES):
    store = ox.Store()
    store.load(triples, format_name)
    return store


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Runs both recipes on the graph `kg`, with the command in this process, and checks the stores."""
    monkeypatch.chdir(tmp_path)

    def publish(output):
        with monkeypatch.context() as patch:
            patch.setattr(
                subprocess,
                "run",
                lambda words, **_: subprocess.CompletedProcess(words, 0, command(*words[1:])),
            )
            for recipe in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
                exec(recipe, names := {})
                names.clear()  # which closes the store
        assert set(ox.Store.read_only("store.oxigraph")) == set(loaded(output.triples()))
        with duckdb.connect("store.duckdb") as db:
            for name, key in TABLE_KEYS.items():
                fresh = db.read_parquet([str(output.path / path) for path in output.manifest["tables"][name]])
                assert db.table(name).order("ALL").fetchall() == fresh.order("ALL").fetchall(), name
                assert len({tuple(row[column] for column in key) for row in output.rows(name)}) == len(fresh)

    return publish


@pytest.mark.slow
def test_ten_nights(tiny_model, tmp_path, small_segments, publish, monkeypatch):
    monkeypatch.setattr(history, "_ROWS_A_PASS", 40)
    output, texts = Output(tmp_path / "kg"), dict(CORPUS)
    (sheet := tmp_path / "links.csv").write_text("action,name,other_name\nmust_link,Acme,Globex\n")
    (terms := tmp_path / "terms.ttl").write_text(TERMS)
    many = {
        f"n{n}": text("Ben Rook", "Initech", town) for n, town in enumerate(["Oslo", "Lima", "Perth"] * 2)
    }
    nights = [
        ({}, ["--model", tiny_model, "--max_reject_rate", 1], True),
        ({"e": NEWCOMER, "c": text("Cleo Marsh", "Globex", "Perth")}, [], True),
        (many, ["--corrections", sheet], False),
        ({"f": text("Cleo Marsh", "Acme", "Lima")}, ["--delete", "b", "n0"], True),
        ({"e": None, "g": text("Ada Quill", "Globex", "Perth")}, [], True),
        ({"n1": None}, ["--corrections", "none"], False),
        ({}, ["--erase", "Ada Quill"], False),
        ({"h": text("Ada Quill", "Initech", "Oslo"), "e": NEWCOMER}, [], True),
        ({"f": text("Cleo Marsh", "Acme", "Oslo")}, ["--restore", "b"], True),
        ({"n2": None}, ["--min_confidence", 0.2], True),
    ]
    mapped, bare, held = ox.Store(), ox.Store(), 0
    for night, (edits, flags, is_published) in enumerate(nights, 1):
        texts = {doc_id: body for doc_id, body in (texts | edits).items() if body}
        corpus = write_corpus(tmp_path / "corpus.jsonl", texts, ["{broken"] * (night % 3))
        output.build("--input", corpus, "--prune", *flags)
        if is_published:
            publish(output)
            for store, flags in ((mapped, ["--vocabulary", terms]), (bare, ["--no_provenance"])):
                store.update(command("diff", "kg", "--since", held, "--format", "sparql", *flags))
                whole = command("export", "kg", "--format", "turtle", "--to", "-", *flags)
                assert set(store) == set(loaded(whole, ox.RdfFormat.TURTLE)), (night, flags)
            held = night
    assert len(list((output.path / "snapshots").iterdir())) == 2
    assert not output.holds("Quill")
    assert "From snapshot 1 to snapshot 10" in command("diff", "kg", "--since", 1)
    assert "--format sparql" in run("diff", "kg", "--since", 6, "--format", "patch")[2]


def test_a_feed_holds_only_what_changed_though_every_row_has_moved(graph, tmp_path, small_segments):
    graph.build("--input", write_corpus(tmp_path / "more.jsonl", {"e": NEWCOMER}), "--carry_fields", "desk")
    command("diff", graph.path, "--format", "tables", "--to", tmp_path / "feed")
    feed = json.loads((tmp_path / "feed/feed.json").read_text())["tables"]
    assert {name: table["upsert"] for name, table in feed.items() if table["upsert"] + table["delete"]} == {
        "documents": 1,
        "mentions": 4,
        "entities": 3,
        "facts": 2,
        "evidence": 2,
        "merges": 1,
    }
    assert pq.read_table(tmp_path / "feed/upsert/documents.parquet")["text"].to_pylist() == [NEWCOMER]


def test_a_store_too_far_behind_is_replaced_but_for_its_own_triples(graph, tmp_path, monkeypatch):
    monkeypatch.setattr(changes, "KEPT_RUNS", 1)
    own = f'<urn:kgpipe:id:{graph.ids()["Acme"]}> <https://example.org/note> "ours" .\n'.encode()
    store = loaded(graph.triples() + own)
    graph.build("--delete", "b")
    graph.build("--delete", "c", "--base_iri", "https://example.org/kg/")
    assert len(list(graph.path.glob("changes/*/*"))) == 1
    code, _, message = run("diff", graph.path, "--since", 1, "--format", "sparql")
    assert (code, "--since 0" in message) == (2, True)
    store.update(command("diff", graph.path, "--since", 0, "--format", "sparql"))
    assert set(store) == set(loaded(graph.triples() + own))


def test_keeping_one_snapshot_leaves_no_name_of_a_deleted_document(graph, publish):
    publish(graph)
    graph.build("--delete", "b")
    assert graph.holds("Ben Rook")
    graph.build("--keep_snapshots", 1)
    assert not graph.holds("Rook")
    publish(graph)


def test_a_store_follows_a_graph_out_of_format_1(tiny_model, tmp_path, publish):
    output = Output(
        shutil.copytree(Path(__file__).parents[1] / "fixtures" / "graph_format_1", tmp_path / "kg")
    )
    command("diff", "kg", "--since", 0, "--format", "tables", "--to", "feed")
    store = loaded(output.triples())
    output.build(
        "--input",
        write_corpus(tmp_path / "more.jsonl", {"e": NEWCOMER}),
        "--model",
        tiny_model,
        "--keep_snapshots=2",
    )
    store.update(command("diff", "kg", "--format", "sparql"))
    assert set(store) == set(loaded(output.triples()))
    kept = command("diff", "kg", "--format", "json")
    output.edit_manifest(changes=[])  # as between two snapshots of format 1
    compared = json.loads(command("diff", "kg", "--format", "json"))
    assert all(compared[part] == json.loads(kept)[part] for part in ("documents", "entities", "facts"))
    assert compared["documents"]["added"]["items"] == ["e"]


def test_the_docs_give_every_key():
    for name, key in TABLE_KEYS.items():
        assert f"| `{name}` | `{'`, `'.join(key)}` |" in PAGE
