"""A literal says no more than the text does, however little of the phrase the tagger marked."""

import re

import pytest

from kgpipe.facts.claims import find_claims

BIRTH, DEATH, START, END, POPULATION = "P569", "P570", "P580", "P582", "P1198"


@pytest.fixture
def stated(make, schema):
    """The values of a relation whose object is in square brackets. The first sentence is its evidence."""

    def stated(sentence, predicate=BIRTH, later="", **fields):
        subject = {BIRTH: "PER", DEATH: "PER", POPULATION: "LOC"}.get(predicate, "MISC")
        mention = rf"{{\1|{'NUM' if predicate == POPULATION else 'TIME'}:value}}"
        first, second = (re.sub(r"\[(.*?)\]", mention, text, flags=re.DOTALL) for text in (sentence, later))
        claim = ("x", predicate, "value", 0.9)
        story = make.story("d", (f"{{Ada|{subject}:x}} {first}", claim), (second,), **fields)
        found = find_claims(story.document, story.extraction, schema)
        return [(c.object_value, c.object_datatype.partition("#")[2]) for c in found if c.status == "stated"]

    return stated


@pytest.mark.parametrize(
    ("sentence", "value"),
    [
        ("([102]–43 BC) was a senator.", "102 BC"),
        ("[(102] – 43 B.C.) was a senator.", "102 B.C."),
        ("(102–[43] BC) was a senator.", "43 BC"),
        ("(102–[43 BC]) was a senator.", "43 BC"),
        ("([12 July 100] – 15 March 44 BCE) ruled.", "12 July 100 BCE"),
        ("(c. [470] – c. 399 BC) taught.", "c. 470 BC"),
        ("(b. [106], d. 43 BC) spoke.", "106 BC"),
        ("was born in [384] and died in 322 BC.", "384 BC"),
        ("lived from [384] to 322 BC.", "384 BC"),
        ("(BC 202–[143]) ruled.", "143 BC"),
        ("([150]–204 AH) taught.", "150 AH"),
        ("([163] BC – AD 14) ruled.", "163 BC"),
        ("was born between [1959] and 1965 in Bergen.", "between 1959 and 1965"),
        ("was born between 1959 and [1965].", "between 1959 and 1965"),
        ("was born between 3 May 1959 and\n[4 June 1965].", "between 3 May 1959 and 4 June 1965"),
        ("was born in [1961] or 1962 in Herat.", "1961 or 1962"),
        ("was born in 1961 or in [1962].", "1961 or in 1962"),
        ("was born on 3 or [4 May 1961].", "3 or 4 May 1961"),
        ("was born in May or [June 1961].", "May or June 1961"),
        ("(born [1961]/62) sings.", "1961/62"),
        ("was born in [1959]–60.", "1959–60"),
        ("was born c. 1959–[1965].", "c. 1959–1965"),
        ("was born before [1500].", "before 1500"),
        ("was born shortly after March [1500].", "after March 1500"),
        ("was born after the [1906] earthquake.", "after the 1906 earthquake"),
        ("was born no later than [1500].", "no later than 1500"),
        ("was born around the year [1500].", "around the year 1500"),
        ("was born probably in [1500].", "probably in 1500"),
        ("was born in [1500] or earlier.", "1500 or earlier"),
        ("was born in the [1950]s.", "1950s"),
        ("(c.\u00a0[1450]–1516) painted.", "c. 1450"),
        ("(ca.[1450]–1516) painted.", "ca.1450"),
        ("([1450]?–1516) painted.", "1450?"),
    ],
)
def test_a_qualified_date_is_a_string_with_its_qualifier(stated, sentence, value):
    assert stated(sentence) == [(value, "string")]


@pytest.mark.parametrize(
    ("sentence", "predicate", "value"),
    [
        ("([1867]–1934) was a chemist.", BIRTH, "1867"),
        ("(born [1867] – 1934) was a chemist.", BIRTH, "1867"),
        ("(c. 1450–[1516]) painted.", DEATH, "1516"),
        ("([1450] – after 1516) painted.", BIRTH, "1450"),
        ("(63 BC – AD [14]) ruled.", DEATH, "0014"),
        ("([23]–79 A.D.) wrote.", BIRTH, "0023"),
        ("was born in Washington, D.C. [1950].", BIRTH, "1950"),
        ("was born in Irvine, CA [1950].", BIRTH, "1950"),
        ("was born in early [1950], before the war.", BIRTH, "1950"),
        ("was born in [1951]'s flood.", BIRTH, "1951"),
        ("was born in [1950] after 3 days.", BIRTH, "1950"),
        ("was born in [1950] and 300 came.", BIRTH, "1950"),
        ("was born on [1950/03/13].", BIRTH, "1950-03-13"),
        ("was born on [3/13/1950].", BIRTH, "1950-03-13"),
        ("was born on [1950-03-13].", BIRTH, "1950-03-13"),
        ("was born on [17 October\n> 1893].", BIRTH, "1893-10-17"),
        ("was born in [1950]\n\nBC is a province.", BIRTH, "1950"),
        ("was fought between [1914] and 1918.", START, "1914"),
        ("was fought between 1914 and [1918].", END, "1918"),
    ],
)
def test_an_exact_date_stays_typed(stated, sentence, predicate, value):
    [(found, datatype)] = stated(sentence, predicate)
    assert found == value and datatype != "string"


@pytest.mark.parametrize("words", ["fl.", "fl. c.", "r.", "active"])
def test_a_career_is_no_life(stated, words):
    assert stated(f"({words} [1620]–1648) engraved.", BIRTH) == []
    assert stated(f"({words} 1620–[1648]) engraved.", DEATH) == []


def test_other_mentions_add_precision_but_remove_no_qualifier(stated):
    assert stated("was born c. [1500].", later="In [1500] it snowed.") == [("c. 1500", "string")]
    assert stated("was born in [102] BC.", later="That was [May 102].") == [("102 BC", "string")]
    assert stated("was born in [1963].", later="It was [13 March 1963].") == [("1963-03-13", "date")]
    assert stated("was born in [1963].", later="It was [13 March 1964].") == [("1963", "gYear")]
    assert stated("was born in [1963].", later="It was before [13 March 1963].") == [("1963", "gYear")]
    assert stated("was born [that day].", later="It was [1963].") == [("1963", "gYear")]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("has more than [300] idle.", ("more than 300", "string")),
        ("has between [300] and 400 idle.", ("between 300 and 400", "string")),
        ("has 300–[400] idle.", ("300–400", "string")),
        ("has [2.5] million idle.", ("2500000", "integer")),
        ("has [1,300], up from 200.", ("1300", "integer")),
    ],
)
def test_a_number_keeps_its_hedge_and_its_scale(stated, sentence, expected):
    assert stated(sentence, POPULATION) == [expected]


def test_a_text_in_another_language_states_nothing(stated):
    assert stated("wurde [1950] geboren.", flags=("other_language",)) == []
    assert stated("was born in [1950].", flags=("incomplete",)) == [("1950", "gYear")]
