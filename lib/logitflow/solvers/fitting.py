"""Fit one set of rows at one λ after another, each from what the last has learned."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from logitflow.core import arrays
from logitflow.core.arrays import Array
from logitflow.core.objective import Point, Problem, variance
from logitflow.solvers import starts
from logitflow.solvers.descent import Descent
from logitflow.solvers.directions import SOLVERS
from logitflow.solvers.result import FitResult, as_trace
from logitflow.solvers.row_space import GramRowSpace, OrthogonalRowSpace, RowSpace
from logitflow.solvers.solve import solve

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
        self._reduced: dict[RowSpace, Fitter] = {}

    def fit(self, lam: float, start: Array | None = None) -> FitResult:
        """`start` is a θ believed to be near the optimum, such as that of a fit to similar rows."""
        if lam > 0 and self.problem.size - 1 > len(self.problem.X):
            return self._fit_wide(lam, start)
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

    def _begin(self, problem: Problem, start: Array | None) -> Descent:
        kind, last = SOLVERS[self.solver], self._last
        if last is None:
            self._solved.clear()
            point = None if start is None else problem.evaluate(start)
            if point is not None and point.cost < math.log(2):  # better than θ = 0
                return Descent(problem, point, kind(problem), self.max_iter)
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

    def _row_spaces(self, lam: float) -> Iterator[RowSpace]:
        if self._gram_space.suits(lam):
            yield self._gram_space
        yield self._orthogonal_space

    def _fit_wide(self, lam: float, start: Array | None) -> FitResult:
        for space in self._row_spaces(lam):
            if space not in self._reduced:
                square = replace(
                    self.problem, X=space.reduced, blocks=arrays.row_blocks(space.reduced)
                )
                self._reduced[space] = Fitter(
                    square, self.solver, self.tolerance / 4, self.max_iter
                )
            fitter = self._reduced[space]
            result = fitter.fit(
                lam, None if start is None else np.r_[start[0], space.shrink(start[1:])]
            )
            problem = replace(self.problem, lam=lam, precise=isinstance(space, OrthogonalRowSpace))
            point = problem.evaluate(np.r_[result.theta[0], space.expand(result.theta[1:])])
            gap = 2 * (result.gap + _margin_gap(problem, point, fitter.margins))
            proved = gap <= self.tolerance * point.cost
            if proved or result.status != "converged":
                break
        result.trace["cost"][-1] = point.cost
        return replace(
            result,
            theta=point.theta,
            cost=point.cost,
            gap=gap,
            status="stalled" if result.status == "converged" and not proved else result.status,
            method=f"{result.method}, in row space",
        )


def _redundant_terms(problem: Problem) -> tuple[int, ...]:
    if problem.free is None:
        return ()
    return tuple(np.setdiff1d(np.arange(problem.size), problem.free).tolist())


def _margin_gap(problem: Problem, point: Point, proved_at: Array) -> float:
    """What the gap grows by because rounding has moved the margins from where it was proved."""
    shift = point.margins - proved_at
    nearest = np.maximum(np.abs(proved_at) - np.abs(shift), 0.0)
    return float(problem.weighted(variance(nearest), slice(None)) @ shift**2) / problem.total
