import numpy as np
import pytest
from scorch import scores as scorch

from kgpipe.evaluation.metrics.coreference import score_coreference


def random_clusters(random):
    mentions = random.choice(30, 22, replace=False)
    numbers = random.integers(0, random.integers(2, 15), len(mentions))
    return [set(mentions[numbers == number].tolist()) for number in set(numbers)]


@pytest.mark.parametrize("seed", range(30))
def test_scores_equal_those_of_an_independent_scorer(seed):
    random = np.random.default_rng(seed)
    gold, predicted = random_clusters(random), random_clusters(random)
    found = score_coreference(gold, predicted)
    for score, reference in (
        (found.muc, scorch.muc),
        (found.b_cubed, scorch.b_cubed),
        (found.ceaf, scorch.ceaf_e),
    ):
        assert (score.recall, score.precision, score.f1) == pytest.approx(reference(gold, predicted))
    assert found.conll_f1 == pytest.approx(scorch.conll2012(gold, predicted))


def test_documents_add_up_as_if_scored_together():
    gold, predicted = [["ab", "c"], ["xyz"]], [["abc"], ["xy", "w"]]
    total = score_coreference(gold[0], predicted[0]) + score_coreference(gold[1], predicted[1])
    assert total.conll_f1 == pytest.approx(score_coreference(["ab", "c", "xyz"], ["abc", "xy", "w"]).conll_f1)
    assert score_coreference(["ab"], []).conll_f1 == 0
