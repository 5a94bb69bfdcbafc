"""Rows of totals, which a spreadsheet has among or below its data.

A word alone proves nothing, since `Total` may be a kind of surgery. The row's numbers must agree.
"""

import re
from collections import Counter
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
_SUMMARY = re.compile(
    r"(?i)\W*(?:m(?:in|ax)(?:imum)?|median|count|n|sd|st(?:andard|d)?\W*(?:dev\w*)?|moyenne|m[eé]dia"
    r"|promedio|mittelwert|durchschnitt|anzahl|среднее|平均值?)\W*"
)
FOOT = 8  # the last rows, where totals and averages stand
LEFT = 5  # the first columns, where such a row is named
TRIED = 20  # rows, enough to see what is usual
ENOUGH = 5  # rows, below which a sum may come about by chance
SHORT = 2 * FOOT  # rows above a total, below which its numbers must be beyond chance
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


_ODDS = {_Cell.OUTSIZED: 4, _Cell.HOLE: 4, _Cell.ORDINARY: 0.1}


def _judge(value: float, spans: list[Array]) -> _Cell:
    """`spans` are the data above, that since the last total, and all above with their totals."""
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
                yield _judge(values[end], [values[:end][is_data], values[start:end], values[:end]])
            else:
                *above, own = column[max(0, row - TRIED) : row + 1].text()
                yield _Cell.TEXT if own else _Cell.HOLE if all(above) else _Cell.NOTHING

    def could_be_chance(self, row: int) -> bool:
        """Below a few rows, a small number is often their sum, and a skewed one often outsized. So
        the cells give rough odds: a match counts for more, the more digits it has."""
        end, odds = self.earlier + row, 1.0
        if end >= SHORT:
            return False
        for at, cell in enumerate(self.cells(row)):
            if cell in (_Cell.SUM, _Cell.MEAN) and (values := self._numbers[at]) is not None:
                odds *= max(1, abs(values[end]) * (100 if values[end] % 1 else 1))
            odds *= _ODDS.get(cell, 1)
        return odds < 10

    def adding_up(self, named: list[int]) -> list[int]:
        """The named rows that are totals. If most of the first are not, the word is a category."""
        first = [list(self.cells(row)) for row in named[:TRIED]]
        agreeing = [cells for cells in first if _agrees(cells)]
        if 2 * len(agreeing) <= len(first) or not any(_Cell.SUM in cells for cells in agreeing):
            return []
        return [row for row in named if _agrees(list(self.cells(row)))]

    def _name(self, row: int) -> str | None:
        """What the row calls itself, unless another row is called the same."""
        words = [column[row : row + 1].text()[0] for column in self._batch.cells[:LEFT]]
        at = next((at for at, word in enumerate(words) if re.search(_NAMED, word)), None)
        at = next((at for at, word in enumerate(words) if word), 0) if at is None else at
        return words[at] if self._batch.cells[at].text().count(words[at]) == 1 else None

    def is_foot(self, row: int, beside_totals: bool) -> bool:
        """At the foot, a word that no other row has needs less: the sums may be out of date."""
        if self.earlier + row < 2 or not (name := self._name(row)):
            return False
        cells = Counter(self.cells(row))
        hints = cells[_Cell.SUM] + cells[_Cell.OUTSIZED]
        # A row of data that is rated `Average` has a gap at times, but also cells of its own.
        own = cells[_Cell.ORDINARY] + max(0, cells[_Cell.TEXT] - 1)
        is_likely = bool(hints or cells[_Cell.HOLE]) and hints + cells[_Cell.MEAN] >= own
        return _agrees(list(cells.elements())) or (
            is_likely and (beside_totals or bool(_ALONE.fullmatch(name)))
        )

    def is_footnote(self, row: int) -> bool:
        """Below a total: another summary, such as `Median`, or words with no number beside them."""
        if not (name := self._name(row)):
            return False
        cells = [cell for cell in self.cells(row) if cell not in (_Cell.HOLE, _Cell.NOTHING)]
        return cells in ([], [_Cell.TEXT]) or bool(_SUMMARY.fullmatch(name))


class Totals:
    """Leaves rows of totals out of a file's batches, which must come in order."""

    def __init__(self) -> None:
        self.lines: list[int] = []
        self._before: list[Batch] = []

    def without(self, batch: Batch, is_last: bool) -> Batch:
        with np.errstate(invalid="ignore", over="ignore"):
            rows = self._find(batch, is_last)
            if not self._before and _starts_with_total(batch):
                rows.append(0)
        found = sorted(set(batch.lines[rows].tolist()))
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
        for row in sorted(set(range(foot, size)).difference(found)):
            if (is_named[row] and rows.is_foot(row, bool(found))) or (
                row - 1 in found and rows.is_footnote(row)
            ):
                found.append(row)
        if all(rows.could_be_chance(row) for row in found if is_named[row]):
            found = []
        last = size - 1
        if may_be_bare and _is_bare_total(rows.cells(last), rows.earlier + last, rows.earlier > 0):
            found.append(last)
        return found


def _starts_with_total(batch: Batch) -> bool:
    """As reporting tools write it. Upside down, it is a foot."""
    words = (column[:1].text() for column in batch.cells[:LEFT])
    if not any(_ALONE.fullmatch(word) for each in words for word in each):
        return False
    rows, last = _Rows([batch.only(slice(None, None, -1))], []), len(batch.lines) - 1
    return rows.is_foot(last, False) and not rows.could_be_chance(last)


def _agrees(cells: list[_Cell]) -> bool:
    return cells.count(_Cell.SUM) + cells.count(_Cell.MEAN) > cells.count(_Cell.ORDINARY)


def _may_end_in_a_sum(column: Cells) -> bool:
    """A quick look that clears an ordinary last row: a sum is larger than most of its terms."""
    *above, last = np.abs(column[-TRIED:].floats()).tolist()
    return len(column) < 5 * TRIED or not 0 < last <= np.fmax.reduce(above)


def _is_bare_total(cells: Iterator[_Cell], rows_above: int, is_long: bool) -> bool:
    """A last row of sums, under any name. A long file's first rows are no longer at hand."""
    sums = holes = names = 0
    for cell in cells:
        if cell is _Cell.SUM or (is_long and cell is _Cell.OUTSIZED):
            sums += 1
        elif cell is _Cell.HOLE:
            holes = 1
        elif cell is _Cell.TEXT and not names:
            names = 1
        elif cell is not _Cell.NOTHING:
            return False
    return sums > names and sums + holes + (rows_above >= ENOUGH) >= 3
