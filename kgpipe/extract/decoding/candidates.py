"""A window's decoded relations, with the features that give each its confidence and its evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgpipe.extract.decoding.clusters import best_margins, cluster_mentions, score_relations, sigmoid
from kgpipe.extract.model.config import STATUS_FACTORS, Calibration, Decoding
from kgpipe.extract.model.layout import WordSpan
from kgpipe.extract.model.tokens import Window
from kgpipe.records import ASSERTED, STATUSES, Span

_LOWEST_SCORE = -3.5
_LOWEST_SCORE_LIMIT = -10.0
_MAX_RIVAL_GAP = 5.0  # the most by which a better object for the same subject counts against a fact
MAX_EVIDENCE = 3
_EVIDENCE_PROBABILITY = 0.4  # F1 peaks where the threshold is about half of the best F1


class WindowScores(NamedTuple):
    """What a back end computes for one window."""

    mentions: list[WordSpan]
    coreference: np.ndarray  # [M, M]
    margins: np.ndarray  # [M, M, relations]
    sentence_attention: np.ndarray  # [M, M, sentences]
    status_factors: np.ndarray  # [M, M, status outputs]

    @classmethod
    def without_pairs(cls, mentions: list[WordSpan]) -> "WindowScores":
        count = len(mentions)
        return cls(mentions, np.zeros((count, count)), *np.zeros((3, count, count, 0)))


@dataclass(frozen=True)
class Candidates:
    window: Window
    mentions: list[WordSpan]
    clusters: np.ndarray  # [M]
    triples: np.ndarray  # [K, 3]: subject cluster, object cluster, relation
    confidence_features: np.ndarray  # [K, features]
    evidence_features: np.ndarray  # [K, sentences, features]
    statuses: np.ndarray  # [K, statuses], probabilities
    named: np.ndarray  # [clusters, sentences], true where one is mentioned

    @property
    def asserted(self) -> np.ndarray:
        """[K]: more likely stated or ended than denied or uncertain."""
        return self.statuses[:, : len(ASSERTED)].sum(axis=1) >= 0.5

    @property
    def spans(self) -> list[Span]:
        words = self.window.words
        return [Span(words[mention.start].start, words[mention.end - 1].end) for mention in self.mentions]


def lowest_score(calibration: Calibration, floor: float) -> float:
    """The least score of a candidate. For an overconfident model it falls towards the score of `floor`."""
    intercept, slope, *_ = calibration.confidence
    at_floor = (math.log(floor / (1 - floor)) - intercept) / slope if slope > 0 else _LOWEST_SCORE
    return min(max(at_floor, _LOWEST_SCORE_LIMIT), _LOWEST_SCORE)


def find_candidates(
    window: Window,
    scores: WindowScores,
    decoding: Decoding,
    clusters: np.ndarray | None = None,
    lowest: float = _LOWEST_SCORE,
    loadings: np.ndarray | None = None,
) -> Candidates:
    """`clusters`, where they are known, are numbered in order of first mention."""
    mentions = scores.mentions
    if clusters is None:
        clusters = cluster_mentions(scores.coreference, scores.margins, decoding)
    if len(mentions) < 2:
        empty = np.zeros((0, 0))
        return Candidates(window, mentions, clusters, np.zeros((0, 3), int), empty, empty[None], empty, empty)
    triples, score = score_relations(scores.margins, clusters, decoding.aggregation, lowest)
    best = best_margins(scores.margins, clusters)
    triples, score = _with_outvoted(triples, score, best, lowest)
    subjects, objects, relations = triples.T
    membership = (np.arange(clusters.max() + 1)[:, None] == clusters).astype(np.float32)  # [clusters, M]

    def summed(table: np.ndarray) -> np.ndarray:
        """Over each candidate's mention pairs: from [M, M, n] to [K, n]."""
        by_subject = membership @ table.reshape(len(mentions), -1)
        return (membership @ by_subject.reshape(len(membership), len(mentions), -1))[subjects, objects]

    logits = np.zeros((len(triples), len(STATUSES)))  # against "stated"
    if loadings is None:
        logits[:, 1:] = -np.inf
    else:
        related = sigmoid(scores.margins.max(axis=2, keepdims=True))
        factors = summed(related * scores.status_factors) / (summed(related) + 1e-12)
        logits[:, 1:] = np.einsum("ksf,kf->ks", factors.reshape(-1, *STATUS_FACTORS), loadings[relations])
    statuses = np.exp(logits - logits.max(axis=1, keepdims=True))
    statuses /= statuses.sum(axis=1, keepdims=True)

    attention = summed(scores.sentence_attention)
    attention /= attention.sum(axis=1, keepdims=True) + 1e-12
    named = np.zeros((len(membership), len(window.sentences)), bool)
    named[clusters, window.word_sentences[[mention.start for mention in mentions]]] = True
    introduced = named & (named.cumsum(axis=1) == 1)
    together = named[subjects] & named[objects]
    apart = together.sum(axis=1, keepdims=True) == 0
    evidence = np.stack(
        [
            attention / (attention.max(axis=1, keepdims=True) + 1e-12),
            np.sqrt(attention),
            named[subjects],
            named[objects],
            together,
            introduced[subjects],
            introduced[objects],
            introduced[subjects] & apart,
            introduced[objects] & apart,
        ],
        axis=-1,
    )

    certainty = np.log((membership * [mention.probability for mention in mentions]).max(axis=1) + 1e-3)
    own_best = best[subjects, objects, relations]
    asserted = statuses[:, : len(ASSERTED)].sum(axis=1)
    confidence = np.stack(
        [
            score,
            np.maximum(score, 0),
            certainty[subjects],
            certainty[objects],
            np.log(np.maximum(asserted, 1 - asserted)),
            own_best - score,
            apart[:, 0],
            np.minimum(best.max(axis=1)[subjects, relations] - own_best, _MAX_RIVAL_GAP),
        ],
        axis=-1,
    )
    return Candidates(window, mentions, clusters, triples, confidence, evidence, statuses, named)


def _with_outvoted(
    triples: np.ndarray, scores: np.ndarray, best: np.ndarray, lowest: float
) -> tuple[np.ndarray, np.ndarray]:
    """Adds the triples that lose the vote but have a mention pair with a positive margin.

    In news, a country's other mentions would outvote that pair. These triples score below `lowest`, so only
    a confidence that weighs the best pair can keep them.
    """
    table = np.where(best > 0, lowest - 0.5, -np.inf)
    table[tuple(triples.T)] = scores
    table[np.diag_indices(len(table))] = -np.inf
    triples = np.argwhere(table > -np.inf)
    return triples, table[tuple(triples.T)]


def logistic(features: np.ndarray, weights: Sequence[float]) -> np.ndarray:
    """Features beyond the weights are ignored, so that a stored model still works when one is added."""
    return sigmoid(weights[0] + features[..., : len(weights) - 1] @ np.array(weights[1:]))


def choose_evidence(probabilities: np.ndarray, naming: Sequence[np.ndarray]) -> np.ndarray:
    """For each relation its likeliest sentence, one that names each end, and others that are likely.

    All arrays are [K, sentences]. `naming` has one for each end, true where it is mentioned.
    """
    rows = np.arange(len(probabilities))
    chosen = np.zeros(probabilities.shape, bool)
    chosen[rows, probabilities.argmax(axis=1)] = True
    for named in naming:
        chosen[rows, np.where(named, probabilities, -1).argmax(axis=1)] |= ~(chosen & named).any(axis=1)
    ranks = np.argsort(np.argsort(-(probabilities + chosen), axis=1, kind="stable"), axis=1)
    return chosen | ((ranks < MAX_EVIDENCE) & (probabilities >= _EVIDENCE_PROBABILITY))
