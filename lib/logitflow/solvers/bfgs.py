"""BFGS:  θ ← θ - B∇J,  where B stands in for H⁻¹ and is learned from the gradients alone.

After a step s that changed the gradient by y, with ρ = 1 / yᵀs (Nocedal and Wright, 6.17):

    B ← (I - ρ s yᵀ) B (I - ρ y sᵀ) + ρ s sᵀ

This is quick to shrink a B that is too large but slow to grow one, so B is first scaled up by
yᵀs / yᵀBy where that is above 1.

B starts as the identity, which suits only columns that are uncorrelated and of one scale. So the
steps are taken in coordinates in which they are, fixed once from X and λ.
"""

from collections import deque
from collections.abc import Iterator
from itertools import count, islice

import numpy as np
from scipy.linalg import blas

from logitflow.core.arrays import Array
from logitflow.core.curvature import Curvature, Diagonal, factored, suits_single, worth_factoring
from logitflow.core.objective import FAR_MARGIN, Objective, Point
from logitflow.core.sampling import usual_sample
from logitflow.solvers.iterate import Iterate
from logitflow.solvers.line_search import FEW_STEPS, line_search

WIDE = 400  # terms, past which B as a matrix costs more than its last steps do
MEMORY = 30  # the steps that are kept then
UNDERFLOW = 1e-290  # yᵀs is positive for a convex J, so a value below this is rounding
# Real tables take a few dozen steps. A fit that takes more than this, or whose loss has fallen by
# this factor, rests on a few extreme rows that X as a whole says little about.
LOST_AFTER, COLLAPSE = 100, 1e-4
# Such rows change their weights quickly, so new coordinates last a few steps, or until the loss has
# fallen fourfold. Diagonal ones leave more for B to learn, and so are kept while it does.
FACTORED_LAST, DIAGONAL_LAST, FALL = 3, 2 * MEMORY, 0.25


def _steps(objective: Objective, start: Iterate) -> Iterator[Iterate]:
    """BFGS itself, until a line search fails."""
    point, coordinates, inverse = start.point, start.curvature, start.memory
    assert coordinates is not None and isinstance(inverse, Matrix | LastSteps)
    gradient = coordinates.whiten(point.gradient * objective.total)
    for steps in count(FEW_STEPS if start.lost else 0):
        direction = -inverse.times(gradient)  # -B∇J
        if not (found := line_search(objective, point, coordinates.unwhiten(direction), steps)):
            return
        point, previous = found.point, gradient
        gradient = coordinates.whiten(point.gradient * objective.total)
        inverse.update(s=found.length * direction, y=gradient - previous)
        yield start._replace(point=point)


def bfgs(objective: Objective, start: Iterate) -> Iterator[Iterate]:
    """Takes those steps in one set of coordinates, unless it gets lost."""
    last = start if start.curvature else _afresh(objective, start.point, start.lost)
    yield last
    while True:
        first = last
        most, fall = LOST_AFTER, COLLAPSE
        if first.lost:
            most = DIAGONAL_LAST if isinstance(first.curvature, Diagonal) else FACTORED_LAST
            fall = FALL
        for last in islice(_steps(objective, first), most):
            yield last
            if last.point.loss < fall * first.point.loss:
                break
        if last is first and first.lost and first is not start:
            return  # not even new coordinates allow a step
        last = _afresh(objective, last.point, lost=True)


def _afresh(objective: Objective, point: Point, lost: bool) -> Iterate:
    size = objective.design.size
    inverse = Matrix(size) if size <= WIDE else LastSteps()
    method = inverse.name + (", coordinates changed" if lost else " in fixed coordinates")
    coordinates = _coordinates(objective, point.margins if lost else None)
    return Iterate(point, coordinates, method, inverse, lost)


def _coordinates(objective: Objective, margins: Array | None) -> Curvature:
    """From XᵀX/4 + λI. Only a lost fit passes its `margins`, to weight the rows as they now are."""
    rows = objective.hessian_rows(
        np.zeros(len(objective.signs)) if margins is None else margins.clip(-FAR_MARGIN)
    )
    if not worth_factoring(objective, stubborn=margins is not None):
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
        if not (ys := y.dot(s)) > UNDERFLOW:
            return
        By = self.times(y)
        yBy = y.dot(By)
        if 0 < yBy < ys:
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
        if (ys := y.dot(s)) > UNDERFLOW:
            self.steps.append((s, y, 1 / ys))
            self.scale = ys / y.dot(y)
