"""Raw feature values as arrays: numbers with NaN for gaps, and categories as codes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from logitflow.core.arrays import Array
from logitflow.errors import InputError, setting
from logitflow.names import fold_case, listing, printable
from logitflow.tables.cells import is_number, level_key, other_nulls
from logitflow.tables.column import Cells
from logitflow.tables.letter_case import case_is_meant
from logitflow.tables.table import Table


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

    def add(self, cells: Cells) -> None:
        positions, spellings = cells.coded()
        self._key_of |= {each: level_key(each) for each in spellings if each not in self._key_of}
        self._keys.update(self._key_of[each] for each in spellings)
        self._parts.append((positions, spellings))

    def variants(self) -> Counter[str]:
        """The rows of each spelling, if any level has several. Otherwise nothing."""
        counts: Counter[str] = Counter()
        if len(self._key_of) > len(self._keys):
            for positions, spellings in self._parts:
                for spelling, count in zip(spellings, np.bincount(positions), strict=False):
                    counts[spelling] += int(count)
        return counts

    def odd_spellings(self) -> list[str]:
        """Those that differ from their level in more than letter case and the blanks around them,
        as by a line break, a doubled blank or a no-break space."""
        trimmed = ((each.strip(" "), key) for each, key in self._key_of.items())
        return sorted({each for each, key in trimmed if each.casefold() != key})

    def finish(self, keep_case: bool = False) -> tuple[Array, list[str]]:
        """The codes of all rows, and the sorted levels, each in its most common spelling."""
        key_of = self._key_of
        if keep_case:
            key_of = {each: level_key(each, keep_case) for each in key_of}
        keys = sorted(set(key_of.values()), key=_sort_key)
        code_of = {key: code for code, key in enumerate(keys)}
        dtype = np.min_scalar_type(len(keys))
        codes = [
            np.array([code_of[key_of[each]] for each in spellings], dtype).take(positions)
            for positions, spellings in self._parts
        ]
        counts = self.variants()
        commonest_last = sorted(key_of, key=lambda each: (counts[each], each)) if counts else key_of
        names = {key_of[each]: printable(" ".join(each.split())) for each in commonest_last}
        return np.concatenate(codes), [
            key if key.lstrip("-").isdecimal() else names[key] for key in keys
        ]


def case_matters(table: Table, name: str, coder: Coder) -> bool:
    """Are the spellings of a training column that differ only in case levels of their own?"""
    for key, matters in (("match_case", True), ("ignore_case", False)):
        if name in [
            table.find(each, setting(f"read.{key}")) for each in getattr(table.options, key)
        ]:
            return matters
    counts = coder.variants()
    if (meant := case_is_meant(counts)) is None:
        forms = Counter(map(fold_case, counts))
        varied = (each for each in counts if forms[fold_case(each)] > 1)
        spellings = sorted(varied, key=lambda each: (fold_case(each), each))
        raise InputError(
            f"{table.path}: column `{name}` has values that differ only in letter case: "
            f"{listing(f'`{each}`' for each in spellings)}. If they are different "
            f"categories, list the column under {setting('read.match_case')}; if not, "
            f"under {setting('read.ignore_case')}."
        )
    return meant


def tells_case(levels: Sequence[str]) -> bool:
    """Was letter case kept in a training column with these levels?"""
    return len(set(map(level_key, levels))) < len(levels)


class TrainedGaps:
    """Spells a category's gaps as training did, where one file has `NA` and the other nothing."""

    def __init__(self, trained: Iterable[tuple[Sequence[str], bool]]) -> None:
        """For each category: its levels in training, and whether their letter case was kept."""
        self._nulls = [(other_nulls(levels, keep_case), keep_case) for levels, keep_case in trained]

    def respelled(self, columns: Columns) -> Columns:
        levels = [
            [nulls.get(each if keep_case else each.lower(), each) for each in own] if nulls else own
            for own, (nulls, keep_case) in zip(columns.levels, self._nulls, strict=True)
        ]
        return Columns(columns.numbers, columns.codes, levels)


def gather(numbers: Array, coders: list[Coder], keep_case: Sequence[bool] = ()) -> Columns:
    codes = np.empty((len(numbers), len(coders)), np.int32)
    levels = []
    for position, coder in enumerate(coders):
        codes[:, position], names = coder.finish(bool(keep_case) and keep_case[position])
        levels.append(names)
    return Columns(numbers, codes, levels)
