from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgpipe.extract.model.windows import MAX_NAMES, MAX_TOKENS, Outline, cut_windows

# A sentence: its words, the tokens in each, whether they are names, and whether it starts a paragraph.
SENTENCES = st.lists(
    st.tuples(
        st.integers(1, 40) | st.integers(1, 700), st.sampled_from([1, 2, 32]), st.booleans(), st.booleans()
    ),
    max_size=25,
)


@given(SENTENCES)
def test_windows_fit_and_cover_every_word_at_most_twice(sentences):
    starts = [0, *accumulate(words for words, *_ in sentences)]
    outline = Outline(
        tokens=[0, *accumulate(tokens for words, tokens, *_ in sentences for _ in range(words))],
        names=[0, *accumulate(named for words, _, named, _ in sentences for _ in range(words))],
        sentences=starts[:-1],
        anaphoric=starts[::2],
        cohesion=[words % 4 for words, *_ in sentences],
        paragraphs=[
            start for start, (*_, opens) in zip(starts, sentences, strict=False) if opens or not start
        ],
    )
    windows = cut_windows(outline)
    assert {word for window in windows for word in window} == set(range(starts[-1]))
    assert sum(map(len, windows)) <= 2 * starts[-1]
    assert all(a.start < b.start <= a.stop < b.stop for a, b in pairwise(windows))
    for window in windows:
        assert outline.tokens[window.stop] - outline.tokens[window.start] <= MAX_TOKENS
        assert outline.names[window.stop] - outline.names[window.start] <= MAX_NAMES


def test_a_long_paragraph_is_cut_between_sentences_with_overlap(tokenizer):
    windows = tokenizer.windows("The Acme company has a mill and a farm in Oslo. " * 150)
    assert len(windows) > 3
    assert all((window.words[0].form, window.words[-1].form) == ("The", ".") for window in windows)
    assert all(later.words[0].start < earlier.words[-1].start for earlier, later in pairwise(windows))


def test_a_window_ends_with_its_paragraph(tokenizer):
    paragraph = ("The company has a mill and a farm in the hills. " * 20).strip()
    text = "\n\n".join([paragraph] * 4)
    ends = [window.words[-1].end for window in tokenizer.windows(text)]
    assert ends == [(len(paragraph) + 2) * count - 2 for count in (1, 2, 3, 4)]


def test_a_change_of_subject_ends_a_window_with_no_overlap(tokenizer):
    subjects = [
        f"{name} has a mill and a farm in the hills. " * 19 for name in ("Acme", "Globex", "Initech", "Oslo")
    ]
    windows = tokenizer.windows("".join(subjects))
    assert [{word.form for word in window.words if word.form.istitle()} for window in windows[:2]] == [
        {"Acme"},
        {"Globex"},
    ]


@pytest.mark.parametrize(("opening", "overlaps"), [("Acme", False), ("It", True)])
def test_a_paragraph_gets_the_lines_before_it_if_it_opens_with_a_pronoun(tokenizer, opening, overlaps):
    paragraph = f"{opening} has a mill. " + "Acme has a mill and a farm in the hills. " * 30
    first, second = tokenizer.windows(f"{paragraph}\n\n{paragraph}")
    assert (second.words[0].start < first.words[-1].end) == overlaps
