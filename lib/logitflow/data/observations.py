"""The rows of a dataset as arrays, and their form on disk."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.array_file import load_arrays, save_arrays
from logitflow.data.columns import Columns


@dataclass(frozen=True)
class Observations:
    row: Array  # the position among the file's data rows, from 1
    label: Array
    columns: Columns
    count: Array | None = None
    group: Array | None = None

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, rows: slice | Array) -> "Observations":
        count, group = (None if part is None else part[rows] for part in (self.count, self.group))
        return Observations(self.row[rows], self.label[rows], self.columns[rows], count, group)

    @property
    def positive(self) -> Array:
        return self.label == 1

    def total(self, rows: Array | None = None) -> int:
        """The number of observations, in all or where `rows` is true."""
        if self.count is None:
            return len(self) if rows is None else int(np.count_nonzero(rows))
        return int(self.count.sum() if rows is None else self.count[rows].sum())

    def weights(self) -> Array | None:
        return None if self.count is None else self.count.astype(float)

    def save(self, path: Path) -> None:
        save_arrays(
            path,
            row=self.row,
            label=self.label,
            numbers=self.columns.numbers,
            codes=self.columns.codes,
            count=self.count,
            group=self.group,
        )

    @classmethod
    def load(cls, path: Path, levels: list[list[str]]) -> "Observations":
        arrays = load_arrays(path)
        return cls(columns=Columns(arrays.pop("numbers"), arrays.pop("codes"), levels), **arrays)
