"""Each entrant of the solver benchmark as (X, y, λ values, tolerance) -> a θ for each λ."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import scipy.optimize
import scipy.special
import statsmodels.api as sm
from glum import GeneralizedLinearRegressor
from sklearn.linear_model import LogisticRegression

import logitflow
from logitflow.core.arrays import Array

Matrix = Any  # dense or sparse; with categories, the form that the entrant prefers
Entrant = Callable[[Matrix, Array, Sequence[float], float], list[Array]]


def ours(solver: str, X: Matrix, y: Array, lams: Sequence[float], tol: float) -> list[Array]:
    if len(lams) == 1:
        return [logitflow.fit(X, y, lams[0], solver, tolerance=tol).theta]
    return [fit.theta for fit in logitflow.fit_path(X, y, lams, solver, tolerance=tol)]


def scikit_learn(
    solver: str, X: Matrix, y: Array, lams: Sequence[float], tol: float
) -> list[Array]:
    model = LogisticRegression(solver=solver, tol=tol, max_iter=10_000, warm_start=True)
    thetas = []
    for lam in lams:
        model.C = 1 / lam if lam else np.inf
        model.fit(X, y)
        thetas.append(np.r_[model.intercept_, model.coef_[0]])
    return thetas


def glum(solver: str, X: Matrix, y: Array, lams: Sequence[float], tol: float) -> list[Array]:
    alphas = [lam / len(y) for lam in lams]
    path = len(lams) > 1
    model = GeneralizedLinearRegressor(
        family="binomial",
        alpha=alphas if path else alphas[0],
        alpha_search=path,
        l1_ratio=0,
        gradient_tol=tol,
        drop_first=True,  # of a DataFrame's categories
        solver=solver,
        max_iter=10_000,
    ).fit(X, y)
    if path:
        return list(np.c_[model.intercept_path_, model.coef_path_])
    return [np.r_[model.intercept_, model.coef_]]


def statsmodels(X: Matrix, y: Array, lams: Sequence[float], tol: float) -> list[Array]:
    model = sm.Logit(y, sm.add_constant(X), check_rank=False)
    return [model.fit(tol=tol, disp=False, skip_hessian=True).params]


def scipy_bfgs(X: Matrix, y: Array, lams: Sequence[float], tol: float) -> list[Array]:
    def objective(theta: Array, lam: float) -> tuple[float, Array]:
        z = X @ theta[1:] + theta[0]
        residuals = scipy.special.expit(z) - y
        cost = (np.logaddexp(0, z) - y * z).sum() + lam / 2 * theta[1:] @ theta[1:]
        return cost / len(y), np.r_[residuals.sum(), residuals @ X + lam * theta[1:]] / len(y)

    thetas = [np.zeros(X.shape[1] + 1)]
    for lam in lams:
        found = scipy.optimize.minimize(objective, thetas[-1], (lam,), "BFGS", jac=True, tol=tol)
        thetas.append(found.x)
    return thetas[1:]


OURS: dict[str, Entrant] = {solver: partial(ours, solver) for solver in ("newton", "bfgs")}
PEERS: dict[str, Entrant] = {
    "newton-cholesky": partial(scikit_learn, "newton-cholesky"),
    "lbfgs": partial(scikit_learn, "lbfgs"),
    "glum": partial(glum, "auto"),
    "statsmodels": statsmodels,
    "SciPy BFGS": scipy_bfgs,
}
SPARSE_PEERS: dict[str, Entrant] = {
    "newton-cg": partial(scikit_learn, "newton-cg"),
    "lbfgs": PEERS["lbfgs"],
    "glum lbfgs": partial(glum, "lbfgs"),
    "glum": PEERS["glum"],
    "newton-cholesky": PEERS["newton-cholesky"],
}
QUASI_NEWTON = ("lbfgs", "SciPy BFGS", "glum lbfgs")
KEEP_A_MATRIX = ("newton-cholesky", "glum", "statsmodels", "SciPy BFGS")  # of terms x terms
