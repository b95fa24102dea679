import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgpipe.link.concepts.heads import find_head
from kgpipe.link.concepts.lemmas import tokenize


@pytest.mark.parametrize(
    ("phrase", "head", "lemma"),
    [
        ("the harbour masters", "masters", "master"),
        ("the women of the northern valleys", "women", "woman"),
        ("Mayor Ines Duarte, who resigned", "Duarte", "Duarte"),
        ("the mayor's two advisers", "advisers", "adviser"),
        ("Lisbon's", "Lisbon", "Lisbon"),
        ("a small but growing fleet", "fleet", "fleet"),
        ("trams and buses", "trams", "tram"),
        ("the letters written on Monday", "letters", "letter"),
        ("an out-of-work actor", "actor", "actor"),
        ("Apollo 11", "Apollo", "Apollo"),
        ("the US", "US", "US"),
        ("Reuters", "Reuters", "Reuters"),
        ("to close the bridge", "close", "close"),
        ("secretly met with the strikers", "met", "meet"),
        ("is planning a strike", "planning", "plan"),
        ("closes the bridge", "closes", "close"),
        ("talks with the union", "talks", "talk"),
        ('"They"', "They", "they"),
    ],
)
def test_head_and_lemma(phrase, head, lemma):
    words = tokenize(phrase)
    found = find_head(words)
    assert (words[found.position], found.lemma) == (head, lemma)


@given(st.lists(st.text(max_size=4) | st.sampled_from(["the", "of", "-", "'s", "met", "7"]), min_size=1))
def test_any_phrase_has_a_head(words):
    assert find_head(words).position in range(len(words))
