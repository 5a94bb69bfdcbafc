"""CSV that a spreadsheet opens safely."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from logitflow.names import distinct
from logitflow.runtime import tick

# A spreadsheet would run such text as a formula. A leading apostrophe keeps it text.
_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_SIGNED_NUMBER = r"^[-+][0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?$"


_TEXT = pl.col(pl.String)
_DEFUSED = (
    pl.when(_TEXT.str.contains(_FORMULA) & ~_TEXT.str.contains(_SIGNED_NUMBER))
    .then("'" + _TEXT)
    .otherwise(_TEXT)
    .name.keep()
)


def as_series(values: Any) -> pl.Series:
    """A list or an array. None, NaN and masked entries are gaps; an array of objects is text."""
    if isinstance(values, np.ma.MaskedArray):
        return pl.Series(values.data).scatter(np.flatnonzero(values.mask), None)
    if isinstance(values, np.ndarray) and values.dtype.kind in "OT":
        return pl.Series(values.tolist(), dtype=pl.String)
    return pl.Series(values, nan_to_null=True)


def write_blocks(file: IO[bytes], header: Sequence[str], blocks: Iterable[Sequence[Any]]) -> None:
    """Write a table that arrives in blocks of rows, each a list of columns.

    These tables have a line for each data row, and Polars writes them ten times as fast as pandas.
    """

    def as_csv(columns: Iterable[Any], line_end: str) -> bytes:
        frame = pl.DataFrame(
            [as_series(values).alias(str(at)) for at, values in enumerate(columns)]
        )
        if pl.String in frame.dtypes:
            frame = frame.with_columns(_DEFUSED)
        return frame.write_csv(include_header=False, line_terminator=line_end).encode()

    # The header goes as one column with commas for line ends: far quicker than a column a name.
    file.write(as_csv([distinct(header)], ",")[:-1] + b"\n")
    for block in blocks:
        tick()
        file.write(as_csv(block, "\n"))


def write_table(path: Path, rows: Any) -> None:
    """A table of results, from whatever `pandas.DataFrame` takes: a mapping or a named tuple for
    each row, or an array with named fields."""
    import pandas as pd  # `logitflow predict` writes no such table, and starts faster without

    # As objects, so that whole numbers stay whole beside a gap.
    table = pd.DataFrame(rows, dtype=None if isinstance(rows, np.ndarray) else object)
    for name, column in table.items():
        kind = pd.api.types.infer_dtype(column)
        if kind == "boolean":
            table[name] = column.map({True: "true", False: "false"})
        elif kind == "string":
            # A lone carriage return would go without quotes, and so start a row.
            table[name] = column = column.str.replace(r"\r\n?", "\n", regex=True)
            is_formula = column.str.contains(_FORMULA, na=False)
            is_formula &= ~column.str.contains(_SIGNED_NUMBER, na=False)
            table.loc[is_formula, name] = "'" + column[is_formula]
    table.to_csv(path, index=False, lineterminator="\n")


def write_fields(path: Path, records: Sequence[object], names: Iterable[str]) -> None:
    """A column for each of these fields. With no records, the file still has its header."""
    write_table(path, {name: [getattr(each, name) for each in records] for name in names})
