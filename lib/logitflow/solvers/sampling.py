"""Which rows stand in for all of a tall X."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from logitflow.core.arrays import Array, take_rows
from logitflow.core.objective import Point, Problem, variance
from logitflow.runtime import parallel_map, slices

_RUN = 1 << 16
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(slots=True)
class Rows:
    """Rows by position (None for all), and the weight that each carries."""

    positions: Array | None
    weights: Array

    def at(self, part: slice) -> slice | Array:
        return part if self.positions is None else self.positions[part]

    def block(self, X: Array, part: slice) -> Array:
        return X[part] if self.positions is None else take_rows(X, self.positions[part])


@cache
def _lottery() -> Array:
    """Numbers in [0, 1), as even as can be, in an order that no pattern of rows follows."""
    return np.modf(np.arange(1, _RUN + 1) * _GOLDEN_RATIO)[0]


def _draw(importance: Array, weights: Array | None, wanted: int) -> Rows:
    """Rows with chances that follow `importance`, each weighted by one over its chance."""
    scale = wanted / max(float(importance.sum()), 1e-290)
    least = wanted / len(importance) / 8  # so that no row stands for very many

    def draw(rows: slice) -> tuple[Array, Array]:
        chances = (importance[rows] * scale).clip(least, 1.0)
        drawn = np.flatnonzero(chances > _lottery()[: len(chances)])
        return drawn + rows.start, chances[drawn]

    found = parallel_map(draw, slices(len(importance), _RUN))
    positions, chances = (np.concatenate(each) for each in zip(*found, strict=True))
    return Rows(positions, (1 if weights is None else weights[positions]) / chances)


def hessian_rows(problem: Problem, point: Point, wanted: int) -> Rows:
    """About `wanted` rows, with weights that estimate the Hessian at `point` without bias."""
    if len(problem.X) <= _RUN:
        curvatures = problem.weighted(variance(point.margins), slice(None))
    else:
        curvatures = np.empty(len(problem.X))

        def fill(rows: slice) -> None:
            curvatures[rows] = problem.weighted(variance(point.margins[rows]), rows)

        parallel_map(fill, slices(len(curvatures), _RUN))
    if 2 * wanted > len(curvatures):
        return Rows(None, curvatures)
    return _draw(curvatures, curvatures, wanted)


def miniature(problem: Problem, wanted: int) -> Problem:
    """The same problem on about `wanted` rows, half from each class so that a rare one is there."""
    positive = problem.signs > 0
    share = float(np.average(positive, weights=problem.weights))
    importance = problem.weighted(
        np.array([share, 1 - share])[positive.view(np.uint8)], slice(None)
    )
    rows = _draw(importance, problem.weights, wanted)
    X = rows.block(problem.X, slice(None)).astype(float, copy=False)
    return Problem.of(X, positive[rows.positions], rows.weights, problem.lam)
