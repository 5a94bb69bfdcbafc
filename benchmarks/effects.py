"""The whole table of effects, from rows in memory, against statsmodels, R's glm and logistf.

R's entrants need an `Rscript` that has logistf, on the PATH or as $RSCRIPT.
"""

import os
import subprocess
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
import statsmodels.api as sm

from logitflow.core.arrays import Array
from logitflow.data.columns import Columns
from logitflow.data.observations import Observations
from logitflow.inference.table import find_effects
from logitflow.terms.recipe import Recipe
from measure import heading, row, scratch

Timed = tuple[float, Array]  # the fastest of three runs, and each term's two bounds


def problem(rows: int, terms: int, separates: bool) -> tuple[Array, Array]:
    """Columns with a correlation of 0.3. If the classes separate, it is by a flag on ten rows."""
    rng = np.random.default_rng(0)
    X = 0.3**0.5 * rng.normal(size=(rows, 1)) + 0.7**0.5 * rng.normal(size=(rows, terms))
    y = (rng.logistic(size=rows) < X @ rng.normal(size=terms) / terms**0.5 - 0.5).astype(np.int8)
    if separates:
        X[:, -1] = y * (np.cumsum(y) <= 10)
    return X, y


def ours(X: Array, y: Array) -> Timed:
    rows = Observations(np.arange(len(y)) + 1, y, Columns(X, np.empty((len(y), 0), int), []))
    run = partial(find_effects, Recipe([f"x{at}" for at in range(X.shape[1])], []), rows)
    bounds = np.array([(each.low, each.high) for each in run().table.estimates])
    return min(repeat(run, number=1, repeat=3)), bounds


def statsmodels(X: Array, y: Array) -> Timed:
    def run() -> Array:
        fit = sm.Logit(y, sm.add_constant(X)).fit(disp=0)
        fit.summary()
        return np.asarray(fit.conf_int())

    return min(repeat(run, number=1, repeat=3)), run()


def in_r(method: str, X: Array, y: Array) -> Timed:
    with scratch() as folder:
        table, bounds = folder / "table.csv", folder / "bounds.txt"
        pd.DataFrame(X).assign(y=y).to_csv(table, index=False)
        rscript, script = os.environ.get("RSCRIPT", "Rscript"), Path(__file__).with_suffix(".R")
        command = [rscript, str(script), str(table), method, str(bounds)]
        seconds = subprocess.run(command, check=True, capture_output=True).stdout
        return float(seconds), np.loadtxt(bounds)


def main() -> None:
    heading("Odds ratios", "rows × terms", "peer", "ours, s", "peer's, s", "ratio", "bounds differ")
    for name, peer, rows, terms, separates in (
        ("statsmodels: fit and summary", statsmodels, 200_000, 50, False),
        ("R: glm and confint", partial(in_r, "ml"), 2_000, 30, False),
        ("R: logistf", partial(in_r, "firth"), 2_000, 30, True),
    ):
        X, y = problem(rows, terms, separates)
        shape, (seconds, bounds) = f"{rows:,} × {terms}", ours(X, y)
        try:
            theirs, expected = peer(X, y)
        except (OSError, subprocess.CalledProcessError):
            row(shape, name, f"{seconds:.3f}", "absent", "", "")
            continue
        apart = np.max(np.abs(bounds - expected) / np.diff(expected))  # as a share of the width
        row(
            shape,
            name,
            f"{seconds:.3f}",
            f"{theirs:.2f}",
            f"{seconds / theirs:.3f}",
            f"{apart:.0e}",
        )
