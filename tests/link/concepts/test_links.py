import json
from collections import Counter

import pytest

from kgpipe.link.concepts.links import link_story
from kgpipe.link.concepts.stories import file_document, story_number
from kgpipe.schema import Schema, schema_file

SCHEMA = Schema.from_dict(json.loads(schema_file("docred.json").read_text("utf-8")))


def links(*names):
    """Each name is "text:type", and a node of its own."""
    mentions = [(f"{number} {name}", *name.split(":")) for number, name in enumerate(names)]
    text_of = {entity_id: text for entity_id, text, _ in mentions}
    documents = [document for _, document in file_document("doc", mentions, SCHEMA)[:1]]
    return {
        (text_of[link.subject_id], link.predicate, text_of[link.object_id]) for link in link_story(documents)
    }


def test_a_country_its_government_and_their_metonyms():
    assert links("Spain:LOC", "Spanish government:ORG", "Moncloa:LOC", "Madrid:LOC", "French Navy:ORG") == {
        ("Moncloa", "closeMatch", "Spanish government"),
        ("Moncloa", "related", "Spain"),
        ("Spanish government", "related", "Spain"),
        ("Madrid", "related", "Spain"),
    }


def test_an_agency_is_not_the_government():
    found = links("White House:LOC", "US Maritime Administration:ORG", "federal government of the US:ORG")
    assert {link for link in found if link[1] == "closeMatch"} == {
        ("White House", "closeMatch", "federal government of the US")
    }
    assert links("White House:LOC", "US Maritime Administration:ORG") <= {
        ("US Maritime Administration", "related", "White House")
    }


def test_a_seat_and_its_government_need_no_country_node():
    assert links("the Kremlin:LOC", "the Russian government:ORG") == {
        ("the Kremlin", "closeMatch", "the Russian government")
    }


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Harvard Law School:ORG", "Harvard:ORG"),
        ("2012 Summer Olympics:MISC", "Summer Olympics:MISC"),
        ("Apple Store:ORG", "Apple:ORG"),
        ("Buddhist Society:ORG", "Buddhism:MISC"),
    ],
)
def test_a_longer_name_is_linked_to_one_that_it_contains_in_some_form(name, other):
    assert links(name, other) == {(name.split(":")[0], "related", other.split(":")[0])}


def test_the_same_words_in_another_order_are_a_close_match():
    assert {predicate for _, predicate, _ in links("Health Ministry:ORG", "Ministry of Health:ORG")} == {
        "closeMatch"
    }


@pytest.mark.parametrize(
    "names",
    [
        ("Labour Party:ORG", "Conservative Party:ORG"),
        ("Teachers Union:ORG", "Union:ORG"),
        ("Vietnam War:MISC", "War in:MISC"),
        ("बारे में:MISC", "उसके बारे में:MISC"),
        ("University of Southern California:ORG", "University of California:ORG"),
        ("South Korea:LOC", "South:LOC"),
        ("Nike:ORG", "Adidas:ORG"),
        ("Leeds:LOC", "Manchester:LOC"),
        ("Group A:MISC", "Group B:MISC"),
        ("Apollo 11:MISC", "Apollo 13:MISC"),
        ("Guinea:LOC", "Papua New Guinea:LOC"),
        ("Springfield:LOC", "Springfield:LOC"),
        ("Ines Duarte:PER", "Duarte:PER"),
        ("Paris:PER", "France:LOC"),
        ("Paris:MISC", "France:LOC"),
        ("Berlin Senate:ORG", "Germany:LOC"),
    ],
)
def test_siblings_namesakes_people_and_fragments_are_not_linked(names):
    assert links(*names) == set()


def test_a_subject_of_every_document_is_split_into_small_stories():
    documents = [file_document(str(number), [("e", "Acme", "ORG")], SCHEMA)[0][1] for number in range(3000)]
    sizes = Counter(story_number(document, len(documents)) for document in documents)
    assert len(sizes) == 128
    assert max(sizes.values()) < 50
    assert {story_number(document, 32) for document in documents} == {0}


def test_a_huge_document_keeps_its_most_mentioned_names():
    mentions = [(f"e{number}", f"Firm {number}", "ORG") for number in [*range(1000), 999]]
    filed = file_document("doc", mentions, SCHEMA)
    names = filed[0][1].names
    assert (len(filed), len(names), names[0][0].text) == (3, 200, "Firm 999")
