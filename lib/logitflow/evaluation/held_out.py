"""What the chosen model says of each row that it was not trained on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.sigmoid import sigmoid
from logitflow.data.array_file import load_arrays, save_arrays
from logitflow.data.observations import Observations
from logitflow.evaluation.folds import FoldFits, FoldPlan
from logitflow.evaluation.metrics import reaches
from logitflow.models.model import Model

Part = Literal["cv", "test"]


@dataclass(frozen=True)
class Scored:
    """A line for each row or, where folds share out a row's count, for each of these folds."""

    row: Array
    fold: Array  # from 0; all 0 for test rows
    positive: Array
    log_odds: Array
    predicted: Array
    count: Array | None = None
    weight: Array | None = None  # of one observation, in the file's units
    group: Array | None = None

    def save(self, path: Path) -> None:
        save_arrays(path, **vars(self))

    @classmethod
    def load(cls, path: Path | str) -> "Scored":
        return cls(**load_arrays(path))

    @classmethod
    def none(cls) -> "Scored":
        return cls(*[np.empty(0)] * 5)


def out_of_fold(rows: Observations, held_out: Array, plan: FoldPlan, fits: FoldFits) -> Scored:
    """`held_out` is folds x rows of counts. The lines come fold by fold."""
    folds, at = np.nonzero(held_out)
    by_fold = [
        encoder.log_odds(theta, rows.columns[np.flatnonzero(counts)])
        for encoder, theta, counts in zip(plan.encoders, fits.thetas, held_out, strict=True)
    ]
    log_odds = rows.with_offset(np.concatenate(by_fold), at)
    return Scored(
        rows.row[at],
        folds.astype(np.uint8),
        rows.positive[at],
        log_odds,
        sigmoid(log_odds) >= np.array(fits.thresholds)[folds],
        None if rows.count is None else held_out[folds, at].astype(np.int64),
        None if rows.weight is None else rows.weight[at],
        None if rows.group is None else rows.group[at],
    )


def on_test_rows(rows: Observations, model: Model) -> Scored:
    log_odds, fold = rows.with_offset(model.log_odds(rows.columns)), np.zeros(len(rows), np.uint8)
    predicted = reaches(log_odds, model.threshold)
    return Scored(
        rows.row, fold, rows.positive, log_odds, predicted, rows.count, rows.weight, rows.group
    )
