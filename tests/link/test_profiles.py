import unicodedata

import pytest

from kgpipe.link.profiles.demonyms import separate_languages
from tests.link.markup import SCHEMA, first_entities, parse, profiles_of

UNCHECKED = ("setting", "sort", "role", "form", "locality")


def traits(marked, relations=()):
    found = profiles_of([(marked, relations)])[0].traits
    return {f"{slot}={value}" for slot, value, _ in found if slot not in UNCHECKED}


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Ada Quill|PER] (born May 3, 1971) is a Kenyan banker.", {"born=1971-05-03", "country=kenya"}),
        ("[Ada Quill|PER] (1821–1890) painted.", {"born=1821", "died=1890"}),
        ("[Ada Quill|PER] (1990–1994) was followed by Rook.", set()),
        ("[Ada Quill|PER] was born in Leeds in March 1950. Her son was born in 1980.", {"born=1950-03"}),
        ("Mrs [Quill|PER] left.", {"sex=female"}),
        (
            "[Acme|ORG] is a firm based in Lima, Peru. It was founded in 1911.",
            {"within=lima", "country=peru", "founded=1911"},
        ),
        ("[Acme|ORG] is a car maker founded in 1895.", {"founded=1895"}),
        ("[Acme|ORG] is a supplier of the Peruvian army.", set()),
        ("[Berlin|LOC] is a key ally of Israel.", set()),
        ("He left [Paris|LOC], Texas, in May.", {"country=united states", "region=texas"}),
        ("He left [Paris, Texas|LOC].", {"country=united states", "region=texas"}),
        ("He toured [Paris|LOC], Spain and Italy.", set()),
        ("[Athens|LOC] is a city in Georgia, United States.", {"country=united states", "region=georgia"}),
    ],
)
def test_traits_that_the_text_states(marked, expected):
    assert traits(marked) == expected


def test_traits_come_from_the_flags_of_confident_relations():
    marked = "[Ada Quill|PER] of [Ohio|LOC], [1950|TIME], [Acme|ORG], [Peru|LOC]."
    relations = [("Ada Quill", "P569", "1950", 0.9), ("Ada Quill", "P108", "Acme", 0.9)]
    assert traits(marked, [*relations, ("Ada Quill", "P27", "Peru", 0.9)]) == {
        "date P569=1950",
        "country=peru",
    }
    assert traits(marked, [("Ada Quill", "P27", "Peru", 0.1)]) == set()


def test_dates_and_numbers_have_no_profile_and_the_fullest_name_leads():
    (profile,) = profiles_of(
        ["[Quill|PER|a] won [3|NUM] in [1950|TIME]. [Quill|PER|a], or [Ada Quill|PER|a]."]
    )
    assert (profile.name, profile.key) == ("Ada Quill", "ada quill")


def test_the_way_a_file_was_saved_changes_no_profile():
    clean = (
        "[Zoë O'Neil|PER] (born 3 May 1971) is a French glazier at [Café Noir|ORG] in [Nîmes|LOC], France."
    )
    saved = (
        unicodedata.normalize("NFD", clean)
        .replace(" ", " \r\n")
        .replace("'", "’")
        .replace("\r\nin", "\xa0in")
    )
    assert profiles_of([saved]) == profiles_of([clean])


def test_descriptions_and_pronouns_borrow_a_name():
    marked = "The [coach|PER] [Ada Quill|PER] said [she|PER] and the [players|PER] knew [their|PER] job."
    assert [p.key for p in profiles_of([marked])] == ["ada quill"] * 3 + ["players"] * 2


def facts_and_keys(marked, relations):
    text, extraction = parse(marked, relations)
    separated = separate_languages(text, extraction, SCHEMA)
    return [m.cluster for m in separated.mentions], {
        (r.predicate, r.object_cluster) for r in separated.relations
    }


BOTH = [("Anna", "P27", "German", 0.9), ("Anna", "P1412", "German", 0.6)]


def test_a_language_is_parted_from_the_nationality():
    marked = "[Anna|PER] is a [German|LOC] chemist in [Ulm|LOC]. She speaks [German|LOC]."
    assert facts_and_keys(marked, BOTH) == ([0, 1, 2, 3], {("P27", 1), ("P1412", 3)})


def test_nobody_speaks_a_country():
    assert facts_and_keys("[Anna|PER] is a [German|LOC] chemist.", BOTH) == ([0, 1], {("P27", 1)})


@pytest.mark.parametrize(
    ("marked", "key"),
    [
        ("A [German|MISC] chemist.", "germany"),
        ("He worked in [German|LOC] banks.", "germany"),
        ("She speaks French and [German|LOC].", "german"),
        ("It was written in [German|LOC] by a monk.", "german"),
        ("A [German|LOC]-language paper.", "german"),
    ],
)
def test_a_demonym_is_the_country_only_as_a_nationality(marked, key):
    assert profiles_of([marked])[0].key == key


@pytest.mark.parametrize(
    ("relations", "name"),
    [
        ([("Ada Quill", "P27", "Peruvians", 0.8)], "Peru"),
        ([("Ada Quill", "P27", "Peruvians", 0.2)], "Peruvians"),
        ([("Ada Quill", "P27", "Peruvians", 0.5), ("Ada Quill", "P172", "Peruvians", 0.9)], "Peruvians"),
        ([("Peruvians", "P17", "Chile", 0.9)], "Peruvians"),
        ([], "Peruvians"),
    ],
)
def test_a_people_is_its_country_only_where_a_fact_needs_one(relations, name):
    (entity,) = first_entities([("[Peruvians|LOC] in [Chile|LOC] cheered [Ada Quill|PER].", relations)])
    assert entity.name == name


def test_a_year_from_an_events_name_does_not_make_another_country():
    found = first_entities(
        ["He ran in the [2016 Peru|LOC] election.", "Lima is in [Peru|LOC].", "[Peru|LOC] voted."]
    )
    assert len({entity.key for entity in found}) == 1
    assert found[0].name == "Peru"
