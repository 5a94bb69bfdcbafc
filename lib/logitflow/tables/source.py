"""What every file format provides: its first rows, and then its cells in batches."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from logitflow.core.arrays import Array
from logitflow.errors import InputError, setting
from logitflow.names import counted
from logitflow.tables.cells import is_number
from logitflow.tables.column import Cells

TOP_ROWS = 200  # enough to find the separator and the header
BATCH_CELLS = 1 << 20
NESTED = "holds lists or records, where a cell must be a single value"


@dataclass(frozen=True)
class ReadOptions:
    """The config's `read` keys. Each is worked out from the file unless given."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: str | None = None
    skip: int = 0
    match_case: Sequence[str] = ()  # category columns in which `a` is not `A`
    ignore_case: Sequence[str] = ()


class Row(NamedTuple):
    line: int
    cells: Sequence[str]


class Batch(NamedTuple):
    cells: Sequence[Cells]  # by position
    lines: Array  # where each row is in the file

    def only(self, rows: slice | Array) -> "Batch":
        return Batch([column[rows] for column in self.cells], self.lines[rows])


_HASH_WORDS = re.compile(r"#+\s*([^\d\s]|$)")
_PROSE = re.compile(r"[^;|\t]*[^\W\d]{2}[^;|\t]*[ :：][^;|\t]*|```\w*|\x1a")


def is_comment(cells: Sequence[str], width: int) -> bool:
    """A line that starts with #, or a lone remark such as `Source: CRM export`. A full row that
    starts with `#1042` or `#ff0000` is data."""
    if len(cells) != width:
        return cells[0].startswith("#") or (len(cells) == 1 and bool(_PROSE.fullmatch(cells[0])))
    if not _HASH_WORDS.match(cells[0]):
        return False
    alone = width > 1 and not any(cells[1:])
    return alone or (cells[0].startswith("# ") and not any(map(is_number, cells[1:])))


class Source:
    """A file format. `how` says, for data.json, how the file was read."""

    place = "line"
    is_file = True
    names: list[str] | None = None  # set by formats that store their column names

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        self.how: dict[str, Any] = {}
        # The columns that may as well arrive as numbers, and their decimal mark.
        self.plain_numbers: tuple[list[int], str] = [], "."
        self.unreadable: dict[int, str] = {}  # columns of something other than cells, and why
        self.percentages: set[int] = set()  # columns that store 0.25, and show it as 25%
        self.progress = 0.0  # the share of the file that has been read

    def top(self) -> list[Row]:
        """The first rows that are not empty, with their cells stripped."""
        raise NotImplementedError

    def batches(self, first_line: int, width: int) -> Iterator[Batch]:
        """The data rows, without empty rows and comments."""
        raise NotImplementedError

    def is_data(self, row: Row, width: int) -> bool:
        """False for a comment. A row with too few or too many cells is refused."""
        if is_comment(row.cells, width):
            self.how["comment_lines"] = self.how.get("comment_lines", 0) + 1
            return False
        if len(row.cells) < width or any(row.cells[width:]):
            raise InputError(
                f"{self.path}, {self.place} {row.line}: {counted(len(row.cells), 'cell')}, but the "
                f"table has {counted(width, 'column')}. Give every row a cell for each column, "
                "quote text that contains the separator, and start notes with #. If the "
                f"separator was misjudged, set {setting('read.delimiter')}."
            )
        return True
