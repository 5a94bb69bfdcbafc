"""How Newton's method gets H⁻¹∇J. Forming H takes rows x terms² operations and a gradient only
rows x terms, so the larger X is, the more it pays to make do with less."""

from itertools import islice

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.certificate import decrement
from logitflow.core.curvature import (
    Curvature,
    Diagonal,
    Factored,
    conjugate_gradients,
    factored,
    price,
    suits_single,
    worth_factoring,
)
from logitflow.core.objective import Objective, Point, Rows
from logitflow.core.sampling import usual_sample
from logitflow.solvers.iterate import Iterate

CHEAP = 1_000_000  # rows x terms²: up to here, H costs no more than a few calls of Python
FAR_MARGIN = 15.0  # past this, a row has a millionth of the curvature that it could have
BRISK = 0.03  # a step with a good H cuts the decrement to less than this share
DRIFT = 1.1  # a change in the loss by this factor has moved the rows' weights noticeably
LOOSEST, TIGHTEST = 0.1, 1e-6  # the share of the decrement that conjugate gradients may leave
MOST_PASSES = 200  # of conjugate gradients, for one step
TROUBLED = 20  # steps after which the problem is a hard one, and shortcuts only mislead


class Exact:
    """The textbook's way: form H at every point, and factor it."""

    def __init__(self, objective: Objective, start: Iterate) -> None:
        self.objective = objective
        self.built_at: Point | None = None
        self._damped_at: Point | None = None
        self.curvature: Curvature
        if start.curvature is None:
            self.rebuild(start.point)
        else:
            self.curvature = start.curvature

    @property
    def method(self) -> str:
        return "Newton"

    def model(self, rows: Rows) -> Curvature:
        return Factored.of(self.objective, rows)

    def rebuild(self, point: Point, margins: Array | None = None) -> None:
        rows = self.objective.hessian_rows(point.margins if margins is None else margins)
        self.curvature, self.built_at = self.model(rows), point

    def solve(self, point: Point) -> Array:
        if self.built_at is not point:
            self.rebuild(point)
        return self._solve_factored(point)

    def improve(self, point: Point) -> bool:
        """The step has failed. A row far on the wrong side pulls on θ but has no curvature, so the
        step can be boundless: try, once, an H in which no row is that far out."""
        if self._damped_at is point or not point.margins.min() < -FAR_MARGIN:
            return False
        self._damped_at = point
        self.rebuild(point, point.margins.clip(-FAR_MARGIN, FAR_MARGIN))
        return True

    def _solve_factored(self, point: Point) -> Array:
        return self.curvature.unwhiten(self.curvature.whiten(point.gradient * self.objective.total))

    def _solve_iteratively(self, point: Point, rows: Rows, most: int) -> tuple[Array, int]:
        """With the true H, but only as exactly as the step deserves: far from the optimum, J is not
        the parabola that H describes. Also gives the number of passes over X."""
        objective, guide = self.objective, self.curvature
        promise = decrement(point, guide)
        enough = promise * objective.total * min(max(promise / point.cost, TIGHTEST), LOOSEST)
        steps = conjugate_gradients(objective, rows, point.gradient * objective.total, guide)
        step, passes = self._solve_factored(point), 0
        for solution, residual in islice(steps, most):
            step, passes = solution, passes + 1
            if residual.dot(residual) <= enough:
                break
        return step, passes


class Reused(Exact):
    """For a large X: H from a sample of the rows, kept while its steps are brisk. When they are
    not, it guides conjugate gradients, until those have cost as much as a new H would."""

    def __init__(self, objective: Objective, start: Iterate) -> None:
        self.sample = usual_sample(objective.design)
        self.single = suits_single(objective)
        self.steps = 0
        self.spent = 0  # passes of conjugate gradients with this H
        self.promise = np.inf  # the decrement before the last step
        super().__init__(objective, start)

    @property
    def method(self) -> str:
        return f"Newton, {'reused' if self.curvature.rows.positions is None else 'sampled'} Hessian"

    def model(self, rows: Rows) -> Curvature:
        found = factored(self.objective, rows, self.sample, self.single)
        self.single, self.spent = found.single, 0
        return found

    def solve(self, point: Point) -> Array:
        self.steps += 1
        cost = price(self.objective, self.sample)
        if self.built_at is not point:
            slow = decrement(point, self.curvature) > BRISK * self.promise
            if self.steps > TROUBLED or (slow and cost <= self.spent + 2):
                self.sample *= 2 if self.steps > 4 else 1
                self.rebuild(point)
            elif slow or self.spent:
                rows = self.objective.hessian_rows(point.margins)
                step, passes = self._solve_iteratively(point, rows, int(cost) + 1)
                self.spent += passes
                self.promise = decrement(point, self.curvature)
                return step
        self.promise = decrement(point, self.curvature)
        return self._solve_factored(point)

    def improve(self, point: Point) -> bool:
        if self.built_at is point and self.curvature.rows.positions is None:
            return super().improve(point)
        self.sample = len(point.margins) if self.built_at is point else self.sample
        self.rebuild(point)
        return True


class MatrixFree(Exact):
    """For terms too many to factor: conjugate gradients need only products with H."""

    @property
    def method(self) -> str:
        return "Newton-CG"

    def model(self, rows: Rows) -> Curvature:
        return Diagonal.of(self.objective, rows)

    def solve(self, point: Point) -> Array:
        if self.built_at is not point:
            self.rebuild(point)
        return self._solve_iteratively(point, self.curvature.rows, MOST_PASSES)[0]


def hessian_for(objective: Objective, start: Iterate) -> Exact:
    if is_cheap(objective):
        return Exact(objective, start)
    return (Reused if worth_factoring(objective) else MatrixFree)(objective, start)


def is_cheap(objective: Objective) -> bool:
    return len(objective.design) * objective.design.size**2 <= CHEAP
