"""`fit` and `fit_path`, with the checks of their arguments."""

import warnings
from collections.abc import Iterable
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from logitflow.core import arrays
from logitflow.core.objective import checked_problem
from logitflow.errors import InputError
from logitflow.runtime import single_threaded_blas
from logitflow.solvers.directions import SOLVERS
from logitflow.solvers.fitting import Fitter
from logitflow.solvers.result import FitResult

TOLERANCE = 1e-12
MAX_ITER = 400


def _checked_fitter(
    X: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike | None,
    solver: str,
    tolerance: float,
    max_iter: int,
) -> Fitter:
    if solver not in SOLVERS:
        raise InputError(f"solver must be one of {', '.join(SOLVERS)}, but is {solver!r}")
    if not (isinstance(tolerance, Real) and 1e-16 <= float(tolerance) < 1):
        raise InputError(f"tolerance must be from 1e-16 to below 1, but is {tolerance!r}")
    if not isinstance(max_iter, Integral) or max_iter < 0:
        raise InputError(f"max_iter must be a whole number, 0 or more, but is {max_iter!r}")
    problem = checked_problem(X, y, 0.0, weights)
    signs = problem.signs if problem.weights is None else problem.signs[problem.counted()]
    if abs(np.add.reduce(signs)) == len(signs):
        raise InputError(f"y has only one class: all {len(signs)} rows that count have one label")
    first_column = problem.X[:, :1]
    if first_column.size and first_column[0, 0] == 1 and (first_column == 1).all():
        warnings.warn(
            "the first column of X is all ones, but fit adds the intercept itself: leave it out",
            stacklevel=4,
        )
    return Fitter(problem, solver, tolerance, max_iter)


@single_threaded_blas
def fit(
    X: ArrayLike,
    y: ArrayLike,
    lam: float = 0.0,
    solver: str = "newton",
    weights: ArrayLike | None = None,
    tolerance: float = TOLERANCE,
    max_iter: int = MAX_ITER,
) -> FitResult:
    """Minimise the cost from θ = 0. X has no column of ones; `weights` count repeats of a row."""
    lam = arrays.as_penalty(lam)
    return _checked_fitter(X, y, weights, solver, tolerance, max_iter).fit(lam)


@single_threaded_blas
def fit_path(
    X: ArrayLike,
    y: ArrayLike,
    lams: Iterable[float],
    solver: str = "newton",
    weights: ArrayLike | None = None,
    tolerance: float = TOLERANCE,
    max_iter: int = MAX_ITER,
) -> list[FitResult]:
    """A fit for each λ, in the order given. Each starts from the fit at the next larger λ."""
    if not np.iterable(lams):
        raise InputError(f"lams must be a list of numbers, but is {lams!r}")
    penalties = [arrays.as_penalty(lam) for lam in lams]
    fitter = _checked_fitter(X, y, weights, solver, tolerance, max_iter)
    results = {lam: fitter.fit(lam) for lam in sorted(set(penalties), reverse=True)}
    return [results[lam] for lam in penalties]
