"""Smaller problems with the same optimum, where λ > 0.

The optimal slopes are a combination of X's rows. So if X = L Qᵀ with orthonormal Q, the fit can be
made on L, with the same penalty. That helps where X is wide, or has twin columns.
"""

from typing import Protocol

import numpy as np
from scipy.linalg import blas, lapack, qr

from logitflow.core.arrays import EPSILON, Array
from logitflow.core.objective import Objective, Point, loss_and_miss, variance
from logitflow.runtime import parallel_map, slices

JITTER = 64 * EPSILON  # of XXᵀ's diagonal: more than its rounding
OUTWEIGHS = 1e5  # λ must be this many times the jitter
WORTH_THREADS = 100_000  # cells of X


class Reduction(Protocol):
    name: str
    reduced: Array  # L
    error: float  # the length of what rounding may have added to a column of X
    precise: bool  # is X such that its products may cancel?

    def expand(self, slopes: Array) -> Array:
        """Q φ: slopes for X from slopes for L."""

    def shrink(self, slopes: Array) -> Array:
        """Qᵀθ."""


class GramRowSpace:
    """L from a Cholesky factorisation of XXᵀ: fast, but only where λ outweighs its rounding."""

    name = "in row space"
    error = 0.0  # the jitter only makes the proof stricter
    precise = False

    def __init__(self, X: Array) -> None:
        self.X = X.astype(float, copy=False)
        halves = [self.X[:, columns] for columns in slices(X.shape[1], -(-X.shape[1] // 2))]
        gram, *others = parallel_map(
            lambda part: part @ part.T, halves if X.size > WORTH_THREADS else [self.X]
        )
        for other in others:
            gram += other
        # Centred columns or repeated rows make XXᵀ singular.
        self.jitter = JITTER * gram.diagonal().max()
        gram.reshape(-1)[:: len(X) + 1] += self.jitter
        self.upper, self.failed = lapack.dpotrf(gram.T, overwrite_a=True)
        self.reduced = self.upper.T

    def suits(self, lam: float) -> bool:
        return not self.failed and OUTWEIGHS * self.jitter < lam

    def expand(self, slopes: Array) -> Array:
        return blas.dtrsv(self.upper, slopes) @ self.X

    def shrink(self, slopes: Array) -> Array:
        return blas.dtrsv(self.upper, self.X @ slopes, trans=1)


class OrthogonalRowSpace:
    """L from a pivoted QR of Xᵀ, largest columns first, which is exact for any column units."""

    name = "in row space"
    precise = True

    def __init__(self, X: Array) -> None:
        order = np.argsort(-np.abs(X, dtype=float).max(axis=0), kind="stable")
        basis, triangle, pivots = qr(X.T[order].astype(float), mode="economic", pivoting=True)
        self.error = 4 * EPSILON * float(np.linalg.norm(X.T[order[0]].astype(float)))
        self.basis = basis[np.argsort(order)]
        self.reduced = triangle.T[np.argsort(pivots)]

    def expand(self, slopes: Array) -> Array:
        return self.basis @ slopes

    def shrink(self, slopes: Array) -> Array:
        return slopes @ self.basis


class MergedTwins:
    """k equal columns share their slope equally, and so act as one column times √k."""

    name = "twin columns merged"
    error = 0.0
    precise = True

    def __init__(self, X: Array) -> None:
        distinct, self._twin_of, copies = np.unique(
            X, axis=1, return_inverse=True, return_counts=True
        )
        self._roots = np.sqrt(copies)
        self.reduced = distinct * self._roots
        self.saves_columns = copies.max(initial=0) > 1

    def expand(self, slopes: Array) -> Array:
        return (slopes / self._roots)[self._twin_of.ravel()]

    def shrink(self, slopes: Array) -> Array:
        return np.bincount(self._twin_of.ravel(), slopes) / self._roots


def rounding_gap(objective: Objective, point: Point, proved_at: Array, error: float) -> float:
    """What a gap proved on a reduction grows by: rounding has moved the margins from where it was
    proved, and leaves a gradient that only the penalty is sure to hold in check."""
    shift = point.margins - proved_at
    nearest = np.maximum(np.abs(proved_at) - np.abs(shift), 0.0)
    moved = objective.weighted(variance(nearest)) @ shift**2
    pulls = objective.weighted(loss_and_miss(proved_at)[1])
    return float(moved + (error * np.linalg.norm(pulls)) ** 2 / objective.lam) / objective.total
