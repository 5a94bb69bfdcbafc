"""5 folds x 20 λ on 200,000 x 100: the pipeline's folds and fits beside LogisticRegressionCV."""

import json
import math
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import PredefinedSplit

from logitflow.core.arrays import Array
from logitflow.data.array_file import load_arrays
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


def _pipeline(folder: Path, tolerance: float) -> tuple[float, Array]:
    """The seconds from the loaded rows to every validation.json, with the full fits that start the
    folds; and the losses."""
    datasets = {"d": {"path": "table.parquet"}}
    configure(
        folder,
        {"lambdas": LAMBDAS, "solvers": ["newton"], "tolerance": tolerance, "datasets": datasets},
    )
    cells = [f"results/d/lambda_{lambda_name(lam)}" for lam in LAMBDAS]
    snakemake(folder, "results/d/features.json")
    seconds = snakemake(folder, *(f"{cell}/validation.json" for cell in cells)).seconds
    reports = [json.loads((folder / cell / "validation.json").read_bytes()) for cell in cells]
    return seconds, np.array([report["metrics"]["log_loss"] for report in reports])


def main() -> None:
    X, y = gaussian(200_000, 100, 0.8)
    with scratch() as folder:
        pl.DataFrame(X).with_columns(y=y).write_parquet(folder / "table.parquet")
        seconds, losses = _pipeline(folder, 1e-12)
        ours = {"default tolerance": seconds}
        for tolerance in (1e-6, 1e-7, 1e-8, 1e-9, 1e-10):
            seconds, looser = _pipeline(folder, tolerance)
            if np.abs(looser - losses).max() <= ACCURACY:
                ours[f"equal accuracy ({tolerance:g})"] = seconds
                break
        folds = load_arrays(folder / "results/.work/d/folds.joblib")["held_out"].argmax(axis=0)
    warnings.simplefilter("ignore")
    peers = {
        name: _peer_seconds(name, X, y, folds, losses) for name in ("newton-cholesky", "lbfgs")
    }
    fastest = min(peers, key=peers.__getitem__)
    heading(
        "5 folds × 20 λ on 200,000 × 100",
        "pipeline at",
        "time, with its start",
        "LogisticRegressionCV",
        "ratio",
    )
    for name, seconds in ours.items():
        row(
            name,
            f"{seconds:.1f} s",
            f"{peers[fastest]:.1f} s {fastest}",
            f"{seconds / peers[fastest]:.2f}",
        )
