"""The cost and its gradient. Nothing here knows a solver.

    J(θ) = (1/m) Σ wᵢ log(1 + exp(-tᵢ))  +  λ/(2m) Σ_{j≥1} θⱼ²

The margin tᵢ = sᵢ (θ₀ + xᵢ·θ₁..ₚ), with sᵢ = ±1 for the two classes, is positive where a row is on
its own side of the boundary. Written in margins, every formula keeps its precision on both tails.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from logitflow.core import arrays
from logitflow.core.arrays import Array
from logitflow.core.products import precise_product
from logitflow.errors import InputError
from logitflow.runtime import parallel_map, single_threaded_blas


def loss_and_miss(margins: Array) -> tuple[Array, Array]:
    """Each row's loss log(1 + exp(-t)), and σ(-t): the probability it gives the wrong class."""
    tail = np.exp(-np.abs(margins))  # at most 1, so nothing overflows
    loss = np.log1p(tail)
    loss -= np.minimum(margins, 0.0)
    miss: Array = np.maximum(tail, margins < 0.0)
    tail += 1.0
    miss /= tail
    return loss, miss


def variance(margins: Array) -> Array:
    """σ(t) σ(-t): the second derivative of a row's loss."""
    tail = np.exp(-np.abs(margins))
    tail /= np.square(1.0 + tail)
    return tail


@dataclass(slots=True)
class Point:
    """The objective at one θ. The `loss` parts leave out the penalty."""

    theta: Array
    margins: Array
    loss: float
    loss_gradient: Array
    cost: float
    gradient: Array


@dataclass(slots=True)
class Problem:
    """The data and the penalty. X has no column of ones, and is never copied or changed."""

    X: Array
    signs: Array
    weights: Array | None
    total: float  # m, the sum of the weights
    lam: float
    blocks: list[slice]
    precise: bool = False  # pay for products that survive cancellation
    free: Array | None = (
        None  # if not all: the positions in θ that may leave 0, the intercept first
    )

    rank_in_doubt: bool = False  # a term was left out that may only look redundant

    @classmethod
    def of(cls, X: Array, positive: Array, weights: Array | None, lam: float) -> "Problem":
        total = float(len(X) if weights is None else weights.sum())
        signs = positive * 2.0
        signs -= 1.0
        return cls(X, signs, weights, total, lam, arrays.row_blocks(X))

    @property
    def size(self) -> int:
        """The number of coefficients, with the intercept."""
        return int(self.X.shape[1]) + 1

    def free_positions(self) -> Array:
        return np.arange(self.size) if self.free is None else self.free

    def counted(self) -> Array:
        """Which rows take part: those with a weight above 0."""
        return np.ones(len(self.X), bool) if self.weights is None else self.weights > 0

    def weighted(self, values: Array, rows: slice | Array) -> Array:
        return values if self.weights is None else values * self.weights[rows]

    def evaluate(self, theta: Array) -> Point:
        """The cost and gradient, in one pass over X."""
        margins = np.empty(len(self.X))
        intercept, slopes = theta[0], theta[1:]

        def sums_over(rows: slice) -> Array:
            block, signs = self.X[rows].astype(float, copy=False), self.signs[rows]
            if self.precise:
                scores = precise_product(block, slopes, intercept)
            else:
                scores = block @ slopes + intercept
            loss, miss = loss_and_miss(np.multiply(scores, signs, out=margins[rows]))
            residuals = self.weighted(miss * signs, rows)  # w (y - σ(z))
            sums = np.empty(len(theta) + 1)
            sums[0] = np.add.reduce(self.weighted(loss, rows))
            if self.precise:
                sums[1] = precise_product(np.ones((1, len(block))), residuals)[0]
                sums[2:] = precise_product(block.T, residuals)
            else:
                sums[1] = np.add.reduce(residuals)
                sums[2:] = residuals @ block
            return sums

        parts = parallel_map(sums_over, self.blocks)
        sums = parts[0] if len(parts) == 1 else np.add.reduce(parts)
        return self.penalised(theta, margins, sums.item(0) / self.total, sums[1:] / -self.total)

    def penalised(self, theta: Array, margins: Array, loss: float, loss_gradient: Array) -> Point:
        """Add the penalty, which spares the intercept."""
        if not self.lam:
            return Point(theta, margins, loss, loss_gradient, loss, loss_gradient)
        gradient = theta * (self.lam / self.total)
        gradient[0] = 0.0
        cost = loss + 0.5 * float(gradient.dot(theta))
        gradient += loss_gradient
        return Point(theta, margins, loss, loss_gradient, cost, gradient)

    def origin(self) -> Point:
        """The point θ = 0, where every probability is ½. Its gradient sums every cell of X, which
        checks them for free."""
        residuals = self.weighted(self.signs, slice(None))
        with np.errstate(invalid="ignore", over="ignore"):
            sums = parallel_map(lambda rows: residuals[rows] @ self.X[rows], self.blocks)
            gradient = np.concatenate(([np.add.reduce(residuals)], np.add.reduce(sums)))
            gradient /= -2 * self.total
            if not gradient.dot(gradient) < 1e270:
                arrays.require_finite(self.X)
        counted = self.total if self.weights is None else self.weights.sum()
        loss = math.log(2) * float(counted / self.total)
        return self.penalised(np.zeros(self.size), np.zeros(len(self.X)), loss, gradient)


def checked_problem(X: ArrayLike, y: ArrayLike, lam: float, weights: ArrayLike | None) -> Problem:
    matrix = arrays.as_matrix(X)
    rows = len(matrix)
    if rows == 0:
        raise InputError("X has no rows")
    positive = arrays.as_labels(y, rows)
    return Problem.of(matrix, positive, arrays.as_weights(weights, rows), arrays.as_penalty(lam))


@single_threaded_blas
def cost_and_gradient(
    theta: ArrayLike, X: ArrayLike, y: ArrayLike, lam: float = 0.0, weights: ArrayLike | None = None
) -> tuple[float, Array]:
    """J(θ) and its gradient. `theta` has the intercept first; X has no column of ones."""
    problem = checked_problem(X, y, lam, weights)
    arrays.require_finite(problem.X)
    problem.precise = True
    point = problem.evaluate(arrays.as_theta(theta, problem.size - 1))
    return point.cost, point.gradient
