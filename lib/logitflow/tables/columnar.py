"""Tables that know their own column names and types: Parquet files and DataFrames."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from logitflow import limits
from logitflow.errors import InputError
from logitflow.names import shorten
from logitflow.runtime import slices
from logitflow.tables.source import BATCH_CELLS, Batch, ReadOptions, Source


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = shorten(str(error), 80)
        raise InputError(
            f"{path} is not a readable Parquet file ({reason}). Export it again."
        ) from None


class Columnar(Source):
    place = "row"

    def __init__(self, path: Path, frame: pl.LazyFrame, names: list[str]) -> None:
        super().__init__(path, ReadOptions())
        self.names = names
        # Lists, durations and the like have no text form in Polars.
        self._frame = frame.select(
            (
                pl.nth(position).map_elements(str, pl.String)
                if kind.is_nested() or kind in (pl.Duration, pl.Binary)
                else pl.nth(position)
            ).alias(str(position))
            for position, kind in enumerate(frame.collect_schema().dtypes())
        )
        self._length = frame.select(pl.len()).collect().item()
        limits.check_rows(path, self._length)

    def batches(self, first_line: int, width: int) -> Iterator[Batch]:
        for rows in slices(self._length, 4 * BATCH_CELLS // width):
            self.progress = rows.stop / max(1, self._length)
            with _reading(self.path):
                cells = self._frame[rows].collect()
            yield Batch(cells, np.arange(rows.start, rows.stop) + 1)


def parquet(path: Path, options: ReadOptions) -> Source:
    with _reading(path):
        frame = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        frame = frame.drop(pl.selectors.starts_with("__index_level_"))  # pandas' own row labels
        source = Columnar(path, frame, frame.collect_schema().names())
    source.how = {"format": "parquet"}
    return source


def _series(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    array = np.atleast_1d(values if hasattr(values, "dtype") else np.array(values, object))
    if array.dtype.kind in "biuf":
        return pl.Series(array.astype(float) if array.dtype.char in "eg" else array)
    # None, NaN, NaT and pandas' NA are all gaps.
    text = [str(value) for value in array]
    gaps = [
        not isinstance(v, str) and t in ("None", "nan", "NaT", "<NA>")
        for v, t in zip(array, text, strict=True)
    ]
    return pl.Series(text, dtype=pl.String).set(pl.Series(gaps, dtype=pl.Boolean), None)


def in_memory(frame: Any) -> Source:
    """A pandas or Polars DataFrame, or a mapping from column names to values."""
    if isinstance(frame, pl.DataFrame):
        frame = frame.to_dict()
    if not hasattr(frame, "items"):
        raise InputError("pass a DataFrame or a dict of columns: the model finds them by name")
    named = [(str(name), _series(values)) for name, values in frame.items()]
    if len({len(series) for _, series in named}) != 1:
        raise InputError("the data needs at least one column, and all columns the same length")
    cells = pl.LazyFrame({str(position): series for position, (_, series) in enumerate(named)})
    return Columnar(Path("the data"), cells, [name for name, _ in named])
