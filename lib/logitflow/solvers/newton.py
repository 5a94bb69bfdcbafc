"""Newton's method:  θ ← θ - H⁻¹∇J,  with a line search for when that step is too long or short."""

from collections.abc import Iterator

from logitflow.core.objective import Objective
from logitflow.solvers.hessians import hessian_for
from logitflow.solvers.iterate import Iterate
from logitflow.solvers.line_search import line_search


def newton(objective: Objective, start: Iterate) -> Iterator[Iterate]:
    point = start.point
    hessian = hessian_for(objective, start)  # the exact H, unless X is large
    steps = 0
    while True:
        yield Iterate(point, hessian.curvature, hessian.method, hessian.memory)
        step = hessian.solve(point)  # H⁻¹∇J
        while not (found := line_search(objective, point, -step, steps)):
            if not hessian.improve(point):
                return
            step = hessian.solve(point)
        point, steps = found.point, steps + 1
