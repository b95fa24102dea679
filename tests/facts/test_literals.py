import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgpipe.facts.literals import DATE, DECIMAL, INTEGER, STRING, YEAR, YEAR_MONTH, typed_literal


@pytest.mark.parametrize(
    ("text", "value", "datatype"),
    [
        ("13 March 1963", "1963-03-13", DATE),
        ("March 13 , 1963", "1963-03-13", DATE),
        ("Wednesday, the 13th of Mar. 1963", "1963-03-13", DATE),
        ("13\u00a0March\n1963", "1963-03-13", DATE),
        ("Sept. 3, 2001", "2001-09-03", DATE),
        ("1963-03-13", "1963-03-13", DATE),
        ("13/03/1963", "1963-03-13", DATE),
        ("3/13/1963", "1963-03-13", DATE),
        ("03.03.1963", "1963-03-03", DATE),
        ("March 1963", "1963-03", YEAR_MONTH),
        ("1992", "1992", YEAR),
        ("(1992", "1992", YEAR),
        ("1992.", "1992", YEAR),
        ("March 13, 1963,", "1963-03-13", DATE),
        ("867", "0867", YEAR),
        ("AD 79", "0079", YEAR),
    ],
)
def test_dates(text, value, datatype):
    assert typed_literal([text], "time") == (value, datatype)


@pytest.mark.parametrize(
    "text",
    [
        *("03/04/1963", "30 February 1963", "13 March", "March 13", "13 March 63", "1990s", "92", "44 BC"),
        *(
            "1963-64",
            "2010-11",
            "1963 – 1970",
            "c. 1500",
            "Tuesday",
            "0000",
            "1963-13-01",
            "١٩٦٣",
            "0/0/1963",
        ),
    ],
)
def test_a_doubtful_date_stays_a_string(text):
    assert typed_literal([text], "time") == (text, STRING)


@pytest.mark.parametrize(
    ("text", "value", "datatype"),
    [
        ("1,234,567", "1234567", INTEGER),
        ("3.50", "3.5", DECIMAL),
        ("−0.000001", "-0.000001", DECIMAL),
        ("2.5 million", "2500000", INTEGER),
        ("Twenty-one", "21", INTEGER),
        ("three hundred", "300", INTEGER),
        ("1992", "1992", INTEGER),
    ],
)
def test_numbers(text, value, datatype):
    assert typed_literal([text], "number") == (value, datatype)


@pytest.mark.parametrize("text", ["1,23", "007", "5 km", "3.5%", "about 40", "10²", "million", "9" * 5000])
def test_a_doubtful_number_stays_a_string(text):
    assert typed_literal([text], "number") == (text, STRING)


def test_a_cluster_takes_its_most_precise_mention():
    assert typed_literal(["that day", "1963", "13 March 1963"], "time") == ("1963-03-13", DATE)


@given(st.dates(min_value=datetime.date(1000, 1, 1)), st.sampled_from(["%d %B %Y", "%b %d, %Y", "%Y/%m/%d"]))
def test_any_written_date_is_read_back(date, form):
    assert typed_literal([date.strftime(form)], "time") == (date.isoformat(), DATE)
