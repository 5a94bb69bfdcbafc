"""Excel workbooks."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from logitflow.errors import InputError
from logitflow.names import fold_case, listing
from logitflow.tables.source import BATCH_CELLS, TOP_ROWS, Batch, ReadOptions, Row, Source


def _text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


class Workbook(Source):
    place = "row"

    def __init__(self, path: Path, options: ReadOptions) -> None:
        from python_calamine import CalamineError, CalamineWorkbook

        super().__init__(path, options)
        try:
            with path.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
            names = book.sheet_names
            wanted = [n for n in names if fold_case(n) == fold_case(str(options.sheet or n))]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=True) for name in wanted]
        except CalamineError as error:
            raise InputError(
                f"{path} is not a readable workbook ({error}). Save it again."
            ) from None
        # A sheet with one column or one row is a cover or a note, unless there is nothing else.
        tables = [sheet for sheet in sheets if min(sheet.width, sheet.height) > 1] or sheets[:1]
        if len(tables) != 1:
            raise InputError(
                f"{path} has the sheets {listing(names)}. Choose one with `read.sheet`."
            )
        self._sheet, self._skip = tables[0], options.skip
        self.how = {"format": "xlsx", "sheet": self._sheet.name}

    def _rows(self, first_line: int) -> Iterator[Row]:
        rows = self._sheet.iter_rows() if self._sheet.height else []
        # A cell merged down a column stands for each of its rows.
        first_column = (self._sheet.start or (0, 0))[1]
        below: dict[int, list[int]] = {}
        for (top, left), (bottom, right) in self._sheet.merged_cell_ranges or []:
            for row in range(top + 1, bottom + 1) if left == right else ():
                below.setdefault(row + 1, []).append(left - first_column)
        above: list[Any] = [""] * self._sheet.width
        for line, values in enumerate(rows, 1):
            if any(value != "" for value in values):
                for column in below.get(line, ()):
                    if 0 <= column < len(values):
                        values[column] = above[column]
                above = values
            if line >= first_line and any(cells := [_text(value) for value in values]):
                self.progress = line / (self._sheet.total_height + 1)
                yield Row(line, cells)

    def top(self) -> list[Row]:
        return list(islice(self._rows(self._skip + 1), TOP_ROWS))

    def batches(self, first_line: int, width: int) -> Iterator[Batch]:
        rows = self._rows(first_line)
        while some := list(islice(rows, BATCH_CELLS // width + 1)):
            yield self._batch(some, width)
