"""A table's numbers: quickly where they are plain, and without guessing where they are not."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.errors import InputError, setting
from logitflow.tables import cells
from logitflow.tables.column import Cells
from logitflow.tables.kinds import only_look_numeric, sample
from logitflow.tables.source import Batch

if TYPE_CHECKING:
    from logitflow.tables.table import Table


class LateText(InputError):
    """A column that began with numbers has shown that it is text, as when `3+` is sorted last."""

    def __init__(self, message: str, table: "Table", name: str) -> None:
        super().__init__(message)
        self.table, self.name = table, name

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return InputError, self.args  # an open table cannot be sent to another process


def _not_a_number() -> str:
    return (
        "is not a number like the others in its column. Correct or empty the cell. If the column "
        f"holds categories, list it under {setting('categorical')}; if the line is not data, start "
        "it with #."
    )


def _proved_mark(column: Cells) -> str | None:
    """The decimal mark that more cells can be read with: 1,5 proves one, 1,500 neither."""
    points, commas = (column.matches(cells.NUMBER[mark]).sum() for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def _units(column: Cells) -> Array:
    units = np.full(len(column), "")
    if column.matches(cells.UNITS).any():
        for sign in cells.SIGNS:
            units[column.matches(f"[{sign}]")] = sign
    return units


class NumberReader:
    def __init__(self, table: "Table", decimal: str | None) -> None:
        self._table = table
        self._given = decimal
        self._marks: dict[str, str] = {}  # by column, once known
        self.units: dict[str, str] = {}  # likewise
        self.trained: dict[str, str] = {}  # the units that a model was fitted with
        self.plain: set[str] = set()  # columns needed as numbers only, and so far written plainly

    @property
    def marks_used(self) -> str:
        return self._given or " and ".join(sorted(set(self._marks.values()))) or "."

    @property
    def doubts_points(self) -> bool:
        """Could 1.234 have thousands?"""
        return self._given == "," or self._table.source.how.get("delimiter") in (";", "\t")

    def read(self, batch: Batch, names: Sequence[str]) -> Array:
        values = np.empty((len(batch.lines), len(names)), order="F")
        for at, name in enumerate(names):
            values[:, at] = self._column(batch, name)
        extremes = [pick.reduce(values, None, initial=0) for pick in (np.fmin, np.fmax)]
        if max(map(abs, extremes)) > limits.MAGNITUDE:
            row, at = np.argwhere(np.abs(values) > limits.MAGNITUDE)[0].tolist()
            self._table.refuse(batch, row, names[at], "is too large to fit. Correct or empty it.")
        return values

    def shortcut(self) -> tuple[set[str], str]:
        """The columns that the parser may itself take as numbers, and their decimal mark."""
        marks = {self._given} if self._given else set(self._marks.values())
        if len(marks) > 1 or (self.doubts_points and not marks):
            return set(), "."
        return self.plain, marks.pop() if marks else "."

    def _column(self, batch: Batch, name: str) -> Array:
        column = self._table.column(batch, name)
        values, units = column.floats(), None
        if not column.is_numbers:
            unread = np.isnan(values)
            formatted = unread.any() and not column[unread].matches(cells.GAP).all()
            mark = "."
            if formatted or self.doubts_points or name in self._marks:
                column = cells.narrowed(column) if formatted else column
                mark = self._decimal_mark(batch, name, column)
            if mark == ",":  # a point then makes a cell other than plain
                values = column.replace(r"\.", "!").replace(",", ".").floats()
                unread = np.isnan(values)
            if unread.any() and column[unread].matches(".").any():
                self.plain.discard(name)
                if formatted or mark == ",":
                    values, units = cells.amounts(column, mark), _units(column)
                    if (wrong := np.isnan(values) & ~column.matches(cells.GAP)).any():
                        self._refuse_words(batch, name, wrong)
        if units is None and self._table.shows_percentages(name):
            self._unit(batch, name, values, np.where(np.isnan(values), "", "%"))
            return values
        if units is None and self.units.get(name, self.trained.get(name)) == "":
            return values
        units = np.full(len(values), "") if units is None else units
        return values / 100 if self._unit(batch, name, values, units) == "%" else values

    def _refuse_words(self, batch: Batch, name: str, wrong: Array) -> NoReturn:
        table, column = self._table, self._table.column(batch, name)
        message = f"{table.cite(batch, int(wrong.argmax()), name)} {_not_a_number()}"
        if only_look_numeric(table.sample(name) + sample(column) + sample(column[wrong])):
            raise LateText(message, table, name)
        raise InputError(message)

    def _unit(self, batch: Batch, name: str, values: Array, units: Array) -> str:
        """One column, one unit: is a lone 5 among percentages 5% or 500%?"""
        signed = units != ""
        telling = signed | (np.abs(values) > 0)
        if not telling.any():
            return ""
        if name not in self.units:
            seen = ["", *cells.SIGNS] if signed.any() else [""]
            commonest = max(seen, key=lambda unit: np.count_nonzero(telling & (units == unit)))
            self.units[name] = self.trained.get(name, commonest)
        unit = self.units[name]
        # An amount is the same without its currency sign.
        if (wrong := (telling if unit == "%" else signed) & (units != unit)).any():
            problem = _not_a_number()
            if name in self.trained:
                form = f"with {unit}" if unit else "as plain numbers"
                problem = (
                    f"is not written like the training data, which had this column {form}. Write "
                    "it the same way, on the same scale."
                )
                if self._table.shows_percentages(name):
                    problem = f"is shown as a percentage, so it {problem}"
            self._table.refuse(batch, int(wrong.argmax()), name, problem)
        return unit

    def _decimal_mark(self, batch: Batch, name: str, column: Cells) -> str:
        """The mark that the column's own cells prove or, failing that, the other columns'."""
        if mark := self._given or self._marks.get(name):
            return mark
        mark = _proved_mark(column[:1000]) or _proved_mark(column)
        if not mark:
            doubtful = column.matches(r"[0-9][.,][0-9]{3}")
            if not doubtful.any():
                return "."  # whole numbers read the same either way
            row = int(doubtful.argmax())
            proved = self._marks_of_other_columns()
            if not proved and "," not in column[row : row + 1].text()[0] and not self.doubts_points:
                proved = {"."}
            if len(proved) != 1:
                fix = f'Set {setting("read.decimal")} to "." or ",".'
                self._table.refuse(batch, row, name, f"may have decimals or thousands. {fix}")
            mark = proved.pop()
        self._marks[name] = mark
        return mark

    def _marks_of_other_columns(self) -> set[str]:
        table = self._table
        columns = (table.column(table.head, name) for name in table.numeric)
        marks = (_proved_mark(column) for column in columns if not column.is_numbers)
        return {mark for mark in marks if mark}
