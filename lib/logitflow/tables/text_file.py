"""A text file, plain or gzipped, in any of the usual encodings and line ends."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice, repeat
from pathlib import Path
from typing import IO, Any, AnyStr

from logitflow.errors import InputError, setting
from logitflow.tables.foreign import refuse_foreign_bytes

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
LEGACY = ("cp1252", "cp1250", "cp1251", "gb18030", "big5", "cp932", "cp949")
SURE = 0.05  # chardet's confidence. On tables, which have few words, its wrong guesses got 0.02
SAMPLE = 200_000  # bytes: all that chardet looks at
CHUNK = 1 << 23
LONGEST_CELL = 1 << 24  # of several lines; past this, its quote is taken never to close
_OPEN_CELL = re.compile(r'(?:^|[,;\t|]) *"(?:[^"]++|"")*+$')


class _Recoded:
    def __init__(self, text: IO[str]) -> None:
        self.read = lambda size: text.read(size).encode()
        self.readline = lambda: text.readline().encode()


def _to_closing_quote(text: AnyStr, quote: AnyStr, stream: Any) -> AnyStr:
    """The text and, if it leaves a quote open, the lines up to its end."""
    if quote not in text or not text.count(quote) % 2:
        return text
    parts, size = [text], 0
    while size < LONGEST_CELL and (line := stream.readline()):
        parts.append(line)
        size += len(line)
        if line.count(quote) % 2:
            break
    return text[:0].join(parts)


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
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
                    f"Save it as UTF-8, or name its encoding in {setting('read.encoding')}."
                ) from None
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise InputError(f"{self.path} is damaged ({error}). Export it again.") from None

    def first_rows(self, skip: int, count: int) -> list[str]:
        """Each is a line, or several if a quoted cell spans them."""
        with self._bytes() as stream:
            text = io.TextIOWrapper(stream, self.encoding)
            lines = (line.removeprefix("\ufeff") for line in islice(text, skip, skip + count))
            return [
                _to_closing_quote(line, '"', text) if _OPEN_CELL.search(line) else line
                for line in lines
            ]

    def chunks(self, skip: int, first_size: int) -> Iterator[tuple[bytes, float]]:
        """Whole rows in UTF-8 with \\n line ends, each piece with the share of the file read."""
        with self._bytes() as stream:
            size = self.path.stat().st_size
            # Plain UTF-8 needs no decoding, which would take as long as parsing.
            if (
                self.encoding not in UNICODE[:2]
                or b"\r" in stream.peek(1).replace(b"\r\n", b"")[:-1]
            ):
                stream = _Recoded(io.TextIOWrapper(stream, self.encoding))
            for _ in range(skip):
                stream.readline()
            for length in chain([first_size], repeat(CHUNK)):
                if not (chunk := stream.read(length) + stream.readline()):
                    return
                chunk = _to_closing_quote(chunk, b'"', stream)
                if not chunk.isascii():
                    chunk = chunk.decode().removeprefix("\ufeff").encode()
                if b"\r" in chunk:
                    chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                yield chunk if chunk.endswith(b"\n") else chunk + b"\n", self._file.tell() / size

    def _detect_encoding(self) -> str:
        with self._bytes() as stream:
            sample = stream.read(SAMPLE)
        refuse_foreign_bytes(self.path, sample)
        is_wide = 10 * sample.count(0) > len(sample)  # UTF-16, whose ASCII is valid UTF-8 too
        with suppress(UnicodeError):
            if not is_wide and codecs.utf_8_decode(sample):
                return "utf-8"
        import chardet

        guess = chardet.detect(sample, include_encodings=UNICODE + LEGACY, compat_names=False)
        if not (encoding := guess["encoding"]):
            raise InputError(f"{self.path} is not a table. Save it as CSV, Parquet or xlsx.")
        if guess["confidence"] < SURE:
            raise InputError(
                f"{self.path} is not UTF-8, and has too little text to tell its encoding. Save it "
                f"as UTF-8, or set {setting('read.encoding')}: cp1252 (Western Europe, the "
                "Americas), cp1250 (Central Europe), cp1251 (Cyrillic), gb18030 or big5 (Chinese), "
                "cp932 (Japanese) or cp949 (Korean)."
            )
        return encoding
