"""Rows whose label counts successes. Each becomes a row of successes and a row of failures."""

from dataclasses import replace

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.labels import UNLABELLED, Classes, Labelling
from logitflow.data.observations import Observations
from logitflow.data.spec import DataSpec


def trial_labelling(column: str, spec: DataSpec) -> Labelling:
    positive = str(spec.class_names.get("positive", column))
    negative = str(spec.class_names.get("negative", f"not {column}"))
    return Labelling(Classes(column, "1", "0", positive, negative), ["1"], ["0"], False)


def by_outcome(rows: Observations, successes: Array | None) -> Observations:
    """`rows.count` has the trials, and `successes` is NaN where the label is empty."""
    if successes is None:
        return rows
    assert rows.count is not None
    wins = np.nan_to_num(successes).astype(np.int64)
    counts = np.column_stack([wins, rows.count - wins])
    # A row of no trials stays for now, to be reported with the others that are dropped.
    at, failed = np.nonzero(np.column_stack([wins > 0, (wins < rows.count) | (wins == 0)]))
    label = np.where(np.isnan(successes[at]), UNLABELLED, 1 - failed).astype(np.int8)
    return replace(rows[at], label=label, count=counts[at, failed])
