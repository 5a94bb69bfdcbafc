"""How many different numbers a column holds, where rounding makes no difference."""

from typing import Literal

import numpy as np

from logitflow.core.arrays import Array

Variety = Literal["constant", "two_values", "many"]

ROUNDING = 1e-12  # relative: a few thousand units in the last place, as long sums gather
SINGLE_ROUNDING = 4 * float(np.finfo(np.float32).eps)
GLANCE = 100  # values, which for most columns already differ
RESIDUE, RESIDUE_BITS = 1e-11, 10  # the most that a − b leaves of two equal amounts


def _is_residue(values: Array, size: float) -> bool:
    """Noise about 0, such as 5.55e-17. Unlike a measurement in tiny units, it has few bits."""
    if size > RESIDUE:
        return False
    steps = np.ldexp(values, RESIDUE_BITS - np.frexp(size)[1])
    # A spreadsheet saves it to six digits, as 5.55112E-17.
    return bool(np.allclose(steps, np.round(steps), rtol=5e-6, atol=1e-6))


def _is_constant(values: Array) -> bool:
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    size = max(abs(low), abs(high))
    if low == high or _is_residue(values, size):
        return True
    if high - low > SINGLE_ROUNDING * size:
        return False
    if size < 2**53 and (values == np.round(values)).all():  # whole numbers are exact
        return False
    is_single = size < np.finfo(np.float32).max and (values == values.astype(np.float32)).all()
    return bool(is_single or high - low <= ROUNDING * size)


def variety_of(values: Array) -> Variety:
    """Of numbers without gaps."""
    if len(values) > GLANCE and variety_of(values[:GLANCE]) == "many":
        return "many"
    if _is_constant(values):
        return "constant"
    is_high = values - values.min() > values.max() - values
    return (
        "two_values" if _is_constant(values[is_high]) and _is_constant(values[~is_high]) else "many"
    )
