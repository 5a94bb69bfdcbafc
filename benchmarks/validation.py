"""5 folds x 20 λ on 200,000 x 100: the pipeline's validation steps beside LogisticRegressionCV."""

import json
import math
import time
import warnings

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import PredefinedSplit

from logitflow.core.arrays import Array
from logitflow.data.array_file import read_arrays
from logitflow.names import lambda_name
from measure import configure, heading, row, scratch, snakemake
from shapes import gaussian

LAMBDAS = np.logspace(3, -3, 20).tolist()
ACCURACY = 1e-6  # in each λ's held-out log loss


def _peer_seconds(solver: str, X: Array, y: Array, folds: Array, losses: Array) -> float:
    for tolerance in (1e-3, 1e-4, 1e-5, 1e-6, 1e-7):
        search = LogisticRegressionCV(
            Cs=[1 / lam for lam in LAMBDAS],
            cv=PredefinedSplit(folds),
            solver=solver,
            tol=tolerance,
            max_iter=10_000,
            scoring="neg_log_loss",
            refit=False,
            l1_ratios=(0,),
            use_legacy_attributes=False,
        )
        start = time.perf_counter()
        search.fit(X, y)
        seconds = time.perf_counter() - start
        if np.abs(-search.scores_.reshape(5, -1).mean(axis=0) - losses).max() <= ACCURACY:
            return seconds
    return math.inf


def main() -> None:
    X, y = gaussian(200_000, 100, 0.8)
    with scratch() as folder:
        pl.DataFrame(X).with_columns(y=y).write_parquet(folder / "table.parquet")
        configure(
            folder,
            {
                "lambdas": LAMBDAS,
                "solvers": ["newton"],
                "datasets": {"d": {"path": "table.parquet"}},
            },
        )
        cells = [f"results/d/lambda_{lambda_name(lam)}" for lam in LAMBDAS]
        snakemake(folder, *(f"{cell}/newton/model.json" for cell in cells))
        ours = snakemake(folder, *(f"{cell}/validation.json" for cell in cells)).seconds
        reports = [json.loads((folder / cell / "validation.json").read_bytes()) for cell in cells]
        folds = read_arrays(folder / "results/.work/d/folds.npy")[0].argmax(axis=0)
    losses = np.array([report["metrics"]["log_loss"] for report in reports])
    heading(
        "5 folds × 20 λ on 200,000 × 100",
        "pipeline, with its start",
        "LogisticRegressionCV",
        "ratio",
    )
    warnings.simplefilter("ignore")
    for solver in ("newton-cholesky", "lbfgs"):
        theirs = _peer_seconds(solver, X, y, folds, losses)
        row(f"{ours:.1f} s", f"{theirs:.1f} s {solver}", f"{ours / theirs:.2f}")
