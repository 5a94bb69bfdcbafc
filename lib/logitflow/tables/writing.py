"""CSV that a spreadsheet opens safely, and strict JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence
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
    """Write a table that arrives in blocks of rows, each a list of columns."""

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


def write_records(path: Path, records: Sequence[Mapping[str, Any]]) -> None:
    """A small table, from a mapping for each row."""
    with path.open("wb") as file:
        write_blocks(file, list(records[0]), [[[r[key] for r in records] for key in records[0]]])


def write_structured(path: Path, array: Any) -> None:
    """A NumPy array with named fields."""
    with path.open("wb") as file:
        write_blocks(
            file, array.dtype.names, [[array[name].tolist() for name in array.dtype.names]]
        )


def write_json(path: Path, value: Any) -> None:
    text = json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path | str) -> Any:
    return json.loads(Path(path).read_bytes())
