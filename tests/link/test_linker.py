"""The linker's decisions on given mentions, and what holds of its output for any corpus."""

import random

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgpipe.link.linker import link_profiles
from kgpipe.link.matching import blocks, namesakes
from kgpipe.link.matching.scorer import Scorer
from tests.link.markup import SCHEMA, first_entities, link, pattern, profiles_of

BANKER = "[Daniel Okoro|PER] (born 3 May 1971) is a Nigerian banker at [Zenith Bank|ORG]."
PLAYER = "[Daniel Okoro|PER] (born 19 August 1998) is an English footballer at [Leyton Orient|ORG]."


@pytest.mark.parametrize(
    ("expected", "documents"),
    [
        (
            "aa",
            [
                "[Edith Marlowe|PER] works at [Guy's Hospital|ORG].",
                "Dr. [Marlowe|PER] of [Guy's Hospital|ORG].",
            ],
        ),
        ("abc", ["[Serena Williams|PER] won.", "[Venus Williams|PER] won.", "[Williams|PER] won."]),
        (
            "abb",
            [
                "[Ida Roke|PER] sings at [Scala|ORG].",
                "[Tom Roke|PER] keeps goal for [Betis|ORG].",
                "[Roke|PER] saved for [Betis|ORG].",
            ],
        ),
        (
            "aa",
            ["[John Maynard Keynes|PER] taught at [King's|ORG].", "[J. M. Keynes|PER] left [King's|ORG]."],
        ),
        ("abb", [BANKER, PLAYER, "[Daniel Okoro|PER] scored for [Leyton Orient|ORG]."]),
        ("aba", [BANKER, PLAYER, "[Daniel Okoro|PER] has left [Zenith Bank|ORG]."]),
        ("aa", [BANKER, BANKER.replace("1971", "1972")]),
        ("aa", [BANKER, BANKER.replace("3 May ", "")]),
        ("aa", [BANKER, BANKER.replace("3 May 1971", "9 June 1975")]),
        ("ab", ["[Lincoln|PER] spoke.", "[Lincoln|LOC] flooded."]),
        (
            "ab",
            [
                "[Abraham Lincoln|PER|a] of [Ohio|LOC]. [Lincoln|PER|a] spoke.",
                "[Lincoln|LOC] is near [Ohio|LOC].",
            ],
        ),
        ("aaa", ["[Nokia|ORG] is a Finnish company.", "A phone from [Nokia|LOC].", "The [Nokia|MISC] rang."]),
        (
            "aba",
            ["[Apollo 11|MISC] left [Earth|LOC].", "[Apollo 12|MISC] left [Earth|LOC].", "[Apollo 11|MISC]."],
        ),
        ("aa", ["The [Space Debris Council|ORG|a] ([SDC|ORG|a]) met.", "The [SDC|ORG] spoke."]),
        ("aaa", ["A [German|LOC] chemist.", "[Germany|LOC] won.", "The [Federal Republic of Germany|ORG]."]),
        ("ab", ["She speaks [German|LOC].", "[Germany|LOC] won."]),
        ("ab", ["[Niger|LOC] lies by [Chad|LOC].", "[Nigeria|LOC] lies by [Chad|LOC]."]),
        (
            "aba",
            [
                "[Paris|LOC] is the capital of France.",
                "[Paris|LOC] is a city in Texas.",
                "In [Paris|LOC], France.",
            ],
        ),
        ("ab", ["[Lebanon|LOC] held elections.", "[Lebanon|LOC] is a city in Ohio."]),
        ("ab", ["[Mississippi|LOC] is a state.", "The [Mississippi|LOC] is a river."]),
        ("ab", ["[Virginia|LOC] voted with [Ohio|LOC].", "[West Virginia|LOC] voted with [Ohio|LOC]."]),
        ("aaa", ["[Nestlé|ORG] grew.", "[Nestle S.A.|LOC] grew.", "[Nestle SA|PER] grew."]),
        (
            "ab",
            ["The [Democratic Party|ORG] of [Obama|PER].", "The [Iowa Democratic Party|ORG] of [Obama|PER]."],
        ),
        ("ab", ["[Liga Norte|MISC] has [Betis|ORG].", "[Liga Norte B|MISC] has [Betis|ORG]."]),
        ("ab", ["The [Council of Europe|ORG] met.", "The [European Council|ORG] met."]),
        ("ab", ["The [climber|PER] fell on the ridge.", "The [climbers|PER] fell on the ridge."]),
        ("aab", [*["[Tarvexit|MISC] divides them."] * 2, "The [Tarvexit Party|ORG] won."]),
        ("aaa", [*["[Tarvexit|ORG] divides them."] * 2, "The [Tarvexit Party|ORG] won."]),
        ("ab", ["[Halden Rovers|ORG] of [Ostia|LOC].", "[Halden Rovers Academy|ORG] of [Ostia|LOC]."]),
        ("ab", ["[He|PER] left.", "[He|PER] left."]),
        ("ab", ["The [company|ORG] sells soap.", "The [company|ORG] mines zinc."]),
        ("aa", ["[hypertension|MISC] in rats.", "[Hypertension|MISC] of the lung."]),
    ],
)
def test_decisions(expected, documents):
    assert pattern(documents) == expected


def test_the_models_facts_part_namesakes_that_no_phrase_introduces():
    def document(year, country):
        marked = f"[Ada Quill|PER] came, [{year}|TIME], [{country}|LOC]."
        return marked, [("Ada Quill", "P569", year, 0.95), ("Ada Quill", "P27", country, 0.95)]

    assert pattern([document("1901", "Peru"), document("1980", "Japan"), document("1901", "Peru")]) == "aba"


def test_a_relation_between_like_names_keeps_them_apart_unless_few_documents_state_it():
    marked = "[Lake Orsova|LOC] ships timber from [Orsova|LOC] to [Tulcea|LOC]."
    related = marked, [("Lake Orsova", "P131", "Orsova", 0.8)]

    def names(documents):
        return sorted(entity.name for entity in link(documents))

    town = "[Orsova|LOC] ships timber to [Tulcea|LOC]."
    for documents in ([marked], [related] + [marked] * 20, ([related] + [marked] * 30) * 20):
        assert names(documents) == ["Lake Orsova", "Tulcea"]
    for documents in ([related], [related] * 20, [related] * 3 + [town] * 5):
        assert names(documents) == ["Lake Orsova", "Orsova", "Tulcea"]


def test_a_common_acronym_takes_the_common_name_over_one_with_its_initials_by_chance():
    documents = ["[RK|ORG]"] * 8 + ["[Radio Kestrel|ORG]"] * 3 + ["[Rolling Kitchens|ORG]"]
    assert pattern(documents) == "a" * 11 + "b"


def test_a_vague_name_bridges_no_conflict():
    club = " of [Leyton Orient|ORG] and [Zenith Bank|ORG]."
    bridge = "[Daniel K. Okoro|PER|a], or [Daniel Okoro|PER|a]," + club
    result = pattern([BANKER, PLAYER, bridge])
    assert result in ("aba", "abb")


def test_an_entity_is_named_and_typed_by_its_members():
    documents = [
        "[U.S.|LOC] and [Dr. Quill|PER] of [Acme|ORG]",
        "An [American|MISC], [Ada Quill|PER] of [Acme|ORG]",
    ]
    described = {(e.name, e.type, e.aliases, len(dict(e.members))) for e in link(documents)}
    assert described == {
        ("United States", "LOC", ("American", "U.S."), 2),
        ("Ada Quill", "PER", ("Dr. Quill",), 2),
        ("Acme", "ORG", (), 2),
    }


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("United States", "in [the United States|LOC]"),
        ("Antifa", "calls [Antifa an|ORG] idea"),
        ("Nicola Rook", "First Minister of [Scotland Nicola Rook|PER]"),
        ("Ada Quill", "[Quill|PER|a], [Leader Ada Quill|PER|a], [Quill|PER|a], [Ada Quill|PER|a]"),
        ("Acme", "[Acme|ORG|a], [Acme|ORG|a], [Acme Ambulance|ORG|a], [Acme|ORG|a]"),
        ("Berlin", "met in [Berlin Tuesday|LOC]"),
        ("Lima", "[Lima Later|LOC|a] he left [Lima|LOC|a]"),
        ("The Hague", "in [The Hague|LOC]"),
    ],
)
def test_a_name_leaves_out_what_a_generous_span_took_in(name, marked):
    assert first_entities([marked])[0].name == name


def test_a_merge_says_why():
    documents = ["[Ada Quill|PER] runs [Globex|ORG].", "[Quill|PER] left [Globex|ORG]."]
    (merge,) = first_entities(documents)[0].merges
    assert merge[:6] == ("1", 0, "Quill", "0", 0, "Ada Quill")
    assert 0.5 <= merge.score < 1
    assert merge.reason.startswith("surname of the name; both appear with globex")
    assert pattern(documents, link_threshold=merge.score + 0.001) == "ab"


SENTENCES = [
    BANKER,
    PLAYER,
    "[Okoro|PER] left [Zenith Bank|ORG].",
    "[D. Okoro|PER] joined [Leyton Orient FC|ORG].",
    "[Dan Okoro|PER] of [Leyton|ORG] met [Daniel Okoro|PER].",
    "[Dora Okoro|PER|a] is a [Nigerian|LOC] poet. [Okoro|PER|a] left [Nigeria|LOC].",
    "[Paris|LOC] is a city in [Texas|LOC].",
    "[Paris|LOC] is the capital of [France|LOC].",
    "[Zenith|ORG] opened in [Paris|LOC]. The [bank|ORG] grew, and [it|ORG] hired.",
    "[ZB|ORG] and [Paris|PER] and [Zenith Bank plc|LOC].",
]
corpora = st.lists(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=2).map(" ".join), max_size=14)


def check_invariants(profiles, entities):
    assert sorted(m for entity in entities for m in entity.members) == sorted(p[:2] for p in profiles)
    assert len({entity.key for entity in entities}) == len(entities)
    for entity in entities:
        across = [merge for merge in entity.merges if merge[:2] != merge[3:5]]
        assert {merge[:2] for merge in entity.merges} <= set(entity.members)
        tree = networkx.Graph([(merge[:2], merge[3:5]) for merge in across])
        tree.add_nodes_from(entity.members)
        assert networkx.is_tree(tree) and len(tree) == len(entity.members) == len(across) + 1
        assert all(0.5 <= merge.score <= 1 and merge.reason for merge in entity.merges)


@pytest.mark.parametrize("limit", [None, 3])
@settings(max_examples=60)
@given(documents=corpora, seed=st.integers(0, 100))
def test_order_changes_nothing_and_merges_span_each_entity(limit, documents, seed):
    with pytest.MonkeyPatch.context() as patch:
        if limit:  # so that small corpora overflow every bound
            patch.setattr(namesakes, "SEEDS", limit)
            patch.setattr(blocks, "BLOCK_SIZE", limit)
        profiles = profiles_of(documents)
        entities = link_profiles(profiles, SCHEMA)
        check_invariants(profiles, entities)
        random.Random(seed).shuffle(profiles)
        assert link_profiles(profiles, SCHEMA) == entities


def test_a_name_in_more_documents_than_there_are_seeds_is_one_entity():
    (profile,) = profiles_of(["[Reuters|ORG] reports."])
    profiles = [profile._replace(doc_id=str(number)) for number in range(namesakes.SEEDS + 500)]
    (entity,) = link_profiles(profiles, SCHEMA)
    check_invariants(profiles, [entity])


class CountingScorer(Scorer):
    comparisons = 0

    def compare(self, *args, **kwargs):
        self.comparisons += 1
        return super().compare(*args, **kwargs)


def test_a_crowded_surname_takes_few_comparisons_and_still_finds_its_match():
    def word(number):
        return "".join(random.Random(number).choices("bcdfgklmnprst", k=8)).title()

    full = [f"[{word(n)} Smith|PER] runs [{word(n)}corp|ORG] in [{word(n)}ton|LOC]." for n in range(200)]
    bare = [f"[Smith|PER] left [{word(n)}corp|ORG] in [{word(n)}ton|LOC]." for n in range(200)]
    scorer, profiles = CountingScorer(), profiles_of(full + bare)
    linked = link_profiles(profiles, SCHEMA, scorer=scorer)
    assert scorer.comparisons < 10 * len(profiles)
    people = [entity.members for entity in linked if entity.type == "PER"]
    assert sorted(people) == sorted(tuple(sorted([(str(n), 0), (str(n + 200), 0)])) for n in range(200))


def test_a_name_does_not_join_its_start_to_its_end():
    names = "Tarvex", "Quorla", "Tarvex Quorla"
    start, end, whole = pattern([f"[{name}|MISC] runs on [Zenith|ORG] mainframes." for name in names])
    assert start != end and whole in (start, end)
