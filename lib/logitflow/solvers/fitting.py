"""Fit one set of rows at one λ after another, each from what the last has learned."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from logitflow.core import arrays
from logitflow.core.arrays import Array
from logitflow.core.objective import Point, Problem, loss_and_miss, variance
from logitflow.solvers import starts
from logitflow.solvers.descent import Descent
from logitflow.solvers.directions import SOLVERS
from logitflow.solvers.reductions import GramRowSpace, MergedTwins, OrthogonalRowSpace, Reduction
from logitflow.solvers.result import FitResult, as_trace
from logitflow.solvers.solve import solve
from logitflow.solvers.starts import Start

MOST_DIRECT_COLUMNS = 2_000  # for a wide X whose row space has not given a proof
PATH_MEMORY = 6  # earlier fits that the next one's start is mixed from


class Fitter:
    def __init__(
        self, problem: Problem, solver: str, tolerance: float, max_iter: int, explain: bool = True
    ) -> None:
        self.problem = problem
        self.solver = solver
        self.tolerance = tolerance
        self.max_iter = max_iter
        self.explain = explain
        self.margins = np.empty(0)  # of the last fit
        self._last: Descent | None = None
        self._solved: deque[starts.Solved] = deque(maxlen=min(PATH_MEMORY, problem.size))
        self._reduced: dict[Reduction, Fitter] = {}

    def fit(self, lam: float, start: Start | None = None) -> FitResult:
        results = []
        for result in self._attempts(lam, start):
            if result.status in ("converged", "separated"):
                return result
            results.append(result)
        return min(results, key=lambda result: result.cost)

    def _attempts(self, lam: float, start: Start | None) -> Iterator[FitResult]:
        """The ways to fit, fastest first."""
        X = self.problem.X
        wide = lam > 0 and X.shape[1] > len(X)
        if wide:
            if self._gram_space.suits(lam):
                yield self._fit_reduced(self._gram_space, lam, start)
            yield self._fit_reduced(self._orthogonal_space, lam, start)
            if X.shape[1] > MOST_DIRECT_COLUMNS:
                return
        warm = start is not None or self._last is not None
        result = self._fit_directly(lam, start)
        if warm and result.status != "converged":
            # Only a unique optimum is sure to have forgotten its start, which for a fold is a fit
            # that has seen the held-out rows.
            result = self._fit_directly(lam, None)
        yield result
        if lam > 0 and result.status == "stalled" and self._twins.reduced.shape != X.shape:
            yield self._fit_reduced(self._twins, lam, None)

    def _fit_directly(self, lam: float, start: Start | None) -> FitResult:
        descent = self._begin(replace(self.problem, lam=lam), start)
        verdict = solve(descent, self.tolerance, self.explain)
        problem, directions, point = descent.problem, descent.directions, descent.point
        self._last = descent if verdict.status == "converged" and not problem.precise else None
        self.margins = point.margins
        descent.history[-1] = (point.cost, descent.history[-1][1])
        method = directions.describe()
        if directions.builds or directions.built_at:
            method += f", {directions.curvature.factorisation}"
        return FitResult(
            theta=point.theta + 0.0,  # a copy, and without negative zeros
            cost=point.cost,
            status=verdict.status,
            gap=descent.gap,
            iterations=descent.iterations,
            trace=as_trace(descent.history),
            lam=lam,
            solver=self.solver,
            method=method + (", precise products" if problem.precise else ""),
            factorisations=directions.builds,
            separation=verdict.separation,
            separating_terms=verdict.separating_terms,
            redundant_terms=_redundant_terms(problem),
        )

    def _begin(self, problem: Problem, start: Start | None) -> Descent:
        kind, last = SOLVERS[self.solver], self._last
        if last is None:
            self._solved.clear()
            if start and (point := problem.evaluate(start.theta)).cost < math.log(2):  # beats θ = 0
                directions = kind(problem)
                directions.rebuild(problem, point, start.gram)
                return Descent(problem, point, directions, self.max_iter)
            descent = Descent(problem, problem.origin(), kind(problem), self.max_iter)
            descent.try_guess(starts.from_miniature(problem, kind))
            return descent
        point, directions = last.point, last.directions
        self._solved.append(starts.Solved(point.theta, point.loss_gradient))
        point = problem.penalised(point.theta, point.margins, point.loss, point.loss_gradient)
        directions.change_penalty(problem)
        descent = Descent(problem, point, directions, self.max_iter)
        whitened = directions.curvature.whiten(point.gradient)
        if whitened.dot(whitened) * problem.total * descent.slack > self.tolerance * point.cost:
            descent.try_guess(
                starts.from_other_penalties(problem, directions.curvature, self._solved)
            )
        return descent

    @cached_property
    def _gram_space(self) -> GramRowSpace:
        self.problem.origin()  # checks X
        return GramRowSpace(self.problem.X)

    @cached_property
    def _orthogonal_space(self) -> OrthogonalRowSpace:
        return OrthogonalRowSpace(self.problem.X)

    @cached_property
    def _twins(self) -> MergedTwins:
        return MergedTwins(self.problem.X)

    def _fit_reduced(self, reduction: Reduction, lam: float, start: Start | None) -> FitResult:
        if reduction not in self._reduced:
            X = reduction.reduced
            small = replace(self.problem, X=X, blocks=arrays.row_blocks(X))
            self._reduced[reduction] = Fitter(small, self.solver, self.tolerance / 4, self.max_iter)
        fitter = self._reduced[reduction]
        if start:
            start = Start(np.r_[start.theta[0], reduction.shrink(start.theta[1:])])
        result = fitter._fit_directly(lam, start)
        precise = not isinstance(reduction, GramRowSpace)
        problem = replace(self.problem, lam=lam, precise=precise)
        point = problem.evaluate(np.r_[result.theta[0], reduction.expand(result.theta[1:])])
        gap = 2 * (result.gap + _rounding_gap(problem, point, fitter.margins, reduction.error))
        lost = result.status == "converged" and not gap <= self.tolerance * point.cost
        result.trace["cost"][-1] = point.cost
        return replace(
            result,
            theta=point.theta,
            cost=point.cost,
            gap=gap,
            status="stalled" if lost else result.status,
            method=f"{result.method}, {reduction.name}",
        )


def _redundant_terms(problem: Problem) -> tuple[int, ...]:
    if problem.free is None:
        return ()
    return tuple(np.setdiff1d(np.arange(problem.size), problem.free).tolist())


def _rounding_gap(problem: Problem, point: Point, proved_at: Array, column_error: float) -> float:
    """What a gap proved on a reduction grows by: rounding has moved the margins from where it was
    proved, and leaves a gradient that only the penalty is sure to hold in check."""
    shift = point.margins - proved_at
    nearest = np.maximum(np.abs(proved_at) - np.abs(shift), 0.0)
    moved = problem.weighted(variance(nearest), slice(None)) @ shift**2
    pulls = problem.weighted(loss_and_miss(proved_at)[1], slice(None))
    return float(moved + (column_error * np.linalg.norm(pulls)) ** 2 / problem.lam) / problem.total
