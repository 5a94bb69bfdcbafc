"""Text as people write it, brought to the strict CSV that Polars parses."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from logitflow.tables.cells import is_number
from logitflow.tables.source import Row

WHITESPACE = "whitespace"  # any run of blanks
ALIGNED = "aligned"  # two or more, so that a cell may hold one
DELIMITERS = ("\t", ";", "|", ",", WHITESPACE, ALIGNED)
_BLANKS = {WHITESPACE: (r"[ \t]+", " "), ALIGNED: (r"[ \t]{2,}", "\t")}
# Stand-ins, for what a quoted cell holds and for a fault. Decoded text never has a surrogate.
_SEPARATOR, _LINE_END, UNCLOSED = "\ud800", "\ud801", "\ud802"


class Record(NamedTuple):
    """A row that is not yet split into cells."""

    line: int
    width: int
    text: str


def parse(
    chunk: bytes, separator: str, width: int, numbers: Sequence[int] = (), decimal: str = "."
) -> pl.DataFrame:
    """Text, but for the columns in `numbers`. Short rows are padded without a word."""
    schema = {str(at): pl.String for at in range(width)} | {str(at): pl.Float64 for at in numbers}
    return pl.read_csv(
        chunk, has_header=False, separator=separator, schema=schema, decimal_comma=decimal == ","
    )


class Dialect:
    def __init__(self, delimiter: str) -> None:
        self._blanks, self.separator = _BLANKS.get(delimiter, ("", delimiter))
        self.is_strict = not self._blanks
        mark, pad = re.escape(self.separator), " *+" * (self.separator != " ")
        self._with_quotes = re.compile(
            rf'(?<![^{mark}\n])(?:{pad}"((?:[^"]++|"")*+)"{pad}(?![^{mark}\n])'
            rf'|[^{mark}\n"]*+"[^{mark}\n]*)'
        )

    def _requoted(self, cell: re.Match[str]) -> str:
        if (inside := cell[1]) is not None:
            return '"' + inside.replace(self.separator, _SEPARATOR).replace("\n", _LINE_END) + '"'
        if cell[0].lstrip().startswith('"') and cell[0].count('"') == 1:
            return cell[0].replace('"', UNCLOSED)
        return '"' + cell[0].replace('"', '""') + '"'  # such as 5'10"

    def records(self, text: str, line: int, keep_quoted_gap: bool = False) -> list[Record]:
        """The rows that are not empty. In a table of one column, "" is a gap and no empty row."""
        if self._blanks:
            text = "\n".join(map(str.strip, text.split("\n")))
            text = re.sub(self._blanks, self.separator, text)
        if '"' in text:
            text = self._with_quotes.sub(self._requoted, text)
        nothing = self.separator + " \t\u00a0\u3000" + '"' * (not keep_quoted_gap)
        records = []
        for row in text.split("\n"):
            if row.strip(nothing):
                records.append(Record(line, row.count(self.separator) + 1, row))
            line += 1 + row.count(_LINE_END)
        return records

    def cells(self, records: Sequence[Record], width: int) -> pl.DataFrame:
        """The first `width` cells of each record."""
        mark = self.separator
        rows = (
            text if own <= width else text.rsplit(mark, own - width)[0] for _, own, text in records
        )
        text = "\n".join([mark.join("_" * width), *rows, ""])  # Polars goes by the first row
        text = text.replace(_SEPARATOR, mark).replace(_LINE_END, "\n").replace(UNCLOSED, "")
        return parse(text.encode(), mark, width)[1:]

    def rows(self, records: Sequence[Record]) -> list[Row]:
        if not records:
            return []
        table = self.cells(records, max(record.width for record in records))
        return [
            Row(record.line, [(cell or "").strip() for cell in cells[: record.width]])
            for record, cells in zip(records, table.rows(), strict=True)
        ]


class _Trial(NamedTuple):
    """How the first lines look when split in one way."""

    regular: float  # the share of rows of the usual width
    numbers: int  # in a row
    words: list[str]  # the other cells of the last rows


def _try(delimiter: str, text: str) -> _Trial | None:
    dialect = Dialect(delimiter)
    records = dialect.records(text, 1)
    later = records[len(records) // 2 :]  # a title may come first
    width = Counter(each.width for each in later).most_common(1)[0][0] if later else 0
    if width < 2:
        return None
    regular = [each for each in records if each.width == width]
    last = [row.cells for row in dialect.rows(regular[-5:])]
    words = [cell for cells in last for cell in cells if not is_number(cell)]
    numbers = max(sum(map(is_number, cells)) for cells in last)
    return _Trial(len(regular) / len(records), numbers, words)


def _blanks_are_within_cells(blanks: _Trial, mark: str, marked: _Trial) -> bool:
    """As in `18 to 24,1`. But in `1,5 2,5 0` and `red 1,5 0` the commas are within the cells."""
    if marked.regular < blanks.regular or not blanks.words:
        return False
    return mark != "," or marked.numbers > 0 or any(mark in word for word in blanks.words)


def choose_delimiter(lines: list[str]) -> str:
    """Of the separators that give the rows one width, the one that leaves the most numbers."""
    text = "".join(line for line in lines if not line.startswith("# "))
    possible = [each for each in DELIMITERS if each in text or (each in _BLANKS and " " in text)]
    trials = {each: trial for each in possible if (trial := _try(each, text))}
    marked = {mark: trial for mark, trial in trials.items() if mark not in _BLANKS}
    for blanks in trials.keys() & _BLANKS.keys():
        if any(_blanks_are_within_cells(trials[blanks], *each) for each in marked.items()):
            del trials[blanks]
    best = max((trial.regular for trial in trials.values()), default=0)
    close = [each for each, trial in trials.items() if trial.regular >= 0.6 * best]
    return max(
        close, key=lambda each: (trials[each].numbers, round(trials[each].regular, 2)), default=","
    )
