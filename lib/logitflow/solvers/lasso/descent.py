"""Run a lasso solver until the duality gap is small enough, with more digits if that takes them."""

import math
from dataclasses import replace
from typing import NamedTuple

from scipy.linalg import blas

from logitflow.core.certificate import cancellation_matters
from logitflow.core.objective import Objective, Point
from logitflow.runtime import tick
from logitflow.solvers import far_rows
from logitflow.solvers.lasso.duality import Dual, duality_gap
from logitflow.solvers.lasso.hessian import Hessian
from logitflow.solvers.lasso.iterate import Iterate, Solver
from logitflow.solvers.result import Status
from logitflow.solvers.solve import STAGE_TOLERANCE

CHECK_EVERY = 10  # steps between looks at the condition number
ILL_CONDITIONED = 2e5  # from here on, the damping of a Cholesky factor holds the steps back
PATIENCE = 100  # steps before more digits are tried in any case
FAILURES, PRECISE_FAILURES = 4, 40  # of the proof, without its gap so much as halving


class Ending(NamedTuple):
    status: Status
    point: Point
    dual: Dual  # proved if converged, else its gap is an estimate
    hessian: Hessian | None  # for the next λ


class Descent:
    """One fit's budget of iterations and its trace, over however many runs it takes."""

    def __init__(self, solver: Solver, max_iter: int, first: Point) -> None:
        self.solver, self.max_iter = solver, max_iter
        self.history = [(first.cost, blas.dnrm2(first.gradient))]
        self.factorisations, self.method = 0, "no steps needed"

    def solve(
        self, objective: Objective, point: Point, hessian: Hessian | None, tolerance: float
    ) -> Ending:
        ending = self.run(objective, point, hessian, tolerance)
        if ending.status == "max_iter" or (
            ending.status == "converged" and not _rounding_matters(ending, tolerance)
        ):
            return ending
        objective, theta = replace(objective, precise=True), ending.point.theta
        distance = far_rows.distances(objective)
        for number, stage in enumerate(far_rows.stages(objective, distance)):
            start = stage.evaluate(theta) if number else stage.origin()
            theta = self.run(stage, start, None, STAGE_TOLERANCE).point.theta
        soft = far_rows.hardest(objective, distance, theta)
        ending = self.run(soft, soft.evaluate(theta), None, tolerance / 2)
        gap = ending.dual.gap + far_rows.softening_gap(objective, soft, ending.point)
        point = objective.evaluate(ending.point.theta)
        lost = ending.status == "converged" and not gap <= tolerance * point.cost
        self.method += ", precise products"
        return Ending(
            "stalled" if lost else ending.status, point, ending.dual._replace(gap=gap), None
        )

    def run(
        self,
        objective: Objective,
        point: Point,
        hessian: Hessian | None,
        tolerance: float,
        prove: bool = True,
    ) -> Ending:
        """Without `precise` products, it gives up at the first sign of trouble."""
        status: Status = "stalled"
        failures, most_failures = 0, PRECISE_FAILURES if objective.precise else FAILURES
        least_gap, has_failed = math.inf, False
        for steps, last in enumerate(self.solver(objective, point, hessian)):
            if last.point is not point:
                self.history.append((last.point.cost, blas.dnrm2(last.point.gradient)))
            tick(f"iteration {len(self.history) - 1}")
            self.factorisations += last.hessian is not hessian
            point, hessian, allowed = last.point, last.hessian, tolerance * last.point.cost
            self.method = f"{last.method}, {hessian.guide.name}"
            # The gap is twice the true one at best.
            if 2.2 * last.step.fall <= allowed * objective.total:
                if not prove:
                    break
                if (dual := _proof(objective, last, allowed, has_failed)).gap <= allowed:
                    return Ending("converged", point, dual, hessian)
                failures += not dual.gap < least_gap / 2
                least_gap, has_failed = min(least_gap, dual.gap), True
            if len(self.history) > self.max_iter:
                status = "max_iter"
                break
            if failures >= most_failures or (not objective.precise and _troubled(steps, hessian)):
                break
        else:  # the solver can go no further, which may be because it has arrived
            if prove and (dual := _proof(objective, last, allowed, True)).gap <= allowed:
                return Ending("converged", point, dual, hessian)
        estimate = max(last.step.fall, 0.0) / objective.total
        return Ending(status, point, Dual(estimate, objective.residuals(point.margins)), hessian)


def _proof(objective: Objective, last: Iterate, allowed: float, afresh: bool) -> Dual:
    if last.is_newton_step and not afresh:
        return duality_gap(objective, last.point, allowed, last.hessian, last.step.change)
    return duality_gap(objective, last.point, allowed, Hessian.at(objective, last.point.margins))


def _troubled(steps: int, hessian: Hessian) -> bool:
    is_due = steps % CHECK_EVERY == CHECK_EVERY - 1
    return steps >= PATIENCE or (is_due and hessian.condition() > ILL_CONDITIONED)


def _rounding_matters(ending: Ending, tolerance: float) -> bool:
    """Could cancellation in plain products spoil the cost, or the pulls behind the proof?"""
    assert ending.hessian is not None
    lengths = ending.hessian.guide.lengths
    return cancellation_matters(ending.point, lengths / lengths[0], tolerance)
