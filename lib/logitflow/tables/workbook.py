"""Workbooks: xlsx, xls, xlsb and ods."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from logitflow.errors import InputError, setting
from logitflow.names import fold_case, listing
from logitflow.tables.column import Parsed
from logitflow.tables.source import BATCH_CELLS, TOP_ROWS, Batch, ReadOptions, Row, Source


def _text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


class Workbook(Source):
    place = "row"

    def __init__(self, path: Path, options: ReadOptions) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

        super().__init__(path, options)
        try:
            with path.open("rb") as file:
                is_ods = b"opendocument" in file.read(100) or path.suffix.lower() == ".ods"
                file.seek(0)
                book = CalamineWorkbook.from_filelike(file)
            every = book.sheets_metadata
            names = [each.name for each in every if each.visible == SheetVisibleEnum.Visible]
            wanted = names
            if options.sheet:  # a hidden one too
                key = fold_case(str(options.sheet))
                wanted = [each.name for each in every if fold_case(each.name) == key]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in wanted]
        except CalamineError as error:
            raise InputError(
                f"{path} is not a readable workbook ({error}). Save it again or, if it is a zip "
                "archive, unpack it."
            ) from None
        # A sheet with one column or one row is a cover or a note, unless there is nothing else.
        tables = [sheet for sheet in sheets if min(sheet.width, sheet.height) > 1] or sheets[:1]
        if len(tables) != 1:
            raise InputError(
                f"{path} has the sheets {listing(names)}. Choose one with {setting('read.sheet')}."
            )
        self._sheet, self._skip = tables[0], options.skip
        self._merged = [] if is_ods else self._sheet.merged_cell_ranges or []
        self.how = {"format": "ods" if is_ods else "xlsx", "sheet": self._sheet.name}

    def _rows(self, first_line: int) -> Iterator[Row]:
        rows = self._sheet.iter_rows() if self._sheet.height else []
        # A cell merged down a column stands for each of its rows.
        first_column = (self._sheet.start or (0, 0))[1]
        below: dict[int, list[int]] = {}
        for (top, left), (bottom, right) in self._merged:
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
                yield Row(line, cells)

    def top(self) -> list[Row]:
        return list(islice(self._rows(self._skip + 1), TOP_ROWS))

    def batches(self, first_line: int, width: int) -> Iterator[Batch]:
        from zipfile import is_zipfile  # these are slow to load, and few files need them

        from logitflow.tables.xlsx_markup import read_markup

        if is_zipfile(self.path):
            first_column = (self._sheet.start or (0, 0))[1]
            markup = read_markup(self.path, self._sheet.name, first_line)
            self.percentages = {column - first_column for column in markup.percentages}
            for column, cell in markup.unworked.items():
                self.unreadable[column - first_column] = (
                    f"has formulas with no stored value, from cell {cell}, until a spreadsheet "
                    "program recalculates and saves the workbook"
                )
        rows = (row for row in self._rows(first_line) if self.is_data(row, width))
        size = BATCH_CELLS // width + 1
        while some := list(islice(rows, size)):
            self.progress = (
                1.0 if len(some) < size else some[-1].line / (self._sheet.total_height + 1)
            )
            columns = zip(*(row.cells[:width] for row in some), strict=True)
            cells = [Parsed(pl.Series(each, dtype=pl.String)) for each in columns]
            yield Batch(cells, np.array([row.line for row in some]))
