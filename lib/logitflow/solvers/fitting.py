"""Fit one set of rows at one λ after another, each from what the last has learned."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.core.blocks import Dense
from logitflow.core.certificate import decrement
from logitflow.core.curvature import FEW_TERMS, Factored, suits_single
from logitflow.core.design import Design
from logitflow.core.objective import Objective
from logitflow.solvers import reductions, starts
from logitflow.solvers.bfgs import bfgs
from logitflow.solvers.descent import Descent
from logitflow.solvers.iterate import Iterate, Solver
from logitflow.solvers.judge import Judge
from logitflow.solvers.lasso.fitting import LassoFitter
from logitflow.solvers.mixing import DEPTH
from logitflow.solvers.newton import newton
from logitflow.solvers.reductions import Reduction
from logitflow.solvers.result import PROVED, FitResult, as_trace
from logitflow.solvers.separation import Separation, by_flags
from logitflow.solvers.solve import Task, solve
from logitflow.solvers.starts import Start

SOLVERS: dict[str, Solver] = {"newton": newton, "bfgs": bfgs}


@dataclass(frozen=True)
class Settings:
    solver: str = "newton"
    tolerance: float = 1e-12
    max_iter: int = 400
    explain: bool = True  # name the terms behind a separation


def minimise(objective: Objective, settings: Settings, start: Start | None = None) -> FitResult:
    return Fitter(objective, settings).fit(objective.lam, start)


class Fitter:
    def __init__(self, objective: Objective, settings: Settings) -> None:
        self.objective = objective
        self.settings = settings
        self._last: Iterate | None = None
        self._judge = Judge()
        self._solved: deque[starts.Solved] = deque(maxlen=min(DEPTH, objective.design.size))
        self._reduced: dict[Reduction, Fitter] = {}

    def fit(self, lam: float, start: Start | None = None) -> FitResult:
        if lam * self.objective.l1_ratio:
            return self._lasso.fit(lam)
        limits.check_unpenalised(lam, self.objective.design.size - 1)
        results = []
        for result in self._attempts(lam, start):
            if result.status in PROVED:
                return result
            results.append(result)
        return min(results, key=lambda result: result.cost)

    def _attempts(self, lam: float, start: Start | None) -> Iterator[FitResult]:
        """The ways to fit, fastest first."""
        design = self.objective.design
        reducible = lam > 0 and not design.is_sparse
        if reducible and design.size - 1 > len(design):
            if self._gram_space.suits(lam):
                yield self._fit_reduced(self._gram_space, lam, start)
            yield self._fit_reduced(self._orthogonal_space, lam, start)
            if design.size > FEW_TERMS:
                return
        if lam == 0 and (start or self._last) and self._flags:
            start = self._last = None  # no optimum lies near them
        warm = start is not None or self._last is not None
        result = self._fit_directly(lam, start)
        if warm and result.status != "converged":
            # Only a unique optimum is sure to have forgotten its start, which for a fold is a fit
            # that has seen the held-out rows.
            result = self._fit_directly(lam, None)
        yield result
        if reducible and result.status == "stalled" and self._twins.saves_columns:
            yield self._fit_reduced(self._twins, lam, None)

    def _fit_directly(self, lam: float, start: Start | None) -> FitResult:
        objective = replace(self.objective, lam=lam)
        if self._last is None:
            self._solved.clear()
            descent, first = self._begin(objective, start)
        else:
            descent, first = self._continue(objective, self._last)
        task = Task(descent, self.settings.tolerance, self.settings.explain)
        outcome = solve(task, objective, first, self._flags if lam == 0 else None)
        self._last, self._judge = outcome.last, descent.judge
        descent.history[-1] = (outcome.cost, descent.history[-1][1])
        return FitResult(
            theta=outcome.theta + 0.0,  # a copy, and without negative zeros
            cost=outcome.cost,
            status=outcome.status,
            gap=outcome.gap,
            iterations=descent.iterations,
            trace=as_trace(descent.history),
            lam=lam,
            solver=self.settings.solver,
            method=(descent.method or "no steps needed") + ", precise products" * outcome.precise,
            factorisations=descent.factorisations,
            separation=(
                None if outcome.direction is None else "complete" if outcome.complete else "partial"
            ),
            separating_terms=tuple(outcome.separating.tolist()),
            redundant_terms=tuple(outcome.redundant.tolist()),
            direction=outcome.direction,
        )

    def _begin(self, objective: Objective, start: Start | None) -> tuple[Descent, Iterate]:
        solver, max_iter = SOLVERS[self.settings.solver], self.settings.max_iter
        if start and (point := objective.evaluate(start.theta)).cost < math.log(2):  # beats θ = 0
            hessian = None
            if start.margins is not None:
                rows = objective.hessian_rows(start.margins)
                hessian = Factored.of(objective, rows, suits_single(objective), start.gram)
            return Descent(solver, max_iter, point), Iterate(point, hessian=hessian)
        point = objective.origin()
        descent = Descent(solver, max_iter, point)
        guess = starts.from_miniature(objective, solver)
        return descent, Iterate(descent.better(objective, point, guess))

    def _continue(self, objective: Objective, last: Iterate) -> tuple[Descent, Iterate]:
        assert last.curvature is not None
        point, curvature = last.point, last.curvature.with_penalty(objective)
        self._solved.append(starts.Solved(point.theta, point.loss_gradient))
        point = objective.penalised(point.theta, point.margins, point.loss, point.loss_gradient)
        descent = Descent(SOLVERS[self.settings.solver], self.settings.max_iter, point, self._judge)
        if (
            decrement(point, curvature) * self._judge.looseness
            > self.settings.tolerance * point.cost
        ):
            guess = starts.from_other_penalties(objective, curvature, self._solved)
            point = descent.better(objective, point, guess)
        return descent, last._replace(point=point, curvature=curvature)

    @cached_property
    def _flags(self) -> Separation | None:
        return by_flags(self.objective)

    @cached_property
    def _lasso(self) -> LassoFitter:
        settings = self.settings
        return LassoFitter(self.objective, settings.solver, settings.tolerance, settings.max_iter)

    @cached_property
    def _matrix(self) -> Array:
        """X without its ones."""
        self.objective.origin()  # checks X
        design = self.objective.design
        (block, *others), plain = design.blocks, design.recombination is None
        return (
            block.values
            if plain and not others and isinstance(block, Dense)
            else design.dense()[:, 1:]
        )

    @cached_property
    def _gram_space(self) -> reductions.GramRowSpace:
        return reductions.GramRowSpace(self._matrix)

    @cached_property
    def _orthogonal_space(self) -> Reduction:
        return reductions.OrthogonalRowSpace(self._matrix)

    @cached_property
    def _twins(self) -> reductions.MergedTwins:
        return reductions.MergedTwins(self._matrix)

    def _fit_reduced(self, reduction: Reduction, lam: float, start: Start | None) -> FitResult:
        tolerance = self.settings.tolerance
        if reduction not in self._reduced:
            small = replace(self.objective, design=Design([Dense(reduction.reduced)]))
            self._reduced[reduction] = Fitter(
                small, replace(self.settings, tolerance=tolerance / 4)
            )
        fitter = self._reduced[reduction]
        if start:
            start = Start(np.r_[start.theta[0], reduction.shrink(start.theta[1:])])
        result = fitter._fit_directly(lam, start)
        objective = replace(self.objective, lam=lam, precise=reduction.precise)
        point = objective.evaluate(np.r_[result.theta[0], reduction.expand(result.theta[1:])])
        small = replace(fitter.objective, precise=reduction.precise)
        proved_at = fitter._last.point if fitter._last else small.evaluate(result.theta)
        moved = reductions.rounding_gap(objective, point, proved_at.margins, reduction.error)
        gap = 2 * (result.gap + moved)
        lost = result.status == "converged" and not gap <= tolerance * point.cost
        result.trace["cost"][-1] = point.cost
        return replace(
            result,
            theta=point.theta,
            cost=point.cost,
            gap=gap,
            status="stalled" if lost else result.status,
            method=f"{result.method}, {reduction.name}",
        )
