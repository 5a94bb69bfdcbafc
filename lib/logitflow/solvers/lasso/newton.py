"""Proximal Newton: replace the smooth part of J by its parabola at θ, keep the kinks, and step to
the lowest point of that (Lee, Sun and Saunders)."""

from collections.abc import Iterator
from itertools import count

from logitflow.core.curvature import price
from logitflow.core.objective import FAR_MARGIN, Objective, Point
from logitflow.solvers.lasso.hessian import Hessian
from logitflow.solvers.lasso.iterate import Iterate
from logitflow.solvers.lasso.proximal import proximal_step, smooth_gradient, weights_of
from logitflow.solvers.lasso.quadratic import Whole
from logitflow.solvers.line_search import line_search

# A Hessian is kept while each step promises less than a share of the last one's fall. That share
# is this much for each pass over X that a new one would cost.
BRISK = 5e-4


def newton(objective: Objective, point: Point, hessian: Hessian | None) -> Iterator[Iterate]:
    weights, last_fall = weights_of(objective), None
    brisk = min(BRISK * price(objective, len(objective.signs)), 0.1)
    for steps in count():
        for candidate in _hessians(objective, point, hessian):
            gradient = smooth_gradient(objective, point)
            step = proximal_step(candidate.matrix, point.theta, gradient, weights)
            method = "proximal Newton" + ("" if isinstance(candidate.guide, Whole) else "-CG")
            yield Iterate(point, step, candidate, method, is_newton_step=True)
            if found := line_search(objective, point, step.change, steps):
                break
        else:
            return
        slow = last_fall is not None and step.fall > brisk * last_fall
        keep = not (slow and candidate is hessian) and found.length == 1 and not objective.precise
        hessian = candidate if keep and isinstance(candidate.guide, Whole) else None
        point, last_fall = found.point, step.fall


def _hessians(objective: Objective, point: Point, kept: Hessian | None) -> Iterator[Hessian]:
    """Each is for when the step of the one before has failed."""
    if kept:
        yield kept
    yield Hessian.at(objective, point.margins)
    if point.margins.min() < -FAR_MARGIN:  # such a row pulls on θ, but has no curvature
        yield Hessian.at(objective, point.margins.clip(-FAR_MARGIN, FAR_MARGIN))
