"""A factored model of the Hessian, and the proof of convergence that it gives.

    M = (1/m) (Σ aᵢ x̃ᵢ x̃ᵢᵀ + λD) = RᵀR        x̃ = s (1, x),  D = diag(0, 1, …, 1)

With every row and aᵢ = wᵢ σ(tᵢ) σ(-tᵢ), M is the Hessian. On tall data a sample of rows stands in.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from logitflow.core.arrays import BLOCK_CELLS, EPSILON, Array
from logitflow.core.objective import Point, Problem, variance
from logitflow.runtime import parallel_map, slices, tick

# Condition numbers of R with its columns scaled to length 1, so they ignore the columns' units.
CHOLESKY_LIMIT = 1e6  # forming M squares it; past this, factor the rows themselves
SUSPECT = 1e12  # past this, columns may be redundant
UNUSABLE = 1e15  # past this, R is too inexact to prove anything

_LANES = 8  # partial p x p results held at once
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_TINY = float(np.finfo(float).tiny)


@dataclass(slots=True)
class Rows:
    """The rows of the model: their positions (None for all) and their aᵢ."""

    positions: Array | None
    weights: Array

    def at(self, part: slice) -> slice | Array:
        return part if self.positions is None else self.positions[part]

    def parts(self, size: int) -> list[slice]:
        return slices(len(self.weights), max(BLOCK_CELLS // 4 // size, min(4 * size, 1024)))


def choose_rows(problem: Problem, point: Point, wanted: int) -> Rows:
    """About `wanted` rows, each with a chance in proportion to its weight in the Hessian."""
    count = len(problem.X)
    if 2 * wanted > count:
        return Rows(None, problem.weighted(variance(point.margins), slice(None)))
    ends = np.empty(count)

    def accumulate(rows: slice) -> float:
        np.cumsum(problem.weighted(variance(point.margins[rows]), rows), out=ends[rows])
        return float(ends[rows.stop - 1])

    runs = slices(count, 1 << 16)
    masses = parallel_map(accumulate, runs)

    def draw(index: int) -> tuple[Array, Array]:
        rows, mass = runs[index], masses[index]
        draws = math.ceil(wanted * mass / max(sum(masses), _TINY))
        # One draw from each equal share of the mass, at an offset that no row pattern follows.
        order = np.arange(draws)
        targets = (order + np.modf((order + 0.5) * _GOLDEN_RATIO)[0]) * (mass / max(draws, 1))
        hits = np.searchsorted(ends[rows][:-1], targets, side="right")
        firsts = np.flatnonzero(np.diff(hits, prepend=-1))
        return hits[firsts] + rows.start, np.diff(firsts, append=draws) * (mass / max(draws, 1))

    positions, weights = zip(*parallel_map(draw, range(len(runs))), strict=True)
    return Rows(np.concatenate(positions), np.concatenate(weights))


def _scaled_rows(problem: Problem, rows: Rows, part: slice) -> Array:
    """The rows √(aᵢ/m) x̃ᵢ, in the free columns."""
    chosen = rows.at(part)
    roots = np.sqrt(rows.weights[part] / problem.total)
    roots *= problem.signs[chosen]
    block = (
        problem.X[chosen] if problem.free is None else problem.X[chosen][:, problem.free[1:] - 1]
    )
    scaled = np.empty((len(roots), block.shape[1] + 1))
    scaled[:, 0] = roots
    np.multiply(block, roots[:, None], out=scaled[:, 1:])
    return scaled


def _lanes(rows: Rows, size: int) -> list[list[slice]]:
    parts = rows.parts(size)
    count = min(len(parts), _LANES if size <= 1024 else 2)
    return [parts[lane::count] for lane in range(count)]


def gram_matrix(problem: Problem, rows: Rows) -> Array:
    """M without the penalty."""

    def product(part: slice) -> Array:
        scaled = _scaled_rows(problem, rows, part)
        return scaled.T @ scaled

    def lane_sum(parts: list[slice]) -> Array:
        total = product(parts[0])
        for part in parts[1:]:
            tick()
            total += product(part)
        return total

    total, *others = parallel_map(lane_sum, _lanes(rows, problem.size))
    for other in others:
        total += other
    return total


def _triangle(*blocks: Array) -> Array:
    return np.linalg.qr(np.vstack(blocks), mode="r")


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

    def __init__(self, problem: Problem, rows: Rows) -> None:
        self.rows = rows
        self.free = slice(None) if problem.free is None else problem.free
        self._size = problem.size
        self._gram = gram_matrix(problem, rows)
        self._triangle: Array | None = None
        self.factorise(problem)

    @property
    def factorisation(self) -> str:
        return "Cholesky" if self._triangle is None else "QR"

    def factorise(self, problem: Problem) -> None:
        matrix = self._gram.copy()
        diagonal = matrix.reshape(-1)[:: len(matrix) + 1]
        diagonal[1:] += problem.lam / problem.total
        self.lengths = np.sqrt(diagonal)
        self.factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
        self.condition = math.inf if failed else _condition(self.factor, self.lengths)
        if not self.condition <= CHOLESKY_LIMIT:
            self._factorise_rows(problem)

    def _factorise_rows(self, problem: Problem) -> None:
        if self._triangle is None:
            self._triangle = row_triangle(problem, self.rows)
        self.lengths[self.lengths == 0] = 1.0
        ridge = np.full(len(self.lengths), math.sqrt(problem.lam / problem.total))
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
        change = np.zeros(self._size)
        change[self.free] = blas.dtrsv(self.factor, step)
        return change

    def column_sizes(self) -> Array:
        """The root mean square of each free column, over the rows that matter to the fit."""
        return np.sqrt(self._gram.diagonal() / max(self._gram[0, 0], _TINY))

    def duality_gap(self, problem: Problem, point: Point) -> float:
        """An upper bound on J(θ) - min J, or infinity where this model gives none.

        The step d = M⁻¹g changes margin i by vᵢ. Moving each row's probability by aᵢvᵢ/wᵢ then
        cancels the gradient exactly, so if the moved values are still probabilities, they are a
        point of the dual problem. This holds for any aᵢ, however stale or few (docs/maths.md).
        """
        if self.condition > UNUSABLE:
            return math.inf
        step = self.unwhiten(self.whiten(point.gradient))

        def divergence(part: slice) -> float:
            chosen = self.rows.at(part)
            change = (problem.X[chosen] @ step[1:] + step[0]) * problem.signs[chosen]
            moved = change * self.rows.weights[part]
            room = problem.weighted(variance(point.margins[chosen]), chosen) + _TINY
            if np.count_nonzero(2 * np.abs(moved) <= room) < len(room):
                return math.inf
            return float(moved.dot(moved / room))

        rows_part = sum(parallel_map(divergence, self.rows.parts(problem.size)))
        return (rows_part + problem.lam * float(step[1:].dot(step[1:]))) / problem.total
