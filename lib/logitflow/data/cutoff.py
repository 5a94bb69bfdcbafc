"""`test_from`: the rows at or after a number or a date."""

import re
from datetime import datetime
from functools import lru_cache

import numpy as np

from logitflow.core.arrays import Array
from logitflow.errors import InputError
from logitflow.tables.cells import is_number
from logitflow.tables.source import Batch
from logitflow.tables.table import Table

DAY = 86_400
SPREADSHEET_EPOCH = "1899-12-30"
_TIME = r"[ T]+[0-9]{1,2}:[0-9]{2}(?::[0-9.]+)? ?(?:[AaPp][Mm]|Z|UTC|[-+][0-9:]+)?$"


class Cutoff:
    """Sorts the rows of a table as its batches arrive."""

    def __init__(self, table: Table, name: str, value: str | float) -> None:
        self._table, self._name = table, name
        text = str(value).strip()
        self._is_date = not is_number(text)
        try:
            self._start = _moment(text) if self._is_date else float(text)
        except ValueError:
            raise InputError(
                f"`test_from.value` is `{text}`. Write a number, or a date such as 2026-01-31."
            ) from None
        if not self._is_date and name not in table.numeric:
            raise InputError(
                f"{table.path}: column `{name}` does not hold numbers, as `test_from.value` is. "
                "For dates, write the value as 2026-01-31."
            )
        # Whether each row is late if the day is written first, and if the month is.
        self._readings: dict[bool, list[Array]] = {True: [], False: []}

    def add(self, batch: Batch) -> None:
        if self._is_date:
            cells = self._table.column(batch, self._name)
            if self._start % DAY == 0:  # times then decide nothing, and days are far fewer
                cells = cells.replace(_TIME, "")
            codes, spellings = cells.coded()
            found = _moments([each.strip() for each in spellings])
            values = {order: found[order][codes] for order in self._readings}
        else:
            numbers = self._table.numbers(batch, [self._name])[:, 0]
            values = dict.fromkeys(self._readings, numbers)
        unread = {order: np.isnan(each) for order, each in values.items()}
        if all(each.any() for each in unread.values()):
            what = "a date such as 2026-01-31" if self._is_date else "a number"
            row = max(int(each.argmax()) for each in unread.values())
            problem = f"is not {what}, which `test_from` needs."
            if self._is_date and self._name in self._table.numeric:
                serial = (self._start - _moment(SPREADSHEET_EPOCH)) / DAY
                problem += (
                    " If the column counts days or seconds, write `test_from.value` in the same "
                    f"way: in a spreadsheet's days it is {serial:.10g}."
                )
            self._table.refuse(batch, row, self._name, problem)
        self._readings = {
            order: [*parts, values[order] >= self._start]
            for order, parts in self._readings.items()
            if not unread[order].any()
        }

    def finish(self) -> Array:
        late, *others = (np.concatenate(parts) for parts in self._readings.values())
        if others and (others[0] != late).any():
            raise InputError(
                f"{self._table.path}: the dates in column `{self._name}` may have the day or the "
                "month first, and `test_from` depends on which. Write them as 2026-01-31."
            )
        return late


def _moment(text: str) -> float:
    """Seconds by the clock, whatever the time zone. A month stands for its first day."""
    text = f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else text
    return (datetime.fromisoformat(text).replace(tzinfo=None) - datetime.min).total_seconds()


def _moments(spellings: list[str]) -> dict[bool, Array]:
    """Each date with the day first and with the month first; NaN where it cannot be read so."""
    try:
        return dict.fromkeys((True, False), np.array([_moment(each) for each in spellings]))
    except ValueError:
        return {
            day_first: np.array([_written(each, day_first) for each in spellings])
            for day_first in (True, False)
        }


@lru_cache(100_000)
def _written(text: str, day_first: bool) -> float:
    from dateutil import parser

    text = re.sub("[年月]", "-", text).replace("日", "")
    leading = re.match(r"(\d\d?)[-/.](\d\d?)[-/.]", text)
    if leading and int(leading[2 if day_first else 1]) > 12:  # the parser would swap the two
        return np.nan
    try:
        found = parser.parse(
            text, default=datetime.min, ignoretz=True, dayfirst=day_first and bool(leading)
        )
    except (ValueError, OverflowError):
        return np.nan
    return _moment(found.isoformat()) if found.year > 1 else np.nan
