"""What later runs read again and keep, as texts and relations in words change."""

import re
from pathlib import Path

import pytest
from pyoxigraph import Store
from rdflib import OWL, RDFS

from kgpipe import Graph
from kgpipe.extract.claims.reader import ClaimReader
from kgpipe.pipeline import storing
from tests.builds import Output, run
from tests.pipeline.relations.deals import (
    ACQUIRED,
    ALL,
    DEAL,
    LOAN,
    RAISED,
    RETYPED,
    ROUND,
    SUED,
    SUITS,
    TEXTS,
    corpus,
    described,
    stored_results,
    write,
)

pytestmark = pytest.mark.slow

LABELS = f'SELECT ?label {{ ?p <{RDFS.label}> ?label FILTER(CONTAINS(STR(?p), "relation/")) }}'


def test_a_later_run_inherits_them_and_reads_only_what_is_new(graph, asked, extracted):
    assert (graph.build()["status"], asked) == ("unchanged", [])
    before, text = described(graph), "Orlo Capital acquired Brindle Labs."
    graph.build("--input", corpus(Path("new.jsonl"), {"new": text}))
    assert (extracted, asked) == ([text], [(text, ["acquired", "raised", "sued"])])
    assert described(graph).keys() - before.keys() == {("Orlo Capital", "acquired", "Brindle Labs")}
    assert described(graph)[DEAL] == before[DEAL]


def test_adding_relations_runs_no_model_and_equals_a_fresh_build(built, tmp_path, asked, extracted):
    graph = Output(tmp_path / "kg")
    graph.build("--input", corpus(tmp_path / "corpus.jsonl", TEXTS), "--keep_snapshots", 1)
    ids, facts = graph.ids(), graph.rows("facts")
    extracted.clear()
    graph.build("--relations", write(tmp_path / "mine.toml", ACQUIRED + RAISED))
    asked.clear()
    report = graph.build("--relations", write(tmp_path / "mine.toml", ALL))
    assert (extracted, sorted(asked)) == ([], sorted((text, ["sued"]) for text in TEXTS.values()))
    assert (report["extraction"]["extracted"], report["extraction"]["checked"]) == (0, len(TEXTS))
    assert graph.content(ids=False) == built.content(ids=False)
    assert graph.ids() == ids and all(fact in graph.rows("facts") for fact in facts)
    # Though no older snapshot is kept, a triple store can follow.
    code, patch, _ = run("diff", graph.path, "--format", "patch", "--no_provenance")
    assert (code, patch.count("relation/sued"), patch.count("relation/acquired")) == (0, 3, 0)


def test_only_a_new_wording_is_read_for(graph, asked):
    before = described(graph)
    reworded = ALL.replace("} sued {", "} filed a lawsuit against {")
    graph.build("--relations", write(Path("mine.toml"), reworded))
    assert [names for _, names in asked] == [["sued"]] * len(TEXTS)
    assert described(graph)[DEAL] == before[DEAL]
    assert {len(results) for results in stored_results(graph).values()} == {3}

    asked.clear()
    renamed = reworded.replace("[acquired]", '[bought]\nlabel = "took over"\niri = "https://example.org/b"')
    graph.build(
        "--relations", write(Path("mine.toml"), renamed.replace("[raised]", "[raised]\nmin_confidence = 1"))
    )
    assert asked == [] and ROUND not in described(graph)
    assert described(graph)[DEAL[0], "bought", DEAL[2]]["predicate_label"] == "took over"
    assert b"<https://example.org/b>" in graph.triples()


def test_the_properties_have_labels_which_a_triple_store_can_follow(graph, tmp_path):
    query = "SELECT ?label { rel:sued rdfs:label ?label }"
    for name in ("parquet", "turtle"):
        assert run("export", graph.path, "--format", name, "--to", tmp_path / name)[0] == 0
    assert Graph(graph.path).query(query) == Graph(tmp_path / "parquet").query(query) == [{"label": "sued"}]
    assert 'rel:sued rdfs:label "sued"' in (tmp_path / "turtle").read_text("utf-8")

    mapping = write(
        Path("v.ttl"), f"<urn:kgpipe:vocab:relation/raised> <{OWL.equivalentProperty}> <urn:x:raised> ."
    )
    stores = {(): Store(), ("--vocabulary", mapping): Store()}

    def follow(*since):
        for flags, store in stores.items():
            store.update(run("diff", graph.path, "--format", "sparql", *since, *flags)[1])
            fresh = Store()
            fresh.update(run("diff", graph.path, "--format", "sparql", "--since", 0, *flags)[1])
            assert set(store) == set(fresh)
        return [{row["label"].value for row in store.query(LABELS)} for store in stores.values()]

    assert follow("--since", 0) == [{"acquired", "raised", "sued"}, {"acquired", "sued"}]
    for label, flags in (('took "to" court', ()), ("sues", ("--erase", "Ada Quill"))):
        graph.build("--relations", write(Path("mine.toml"), ALL + f"label = '{label}'"), *flags)
        assert follow() == [{"acquired", "raised", label}, {"acquired", label}]
    graph.build("--relations", write(Path("mine.toml"), RAISED))
    assert follow() == [{"raised"}, set()]


def test_a_changed_file_is_noticed_and_not_applied(graph, caplog):
    graph.build("--relations", write(Path("mine.toml"), ALL))
    write(Path("mine.toml"), SUED)
    assert graph.build()["status"] == "unchanged" and DEAL in described(graph)
    assert "mine.toml has changed" in caplog.text


def test_dropping_relations_leaves_nothing_of_them(graph, asked, caplog):
    write(Path("right.csv"), "action,name,predicate,other_name\nright_fact,Keel Bank,acquired,Vesk Foods\n")
    graph.build("--corrections", "right.csv")
    report = graph.build("--relations", write(Path("mine.toml"), SUED))
    assert "drops 2 relations: acquired, raised" in caplog.text
    assert (described(graph).keys(), report["unmatched_corrections"]) == (SUITS, [0])
    assert "- Vesk Foods — raised → 40000000 USD" in run("diff", graph.path)[1]
    assert re.search("(?m)^D .*relation/raised", run("diff", graph.path, "--format", "patch")[1])
    graph.build("--relations", "none")
    assert (asked, described(graph), set(stored_results(graph).values())) == ([], {}, {None})
    assert run("diff", graph.path, "--since", 1, "--format", "sparql")[0] == 0


def test_a_deleted_document_takes_its_results_along(graph):
    graph.build("--delete", "deal", "--keep_snapshots", 1)
    assert DEAL not in described(graph) and not graph.holds("Tellwick")


def test_a_text_on_which_the_checker_fails_keeps_its_other_facts_and_is_tried_again(graph, monkeypatch):
    read, mentions = ClaimReader.read, graph.rows("mentions")

    def failing(self, text, *arguments):
        if text == TEXTS["suit"]:
            raise ValueError("odd text")
        return read(self, text, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(ClaimReader, "read", failing)
        file = write(Path("mine.toml"), RETYPED)
        assert graph.build("--relations", file, "--max_reject_rate", 0.5)["rejects"] == {"model_failure": 1}
    assert (described(graph).keys(), graph.rows("mentions")) == ({DEAL, ROUND, *SUITS} - {LOAN}, mentions)
    assert graph.build("--input", corpus(Path("corpus.jsonl"), TEXTS))["extraction"]["checked"] == 1
    assert (described(graph).keys(), graph.rows("rejects")) == ({DEAL, ROUND, *SUITS}, [])


def test_a_stopped_run_resumes(graph, monkeypatch, asked):
    file = write(Path("mine.toml"), RETYPED)

    def full_disk(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(storing, "_derive", full_disk)
        assert graph.attempt("--relations", file)[0] == 5
    graph.build("--relations", file)
    assert len(asked) == len(TEXTS) and described(graph).keys() >= SUITS
