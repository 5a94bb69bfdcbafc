"""Find, among a file's first rows, the header and the start of the data."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from logitflow.errors import InputError, setting
from logitflow.names import fold_case, listing, printable
from logitflow.tables.cells import GAPS, SIGNS, is_number
from logitflow.tables.source import Row, Source, is_comment


class Layout(NamedTuple):
    header: Row | None
    first_line: int
    width: int


def name_key(name: str) -> str:
    return printable(fold_case(name)).removeprefix("# ")


class _Shape:
    """What the data rows look like, judged by the later half of the first rows."""

    def __init__(self, rows: Sequence[Row]) -> None:
        later = [row.cells for row in rows[len(rows) // 2 :]]
        later = [cells for cells in later if not cells[0].startswith("# ")] or later
        self.width = Counter(map(len, later)).most_common(1)[0][0]
        body = [cells for cells in later if len(cells) == self.width][-20:]
        columns = list(zip(*body, strict=True))
        self._rows = [row for row in rows if len(row.cells) == self.width]
        self.used = [position for position, cells in enumerate(columns) if any(cells)]
        self.numeric = [
            position
            for position, cells in enumerate(columns)
            if 2 * sum(map(is_number, cells)) > sum(cell.casefold() not in GAPS for cell in cells)
        ]

    def filled(self, row: Row) -> int:
        return sum(bool(row.cells[at]) for at in self.used if at < len(row.cells))

    def is_full(self, row: Row) -> bool:
        """Only an index column, which comes first, may lack a name."""
        unnamed_index = not row.cells[0] and self.used[0] == 0 and len(self.used) > 2
        return self.filled(row) + unnamed_index >= len(self.used) and not any(
            row.cells[self.width :]
        )

    def numbers_and_words(self, row: Row) -> tuple[list[str], list[str]]:
        """The row's cells in the numeric columns."""
        cells = [row.cells[at] for at in self.numeric if at < len(row.cells)]
        words = [cell for cell in cells if not is_number(cell) and cell.casefold() not in GAPS]
        return [cell for cell in cells if is_number(cell)], words

    def is_data(self, row: Row) -> bool:
        numbers, words = self.numbers_and_words(row)
        if words or len(row.cells) < self.width:
            return False
        return bool(numbers) or (self.filled(row) > 1 and all(self.recurrences(row)))

    def is_units(self, row: Row) -> bool:
        """Such as `kg` and `(years)` under the names of the numeric columns, and nothing else.

        A dash stands for no unit, unless it is a value of a category.
        """
        numbers, words = self.numbers_and_words(row)
        others = [cell for at, cell in enumerate(row.cells) if at not in self.numeric]
        has_dash = row.cells.count("-") > others.count("-") and not any(self.recurrences(row))
        is_marked = has_dash or len(words) > 1 or any(word[0] in f"([{SIGNS}" for word in words)
        is_bare = not numbers and set(others) <= {"", "-"}
        return (
            is_marked and is_bare and not any(word.lstrip("<>≤≥= ")[:1].isdigit() for word in words)
        )

    def has_row_names(self) -> bool:
        firsts = [row.cells[0] for row in self._rows]
        return (
            len(firsts) > 2
            and firsts[0] in ("0", "1")
            and len(set(firsts)) == len(firsts)
            and all(map(str.isdecimal, firsts))
        )

    def recurrences(self, row: Row) -> list[bool]:
        """For each word of the row: does it come again in its column, as a category would?"""
        others = [other.cells for other in self._rows if other.line > row.line]
        words = [
            (at, cell)
            for at, cell in enumerate(row.cells[: self.width])
            if cell and at not in self.numeric
        ]
        return [any(cells[at] == cell for cells in others) for at, cell in words]


def _is_header(source: Source, shape: _Shape, row: Row, names_given: bool) -> bool:
    numbers, words = shape.numbers_and_words(row)
    if len(row.cells) > 2 and list(row.cells) == [str(n) for n in range(len(row.cells))]:
        for_header, for_data = 1, 1  # pandas numbers unnamed columns
    elif numbers or words:
        for_header, for_data = len(words), len(numbers)
    else:
        again = shape.recurrences(row)
        for_header, for_data = again.count(False), again.count(True)
    if not (for_header and for_data):
        return for_header > 0
    if names_given:
        return False
    if for_header > for_data and words:
        return True
    raise InputError(
        f"{source.path}, {source.place} {row.line}: is `{listing(row.cells, 5)}` a header, or "
        f"data? Set {setting('read.header')} to true or false."
    )


def find_layout(
    source: Source, header: bool | None, wanted: Collection[str], names_given: bool
) -> Layout:
    """`wanted` are column names that the header is expected to hold."""
    top = source.top()
    if not top:
        raise InputError(f"{source.path} is empty. It needs a row for each observation.")
    shape = _Shape(top)
    rows = [row for row in top if not is_comment(row.cells, shape.width)] or top

    def headed(row: Row) -> Layout:
        unnamed = [at for at in shape.used if at >= len(row.cells)]
        if unnamed == [len(row.cells)] and shape.has_row_names():  # as R and pandas print tables
            return headed(Row(row.line, ["", *row.cells]))
        if unnamed or any(row.cells[shape.width :]):
            raise InputError(
                f"{source.path}, {source.place} {row.line}: the header has {len(row.cells)} names, "
                f"but the rows have {shape.width} cells. Name every column, or set "
                f"{setting('read.delimiter')}."
            )
        below = next((each for each in top if each.line > row.line), None)
        last = below if below and below is not top[-1] and shape.is_units(below) else row
        return Layout(row, last.line + 1 + "".join(last.cells).count("\n"), shape.width)

    keys = {name_key(name) for name in wanted}
    if keys and header is not False and not all(map(is_number, keys)):
        first = next((r.line for r in rows if shape.is_data(r) and shape.is_full(r)), top[-1].line)
        named = [r for r in top if r.line <= first and keys <= set(map(name_key, r.cells))]
        if named:
            return headed(max(named[:3], key=shape.filled))

    start = next((at for at, row in enumerate(rows) if shape.is_full(row)), len(rows) - 1)
    while (
        shape.numeric and start + 1 < len(rows) and _is_title_above(shape, *rows[start : start + 2])
    ):
        start += 1
    if header is None and _is_header(source, shape, rows[start], names_given):
        return headed(rows[start])
    if header and not (start and shape.is_data(rows[start])):
        return headed(rows[start])

    # The first full row is data. Rows with gaps may stand above it, and a header with gaps.
    while start and shape.is_data(rows[start - 1]):
        start -= 1
    above = [row for row in top if row.line < rows[start].line][-1:]
    if above and header is not False and 2 * shape.filled(above[0]) > len(shape.used):
        cells = above[0].cells
        may_name = not cells[0].startswith("#") or (len(cells) == shape.width and not names_given)
        if may_name and abs(len(cells) - shape.width) <= 1:
            return headed(above[0])
    return Layout(None, rows[start].line, shape.width)


def _is_title_above(shape: _Shape, row: Row, below: Row) -> bool:
    """A title that fills every column shows by an empty row below it, or by a narrow table."""
    numbers, words = shape.numbers_and_words(below)
    is_names = shape.is_full(below) and bool(words) and not numbers
    return is_names and not shape.is_data(row) and (below.line > row.line + 1 or shape.width <= 2)
