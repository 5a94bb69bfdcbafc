"""Text tables: CSV, TSV and whitespace-aligned, plain or gzipped."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from logitflow import limits
from logitflow.errors import InputError
from logitflow.names import shorten
from logitflow.tables.cells import is_number
from logitflow.tables.source import TOP_ROWS, Batch, ReadOptions, Row, Source, text_schema

WHITESPACE, ALIGNED = (
    "whitespace",
    "aligned",
)  # any run of blanks; two or more, so names may hold one
DELIMITERS = ("\t", ";", "|", ",", ALIGNED, WHITESPACE)
ENCODINGS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "cp1250",
    "cp1251",
    "gb18030",
    "big5",
    "cp932",
    "cp949",
]
CHUNK = 1 << 23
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
        self.encoding = options.encoding or self._detect_encoding()
        with self._text() as text:
            self._top = list(islice(text, options.skip, options.skip + TOP_ROWS))
            self._first = options.skip + 1
        delimiter = {" ": WHITESPACE}.get(options.delimiter or "", options.delimiter)
        self.delimiter = delimiter or choose_delimiter(self._top)
        self.how = {"format": "text", "encoding": self.encoding, "delimiter": self.delimiter}

    @contextmanager
    def _bytes(self) -> Iterator[Any]:
        with self.path.open("rb") as self._file:
            try:
                zipped = self._file.peek(2).startswith(b"\x1f\x8b")
                yield gzip.GzipFile(fileobj=self._file) if zipped else self._file
            except (UnicodeError, LookupError) as error:
                raise InputError(
                    f"{self.path} cannot be read as {self.encoding} text ({error}). "
                    "Save it as UTF-8, or name its encoding in `read.encoding`."
                ) from None
            except (EOFError, gzip.BadGzipFile, zlib.error, csv.Error) as error:
                raise InputError(
                    f"{self.path} is cut short or damaged, or has a quote that never closes "
                    f"({error}). Export it again."
                ) from None

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with self._bytes() as stream:
            text = io.TextIOWrapper(stream, self.encoding)
            if text.read(1) != "\ufeff":
                text.seek(0)
            yield text

    def _telling_bytes(self) -> bytes:
        """Only cells that are not plain ASCII say anything about the encoding."""
        with self._bytes() as stream:
            chunk = stream.read(1 << 20)
            if b"\0" in chunk:  # UTF-16
                return chunk
            while chunk and chunk.isascii():
                chunk = stream.read(1 << 20)
            cells = re.split(rb'[,;\t\r\n"]', chunk + stream.readline(1 << 16))
        return b" ".join(dict.fromkeys(cell for cell in cells if not cell.isascii()))

    def _detect_encoding(self) -> str:
        if not (sample := self._telling_bytes()):
            return "utf-8"
        import chardet

        guesses = chardet.detect_all(
            sample, ignore_threshold=True, include_encodings=ENCODINGS, compat_names=False
        )
        likely = [
            each["encoding"]
            for each in guesses
            if each["confidence"] >= guesses[0]["confidence"] / 2
        ]
        if not likely[0]:
            raise InputError(f"{self.path} is not a table. Save it as CSV, Parquet or xlsx.")
        readings = {sample.decode(name, "replace"): name for name in likely if name}
        if len(readings) > 1:
            options = " or ".join(
                f"`{shorten(text, 20)}` as {name}" for text, name in readings.items()
            )
            raise InputError(
                f"{self.path} could read {options}. Set `read.encoding`, or save it as UTF-8."
            )
        return likely[0]

    def top(self) -> list[Row]:
        with self._bytes():
            return list(split_rows(self._top, self.delimiter, self._first))

    def batches(self, first_line: int, width: int) -> Iterator[Batch]:
        size = self.path.stat().st_size
        with self._text() as text:
            for _ in range(first_line - 1):
                text.readline()
            line = first_line
            while chunk := _whole_rows(text):
                self.progress = self._file.tell() / size
                count = chunk.count("\n")
                limits.check_rows(self.path, int((line + count) / self.progress * 0.8))
                yield self._regular(chunk, line, count, width) or self._irregular(
                    chunk, line, width
                )
                line += count

    def _regular(self, chunk: str, line: int, count: int, width: int) -> Batch | None:
        """The fast way, for chunks in which every line is one full row."""
        if self.delimiter in (WHITESPACE, ALIGNED):
            return None
        if "#" in chunk and re.search(r"^[ \t]*#", chunk, re.MULTILINE):
            return None
        if '"' in chunk and ' "' in chunk:
            return None
        try:
            cells = pl.read_csv(
                chunk.encode(),
                has_header=False,
                separator=self.delimiter,
                schema=text_schema(width),
            )
        except pl.exceptions.PolarsError:
            return None
        padded = cells[:, -1].has_nulls() and chunk.count(self.delimiter) != count * (width - 1)
        if padded or len(cells) != count:
            return None
        batch = Batch(cells, np.arange(line, line + count))
        blank = pl.all().str.strip_chars().fill_null("") == ""
        if cells.select("0").select(blank.any()).item():
            keep = cells.select(~pl.all_horizontal(blank)).to_series()
            batch = Batch(cells.filter(keep), batch.lines[keep.to_numpy()])
        return batch

    def _irregular(self, chunk: str, line: int, width: int) -> Batch:
        # A quote that never closes would silently take the rest into its cell, this last row too.
        *rows, last = split_rows(io.StringIO(chunk + "end"), self.delimiter, line)
        if last.cells != ["end"]:
            raise InputError(f"{self.path}, line {last.line}: a quote never closes. Close it.")
        return self._batch(rows, width)


def _whole_rows(text: IO[str]) -> str:
    """The next chunk, ending with a line end that is outside any quoted cell."""
    chunk = text.read(CHUNK) + text.readline()
    if '"' in chunk and chunk.count('"') % 2:
        more = []
        for line in islice(iter(text.readline, ""), 10_000):
            more.append(line)
            if line.count('"') % 2:
                break
        chunk += "".join(more)
    return chunk if chunk.endswith("\n") or not chunk else chunk + "\n"
