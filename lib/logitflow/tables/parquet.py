"""Parquet files."""

import json
import os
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
from logitflow.tables.column import Parsed
from logitflow.tables.source import BATCH_CELLS, NESTED, Batch, ReadOptions, Source

_BRACKETS = {"right": "({}, {}]", "left": "[{}, {})", "both": "[{}, {}]", "neither": "({}, {})"}


def _period(ordinal: int, frequency: str) -> str:
    import pandas as pd

    return str(pd.Period(ordinal=ordinal, freq=frequency))


def _single_values(column: pl.Expr, kind: Any) -> pl.Expr | None:
    """The column in a type that has a text form, the same as in pandas. None if it has none."""
    if isinstance(kind, pl.BaseExtension):
        column, name = column.ext.storage(), kind.ext_name()
        if name == "pandas.period":
            frequency = json.loads(kind.ext_metadata() or "")["freq"]
            return column.map_batches(
                lambda ordinals: ordinals.replace_strict(
                    {each: _period(each, frequency) for each in ordinals.unique().drop_nulls()},
                    default=None,
                    return_dtype=pl.String,
                ),
                pl.String,
                is_elementwise=True,
            )
        if name == "pandas.interval":
            form = _BRACKETS[json.loads(kind.ext_metadata() or "")["closed"]]
            ends = (column.struct.field(end) for end in ("left", "right"))
            return pl.format(form, *ends)
        kind = kind.ext_storage()
    if isinstance(kind, pl.Datetime) and (kind.time_zone or "").startswith(("+", "-")):
        return column.to_physical().cast(pl.Datetime(kind.time_unit, "UTC"))
    if isinstance(kind, pl.Duration):
        return column.map_elements(str, pl.String)
    if isinstance(kind, pl.Binary):
        return column.map_elements(lambda cell: cell.decode(errors="backslashreplace"), pl.String)
    return None if kind.is_nested() else column


class Parquet(Source):
    place = "row"

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        self.how = {"format": "parquet"}
        # Polars' own switch. Without it, a zone such as +05:30 stops the whole file.
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
        with self._reading():
            frame = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
            kinds = frame.collect_schema()
            from_pandas = json.loads(pl.read_parquet_metadata(path.absolute()).get("pandas", "{}"))
            self._length = frame.select(pl.len()).collect().item()
        limits.check_rows(path, self._length)
        # pandas stores its index last, where the label is expected. It belongs first, if named.
        index = from_pandas.get("index_columns", [])
        named = (name for name in kinds if not name.startswith("__index_level_"))
        self.names = sorted(named, key=lambda name: name not in index)
        position_of = {name: at for at, name in enumerate(kinds)}
        columns = []
        for at, name in enumerate(self.names):
            column = _single_values(pl.nth(position_of[name]), kinds[name])
            if column is None:
                self.unreadable[at], column = NESTED, pl.repeat(None, pl.len(), dtype=pl.String)
            columns.append(column.alias(str(at)))
        self._frame = frame.select(columns)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError) as error:
            reason = shorten(str(error), 80)
            raise InputError(
                f"{self.path} is not a readable Parquet file ({reason}). Export it again."
            ) from None

    def batches(self, first_line: int, width: int) -> Iterator[Batch]:
        for rows in slices(self._length, 4 * BATCH_CELLS // width):
            self.progress = rows.stop / max(1, self._length)
            with self._reading():
                cells = self._frame[rows].collect()
            yield Batch([Parsed(each) for each in cells], np.arange(rows.start, rows.stop) + 1)
