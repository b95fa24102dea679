import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgpipe.link.names.keys import read_name
from kgpipe.link.names.variants import names_clash, sound_of, spelling_match, variants


@pytest.mark.parametrize(
    ("kind", "key", "surfaces"),
    [
        ("person", "edith marlowe", ["Dame Edith Marlowe", "Dr. Edith Marlowe OBE", "Marlowe, Edith"]),
        ("person", "angela merkel", ["German Chancellor Angela Merkel", "ANGELA MERKEL", "Angela Merkel's"]),
        ("person", "jk rowling", ["J. K. Rowling", "J.K. Rowling", "JK Rowling"]),
        ("person", "lech walesa", ["Lech Wałęsa", unicodedata.normalize("NFD", "Lech Wałęsa")]),
        ("person", "john major", ["John Major", "Sir John Major"]),
        ("person", "henry 8", ["Henry VIII", "King Henry VIII"]),
        ("organization", "citroen", ["Citroën", "Citroen S.A.", "Citroën SA"]),
        ("organization", "smith and sons", ["Smith & Sons, Inc.", "Smith and Sons Pty Ltd"]),
        ("organization", "world health organization", ["The World Health Organisation (WHO)"]),
        ("organization", "halden systems", ["Halden Systems plc", "Halden Systems PLC"]),
        ("organization", "labour party", ["the Labour party", "Labour Party"]),
        ("place", "queens", ["In Queens", "in Queens"]),
        ("organization", "al qaeda", ["al Qaeda", "Al-Qaeda"]),
        ("organization", "virginia company", ["the Virginia Company"]),
        ("place", "united states", ["U.S.", "U.S", "US", "the USA", "United States of America"]),
        ("place", "saint louis", ["St. Louis", "St Louis, Missouri", "in Saint Louis"]),
        ("other", "world war 2", ["World War II", "World War Two"]),
        ("other", "c++", ["C++"]),
        ("place", "北京", ["北京"]),
    ],
)
def test_ways_to_write_a_name_share_a_key(kind, key, surfaces):
    assert {read_name(surface, kind).key for surface in surfaces} == {key}


@pytest.mark.parametrize(
    ("surface", "kind", "shape"),
    [
        ("us", "person", "pronoun"),
        ("WHO", "organization", "acronym"),
        ("the Texas company", "organization", "description"),
        ("Friday night", "other", "description"),
        ("Black Friday", "other", "words"),
        ("chest pain", "other", "term"),
        ("Bush", "person", "bare"),
        ("Jordan", "person", "bare"),
        ("Jordan", "place", "place"),
    ],
)
def test_shapes(surface, kind, shape):
    assert read_name(surface, kind).shape == shape


@given(st.text(max_size=30), st.sampled_from(["person", "organization", "place", "other"]))
def test_any_text_is_read(surface, kind):
    key = read_name(surface, kind).key
    assert key not in variants(key, kind)
    assert not names_clash(key, key, people=True)


@pytest.mark.parametrize(
    ("key", "other", "match"),
    [
        ("muammar gaddafi", "moammar gadhafi", "spelling"),
        ("juergen moeller", "jurgen moller", "spelling"),
        ("wal mart", "walmart", "spacing"),
        ("maria lopez", "mario lopez", None),
        ("jan smith", "jon smith", None),
        ("daniel roy", "daniela roy", None),
    ],
)
def test_spelling_variants(key, other, match):
    assert sound_of(key) == sound_of(other)
    assert spelling_match(key, other) == spelling_match(other, key) == match


@pytest.mark.parametrize(
    ("key", "other", "clash"),
    [
        ("john smith", "j smith", False),
        ("john smith", "jane smith", True),
        ("bill clinton", "william clinton", False),
        ("george w bush", "george bush", False),
        ("john a smith", "john b smith", True),
        ("ken griffey jr", "ken griffey sr", True),
        ("louis 14", "louis 15", True),
    ],
)
def test_names_that_cannot_be_one_person(key, other, clash):
    assert names_clash(key, other, people=True) == names_clash(other, key, people=True) == clash
