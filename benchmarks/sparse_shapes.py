"""Seeded problems with large categories or sparse columns, each in every entrant's own form."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from logitflow.core.arrays import Array
from logitflow.core.blocks import Coded, Dense
from logitflow.core.design import Design
from shapes import labels


class Forms(NamedTuple):
    ours: Any  # what the pipeline fits: numbers and codes; or the sparse matrix
    matrix: Any  # dense or sparse
    frame: pd.DataFrame | None  # with categorical columns, for glum
    y: Array


def categories(rows: int, numbers: int, levels: Sequence[int], skew: float, seed: int = 0) -> Forms:
    """A level's share of the rows falls as its rank to the power of `skew`."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, numbers))
    log_odds = X @ rng.standard_normal(numbers) / numbers**0.5
    frame, coded = pd.DataFrame(X).add_prefix("x"), []
    for count in levels:
        shares = np.arange(1, count + 1) ** -skew
        seen, codes = np.unique(
            rng.choice(count, rows, p=shares / shares.sum()), return_inverse=True
        )
        log_odds += rng.normal(0, 0.7, len(seen))[codes]
        coded.append(Coded(codes.astype(np.int32), np.arange(len(seen)) - 1, len(seen) - 1))
        frame[f"c{len(coded)}"] = pd.Categorical(codes)
    design = Design([Dense(X), *coded])
    matrix = sparse.hstack([sparse.csr_array(X), *(each.matrix() for each in coded)], "csr")
    return Forms(design, _compact(matrix), frame, labels(log_odds, rng))


def scattered(rows: int, columns: int, density: float, skew: float = 0.0, seed: int = 0) -> Forms:
    """Positive values, like word weights. With a `skew`, some columns are far more common."""
    rng = np.random.default_rng(seed)
    count, shares = round(rows * columns * density), np.arange(1, columns + 1) ** -skew
    places = rng.integers(0, rows, count), rng.choice(columns, count, p=shares / shares.sum())
    matrix = _compact(sparse.csr_array((rng.random(count), places), (rows, columns)))
    signal = matrix @ rng.standard_normal(columns)
    return Forms(matrix, matrix, None, labels(2 * (signal - signal.mean()) / signal.std(), rng))


def _compact(matrix: sparse.csr_array) -> sparse.csr_array:
    """With the 32-bit indices that SciPy and the peers usually have."""
    indices, ends = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return sparse.csr_array((matrix.data, indices, ends), matrix.shape)


SPARSE_SHAPES: dict[str, Callable[[], Forms]] = {
    "200,000 × 2 numbers, 900 levels": lambda: categories(200_000, 2, [900], 0.0),
    "500,000 × 10 numbers, 50 + 1,000 + 20,000 levels": lambda: categories(
        500_000, 10, [50, 1_000, 20_000], 1.0
    ),
    "100,000 × 20,000 at 0.2%": lambda: scattered(100_000, 20_000, 0.002),
    "20,000 × 100,000 at 0.1%, skewed": lambda: scattered(20_000, 100_000, 0.001, 1.0),
    "300,000 × 3,000 at 0.5%": lambda: scattered(300_000, 3_000, 0.005, 0.5, seed=3),
}
# The solvers were not tuned on these.
OTHER_SPARSE_SHAPES: dict[str, Callable[[], Forms]] = {
    "50,000 × 5 numbers, 4 × 200 levels": lambda: categories(50_000, 5, [200] * 4, 0.5, seed=1),
    "1,000,000 × 3 numbers, 5,000 levels": lambda: categories(1_000_000, 3, [5_000], 0.7, seed=2),
}
