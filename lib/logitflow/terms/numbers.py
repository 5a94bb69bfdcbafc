"""What is learned of one numeric column: how many values it has, its fill, centre and scale."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from logitflow.core.arrays import Array
from logitflow.data.variety import GLANCE, Variety, variety_of
from logitflow.records import Record


class Number(Record, frozen=True):
    """A row's value is (x − centre) / scale, or 0 in a constant column."""

    name: str
    variety: Variety
    fill: float | None  # stands in for a gap
    centre: float
    scale: Annotated[float, Meta(gt=0)]


def learn_number(
    name: str,
    column: Array,
    training: Array | None,
    weights: Array | None,
    standardize: bool,
    impute: bool,
) -> Number:
    """From the rows at `training`, or from all, which have these `weights`."""
    glimpse = column[:GLANCE] if training is None else column[training[:GLANCE]]
    if not (standardize or impute) and variety_of(glimpse) == "many":
        return Number(name, "many", None, 0.0, 1.0)
    values = np.ascontiguousarray(column) if training is None else column[training]
    total = len(values) if weights is None else weights.sum()
    if has_gaps := (gaps := np.isnan(values)).any():
        values, weights = values[~gaps], None if weights is None else weights[~gaps]
    variety = variety_of(values)
    fill, centre, scale = float(values[0]) if len(values) else 0.0, 0.0, 1.0
    if variety != "constant" and (impute or standardize):
        fill = mean = float(np.average(values, weights=weights))
        if variety == "two_values":
            # Just as a category: 0 or 1, and a gap is the reference plus its own flag.
            low, high = float(values.min()), float(values.max())
            fill = low if has_gaps else mean
            centre, scale = (low, high - low) if standardize else (0.0, 1.0)
        elif standardize:
            squares = np.square(values - mean)  # filled gaps lie at the mean, and add 0
            variance = (squares if weights is None else squares * weights).sum() / total
            centre, scale = mean, float(np.sqrt(variance)) or 1.0
    return Number(name, variety, fill if impute else None, centre, scale)
