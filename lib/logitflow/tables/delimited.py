"""Text tables: CSV, TSV and whitespace-aligned."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from logitflow import limits
from logitflow.errors import InputError
from logitflow.runtime import read_ahead
from logitflow.tables.cells import is_number
from logitflow.tables.source import TOP_ROWS, Batch, ReadOptions, Row, Source, text_schema
from logitflow.tables.text_file import TextFile

WHITESPACE, ALIGNED = (
    "whitespace",
    "aligned",
)  # any run of blanks; two or more, so names may hold one
DELIMITERS = ("\t", ";", "|", ",", WHITESPACE, ALIGNED)
FIRST_CHUNK = (1 << 20, 1 << 25)  # bytes, from which the columns' types are judged
_COLUMN_GAP = re.compile(r"[ \t]{2,}|\t")


def split_rows(lines: Iterable[str], delimiter: str, first_line: int) -> Iterator[Row]:
    """The rows that are not empty."""
    if delimiter == WHITESPACE:
        lines, delimiter = (line.strip().replace("\t", " ") for line in lines), " "
    elif delimiter == ALIGNED:
        lines, delimiter = (_COLUMN_GAP.sub("\t", line.strip()) for line in lines), "\t"
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = first_line
    for raw_cells in reader:
        if any(cells := [cell.strip() for cell in raw_cells]):
            yield Row(line, cells)
        line = first_line + reader.line_num


def choose_delimiter(lines: list[str]) -> str:
    """Of the separators that give the rows one width, the one that leaves the most numbers."""
    body = [line for line in lines if not line.startswith("# ")]
    scores = {}
    for delimiter in DELIMITERS:
        with suppress(csv.Error):
            rows = [row.cells for row in split_rows(body, delimiter, 1)]
            later = rows[len(rows) // 2 :]  # a title may come first
            width = Counter(map(len, later)).most_common(1)[0][0] if later else 0
            if width > 1:
                regular = [cells for cells in rows if len(cells) == width]
                numbers = max(sum(map(is_number, cells)) for cells in regular[-5:])
                scores[delimiter] = (len(regular) / len(rows), numbers)
    if not scores:
        return ","
    best = max(share for share, _ in scores.values())
    close = [delimiter for delimiter, (share, _) in scores.items() if share >= 0.6 * best]
    return max(close, key=lambda delimiter: (scores[delimiter][1], round(scores[delimiter][0], 2)))


class Delimited(Source):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        self._file = TextFile(path, options.encoding)
        self._skip = options.skip
        self._top = self._file.lines(options.skip + TOP_ROWS)[options.skip :]
        delimiter = {" ": WHITESPACE, "tab": "\t"}.get(options.delimiter or "", options.delimiter)
        self.delimiter = delimiter or choose_delimiter(self._top)
        self.how = {"format": "text", "encoding": self._file.encoding, "delimiter": self.delimiter}

    def top(self) -> list[Row]:
        return self._rows(self._top, self._skip + 1)

    def _rows(self, lines: Iterable[str], first_line: int) -> list[Row]:
        rows: list[Row] = []
        try:
            rows.extend(split_rows(lines, self.delimiter, first_line))
        except csv.Error:  # a cell of enormous length
            line = rows[-1].line + 1 if rows else first_line
            raise InputError(f"{self.path}, line {line}: a quote never closes. Close it.") from None
        return rows

    def batches(self, first_line: int, width: int) -> Iterator[Batch]:
        line = first_line
        first_size = int(np.clip(5_000 * len(self._top[-1]), *FIRST_CHUNK))
        for chunk in read_ahead(self._file.chunks(first_line - 1, first_size)):
            self.progress = self._file.progress
            count = int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            limits.check_rows(self.path, int((line + count) / self.progress * 0.8))
            batch = self._regular(chunk, line, count, width)
            yield batch or self._irregular(chunk.decode(), line, width)
            line += count

    def _parse(self, chunk: bytes, width: int) -> pl.DataFrame | None:
        text = text_schema(width)
        typed = pl.Schema(text | dict.fromkeys(list(self.plain_numbers), pl.Float64))
        for schema in [typed, text] if self.plain_numbers and width > 1 else [text]:
            with suppress(pl.exceptions.PolarsError):
                return pl.read_csv(chunk, has_header=False, separator=self.delimiter, schema=schema)
        return None

    def _regular(self, chunk: bytes, line: int, count: int, width: int) -> Batch | None:
        """The fast way, for chunks in which every line is one full row."""
        if self.delimiter in (WHITESPACE, ALIGNED):
            return None
        if b"#" in chunk and re.search(rb"^[ \t]*#", chunk, re.MULTILINE):
            return None
        separator = self.delimiter.encode()
        if b'"' in chunk and separator + b' "' in chunk:
            return None
        cells = self._parse(chunk, width)
        if cells is None or len(cells) != count:
            return None
        if cells[:, -1].has_nulls() and chunk.count(separator) != count * (width - 1):
            return None  # short rows, which Polars pads without a word
        batch = Batch(cells, np.arange(line, line + count))
        blank = pl.all().cast(pl.String).str.strip_chars().fill_null("") == ""
        if width == 1:  # here "" is how a gap is written, as against an empty line
            blank &= (pl.all().cast(pl.String) != "").fill_null(True)
        full_numbers = any(each.dtype.is_float() and not each.has_nulls() for each in cells)
        if not full_numbers and cells.select("0").select(blank.any()).item():
            keep = cells.select(~pl.all_horizontal(blank)).to_series()
            batch = Batch(cells.filter(keep), batch.lines[keep.to_numpy()])
        return batch

    def _irregular(self, chunk: str, line: int, width: int) -> Batch:
        # A quote that never closes would silently take the rest into its cell, this last row too.
        *rows, last = self._rows(io.StringIO(chunk + "end"), line)
        if last.cells != ["end"]:
            raise InputError(f"{self.path}, line {last.line}: a quote never closes. Close it.")
        return self._batch(rows, width)
