import pytest

from kgpipe.extract.decoding.name_index import NameIndex
from kgpipe.text.words import split_words

EARLIER = [
    ("person", ["Marie Curie", "Curie", "Curie"]),
    ("person", ["Pierre Curie"]),
    ("organization", ["World Health Organization"]),
    ("place", ["Lincoln"]),
    ("place", ["U.S."]),
    ("time", ["1903"]),
    ("other", ["C++"]),
    ("number", ["$5 million"]),
    ("number", ["1,500"]),
    ("person", ["George H. W. Bush", "Bush"]),
    ("person", ["Martin Luther King Jr."]),
]


def words(names):
    return [[word.form for word in split_words(name)] for name in names]


@pytest.fixture
def index():
    index = NameIndex()
    for cluster, (kind, names) in enumerate(EARLIER):
        index.add(cluster, words(names), kind)
    return index


@pytest.mark.parametrize(
    ("kind", "names", "expected"),
    [
        ("person", ["Curie"], 0),
        ("person", ["Pierre"], 1),
        ("person", ["Pierre Curie", "Curie"], 1),
        ("person", ["Jacques Curie", "Curie"], None),
        ("organization", ["WHO"], 2),
        ("other", ["the World Health Organization"], 2),
        ("person", ["Lincoln"], None),
        ("organization", ["Lincoln College", "Lincoln"], None),
        ("place", ["US"], 4),
        ("time", ["1903"], 5),
        ("number", ["1903"], None),
        ("other", ["C#"], None),
        ("other", ["C++"], 6),
        ("number", ["£5 million"], None),
        ("number", ["1.500"], None),
        ("person", ["George W. Bush", "Bush"], None),
        ("person", ["George Herbert Walker Bush", "Bush"], 9),
        ("person", ["King"], 10),
    ],
)
def test_a_later_name_finds_its_cluster(index, kind, names, expected):
    assert index.find(words(names), kind, overlapping=None) == expected


def test_a_shared_mention_outweighs_names_but_does_not_join_two_people(index):
    assert index.find(words(["Curie"]), "person", overlapping=1) == 1
    assert index.find(words(["Marie Curie", "Curie"]), "person", overlapping=1) == 0


def test_a_stray_name_in_one_window_does_not_draw_its_later_mentions_in(index):
    index.add(20, words(["Ada Quill", "Quill", "Ben Rook"]), "person")
    assert index.find(words(["Quill"]), "person", overlapping=None) == 20
    assert index.find(words(["Ben Rook", "Rook"]), "person", overlapping=20) is None
    assert index.find(words(["Cleo Marsh", "Cleo Marsh", "Quill"]), "person", overlapping=20) is None
