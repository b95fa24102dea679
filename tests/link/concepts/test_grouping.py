from hypothesis import given, settings
from hypothesis import strategies as st

from kgpipe.link.concepts.grouping import group_phrases, phrase_of
from kgpipe.link.concepts.lemmas import tokenize

CONCEPTS = [
    {"the Peruvian government", "Peru", "Lima"},
    {"the Chilean government", "Chile", "Santiago"},
    {"a caravan of migrants", "the migrants", "a few hundred asylum seekers"},
    {"the earthquake", "Tuesday's quake"},
]
TEXTS = sorted(set().union(*CONCEPTS))


def grouped(texts):
    text_of = {phrase_of(tokenize(text)): text for text in texts}
    return [[text_of[phrase] for phrase in group] for group in group_phrases(text_of)]


def test_groups_synonyms_and_metonyms_and_keeps_countries_apart():
    assert {frozenset(group) for group in grouped(TEXTS)} == set(map(frozenset, CONCEPTS))


@settings(max_examples=20)
@given(st.permutations(TEXTS))
def test_order_does_not_matter(texts):
    assert grouped(texts) == grouped(TEXTS)


def test_no_phrase_and_one_phrase():
    assert grouped([]) == []
    assert grouped(["the"]) == [["the"]]
