"""Corrections and examples for relations in words."""

import json
from pathlib import Path

import pytest

from tests.pipeline.relations.deals import (
    ALL,
    DEAL,
    LOAN,
    ROUND,
    SUITS,
    described,
    stored_results,
    write,
)

pytestmark = pytest.mark.slow


def test_corrections(graph):
    rows = [
        "wrong_fact,Vesk Foods,raised,40000000 USD",
        "wrong_fact,Keel Bank,sued,Vesk Foods",
        "right_fact,Halcyra Pharma,acquired,Brindle Labs",
        "right_fact,Keel Bank,raised,€2.5m",
    ]
    write(Path("c.csv"), "\n".join(["action,name,predicate,other_name", *rows]))
    assert graph.build("--corrections", "c.csv")["unmatched_corrections"] == []
    facts = described(graph)
    assert facts.keys() - {DEAL, *SUITS} == {
        ("Halcyra Pharma", "acquired", "Brindle Labs"),
        ("Keel Bank", "raised", "2500000"),
    }
    assert LOAN not in facts
    assert facts["Keel Bank", "raised", "2500000"]["currency"] == "EUR"


def test_corrections_read_amounts_and_dates_however_they_are_written(graph):
    def unmatched(*rows):
        write(Path("c.csv"), "\n".join(["action,name,predicate,other_name", *rows]))
        return graph.build("--corrections", "c.csv", "--relations", "mine.toml")["unmatched_corrections"]

    write(Path("mine.toml"), ALL + '[due]\nsays = "{subject} must repay by {object}"')
    rows = "wrong_fact,Vesk Foods,raised,€40 million", "right_fact,Vesk Foods,due,2030-06-03"
    assert len(unmatched(*rows)) == 1
    assert described(graph).keys() >= {ROUND, ("Vesk Foods", "due", "2030-06-03")}
    assert unmatched("wrong_fact,Vesk Foods,raised,US$40m") == [] and ROUND not in described(graph)


def test_examples_set_a_threshold_once_and_are_erased_with_their_people(graph, asked):
    example = 'wrong = [{subject = "Ada Quill", object = "Keel Bank", text = "Ada Quill sued Keel Bank."}]'
    usual = graph.manifest["options"]["relations"]["min_confidence"]["sued"]
    report = graph.build("--relations", write(Path("mine.toml"), ALL + example))
    assert report["options"]["relations"]["sued"] > usual and len(asked) == 1
    assert "Ada" not in json.dumps(report)
    assert graph.build()["status"] == "unchanged" and len(asked) == 1

    graph.build("--erase", "Ada Quill")
    assert not graph.holds("Quill")
    assert described(graph).keys() == {DEAL, ROUND, LOAN}
    assert [rows for rows in stored_results(graph)["court"].values() if rows] == []
    graph.build("--relations", "mine.toml", "business")
    assert not graph.holds("Quill")
