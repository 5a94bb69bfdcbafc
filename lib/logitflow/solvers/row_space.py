"""With more columns than rows and λ > 0, the optimal slopes are a combination of the rows.

Writing X = L Qᵀ with orthonormal Q turns the fit into one on the square L, with the same penalty.
"""

from typing import Protocol

import numpy as np
from scipy.linalg import blas, lapack, qr

from logitflow.core.arrays import EPSILON, Array
from logitflow.runtime import parallel_map, slices


class RowSpace(Protocol):
    reduced: Array  # L

    def expand(self, slopes: Array) -> Array:
        """Q φ: slopes for X from slopes for L."""

    def shrink(self, slopes: Array) -> Array:
        """Qᵀθ."""


class GramRowSpace:
    """L from a Cholesky factorisation of XXᵀ: fast, but only where λ outweighs its rounding."""

    def __init__(self, X: Array) -> None:
        self.X = X.astype(float, copy=False)
        halves = [self.X[:, columns] for columns in slices(X.shape[1], -(-X.shape[1] // 2))]
        gram, *others = parallel_map(
            lambda part: part @ part.T, halves if X.size > 1e5 else [self.X]
        )
        for other in others:
            gram += other
        # Centred columns or repeated rows make XXᵀ singular.
        self.jitter = 64 * EPSILON * gram.diagonal().max()
        gram.reshape(-1)[:: len(X) + 1] += self.jitter
        self.upper, self.failed = lapack.dpotrf(gram.T, overwrite_a=True)
        self.reduced = self.upper.T

    def suits(self, lam: float) -> bool:
        return not self.failed and self.jitter < 1e-5 * lam

    def expand(self, slopes: Array) -> Array:
        return blas.dtrsv(self.upper, slopes) @ self.X

    def shrink(self, slopes: Array) -> Array:
        return blas.dtrsv(self.upper, self.X @ slopes, trans=1)


class OrthogonalRowSpace:
    """L from a pivoted QR of Xᵀ, largest columns first, which is exact for any column units."""

    def __init__(self, X: Array) -> None:
        order = np.argsort(-np.abs(X, dtype=float).max(axis=0), kind="stable")
        basis, triangle, pivots = qr(X.T[order].astype(float), mode="economic", pivoting=True)
        self.basis = basis[np.argsort(order)]
        self.reduced = triangle.T[np.argsort(pivots)]

    def expand(self, slopes: Array) -> Array:
        return self.basis @ slopes

    def shrink(self, slopes: Array) -> Array:
        return slopes @ self.basis
