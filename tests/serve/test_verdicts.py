"""Verdicts become corrections that do what was meant, and no more."""

import json
from collections import defaultdict

import pytest

from kgpipe.facts.literals import typed_literal
from kgpipe.link.catalogue.corrections import Correction, read_corrections
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.facts import Filter
from kgpipe.serve.browse.merges import steps_of
from kgpipe.serve.review import verdicts
from kgpipe.serve.review.doubts import doubts
from kgpipe.serve.review.sheet import corrections_sheet
from kgpipe.serve.review.verdicts import Triple, judge_fact
from kgpipe.serve.snapshot import Snapshot
from tests.builds import Output, text, write_corpus
from tests.stories import SCHEMA, Story, write_graph


def opened(folder, *corrections):
    if corrections:
        manifest = json.loads((folder / "manifest.json").read_text())
        manifest["options"]["linking"] = {"corrections": [row._asdict() for row in corrections]}
        (folder / "manifest.json").write_text(json.dumps(manifest))
    return Database(Snapshot.open(folder))


def test_a_wrong_fact_spares_a_namesake(tmp_path):
    def paris(key, *more):
        return Story(key, (f"{{Paris|LOC:{key}}}, {{France|LOC:fr}}.", (key, "P17", "fr", 0.9)), *more)

    twin = "{Paris|LOC:texan} lies in {Peru|LOC:peru}.", ("texan", "P17", "peru", 0.9)
    db = opened(write_graph(tmp_path, [paris("capital"), paris("texan", twin)]))
    assert judge_fact(db, Triple("texan", "P17", "fr", None), False) == [
        Correction("wrong_fact", "Paris", "France", "texan", "", "P17")
    ]
    assert [row.doc_id for row in judge_fact(db, Triple("texan", "P17", "peru", None), False)] == [""]
    assert judge_fact(db, Triple("capital", "P17", "fr", None), True)[0][3:5] == ("capital", "capital")


def test_a_right_date_reads_back_as_the_same_value_and_replaces_a_wrong_one(graph_dir):
    db = opened(graph_dir)
    for written in ("13 March 1963", "March 1963", "1963", "AD 79", "44 BC", "the 1990s"):
        literal = typed_literal([written], "time")
        wrong, right = (
            judge_fact(db, Triple("marie", "P570", None, literal.value), v) for v in (False, True)
        )
        assert typed_literal([right[0].other_name], "time") == literal
        assert "wrong_fact" not in corrections_sheet(db, [wrong, right]).text


def test_awkward_names_reach_the_build_and_are_no_formulas(graph_dir, awkward_names):
    db = opened(graph_dir)
    marks = [
        judge_fact(db, Triple(f"odd{n}", "P463", "club", None), False) for n in range(len(awkward_names))
    ]
    sheet = corrections_sheet(db, marks)
    assert sheet.problem is None and '"\t=SUM' in sheet.text
    assert read_corrections(sheet.text.encode(), "file", SCHEMA) == tuple(sorted(row for (row,) in marks))


def test_a_new_verdict_replaces_only_what_contradicts_it(tmp_path):
    kept = Correction("must_link", "Big Blue", "IBM"), Correction("wrong_fact", "Ada", "Lima", "", "", "P26")
    replaced = [
        Correction("wrong_fact", "Ben", "Ada", "", "", "P26"),
        Correction("cannot_link", "A", "B", "1", "2"),
    ]
    db = opened(write_graph(tmp_path, []), *kept, *replaced)
    marks = [
        [Correction("right_fact", "Ada", "Ben", "", "", "P26")],
        [Correction("must_link", "B", "A")],
        [kept[0]],
    ]
    sheet = corrections_sheet(db, marks)
    assert (sheet.kept, sheet.replaced, sheet.applied) == (2, replaced, [False, False, True])
    assert set(read_corrections(sheet.text.encode(), "file", SCHEMA)) == {*kept, marks[0][0], marks[1][0]}


def test_a_contradiction_through_a_chain_is_reported(tmp_path):
    db = opened(
        write_graph(tmp_path, []), Correction("must_link", "A", "B"), Correction("must_link", "B", "C")
    )
    assert "joined by must_link" in corrections_sheet(db, [[Correction("cannot_link", "A", "C")]]).problem


def test_an_alias_from_another_document_is_split_by_name(graph_dir):
    db = opened(graph_dir)
    assert verdicts.judge_alias(db, "marie", "Maria Skłodowska", False) == [
        Correction("cannot_link", "Maria Skłodowska", "Marie Curie")
    ]
    assert verdicts.judge_alias(db, "marie", "Curie", False) == [
        Correction("cannot_link", "Curie", "Marie Curie")
    ]


def test_doubts_about_known_entities_come_first_and_inverses_once(tmp_path):
    known = [Story(f"d{n}", ("{Ada|PER:ada} spoke.",)) for n in range(9)]
    story = Story(
        "facts",
        ("{Ada|PER:ada} was born in {Oslo|LOC:oslo}.", ("ada", "P19", "oslo", 0.7)),
        ("{Ada|PER:ada} joined {Acme|ORG:acme}.", ("ada", "P108", "acme", 0.95)),
        ("{Ben|PER:ben} married {Cleo|PER:cleo}.", ("ben", "P26", "cleo", 0.6)),
        ("{Ada|PER:ada} is of {Peru|LOC:peru}.", ("ada", "P27", "peru", 0.7)),
    )
    merge = {"entity_id": "ada", "doc_id": "d1", "cluster": 0, "name": "Ada", "other_doc_id": "d0"}
    merge |= {"other_cluster": 0, "other_name": "Ada", "score": 0.55, "reason": "same name"}
    found = doubts(opened(write_graph(tmp_path, [*known, story], merges=[merge])), Filter(), 10)
    assert [doubt.fact.predicate if doubt.fact else "merge" for doubt in found] == [
        "merge",
        "P19",
        "P26",
        "P27",
    ]


@pytest.mark.slow
def test_one_document_leaves_a_hub_and_comes_back(tiny_model, tmp_path):
    graph = Output(tmp_path / "kg")
    texts = {f"{n:02}": text("Ada Quill", "Acme", "Oslo") + " " * n for n in range(14)}
    graph.build("--input", write_corpus(tmp_path / "corpus.jsonl", texts), "--model", tiny_model)

    def documents_of(name):
        found = defaultdict(set)
        for row in graph.rows("mentions"):
            if row["text"] == name:
                found[row["entity_id"]].add(row["doc_id"])
        return dict(sorted(found.items(), key=lambda pair: len(pair[1])))

    def apply(*marks):
        (tmp_path / "fixes.csv").write_text(corrections_sheet(db, marks).text, "utf-8")
        assert not graph.build("--corrections", tmp_path / "fixes.csv")["unmatched_corrections"]

    db, ids = opened(graph.path), graph.ids()
    step = next(s for s in steps_of(db, ids["Ada Quill"], 0, 99)[0] if s.one.doc_id != s.other.doc_id)
    apply(verdicts.judge_merge(db, step, False), verdicts.split_document(db, ids["Acme"], "07"))
    assert list(documents_of("Ada Quill").values()) == [{step.one.doc_id}, set(texts) - {step.one.doc_id}]
    assert list(documents_of("Acme").values()) == [{"07"}, set(texts) - {"07"}]

    db = opened(graph.path)
    apply(verdicts.join_entities(db, *documents_of("Acme")))
    assert [len(documents_of(name)) for name in ("Acme", "Ada Quill")] == [1, 2]
