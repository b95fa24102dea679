"""From the filled tables to clusters and the relations between them (section 3.4)."""

import numpy as np

from kgpipe.extract.model.config import Decoding


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)


def cluster_mentions(coreference: np.ndarray, margins: np.ndarray, decoding: Decoding) -> np.ndarray:
    """Algorithm 1. Returns each mention's cluster, numbered in order of first mention.

    D_c and D_r are both means over mention pairs, so D is plain average linkage on their weighted sum.
    """
    count = len(coreference)
    if count < 2:
        return np.zeros(count, np.int64)
    if np.isnan(coreference).any():
        raise ValueError("a coreference score is not a number")
    probability = sigmoid(coreference.astype(np.float64))
    distance = 1 - (probability + probability.T) / 2
    distance += decoding.relation_penalty * sigmoid(relation_hamming(margins > 0))
    # SciPy's linkage takes longer to check its input than the few merges of a window take here.
    np.fill_diagonal(distance, np.inf)
    sizes, firsts = [1] * count, np.arange(count)
    while True:
        left, right = divmod(int(distance.argmin()), count)  # left < right, by symmetry
        if left == right or distance[left, right] > decoding.cluster_threshold:
            return (np.cumsum(firsts == np.arange(count)) - 1)[firsts]
        merged = (sizes[left] * distance[left] + sizes[right] * distance[right]) / (
            sizes[left] + sizes[right]
        )
        distance[left] = distance[:, left] = merged
        distance[right] = distance[:, right] = np.inf
        sizes[left] += sizes[right]
        firsts[firsts == right] = left


def best_margins(margins: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The highest margin of any mention pair, for each pair of clusters: [C, C, relations]."""
    order = np.argsort(clusters, kind="stable")
    firsts = np.flatnonzero(np.diff(clusters[order], prepend=-1))
    by_subject = np.maximum.reduceat(margins[order], firsts)
    return np.maximum.reduceat(by_subject[:, order], firsts, axis=1)


def relation_hamming(labels: np.ndarray) -> np.ndarray:
    """The Hamming distance between each two mentions' rows and columns of `labels` [M, M, relations]."""
    used = labels[:, :, labels.any(axis=(0, 1))]
    vectors = np.hstack([used, used.swapaxes(0, 1)]).reshape(len(labels), -1).astype(np.float32)
    shared = (vectors @ vectors.T).astype(np.float64)
    return shared.diagonal()[:, None] + shared.diagonal() - 2 * shared


def score_relations(
    margins: np.ndarray, clusters: np.ndarray, aggregation: str, lowest: float
) -> tuple[np.ndarray, np.ndarray]:
    """(subject, object, relation) rows between different clusters that score above `lowest`, and the scores.

    A vote's score is the highest margin that more than half of the mention pairs reach. It is positive
    exactly when the paper's majority vote passes, and it lets the threshold move afterwards.
    """
    sizes = np.bincount(clusters)
    shape = (len(sizes), len(sizes), margins.shape[2])
    if aggregation == "mean":
        pooling = (np.arange(len(sizes))[:, None] == clusters) / sizes[:, None]
        means = pooling @ np.tensordot(pooling, margins, axes=1)
        keys = np.flatnonzero(means > lowest)
        scores = means.ravel()[keys]
    else:
        cells = np.flatnonzero(margins > lowest)
        heads, tails, relations = np.unravel_index(cells, margins.shape)
        votes = margins.ravel()[cells]
        ballots = np.ravel_multi_index((clusters[heads], clusters[tails], relations), shape)
        order = np.lexsort((-votes, ballots))
        keys, firsts, counts = np.unique(ballots[order], return_index=True, return_counts=True)
        subjects, objects, _ = np.unravel_index(keys, shape)
        half = sizes[subjects] * sizes[objects] // 2
        passed = counts > half
        keys, scores = keys[passed], votes[order][(firsts + half)[passed]]
    triples = np.stack(np.unravel_index(keys, shape), axis=1)
    distinct = triples[:, 0] != triples[:, 1]
    return triples[distinct], scores[distinct]
