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
        self._key_of: dict[str, str] = {}  # by spelling
        self._keys: set[str] = set()
        self._parts: list[tuple[Array, list[str]]] = []  # each batch, as positions in its spellings

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, cells: pl.Series) -> None:
        text = as_text(cells)
        # Most batches bring no new spelling, and looking for them is the slow part.
        spellings = self._parts[-1][1] if self._parts else []
        positions = (
            text.cast(pl.Enum(spellings), strict=False) if len(spellings) < 1000 else text.clear(1)
        )
        if positions.has_nulls():
            spellings = text.unique().to_list()
            positions = text.cast(pl.Enum(spellings))
            self._key_of |= {
                each: level_key(each) for each in spellings if each not in self._key_of
            }
            self._keys.update(self._key_of[each] for each in spellings)
        self._parts.append((positions.to_physical().to_numpy(), spellings))

    def finish(self) -> tuple[Array, list[str]]:
        """The codes of all rows, and the sorted levels, each in its most common spelling."""
        keys = sorted(self._keys, key=_sort_key)
        code_of = {key: code for code, key in enumerate(keys)}
        dtype = np.min_scalar_type(len(keys))
        codes = [
            np.array([code_of[self._key_of[each]] for each in spellings], dtype).take(positions)
            for positions, spellings in self._parts
        ]
        counts = Counter(dict.fromkeys(self._key_of, 0))
        if len(self._key_of) > len(keys):
            for positions, spellings in self._parts:
                counts.update(dict(zip(spellings, np.bincount(positions).tolist(), strict=False)))
        commonest_last = sorted(counts, key=lambda each: (counts[each], each))
        names = {self._key_of[each]: " ".join(each.split()) for each in commonest_last}
        return np.concatenate(codes), [
            key if key.lstrip("-").isdecimal() else names[key] for key in keys
        ]


def gather(numbers: Array, coders: list[Coder]) -> Columns:
    codes = np.empty((len(numbers), len(coders)), np.int32)
    levels = []
    for position, coder in enumerate(coders):
        codes[:, position], names = coder.finish()
        levels.append(names)
    return Columns(numbers, codes, levels)
