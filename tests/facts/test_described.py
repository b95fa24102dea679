"""Claims of described relations, on their way to facts."""

import pytest

from kgpipe.extract.described.definition import Definition
from kgpipe.extract.described.relation_set import RelationSet
from kgpipe.facts.literals import DATE, DECIMAL, STRING
from tests.stories import SCHEMA, Story, pooled

DEFINITIONS = {
    "met": Definition(("{subject} met {object}",), event=True),
    "raised": Definition(("{subject} raised {object}",), event=True),
    "bought": Definition(("{subject} bought {object}",), event=True, implies=("^owner",)),
    "owner": Definition(("{object} owns {subject}",), one_at_a_time=True),
    "price": Definition(("{subject} cost {object}",), single_valued=True),
    "due": Definition(("{subject} is due on {object}",)),
}
DESCRIBED = RelationSet(SCHEMA, DEFINITIONS).schema
ADA, BEN, CLEO = "{Ada|PER:ada}", "{Ben|PER:ben}", "{Cleo|PER:cleo}"
ORLO, VESK, KEEL = "{Orlo|ORG:orlo}", "{Vesk|ORG:vesk}", "{Keel|ORG:keel}"
WEDNESDAY, MONDAY = "2024-03-13", "2024-03-11"


def tables(*stories, **thresholds):
    claims = [claim for story in stories for claim in story.linked(DESCRIBED)]
    return [table.to_pylist() for table in pooled(claims, DESCRIBED, 0.5, thresholds)]


@pytest.mark.parametrize(
    ("sentence", "date"),
    [
        (f"{ADA} met {BEN} on Monday.", MONDAY),
        (f"{ADA} met {BEN} Monday.", MONDAY),
        (f"{ADA} on Monday met {BEN}.", MONDAY),
        (f"On Monday, {ADA} met {BEN}.", MONDAY),
        (f"Earlier on Monday {ADA}, who leads {ORLO}, met {BEN}.", MONDAY),
        (f"Speaking in {ORLO} on Monday, {ADA} thanked {BEN}.", MONDAY),
        (f"{ADA} and {BEN} talked in {ORLO} on Monday.", MONDAY),
        (f"{ADA} met {BEN} yesterday.", "2024-03-12"),
        (f"{ADA} met {BEN} of {ORLO} for talks on March 3.", "2024-03-03"),
        (f"{ADA} met {BEN} on 3 May 2019, police said on Monday.", "2019-05-03"),
        (f"{ADA} paid {BEN} for $4 million in 2019.", "2019"),
        (f"{ADA} beat {BEN} 3-1 in the final last month.", "2024-02"),
        (f"{ADA} met {BEN} two years ago.", "2022"),
        (f"{ADA} met {CLEO} on Sunday and {BEN} on Monday.", MONDAY),
        (f"{ADA} met {BEN} on Monday and {CLEO} on Tuesday.", MONDAY),
        (f"{ADA} said on Tuesday that she met {BEN} on Monday.", MONDAY),
        (f"{ADA} said she met {BEN} on Monday.", MONDAY),
        (f"{ADA} will succeed {BEN} on 1 June.", "2024-06-01"),
        (f"{ADA} met {BEN} this morning.", WEDNESDAY),
        (f"Last night, {ADA} met {BEN}.", "2024-03-12"),
        (f"{ADA} met {BEN} last week.", "2024-03"),
        (f"{ADA} met {BEN} earlier this week.", "2024-03"),
        (f"{ADA} met {BEN} on Tuesday last week.", "2024-03"),
        (f"{ADA} met {BEN} on Tuesday (March 5).", "2024-03-05"),
        (f"{ADA} met {BEN} on Monday two weeks ago.", None),
        (f"{ADA} met {BEN} a week ago Monday.", None),
        (f"{ADA} met {BEN} the previous Monday.", None),
        (f"{ADA} met {BEN} on Easter Sunday.", None),
        (f"{ADA} beat {BEN} in 1500 metres.", None),
        (f"{ADA} criticised last night's speech by {BEN}.", None),
        (f"{ADA} met {BEN}.", None),
        (f"{ADA} said on Monday that she had met {BEN}.", None),
        (f"{ADA} said on Monday she had met {BEN}.", None),
        (f"{ADA} announced on Monday the hiring of {BEN}.", None),
        (f"On Monday, {ADA} said she had met {BEN}.", None),
        (f"{ADA} met {BEN}, police said on Monday.", None),
        (f"{ADA} met {BEN}, a paper reported Monday.", None),
        (f"{ADA}, who was elected in 2010, met {BEN}.", None),
        (f"Elected in 2010, {ADA} met {BEN}.", None),
        (f"{ADA} was elected in 2010 and met {BEN}.", None),
        (f"{ADA} met {BEN}, a lawyer arrested in 2010.", None),
        (f"{ADA} met {BEN} after a vote on Monday.", None),
        (f"{ADA} met {BEN} for the first time since 2010.", None),
        (f"{ADA} accused {BEN} of taking bribes in 2010.", None),
        (f"{ADA} criticised {BEN} for the 2010 crash.", None),
        (f"{ADA} criticised {BEN}'s speech on Monday.", None),
        (f"{ADA} criticised Monday's speech by {BEN}.", None),
        (f"{ADA} met {BEN} and 2000 others.", None),
        (f"{ADA} met {BEN} nearly two years ago.", None),
        (f"{ADA} met {BEN} on Thursday.", None),  # tomorrow here may be today there
        (f"{ADA} met {BEN} on 14 March.", None),
        (f"It was 1990. {ADA} met {BEN} in June.", None),
    ],
)
def test_an_event_takes_only_a_date_that_is_its_own(sentence, date):
    *before, stating = sentence.split(". ")
    story = Story(
        "d", *([f"{each}."] for each in before), (stating, ("ada", "met", "ben", 0.9)), date=WEDNESDAY
    )
    (fact,), *_ = tables(story)
    assert (fact["valid_from"], fact["valid_to"], fact["ended"]) == (date, None, False)


def test_without_the_documents_date_only_a_full_one_counts():
    for words, date in (("on Monday", None), ("on 3 March", None), ("in May 2019", "2019-05")):
        (fact,), *_ = tables(Story("d", (f"{ADA} met {BEN} {words}.", ("ada", "met", "ben", 0.9))))
        assert fact["valid_from"] == date


@pytest.mark.parametrize(("today", "date"), [("2024-03-06", "2024"), ("2024-01-10", None), ("2024-03", None)])
def test_a_week_is_dated_by_what_holds_all_of_it(today, date):
    (fact,), *_ = tables(Story("d", (f"{ADA} met {BEN} last week.", ("ada", "met", "ben", 0.9)), date=today))
    assert fact["valid_from"] == date


def test_an_event_never_ends():
    story = Story("d", (f"{ADA} met {BEN} from 2001 to 2009.", ("ada", "met", "ben", 0.9, "ended")))
    (fact,), *_ = tables(story)
    assert (fact["ended"], fact["valid_to"]) == (False, None)


def test_an_event_outlives_a_state_that_it_implies():
    stories = [
        Story("a", (f"{ORLO} bought {VESK}.", ("orlo", "bought", "vesk", 0.6))),
        *(
            Story(f"b{n}", (f"{KEEL} owns {VESK}, {words}.", ("vesk", "owner", "keel", 0.95)))
            for n, words in enumerate(("as all know well by now", "which makes cheese in the north"))
        ),
    ]
    facts, *_ = tables(*stories)
    assert {(f["subject_id"], f["predicate"], f["object_id"]) for f in facts} == {
        ("orlo", "bought", "vesk"),
        ("vesk", "owner", "keel"),
    }


def test_two_currencies_are_two_facts_that_do_not_conflict():
    story = Story(
        "d",
        (VESK + " cost {$5 million|NUM:a}.", ("vesk", "price", "a", 0.9)),
        (VESK + " cost {€5m|NUM:b}.", ("vesk", "price", "b", 0.9)),
        (VESK + " cost {$6m|NUM:c}.", ("vesk", "price", "c", 0.55)),
    )
    facts, _, (withheld,) = tables(story)
    assert [(f["object_value"], f["object_datatype"], f["currency"], f["conflict"]) for f in facts] == [
        ("5000000", DECIMAL, "EUR", False),
        ("5000000", DECIMAL, "USD", False),
    ]
    assert facts[0]["fact_id"] != facts[1]["fact_id"]
    assert (withheld["object_value"], withheld["rival_id"]) == ("6000000 USD", facts[1]["fact_id"])


def test_an_event_with_an_amount_is_dated():
    sentence = VESK + " raised {$5 million|NUM:a} in funding on Monday."
    (fact,), *_ = tables(Story("d", (sentence, ("vesk", "raised", "a", 0.9)), date=WEDNESDAY))
    assert (fact["object_value"], fact["currency"], fact["valid_from"]) == ("5000000", "USD", MONDAY)


@pytest.mark.parametrize(
    ("words", "literal"),
    [
        ("was due on {3 March|TIME:t}", ("2024-03-03", DATE)),
        ("will be due on {3 June|TIME:t}", ("2024-06-03", DATE)),
        ("is due on {3 June|TIME:t}", ("3 June", STRING)),
        ("is due on {3 June 2030|TIME:t}", ("2030-06-03", DATE)),
        ("was due before {3 March|TIME:t} or so", ("before 3 March or so", STRING)),
    ],
)
def test_a_date_as_object_takes_its_year_from_the_document(words, literal):
    (fact,), *_ = tables(Story("d", (f"{VESK} {words}.", ("vesk", "due", "t", 0.9)), date=WEDNESDAY))
    assert (fact["object_value"], fact["object_datatype"]) == literal


def test_each_relation_has_its_own_threshold_which_holds_for_what_it_implies():
    claims = ("orlo", "bought", "vesk", 0.7), ("ada", "met", "ben", 0.25), ("ada", "P108", "orlo", 0.4)
    story = Story("d", (f"{ADA} of {ORLO}, which bought {VESK}, met {BEN}.", *claims))
    facts, _, withheld = tables(story, met=0.2, bought=0.8)
    assert ([fact["predicate"] for fact in facts], withheld) == (["met"], [])
