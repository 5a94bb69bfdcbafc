"""The rows of a dataset as arrays, and their form on disk."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.array_file import load_arrays, save_arrays
from logitflow.data.columns import Columns


def scaled_weights(counts: Array | None, weight: Array) -> Array:
    """Counts times sampling weights, with a mean of 1 for each observation."""
    weights = weight if counts is None else weight * counts
    observations = len(weight) if counts is None else counts.sum()
    return weights * (observations / (weights.sum() or 1.0))


def effective_size(weights: Array, counts: Array | float = 1.0) -> float:
    """Kish's (Σw)² / Σw². Each weight is that of `counts` observations together."""
    return float(weights.sum() ** 2 / (np.square(weights) / counts).sum())


@dataclass(frozen=True)
class Observations:
    row: Array  # the position among the file's data rows, from 1. With `trials`, two may share it
    label: Array
    columns: Columns
    count: Array | None = None
    group: Array | None = None
    weight: Array | None = None  # sampling weights, in the file's units
    offset: Array | None = None  # added to each row's log odds, with no coefficient
    is_kept_whole: bool = False  # the groups only keep counts or trials whole (whole_rows.py)

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, rows: slice | Array) -> "Observations":
        optional = (self.count, self.group, self.weight, self.offset)
        count, group, weight, offset = (None if part is None else part[rows] for part in optional)
        own = self.row[rows], self.label[rows], self.columns[rows]
        return Observations(*own, count, group, weight, offset, self.is_kept_whole)

    def as_binomial(self) -> "Observations":
        """For standard errors and tests, which take those to be independent unless told."""
        return replace(self, group=None, is_kept_whole=False) if self.is_kept_whole else self

    @property
    def positive(self) -> Array:
        return self.label == 1

    def total(self, rows: Array | None = None) -> int:
        """The number of observations, in all or where `rows` is true."""
        if self.count is None:
            return len(self) if rows is None else int(np.count_nonzero(rows))
        return int(self.count.sum() if rows is None else self.count[rows].sum())

    @property
    def needs_robust_errors(self) -> bool:
        """Rows in groups, or with sampling weights, say less than the Hessian supposes."""
        return self.group is not None or self.weight is not None

    def weights(self) -> Array | None:
        """Each row's weight in a fit or a metric, or None if all are 1.

        Sampling weights are scaled to a mean of 1 over the observations that take part, so that
        their unit does not change what λ means.
        """
        if self.weight is None:
            return None if self.count is None else self.count.astype(float)
        return scaled_weights(self.count, self.weight)

    def row_weights(self) -> Array:
        """The weights, written out even where all are 1."""
        return np.ones(len(self)) if (weights := self.weights()) is None else weights

    def row_counts(self) -> Array:
        """The counts, likewise. Their type may be as small as a byte."""
        return np.ones(len(self), np.uint8) if self.count is None else self.count

    def with_offset(self, log_odds: Array, rows: slice | Array = slice(None)) -> Array:
        """The whole log odds of these rows, from the part that the model's terms give."""
        return log_odds if self.offset is None else log_odds + self.offset[rows]

    def save(self, path: Path) -> None:
        save_arrays(
            path,
            row=self.row,
            label=self.label,
            numbers=self.columns.numbers,
            codes=self.columns.codes,
            count=self.count,
            group=self.group,
            weight=self.weight,
            offset=self.offset,
            is_kept_whole=np.array(self.is_kept_whole),
        )

    @classmethod
    def load(cls, path: Path, levels: list[list[str]]) -> "Observations":
        arrays = load_arrays(path)
        columns = Columns(arrays.pop("numbers"), arrays.pop("codes"), levels)
        return cls(columns=columns, is_kept_whole=bool(arrays.pop("is_kept_whole")), **arrays)
