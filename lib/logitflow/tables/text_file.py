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
LEGACY = (
    *(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949)),
    "gb18030",
    "big5",
    "macroman",
)
# chardet's confidence above which its guess is taken, chosen on tables of names in 28 locales.
SURE, SURE_OF_WESTERN = 0.08, 0.02
SAMPLE = 1 << 20  # bytes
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
        self.encoding = encoding or "utf-8"
        self._is_settled = bool(encoding)  # plain ASCII leaves the encoding open
        with self._bytes() as stream:
            sample = stream.read(SAMPLE) + stream.readline(SAMPLE)
        refuse_foreign_bytes(path, sample)
        if not sample.isascii() or b"\0" in sample:
            self._settle(sample)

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
            has_bare_returns = b"\r" in stream.peek(1).replace(b"\r\n", b"")[:-1]
            if is_recoded := has_bare_returns or self.encoding not in UNICODE[:2]:
                stream = _Recoded(io.TextIOWrapper(stream, self.encoding))
            for _ in range(skip):
                stream.readline()
            for length in chain([first_size], repeat(CHUNK)):
                if not (chunk := stream.read(length) + stream.readline()):
                    return
                chunk = _to_closing_quote(chunk, b'"', stream)
                if not chunk.isascii():
                    self._settle(chunk)
                    text = chunk.decode("utf-8" if is_recoded else self.encoding)
                    chunk = text.removeprefix("\ufeff").encode()
                if b"\r" in chunk:
                    chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                yield chunk if chunk.endswith(b"\n") else chunk + b"\n", self._file.tell() / size

    def _settle(self, sample: bytes) -> None:
        if not self._is_settled:
            self.encoding, self._is_settled = _detect_encoding(self.path, sample), True


def _detect_encoding(path: Path, sample: bytes) -> str:
    is_wide = 10 * sample.count(0) > len(sample)  # UTF-16, whose ASCII is valid UTF-8 too
    with suppress(UnicodeError):
        if not is_wide and codecs.utf_8_decode(sample):
            return "utf-8"
    import chardet

    if b"\0" not in sample:
        # Digits would drown the evidence, and English would make it sure of Windows-1252.
        phrases = dict.fromkeys(re.findall(rb"[@-\xff][ @-\xff]*", sample))
        sample = b"\n".join(each for each in phrases if not each.isascii())
    guess = chardet.detect(
        sample, include_encodings=UNICODE + LEGACY, compat_names=False, no_match_encoding=None
    )
    if not guess["encoding"] and b"\0" in sample:
        raise InputError(f"{path} is not a table. Save it as CSV, Parquet or xlsx.")
    if encoding := guess["encoding"]:
        text = sample.decode(encoding, "replace")
        # Turkish letters pass for these Icelandic ones, and Spanish with its ñ for Hungarian.
        is_mistaken = guess["language"] == "hu" and "ń" in text.lower()
        is_western = text == sample.decode("cp1252", "replace") and not re.search("(?i)[ðþý]", text)
        if guess["confidence"] >= (SURE_OF_WESTERN if is_western else SURE) and not is_mistaken:
            return "cp1252" if is_western else encoding
    raise InputError(
        f"{path} is not UTF-8, and has too little text to tell its encoding. Save it as UTF-8, or "
        f"set {setting('read.encoding')}: cp1252 (Western Europe, the Americas), cp1250 (Central "
        "Europe), cp1251 (Cyrillic), gb18030 or big5 (Chinese), cp932 (Japanese) or cp949 (Korean)."
    )
