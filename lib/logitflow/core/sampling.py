"""Which rows stand in for all of a tall X."""

from functools import cache

import numpy as np

from logitflow.core.arrays import RUN, Array
from logitflow.core.design import Design
from logitflow.core.objective import Rows
from logitflow.runtime import parallel_map, slices

ROWS_PER_TERM = 60  # a Hessian from this many is right to about an eighth
SHARE = 8  # one row in this many makes a Hessian for about the cost of a pass over X
FEWEST_ROWS = 1_000  # to draw fewer saves less than the drawing costs
EVENNESS = 8  # no row's chance is below the average over this, so none stands for very many
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def usual_sample(design: Design) -> int:
    """Rows enough for a good Hessian. A sample of sparse rows would miss whole columns."""
    if design.is_sparse:
        return len(design)
    return max(ROWS_PER_TERM * design.size, len(design) // SHARE, FEWEST_ROWS)


@cache
def _lottery() -> Array:
    """Numbers in [0, 1), as even as can be, in an order that no pattern of rows follows."""
    return np.modf(np.arange(1, RUN + 1) * _GOLDEN_RATIO)[0]


def draw(importance: Array, wanted: int) -> Rows:
    """Rows with chances that follow `importance`, each weighted by one over its chance."""
    scale = wanted / max(float(importance.sum()), np.finfo(float).tiny * wanted)
    least = wanted / len(importance) / EVENNESS

    def among(rows: slice) -> tuple[Array, Array]:
        chances = (importance[rows] * scale).clip(least, 1.0)
        drawn = np.flatnonzero(chances > _lottery()[: len(chances)])
        return drawn + rows.start, chances[drawn]

    found = parallel_map(among, slices(len(importance), RUN))
    positions, chances = (np.concatenate(each) for each in zip(*found, strict=True))
    return Rows(positions, 1 / chances)


def thinned(rows: Rows, wanted: int) -> Rows:
    """About `wanted` of all the rows, with weights that estimate their Hessian without bias."""
    if 2 * wanted > len(rows.weights):  # gathering rows costs as much as using them
        return rows
    positions, stands_for = draw(rows.weights, wanted)
    return Rows(positions, rows.weights[positions] * stands_for)


def evenly_drawn(weights: Array, size: int, offset: float = 0.5) -> Array:
    """Positions of rows, each as often as its weight deserves, to within one."""
    running = np.cumsum(weights, dtype=float)
    return np.searchsorted(running, (np.arange(size) + offset) * (running[-1] / size))
