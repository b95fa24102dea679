import pytest

from kgpipe.facts.amounts import read_amount, stored_datatype
from kgpipe.facts.literals import DECIMAL, STRING
from kgpipe.records import Span


def amount(marked):
    """The mention is between bars."""
    before, mention, after = marked.split("|")
    return read_amount(before + mention + after, Span(len(before), len(before + mention)))


@pytest.mark.parametrize(
    ("marked", "value", "currency"),
    [
        ("raised |$40 million|.", "40000000", "USD"),
        ("raised $|40 million| on Monday", "40000000", "USD"),
        ("raised |$40| million", "40000000", "USD"),
        ("raised |$40\nmillion|", "40000000", "USD"),
        ("a |$2.5-billion| loan", "2500000000", "USD"),
        ("of |€1.2bn| in 2023", "1200000000", "EUR"),
        ("in 2023 |US$900m|", "900000000", "USD"),
        ("|C$3M|", "3000000", "CAD"),
        ("|$3 million| Canadian dollars", "3000000", "CAD"),
        ("|5 000 000 euros|", "5000000", "EUR"),
        ("|$3 million| (AUD), it said", "3000000", "AUD"),
        ("|30 million| Canadian dollars", "30000000", "CAD"),
        ("|3.5 billion euros|", "3500000000", "EUR"),
        ("|20 million pounds| ($25 million)", "20000000", "GBP"),
        ("20 million pounds (|$25 million|)", "25000000", "USD"),
        ("|£20m| (€23m)", "20000000", "GBP"),
        ("|USD 5,000,000|", "5000000", "USD"),
        ("|CHF1.5 billion|", "1500000000", "CHF"),
        ("|500 EUR|", "500", "EUR"),
        ("|¥3 trillion|", "3000000000000", "JPY"),
        ("|¥3 billion| yuan", "3000000000", "CNY"),
        ("|Rs 500 crore|", "5000000000", "INR"),
        ("|two million dollars|", "2000000", "USD"),
        ("|$19.99| a month", "19.99", "USD"),
        ("rose from $4m to |$5m|", "5000000", "USD"),
        ("rose from |$4m| to $5m", "4000000", "USD"),
        ("rose in 2023 to |$5m|", "5000000", "USD"),
        ("rose 12% to |$5m|", "5000000", "USD"),
        ("|$5m| and $6m", "5000000", "USD"),
        ("lent |$5m| to 30 farms", "5000000", "USD"),
        ("the |$5 million| Canadian plant", "5000000", "USD"),
        ("in Series 2 |$5m|", "5000000", "USD"),
        ("|$1.2T|", "1200000000000", "USD"),
        ("a |$5| T-shirt", "5", "USD"),
        ("a |$500| M&A fee", "500", "USD"),
        ("|$5 mil|", "5000000", "USD"),
        ("|€5 Mrd|", "5000000000", "EUR"),
        ("|₹5 cr|", "50000000", "INR"),
        ("|Rs 2 lakh crore|", "2000000000000", "INR"),
        ("|$5 hundred million|", "500000000", "USD"),
        ("HK |$5 million|", "5000000", "HKD"),
        ("|$A5 million|", "5000000", "AUD"),
        ("|$US5 million|", "5000000", "USD"),
        ("A |$5 million| loan", "5000000", "USD"),
        ("|$5 million| (AUD 7 million)", "5000000", "USD"),
        ("$5 million (|AUD 7 million|)", "7000000", "AUD"),
        ("$5 million (|US$3.4 million|)", "3400000", "USD"),
        ("|$5 million| - 20% more", "5000000", "USD"),
        ("Vesk\t|$500|\t200\t300", "500", "USD"),
        ("|5 million pounds| of new funding", "5000000", "GBP"),
    ],
)
def test_an_amount_has_a_value_and_a_currency(marked, value, currency):
    literal = amount(marked)
    assert (literal.value, stored_datatype(literal.datatype)) == (value, (DECIMAL, currency))


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("raised more than |£20 million| in all", "more than £20 million"),
        ("raised |about $4bn|", "about $4bn"),
        ("|$4|-5 million", "$4-5 million"),
        ("of $4 million to |$5 million|", "$4 million to $5 million"),
        ("of |$4 million| to $5 million", "$4 million to $5 million"),
        ("between |$4m| and $5m", "between $4m and $5m"),
        ("between $4m and |$5m|", "between $4m and $5m"),
        ("|$5m|+", "$5m+"),
        ("|300 million pesos|", "300 million pesos"),
        ("|€1.500|", "€1.500"),
        ("|€1,5 million|", "€1,5 million"),
        ("|$4| to 5 million", "$4 to 5 million"),
        ("|twenty-five million dollars|", "twenty-five million dollars"),
        ("|one point five million dollars|", "one point five million dollars"),
        ("|$5| and a half million", "$5 and a half million"),
        ("no more than |$5m|", "no more than $5m"),
        ("of -|$5m|", "-$5m"),
        ("|$5 million| Jamaican dollars", "$5 million Jamaican dollars"),
        ("|$5 million| Canadian.", "$5 million Canadian"),
        ("|$5 million| (Canadian) from", "$5 million (Canadian)"),
        ("|$5 million| (US$3.4 million)", "$5 million"),
        ("recalled |5 million pounds| of beef", None),
        ("|$1.2xyz|", None),
        ("|Z$4 million|", None),
        ("weighs |200 pounds|", None),
        ("|200| Canadian soldiers", None),
        ("has |40| shops and $5m", None),
        ("|5 km|", None),
    ],
)
def test_what_is_in_doubt_stays_as_written(marked, words):
    assert amount(marked) == (words and (words, STRING))
