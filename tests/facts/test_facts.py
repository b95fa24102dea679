import random

import pytest

from kgpipe.facts.literals import DATE
from kgpipe.facts.rows import End
from kgpipe.store.tables import make_table
from tests.stories import pooled

BORN = "{Ada|PER:ada} was born in {London|LOC:london}."
LONG_BORN = "{Ada|PER:ada}, who later wrote about the engine, was born in {London|LOC:london} one winter."


def prose(seed, length=120):
    words = random.Random(seed).choices([f"word{n}" for n in range(2000)], k=length)
    return " ".join(words)


@pytest.fixture
def merge():
    return lambda *stories: pooled(claim for story in stories for claim in story.linked())[0].to_pylist()


@pytest.fixture
def report(make):
    def report(doc_id, rest, confidence=0.8, sentence=BORN, **fields):
        return make.story(doc_id, (sentence, ("ada", "P19", "london", confidence)), (rest,), **fields)

    return report


def test_claims_outside_domain_and_range_are_withheld(make):
    story = make.story(
        "d",
        (
            "{Ada|PER:ada} was born in {London|LOC:london} on {10 December 1815|TIME:day}.",
            ("ada", "P569", "day", 0.5),
            ("london", "P569", "day", 0.9),
            ("ada", "P19", "day", 0.9),
            ("ada", "P26", "ada", 0.9),
            ("day", "P361", "london", 0.9),
        ),
    )
    (fact,), (evidence,), withheld = (table.to_pylist() for table in pooled(story.linked()))
    assert (fact["predicate"], fact["object_value"], fact["object_datatype"]) == ("P569", "1815-12-10", DATE)
    assert evidence["spans"] == [{"start": 0, "end": 43}]
    assert [(row["predicate"], row["reason"]) for row in withheld] == [
        ("P19", "wrong_type"),
        ("P569", "wrong_type"),
    ]


@pytest.mark.parametrize(
    "change",
    [{"object": End("ada", "LOC")}, {"object": End("london", "PER")}, {"subject": End("ada", "ORG")}],
)
def test_linking_cannot_bring_in_a_loop_or_a_wrong_type(report, change):
    tables = pooled(claim._replace(**change) for claim in report("a", "").linked())
    assert list(map(len, tables)) == [0, 0, 1]


def test_confidence_grows_with_independent_documents_but_never_to_certainty(merge, report):
    stories = [report(f"d{n}", prose(n)) for n in range(300)]
    confidences = [merge(*stories[:count])[0]["confidence"] for count in (1, 2, 3, 10, 300)]
    assert confidences[0] == 0.8
    assert confidences == sorted(set(confidences))
    assert confidences[-1] <= 0.9


def test_short_texts_in_other_words_are_independent(merge, report):
    other = report("b", "", sentence="{London|LOC:london} is the birthplace of {Ada|PER:ada}.")
    assert merge(report("a", ""), other)[0]["confidence"] > 0.8


@pytest.mark.parametrize(
    "reprint",
    [
        lambda text: text,
        lambda text: text.upper().replace(" ", "\n"),
        lambda text: f"From our correspondent. {text} All rights reserved. {prose('footer', 20)}",
        lambda text: text[: len(text) * 2 // 3],
        lambda text: " ".join("x" if n % 15 == 0 else word for n, word in enumerate(text.split())),
    ],
)
def test_copies_add_documents_but_no_confidence(merge, report, reprint):
    for seed in range(10):
        (fact,) = merge(report("a", prose(seed)), report("b", reprint(prose(seed))))
        assert (fact["confidence"], fact["doc_count"]) == (0.8, 2)


def test_a_sentence_quoted_in_another_text_adds_no_confidence(merge, report):
    (fact,) = merge(report("a", prose(1), sentence=LONG_BORN), report("b", prose(2), sentence=LONG_BORN))
    assert fact["confidence"] == 0.8


def test_two_clusters_of_one_document_count_once(report):
    (claim,) = report("a", "").linked()
    facts, evidence, _ = pooled([claim, claim._replace(subject_cluster=7, confidence=0.6)])
    assert facts.select(["confidence", "doc_count"]).to_pylist() == [{"confidence": 0.8, "doc_count": 1}]
    assert evidence["fact_id"].to_pylist() == facts["fact_id"].to_pylist() * 2


def test_order_changes_nothing(merge, report):
    stories = [report(f"d{n}", prose(n % 20), confidence=0.5 + n % 4 / 10) for n in range(40)]
    expected = merge(*stories)
    random.Random(0).shuffle(stories)
    assert merge(*stories) == expected


def test_first_and_last_seen(merge, report):
    (fact,) = merge(report("a", "", date="2021-05-01"), report("b", ""), report("c", "", date="2019"))
    assert (fact["first_seen"], fact["last_seen"]) == ("2019", "2021-05-01")


def test_a_missing_value_is_never_written_as_null():
    with pytest.raises(ValueError, match=r"redirects\.new_id"):
        make_table("redirects", [{"old_id": "e1"}])
