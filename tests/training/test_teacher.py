from dataclasses import replace

import pytest

from kgpipe import Mention, Relation
from kgpipe.errors import KgpipeError
from kgpipe.extract.extractor import Predictor
from kgpipe.extract.model.folder import read_model_info
from kgpipe.labelled.document import LabelledDocument
from kgpipe.labelled.offsets import parse_offsets
from kgpipe.training.data.datasets import read_datasets
from kgpipe.training.data.passages import choose_passages
from kgpipe.training.data.teacher import label_recall, teach
from kgpipe.training.recipe import read_recipe
from tests.tiny import STORIES, write_jsonl, write_recipe


@pytest.fixture
def taught(tiny_model, tmp_path):
    teacher = read_model_info(str(tiny_model))

    def load():
        run.loads += 1
        return Predictor.load(teacher, "cpu", reference=run.reference)

    def run(*documents):
        return teach(documents, teacher, load, tmp_path)

    run.loads, run.reference = 0, False
    return run


def test_a_teacher_fills_gaps_in_the_labels_own_clusters_and_runs_once(taught):
    record = STORIES[0] | {"mentions": STORIES[0]["mentions"][::-1], "relations": STORIES[0]["relations"][:1]}
    document = parse_offsets(record, "")
    (filled,) = taught(document)
    assert filled.mentions == document.mentions
    given, added = filled.relations
    assert given == document.relations[0]
    assert replace(added, confidence=1, spans=()) == Relation(1, "lives_in", 0, 1, ())
    assert taught(document) == [filled]
    assert taught.loads == 1


@pytest.mark.parametrize("reference", [False, True])
def test_a_teacher_relates_the_labelled_mentions_and_not_its_own(taught, reference):
    """The teacher would take all of "Ada Quill"."""
    taught.reference = reference
    text = "Ada Quill works for Acme."
    mentions = (Mention(4, 9, "Quill", "Person", 7), Mention(20, 24, "Acme", "Firm", 3))
    (filled,) = taught(LabelledDocument("", text, mentions, None))
    assert [(r.subject_cluster, r.predicate, r.object_cluster) for r in filled.relations] == [
        (7, "works_for", 3)
    ]


def test_a_teacher_passes_on_near_misses_that_no_graph_keeps(tmp_path):
    teacher = read_model_info("fast")
    text = (
        "Marie Curie left Warsaw and Russian Poland for France in 1891. She met Pierre Curie and Henri "
        "Becquerel in Paris, and the Radium Institute of the Sorbonne later sent Irène to Belgium."
    )
    document = LabelledDocument("", text, (), None)
    (filled,) = teach([document], teacher, lambda: Predictor.load(teacher, "cpu"), tmp_path)
    assert 0.039 < min(relation.confidence for relation in filled.relations) < teacher.confidence_floor


def test_a_teacher_helps_with_types_that_it_knows_by_other_names(taught):
    document = parse_offsets(STORIES[0], "")
    renamed = tuple(replace(mention, type=mention.type.upper()) for mention in document.mentions)
    (filled,) = taught(replace(document, mentions=renamed, relations=None))
    assert {relation.predicate for relation in filled.relations} == {"works_for", "lives_in"}


def test_validation_takes_no_teacher(tmp_path):
    path = write_recipe(tmp_path)
    path.write_text(path.read_text().replace("[validation]", '[validation]\nteacher = "fast"'))
    with pytest.raises(KgpipeError, match="validation needs labels"):
        read_recipe(path)


def test_the_silence_of_thorough_labels_counts_against_the_teacher(taught):
    whole = [parse_offsets(record, "") for record in STORIES]
    silent = replace(whole[0], relations=())
    alone, *_ = taught(silent)
    among_whole, *_ = taught(silent, *whole[1:])
    assert len(alone.relations) == 2
    for free, doubted in zip(alone.relations, among_whole.relations, strict=True):
        odds = [relation.confidence / (1 - relation.confidence) for relation in (free, doubted)]
        assert odds[1] == pytest.approx(odds[0] / 10)


def test_recall_is_the_share_of_true_facts_that_is_listed():
    """Half of the teacher's facts are true, and of those the labels list a half and a tenth."""

    def document(**counts):
        relations = [Relation(0, name, n, 0.5, ()) for name, count in counts.items() for n in range(count)]
        return LabelledDocument("", "", (), tuple(relations))

    unlabelled = LabelledDocument("", "", (), None)
    recall = label_recall([document(a=500, b=100), unlabelled], [document(a=2000, b=2000)] * 2)
    assert (recall["a"], recall["b"]) == pytest.approx((0.5, 0.1), abs=0.01)


def paragraph(names):
    return " ".join(f"then Name{number}" for number in range(names)) + " and so on" * 30 + "."


def test_passages_are_the_prose_that_is_densest_in_names():
    table = " ".join(f"in Row{number} Column" for number in range(30)) + "."
    texts = ["\n\n".join(["A heading", paragraph(2), table, paragraph(9), paragraph(9)]), paragraph(5)]
    chosen = choose_passages([LabelledDocument(str(n), text, (), None) for n, text in enumerate(texts)], 2)
    assert [(passage.doc_id, passage.text) for passage in chosen] == [
        ("0", paragraph(9)),
        ("1", paragraph(5)),
    ]


@pytest.mark.parametrize(
    ("record", "words"),
    [(STORIES[0], "has labels, which"), ({"text": "Too short."}, "no paragraph of prose")],
)
def test_passages_need_prose_without_labels(tmp_path, record, words):
    path = write_recipe(tmp_path)
    write_jsonl(tmp_path / "raw.jsonl", [record])
    path.write_text(
        path.read_text().replace('"labels.jsonl" }', '"raw.jsonl", teacher = "fast", passages = 1 }')
    )
    with pytest.raises(KgpipeError, match=words):
        read_datasets(read_recipe(path), tmp_path)
