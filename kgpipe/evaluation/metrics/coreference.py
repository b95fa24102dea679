"""MUC, B³ and CEAF-φ4, as the CoNLL reference scorer defines them (Pradhan et al. 2014)."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from kgpipe.evaluation.metrics.scores import Score

Clusters = Iterable[Iterable[Hashable]]


@dataclass(frozen=True)
class CoreferenceScores:
    muc: Score = Score()
    b_cubed: Score = Score()
    ceaf: Score = Score()

    def __add__(self, other: "CoreferenceScores") -> "CoreferenceScores":
        return CoreferenceScores(self.muc + other.muc, self.b_cubed + other.b_cubed, self.ceaf + other.ceaf)

    @property
    def conll_f1(self) -> float:
        return (self.muc.f1 + self.b_cubed.f1 + self.ceaf.f1) / 3


def score_coreference(gold: Clusters, predicted: Clusters) -> CoreferenceScores:
    """A mention listed in two clusters of one side counts in the first."""
    gold_of, predicted_of = _cluster_numbers(gold), _cluster_numbers(predicted)
    gold_sizes, predicted_sizes = Counter(gold_of.values()), Counter(predicted_of.values())
    overlaps = Counter(
        (g, predicted_of[mention]) for mention, g in gold_of.items() if mention in predicted_of
    )
    links = sum(overlaps.values()) - len(overlaps)
    aligned = _best_alignment(
        {(g, p): 2 * shared / (gold_sizes[g] + predicted_sizes[p]) for (g, p), shared in overlaps.items()}
    )
    return CoreferenceScores(
        muc=Score(links, len(predicted_of) - len(predicted_sizes), links, len(gold_of) - len(gold_sizes)),
        b_cubed=Score(
            sum(shared**2 / predicted_sizes[p] for (_, p), shared in overlaps.items()),
            len(predicted_of),
            sum(shared**2 / gold_sizes[g] for (g, _), shared in overlaps.items()),
            len(gold_of),
        ),
        ceaf=Score(aligned, len(predicted_sizes), aligned, len(gold_sizes)),
    )


def _cluster_numbers(clusters: Clusters) -> dict[Hashable, int]:
    numbers: dict[Hashable, int] = {}
    for number, cluster in enumerate(clusters):
        for mention in cluster:
            numbers.setdefault(mention, number)
    return numbers


def _best_alignment(similarities: dict[tuple[int, int], float]) -> float:
    """Sparse, since a corpus has thousands of clusters and each overlaps with a few."""
    if not similarities:
        return 0.0
    costs = coo_array(([2 - value for value in similarities.values()], np.array(list(similarities)).T))
    # A spare column for each row lets it stay unmatched, at the cost of similarity 0.
    rows, columns = min_weight_full_bipartite_matching(hstack([costs, 2 * eye_array(costs.shape[0])]).tocsr())
    return sum(similarities.get(pair, 0.0) for pair in zip(rows.tolist(), columns.tolist(), strict=True))
