import json
from dataclasses import replace

import pytest

from kgpipe import Extraction, Relation, Span
from kgpipe.cli.main import main
from kgpipe.evaluation.extraction import score_extractions
from kgpipe.evaluation.metrics.confidence import auroc, calibration_error
from kgpipe.labelled.offsets import parse_offsets
from tests.tiny import STORIES, story, write_jsonl

GOLD = parse_offsets(story("Ada Quill", "Acme", "Oslo"), "")


def test_a_cluster_that_lacks_a_mention_fails_strictly_and_passes_leniently():
    mentions = tuple(mention for mention in GOLD.mentions if mention.text != "Quill")
    scores = score_extractions([GOLD], [Extraction(mentions, GOLD.relations)])
    assert (scores["mention_f1"], scores["relation_f1"], scores["lenient_f1"]) == (85.71, 0, 100)


def test_ign_f1_leaves_out_right_facts_that_training_had():
    wrong = Relation(1, "lives_in", 2, 0.6, (Span(0, 25),))
    extraction = Extraction(GOLD.mentions, (*GOLD.relations, wrong))
    training = parse_offsets(story("Ada Quill", "Acme", "Lima"), "")
    scores = score_extractions([GOLD], [extraction], [training])
    assert (scores["relation_precision"], scores["relation_recall"], scores["relation_f1"]) == (
        66.67,
        100,
        80,
    )
    assert scores["relation_ign_f1"] == 66.67  # precision 1 of 2, and recall as before


def test_evidence_is_scored_by_sentence_beside_the_baseline():
    relations = tuple(replace(relation, spans=(Span(0, 25),)) for relation in GOLD.relations)
    scores = score_extractions([GOLD], [Extraction(GOLD.mentions, relations)])
    assert (scores["evidence_f1"], scores["evidence_baseline_f1"]) == (50, 66.67)


def test_measures_of_confidence():
    judged = [(0.95, True), (0.95, False), (1.0, True), (0.3, False)]
    assert calibration_error(judged) == pytest.approx((0.9 + 0.3) / 4)
    assert auroc(judged) == 3.5 / 4
    assert auroc(judged[:1]) is None


def test_a_model_and_the_graph_that_it_builds_score_alike(tiny_model, tmp_path, capsys):
    records = [STORIES[0], STORIES[-1] | {"relations": STORIES[-1]["relations"][:1]}]
    evaluate = ["evaluate", "extraction", str(write_jsonl(tmp_path / "labels.jsonl", records)), "--json"]
    text, graph = str(tmp_path / "text.jsonl"), str(tmp_path / "kg")
    assert main([*evaluate, "--write_text", text]) == 0
    assert main(["build", "--input", text, "--output", graph, "--model", str(tiny_model)]) == 0
    capsys.readouterr()
    assert main([*evaluate, "--graph", graph]) == 0
    built = json.loads(capsys.readouterr().out)
    assert main([*evaluate, "--model", str(tiny_model)]) == 0
    assert json.loads(capsys.readouterr().out) == built
    assert (built["relation_precision"], built["relation_recall"]) == (75, 100)
    write_jsonl(tmp_path / "labels.jsonl", STORIES[:2])
    assert main([*evaluate, "--graph", graph]) == 2
    assert "lacks the text of 1 labelled documents" in capsys.readouterr().err
