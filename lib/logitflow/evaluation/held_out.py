"""What a model says of each row that it was not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.sigmoid import sigmoid
from logitflow.data.array_file import load_arrays, save_arrays
from logitflow.data.groups import count_groups
from logitflow.data.observations import Observations
from logitflow.errors import InputError
from logitflow.evaluation.folds import FoldFits, FoldPlan
from logitflow.evaluation.metrics import Predictions, metric_weights, reaches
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

    def _arrays(self) -> dict[str, Array]:
        named = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {name: array for name, array in named if array is not None}

    def __getitem__(self, lines: slice | Array) -> "Scored":
        return Scored(**{name: array[lines] for name, array in self._arrays().items()})

    @cached_property
    def weights(self) -> Array | None:
        """Each line's in a metric, or None if all are 1."""
        return metric_weights(self.count, self.weight)

    def units_in(self, lines: Array) -> int:
        """How many independent draws there are where `lines` is true: groups, or observations."""
        if self.group is not None:
            return count_groups(self.group[lines])
        return int(np.count_nonzero(lines) if self.count is None else self.count[lines].sum())

    @cached_property
    def units(self) -> int:
        return self.units_in(np.ones(len(self.row), bool))

    def predictions(self, lines: slice = slice(None)) -> Predictions:
        weights = None if self.weights is None else self.weights[lines]
        return Predictions(
            self.log_odds[lines], self.positive[lines], self.predicted[lines], weights
        )

    def save(self, path: Path) -> None:
        save_arrays(path, **self._arrays())

    @classmethod
    def load(cls, path: Path | str) -> "Scored":
        return cls(**load_arrays(path))

    @classmethod
    def none(cls) -> "Scored":
        return cls(*[np.empty(0)] * 5)


def by_fold(
    rows: Observations, held_out: Array, log_odds: Sequence[Array], thresholds: Sequence[float]
) -> Scored:
    """`held_out` is folds x rows of counts, and `log_odds` has what each fold's terms make of the
    rows that it holds out. The lines come fold by fold."""
    sizes = list(map(len, log_odds))
    at = np.concatenate([np.flatnonzero(each > 0) for each in held_out])
    folds = np.repeat(np.arange(len(sizes), dtype=np.uint8), sizes)
    whole = rows.with_offset(np.concatenate(log_odds), at)
    return Scored(
        rows.row[at],
        folds,
        rows.positive[at],
        whole,
        sigmoid(whole) >= np.repeat(thresholds, sizes),
        None if rows.count is None else held_out[folds, at].astype(np.int64),
        None if rows.weight is None else rows.weight[at],
        None if rows.group is None else rows.group[at],
    )


def out_of_fold(rows: Observations, held_out: Array, plan: FoldPlan, fits: FoldFits) -> Scored:
    log_odds = [
        encoder.log_odds(theta, rows.columns[np.flatnonzero(counts)])
        for encoder, theta, counts in zip(plan.encoders, fits.thetas, held_out, strict=True)
    ]
    return by_fold(rows, held_out, log_odds, fits.thresholds)


def on_test_rows(rows: Observations, model: Model) -> Scored:
    log_odds, fold = rows.with_offset(model.log_odds(rows.columns)), np.zeros(len(rows), np.uint8)
    if not np.isfinite(log_odds).all():
        row = rows.row[~np.isfinite(log_odds)][0]
        raise InputError(f"data row {row} of the test rows is too large to score. Correct it.")
    predicted = reaches(log_odds, model.threshold)
    return Scored(
        rows.row, fold, rows.positive, log_odds, predicted, rows.count, rows.weight, rows.group
    )
