import pytest

from kgpipe import KgpipeError
from kgpipe.extract.described.definition import Example
from kgpipe.extract.described.examples import Scored, fit_threshold
from kgpipe.extract.described.files import SETS, read_definitions, read_sources
from kgpipe.extract.described.relation_set import RelationSet
from kgpipe.extract.model.folder import read_model_info
from kgpipe.link.catalogue.corrections import read_corrections

SCHEMA = read_model_info("fast").schema
SUPPLIER = """\
[supplier_of]  # the predicate
says = ["{subject} is a supplier of {object}", "{object} buys from {subject}"]
subject = ["ORG"]
object = ["ORG"]
"""
SAYS = 'says = "{subject} helps {object}"\n'


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(*texts, sets=()):
        paths = [tmp_path / f"{number}.toml" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return RelationSet(SCHEMA, read_definitions(read_sources([*sets, *paths]), SCHEMA))

    return read


def test_only_says_is_required(read):
    relations = read(f"[helps_out]\n{SAYS}")
    wording, relation = relations.wordings["helps_out"], relations.schema.relations["helps_out"]
    assert wording.subject_types == {"PER", "ORG", "LOC", "MISC"}
    assert wording.object_types == set(SCHEMA.types)
    assert (relation.label, relation.description) == ("helps out", "A helps B")
    assert relation.iri == "urn:kgpipe:vocab:relation/helps_out"


@pytest.mark.parametrize(
    "saved",
    [
        SUPPLIER.encode("utf-8-sig"),
        SUPPLIER.encode("utf-16"),
        SUPPLIER.replace("\n", "\r\n").encode(),
        SUPPLIER.replace("\n", "\r").replace(" ", "\xa0").encode(),
        SUPPLIER.replace("predicate", "prédicat à définir").encode("cp1252"),
        SUPPLIER.replace('["ORG"]', '"org"').encode(),
    ],
)
def test_however_it_is_saved(read, saved):
    assert read(saved).definitions == read(SUPPLIER).definitions


@pytest.mark.parametrize("name", ["founded_by", "headquarters_location", "same as", "is-a", "größer", "2nd"])
def test_a_name_may_be_any_words_even_a_label_of_the_model(read, name):
    relations = read(f'["{name}"]\n{SAYS}').schema.relations
    assert relations.keys() - SCHEMA.relations.keys() == {name}
    assert relations[name].iri.isascii() and " " not in relations[name].iri


def test_a_wrong_fact_by_a_shared_label_rejects_both_relations(read):
    schema = read(f"[founded_by]\n{SAYS}").schema

    def predicates(action, predicate):
        sheet = f"action,name,predicate,other_name\n{action},Vesk,{predicate},Ada"
        return {row.predicate for row in read_corrections(sheet.encode(), "c.csv", schema)}

    assert predicates("wrong_fact", "Founded by") == {"founded_by", "P112"}
    assert predicates("wrong_fact", "founded_by") == predicates("right_fact", "founded by") == {"founded_by"}
    assert predicates("wrong_fact", "P112") == {"P112"}


def test_the_bundled_sets(read, tmp_path):
    (tmp_path / "news").mkdir()  # a corpus
    relations = read(sets=["business", "News"])
    assert len(relations.definitions) == 36
    assert all(definition.event for definition in read(sets=["news"]).definitions.values())
    assert read(SETS["business"].read_bytes()).definitions == read(sets=["business"]).definitions


def test_a_file_takes_the_place_of_a_bundled_relation(read):
    relations = read(SUPPLIER, sets=["business"])
    assert (len(relations.definitions), len(relations.wordings["supplier_of"].says)) == (12, 2)


def test_results_are_filed_under_what_decides_them(read):
    key = read(SUPPLIER).keys["supplier_of"]
    assert read(SUPPLIER.replace("supplier_of", "x") + 'label = "y"\nmin_confidence = 0.9').keys["x"] == key
    for other in (
        SUPPLIER.replace("buys", "orders"),
        SUPPLIER.replace("ORG", "PER"),
        SUPPLIER + "symmetric = true",
    ):
        assert read(other).keys["supplier_of"] != key


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('subject = "ORG"', "says is missing"),
        ("says = []", "says is missing"),
        ("says = 5", "says must be a valid array"),
        ('says = "{subject} is big"', "lacks {object}"),
        ('says = "{subject} and {subject} like {object}"', "has {subject} 2 times"),
        ('says = "{subject} paid {object} {amount}"', "says has {amount}"),
        ('says = "{subject} {object}"', "no words of its own"),
        (SAYS + 'subject = ["COMPANY"]', "'COMPANY', which is unknown. Choose from PER (person)"),
        (SAYS + 'subject = ["NUM"]', "cannot be the subject"),
        (SAYS + 'object = ["TITLE"]', "cannot be the object"),
        (SAYS + 'object = ["NUM"]\nsymmetric = true', "object of a symmetric relation"),
        (SAYS + "symetric = true", "did you mean symmetric?"),
        (SAYS + "threshold = 0.5", "write min_confidence"),
        (SAYS + 'symmetric = "yes"', "symmetric must be a valid boolean"),
        (SAYS + "min_confidence = 80", "must lie from 0.1 to 1"),
        (SAYS + "min_confidence = nan", "must lie from 0.1 to 1"),
        (SAYS + "label = 5", "label must be"),
        (SAYS + 'iri = "schema:funder"', "no full IRI"),
        (SAYS + 'iri = "https://example.org/a> <b"', "no full IRI"),
        (SAYS + 'implies = ["^owner"]', "implies names 'owner', which is no relation"),
        (SAYS + "symmetric = true\nacyclic = true", "both symmetric and acyclic"),
        (SAYS + "event = true\none_at_a_time = true", "an event cannot be one_at_a_time"),
        (SAYS + 'right = ["Orlo helps Vesk."]', "an example is { subject"),
        (SAYS + 'wrong = [{subject = "Orlo", object = "Keel", text = "Orlo helps Vesk."}]', "object 'Keel'"),
    ],
)
def test_a_mistake_is_named(read, lines, message):
    with pytest.raises(KgpipeError, match=r"0\.toml \[mine\]") as caught:
        read(f"[mine]\n{lines}")
    assert message in str(caught.value)


def test_all_mistakes_of_all_files_are_reported_together(read):
    one = f'[a]\nsays = "{{subject}} is"\nobject = "FIRM"\ncolour = 1\n[p17]\n{SAYS}[b]\n{SAYS}'
    two = f'loose = "x"\n[B]\n{SAYS}["\\u001b"]\n{SAYS}'
    with pytest.raises(KgpipeError) as caught:
        read(one, two, "[c]\nsays = “x”", "", b"\0\1\2\3", sets=["busines"])
    heading, *lines = str(caught.value).splitlines()
    expected = [
        *(
            "neither a file nor a bundled set (business, news)",
            "colour is unknown",
            "'FIRM'",
            "lacks {object}",
        ),
        *("clashes with the model's relation P17", "no table", "clashes with [b] in", r"[\x1b]: a name must"),
        *("straight quotes", "defines no relation", "not text"),
    ]
    assert "11 mistakes" in heading
    assert [words in line for words, line in zip(expected, lines, strict=True)] == [True] * 11


@pytest.mark.parametrize(
    ("right", "wrong", "threshold"),
    [
        ([0.9, 0.7], [0.2], 0.5),
        ([0.9, 0.35], [], 0.3),
        ([0.95], [0.7, 0.1], 0.75),
        ([0.84], [0.8], 0.82),
        ([0.0, 0.9], [], 0.5),  # no threshold would reach it
        ([0.3, 0.9, 0.95], [0.6, 0.7], 0.75),
    ],
)
def test_examples_move_a_threshold_no_further_than_they_need(right, wrong, threshold):
    example = Example("A", "B", "A helps B.")
    scored = [Scored(example, True, score) for score in right] + [Scored(example, False, s) for s in wrong]
    assert fit_threshold(scored, 0.5) == threshold


def test_a_chosen_threshold_only_raises_a_relations_own(read):
    relations = read(f"[own]\n{SAYS}min_confidence = 0.7\n[plain]\n{SAYS}")
    assert relations.thresholds(0.2) == {"own": 0.7, "plain": 0.2}
    assert relations.thresholds(0.9) == {"own": 0.9, "plain": 0.9}
