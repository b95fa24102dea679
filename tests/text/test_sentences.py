import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgpipe.text.sentences import segment
from kgpipe.text.words import split_words

PROSE = (
    'Irène Joliot-Curie, Marie Curie\'s daughter, was born in Paris in 1897. She said "yes" to Dr. Langevin, '
    "and moved to the U.S. in 1921. Frédéric Joliot joined the Radium Institute in 1925 and married her."
)


def sentences(text):
    return [text[words[0].start : words[-1].end] for paragraph in segment(text) for words in paragraph]


def forms(text):
    return [[[word.form for word in words] for words in paragraph] for paragraph in segment(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["He left.", "She stayed!", "Why?", "1999 came."],
        ["Dr. J. R. Smith of St. Louis met Gen. Lee.", "They talked."],
        ["It is in the U.S.", "The U.S. Navy owns it."],
        ['He said "Go."', '"No," she said.'],
        ["It cost 3.5 million, e.g. at example.com (No. 4)."],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


def test_headings_and_list_items_are_paragraphs():
    text = f"Early life\n{PROSE}\n\nAda Quill\nBen Rook\nCleo Marsh"
    assert [paragraph[0][0].form for paragraph in segment(text)] == ["Early", "Irène", "Ada", "Ben", "Cleo"]


@pytest.mark.parametrize(
    "saved",
    [
        unicodedata.normalize("NFD", PROSE),
        PROSE.replace(" ", "\u00a0"),
        PROSE.replace("'", "’").replace('"yes"', "“yes”"),
        PROSE.replace("Institute", "Insti\u00adtute"),
        "\ufeff" + PROSE + "\r\n",
        *(textwrap.fill(PROSE, width, break_on_hyphens=False) for width in (40, 60, 72, 100)),
        textwrap.fill(PROSE, 50).replace("\n", "\r\n"),
    ],
)
def test_the_way_a_text_was_saved_does_not_change_its_words(saved):
    assert forms(saved) == forms(PROSE)


def test_a_long_address_does_not_turn_wrapped_lines_into_paragraphs():
    text = f"{PROSE} See https://example.org/{'path/' * 30} for more."
    wrapped = textwrap.fill(text, 40, break_long_words=False, break_on_hyphens=False)
    assert forms(wrapped) == forms(text)


@given(st.text(st.characters() | st.sampled_from(" \n\r.'s\ud800"), max_size=80))
def test_segments_hold_every_word_once_and_in_order(text):
    words = [word for paragraph in segment(text) for sentence in paragraph for word in sentence]
    assert words == split_words(text)
    assert all(word.form and word.start < word.end for word in words)
    covered = {index for word in words for index in range(word.start, word.end)}
    assert {index for index, character in enumerate(text) if character.isalnum()} <= covered


@given(
    st.text(st.sampled_from("aZ09's _-.\t\n\x00\x1f\x7f~") | st.characters(max_codepoint=127)), st.booleans()
)
def test_ascii_text_has_the_words_that_it_has_among_other_letters(text, long):
    text = "x" * 70 * long + text
    assert split_words(text) == split_words(text + " é")[:-1]
