"""Claims are weighed against each other by the schema's rules. All names are invented."""

import itertools
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgpipe.errors import KgpipeError
from kgpipe.facts.rows import End
from kgpipe.schema import Schema, schema_file
from tests.stories import Story, pooled

BUNDLED = json.loads(schema_file("bundled.json").read_text("utf-8"))
SCHEMA = Schema.from_dict(BUNDLED)
IDS = {relation.label: name for name, relation in SCHEMA.relations.items()} | {
    "in": "P131",
    "ceo": "P169",
    "born": "P569",
    "born in": "P19",
    "party": "P102",
}
LABELS = {name: label for label, name in IDS.items()}
TYPES = {"P": "PER", "O": "ORG", "L": "LOC", "D": "TIME"}
NUMBERS = itertools.count()


def document(*claims, **fields):
    """A claim is a subject, a relation, an object and a confidence. A name begins with its type's letter."""
    number, sentences = next(NUMBERS), []
    for subject, label, target, *rest in claims:
        keys = [name[2:].replace(" ", "_") for name in (subject, target)]
        marked = (
            f"{{{name[2:]}|{TYPES[name[0]]}:{key}}}"
            for name, key in zip((subject, target), keys, strict=True)
        )
        sentences.append((" and ".join(marked), (keys[0], IDS[label], keys[1], *rest)))
    filler = " ".join(f"w{n}" for n in random.Random(number).sample(range(9_000), 60))
    return Story(f"d{number}", *sentences, (filler,), **fields)


def several(count, *claims, **fields):
    return [document(*claims, **fields) for _ in range(count)]


class Weighed:
    def __init__(self, *stories, more=()):
        self.claims = [*(claim for story in stories for claim in story.linked(SCHEMA)), *more]
        facts, self.evidence, withheld = (t.to_pylist() for t in pooled(self.claims, SCHEMA, 0.6))
        self.facts = {self.words(fact): fact for fact in facts}
        self.withheld = {self.words(row): row["reason"] for row in withheld}
        self.conflicts = {words for words, fact in self.facts.items() if fact["conflict"]}

    def words(self, row):
        return f"{row['subject_id']} {LABELS[row['predicate']]} {row['object_id'] or row['object_value']}"


def test_a_claim_asserts_its_inverse_and_what_it_implies():
    graph = Weighed(document(("P:Ada", "mother", "P:Eve", 0.9), ("P:Ada", "spouse", "P:Bo", 0.8)))
    assert set(graph.facts) == {"Ada mother Eve", "Eve child Ada", "Ada spouse Bo", "Bo spouse Ada"}
    (row,) = (row for row in graph.evidence if row["predicate"] == "P40")
    assert (row["subject_cluster"], row["object_cluster"], row["confidence"]) == (1, 0, 0.9)


def test_weak_claims_in_either_direction_pool_but_never_become_sure():
    one, other = ("O:Orlo", "parent organization", "O:Vesk", 0.57), ("O:Vesk", "subsidiary", "O:Orlo", 0.57)
    assert not Weighed(document(one)).facts
    assert len(Weighed(document(one), document(other)).facts) == 2
    assert max(fact["confidence"] for fact in Weighed(*several(100, one)).facts.values()) < 0.75
    assert not Weighed(*several(100, (*one[:3], 0.4))).facts


def test_a_denial_counts_against_a_claim():
    claim = "O:Orlo", "parent organization", "O:Vesk", 0.9
    denial = document(("O:Vesk", "subsidiary", "O:Orlo", 0.9, "denied"))
    assert Weighed(document(claim), denial).withheld == {
        "Orlo parent organization Vesk": "contradicted",
        "Vesk subsidiary Orlo": "denied",
    }
    stories = several(5, claim)
    denied, undenied = (Weighed(*s).facts["Vesk subsidiary Orlo"] for s in ([*stories, denial], stories))
    assert denied["conflict"]
    assert denied["confidence"] < undenied["confidence"]


def test_a_documents_doubt_holds_for_both_directions():
    graph = Weighed(document(("P:Ada", "spouse", "P:Bo", 0.7), ("P:Bo", "spouse", "P:Ada", 0.9, "uncertain")))
    assert (graph.facts, set(graph.withheld.values())) == ({}, {"uncertain"})


def test_a_pair_keeps_its_better_supported_kinship():
    graph = Weighed(
        document(("P:Ada", "mother", "P:Eve", 0.9), ("P:Eve", "spouse", "P:Ada", 0.85)),
        document(("P:Ada", "sibling", "P:Eve", 0.7), ("P:Ada", "child", "P:Eve", 0.65)),
    )
    assert set(graph.facts) == {"Ada mother Eve", "Eve child Ada"}
    assert graph.withheld == dict.fromkeys(
        ["Eve spouse Ada", "Ada sibling Eve", "Ada child Eve"], "contradicted"
    )


@pytest.mark.parametrize(
    ("label", "values", "kept", "conflicts"),
    [
        ("born", {"D:1963": 0.99, "D:13 March 1963": 0.7}, ["1963-03-13"], 0),
        ("born", {"D:1963": 0.99, "D:1964": 0.95}, ["1963", "1964"], 2),
        ("born", {"D:1963": 0.99, "D:1964": 0.65}, ["1963"], 0),
        ("born", {"D:1963": 0.9, "D:13 March 1963": 0.9, "D:April 1963": 0.9}, ["1963-03-13", "1963-04"], 2),
        ("born", {"D:1963": 0.9, "D:the sixties": 0.9}, ["1963", "the sixties"], 0),
        ("father", {"P:Al": 0.9, "P:Cy": 0.9}, ["Al", "Cy"], 2),
        ("father", {"P:Al": 0.99, "P:Cy": 0.65}, ["Al"], 0),
        ("born in", {"L:Ashby": 0.9, "L:Brill": 0.9}, ["Ashby", "Brill"], 2),
        ("child", {"P:Al": 0.99, "P:Cy": 0.65}, ["Al", "Cy"], 0),
    ],
)
def test_rival_values(label, values, kept, conflicts):
    graph = Weighed(*(document(("P:Ada", label, value, sure)) for value, sure in values.items()))
    own = [fact for fact in graph.facts.values() if fact["subject_id"] == "Ada"]
    assert [fact["object_id"] or fact["object_value"] for fact in own] == kept
    assert len(graph.conflicts) == conflicts
    assert len(graph.facts) == len(own) * (2 if label == "father" else 1)  # an inverse falls with its fact
    assert sum(fact["doc_count"] for fact in own) + len(graph.withheld) == len(values)


def test_places_agree_if_one_lies_in_the_other():
    births = [document(("P:Ada", "born in", place, 0.9)) for place in ("L:Ashby", "L:Norland")]
    steps = document(
        ("L:Ashby", "in", "L:Wold", 0.9),
        ("L:Norland", "contains administrative territorial entity", "L:Wold", 0.9),
    )
    assert Weighed(*births).conflicts
    assert not Weighed(*births, steps).conflicts
    assert not Weighed(document(*(("P:Ada", "born in", p, 0.9) for p in ("L:Ashby", "L:Norland")))).conflicts


def test_the_weakest_fact_of_a_circle_is_withheld():
    edges = [("L:A", "L:B", 0.9), ("L:B", "L:C", 0.95), ("L:C", "L:D", 0.9), ("L:D", "L:A", 0.7)]
    graph = Weighed(*(document((a, "in", b, sure)) for a, b, sure in edges))
    assert (len(graph.facts), graph.withheld) == (3, {"D in A": "contradicted"})


def test_holders_of_an_office_conflict_only_at_one_time():
    def chief(name, date, count=1, sure=0.95, status="stated"):
        return several(count, ("O:Orlo", "ceo", name, sure, status), date=date)

    assert len(Weighed(*chief("P:Al", "2019-05-01"), *chief("P:Cy", "2019-05-01")).conflicts) == 2
    assert not Weighed(*chief("P:Al", "2019-05-01", 9), *chief("P:Cy", "2021-05-01")).conflicts
    assert not Weighed(*chief("P:Al", None, status="ended"), *chief("P:Cy", None)).conflicts
    misread = Weighed(
        *chief("P:Al", "2019-01-01", 2), *chief("P:Al", "2020-01-01"), *chief("P:Cy", "2019-05-01", 2, 0.7)
    )
    assert set(misread.facts) == {"Orlo ceo Al", "Al employer Orlo"}


@pytest.mark.parametrize(
    ("history", "ended"),
    [
        ([("2019", "stated"), ("2019", "stated"), ("2021", "ended")], True),
        ([(None, "stated"), (None, "stated"), (None, "ended")], True),
        ([("2019", "ended"), ("2021", "stated"), ("2022", "stated")], False),
    ],
)
def test_only_later_documents_take_an_ending_back(history, ended):
    graph = Weighed(
        *(document(("P:Ada", "employer", "O:Orlo", 0.9, status), date=d) for d, status in history)
    )
    assert graph.facts["Ada employer Orlo"]["ended"] is ended


def test_the_users_word_asserts_a_withheld_claim_and_defeats_its_rival():
    stories = [*several(3, ("P:Ada", "father", "P:Al", 0.99)), document(("P:Ada", "father", "P:Cy", 0.7))]
    word = Weighed(*stories).claims[-1]._replace(doc_id="", confidence=1.0, spans=())
    graph = Weighed(*stories, more=[word])
    assert {words: fact["confidence"] for words, fact in graph.facts.items()} == {
        "Ada father Cy": 1,
        "Cy child Ada": 1,
    }
    assert graph.withheld == {"Ada father Al": "contradicted"}


def test_no_person_applies_to_a_jurisdiction():
    graph = Weighed(document(("P:Ada", "applies to jurisdiction", "L:Norland", 0.9)))
    assert list(graph.withheld.values()) == ["wrong_type"]


def test_a_town_of_which_nothing_is_known_may_lie_in_a_country():
    town, country = Weighed(
        *(document(("P:Ada", "born in", p, 0.9)) for p in ("L:Ashby", "L:Norland"))
    ).claims
    assert not Weighed(
        more=[town, country._replace(object=End("Norland", "LOC", ("norland",) * 2))]
    ).conflicts


CLAIMS = st.tuples(
    st.sampled_from(["P:Al", "P:Bo", "P:Cy"]),
    st.sampled_from(["father", "mother", "child", "spouse", "sibling"]),
    st.sampled_from(["P:Al", "P:Bo", "P:Cy"]),
    st.sampled_from([0.4, 0.65, 0.8, 0.95]),
    st.sampled_from(["stated", "stated", "ended", "denied"]),
).filter(lambda claim: claim[0] != claim[2])


@given(
    st.lists(st.lists(CLAIMS, min_size=1, max_size=3, unique_by=lambda c: c[:3]), max_size=4), st.randoms()
)
def test_no_claim_vanishes_and_order_changes_nothing(documents, dice):
    graph = Weighed(*(document(*claims) for claims in documents))
    tables = pooled(graph.claims, SCHEMA, 0.6)
    assert pooled(dice.sample(graph.claims, len(graph.claims)), SCHEMA, 0.6) == tables
    columns = "doc_id", "subject_cluster", "predicate", "object_cluster"
    listed = {tuple(map(row.get, columns)) for table in tables[1:] for row in table.to_pylist()}
    assert {claim[3:7] for claim in graph.claims if claim.confidence >= 0.6} <= listed
    for subject, label, target in map(str.split, graph.facts):
        inverse = {"father": "child", "mother": "child", "child": None}.get(label, label)
        assert not inverse or f"{target} {inverse} {subject}" in graph.facts


@pytest.mark.parametrize("rule", [{"inverse": "P0"}, {"implies": ["^P0"]}, {"excludes": ["P0"]}])
def test_a_rule_that_names_no_relation_is_refused(rule):
    relations = BUNDLED["relations"] | {"P26": BUNDLED["relations"]["P26"] | rule}
    with pytest.raises(KgpipeError, match=r"P26 names the relation '\^?P0'"):
        Schema.from_dict(BUNDLED | {"relations": relations})


@pytest.mark.parametrize(("between", "parties"), [(" led Cy of ", {"Reds"}), (" and ", {"Reds", "Blues"})])
def test_two_values_from_one_sentence_stand_only_if_it_lists_them(between, parties):
    sentence = "{Al|PER:Al} of {Reds|ORG:Reds}" + between + "{Blues|ORG:Blues}."
    both = Story("both", (sentence, ("Al", "P102", "Reds", 0.97), ("Al", "P102", "Blues", 0.96)))
    facts = Weighed(both, *several(2, ("P:Al", "party", "O:Reds", 0.9))).facts
    assert {words.split()[-1] for words in facts if words.startswith("Al party")} == parties
