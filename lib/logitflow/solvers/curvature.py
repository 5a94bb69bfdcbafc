"""A factored model of the Hessian, and the proof of convergence that it gives.

    M = Σ aᵢ x̃ᵢ x̃ᵢᵀ + λD = RᵀR        x̃ = s (1, x),  D = diag(0, 1, …, 1)

With every row and aᵢ = wᵢ σ(tᵢ) σ(-tᵢ), M is m times the Hessian. On tall data a sample stands in.
"""

import math
from contextlib import nullcontext

import numpy as np
from scipy.linalg import blas, lapack

from logitflow.core.arrays import BLOCK_CELLS, EPSILON, Array
from logitflow.core.objective import Point, Problem, variance
from logitflow.runtime import parallel_map, slices, tick
from logitflow.solvers.sampling import Rows

# Condition numbers of R with its columns scaled to length 1, so they ignore the columns' units.
SINGLE_LIMIT = 500  # up to here, M may be formed in single precision, which is twice as fast
CHOLESKY_LIMIT = 1e6  # forming M squares it; past this, factor the rows themselves
SUSPECT = 1e12  # past this, columns may be redundant
UNUSABLE = 1e15  # past this, R is too inexact to prove anything

_LANES = 4  # partial p x p results held at once
_TINY = float(np.finfo(float).tiny)


def _scaled_rows(problem: Problem, rows: Rows, part: slice, dtype: type = float) -> Array:
    """The rows √aᵢ x̃ᵢ, in the free columns."""
    roots = np.sqrt(rows.weights[part])
    roots *= problem.signs[rows.at(part)]
    block = rows.block(problem.X, part)
    if problem.free is not None:
        block = block[:, problem.free[1:] - 1]
    scaled = np.empty((len(roots), block.shape[1] + 1), dtype)
    scaled[:, 0] = 1.0
    scaled[:, 1:] = block
    scaled *= roots.astype(dtype, copy=False)[:, None]
    return scaled


def _lanes(rows: Rows, size: int) -> list[list[slice]]:
    parts = slices(len(rows.weights), max(BLOCK_CELLS // 2 // size, min(4 * size, 1024)))
    count = min(len(parts), _LANES if size <= 1024 else 2)
    return [parts[lane::count] for lane in range(count)]


def gram_matrix(problem: Problem, rows: Rows, single: bool = False) -> Array:
    """M without the penalty. In `single` precision it may overflow, which `Curvature` checks."""

    def product(part: slice) -> Array:
        scaled = _scaled_rows(problem, rows, part, np.float32 if single else float)
        return (scaled.T @ scaled).astype(float, copy=False)

    def lane_sum(parts: list[slice]) -> Array:
        total = product(parts[0])
        for part in parts[1:]:
            tick()
            total += product(part)
        return total

    with np.errstate(over="ignore", invalid="ignore") if single else nullcontext():
        if len(rows.weights) * problem.size <= BLOCK_CELLS // 2:
            return product(slice(None))
        total, *others = parallel_map(lane_sum, _lanes(rows, problem.size))
        for other in others:
            total += other
    return total


def _triangle(*blocks: Array) -> Array:
    return np.asarray(np.linalg.qr(np.vstack(blocks), mode="r"))


def row_triangle(problem: Problem, rows: Rows) -> Array:
    """A triangle T with TᵀT = M without the penalty, by a QR of the rows, block by block."""

    def lane_triangle(parts: list[slice]) -> Array:
        triangle = np.empty((0, len(problem.free_positions())))
        for part in parts:
            tick()
            triangle = _triangle(triangle, _scaled_rows(problem, rows, part))
        return triangle

    triangles = parallel_map(lane_triangle, _lanes(rows, problem.size))
    return triangles[0] if len(triangles) == 1 else _triangle(*triangles)


def _condition(factor: Array, lengths: Array) -> float:
    reciprocal = lapack.dtrcon(factor / lengths)[0]
    return 1 / reciprocal if reciprocal > 0 else math.inf


class Curvature:
    """M for the rows chosen at one point. Call `factorise` again when λ has changed."""

    def __init__(
        self, problem: Problem, rows: Rows, single: bool = False, gram: Array | None = None
    ) -> None:
        """`gram` is the `gram_matrix` of these rows in this precision, if it is known already."""
        self.rows = rows
        self.free = slice(None) if problem.free is None else problem.free
        self._size = problem.size
        self._gram = gram_matrix(problem, rows, single) if gram is None else gram
        diagonal = self._gram.diagonal()
        self.single = single and bool(diagonal.min() > 1e-25 and diagonal.max() < 1e35)
        if single and not self.single:
            self._gram = gram_matrix(problem, rows)
        self._triangle: Array | None = None
        self.factorise(problem)

    @property
    def factorisation(self) -> str:
        return "Cholesky" if self._triangle is None else "QR"

    def factorise(self, problem: Problem) -> None:
        matrix = self._gram.copy()
        diagonal = matrix.reshape(-1)[:: len(matrix) + 1]
        diagonal[1:] += problem.lam
        self.lengths = np.sqrt(diagonal)
        self.factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
        self.condition = math.inf if failed else _condition(self.factor, self.lengths)
        if self.single and not self.condition <= SINGLE_LIMIT:
            self.single, self._gram = False, gram_matrix(problem, self.rows)
            self.factorise(problem)
        elif not self.condition <= CHOLESKY_LIMIT:
            self._factorise_rows(problem)

    def _factorise_rows(self, problem: Problem) -> None:
        if self._triangle is None:
            self._triangle = row_triangle(problem, self.rows)
        self.lengths[self.lengths == 0] = 1.0
        ridge = np.full(len(self.lengths), math.sqrt(problem.lam))
        ridge[0] = 0.0
        # A ridge below the rows' own rounding keeps R invertible; the condition still shows it.
        ridge = np.maximum(ridge, EPSILON / 4 * self.lengths)
        self.factor = np.asfortranarray(_triangle(self._triangle, np.diag(ridge)))
        self.condition = _condition(self.factor, self.lengths)

    def whiten(self, gradient: Array) -> Array:
        """R⁻ᵀg: a gradient in the coordinates Rθ, in which M is the identity."""
        return blas.dtrsv(self.factor, gradient[self.free], trans=1)

    def unwhiten(self, step: Array) -> Array:
        """R⁻¹v: a step in those coordinates as a change of θ."""
        if len(step) == self._size:
            return blas.dtrsv(self.factor, step)
        change = np.zeros(self._size)
        change[self.free] = blas.dtrsv(self.factor, step)
        return change

    def column_sizes(self) -> Array:
        """The root mean square of each free column, over the rows that matter to the fit."""
        return np.sqrt(self._gram.diagonal() / max(self._gram[0, 0], _TINY))

    def duality_gap(self, problem: Problem, point: Point) -> float:
        """An upper bound on J(θ) - min J, or infinity where this model gives none.

        The step d = m M⁻¹g changes margin i by vᵢ. Moving each row's probability by aᵢvᵢ/wᵢ then
        cancels the gradient exactly, so if the moved values are still probabilities, they are a
        point of the dual problem. This holds for any aᵢ, however stale or few (docs/maths.md).
        """
        if self.condition > UNUSABLE:
            return math.inf
        step = self.unwhiten(self.whiten(point.gradient * problem.total))

        def divergence(part: slice) -> float:
            chosen = self.rows.at(part)
            change = self.rows.block(problem.X, part) @ step[1:] + step[0]
            change *= problem.signs[chosen]
            moved = change * self.rows.weights[part]
            room = problem.weighted(variance(point.margins[chosen]), chosen) + _TINY
            if np.count_nonzero(2 * np.abs(moved) <= room) < len(room):
                return math.inf
            return float(moved.dot(moved / room))

        rows_part = sum(
            parallel_map(
                divergence, slices(len(self.rows.weights), BLOCK_CELLS // 2 // problem.size)
            )
        )
        return (rows_part + problem.lam * float(step[1:].dot(step[1:]))) / problem.total
