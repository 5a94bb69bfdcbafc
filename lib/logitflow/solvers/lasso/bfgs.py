"""Bounded BFGS. Each step keeps to one orthant, in which J has no kink: a term keeps its sign, and
one at 0 may only go downhill. It goes to the lowest point there of a parabola whose B is learned
from the gradients alone. After a step s that changed the gradient by y (Nocedal and Wright, 6.19):

    B ← B - B s sᵀB / sᵀB s + y yᵀ / yᵀs

As for ridge, B starts from XᵀX/4, so that the columns' units and correlations do not matter.
"""

from collections.abc import Iterator

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.objective import FAR_MARGIN, Objective, Point
from logitflow.solvers.lasso.hessian import Hessian
from logitflow.solvers.lasso.iterate import Iterate
from logitflow.solvers.lasso.proximal import proximal_step, smooth_gradient, weights_of
from logitflow.solvers.lasso.quadratic import ByProducts, Quadratic, Whole
from logitflow.solvers.line_search import line_search

MEMORY = 30  # steps, after which B starts again from the rows' present weights
PRECISE_MEMORY = 3  # likewise, in a fit that has proved hard
FLAT = 1e-290  # yᵀs is positive for a convex J, so a value below this is rounding or underflow
CLOSELY = 1e-6  # the share of the squared error that a solution with B may leave


def bfgs(objective: Objective, point: Point, start: Hessian | None) -> Iterator[Iterate]:
    weights, steps = weights_of(objective), 0
    start = start or Hessian.at(objective, np.zeros(len(point.margins)))
    gradient, restarted = smooth_gradient(objective, point), False
    while True:
        B = Learned(start.guide)
        method = "bounded BFGS" + ", restarted" * restarted
        for age in range(PRECISE_MEMORY if objective.precise else MEMORY):
            orthant = np.sign(np.where(point.theta, point.theta, -point.gradient))
            step = proximal_step(B.matrix(), point.theta, gradient, weights, orthant)
            yield Iterate(point, step, start, method, is_newton_step=False)
            if not (found := line_search(objective, point, step.change, steps)):
                if restarted and not age:
                    return
                break
            point, steps = found.point, steps + 1
            previous, gradient = gradient, smooth_gradient(objective, point)
            B.update(step.change * found.length, gradient - previous)
        start, restarted = Hessian.at(objective, point.margins.clip(-FAR_MARGIN)), True


class Learned:
    """B, as a multiple of its start and the terms that the updates have added."""

    def __init__(self, start: Quadratic) -> None:
        self.start, self.scale = start, 1.0
        self.vectors, self.factors = np.empty((0, len(start.lengths))), np.empty(0)

    def matrix(self) -> Quadratic:
        start = self.start
        if not isinstance(start, Whole) or start.root is not None:  # too large or fine to write out
            return ByProducts(self.times, start, CLOSELY)
        added = (self.vectors.T * self.factors).dot(self.vectors)
        return Whole(self.scale * start.gram + added, self.scale * start.ridge)

    def times(self, vector: Array) -> Array:
        added = (self.factors * self.vectors.dot(vector)).dot(self.vectors)
        return self.scale * self.start.times(vector) + added

    def update(self, s: Array, y: Array) -> None:
        Bs = self.times(s)
        if not ((ys := y.dot(s)) > FLAT and (sBs := s.dot(Bs)) > FLAT):
            return
        shrink = min(ys / sBs, 1.0)  # the update is quick to grow B, but slow to shrink it
        self.scale *= shrink
        self.vectors = np.vstack([self.vectors, Bs, y])
        self.factors = np.r_[self.factors * shrink, -shrink / sBs, 1 / ys]
