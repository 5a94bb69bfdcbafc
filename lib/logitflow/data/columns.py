"""Raw feature values as arrays: numbers with NaN for gaps, and categories as codes."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from logitflow.core.arrays import Array
from logitflow.tables.cells import as_text, is_number, level_key


@dataclass(frozen=True)
class Columns:
    numbers: Array  # rows x numeric columns
    codes: Array  # rows x category columns; each a position in that column's levels
    levels: list[list[str]]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice | Array) -> "Columns":
        return Columns(self.numbers[rows], self.codes[rows], self.levels)


def _sort_key(key: str) -> tuple[int, float, str]:
    """Numbers by value, then words, then the empty level."""
    try:
        return (0, float(key), key) if is_number(key) else (1 if key else 2, 0.0, key)
    except ValueError:
        return (1, 0.0, key)


class Coder:
    """Numbers the distinct values of a column that arrives in batches."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = {}
        self._spellings: Counter[tuple[int, str]] = Counter()
        self._parts: list[Array] = []

    def __len__(self) -> int:
        return len(self._codes)

    def add(self, cells: pl.Series) -> None:
        text = as_text(cells).alias("text")
        counts = text.value_counts()
        codes = []
        for spelling, count in counts.iter_rows():
            codes.append(self._codes.setdefault(level_key(spelling), len(self._codes)))
            self._spellings[codes[-1], " ".join(spelling.split())] += count
        positions = text.cast(pl.Enum(counts["text"])).to_physical().to_numpy()
        self._parts.append(np.array(codes, np.int32)[positions])

    def finish(self) -> tuple[Array, list[str]]:
        """The codes of all rows, and the sorted levels, each in its most common spelling."""
        names: dict[int, str] = {}
        for code, spelling in sorted(self._spellings, key=lambda s: (-self._spellings[s], s[1])):
            names.setdefault(code, spelling)
        keys = sorted(self._codes, key=_sort_key)
        order = [self._codes[key] for key in keys]
        levels = [key if is_number(key) else names[self._codes[key]] for key in keys]
        return np.argsort(order).astype(np.int32)[np.concatenate(self._parts)], levels


def gather(numbers: Array, coders: list[Coder]) -> Columns:
    codes = np.empty((len(numbers), len(coders)), np.int32)
    levels = []
    for position, coder in enumerate(coders):
        codes[:, position], names = coder.finish()
        levels.append(names)
    return Columns(numbers, codes, levels)
