"""The public functions on an objective, with the checks of their arguments."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from logitflow import limits
from logitflow.core import arrays
from logitflow.core.arrays import Array
from logitflow.core.blocks import Dense
from logitflow.core.design import Design, as_design
from logitflow.core.objective import Objective
from logitflow.errors import InputError
from logitflow.runtime import single_threaded_blas
from logitflow.solvers.certify import certificate
from logitflow.solvers.fitting import SOLVERS, Fitter, Settings
from logitflow.solvers.result import Certificate, FitResult

Vector = ArrayLike | None
LARGE_TERMS = 100  # up to here, plain products give the cost to about 14 digits


def _objective(
    X: ArrayLike, y: ArrayLike, lam: float, weights: Vector, offset: Vector, l1_ratio: float
) -> Objective:
    design = as_design(X)
    if not (rows := len(design)):
        raise InputError("X has no rows")
    return Objective.of(
        design,
        arrays.as_labels(y, rows),
        arrays.as_weights(weights, rows),
        arrays.as_penalty(lam),
        arrays.as_offset(offset, rows),
        arrays.as_l1_ratio(l1_ratio),
    )


def _require_both_classes(objective: Objective) -> None:
    signs = objective.signs if objective.weights is None else objective.signs[objective.counted()]
    if abs(np.add.reduce(signs)) == len(signs):
        raise InputError(f"y has only one class: all {len(signs)} rows that count have one label")


def checked_settings(solver: str, tolerance: float, max_iter: int) -> Settings:
    if solver not in SOLVERS:
        raise InputError(f"solver must be one of {', '.join(SOLVERS)}, but is {solver!r}")
    if not (isinstance(tolerance, Real) and 1e-16 <= float(tolerance) < 1):
        raise InputError(f"tolerance must be from 1e-16 to below 1, but is {tolerance!r}")
    if not isinstance(max_iter, Integral) or max_iter < 0:
        raise InputError(f"max_iter must be a whole number, 0 or more, but is {max_iter!r}")
    return Settings(solver, tolerance, max_iter)


def _fitter(objective: Objective, solver: str, tolerance: float, max_iter: int) -> Fitter:
    settings = checked_settings(solver, tolerance, max_iter)
    _require_both_classes(objective)
    block = objective.design.blocks[0]
    first = block.values[:, :1] if isinstance(block, Dense) else np.empty(0)
    if first.size and first[0, 0] == 1 and (first == 1).all():
        warnings.warn(
            "the first column of X is all ones, but fit adds the intercept itself: leave it out",
            stacklevel=4,
        )
    return Fitter(objective, settings)


@single_threaded_blas
def fit(
    X: ArrayLike,
    y: ArrayLike,
    lam: float = 0.0,
    solver: str = "newton",
    weights: Vector = None,
    tolerance: float = Settings.tolerance,
    max_iter: int = Settings.max_iter,
    offset: Vector = None,
    l1_ratio: float = 0.0,
) -> FitResult:
    """Minimise the cost from θ = 0. X has no column of ones, and may be a SciPy sparse matrix.
    `weights` count repeats of a row, and `offset` is added to each row's log-odds. `l1_ratio` is 0
    for ridge, 1 for the lasso, and in between for the elastic net."""
    objective = _objective(X, y, lam, weights, offset, l1_ratio)
    return _fitter(objective, solver, tolerance, max_iter).fit(objective.lam)


@single_threaded_blas
def fit_path(
    X: ArrayLike,
    y: ArrayLike,
    lams: Iterable[float],
    solver: str = "newton",
    weights: Vector = None,
    tolerance: float = Settings.tolerance,
    max_iter: int = Settings.max_iter,
    offset: Vector = None,
    l1_ratio: float = 0.0,
) -> list[FitResult]:
    """A fit for each λ, in the order given. Each starts from the fit at the next larger λ."""
    if not np.iterable(lams):
        raise InputError(f"lams must be a list of numbers, but is {lams!r}")
    penalties = [arrays.as_penalty(lam) for lam in lams]
    objective = _objective(X, y, 0.0, weights, offset, l1_ratio)
    limits.check_unpenalised(min(penalties, default=1.0), objective.design.size - 1)
    fitter = _fitter(objective, solver, tolerance, max_iter)
    results = {lam: fitter.fit(lam) for lam in sorted(set(penalties), reverse=True)}
    return [results[lam] for lam in penalties]


def _may_cancel(design: Design, theta: Array) -> bool:
    """Are the terms of Xθ so large that a plain sum could lose digits? This also checks X."""
    with np.errstate(over="ignore", invalid="ignore"):
        squares = design.magnitudes(np.ones(len(design)), 2)
        if not squares.max() <= limits.MAGNITUDE**2:
            design.require_finite()
        return not np.abs(theta).dot(np.sqrt(squares / len(design))) <= LARGE_TERMS


@single_threaded_blas
def cost_and_gradient(
    theta: ArrayLike,
    X: ArrayLike,
    y: ArrayLike,
    lam: float = 0.0,
    weights: Vector = None,
    offset: Vector = None,
    l1_ratio: float = 0.0,
) -> tuple[float, Array]:
    """J(θ) and its gradient. `theta` has the intercept first; X has no column of ones."""
    objective = _objective(X, y, lam, weights, offset, l1_ratio)
    theta = arrays.as_theta(theta, objective.design.size - 1)
    point = replace(objective, precise=_may_cancel(objective.design, theta)).evaluate(theta)
    return point.cost, point.gradient


@single_threaded_blas
def certify(
    theta: ArrayLike,
    X: ArrayLike,
    y: ArrayLike,
    lam: float = 0.0,
    weights: Vector = None,
    offset: Vector = None,
    l1_ratio: float = 0.0,
) -> Certificate:
    """Prove how near the optimum a θ is, whichever program found it."""
    objective = _objective(X, y, lam, weights, offset, l1_ratio)
    objective.design.require_finite()
    _require_both_classes(objective)
    return certificate(objective, arrays.as_theta(theta, objective.design.size - 1))
