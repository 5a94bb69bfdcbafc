"""How the training rows were distributed, as a few shares for each column.

It describes no single row: cuts are round numbers, and rare levels are pooled.
"""

from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from logitflow.core.arrays import Array
from logitflow.data.observations import Observations, effective_size
from logitflow.records import Record

FEWEST = 30  # rows; fewer are no distribution
SAMPLE = 10_000  # rows, which give a share to within a point
QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
MOST_LEVELS = 20
COMMON = 5  # rows, for a level to be named
Share = Annotated[float, Meta(ge=0, le=1)]


class NumberSpread(Record, frozen=True):
    gaps: Share
    cuts: list[float]
    below: list[Share]  # of the numbers, for each cut
    above: list[Share]

    def __post_init__(self) -> None:
        if not len(self.cuts) == len(self.below) == len(self.above):
            raise ValueError("`below` and `above` need an entry for each cut")


class LevelSpread(Record, frozen=True):
    common: dict[str, Share]
    unseen: Share  # to be expected among new rows


class Profile(Record, frozen=True):
    size: Annotated[float, Meta(gt=0)]  # as many independent rows would tell as much
    independence: Share  # what a row is worth, where rows come in groups
    complete: bool  # rows with a gap in a number were dropped
    numbers: list[NumberSpread]
    categories: list[LevelSpread]


def _round_between(low: float, high: float) -> float:
    """The number with the fewest digits."""
    if low <= 0 <= high:
        return 0.0
    rounded = (float(f"{low / 2 + high / 2:.{digits}e}") for digits in range(17))
    return next((each for each in rounded if low <= each <= high), low)


def _shares(parts: Array, whole: float) -> list[float]:
    return np.round(parts / whole, 4).tolist()


def _number_spread(values: Array, weights: Array) -> NumberSpread:
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    ordered, running = values[order], np.append(0.0, np.cumsum(weights[order]))
    gaps = round(max(0.0, 1 - float(running[-1] / weights.sum())), 4)
    if len(order) < FEWEST:
        return NumberSpread(gaps, [], [], [])
    reach = max(2, len(order) // 20)
    ranks = (int(share * (len(order) - 1) + 0.5) for share in QUANTILES)
    windows = ((float(ordered[at - reach]), float(ordered[at + reach])) for at in ranks)
    cuts = sorted({_round_between(*window) for window in windows})
    below, up_to = running[ordered.searchsorted(cuts)], running[ordered.searchsorted(cuts, "right")]
    total = running[-1]
    return NumberSpread(gaps, cuts, _shares(below, total), _shares(total - up_to, total))


def _level_spread(codes: Array, levels: list[str], units: Array, weights: Array) -> LevelSpread:
    """`units` number the rows, or their groups."""
    totals, rows = np.bincount(codes, weights, len(levels)), np.bincount(codes, None, len(levels))
    common = [at for at in np.argsort(-totals, kind="stable")[:MOST_LEVELS] if rows[at] >= COMMON]
    # Good and Turing: new levels are as frequent as those that were met only once.
    owner = np.zeros(len(levels), units.dtype)
    owner[codes] = units
    met_once = np.bincount(codes[owner[codes] != units], None, len(levels)) == 0
    *shares, unseen = _shares(np.append(totals[common], totals[met_once].sum()), totals.sum())
    return LevelSpread({levels[at]: each for at, each in zip(common, shares, strict=True)}, unseen)


def profile_of(rows: Observations, by_trials: bool, complete: bool) -> Profile | None:
    """Counts and sampling weights count, but trials do not: new rows need not have them."""
    if by_trials:
        rows = replace(rows[np.unique(rows.row, return_index=True)[1]], count=None)
    if len(rows) < FEWEST:
        return None
    weights = rows.row_weights()
    size = whole = effective_size(weights, 1.0 if rows.count is None else rows.count)
    if rows.group is not None:
        size = min(size, effective_size(np.bincount(rows.group, weights)))
    independence = float(f"{size / whole:.3g}")
    if len(rows) > SAMPLE:
        chosen = np.sort(np.random.default_rng(0).choice(len(rows), SAMPLE, replace=False))
        rows, weights = rows[chosen], weights[chosen]
        size = min(size, effective_size(weights))
    units = np.arange(len(rows)) if rows.group is None else rows.group
    categories = zip(rows.columns.codes.T, rows.columns.levels, strict=True)
    return Profile(
        round(size, 1),
        independence,
        complete,
        [_number_spread(values, weights) for values in rows.columns.numbers.T],
        [_level_spread(codes, levels, units, weights) for codes, levels in categories],
    )
