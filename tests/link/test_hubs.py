"""Names that many things bear, and what one document may do to an entity that many mention."""

import pytest

from kgpipe.link.linker import link_profiles
from tests.link.markup import SCHEMA, first_entities, link, pattern, profiles_of

CHIEF = "[Ida Roke|PER], {}the chief executive of [{}|ORG], spoke."


@pytest.mark.parametrize(
    ("expected", "documents"),
    [
        (
            "abaab",
            [
                "The [Senate|ORG] of [Chile|LOC] met.",
                "The [Senate|ORG] met in [Rome|LOC], as [Italy|LOC] waited.",
                "The [Chilean Senate|ORG] met.",
                "The [Senate of Chile|ORG] met.",
                "The [Senate|ORG] of [Italy|LOC] met.",
            ],
        ),
        ("aa", ["The [Peruvian Health Ministry|ORG]", "The [Ministry of Health of Peru|ORG]"]),
        ("ab", ["The [Board|ORG] of [Acme|ORG] met.", "The [Board|ORG] of [Globex|ORG] met."]),
        ("aa", ["[Liberals|ORG] won in [Canada|LOC].", "The [Liberal Party|ORG] of [Canada|LOC] won."]),
        (
            "aba",
            [
                "[Georgia|LOC] and [Armenia|LOC] signed.",
                "[Georgia|LOC] and [Ohio|LOC] voted.",
                "[Georgia|LOC] mourned in [Tbilisi|LOC], said the [US|LOC].",
            ],
        ),
        ("ab", ["[Washington|LOC] and [Oregon|LOC] burned.", "[Washington|LOC] warned [Iran|LOC]."]),
        ("ab", ["In [Troy|LOC], Ohio, it rained.", "In [Troy|LOC], New York, it rained."]),
        ("ab", ["Ships crossed the [Baltic|LOC].", "She writes for [The Baltic|LOC]."]),
        ("aa", ["He flew to [The Hague|LOC].", "It sits in the [Hague|LOC]."]),
        ("ab", [CHIEF.format("", "Acme"), CHIEF.format("", "Globex")]),
        ("aa", [CHIEF.format("", "Acme"), CHIEF.format("", "Acme Group")]),
        ("aa", [CHIEF.format("", "Acme"), CHIEF.format("", "Globex") + " She left [Acme|ORG]."]),
        ("ab", ["[Ida Roke|PER], 19, ran.", "The 72-year-old [Ida Roke|PER] sat."]),
        ("ab", ["[Anil Sen Gupta|PER] ran.", "[Tapan Sen Gupta|PER] ran."]),
        ("ab", ["[Third Rail|ORG] grew.", "[Three Rail|ORG] grew."]),
        ("aa", ["[Third Rail|ORG] grew.", "[3rd Rail|ORG] grew."]),
    ],
)
def test_decisions(expected, documents):
    assert pattern(documents) == expected


def test_an_age_is_read_with_the_date_of_its_document():
    def entities(*dated):
        profiles = [
            profiles_of([f"[Ida Roke|PER], {age}, ran."], date=date)[0]._replace(doc_id=date)
            for age, date in dated
        ]
        return len(link_profiles(profiles, SCHEMA))

    assert entities((30, "2001-05"), (49, "2021")) == 1
    assert entities((30, "2001-05"), (30, "2021")) == 2


def described(documents):
    return {entity.name: entity.aliases for entity in link(documents)}


def test_one_misread_document_gives_a_hub_no_alias_and_joins_no_two():
    misread = "[Acme|ORG|a] hired staff. [Globex|ORG|a] did too."
    for others in (["[Acme|ORG]"] * 5, ["[Acme|ORG]", "[Globex|ORG]"] * 2):
        assert described([misread, *others]) == {"Acme": (), "Globex": ()}
    assert len(described([misread] * 3 + ["[Acme|ORG]"] * 5)) == 1
    assert (
        described(["[Acme|ORG|a] sold [Acme Music|ORG|a]: [Acme|ORG|a]"] + ["[Acme|ORG]"] * 5)["Acme"] == ()
    )


@pytest.mark.parametrize(
    "statement",
    [
        "[Globex|ORG], formerly known as [Acme|ORG], grew.",
        "[Globex|ORG] (formerly [Acme|ORG]) grew.",
        "[Acme|ORG] changed its name to [Globex|ORG].",
        "[Acme|ORG], which was later renamed [Globex|ORG], grew.",
    ],
)
def test_a_stated_renaming_joins_hubs_under_the_current_name(statement):
    (entity,) = link([statement, *["[Acme|ORG]"] * 8, *["[Globex|ORG]"] * 5])
    assert (entity.name, entity.aliases) == ("Globex", ("Acme",))
    (merge,) = [merge for merge in entity.merges if merge.name != merge.other_name]
    assert (merge.doc_id, merge.other_doc_id) == ("0", "0") and merge.reason.startswith("a document says")


def test_a_verb_is_no_renaming():
    assert len(link(["[Acme|ORG] also called [Globex|ORG].", "[Acme|ORG] renamed [Globex|ORG] too."])) == 2


@pytest.mark.parametrize(
    ("name", "documents"),
    [
        ("Acme Holdings", ["[Acme|ORG] of [Lima|LOC]"] * 3 + ["[Acme Holdings|ORG] of [Lima|LOC]"]),
        ("Peru", ["The [State of Peru|LOC|a] sued. [Peru|LOC|a] won.", "[State of Peru|LOC] and [Peru|LOC]"]),
        ("Ida Roke", ["[Roke|PER], [Ida|PER]. Tides."]),
    ],
)
def test_an_entity_has_its_fullest_name(name, documents):
    assert first_entities(documents)[0].name == name


def test_names_within_a_document_have_reasons():
    (entity,) = link(["[Ida Roke|PER] sang. [Roke|PER] left."])
    (merge,) = entity.merges
    assert merge[:6] == ("0", 0, "Roke", "0", 0, "Ida Roke")
    assert merge.reason == "surname of the name, within one document"


def test_an_acronym_that_its_document_spells_out_is_no_firms():
    documents = ["[Orlo Tile Company|ORG] grew.", "An [oral tissue culture|ORG|a] ([OTC|ORG|a]) grew."]
    assert [entity.name for entity in link(documents)] == ["Orlo Tile Company", "oral tissue culture"]


def test_a_surname_taken_for_a_firm_leaves_its_bearer_a_person():
    documents = [
        "[Ida Tavrel|PER] of [Orlo|ORG] spoke in [Lima|LOC]. [Tavrel|ORG] left [Orlo|ORG] and [Lima|LOC]."
    ]
    assert [e.type for e in link(documents) if "Tavrel" in e.name] == ["PER"]
