"""One entrant of the lasso benchmark, as a process. adelie needs a Python of its own, so this file
imports nothing of the project's. lasso_glmnet.R does the same for glmnet.

Each line of input names a tolerance and a folder with a problem. The answer is the seconds that the
path took, once its θ are in that folder.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

Entrant = Callable[[Any, Any, Any, float], Any]  # (X, y, λ values, tolerance) -> a θ for each λ
ABSENT = 3  # the exit status where the entrant is not installed
INTERCEPT_SCALING = 100  # liblinear penalises the intercept, by this many times less


def ours(solver: str, X: Any, y: Any, lams: Any, tolerance: float) -> Any:
    from logitflow import fit_path

    return [fit.theta for fit in fit_path(X, y, lams, solver, tolerance=tolerance, l1_ratio=1)]


def glum(X: Any, y: Any, lams: Any, tolerance: float) -> Any:
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        family="binomial",
        alpha=list(lams / len(y)),
        alpha_search=True,
        l1_ratio=1,
        gradient_tol=tolerance,
    ).fit(X, y)
    return np.c_[model.intercept_path_, model.coef_path_]


def skglm(X: Any, y: Any, lams: Any, tolerance: float) -> Any:
    from skglm import SparseLogisticRegression

    model, thetas = SparseLogisticRegression(tol=tolerance, max_iter=100, warm_start=True), []
    for lam in lams:
        model.set_params(alpha=lam / len(y)).fit(X, y)
        thetas.append(np.r_[model.intercept_, model.coef_[0]])
    return thetas


def scikit_learn(solver: str, X: Any, y: Any, lams: Any, tolerance: float) -> Any:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(
        l1_ratio=1,
        solver=solver,
        tol=tolerance,
        max_iter=10_000,
        warm_start=True,
        intercept_scaling=INTERCEPT_SCALING,
        random_state=0,
    )
    thetas = []
    for lam in lams:
        model.set_params(C=1 / lam).fit(X, y)
        thetas.append(np.r_[model.intercept_, model.coef_[0]])
    return thetas


def adelie(threads: int, X: Any, y: Any, lams: Any, tolerance: float) -> Any:
    from adelie import glm, grpnet, matrix  # type: ignore[import-not-found]

    state = grpnet(
        (matrix.sparse if sparse.issparse(X) else matrix.dense)(X, n_threads=threads),
        glm.binomial(y),
        lmda_path=lams / len(y),
        tol=tolerance,
        irls_tol=tolerance,
        early_exit=False,
        n_threads=threads,
        progress_bar=False,
    )
    return np.c_[state.intercepts, state.betas.toarray()]


ENTRANTS: dict[str, Entrant] = {
    "newton": partial(ours, "newton"),
    "bfgs": partial(ours, "bfgs"),
    "glum": glum,
    "skglm": skglm,
    "liblinear": partial(scikit_learn, "liblinear"),
    "saga": partial(scikit_learn, "saga"),
    "adelie": partial(adelie, 1),
    "adelie, 2 threads": partial(adelie, 2),
}
BY_ROWS = ("newton", "bfgs", "liblinear", "saga")  # the others prefer X in column order


def read_problem(folder: Path, by_rows: bool) -> tuple[Any, Any, Any]:
    values, y, lams = (np.fromfile(folder / name) for name in ("values", "y", "lams"))
    if not (folder / "rows").exists():
        return np.asarray(values.reshape(-1, len(y)).T, order="C" if by_rows else "F"), y, lams
    rows, ends = (np.fromfile(folder / name, np.int32) for name in ("rows", "ends"))
    X = sparse.csc_matrix((values, rows, ends), (len(y), len(ends) - 1))
    return X.tocsr() if by_rows else X, y, lams


def serve(name: str) -> None:
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        tolerance, folder = line.rstrip("\n").split(" ", 1)
        problem = read_problem(Path(folder), name in BY_ROWS)
        start = time.perf_counter()
        thetas = ENTRANTS[name](*problem, float(tolerance))
        seconds = time.perf_counter() - start
        np.asarray(thetas, float).tofile(Path(folder) / "thetas")
        print(seconds, flush=True)


if __name__ == "__main__":
    try:
        serve(sys.argv[1])
    except ModuleNotFoundError:
        sys.exit(ABSENT)
