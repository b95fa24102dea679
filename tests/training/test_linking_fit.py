import json
from math import log

import pytest

from kgpipe.evaluation.corpora.linked import LinkedDocument
from kgpipe.evaluation.linking import end_to_end_problem
from kgpipe.link.matching.scorer import Scorer
from kgpipe.records import Span
from kgpipe.training.linking.examples import Example, judge_by_gold, made_up_namesakes, recorded_examples
from kgpipe.training.linking.fit import PRIORS
from kgpipe.training.linking.halves import halves
from kgpipe.training.linking.regression import fit_weights
from tests.link.markup import SCHEMA, parse, profiles_of


def examples(feature, same, different):
    return [Example("", {feature: 1.0}, True, same), Example("", {feature: 1.0}, False, different)]


def test_data_moves_a_weight_to_its_log_odds_but_not_past_its_sign():
    data = examples("match:start", 3000, 1000) + examples("conflict:date", 3000, 1000)
    weights = fit_weights(data, {"match:start": -2, "conflict:date": -5, "match:end": 1.5}, spread=1)
    assert weights == pytest.approx({"match:start": log(3), "conflict:date": 0, "match:end": 1.5}, abs=0.02)


def test_the_shipped_weights_are_those_of_the_recipe_and_context_never_counts_against():
    weights = Scorer().weights
    assert weights.keys() == json.loads(PRIORS.read_text("utf-8")).keys()
    assert all(w >= 0 for name, w in weights.items() if name.startswith(("strong:", "weak:", "description:")))


def test_examples_are_the_linkers_own_comparisons():
    parsed = [parse("[Ada Quill|PER]"), parse("[Quill|PER]")]
    documents = [LinkedDocument(text, text, {"Q1": [Span(0, len(text))]}) for text, _ in parsed]
    problem = end_to_end_problem(documents, [extraction for _, extraction in parsed], SCHEMA)
    (example,) = recorded_examples(problem, judge_by_gold(problem, 2.0), Scorer().weights)
    assert (example.match, example.same, example.weight) == ("surname", True, 2.0)


def test_made_up_namesakes_show_their_conflicts():
    profiles = profiles_of(["[Ada Quill|PER] (born 1901) sang.", "[Ben Rook|PER] (born 1980) ran."])
    (example,) = made_up_namesakes(profiles, 1, 1.0, seed=0)
    assert not example.same and {"match:same_full", "conflict:far_date"} <= example.features.keys()


def test_both_halves_of_an_article_know_the_fullest_name():
    mentions = [
        {"name": "Ada Quill", "sent_id": 0, "pos": [0, 2], "type": "PER"},
        {"name": "Quill", "sent_id": 1, "pos": [1, 2], "type": "PER"},
    ]
    first, second = halves(
        {"sents": [["Ada", "Quill"], ["Then", "Quill"]], "vertexSet": [mentions]}, 7, SCHEMA
    )
    assert first.entities.keys() == second.entities.keys()
    assert (second.text, list(second.entities.values())) == ("Then Quill", [[Span(5, 10)]])
