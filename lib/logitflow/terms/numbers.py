"""What is learned of one numeric column: how many values it has, its fill, centre and scale."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from logitflow.core.arrays import Array
from logitflow.records import Record

Variety = Literal["constant", "two_values", "many"]

ROUNDING = 1e-12  # relative: a few thousand units in the last place, as long sums gather
SINGLE_ROUNDING = 4 * float(np.finfo(np.float32).eps)
RESIDUE, RESIDUE_BITS = 1e-11, 10  # the most that a − b leaves of two equal amounts


class Number(Record, frozen=True):
    """A row's value is (x − centre) / scale, or 0 in a constant column."""

    name: str
    variety: Variety
    fill: float | None  # stands in for a gap
    centre: float
    scale: Annotated[float, Meta(gt=0)]


def _is_residue(values: Array, size: float) -> bool:
    """Noise about 0, such as 5.55e-17. Unlike a measurement in tiny units, it has few bits."""
    if size > RESIDUE:
        return False
    steps = np.ldexp(values, RESIDUE_BITS - np.frexp(size)[1])
    return bool(np.abs(steps - np.round(steps)).max() < 1e-6)


def _all_at_ends(values: Array, low: float, high: float, rounding: float) -> bool:
    noise = rounding * max(abs(low), abs(high))
    return all(
        (np.minimum(part - low, high - part) <= noise).all() for part in (values[:100], values)
    )


def variety_of(values: Array, low: float, high: float) -> Variety:
    """Values that differ by rounding alone count as one."""
    size = max(abs(low), abs(high))
    if low == high or _is_residue(values, size):
        return "constant"
    if high - low > SINGLE_ROUNDING * size:
        return "two_values" if _all_at_ends(values, low, high, ROUNDING) else "many"
    if size < 2**53 and (values == np.round(values)).all():  # whole numbers are exact
        rounding = 0.0
    else:
        is_single = size < np.finfo(np.float32).max and (values == values.astype(np.float32)).all()
        rounding = SINGLE_ROUNDING if is_single else ROUNDING
    if high - low <= rounding * size:
        return "constant"
    return "two_values" if _all_at_ends(values, low, high, 0.0) else "many"


def learn_number(
    name: str, values: Array, weights: Array | None, standardize: bool, impute: bool
) -> Number:
    """From the training rows alone: none has weight 0."""
    total = len(values) if weights is None else weights.sum()
    if has_gaps := (gaps := np.isnan(values)).any():
        values, weights = values[~gaps], None if weights is None else weights[~gaps]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    variety = variety_of(values, low, high)
    fill, centre, scale = low, 0.0, 1.0
    if variety != "constant" and (impute or standardize):
        fill = mean = float(np.average(values, weights=weights))
        if variety == "two_values":
            # Just as a category: 0 or 1, and a gap is the reference plus its own flag.
            fill = low if has_gaps else mean
            centre, scale = (low, high - low) if standardize else (0.0, 1.0)
        elif standardize:
            squares = np.square(values - mean)  # filled gaps lie at the mean, and add 0
            variance = (squares if weights is None else squares * weights).sum() / total
            centre, scale = mean, float(np.sqrt(variance)) or 1.0
    return Number(name, variety, fill if impute else None, centre, scale)
