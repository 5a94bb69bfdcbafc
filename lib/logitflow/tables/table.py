"""A table file, whatever its format: named columns, read in batches, with errors that say where."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.errors import InputError, setting
from logitflow.names import counted, listing, printable, shorten, suggestion
from logitflow.runtime import tick
from logitflow.tables import statistical
from logitflow.tables.column import Cells, Held
from logitflow.tables.delimited import Delimited
from logitflow.tables.foreign import refuse_foreign_bytes
from logitflow.tables.header import find_layout, name_key
from logitflow.tables.kinds import holds_numbers, sample
from logitflow.tables.numbers import NumberReader
from logitflow.tables.parquet import Parquet
from logitflow.tables.source import Batch, ReadOptions, Source
from logitflow.tables.totals import Totals
from logitflow.tables.workbook import Workbook

# By a pattern for a file's first bytes. Anything else is text.
FORMATS: dict[bytes, Callable[[Path, ReadOptions], Source]] = {
    rb"PAR1": Parquet,
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": Workbook,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": statistical.stata,
    rb"\0{12}\xc2\xea\x81\x60": statistical.sas,
    rb"HEADER RECORD\*{7}LIB": statistical.sas_transport,
}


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
            start = file.read(32)
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None
    if not path.is_file():
        raise InputError(f"{path} is a stream, but it must be read twice. Save it as a file.")
    refuse_foreign_bytes(path, start)
    reader = next((each for key, each in FORMATS.items() if re.match(key, start)), Delimited)
    return Table(reader(path, options), options, names, wanted)


class Table:
    def __init__(
        self,
        source: Source,
        options: ReadOptions,
        names: Sequence[str] | None = None,
        wanted: Collection[str] = (),
    ) -> None:
        self.source, self.path, self.options = source, source.path, options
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
        empty = Batch([Held(np.empty(0, object))] * len(found), np.empty(0, int))
        self.head = next(self._rest, empty)

        # A separator at the end of each line, or a sheet that starts in column B, adds no column.
        present = [(at, printable(" ".join(name.split()))) for at, name in enumerate(found)]
        present = [(at, name) for at, name in present if name or self._has_text(at)]
        self._positions = [at for at, _ in present]
        nameless = {f"column_{n}" for n, (_, name) in enumerate(present, 1) if not name}
        self.unnamed = nameless if self.has_header and not names else set()  # an index, or remarks
        self.rename(names or [name or f"column_{n}" for n, (_, name) in enumerate(present, 1)])
        self._totals = Totals()
        self.head = self._without_totals(self.head)

    def _without_totals(self, batch: Batch) -> Batch:
        if not self.source.is_file:  # results must line up with a frame's rows
            return batch
        return self._totals.without(batch, is_last=self.source.progress >= 1)

    def _has_text(self, position: int) -> bool:
        column = self.head.cells[position]
        return any(column[:9].text()) or bool(column.matches(".").any())

    def rename(self, names: Sequence[str]) -> None:
        if len(names) != len(self._positions):
            raise InputError(
                f"{self.path} has {counted(len(self._positions), 'column')}, but `columns` names "
                f"{len(names)}. List one name for each."
            )
        self.columns = list(names)
        self._by_name = dict(zip(names, self._positions, strict=True))
        reasons = self.source.unreadable
        self.unreadable = {name: reasons[at] for name, at in self._by_name.items() if at in reasons}
        self._by_key: dict[str, list[str]] = {}
        for name in names:
            self._by_key.setdefault(name_key(name), []).append(name)

    @property
    def has_header(self) -> bool:
        return bool(self.source.how.get("header", True))

    @property
    def how(self) -> dict[str, Any]:
        return self.source.how | {"decimal": self._numbers.marks_used}

    @property
    def totals(self) -> list[int]:
        """The lines, so far, that were left out as rows of totals."""
        return self._totals.lines

    def notes(self) -> list[str]:
        """What a reader of all the batches should be told was left out."""
        notes = []
        if comments := self.source.how.get("comment_lines"):
            notes.append(f"Skipped among the data, as comments: {counted(comments, 'line')}.")
        if self.totals:
            place = self.source.place + "s" * (len(self.totals) > 1)
            notes.append(f"Skipped in {self.path.name}, as totals: {place} {listing(self.totals)}.")
        return notes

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
        for batch in chain([self.head], map(self._without_totals, self._rest)):
            rows += len(batch.lines)
            limits.check_rows(self.path, rows)
            tick(f"{rows:,} rows read")
            yield batch
            plain, mark = self._numbers.shortcut()
            self.source.plain_numbers = [self._by_name[name] for name in plain], mark

    def column(self, batch: Batch, name: str) -> Cells:
        position = self._by_name[name]
        if reason := self.source.unreadable.get(position):
            fix = f"Leave it out with {setting('exclude')}."
            raise InputError(f"{self.path}: column `{name}` {reason}. {fix}")
        return batch.cells[position]

    def sample(self, name: str) -> list[str]:
        """Some filled cells, spread over the first batch."""
        return sample(self.column(self.head, name))

    @cached_property
    def numeric(self) -> set[str]:
        """The columns that hold numbers more than words."""
        readable = self._by_name.keys() - self.unreadable.keys()
        return {name for name in readable if holds_numbers(self.column(self.head, name))}

    def cite(self, batch: Batch, row: int, name: str) -> str:
        """A cell, with its place."""
        value = shorten(self.column(batch, name)[row : row + 1].text()[0])
        place = f"{self.source.place} {batch.lines[row]}"
        return f"{self.path}, {place}, column `{name}`: `{value}`"

    def refuse(self, batch: Batch, row: int, name: str, problem: str) -> NoReturn:
        raise InputError(f"{self.cite(batch, row, name)} {problem}")

    def expect_numbers(
        self, names: Sequence[str], units: Sequence[str | None] | None = None
    ) -> None:
        """Say that these columns are needed as numbers only, which lets them be parsed faster.

        `units` are the training file's, where known. A cell with another is then refused.
        """
        known = zip(names, units or (), strict=False)
        self._numbers.trained = {name: unit for name, unit in known if unit is not None}
        self._numbers.plain = set(names)

    def unit(self, name: str) -> str | None:
        """How the numbers read from a column were written: with %, a currency sign, or "".

        None for a sheet's percentages, which one export writes as 25% and another as 0.25.
        """
        return None if self.shows_percentages(name) else self._numbers.units.get(name, "")

    def shows_percentages(self, name: str) -> bool:
        return self._by_name[name] in self.source.percentages

    def numbers(self, batch: Batch, names: Sequence[str]) -> Array:
        """The named columns as a matrix, with NaN for gaps."""
        return self._numbers.read(batch, names)
