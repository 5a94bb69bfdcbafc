"""What is learned of one numeric column: how many values it has, its fill, centre and scale."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.data.variety import GLANCE, Variety, variety_of
from logitflow.records import Record
from logitflow.terms.sql import case, exceeds, is_gap, is_number, minus, number, real


class Number(Record, frozen=True):
    """A row's value is (x − centre) / scale, or 0 in a constant column."""

    name: str
    variety: Variety
    fill: float | None  # stands in for a gap
    centre: float
    scale: Annotated[float, Meta(gt=0)]

    def sql(self, function: str | None = None) -> str:
        """`function` is applied first, and the fill, centre and scale are on its scale."""
        if self.variety == "constant":
            return "0e0"
        value = f"{function}({number(self.name)})" if function else number(self.name)
        if self.fill is not None:
            value = case([(is_number(self.name), value)], real(self.fill))
        value = minus(value, self.centre)
        return value if self.scale == 1 else f"({value} / {real(self.scale)})"

    def sql_unscored(self, degree: int) -> Iterator[str]:
        """A gap without a fill, and a value that might overflow in a product of `degree`."""
        if self.fill is None:
            yield is_gap(self.name)
        overflowing = abs(self.centre) + self.scale * 1e290 ** (1 / degree)
        if overflowing < limits.MAGNITUDE:
            yield exceeds(self.name, overflowing)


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
