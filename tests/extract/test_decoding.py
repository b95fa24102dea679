import math
from itertools import combinations, product

import numpy as np
import pytest

from kgpipe.extract.decoding.clusters import cluster_mentions, score_relations
from kgpipe.extract.model.config import Decoding


def sigma(x):
    return 1 / (1 + math.exp(-x))


def algorithm_1(coreference, margins, threshold, rho):
    labels, mentions = margins > 0, range(len(coreference))
    vectors = [
        np.array([labels[i, k] for k in mentions] + [labels[k, i] for k in mentions]) for i in mentions
    ]

    def distance(x, y):
        d_c = np.mean([1 - (sigma(coreference[i, j]) + sigma(coreference[j, i])) / 2 for i in x for j in y])
        d_r = np.mean([sigma((vectors[i] != vectors[j]).sum()) for i in x for j in y])
        return d_c + rho * d_r

    clusters = [[i] for i in mentions]
    while len(clusters) > 1:
        x, y = min(combinations(clusters, 2), key=lambda pair: distance(*pair))
        if distance(x, y) > threshold:
            break
        clusters.remove(y)
        x.extend(y)
    return sorted(map(sorted, clusters))


def groups(clusters):
    return [np.flatnonzero(clusters == number).tolist() for number in range(len(set(clusters)))]


@pytest.mark.parametrize("seed", range(60))
def test_clustering_is_algorithm_1(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(0, 11))
    coreference = random.normal(-0.5, 3, (count, count))
    margins = random.normal(-2, 1, (count, count, 3))
    threshold, rho = random.uniform(0.3, 0.9), random.choice([0, 0.1, 0.5])
    found = cluster_mentions(coreference, margins, Decoding(threshold, rho))
    assert groups(found) == algorithm_1(coreference, margins, threshold, rho)


def test_different_relations_keep_a_doubtful_pair_apart():
    coreference = np.array([[9, -0.1, -9], [-0.1, 9, -9], [-9, -9, 9]])
    margins = np.full((3, 3, 4), -1.0)
    assert groups(cluster_mentions(coreference, margins, Decoding())) == [[0, 1], [2]]
    margins[0, 2] = 1
    assert groups(cluster_mentions(coreference, margins, Decoding())) == [[0], [1], [2]]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("aggregation", ["vote", "mean"])
def test_a_score_passes_a_threshold_exactly_when_the_formula_does(seed, aggregation):
    random = np.random.default_rng(seed)
    clusters = random.permutation(np.concatenate([np.arange(4), random.integers(0, 4, 6)]))
    margins = random.normal(0, 2, (10, 10, 3))
    triples, scores = score_relations(margins, clusters, aggregation, lowest=-1)
    for threshold in (-1, 0, 0.7):
        expected = set()
        for head, tail, relation in product(range(4), range(4), range(3)):
            cells = margins[clusters == head][:, clusters == tail][..., relation]
            votes = (cells > threshold).sum() > cells.size / 2
            if head != tail and (votes if aggregation == "vote" else cells.mean() > threshold):
                expected.add((head, tail, relation))
        assert set(map(tuple, triples[scores > threshold].tolist())) == expected


def test_a_score_that_is_not_a_number_is_an_error():
    with pytest.raises(ValueError, match="not a number"):
        cluster_mentions(np.array([[9, np.nan], [9, 9]]), np.zeros((2, 2, 1)), Decoding())
