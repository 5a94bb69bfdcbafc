"""Rows to be scored, and what must be said about those that are unlike the training rows."""

from collections.abc import Sequence

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.columns import Coder, Columns, gather
from logitflow.data.encoder import UNSEEN, Encoder
from logitflow.names import shorten
from logitflow.tables.source import Batch
from logitflow.tables.table import Table

FAR = 10  # times the training range: more likely another unit than a real value
FAR_OUTSIDE = "is far outside the training range"


def read_columns(
    table: Table, batch: Batch, numeric: Sequence[str], categorical: Sequence[str]
) -> Columns:
    coders = [Coder() for _ in categorical]
    for coder, name in zip(coders, categorical, strict=True):
        coder.add(table.column(batch, name))
    return gather(table.numbers(batch, numeric), coders, [True] * len(coders))


def annotate(
    probability: Array, columns: Columns, encoder: Encoder, ranges: Sequence[Sequence[float]]
) -> tuple[Array, Array]:
    """The probabilities, NaN where they would be wrong, and each row's note, if any."""
    notes = np.full(len(columns), "", object)
    for number, values, (low, high) in zip(encoder.numeric, columns.numbers.T, ranges, strict=True):
        reach = FAR * (high - low or np.inf)
        far = (values < low - reach) | (values > high + reach)
        notes[far] += f"{number.name} {FAR_OUTSIDE}, {low:.6g} to {high:.6g}; "
        action = "not scored" if number.fill is None else f"filled with {number.fill:.6g}"
        notes[np.isnan(values)] += f"{number.name} is empty: {action}; "
    for at, category in enumerate(encoder.categorical):
        codes, levels = columns.codes[:, at], columns.levels[at]
        unseen = (category.positions(levels) == UNSEEN)[codes]
        found = (f"`{shorten(level)}`" if level else "empty" for level in levels)
        reasons = [f"{category.name} is {each}, unseen in training: not scored; " for each in found]
        notes[unseen] += np.array(reasons, object)[codes[unseen]]
        probability[unseen] = np.nan
    notes[np.isnan(probability) & (notes == "")] = "values too large: not scored"
    noted = notes != ""
    notes[noted] = [note.removesuffix("; ") for note in notes[noted]]
    return probability, notes
