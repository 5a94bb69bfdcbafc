"""Three ways to hold some columns of X. Each offers the same few products."""

from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

from logitflow.core.arrays import Array, take_rows

Index = slice | Array  # some rows: a range, or positions


class Block(Protocol):
    width: int
    entries: float  # the values stored for a row, on average

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Index) -> "Block":
        """Some of the rows, ready for the products below."""

    def times(self, vector: Array) -> Array:
        """X v."""

    def transposed_times(self, vector: Array) -> Array:
        """Xᵀr."""

    def magnitudes(self, weights: Array, power: int) -> Array:
        """Σ wᵢ |xᵢⱼ|^power, for each column j."""

    def write(self, target: Array) -> None:
        """Fill a dense array with the values."""

    def matrix(self) -> Array | sparse.csr_array:
        """The values, as whichever of the two is nearer to how they are held."""


class Dense:
    """An array of any number type and order, or a memory map."""

    def __init__(self, values: Array) -> None:
        self.values = values
        self.width = values.shape[1]
        self.entries = float(self.width)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Index) -> "Dense":
        values = self.values[rows] if isinstance(rows, slice) else take_rows(self.values, rows)
        return Dense(values.astype(float, copy=False))

    def times(self, vector: Array) -> Array:
        return self.values @ vector

    def transposed_times(self, vector: Array) -> Array:
        # `@` keeps other threads waiting when its result is short; `dot` would copy strided rows.
        return vector.dot(self.values) if self.values.flags.forc else vector @ self.values

    def magnitudes(self, weights: Array, power: int) -> Array:
        return weights @ (np.square(self.values) if power == 2 else np.abs(self.values) ** power)

    def write(self, target: Array) -> None:
        target[:] = self.values

    def matrix(self) -> Array:
        return self.values


class Sparse:
    """Compressed sparse rows."""

    def __init__(self, values: sparse.csr_array) -> None:
        self.values = values
        self.width = values.shape[1]
        self.entries = values.nnz / max(1, len(self))
        self._ranges: dict[tuple[int, int], Sparse] = {}  # cutting one out costs more than a pass

    def __len__(self) -> int:
        return int(self.values.shape[0])

    def __getitem__(self, rows: Index) -> "Sparse":
        if not isinstance(rows, slice):
            return Sparse(self.values[rows].astype(float, copy=False))
        start, stop, _ = rows.indices(len(self))
        if (start, stop) not in self._ranges:
            ends = self.values.indptr[start : stop + 1]
            data, columns = (
                each[ends[0] : ends[-1]] for each in (self.values.data, self.values.indices)
            )
            self._ranges[start, stop] = Sparse(
                sparse.csr_array((data, columns, ends - ends[0]), (stop - start, self.width), float)
            )
        return self._ranges[start, stop]

    @cached_property
    def _transposed(self) -> sparse.csc_array:
        return self.values.T

    def times(self, vector: Array) -> Array:
        return self.values @ vector

    def transposed_times(self, vector: Array) -> Array:
        return self._transposed @ vector

    def magnitudes(self, weights: Array, power: int) -> Array:
        values = self._transposed
        data = np.square(values.data) if power == 2 else np.abs(values.data) ** power
        return sparse.csc_array((data, values.indices, values.indptr), values.shape) @ weights

    def write(self, target: Array) -> None:
        target[:] = self.values.toarray()

    def matrix(self) -> sparse.csr_array:
        return self.values


class Coded:
    """A category's indicators, as one integer a row. `columns[code]` is the column in which a row
    with that code has its 1, or -1 if it has none, like the reference level."""

    entries = 1.0

    def __init__(self, codes: Array, columns: Array, width: int) -> None:
        self.codes, self.columns, self.width = codes, columns, width

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Index) -> "Coded":
        return Coded(self.codes[rows].astype(np.intp, copy=False), self.columns, self.width)

    def places(self) -> Array:
        """Each row's column, counted from 1, with 0 for none."""
        return (self.columns + np.intp(1)).take(self.codes)

    def times(self, vector: Array) -> Array:
        return np.append(vector, 0.0).take(self.columns).take(self.codes)

    def transposed_times(self, vector: Array) -> Array:
        by_code = np.bincount(self.codes, vector, len(self.columns))
        return np.bincount(self.columns + 1, by_code, self.width + 1)[1:]

    def magnitudes(self, weights: Array, power: int) -> Array:
        return self.transposed_times(weights)

    def write(self, target: Array) -> None:
        places = self.places()
        rows = np.flatnonzero(places)
        target[:] = 0.0
        target[rows, places[rows] - 1] = 1.0

    def matrix(self) -> sparse.csr_array:
        places = self.places()
        ends = np.concatenate(([0], np.cumsum(places > 0)))
        return sparse.csr_array(
            (np.ones(ends[-1]), places[places > 0] - 1, ends), (len(self), self.width)
        )
