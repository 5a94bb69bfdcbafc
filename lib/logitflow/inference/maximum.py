"""What the data determine of θ without a penalty.

A redundant term is left out. Where the classes separate, the separated rows are fitted exactly and
say nothing more. The other rows then determine some terms, and the rest have no finite estimate.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from logitflow.core.arrays import Array
from logitflow.core.curvature import Factored
from logitflow.core.objective import Objective
from logitflow.solvers.fitting import Settings, minimise
from logitflow.solvers.rank import Dependencies

EXACT = -math.log(1e-9)  # the margin of a row that is fitted exactly
INVOLVED = 1e-6  # a smaller share in a direction is rounding


class NoOptimumError(ArithmeticError):
    """Rounding kept a fit from its optimum."""


def inverse_root(factored: Factored) -> Array:
    """A = R⁻¹. The inverse of the Hessian is AAᵀ, so a standard error is the length of a row."""
    return np.asarray(lapack.dtrtri(factored.factor)[0])


def with_columns(objective: Objective, positions: Array) -> Objective:
    if len(positions) == objective.design.size:
        return objective
    return replace(objective, design=objective.design.with_columns(positions))


@dataclass(frozen=True)
class Maximum:
    objective: Objective  # of the rows and columns that have an optimum
    theta: Array
    columns: Array  # their positions among all the model's columns
    finite: Array  # for each of them: is its value the same in every θ that approaches the maximum?

    @cached_property
    def margins(self) -> Array:
        return self.objective.evaluate(self.theta).margins

    @cached_property
    def root(self) -> Array:
        return inverse_root(Factored.of(self.objective, self.objective.hessian_rows(self.margins)))

    def polished(self) -> "Maximum":
        """After one more Newton step. A cost that is right to 12 digits leaves θ only 6."""
        gradient = self.objective.evaluate(self.theta).gradient * self.objective.total
        return replace(self, theta=self.theta - self.root @ (gradient @ self.root))


def independent_columns(objective: Objective) -> Array:
    return Dependencies(objective, objective.counted()).independent


def ingredients(objective: Objective, found: Dependencies) -> Array:
    """For each redundant column, a column that is true for those that reproduce it."""
    lengths = objective.design.magnitudes(objective.row_weights(), 2)
    shares = np.abs(found.null_space()[0]) * np.sqrt(lengths)[:, None]
    return np.asarray(shares > INVOLVED * shares.sum(axis=0))


def at_optimum(objective: Objective, theta: Array, columns: Array) -> Maximum:
    """`theta` is 0 but for `columns`, which are not redundant."""
    finite = np.ones(len(columns), bool)
    return Maximum(with_columns(objective, columns), theta[columns], columns, finite)


def in_the_limit(objective: Objective, theta: Array, columns: Array) -> Maximum | None:
    """From a `theta` that separates. None if every row separates."""
    rest = objective.counted() & (objective.evaluate(theta).margins < EXACT)
    if not rest.any():
        return None
    weights = objective.weighted(rest.astype(float))
    objective = replace(with_columns(objective, columns), weights=weights, total=weights.sum())
    found = Dependencies(objective, rest)
    finite = ingredients(objective, found)[found.independent].sum(axis=1) == 0
    objective, columns = with_columns(objective, found.independent), columns[found.independent]
    fit = minimise(objective, Settings(explain=False))
    if fit.status == "separated" and (objective.evaluate(fit.theta).margins[rest] >= EXACT).any():
        inner = in_the_limit(objective, fit.theta, np.arange(len(columns)))
        return inner and replace(
            inner, columns=columns[inner.columns], finite=inner.finite & finite[inner.columns]
        )
    if fit.status != "converged" or fit.redundant_terms:
        raise NoOptimumError
    return Maximum(objective, fit.theta, columns, finite)
