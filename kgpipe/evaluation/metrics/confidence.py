"""How well confidence tells right facts from wrong ones."""

from collections.abc import Sequence

import numpy as np

Judged = Sequence[tuple[float, bool]]  # each fact's confidence, and whether it is right

_BINS = 10


def calibration_error(judged: Judged) -> float | None:
    """The expected gap between confidence and accuracy, over ten bins of equal width."""
    if not judged:
        return None
    confidence, right = np.array(judged, float).T
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return round(float(np.abs(np.bincount(bins, confidence - right)).sum()) / len(judged), 4)


def auroc(judged: Judged) -> float | None:
    """The chance that a right fact outranks a wrong one. A tie counts half."""
    right = [confidence for confidence, is_right in judged if is_right]
    wrong = np.sort([confidence for confidence, is_right in judged if not is_right])
    if not right or not len(wrong):
        return None
    below = np.searchsorted(wrong, right, side="left") + np.searchsorted(wrong, right, side="right")
    return round(float(below.sum()) / (2 * len(right) * len(wrong)), 4)
