"""Rows of totals, which a spreadsheet has among or below its data.

A word alone proves nothing, since `Total` may be a kind of surgery. The row's numbers must agree.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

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
TRIED = 20  # rows, enough to see what is usual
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


class _Rows:
    """A batch, beside the one before it, since the rows of a total may start there."""

    def __init__(self, parts: list[Batch], totals: list[int]) -> None:
        self._parts, self._batch = parts, parts[-1]
        lines = np.concatenate([part.lines for part in parts])
        self.earlier = len(lines) - len(self._batch.lines)
        self._is_data = ~np.isin(lines, totals)
        self._numbers: dict[int, Array | None] = {}

    def _read(self, at: int) -> Array | None:
        """A column's numbers, with whichever decimal mark reads more of them."""
        if not holds_numbers(self._batch.cells[at]):
            return None
        columns = [part.cells[at] for part in self._parts]
        plain = np.concatenate([column.floats() for column in columns])
        if not np.isnan(plain).any():
            return plain
        written = (
            [each.floats() if each.is_numbers else amounts(each, mark) for each in columns]
            for mark in ".,"
        )
        return min(map(np.concatenate, written), key=lambda values: np.isnan(values).sum())

    def cells(self, row: int) -> Iterator[_Cell]:
        end = self.earlier + row
        is_data = self._is_data[:end]
        start = int(np.flatnonzero(np.r_[True, ~is_data])[-1])
        for at, column in enumerate(self._batch.cells):
            if at not in self._numbers:
                self._numbers[at] = self._read(at)
            if (values := self._numbers[at]) is not None:
                yield _judge(values[end], [values[:end][is_data], values[start:end]])
            else:
                *above, own = column[max(0, row - TRIED) : row + 1].text()
                yield _Cell.TEXT if own else _Cell.HOLE if all(above) else _Cell.NOTHING

    def adding_up(self, named: list[int]) -> list[int]:
        """The named rows that are totals. If most of the first are not, the word is a category."""
        first = [list(self.cells(row)) for row in named[:TRIED]]
        agreeing = [cells for cells in first if _agrees(cells)]
        if 2 * len(agreeing) <= len(first) or not any(_Cell.SUM in cells for cells in agreeing):
            return []
        return [row for row in named if _agrees(list(self.cells(row)))]

    def is_foot(self, row: int, beside_totals: bool) -> bool:
        """At the foot, a word that no other row has needs less: the sums may be out of date."""
        words = [column[row : row + 1].text()[0] for column in self._batch.cells[:LEFT]]
        at = next((at for at, word in enumerate(words) if re.search(_NAMED, word)), 0)
        if self._batch.cells[at].text().count(words[at]) > 1 or self.earlier + row < 2:
            return False
        cells = list(self.cells(row))
        hints = {_Cell.SUM, _Cell.OUTSIZED, _Cell.HOLE} & set(cells)
        return _agrees(cells) or bool(hints and (beside_totals or _ALONE.fullmatch(words[at])))


class Totals:
    """Leaves rows of totals out of a file's batches, which must come in order."""

    def __init__(self) -> None:
        self.lines: list[int] = []
        self._before: list[Batch] = []

    def without(self, batch: Batch, is_last: bool) -> Batch:
        with np.errstate(invalid="ignore", over="ignore"):
            found = sorted(batch.lines[self._find(batch, is_last)].tolist())
        self._before = [batch]
        self.lines += found
        return batch.only(~np.isin(batch.lines, found)) if found else batch

    def _find(self, batch: Batch, is_last: bool) -> list[int]:
        if not (size := len(batch.lines)):
            return []
        foot = max(0, size - FOOT) if is_last else size
        is_named = np.zeros(size, bool)
        for at, column in enumerate(batch.cells[:LEFT]):
            start = foot if at else 0
            if start < size and not column.is_numbers:
                is_named[start:] |= column[start:].matches(_NAMED)
        may_be_bare = is_last and not is_named[-1] and all(map(_may_end_in_a_sum, batch.cells))
        if not (may_be_bare or is_named.any()) or is_named[:foot].sum() > size / 3:
            return []
        named = np.flatnonzero(is_named).tolist()
        rows = _Rows([*self._before, batch], [*self.lines, *batch.lines[named]])
        found = rows.adding_up(named)
        for row in named[-FOOT:]:
            if row >= foot and row not in found and rows.is_foot(row, bool(found)):
                found.append(row)
        last = size - 1
        if may_be_bare and _is_bare_total(rows.cells(last), rows.earlier + last, rows.earlier > 0):
            found.append(last)
        return found


def _agrees(cells: list[_Cell]) -> bool:
    return cells.count(_Cell.SUM) + cells.count(_Cell.MEAN) > cells.count(_Cell.ORDINARY)


def _may_end_in_a_sum(column: Cells) -> bool:
    """A quick look that clears an ordinary last row: a sum is larger than most of its terms."""
    *above, last = np.abs(column[-TRIED:].floats()).tolist()
    return len(column) < 5 * TRIED or not 0 < last <= np.fmax.reduce(above)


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
