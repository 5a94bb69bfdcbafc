"""A lasso path of 50 λ beside its peers, each at its loosest sufficient tolerance.

glmnet needs an `Rscript` that has it, on the PATH or as $RSCRIPT. adelie needs NumPy 1, and so a
Python of its own, as $ADELIE_PYTHON. Arguments choose shapes by their numbers, from 1.
"""

import math
import os
import select
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lasso_entrants import ABSENT
from logitflow import fit_path
from logitflow.core.arrays import Array
from measure import heading, row, scratch
from shapes import gaussian, labels
from sparse_shapes import scattered

HERE = Path(__file__).parent
ACCURACY = 1e-7
SHARES = np.logspace(0, -2, 50)  # of the least λ at which every slope is 0
PATIENCE, LEAST_PATIENCE = 5, 1.0  # times what newton takes; seconds
REPEAT_SECONDS = 0.5
WARM_UP_SECONDS = 120  # skglm compiles itself
# The power of ten at which each starts its search for a tolerance.
FIRST_EXPONENT = {"newton": 6, "bfgs": 6, "glum": 3, "skglm": 4, "liblinear": 3, "saga": 2}
FIRST_EXPONENT |= {"glmnet": 7, "adelie": 7, "adelie, 2 threads": 7}
COLUMNS = {
    "newton": ["newton"],
    "bfgs": ["bfgs"],
    "glum": ["glum"],
    "skglm": ["skglm"],
    "scikit-learn": ["liblinear", "saga"],
    "glmnet": ["glmnet"],
    "adelie": ["adelie", "adelie, 2 threads"],
}
RIVALS = ("glum", "skglm", "scikit-learn")


def few_matter(rows: int, columns: int) -> tuple[Any, Array]:
    """Neighbours are correlated. A fifth of the columns matter, and at most 50."""
    X, rng = gaussian(rows, columns, 0.5)[0], np.random.default_rng(1)
    chosen = rng.choice(columns, min(columns // 5, 50), replace=False)
    signal = X[:, chosen] @ rng.standard_normal(len(chosen))
    return X, labels(2 * signal / signal.std(), rng)


def like_words(rows: int, columns: int, density: float) -> tuple[Any, Array]:
    forms = scattered(rows, columns, density, skew=0.7)
    return forms.matrix, forms.y


SHAPES: dict[str, Callable[[], tuple[Any, Array]]] = {
    "1,000 × 50": lambda: few_matter(1_000, 50),
    "100,000 × 100": lambda: few_matter(100_000, 100),
    "5,000 × 1,000": lambda: few_matter(5_000, 1_000),
    "300 × 10,000": lambda: few_matter(300, 10_000),
    "20,000 × 50,000 at 0.1%": lambda: like_words(20_000, 50_000, 0.001),
}


class Problem(NamedTuple):
    X: Any
    y: Array
    lams: Array
    folder: Path

    @classmethod
    def written(cls, X: Any, y: Array, folder: Path) -> "Problem":
        lams = np.abs(X.T @ (y - y.mean())).max() * SHARES
        files = {"y": y, "lams": lams, "values": X.T}
        if sparse.issparse(X):
            by_column = X.tocsc()
            files |= {"values": by_column.data, "rows": by_column.indices, "ends": by_column.indptr}
        folder.mkdir()
        for name, values in files.items():
            np.ascontiguousarray(values).tofile(folder / name)
        return cls(X, y, lams, folder)

    def costs(self, thetas: Array) -> Array:
        margins = (self.X @ thetas[:, 1:].T + thetas[:, 0]) * (2 * self.y - 1)[:, None]
        penalties = self.lams * np.abs(thetas[:, 1:]).sum(axis=1)
        return (np.logaddexp(0, -margins).sum(axis=0) + penalties) / len(self.y)

    def is_solved(self, optima: Array) -> bool:
        thetas = np.fromfile(self.folder / "thetas").reshape(-1, self.X.shape[1] + 1)
        return len(thetas) == len(optima) and (self.costs(thetas) - optima).max() <= ACCURACY


class Entrant:
    """A process of its own, so that a slow call can be given up."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.command = [sys.executable, str(HERE / "lasso_entrants.py"), name]
        if name == "glmnet":
            self.command = [os.environ.get("RSCRIPT", "Rscript"), str(HERE / "lasso_glmnet.R")]
        elif name.startswith("adelie"):
            self.command[0] = os.environ.get("ADELIE_PYTHON", sys.executable)
        self.process: subprocess.Popen[str] | None = None

    def call(self, problem: Problem, exponent: int, patience: float) -> float | None:
        """The seconds; infinity past `patience`; None if it is not installed."""
        if self.process is None:
            if not shutil.which(self.command[0]):
                return None
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(self.command, stdin=pipe, stdout=pipe, text=True)
        assert self.process.stdin
        assert self.process.stdout
        print(f"1e-{exponent}", problem.folder, file=self.process.stdin, flush=True)
        in_time = select.select([self.process.stdout], [], [], patience + 0.5)[0]  # to read X
        if in_time and (answer := self.process.stdout.readline()):
            return float(answer)
        if in_time and self.process.wait() != ABSENT:
            raise SystemExit(f"failed: {' '.join(self.command)}")
        self.stop()
        return None if in_time else math.inf

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    def best_time(self, problem: Problem, optima: Array, patience: float) -> float:
        """Infinity if a call outlasts `patience` before any tolerance is enough."""
        times: dict[int, float] = {}  # by exponent; infinity where it was not enough
        exponent = FIRST_EXPONENT[self.name]
        while exponent not in times and 0 < exponent <= 16:
            if (seconds := self.call(problem, exponent, patience) or math.inf) == math.inf:
                break
            enough = problem.is_solved(optima)
            times[exponent] = seconds if enough else math.inf
            exponent += -1 if enough else 1
        best = min(times.values(), default=math.inf)
        if best == math.inf and exponent > 16:
            print(f"{self.name} is not accurate enough at any tolerance.", file=sys.stderr)
        for _ in range(min(20, math.ceil(REPEAT_SECONDS / best))):
            best = min(
                best, self.call(problem, min(times, key=times.__getitem__), patience) or best
            )
        return best


def _times(X: Any, y: Array, entrants: Sequence[Entrant]) -> tuple[dict[str, float], int, float]:
    """Of each entrant that is installed; the terms at the last λ; and the patience."""
    fits = fit_path(X, y, np.abs(X.T @ (y - y.mean())).max() * SHARES, l1_ratio=1)
    assert all(fit.status == "converged" for fit in fits)
    times, patience = {}, 60.0
    with scratch() as folder:
        problem = Problem.written(X, y, folder / "problem")
        small = Problem.written(X[:200, :5], y[:200], folder / "small")
        optima = problem.costs(np.array([fit.theta for fit in fits]))
        for entrant in entrants:
            if entrant.call(small, 4, WARM_UP_SECONDS) is not None:
                times[entrant.name] = entrant.best_time(problem, optima, patience)
            patience = max(PATIENCE * times["newton"], LEAST_PATIENCE)
    return times, int(np.count_nonzero(fits[-1].theta[1:])), patience


def main(*numbers: str) -> None:
    heading("The lasso", "shape", "terms kept", *COLUMNS, "lead over " + ", ".join(RIVALS))
    entrants = [Entrant(name) for name in FIRST_EXPONENT]
    leads: dict[str, list[float]] = {"glmnet": [], "adelie": []}
    try:
        for number, (shape, make) in enumerate(SHAPES.items(), 1):
            if numbers and str(number) not in numbers:
                continue
            times, kept, patience = _times(*make(), entrants)
            best = {
                column: min(times[name] for name in names)
                for column, names in COLUMNS.items()
                if names[0] in times
            }
            shown = {
                column: f"{time:.3g} s" if time < math.inf else f"> {patience:.2g} s"
                for column, time in best.items()
            }
            rival = min(best.get(column, math.inf) for column in RIVALS)
            lead = (
                f"{rival / best['newton']:.1f}×"
                if rival < math.inf
                else f"> {patience / best['newton']:.1f}×"
            )
            row(shape, f"{kept:,}", *(shown.get(column, "absent") for column in COLUMNS), lead)
            for column in leads.keys() & best.keys():
                leads[column].append(min(best[column], patience) / best["newton"])
    finally:
        for entrant in entrants:
            entrant.stop()
    for column, ratios in leads.items():
        if ratios:
            print(f"\nGeometric mean of the lead over {column}: {geometric_mean(ratios):.2f}×.")
