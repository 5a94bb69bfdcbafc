"""A table's numbers: quickly where they are plain, and without guessing where they are not."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.tables import cells
from logitflow.tables.source import Batch

if TYPE_CHECKING:
    from logitflow.tables.table import Table

_NOT_A_NUMBER = (
    "is not a number like the others in its column. Correct or empty the cell. If the column holds "
    "categories, list it under `categorical`; if the line is not data, start it with #."
)
_IN_DOUBT = 'may have decimals or thousands. Set `read.decimal` to "." or ",".'


def as_floats(frame: pl.DataFrame) -> pl.DataFrame:
    """Null where a cell is not a plain number."""
    return frame.cast(pl.Float64, strict=False)


def _proved_mark(text: pl.Series) -> str | None:
    """The decimal mark that more cells can be read with: 1,5 proves one, 1,500 neither."""
    points, commas = (text.str.contains(cells.NUMBER[mark]).sum() for mark in ".,")
    return None if points == commas else "." if points > commas else ","


class NumberReader:
    def __init__(self, table: "Table", decimal: str | None) -> None:
        self._table = table
        self._given = decimal
        self._marks: dict[str, str] = {}  # by column, once known

    @property
    def marks_used(self) -> str:
        return self._given or " and ".join(sorted(set(self._marks.values()))) or "."

    @property
    def doubts_points(self) -> bool:
        """Could 1.234 have thousands?"""
        return self._given == "," or self._table.source.how.get("delimiter") in (";", "\t")

    def read(self, batch: Batch, names: Sequence[str]) -> Array:
        if not names:
            return np.empty((len(batch.lines), 0))
        raw = pl.DataFrame([self._table.column(batch, name) for name in names])
        raw = raw.with_columns((~(pl.selectors.boolean() | pl.selectors.numeric())).cast(pl.String))
        plain = as_floats(raw)
        unread = np.subtract(plain.null_count().row(0), raw.null_count().row(0))
        for at, (name, dtype) in enumerate(zip(names, raw.dtypes, strict=True)):
            if dtype == pl.String and (unread[at] or self.doubts_points or name in self._marks):
                mark = self._decimal_mark(batch, name)
                if unread[at] or mark == ",":
                    plain.replace_column(at, self._formatted(batch, name, mark))
        values = plain.to_numpy(order="fortran")
        extremes = [pick.reduce(values, None, initial=0) for pick in (np.fmin, np.fmax)]
        if max(map(abs, extremes)) > limits.MAGNITUDE:
            row, at = np.argwhere(np.abs(values) > limits.MAGNITUDE)[0].tolist()
            self._table.refuse(batch, row, names[at], "is too large to fit. Correct or empty it.")
        return values

    def _formatted(self, batch: Batch, name: str, mark: str) -> pl.Series:
        column = self._table.column(batch, name)
        text = cells.filled(column)
        values = cells.parse_numbers(text, mark)
        if len(wrong := (values.is_null() & text.is_not_null()).arg_true()):
            self._table.refuse(batch, wrong[0], name, _NOT_A_NUMBER)
        return values.alias(column.name)

    def _decimal_mark(self, batch: Batch, name: str) -> str:
        """The mark that the column's own cells prove or, failing that, the other columns'."""
        if mark := self._given or self._marks.get(name):
            return mark
        column = self._table.column(batch, name)
        text = cells.filled(column)
        mark = _proved_mark(text[:1000]) or _proved_mark(text)
        if not mark:
            doubtful = text.str.contains(r"[0-9][.,][0-9]{3}").arg_true()
            if not len(doubtful):
                return "."  # whole numbers read the same either way
            proved = self._marks_of_other_columns()
            if not proved and "," not in text[doubtful[0]] and not self.doubts_points:
                proved = {"."}
            if len(proved) != 1:
                self._table.refuse(batch, doubtful[0], name, _IN_DOUBT)
            mark = proved.pop()
        self._marks[name] = mark
        if mark == ",":
            self._table.source.plain_numbers.discard(column.name)
        return mark

    def _marks_of_other_columns(self) -> set[str]:
        table = self._table
        written = (
            name for name in table.numeric if table.column(table.head, name).dtype == pl.String
        )
        return {mark for name in written if (mark := _proved_mark(table.sample(name)))}
