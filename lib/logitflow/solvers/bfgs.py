"""BFGS:  θ ← θ - B∇J,  where B stands in for H⁻¹ and is learned from the gradients alone.

After a step s that changed the gradient by y, with ρ = 1 / yᵀs (Nocedal and Wright, 6.17):

    B ← (I - ρ s yᵀ) B (I - ρ y sᵀ) + ρ s sᵀ

B starts as the identity, which suits only columns that are uncorrelated and of one scale. So the
steps are taken in coordinates in which they are, fixed once from X and λ.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas

from logitflow.core.arrays import Array
from logitflow.core.curvature import Curvature, Diagonal, factored, suits_single, worth_factoring
from logitflow.core.objective import FAR_MARGIN, Objective
from logitflow.core.sampling import usual_sample
from logitflow.solvers.iterate import Iterate
from logitflow.solvers.line_search import line_search

WIDE = 400  # terms, past which B as a matrix costs more than its last steps do
MEMORY = 30  # the steps that are kept then
FLAT = 1e-290  # yᵀs is positive for a convex J, so a value below this is rounding or underflow
# Real tables take a few dozen steps. A fit that takes more than this, or whose loss has fallen by
# this factor, rests on a few extreme rows that X as a whole says little about.
PATIENCE, COLLAPSE = 100, 1e-4
PATIENCE_WHEN_LOST, COLLAPSE_WHEN_LOST = 3, 0.25


def bfgs(objective: Objective, start: Iterate) -> Iterator[Iterate]:
    point, lost = start.point, start.lost
    coordinates = start.curvature or _coordinates(objective, point.margins if lost else None)
    inverse = start.memory or _identity(objective)
    gradient = coordinates.whiten(point.gradient * objective.total)
    steps, age, loss_then = 0, 0, point.loss
    while True:
        method = inverse.name + (", coordinates changed" if lost else " in fixed coordinates")
        yield Iterate(point, coordinates, method, inverse, lost)
        while True:
            step = -inverse.times(gradient)
            found = None
            if not _is_lost(lost, age, point.loss, loss_then):
                found = line_search(objective, point, coordinates.unwhiten(step), steps)
            if found:
                break
            if lost and not age:
                return
            coordinates, inverse = _coordinates(objective, point.margins), _identity(objective)
            gradient = coordinates.whiten(point.gradient * objective.total)
            lost, age, loss_then = True, 0, point.loss
        point, steps, age = found.point, steps + 1, age + 1
        previous, gradient = gradient, coordinates.whiten(point.gradient * objective.total)
        inverse.update(step * found.length, gradient - previous)


def _is_lost(before: bool, steps: int, loss: float, loss_then: float) -> bool:
    if before:
        return steps >= PATIENCE_WHEN_LOST or loss < COLLAPSE_WHEN_LOST * loss_then
    return steps >= PATIENCE or loss < COLLAPSE * loss_then


def _coordinates(objective: Objective, margins: Array | None) -> Curvature:
    """From XᵀX/4 + λI. Only a lost fit passes its `margins`, to weight the rows as they now are."""
    rows = objective.hessian_rows(
        np.zeros(len(objective.signs)) if margins is None else margins.clip(-FAR_MARGIN)
    )
    if not worth_factoring(objective):
        return Diagonal.of(objective, rows)
    sample = usual_sample(objective.design) if margins is None else len(margins)
    return factored(objective, rows, sample, suits_single(objective))


class Matrix:
    """B itself."""

    name = "BFGS"

    def __init__(self, size: int) -> None:
        self.matrix = np.eye(size, order="F")  # only the upper triangle is kept current

    def times(self, vector: Array) -> Array:
        return blas.dsymv(1.0, self.matrix, vector)

    def update(self, s: Array, y: Array) -> None:
        if not (ys := y.dot(s)) > FLAT:
            return
        By = self.times(y)
        yBy = y.dot(By)
        if (
            0 < yBy < ys
        ):  # the update is quick to shrink a B that is too large, but slow to grow one
            self.matrix *= ys / yBy
            By, yBy = By * (ys / yBy), ys
        # The formula above, multiplied out, is B + ρ (s uᵀ + u sᵀ).
        u = s * (0.5 + 0.5 * yBy / ys) - By
        self.matrix = blas.dsyr2(1 / ys, s, u, a=self.matrix, overwrite_a=True)


class LastSteps:
    """B as its last updates, applied by the two-loop recursion (Nocedal and Wright, 7.4)."""

    name = "L-BFGS"

    def __init__(self) -> None:
        self.steps: deque[tuple[Array, Array, float]] = deque(maxlen=MEMORY)
        self.scale = 1.0  # of the identity that the updates start from

    def times(self, vector: Array) -> Array:
        result, shares = vector.copy(), []
        for s, y, rho in reversed(self.steps):
            shares.append(rho * s.dot(result))
            result = blas.daxpy(y, result, a=-shares[-1])
        result *= self.scale
        for s, y, rho in self.steps:
            result = blas.daxpy(s, result, a=shares.pop() - rho * y.dot(result))
        return result

    def update(self, s: Array, y: Array) -> None:
        if (ys := y.dot(s)) > FLAT:
            self.steps.append((s, y, 1 / ys))
            self.scale = ys / y.dot(y)


def _identity(objective: Objective) -> Matrix | LastSteps:
    size = objective.design.size
    return Matrix(size) if size <= WIDE else LastSteps()
