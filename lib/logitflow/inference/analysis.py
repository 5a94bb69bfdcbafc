"""Fit without a penalty, and choose the method that suits the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import chdtrc

from logitflow.core.arrays import Array
from logitflow.core.objective import Objective
from logitflow.data.observations import Observations
from logitflow.inference.findings import Findings
from logitflow.inference.likelihood import Firth
from logitflow.inference.maximum import (
    Maximum,
    NoOptimumError,
    at_optimum,
    in_the_limit,
    independent_columns,
    with_columns,
)
from logitflow.inference.profile import firth_estimate
from logitflow.inference.ratios import LARGE, by_ratios
from logitflow.inference.robust import Robust, by_errors, robust
from logitflow.inference.wald import reach_of
from logitflow.solvers.fitting import Settings, minimise
from logitflow.solvers.result import PROVED, FitResult

Choice = Literal["auto", "ml", "firth"]
START_PENALTY = 0.15  # a ridge that holds a separating flag about where Firth's penalty does


@dataclass(frozen=True)
class Analysis:
    """Positions are among all the model's columns."""

    objective: Objective
    rows: Observations
    plain: FitResult  # by maximum likelihood
    independent: Array  # the positions that are not redundant
    infinite: Array  # those of them that separation leaves without an interval
    fit: Maximum | None  # that the table shows; None if there is no finite estimate at all
    firth: Firth | None
    spread: Robust | None

    @property
    def method(self) -> Literal["profile", "firth", "robust", "jackknife"]:
        if self.rows.needs_robust_errors:
            return self.spread.method if self.spread else "robust"
        return "firth" if self.firth else "profile"

    @cached_property
    def redundant(self) -> Array:
        return np.setdiff1d(np.arange(self.objective.design.size), self.independent)

    @cached_property
    def cases(self) -> int:
        """Of the rarer class."""
        counted, positive = self.objective.counted(), self.rows.positive
        return min(self.rows.total(counted & positive), self.rows.total(counted & ~positive))

    @property
    def has_few_cases(self) -> bool:
        return self.cases < len(self.independent) - 1

    @property
    def reach(self) -> float:
        return reach_of(self.spread.df if self.spread else None)

    def infer(self, tests: Sequence[Sequence[int]], sizes: Array) -> Findings:
        """`sizes` are the units that each odds ratio will be shown for, or 0 where it has none."""
        subjects = [np.intersect1d(each, self.independent) for each in tests]
        diverging = np.array([np.isin(each, self.infinite).any() for each in subjects], bool)
        findings = Findings.unknown(len(sizes), len(tests))
        if fit := self.fit:
            due = np.flatnonzero(~diverging & np.array(list(map(len, subjects)), bool))
            own = [np.searchsorted(fit.columns, subjects[at]) for at in due]
            if self.spread:
                part = by_errors(fit, self.spread, own)
            else:
                part = by_ratios(fit, own, sizes[fit.columns] * fit.finite, self.firth)
            shown = fit.finite | (self.firth is not None)
            findings.theta[fit.columns[shown]] = part.theta[shown]
            findings.fill(part, np.flatnonzero(fit.finite), fit.columns[fit.finite], due)
        for at in np.flatnonzero(diverging & (not self.rows.needs_robust_errors)):
            findings.statistics[at] = statistic = self.deviance_without(subjects[at])
            findings.joint_p_values[at] = chdtrc(len(subjects[at]), statistic)
        return findings

    def deviance_without(self, positions: Array) -> float:
        """The likelihood has a highest value to approach, even where θ has no limit."""
        fewer = with_columns(self.objective, np.setdiff1d(self.independent, positions))
        refit = minimise(fewer, Settings(explain=False))
        rise = max(refit.cost - self.plain.cost, 0.0) * fewer.total
        return 2 * rise if refit.status in PROVED else np.nan


def _starts(firth: Firth) -> Iterator[Array]:
    """A far outlier makes a valley near 0, and a separating column a plain far from it."""
    objective = firth.objective
    yield minimise(replace(objective, lam=START_PENALTY), Settings(tolerance=1e-6)).theta
    if len(objective.design) * objective.design.size <= LARGE:
        yield np.zeros(objective.design.size)


def analyse(objective: Objective, rows: Observations, choice: Choice) -> Analysis:
    plain = minimise(objective, Settings())
    if plain.status not in PROVED:
        raise NoOptimumError
    is_separated = plain.status == "separated"
    is_firth = choice == "firth" or (
        choice == "auto" and is_separated and not rows.needs_robust_errors
    )
    independent = np.setdiff1d(np.arange(len(plain.theta)), plain.redundant_terms)
    fit: Maximum | None = at_optimum(objective, plain.theta, independent)
    infinite, firth = independent[:0], None
    if is_separated:
        independent = independent_columns(objective)  # the fit need not have looked at them all
        if not is_firth or rows.needs_robust_errors:
            fit = in_the_limit(objective, plain.theta, independent)
            infinite = np.setdiff1d(independent, fit.columns[fit.finite] if fit else [])
    if is_firth:
        firth = Firth(with_columns(objective, independent), plain.separation == "complete")
        finite = ~np.isin(independent, infinite)
        fit = Maximum(firth.objective, firth_estimate(firth, _starts(firth)), independent, finite)
    elif fit:
        fit = fit.polished()
    spread = robust(fit, rows) if fit and rows.needs_robust_errors else None
    return Analysis(objective, rows, plain, independent, infinite, fit, firth, spread)
