import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgpipe import Mention
from kgpipe.errors import KgpipeError
from kgpipe.training.datasets import read_datasets
from kgpipe.training.labelled import label_document
from kgpipe.training.offsets import parse_offsets
from kgpipe.training.recipe import read_recipe
from kgpipe.training.renaming import renamed_copies
from tests.tiny import FIRMS, PEOPLE, STORIES, TOWNS, story, write_jsonl, write_recipe

DOCUMENTS = [parse_offsets(record, "") for record in STORIES]


def test_a_copy_tells_the_same_story_of_others():
    copies = renamed_copies(DOCUMENTS, 2)
    assert len(copies) == 2 * len(DOCUMENTS)
    for copy in copies:
        person, firm, _, town = (mention.text for mention in copy.mentions)
        assert (person in PEOPLE, firm in FIRMS, town in TOWNS) == (True, True, True)
        expected = parse_offsets(story(person, firm, town), "")
        assert (copy.text, copy.mentions, copy.relations) == (expected.text, expected.mentions, None)
    changed = [copy.text != original.text for copy, original in zip(copies, DOCUMENTS * 2, strict=True)]
    assert sum(changed) > len(copies) / 2


def test_more_copies_begin_with_the_fewer_so_that_stored_labels_serve():
    once, twice = renamed_copies(DOCUMENTS, 1), renamed_copies(DOCUMENTS, 2)
    assert twice[: len(once)] == once != twice[len(once) :]


@st.composite
def documents(draw):
    text = draw(st.text("ab C", min_size=12, max_size=20))
    spans = st.tuples(st.integers(0, 8), st.integers(1, 3), st.integers(0, 3))
    mentions = [
        Mention(start, start + length, text[start : start + length], "T", cluster)
        for start, length, cluster in draw(st.lists(spans, max_size=4))
    ]
    return label_document("", text, mentions, ())


@settings(derandomize=True, max_examples=200)
@given(st.lists(documents(), min_size=2, max_size=12))
def test_offsets_hold_even_where_mentions_overlap(originals):
    for copy, original in zip(renamed_copies(originals, 2), originals * 2, strict=True):
        assert [m.text for m in copy.mentions] == [copy.text[m.start : m.end] for m in copy.mentions]
        assert [m.cluster for m in copy.mentions] == [m.cluster for m in original.mentions]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('"labels.jsonl", renamed = 2', "renamed needs a teacher"),
        ('"labels.jsonl", renamed = 0, teacher = "fast"', "renamed must be above 0"),
        ('"raw.jsonl", renamed = 2, teacher = "fast"', "no names to change"),
    ],
)
def test_renaming_needs_names_and_a_teacher(tmp_path, keys, words):
    path = write_recipe(tmp_path)
    write_jsonl(tmp_path / "raw.jsonl", [{"text": "No labels."}])
    path.write_text(path.read_text().replace('"labels.jsonl" }', f"{keys} }}"))
    with pytest.raises(KgpipeError, match=words):
        read_datasets(read_recipe(path), tmp_path)
