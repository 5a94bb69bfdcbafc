"""A table file, whatever its format: named columns, read in batches, with errors that say where."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import polars as pl

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.errors import InputError
from logitflow.names import counted, shorten, suggestion
from logitflow.runtime import tick
from logitflow.tables import cells
from logitflow.tables.columnar import parquet
from logitflow.tables.delimited import Delimited
from logitflow.tables.header import find_layout, name_key
from logitflow.tables.numbers import NumberReader, as_floats
from logitflow.tables.source import Batch, ReadOptions, Source, text_schema
from logitflow.tables.workbook import Workbook

# By a file's first bytes. Anything else is text.
FORMATS: dict[bytes, Callable[[Path, ReadOptions], Source]] = {
    b"PAR1": parquet,
    b"PK\x03\x04": Workbook,
    b"\xd0\xcf\x11\xe0": Workbook,
}
SAMPLE = 2_000  # the filled cells of a column that decide its type


def open_table(
    path: Path | str,
    options: ReadOptions | None = None,
    names: Sequence[str] | None = None,
    wanted: Collection[str] = (),
) -> "Table":
    """`names` replace the file's own. `wanted` names help to find the header below a title."""
    path, options = Path(path), options or ReadOptions()
    try:
        with path.open("rb") as file:
            reader = FORMATS.get(file.read(4), Delimited)
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None
    if not path.is_file():
        raise InputError(f"{path} is a stream, but it must be read twice. Save it as a file.")
    return Table(reader(path, options), options, names, wanted)


class Table:
    def __init__(
        self,
        source: Source,
        options: ReadOptions,
        names: Sequence[str] | None = None,
        wanted: Collection[str] = (),
    ) -> None:
        self.source, self.path = source, source.path
        self._numbers = NumberReader(self, options.decimal)
        if source.names is None:
            header, first_line, width = find_layout(source, options.header, wanted, bool(names))
            found = [*(header.cells if header else ()), *[""] * width][:width]
            source.how |= {"header": bool(header), "first_data_line": first_line}
        else:
            found, first_line = source.names, 1
        if len(found) > limits.COLUMNS:
            raise InputError(
                f"{self.path} has {len(found):,} columns, and the limit is {limits.COLUMNS:,}. "
                "Export only the columns that you need."
            )
        self._rest = (batch for batch in source.batches(first_line, len(found)) if len(batch.lines))
        empty = Batch(pl.DataFrame(schema=text_schema(len(found))), np.empty(0, int))
        self.head = next(self._rest, empty)

        # A separator at the end of each line, or a sheet that starts in column B, adds no column.
        present = [(str(at), " ".join(name.split())) for at, name in enumerate(found)]
        present = [(at, name) for at, name in present if name or self._has_text(at)]
        self._positions = [at for at, _ in present]
        nameless = {f"column_{n}" for n, (_, name) in enumerate(present, 1) if not name}
        self.unnamed = nameless if self.has_header and not names else set()  # an index, or remarks
        self.rename(names or [name or f"column_{n}" for n, (_, name) in enumerate(present, 1)])

    def _has_text(self, position: str) -> bool:
        column = self.head.cells[position]
        return any(
            (cells.as_text(part).str.strip_chars() != "").any() for part in (column[:9], column)
        )

    def rename(self, names: Sequence[str]) -> None:
        if len(names) != len(self._positions):
            raise InputError(
                f"{self.path} has {counted(len(self._positions), 'column')}, but `columns` names "
                f"{len(names)}. List one name for each."
            )
        self.columns = list(names)
        self._by_name = dict(zip(names, self._positions, strict=True))
        self._by_key: dict[str, list[str]] = {}
        for name in names:
            self._by_key.setdefault(name_key(name), []).append(name)

    @property
    def has_header(self) -> bool:
        return bool(self.source.how.get("header", True))

    @property
    def how(self) -> dict[str, Any]:
        return self.source.how | {"decimal": self._numbers.marks_used}

    def require_rows(self) -> None:
        if not len(self.head.lines):
            raise InputError(
                f"{self.path} has a header but no data. Add a row for each observation."
            )

    def has(self, name: str) -> bool:
        return name_key(name) in self._by_key

    def find(self, name: str, purpose: str) -> str:
        """The table's own spelling of a column name."""
        matches = self._by_key.get(name_key(name), [])
        matches = [match for match in matches if match == name] or matches
        if len(matches) > 1:
            raise InputError(f"{self.path} has two columns named `{name}`. Rename one.")
        if not matches:
            hint = (
                "" if self.has_header else " The file has no header; `columns` names its columns."
            )
            raise InputError(
                f"{self.path} has no column `{name}` ({purpose}). "
                f"{suggestion(name, self.columns)}{hint}"
            )
        return matches[0]

    def batches(self) -> Iterator[Batch]:
        """Every row, once."""
        rows = 0
        for batch in chain([self.head], self._rest):
            rows += len(batch.lines)
            limits.check_rows(self.path, rows)
            tick(f"{rows:,} rows read")
            yield batch

    def column(self, batch: Batch, name: str) -> pl.Series:
        return batch.cells[self._by_name[name]]

    def sample(self, name: str) -> pl.Series:
        """Some filled cells, spread over the first batch."""
        column = self.column(self.head, name).drop_nulls()
        some = cells.filled(column.gather_every(len(column) // SAMPLE + 1)).drop_nulls()
        return some if len(some) else cells.filled(column).drop_nulls().head(SAMPLE)

    @cached_property
    def numeric(self) -> set[str]:
        """The columns that hold numbers more than words."""
        every = self.head.cells.gather_every(len(self.head.lines) // SAMPLE + 1)
        plain = as_floats(every.select(pl.selectors.string() | pl.selectors.numeric()))
        clean = {name for name in plain.columns if not plain[name].has_nulls()}

        def mostly_numbers(name: str) -> bool:
            if isinstance(self.column(self.head, name).dtype, pl.Categorical | pl.Enum):
                return False
            sample = self.sample(name)
            numbers = sample.filter(sample.str.contains("|".join(cells.NUMBER.values())))
            # Measurements stay numbers even if most cells say `<0.1`.
            varied = numbers.n_unique() > max(10, 0.8 * sample.n_unique())
            return varied or 2 * len(numbers) >= len(sample)

        return {name for name, at in self._by_name.items() if at in clean or mostly_numbers(name)}

    def refuse(self, batch: Batch, row: int, name: str, problem: str) -> NoReturn:
        value = shorten(cells.as_text(self.column(batch, name))[row])
        place = f"{self.source.place} {batch.lines[row]}"
        raise InputError(f"{self.path}, {place}, column `{name}`: `{value}` {problem}")

    def expect_numbers(self, names: Sequence[str]) -> None:
        """Say that these columns are needed as numbers only, which lets them be parsed faster."""
        if not self._numbers.doubts_points:
            self.source.plain_numbers = {self._by_name[name] for name in names}

    def numbers(self, batch: Batch, names: Sequence[str]) -> Array:
        """The named columns as a matrix, with NaN for gaps."""
        return self._numbers.read(batch, names)
