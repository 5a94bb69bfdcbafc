"""Problems for the solver benchmark."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from logitflow import map_features, sigmoid
from logitflow.core.arrays import Array
from quality_tables import SECOND_SET

Data = tuple[Array, Array]


def labels(log_odds: Array, rng: np.random.Generator) -> Array:
    return (rng.random(len(log_odds)) < sigmoid(log_odds)).astype(float)


def ring(rows: int, seed: int = 0) -> Data:
    """Two raw columns whose positives lie inside a fuzzy circle."""
    rng = np.random.default_rng(seed)
    raw = rng.uniform(-1, 1, (rows, 2))
    return raw, labels(2 - 3.5 * (raw**2).sum(axis=1), rng)


def polynomial(rows: int, seed: int = 0) -> Data:
    raw, y = ring(rows, seed)
    return map_features(raw, 6), y


def gaussian(
    rows: int, columns: int, correlation: float = 0.0, intercept: float = 0.0, seed: int = 0
) -> Data:
    """Neighbouring columns are correlated; the true log-odds have a deviation of 2."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    if correlation:
        for column in range(1, columns):
            X[:, column] *= (1 - correlation**2) ** 0.5
            X[:, column] += correlation * X[:, column - 1]
    signal = X @ rng.standard_normal(columns)
    return X, labels(intercept + 2 * signal / signal.std(), rng)


def badly_scaled(rows: int, columns: int) -> Data:
    X, y = gaussian(rows, columns, 0.5)
    return (X + 3) * np.logspace(-3, 3, columns), y


def public(name: str) -> Data:
    """As an analyst would prepare it: numbers filled and standardised, levels as indicators."""
    table = SECOND_SET[name].split().train
    y, numbers = table.pop("y"), table.select_dtypes("number")
    table[numbers.columns] = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    X = pd.get_dummies(table, drop_first=True).to_numpy(float)
    return np.ascontiguousarray(X), y.to_numpy(float)


SHAPES: dict[str, Callable[[], Data]] = {
    "118 × 27 polynomial": lambda: polynomial(118),
    "5,000 × 50": lambda: gaussian(5_000, 50),
    "1,000,000 × 27 polynomial": lambda: polynomial(1_000_000),
    "200,000 × 100 correlated": lambda: gaussian(200_000, 100, 0.8),
    "20,000 × 500": lambda: gaussian(20_000, 500, 0.5),
    "500 × 5,000": lambda: gaussian(500, 5_000),
    "200,000 × 50, 1% positive": lambda: gaussian(200_000, 50, 0.5, intercept=-6.4),
    "100,000 × 50 badly scaled": lambda: badly_scaled(100_000, 50),
}
OTHER_SHAPES: dict[str, Callable[[], Data]] = {
    "700 × 8": lambda: gaussian(700, 8, 0.3, seed=1),
    "30,000 × 15": lambda: gaussian(30_000, 15, 0.6, intercept=-1, seed=2),
    "2,000,000 × 5": lambda: gaussian(2_000_000, 5, 0.3, seed=3),
    "3,000 × 300": lambda: gaussian(3_000, 300, 0.7, seed=4),
    "50,000 × 1,000": lambda: gaussian(50_000, 1_000, 0.5, seed=5),
    "150 × 20,000": lambda: gaussian(150, 20_000, 0.5, seed=6),
}
# The solvers were not tuned on these.
PUBLIC_SHAPES = {f"public {name}": partial(public, name) for name in SECOND_SET}
