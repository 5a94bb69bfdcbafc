"""From θ to scores, probabilities and classes."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from logitflow.core import arrays
from logitflow.core.arrays import Array
from logitflow.core.blocks import Dense
from logitflow.core.design import Design, as_design
from logitflow.core.sigmoid import sigmoid
from logitflow.errors import InputError
from logitflow.runtime import parallel_map


def scores(theta: Array, X: Array | Design, positions: Array | None = None) -> Array:
    """The log-odds θ₀ + x·θ₁..ₚ of each row, or of the rows at `positions`."""
    design = as_design(X)
    coefficients = design.before(theta)
    result = np.zeros(len(design if positions is None else positions))

    def score(rows: slice) -> None:
        for whole, span in zip(design.blocks, design.spans, strict=True):
            block = whole[rows if positions is None else positions[rows]]
            if isinstance(block, Dense):
                # Unlike BLAS, einsum gives equal rows equal bits wherever they stand: ties stay.
                values = np.ascontiguousarray(block.values)
                result[rows] += np.einsum("ij,j->i", values, coefficients[span])
            else:
                result[rows] += block.times(coefficients[span])

    parallel_map(score, design.parts(len(result)))
    result += coefficients[0]
    return result


def predict_proba(theta: ArrayLike, X: ArrayLike, offset: ArrayLike | None = None) -> Array:
    """The probability that each row is positive."""
    design = as_design(X)
    log_odds = scores(arrays.as_theta(theta, design.size - 1), design)
    if not np.isfinite(log_odds).all():
        design.require_finite()
    if offset is not None:
        log_odds += arrays.as_offset(offset, len(design))
    return sigmoid(log_odds)


def predict(
    theta: ArrayLike, X: ArrayLike, threshold: float = 0.5, offset: ArrayLike | None = None
) -> Array:
    """1 where the probability is at least `threshold`, else 0."""
    if not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise InputError(f"threshold must be between 0 and 1, but is {threshold}")
    return (predict_proba(theta, X, offset) >= threshold).astype(int)


def accuracy(y: ArrayLike, predicted: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The fraction of rows predicted correctly."""
    truth = arrays.as_labels(y, None)
    if not len(truth):
        raise InputError("y has no rows")
    correct = truth == arrays.as_labels(predicted, len(truth), "predicted")
    return float(np.average(correct, weights=arrays.as_weights(weights, len(truth))))
