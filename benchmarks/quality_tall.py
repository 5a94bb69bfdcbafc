"""The learned map on 30 mixed columns of up to a million rows, beside one LightGBM fit.

Each fit has a process of its own, whose peak memory includes the table. `quality_tall:ROWS` runs
one size.
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from logitflow import Classifier
from logitflow.core.arrays import Array
from logitflow.runtime import running
from measure import heading, row

LEVELS = (2, 2, 3, 4, 5, 8, 12, 20, 50, 200)


def mixed_table(rows: int, seed: int) -> tuple[pd.DataFrame, Array]:
    """Twenty numbers and ten categories, with lines, curves, steps, gaps, pairs and noise."""
    rng, truth = np.random.default_rng(seed), np.random.default_rng(0)
    x = [rng.normal(size=rows) for _ in range(12)]
    x += [rng.lognormal(size=rows) for _ in range(4)]
    x += [rng.poisson(3, rows).astype(float) for _ in range(4)]
    codes = [rng.integers(0, count, rows, np.int16) for count in LEVELS]
    z = 0.6 * x[0] - 0.3 * x[1] + np.sin(2 * x[2]) + 0.4 * x[3] ** 2 + 0.8 * (x[4] > 0.5)
    z += 0.5 * np.log(x[12]) - 0.15 * x[16] + 0.5 * x[5] * x[6] + 0.6 * x[7] * (codes[2] == 1) - 1
    for at in (0, 3, 5, 7, 9):
        z += truth.normal(0, 0.4, LEVELS[at])[codes[at]]
    for at in (1, 8, 13):
        gaps = rng.random(rows) < 0.1
        x[at][gaps] = np.nan
        z += 0.3 * gaps
    columns = {f"x{at}": values for at, values in enumerate(x)}
    for at, (values, count) in enumerate(zip(codes, LEVELS, strict=True)):
        columns[f"c{at}"] = pd.Categorical.from_codes(values, [f"v{n}" for n in range(count)])
    return pd.DataFrame(columns, copy=False), (rng.logistic(size=rows) < z).astype(int)


def _fit(name: str, rows: int) -> tuple[float, float, float]:
    """CPU seconds, peak GB and test log loss."""
    import lightgbm

    def fit(X: pd.DataFrame, y: Array) -> Classifier | lightgbm.LGBMClassifier:
        if name == "logitflow":
            return Classifier().fit(X, y)
        cut, stop = len(y) * 9 // 10, lightgbm.early_stopping(20, verbose=False)
        model = lightgbm.LGBMClassifier(n_estimators=5000, n_jobs=1, verbose=-1)
        return model.fit(X[:cut], y[:cut], eval_X=X[cut:], eval_y=y[cut:], callbacks=[stop])

    with threadpool_limits(1), running(1):
        fit(*mixed_table(1000, 3))  # for the imports
        table = mixed_table(rows, 1)
        start = time.process_time()
        model = fit(*table)
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        X, y = mixed_table(100_000, 2)
        loss = log_loss(y, np.asarray(model.predict_proba(X))[:, 1])
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024), loss


def main(*sizes: str) -> None:
    heading("30 mixed columns", "rows", "fit", "CPU seconds", "peak memory", "test log loss")
    for rows in map(int, sizes or (100_000, 1_000_000)):
        for name in ("logitflow", "LightGBM"):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                seconds, peak, loss = pool.submit(_fit, name, rows).result()
            row(f"{rows:,}", name, f"{seconds:.1f}", f"{peak:.2f} GB", f"{loss:.4f}")
