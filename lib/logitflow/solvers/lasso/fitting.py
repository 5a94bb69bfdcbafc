"""Fit one set of rows at one λ after another, on a working set of terms that grows as needed."""

from dataclasses import replace

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.objective import Objective
from logitflow.solvers.lasso import working_set
from logitflow.solvers.lasso.bfgs import bfgs
from logitflow.solvers.lasso.descent import Descent, Ending
from logitflow.solvers.lasso.hessian import Hessian
from logitflow.solvers.lasso.iterate import Solver
from logitflow.solvers.lasso.newton import newton
from logitflow.solvers.result import FitResult, as_trace

SOLVERS: dict[str, Solver] = {"newton": newton, "bfgs": bfgs}
ROUGHLY = 1e-3  # the tolerance while a fit that has far to go is still finding its terms
FEW_ROUNDS = 10
STAGE, MOST_STAGES = 8, 12  # the factor in λ between rough fits on the way to a distant one


class LassoFitter:
    """It takes no start from outside. The lasso's optimum need not be unique, so a fold's fit could
    keep something of a start that has seen the held-out rows."""

    def __init__(self, objective: Objective, solver: str, tolerance: float, max_iter: int) -> None:
        self.whole = replace(objective, lam=0.0)
        self.solver, self.tolerance, self.max_iter = solver, tolerance, max_iter
        self._start_again()

    def _start_again(self) -> None:
        self._point = self.whole.origin()  # this and the next two are of the working set
        self._objective = self.whole
        self._hessian: Hessian | None = None
        self._terms = np.arange(self.whole.design.size)
        self._pulls = self._point.loss_gradient * -self.whole.total  # on every term

    def fit(self, lam: float) -> FitResult:
        before = self._objective.lam or np.abs(self._pulls[1:]).max(initial=0) / self.whole.l1_ratio
        is_distant = before > 2 * lam
        self._set_penalty(lam)
        descent = Descent(SOLVERS[self.solver], self.max_iter, self._point)
        design = self.whole.design
        if design.size > max(working_set.FEWEST, len(design) / 2):
            # With terms enough to fit every row, a long jump in λ lets in too many at once.
            for _ in range(MOST_STAGES):
                if (before := before / STAGE) <= lam:
                    break
                self._set_penalty(before)
                self._descend(descent, None)
            self._set_penalty(lam)
        if is_distant and len(self._terms) < design.size:
            self._descend(descent, None)
        ending = self._descend(descent, self.tolerance)
        result = self._result(descent, ending)
        if ending.status != "converged":
            self._start_again()
        return result

    def _set_penalty(self, lam: float) -> None:
        is_cold, point = not self._objective.lam, self._point
        objective = self._objective = replace(self._objective, lam=lam)
        self._point = objective.penalised(
            point.theta, point.margins, point.loss, point.loss_gradient
        )
        self._hessian = self._hessian and self._hessian.with_penalty(objective)
        if is_cold or self._is_missing_terms():
            self._choose_terms(np.flatnonzero(self._theta()))

    def _descend(self, descent: Descent, tolerance: float | None) -> Ending:
        """Until no term outside the working set would enter. With no `tolerance`, only roughly."""
        rounds = 0
        while True:
            start = self._objective, self._point, self._hessian
            if tolerance is None:
                ending = descent.run(*start, ROUGHLY, prove=False)
            else:
                ending = descent.solve(*start, tolerance)
            self._point, self._hessian = ending.point, ending.hessian
            if len(self._terms) < len(self._pulls):
                self._pulls = self.whole.design.transposed_times(ending.dual.residuals)
            if ending.status == "max_iter" or not self._is_missing_terms():
                return ending
            rounds += 1  # after a few, no term leaves, so that this comes to an end
            self._choose_terms(
                np.flatnonzero(self._theta()) if rounds < FEW_ROUNDS else self._terms
            )

    def _theta(self) -> Array:
        return np.bincount(self._terms, self._point.theta, len(self._pulls))

    def _is_missing_terms(self) -> bool:
        if len(self._terms) == len(self._pulls):
            return False
        steep = np.abs(self._pulls) > self._objective.l1
        steep[self._terms] = False
        return bool(steep.any())

    def _choose_terms(self, keep: Array) -> None:
        theta, held = self._theta(), np.zeros(len(self._pulls), bool)
        held[0] = held[keep] = True
        terms = working_set.chosen(self._pulls, held, self._objective.l1)
        if not np.array_equal(terms, self._terms):
            design = working_set.narrowed(self.whole.design, terms)
            self._terms, self._objective = terms, replace(self._objective, design=design)
            self._point, self._hessian = self._objective.evaluate(theta[terms]), None

    def _result(self, descent: Descent, ending: Ending) -> FitResult:
        descent.history[-1] = (ending.point.cost, descent.history[-1][1])
        return FitResult(
            theta=self._theta(),
            cost=ending.point.cost,
            status=ending.status,
            gap=ending.dual.gap,
            iterations=len(descent.history) - 1,
            trace=as_trace(descent.history),
            lam=self._objective.lam,
            solver=self.solver,
            method=descent.method,
            factorisations=descent.factorisations,
        )
