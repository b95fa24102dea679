"""Logistic regression that starts from prior weights, and keeps to the signs that the linker relies on."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from kgpipe.training.linking.examples import Example

_AGAINST = ("conflict:", "doubt:", "kinds:", "common_name", "generic_name", "told_apart")
_FIXED = (
    "short_is_commoner",  # it guards names in hundreds of documents, which no labelled corpus shows
    "kinds_differ:strong",  # labels part a club from its town, so a fit would part every mistyped name too
)
_FOR = ("agree:", "strong:", "weak:", "description:", "attested")


def fit_weights(examples: Sequence[Example], priors: Mapping[str, float], spread: float) -> dict[str, float]:
    """The most probable weights under a normal prior. A feature that the data never shows keeps its prior,
    and one without a prior is not used."""
    names = sorted(priors)
    column = {name: i for i, name in enumerate(names)}
    cells = [
        (row, column[name], value)
        for row, example in enumerate(examples)
        for name, value in example.features.items()
        if name in column
    ]
    rows, columns, values = zip(*cells, strict=True)
    inputs = csr_array((values, (rows, columns)), shape=(len(examples), len(names)))
    same = np.array([example.same for example in examples], dtype=float)
    counts = np.array([example.weight for example in examples])
    centre = np.array([priors[name] for name in names], dtype=float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, shift = inputs @ weights, (weights - centre) / spread
        value = counts @ (np.logaddexp(0, logits) - same * logits) + shift @ shift / 2
        return value, inputs.T @ (counts * (expit(logits) - same)) + shift / spread

    bounds: list[tuple[float | None, float | None]] = [
        (0 if name.startswith(_FOR) else None, 0 if name.startswith(_AGAINST) else None) for name in names
    ]
    for name in column.keys() & _FIXED:
        bounds[column[name]] = priors[name], priors[name]
    fitted = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(float(weight), 2) for name, weight in zip(names, fitted, strict=True)}
