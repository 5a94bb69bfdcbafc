"""Rows that lie orders of magnitude from the rest, such as a mistyped value raised to a power.

Such a row hides all others from the Hessian, and then acts as a wall that θ may not cross.
Multiplying its margin by a factor below 1 softens the wall, and changes neither the rank of X nor
whether the classes separate. A fit starts on soft walls and hardens them in stages.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from logitflow.core.arrays import EPSILON, Array
from logitflow.core.objective import Objective, Point, loss_and_miss
from logitflow.runtime import parallel_map

NEAR = 1e3  # the softest stage brings every row within this many times a typical one
FAR = 1e6  # with no row farther than this, plain steps do well
HARDEST = 1e15  # a harder wall would move the cost by less than rounding
LAST_DIGITS = 64 * EPSILON
SAMPLE = 4_000  # rows that say what is typical


def distances(objective: Objective) -> Array:
    """For each row, the largest of its values over what is typical of that column."""
    design = objective.design.dense_part()[1]
    sample = np.abs(design.dense_rows(np.arange(0, len(design), len(design) // SAMPLE + 1)))
    sample.sort(axis=0)
    zeros = (sample == 0).sum(axis=0)
    upper_quartile = np.minimum(zeros + 3 * (len(sample) - zeros - 1) // 4, len(sample) - 1)
    typical = sample[upper_quartile, np.arange(sample.shape[1])]
    typical[typical == 0] = np.inf

    def farthest(rows: slice) -> Array:
        return np.abs(design.dense_rows(rows) / typical).max(axis=1)

    return np.concatenate(parallel_map(farthest, design.parts()))


def softened(objective: Objective, excess: Array) -> Objective:
    """The objective with each margin divided by its `excess`, where that is above 1."""
    return replace(objective, signs=objective.signs / np.maximum(excess, 1.0))


def nearer(objective: Objective, distance: Array) -> Objective:
    return softened(objective, distance / NEAR)


def stages(objective: Objective, distance: Array) -> Iterator[Objective]:
    farthest = distance.max(where=objective.counted(), initial=1.0)
    reach = NEAR
    while farthest > FAR and reach < min(farthest, HARDEST):
        yield softened(objective, distance / reach)
        reach *= NEAR


def hardest(objective: Objective, distance: Array, theta: Array) -> Objective:
    """The last stage: soft only where the last digits of θ would decide a row's side."""
    positions, design = objective.design.dense_part()
    sizes = parallel_map(
        lambda rows: np.abs(design.dense_rows(rows)) @ np.abs(theta[positions]), design.parts()
    )
    return softened(objective, np.maximum(LAST_DIGITS * np.concatenate(sizes), distance / HARDEST))


def softening_gap(objective: Objective, soft: Objective, point: Point) -> float:
    """What a gap proved at `point` of `soft` must grow by to hold for the true objective.

    The softened rows' dual values, scaled down like their margins, are dual values of the true
    objective. They lose at most their entropy. The true loss of these rows is added in full.
    """
    rows = np.flatnonzero(soft.signs != objective.signs)
    margins = point.margins[rows]
    loss, miss = loss_and_miss(margins)
    true_loss = loss_and_miss(margins / np.abs(soft.signs[rows]))[0]
    entropy = loss + miss * margins
    return float(objective.weighted(2 * np.abs(entropy) + true_loss, rows).sum()) / objective.total
