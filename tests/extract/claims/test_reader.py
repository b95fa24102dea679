"""The shipped claim checker, on texts with invented names."""

import re
from dataclasses import replace

import numpy as np
import pytest

from kgpipe.extract.claims.reader import ClaimReader
from kgpipe.extract.claims.wording import Wording
from kgpipe.records import Mention

TYPES = {"Keel Bank": "ORG", "Vesk Foods": "ORG", "Orlo Farms": "ORG", "Ana Tovik": "PER", "Tartu": "LOC"}
NAMES = list(TYPES)
FILLER = "The weather stayed mild, and the roads were open all week. "
STORY = (
    "Vesk Foods has bought Orlo Farms with a loan from Keel Bank. Ana Tovik, who leads Vesk Foods, "
    "travelled to Tartu to sign. She criticised Keel Bank for its delays."
)


def wording(says, **more):
    types = frozenset(TYPES.values())
    return replace(
        Wording(says, (says.replace("X", "{subject}").replace("Y", "{object}"),), types, types), **more
    )


WORDINGS = [
    wording(says) for says in ("X acquired Y", "X lent money to Y", "X visited Y", "X is the boss of Y")
]


@pytest.fixture(scope="module")
def reader():
    return ClaimReader("cpu", 1)


def mentions_in(text):
    matches = re.finditer("|".join(NAMES), text)
    return [Mention(*match.span(), match[0], TYPES[match[0]], NAMES.index(match[0])) for match in matches]


def sure(reader, text, *wordings):
    found = reader.read(text, mentions_in(text), wordings, floor=reader.config.min_confidence)
    return {(NAMES[r.subject_cluster], r.predicate, NAMES[r.object_cluster]): r for r in found}


def test_each_wording_finds_its_own_pair_in_the_right_direction(reader):
    assert sure(reader, STORY, *WORDINGS).keys() == {
        ("Vesk Foods", "X acquired Y", "Orlo Farms"),
        ("Keel Bank", "X lent money to Y", "Vesk Foods"),
        ("Ana Tovik", "X visited Y", "Tartu"),
        ("Ana Tovik", "X is the boss of Y", "Vesk Foods"),
    }


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Orlo Farms supplies milk to Vesk Foods.", "stated"),
        ("Orlo Farms is a former supplier of Vesk Foods.", "ended"),
        ("Orlo Farms denied that it supplies Vesk Foods.", "denied"),
        ("Orlo Farms is in talks to supply Vesk Foods.", "uncertain"),
    ],
)
def test_statuses(reader, text, status):
    (found,) = sure(reader, text, wording("X is a supplier of Y")).values()
    assert (NAMES[found.subject_cluster], found.status) == ("Orlo Farms", status)


def test_a_wordings_results_do_not_depend_on_the_others(reader):
    together = reader.read(STORY, mentions_in(STORY), WORDINGS, 0, thorough=True)
    apart = [r for one in WORDINGS for r in reader.read(STORY, mentions_in(STORY), [one], 0, thorough=True)]
    assert len(together) > len(WORDINGS)
    assert set(together) == set(apart)


def test_the_company_stands_for_a_name_many_passages_earlier(reader):
    first, last = "Vesk Foods is a grocer.", "The company has acquired Orlo Farms."
    text = f"{first} {FILLER * 60}{last}"
    (found,) = sure(reader, text, WORDINGS[0]).values()
    assert [text[start:end] for start, end in found.spans] == [first, last]


def test_types_rule_pairs_out_and_a_symmetric_pair_is_found_once(reader):
    assert not sure(reader, STORY, wording("X acquired Y", object_types=frozenset({"LOC"})))
    text = "Vesk Foods and Orlo Farms are fierce rivals."
    assert len(sure(reader, text, wording("X competes with Y", symmetric=True))) == 1


@pytest.mark.parametrize(
    "noise",
    ["word " * 900, "[SEP] [CLS] {subject} ", "\ufffd\x00 😀 東京 ﬁ\u200b ", "a" * 3000 + " ", "\r\n\r\n\t"],
)
def test_odd_text_leaves_offsets_and_later_facts_whole(reader, noise):
    fact = "Vesk Foods acquired Orlo Farms."
    text = f"Keel Bank {noise}\n\n{fact}"
    found = sure(reader, text, WORDINGS[0])["Vesk Foods", "X acquired Y", "Orlo Farms"]
    assert [text[start:end] for start, end in found.spans] == [fact]


def test_int8_agrees_with_the_float32_that_a_gpu_runs(reader):
    quick, exact = (sure(one, STORY, *WORDINGS) for one in (reader, ClaimReader("cpu", reference=True)))
    assert quick.keys() == exact.keys()
    assert np.abs([quick[key].confidence - exact[key].confidence for key in exact]).max() < 0.1
