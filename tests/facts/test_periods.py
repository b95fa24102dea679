import pytest

from kgpipe.facts.relative_dates import resolve_date
from tests.stories import Story, pooled

ADA, ORLO, VESK = "{Ada|PER:ada}", "{Orlo|ORG:orlo}", "{Vesk|ORG:vesk}"
WEDNESDAY = "2024-03-13"


@pytest.mark.parametrize(
    ("sentence", "status", "expected"),
    [
        (f"{ADA} joined {ORLO} in 2010.", "stated", (False, "2010", None)),
        (f"In May 2010, {ADA} joined {ORLO}.", "stated", (False, "2010-05", None)),
        (f"{ADA} has worked for {ORLO} since last year.", "stated", (False, "2023", None)),
        (f"{ADA} worked for {ORLO} from 2001 to 2009.", "stated", (True, "2001", "2009")),
        (f"{ADA} joined {ORLO} in 2010 and left in 2015.", "ended", (True, "2010", "2015")),
        (f"{ADA} resigned from {ORLO} on Monday.", "ended", (True, None, "2024-03-11")),
        (f"{ADA} will join {ORLO} on Monday.", "stated", (False, "2024-03-18", None)),
        (f"{ADA} is with {ORLO} until 2030.", "stated", (False, None, "2030")),
        (f"{ADA} left {VESK} in 2015 and joined {ORLO} in 2016.", "stated", (False, "2016", None)),
        (f"{ADA} left {ORLO} in 2015 and joined {VESK} in 2016.", "ended", (True, None, "2015")),
        (f"{ADA} of {ORLO} said on Monday that sales rose in 2023.", "stated", (False, None, None)),
        (f"{ADA} of {ORLO} said on Monday that {VESK} had moved.", "stated", (False, None, None)),
        (f"{ADA}, who left school in 1990, works for {ORLO}.", "stated", (False, None, None)),
        (f"In 2010 he became an aide to {ADA} at {ORLO}.", "stated", (False, None, None)),
        (f"In 2010 he appointed {ADA} chief of {ORLO}.", "stated", (False, "2010", None)),
        (f"{ADA} joined {ORLO} with 2000 others.", "stated", (False, None, None)),
        (f"{ADA} of {ORLO} signed a deal with {VESK} in 2016.", "stated", (False, None, None)),
    ],
)
def test_a_period_comes_from_the_facts_own_clause(sentence, status, expected):
    story = Story("d", (sentence, ("ada", "P108", "orlo", 0.9, status)), date=WEDNESDAY)
    (fact,) = pooled(story.linked())[0].to_pylist()
    assert (fact["ended"], fact["valid_from"], fact["valid_to"]) == expected


@pytest.mark.parametrize(
    ("words", "today", "expected"),
    [
        ("Wednesday", WEDNESDAY, WEDNESDAY),
        ("last Wednesday", WEDNESDAY, "2024-03-06"),
        ("next Wednesday", WEDNESDAY, "2024-03-20"),
        ("yesterday", "2024-03-01T09:00:00Z", "2024-02-29"),
        ("last month", "2024-01-31", "2023-12"),
        ("June", WEDNESDAY, "2023-06"),
        ("3 March", WEDNESDAY, "2024-03-03"),
        ("last March", WEDNESDAY, "2023-03"),
        ("February last year", WEDNESDAY, "2023-02"),
        ("two years ago", "2024", "2022"),
        ("Monday", "2024-03", None),
        ("last year", None, None),
        ("30 February", WEDNESDAY, None),
    ],
)
def test_a_relative_date_counts_from_the_documents(words, today, expected):
    assert resolve_date(words, today) == expected


@pytest.mark.parametrize(
    ("sentence", "ended"),
    [
        (f"He served under former {ORLO} chairman {ADA}.", True),
        (f"In 1983, {ORLO} chairman {ADA} opened a mill.", True),
        (f"In 2019, {ORLO} chairman {ADA} opened a mill.", False),
        (f"Founded in 1983, {ORLO} is chaired by {ADA}.", False),
        (f"Former banker {ADA} chairs {ORLO}.", False),
        (f"Former Vice Chairman {ADA} chairs {ORLO}.", False),
    ],
)
def test_a_holder_of_long_ago_has_left_the_office(sentence, ended):
    story = Story("d", (sentence, ("orlo", "P488", "ada", 0.9)), date=WEDNESDAY)
    assert {fact["ended"] for fact in pooled(story.linked())[0].to_pylist()} == {ended}
