"""Rows of totals, which a spreadsheet has among or below its data.

A word alone proves nothing, since `Total` may be a kind of surgery. The row's numbers must agree.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache

import numpy as np

from logitflow.core.arrays import Array
from logitflow.tables.cells import amounts
from logitflow.tables.column import Cells
from logitflow.tables.kinds import holds_numbers
from logitflow.tables.source import Batch

_WORDS = (
    "(?:grand |sub-? ?|sous-)?tota(?:ls?|le|al|ux)|sum|summe|gesamt(?:summe|ergebnis)?|suma|razem"
    "|всего|итого?|合计|总计|小计|合計|總計|総計|小計|합계|all|overall|average|avg|mean"
)
_ALONE = re.compile(rf"(?i)\W*(?:{_WORDS})\W*")
_NAMED = rf"(?i)^\W*(?:{_WORDS})(?:$|\W)| (?:total|ergebnis|汇总|average)$"
FOOT = 3  # the last rows, where totals and averages stand
LEFT = 5  # the first columns, where such a row is named
ENOUGH = 5  # rows, below which a sum may come about by chance
ROUNDING = 0.005  # of a total as a sheet shows it


class _Cell(Enum):
    """What a row has in one column, beside the rows above it."""

    SUM = auto()
    MEAN = auto()
    OUTSIZED = auto()  # as a sum would be, of rows that have since been changed or let go
    ORDINARY = auto()
    HOLE = auto()  # no number, or no text, where the other rows have one
    TEXT = auto()
    NOTHING = auto()


def _judge(value: float, spans: list[Array]) -> _Cell:
    """`spans` are all the rows above, and those since the last total."""
    above = spans[0][~np.isnan(spans[0])]
    if np.isnan(value):
        return _Cell.HOLE if len(above) == len(spans[0]) else _Cell.NOTHING
    if not value or not len(above):
        return _Cell.NOTHING
    for span in (span[~np.isnan(span)] for span in spans):
        slack = 1e-9 * np.abs(span).sum() + min(ROUNDING, ROUNDING * abs(value))
        if len(span) and abs(value - span.sum()) <= slack:
            return _Cell.SUM if np.count_nonzero(span) > 1 else _Cell.MEAN
        if len(span) and abs(value - span.mean()) <= slack:
            return _Cell.MEAN
    is_outsized = abs(value) > max(3 * np.abs(above).max(), abs(above.sum()) / 2)
    return _Cell.OUTSIZED if is_outsized and np.count_nonzero(above) > 1 else _Cell.ORDINARY


class Totals:
    """Leaves rows of totals out of a file's batches, which must come in order."""

    def __init__(self) -> None:
        self.lines: list[int] = []
        self._before: list[Batch] = []  # the last batch, since the rows of a total may start there

    def without(self, batch: Batch, is_last: bool) -> Batch:
        found = self._find(batch, is_last) if len(batch.lines) else []
        self._before = [batch]
        if not found:
            return batch
        return batch.only(~np.isin(batch.lines, found))

    def _find(self, batch: Batch, is_last: bool) -> list[int]:
        size, parts = len(batch.lines), [*self._before, batch]
        foot = max(0, size - FOOT) if is_last else size
        named = np.zeros(size, bool)
        for at, column in enumerate(batch.cells[:LEFT]):
            start = foot if at else 0
            if start < size and not column.is_numbers:
                named[start:] |= column[start:].matches(_NAMED)
        may_be_bare = is_last and not named[-1] and all(map(_may_end_in_a_sum, batch.cells))
        if not (may_be_bare or named.any()) or named[:foot].sum() > size / 3:
            return []
        lines = np.concatenate([part.lines for part in parts])
        offset = len(lines) - size
        is_data = ~np.isin(lines, [*self.lines, *batch.lines[named]])

        @cache
        def readings(at: int) -> list[Array]:
            columns = [part.cells[at] for part in parts]
            if not holds_numbers(batch.cells[at]):
                return []
            plain = np.concatenate([column.floats() for column in columns])
            if not np.isnan(plain).any():
                return [plain]
            written = (
                [each.floats() if each.is_numbers else amounts(each, mark) for each in columns]
                for mark in ".,"
            )
            return sorted(map(np.concatenate, written), key=lambda each: np.isnan(each).sum())

        def cells(row: int) -> Iterator[_Cell]:
            end = offset + row
            data = is_data[:end]
            start = int(np.flatnonzero(np.r_[True, ~data])[-1])
            for at, column in enumerate(batch.cells):
                if numbers := readings(at):
                    values = numbers[0]
                    yield _judge(values[end], [values[:end][data], values[start:end]])
                elif column[row : row + 1].text()[0]:
                    yield _Cell.TEXT
                else:
                    yield (
                        _Cell.HOLE if all(column[max(0, row - 20) : row].text()) else _Cell.NOTHING
                    )

        rows = np.flatnonzero(named).tolist()
        # Where the first few rows with such a word are no totals, it is a category.
        tried = rows[:20]
        agreeing = [row for row in tried if _agrees(list(cells(row)))]
        if 2 * len(agreeing) > len(tried) and any(_Cell.SUM in cells(row) for row in agreeing):
            found = agreeing + [row for row in rows[20:] if _agrees(list(cells(row)))]
        else:
            found = []
        for row in (row for row in rows if row >= foot and row not in found):
            words = [column[row : row + 1].text()[0] for column in batch.cells[:LEFT]]
            at = next(at for at, word in enumerate(words) if re.search(_NAMED, word))
            if batch.cells[at].text().count(words[at]) > 1 or offset + row < 2:
                continue
            seen = list(cells(row))
            hints = {_Cell.SUM, _Cell.OUTSIZED, _Cell.HOLE} & set(seen)
            if _agrees(seen) or (hints and (found or _ALONE.fullmatch(words[at]))):
                found.append(row)
        last = size - 1
        if may_be_bare and _is_bare_total(cells(last), len(lines) - 1, offset > 0):
            found.append(last)
        new = sorted(batch.lines[found].tolist())
        self.lines += new
        return new


def _agrees(cells: list[_Cell]) -> bool:
    return cells.count(_Cell.SUM) + cells.count(_Cell.MEAN) > cells.count(_Cell.ORDINARY)


def _may_end_in_a_sum(column: Cells) -> bool:
    """A quick look that clears an ordinary last row: a sum is larger than most of its terms."""
    *above, last = np.abs(column[-100:].floats()).tolist()
    return len(above) < 99 or not 0 < last <= np.fmax.reduce(above)


def _is_bare_total(cells: Iterator[_Cell], rows_above: int, is_long: bool) -> bool:
    """A last row of nothing but sums. A long file's first rows are no longer at hand."""
    sums = holes = 0
    for cell in cells:
        if cell is _Cell.SUM or (is_long and cell is _Cell.OUTSIZED):
            sums += 1
        elif cell is _Cell.HOLE:
            holes = 1
        elif cell is not _Cell.NOTHING:
            return False
    return sums > 0 and sums + holes + (rows_above >= ENOUGH) >= 3
