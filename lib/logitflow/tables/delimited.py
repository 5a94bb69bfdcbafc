"""Text tables: CSV, TSV and whitespace-aligned."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from logitflow import limits
from logitflow.errors import InputError
from logitflow.runtime import read_ahead
from logitflow.tables.column import Parsed
from logitflow.tables.dialect import UNCLOSED, WHITESPACE, Dialect, choose_delimiter, parse
from logitflow.tables.foreign import refuse_foreign_text
from logitflow.tables.source import TOP_ROWS, Batch, ReadOptions, Row, Source
from logitflow.tables.text_file import TextFile

FIRST_CHUNK = (1 << 20, 1 << 25)  # bytes, from which the columns' types are judged


class Delimited(Source):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        self._file = TextFile(path, options.encoding)
        self._skip = options.skip
        self._top = self._file.first_rows(options.skip, TOP_ROWS)
        delimiter = {" ": WHITESPACE, "tab": "\t"}.get(options.delimiter or "", options.delimiter)
        if not delimiter:
            refuse_foreign_text(path, self._top)
            delimiter = choose_delimiter(self._top)
        self._dialect = Dialect(delimiter)
        self.how = {"format": "text", "encoding": self._file.encoding, "delimiter": delimiter}

    def top(self) -> list[Row]:
        return self._dialect.rows(self._dialect.records("".join(self._top), self._skip + 1))

    def batches(self, first_line: int, width: int) -> Iterator[Batch]:
        parsed = self._parsed(first_line, width)
        # The first batch shows which columns are plain numbers. Until then, none is read ahead.
        for batch, progress in chain(islice(parsed, 1), read_ahead(parsed)):
            self.progress, self.how["encoding"] = progress, self._file.encoding
            yield batch

    def _parsed(self, first_line: int, width: int) -> Iterator[tuple[Batch, float]]:
        line = first_line
        first_size = int(np.clip(5_000 * np.median(list(map(len, self._top))), *FIRST_CHUNK))
        for chunk, progress in self._file.chunks(first_line - 1, first_size):
            cells = self._strict(chunk, width)
            count = _count(chunk, "\n") if cells is None else len(cells)
            limits.check_rows(self.path, int((line + count) / progress * 0.8))
            if cells is None:
                yield self._tidied(chunk.decode(), line, width), progress
            else:
                yield _without_empty_rows(cells, line), progress
            line += count

    def _strict(self, chunk: bytes, width: int) -> pl.DataFrame | None:
        """The cells of a chunk that needs no tidying: each of its lines is one full row."""
        separator, has_quotes = self._dialect.separator, b'"' in chunk
        if not self._dialect.is_strict or (has_quotes and separator.encode() + b' "' in chunk):
            return None
        if b"#" in chunk and re.search(rb"^[ \t]*#", chunk, re.MULTILINE):
            return None
        cells, (numbers, decimal) = None, self.plain_numbers
        # Even when told of decimal commas, Polars would read 1.234 as a little over 1.
        if width == 1 or (decimal == "," and b"." in chunk):
            numbers = []
        for attempt in [numbers, []] if numbers else [[]]:
            with suppress(pl.exceptions.PolarsError, OSError):  # it takes `x^` for compressed data
                cells = parse(chunk, separator, width, attempt, decimal)
                break
        if cells is None or ((has_quotes or width == 1) and len(cells) != _count(chunk, "\n")):
            return None
        if cells[:, -1].has_nulls():  # are they gaps, or short rows?
            between = _count(chunk, separator)
            if has_quotes:
                within = pl.col(pl.String).str.count_matches(separator, literal=True).sum()
                between -= int(cells.select(within).to_numpy().sum())
            if between != len(cells) * (width - 1):
                return None
        return cells

    def _tidied(self, chunk: str, line: int, width: int) -> Batch:
        records = self._dialect.records(chunk, line, keep_quoted_gap=width == 1)
        odd = [each for each in records if each.width != width or "#" in each.text[:9]]
        if unclosed := next((each for each in records if _is_unclosed(each.text)), None):
            raise InputError(f"{self.path}, line {unclosed.line}: a quote never closes. Close it.")
        skipped = {row.line for row in self._dialect.rows(odd) if not self.is_data(row, width)}
        records = [each for each in records if each.line not in skipped]
        cells = [Parsed(column) for column in self._dialect.cells(records, width)]
        return Batch(cells, np.array([each.line for each in records], int))


def _is_unclosed(row: str) -> bool:
    return UNCLOSED in row and not row.startswith("# ")


def _count(chunk: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord(character)))


def _without_empty_rows(cells: pl.DataFrame, line: int) -> Batch:
    batch = Batch([Parsed(column) for column in cells], np.arange(line, line + len(cells)))
    if any(column.dtype == pl.Float64 and not column.has_nulls() for column in cells):
        return batch
    blank = pl.all().cast(pl.String).str.strip_chars().fill_null("") == ""
    if cells.width == 1:  # here "" is how a gap is written, as against an empty line
        blank &= (pl.all() != "").fill_null(True)
    if not cells.select("0").select(blank.any()).item():
        return batch
    return batch.only(cells.select(~pl.all_horizontal(blank)).to_series().to_numpy())
