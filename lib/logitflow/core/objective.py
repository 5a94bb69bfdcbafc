"""The cost, its gradient and its Hessian. Nothing here knows a solver.

With h = σ(Xθ), as the course writes them (X has its column of ones, and the sum spares θ₀):

    J(θ)  = (1/m) Σ [-y log h - (1 - y) log(1 - h)]  +  λ/(2m) Σ θⱼ²
    ∇J(θ) = (1/m) Xᵀ(h - y)                          +  λ/m θ
    H(θ)  = (1/m) Xᵀ diag(h (1 - h)) X               +  λ/m I

Computed like that, h rounds to 0 or 1 and the logarithms fail. So let s = ±1 be a row's class, and
t = s Xθ its margin, which is positive on its own side of the boundary. Since 1 - σ(z) = σ(-z):

    -y log h - (1 - y) log(1 - h) = log(1 + e⁻ᵗ)      h - y = -s σ(-t)      h (1 - h) = σ(t) σ(-t)

None of these subtracts nearly equal numbers. A weight counts a row that many times, and an offset
is added to its Xθ.

With α = `l1_ratio`, the penalty is (λ/m) Σ [(1 - α) θⱼ²/2 + α |θⱼ|]. That has a kink wherever a θⱼ
is 0, and there "the gradient" means the subgradient nearest to 0.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from logitflow.core import arrays
from logitflow.core.arrays import Array
from logitflow.runtime import parallel_map, slices

if TYPE_CHECKING:  # these load SciPy, which the metrics of `predict` do without
    from logitflow.core.blocks import Index
    from logitflow.core.design import Design

LARGEST_EXPONENT = 700.0  # e⁻ᵗ overflows soon after, but the loss is then -t to the last digit
FAR_MARGIN = 15.0  # past this, a row has a millionth of the curvature that it could have


def loss_and_miss(margins: Array) -> tuple[Array, Array]:
    """Each row's loss log(1 + e⁻ᵗ), and σ(-t): the probability that it gives the wrong class."""
    odds = np.negative(margins)
    overflows = len(odds) and not np.maximum.reduce(odds) < LARGEST_EXPONENT
    np.exp(odds.clip(max=LARGEST_EXPONENT) if overflows else odds, out=odds)
    loss = np.log1p(odds)
    odds /= 1.0 + odds
    return np.maximum(loss, -margins) if overflows else loss, odds


def variance(margins: Array) -> Array:
    """h (1 - h)."""
    tail = np.exp(-np.abs(margins))
    tail /= np.square(1.0 + tail)
    return tail


def shrunk(values: Array, amount: Array | float) -> Array:
    """Each value moved towards 0 by `amount`, but not past it: the soft threshold."""
    return values - np.minimum(np.maximum(values, -amount), amount)


class Point(NamedTuple):
    """The objective at one θ. The `loss` parts leave out the penalty."""

    theta: Array
    margins: Array
    loss: float
    loss_gradient: Array
    cost: float
    gradient: Array


class Rows(NamedTuple):
    """Rows by position (None for all), and the weight of each in a Hessian."""

    positions: Array | None
    weights: Array

    def at(self, part: slice) -> "Index":
        return part if self.positions is None else self.positions[part]


@dataclass(frozen=True, slots=True)
class Objective:
    design: "Design"
    signs: Array  # s; solvers/far_rows.py shrinks some
    weights: Array | None
    total: float  # m, the sum of the weights
    lam: float
    offset: Array | None = None
    precise: bool = False  # pay for products that survive cancellation
    l1_ratio: float = 0.0

    @classmethod
    def of(
        cls,
        design: "Design",
        positive: Array,
        weights: Array | None = None,
        lam: float = 0.0,
        offset: Array | None = None,
        l1_ratio: float = 0.0,
    ) -> "Objective":
        signs = positive * 2.0
        signs -= 1.0
        total = float(len(design) if weights is None else weights.sum())
        return cls(design, signs, weights, total, lam, offset, l1_ratio=l1_ratio)

    @property
    def l1(self) -> float:
        """λα, the weight of Σ |θⱼ|."""
        return self.lam * self.l1_ratio

    @property
    def l2(self) -> float:
        """λ (1 - α), the weight of Σ θⱼ²/2."""
        return self.lam * (1 - self.l1_ratio)

    def evaluate(self, theta: Array) -> Point:
        """J and ∇J, in one pass over X."""
        margins = np.empty(len(self.signs))

        def errors_and_loss(rows: slice, scores: Array) -> tuple[Array, float]:
            if self.offset is not None:
                scores += self.offset[rows]
            signs = self.signs[rows]
            loss, miss = loss_and_miss(np.multiply(scores, signs, out=margins[rows]))
            miss *= signs  # y - h
            return self.weighted(miss, rows), float(np.add.reduce(self.weighted(loss, rows)))

        sums, loss = self.design.sweep(theta, errors_and_loss, None, self.precise)
        return self.penalised(theta, margins, loss / self.total, sums / -self.total)

    def penalised(self, theta: Array, margins: Array, loss: float, loss_gradient: Array) -> Point:
        if not self.lam:
            return Point(theta, margins, loss, loss_gradient, loss, loss_gradient)
        gradient = self.penalty(theta / self.total)
        cost = loss + 0.5 * float(gradient.dot(theta))
        gradient += loss_gradient
        if self.l1_ratio:
            pull, slopes, rest = self.l1 / self.total, theta[1:], gradient[1:]
            cost += pull * float(np.add.reduce(np.abs(slopes)))
            gradient[1:] = np.where(slopes, rest + np.copysign(pull, slopes), shrunk(rest, pull))
        return Point(theta, margins, loss, loss_gradient, cost, gradient)

    def penalty(self, vector: Array) -> Array:
        """λ (1 - α) times a vector, but 0 for the intercept."""
        product = vector * self.l2
        product[0] = 0.0
        return product

    def hessian_rows(self, margins: Array) -> Rows:
        """Every row with its h (1 - h)."""
        if len(margins) <= arrays.RUN:
            return Rows(None, self.weighted(variance(margins)))
        weights = np.empty(len(margins))

        def fill(rows: slice) -> None:
            weights[rows] = self.weighted(variance(margins[rows]), rows)

        parallel_map(fill, slices(len(margins), arrays.RUN))
        return Rows(None, weights)

    def roots(self, rows: Rows) -> Array:
        """The factors that turn these rows of X into A, with AᵀA = Xᵀ diag(h (1 - h)) X."""
        return np.sqrt(rows.weights) * self.signs[rows.at(slice(None))]

    def loss_hessian(self, rows: Rows, single: bool = False) -> Array:
        """Xᵀ diag(h (1 - h)) X: m H without the penalty."""
        from logitflow.core.gram import gram

        return gram(self.design, self.roots(rows), rows.positions, single)

    def hessian_times(self, rows: Rows, vector: Array) -> Array:
        """m H v, in one pass and without forming H."""

        def scaled(part: slice, scores: Array) -> tuple[Array, float]:
            signs = self.signs[rows.at(part)]
            for factor in (signs, rows.weights[part], signs):
                scores *= factor
            return scores, 0.0

        sums = self.design.sweep(vector, scaled, rows.positions, self.precise)[0]
        return sums + self.penalty(vector)

    def origin(self) -> Point:
        """The point θ = 0, where every h is ½. Its gradient sums every cell of X, which checks them
        for free."""
        theta = np.zeros(self.design.size)
        with np.errstate(invalid="ignore", over="ignore"):
            gradient = self.design.transposed_times(self.weighted(self.signs)) / (-2 * self.total)
            if not gradient.dot(gradient) < arrays.SUSPICIOUS_SQUARE:
                self.design.require_finite()
        if self.offset is not None:
            return self.evaluate(theta)
        counted = self.total if self.weights is None else float(self.weights.sum())
        loss = math.log(2) * (counted / self.total)
        return self.penalised(theta, np.zeros(len(self.signs)), loss, gradient)

    def residuals(self, margins: Array) -> Array:
        """Each row's y - h, times its weight."""
        return self.weighted(loss_and_miss(margins)[1] * self.signs)

    def row_weights(self) -> Array:
        """The weights, written out even where all are 1."""
        return self.weighted(np.ones(len(self.signs)))

    def counted(self) -> Array:
        """Which rows take part: those with a weight above 0."""
        return np.ones(len(self.signs), bool) if self.weights is None else self.weights > 0

    def weighted(self, values: Array, rows: "Index" = slice(None)) -> Array:
        return values if self.weights is None else values * self.weights[rows]
