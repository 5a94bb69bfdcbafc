"""A text file, plain or gzipped, in any of the usual encodings and line ends."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice, repeat
from pathlib import Path
from typing import IO, Any

from logitflow.errors import InputError
from logitflow.names import shorten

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


class _Recoded:
    def __init__(self, text: IO[str]) -> None:
        self.read = lambda size: text.read(size).encode()
        self.readline = lambda: text.readline().encode()


def _whole_rows(stream: Any, size: int) -> bytes:
    """About `size` bytes, up to a line end that is outside any quoted cell."""
    parts = [stream.read(size) + stream.readline()]
    if b'"' in parts[0] and parts[0].count(b'"') % 2:
        for line in islice(iter(stream.readline, b""), 10_000):
            parts.append(line)
            if line.count(b'"') % 2:
                break
    return b"".join(parts)


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self.progress = 0.0
        self.encoding = encoding or self._detect_encoding()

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
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise InputError(f"{self.path} is damaged ({error}). Export it again.") from None

    def lines(self, count: int) -> list[str]:
        """The first lines."""
        with self._bytes() as stream:
            lines = list(islice(io.TextIOWrapper(stream, self.encoding), count))
        return [line.removeprefix("\ufeff") for line in lines]

    def chunks(self, skip: int, first_size: int) -> Iterator[bytes]:
        """UTF-8 with \\n line ends, from after `skip` lines, in pieces of whole rows."""
        with self._bytes() as stream:
            size = self.path.stat().st_size
            # Plain UTF-8 needs no decoding, which would take as long as parsing.
            if self.encoding != "utf-8" or b"\r" in stream.peek(1).replace(b"\r\n", b"")[:-1]:
                stream = _Recoded(io.TextIOWrapper(stream, self.encoding))
            for _ in range(skip):
                stream.readline()
            for length in chain([first_size], repeat(CHUNK)):
                if not (chunk := _whole_rows(stream, length)):
                    return
                if not chunk.isascii():
                    chunk = chunk.decode().removeprefix("\ufeff").encode()
                if b"\r" in chunk:
                    chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                self.progress = self._file.tell() / size
                yield chunk if chunk.endswith(b"\n") else chunk + b"\n"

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
