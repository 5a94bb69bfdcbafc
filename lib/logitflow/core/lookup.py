"""Columns that take few different rows of values, held as one small integer a row."""

import numpy as np

from logitflow.core.arrays import Array

COLUMNS_PER_ENTRY = 4  # a look-up costs a pass about as much as so many dense columns


def look_up(table: Array, codes: Array, fractions: Array | None) -> Array:
    """`table[code]`, or a fraction of the way from there to `table[code + 1]`."""
    codes = codes.astype(np.intp, copy=False)  # once, where each `take` would do it again
    found = table.take(codes, axis=0)
    if fractions is not None:
        rises = np.diff(table, axis=0, append=table[-1:]).take(codes, axis=0)
        found += (rises.T * fractions).T
    return found


class Lookup:
    """A `Block` whose rows are looked up in a table."""

    def __init__(self, table: Array, codes: Array, fractions: Array | None = None) -> None:
        self.table, self.codes, self.fractions = table, codes, fractions
        self.width = table.shape[1]
        self.entries = self.width / COLUMNS_PER_ENTRY

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Array) -> "Lookup":
        fractions = None if self.fractions is None else self.fractions[rows]
        return Lookup(self.table, self.codes[rows].astype(np.intp, copy=False), fractions)

    def times(self, vector: Array) -> Array:
        return look_up(self.table @ vector, self.codes, self.fractions)

    def transposed_times(self, vector: Array) -> Array:
        sums = np.bincount(self.codes, vector, len(self.table))
        if self.fractions is not None:
            moved = np.bincount(self.codes, vector * self.fractions, len(self.table))[:-1]
            sums[:-1] -= moved
            sums[1:] += moved
        return sums @ self.table

    def magnitudes(self, weights: Array, power: int) -> Array:
        if self.fractions is None:
            return np.bincount(self.codes, weights, len(self.table)) @ np.abs(self.table) ** power
        return weights @ np.abs(self.matrix()) ** power

    def write(self, target: Array) -> None:
        target[:] = self.matrix()

    def matrix(self) -> Array:
        return look_up(self.table, self.codes, self.fractions)
