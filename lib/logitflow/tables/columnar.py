"""Tables that are already in memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from logitflow import limits
from logitflow.errors import InputError
from logitflow.runtime import slices
from logitflow.tables.column import Cells, Held, Parsed
from logitflow.tables.source import BATCH_CELLS, NESTED, Batch, ReadOptions, Source


def _array(values: Any) -> Any:
    if isinstance(values, pl.Series):
        unwritten = values.dtype.is_nested() or values.dtype in (pl.Duration, pl.Binary, pl.Object)
        return np.fromiter(values.to_list(), object) if unwritten else values
    values = getattr(values, "array", values)
    if hasattr(values, "factorize"):  # pandas, whose own types find their distinct values quickly
        is_plain = type(values).__name__ == "NumpyExtensionArray"
        return values.to_numpy() if is_plain else values
    if hasattr(values, "dtype"):
        if values.dtype.kind == "m":  # NumPy's own text for a duration reads like a category
            values = values.astype("timedelta64[us]").astype(object)
        return np.atleast_1d(values)
    cells = np.atleast_1d(np.array(values, object))
    return np.array(cells.tolist()) if set(map(type, cells)) in ({int}, {float}) else cells


def _is_nested(values: Any) -> bool:
    if isinstance(values, pl.Series) or values.dtype.kind != "O":
        return len(values.shape) > 1
    containers = list | tuple | set | dict | np.ndarray
    return any(isinstance(cell, containers) for cell in values[:100])


class Frame(Source):
    """A pandas or Polars DataFrame, or a mapping from column names to values."""

    place = "row"

    def __init__(self, frame: Any, path: Path | None = None) -> None:
        """`path` is the file that it was read from, if any."""
        super().__init__(path or Path("the data"), ReadOptions())
        self.is_file = path is not None
        if isinstance(frame, pl.DataFrame):
            frame = frame.to_dict()
        if not hasattr(frame, "items"):
            raise InputError("pass a DataFrame or a dict of columns: the model finds them by name")
        named = [(str(name), _array(values)) for name, values in frame.items()]
        if len({len(values) for _, values in named}) != 1:
            raise InputError("the data needs at least one column, and all columns the same length")
        self.names = [name for name, _ in named]
        self.unreadable = {at: NESTED for at, (_, each) in enumerate(named) if _is_nested(each)}
        self._cells: list[Cells] = [
            Parsed(values) if isinstance(values, pl.Series) else Held(values) for _, values in named
        ]
        limits.check_rows(self.path, len(self._cells[0]))

    def batches(self, first_line: int, width: int) -> Iterator[Batch]:
        length = len(self._cells[0])
        whole = Batch(self._cells, np.arange(length) + 1)
        for rows in slices(length, 4 * BATCH_CELLS // width):
            self.progress = rows.stop / max(1, length)
            yield whole.only(rows)


def in_memory(frame: Any) -> Source:
    return Frame(frame)
