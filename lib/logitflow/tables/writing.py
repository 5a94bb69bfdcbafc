"""CSV that a spreadsheet opens safely, and strict JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import polars as pl

from logitflow.names import distinct
from logitflow.runtime import tick

# A spreadsheet would run such text as a formula. A leading apostrophe keeps it text.
_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_SIGNED_NUMBER = r"^[-+][0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?$"


def _defused(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column
    risky = column.str.contains(_FORMULA) & ~column.str.contains(_SIGNED_NUMBER)
    return ("'" + column).zip_with(risky.fill_null(False), column) if risky.any() else column


def write_blocks(file: IO[bytes], header: Sequence[str], blocks: Iterable[Sequence[Any]]) -> None:
    """Write a table that arrives in blocks of rows, each a list of columns. NaN is left empty."""

    def write(columns: Iterable[Any]) -> None:
        frame = pl.DataFrame(
            {str(at): _defused(pl.Series(values)) for at, values in enumerate(columns)}
        )
        file.write(frame.fill_nan(None).write_csv(include_header=False).encode())

    write([name] for name in distinct(header))
    for block in blocks:
        tick()
        write(block)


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
