"""Some cells of one column, wherever they are held.

The two holders offer the same few operations and know nothing of what a cell means. Polars' threads
do not survive a fork, so a table that is already in memory never passes through it.
"""

import re
from abc import ABC, abstractmethod
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl

from logitflow.core.arrays import Array

_PLAIN_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|inf)")


class Cells(ABC):
    """An empty cell's text is "". Patterns must read the same in Python and in Polars."""

    is_numbers: bool  # stored as numbers, rather than written out
    is_categories: bool  # declared so by the file or frame

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, rows: slice | Array) -> "Cells": ...

    @abstractmethod
    def text(self) -> list[str]:
        """Each cell, stripped."""

    @abstractmethod
    def coded(self) -> tuple[Array, list[str]]:
        """Each cell as a position in a list of the spellings that occur."""

    @abstractmethod
    def floats(self) -> Array:
        """NaN where a cell is not a plain number."""

    @abstractmethod
    def matches(self, pattern: str) -> Array:
        """Whether each stripped cell contains the pattern."""

    @abstractmethod
    def replace(self, pattern: str, new: str) -> "Cells": ...

    @abstractmethod
    def hashes(self) -> Array:
        """A number for each cell, the same in one file for the same text in either letter case."""


class Parsed(Cells):
    """Cells that Polars has read from a file."""

    def __init__(self, series: pl.Series) -> None:
        self._series, kind = series, series.dtype
        self.is_numbers = kind.is_numeric()
        self.is_categories = isinstance(kind, pl.Categorical | pl.Enum)

    def __len__(self) -> int:
        return len(self._series)

    def __getitem__(self, rows: slice | Array) -> Cells:
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)
        return Parsed(self._series[rows])

    @cached_property
    def _written(self) -> pl.Series:
        series = self._series.fill_nan(None) if self._series.dtype.is_float() else self._series
        series = series if series.dtype == pl.String else series.cast(pl.String)
        return series.fill_null("") if series.has_nulls() else series

    @cached_property
    def _stripped(self) -> pl.Series:
        return self._written.str.strip_chars()

    @cached_property
    def _floats(self) -> Array:
        stored = self.is_numbers or self._series.dtype == pl.Boolean
        series = self._series if stored or self._series.dtype == pl.String else self._written
        if series.dtype != pl.Float64:
            series = series.cast(pl.Float64, strict=False)
        return series.to_numpy()

    def text(self) -> list[str]:
        return list(map(str.strip, self._written.to_list()))

    def coded(self) -> tuple[Array, list[str]]:
        # The first rows usually hold every spelling, and looking for more is the slow part.
        spellings = self._written[:5000].unique(maintain_order=True)
        codes = self._written.cast(pl.Enum(spellings), strict=False)
        if codes.has_nulls():
            spellings = self._written.unique(maintain_order=True)
            codes = self._written.cast(pl.Enum(spellings))
        return codes.to_physical().to_numpy(), spellings.to_list()

    def floats(self) -> Array:
        return self._floats

    def matches(self, pattern: str) -> Array:
        return self._stripped.str.contains(pattern).to_numpy()

    def replace(self, pattern: str, new: str) -> Cells:
        return Parsed(self._stripped.str.replace_all(pattern, new))

    def hashes(self) -> Array:
        return self._stripped.str.to_lowercase().hash().to_numpy()


def _spelling(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    text = str(value)
    if text in ("None", "nan", "NaT", "<NA>"):
        return ""
    return text.lower() if isinstance(value, bool | np.bool_) else text


class Held(Cells):
    """Cells in a NumPy or pandas array. Work on text is done once for each spelling."""

    def __init__(self, values: Any) -> None:
        self._values = values
        self.is_numbers = values.dtype.kind in "iuf"
        self.is_categories = values.dtype.name == "category"

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, rows: slice | Array) -> Cells:
        return Held(self._values[rows])

    @cached_property
    def _coded(self) -> tuple[Array, list[str]]:
        values = self._values
        if not isinstance(values, np.ndarray):
            codes, distinct = values.factorize(use_na_sentinel=False)
        elif values.dtype.kind in "biuf":
            distinct, codes = np.unique(values, return_inverse=True)
        else:
            seen: dict[str, int] = {}
            found = (seen.setdefault(_spelling(value), len(seen)) for value in values)
            return np.fromiter(found, np.intp, len(values)), list(seen)
        return codes, [_spelling(value) for value in distinct]

    def _each(self, work: Any, dtype: type) -> Array:
        codes, spellings = self._coded
        return np.array([work(each.strip()) for each in spellings], dtype)[codes]

    def text(self) -> list[str]:
        return self._each(str, object).tolist()

    def coded(self) -> tuple[Array, list[str]]:
        return self._coded

    def floats(self) -> Array:
        if self._values.dtype.kind not in "biuf":
            return self._each(lambda cell: cell if _PLAIN_NUMBER.fullmatch(cell) else "nan", float)
        if isinstance(self._values, np.ndarray):
            return self._values.astype(float, copy=False)
        return self._values.to_numpy(float, na_value=np.nan)

    def matches(self, pattern: str) -> Array:
        return self._each(re.compile(pattern).search, bool)

    def replace(self, pattern: str, new: str) -> Cells:
        compiled = re.compile(pattern)
        return Held(self._each(lambda cell: compiled.sub(new, cell), object))

    def hashes(self) -> Array:
        def digest(cell: str) -> int:
            return int.from_bytes(blake2b(ascii(cell.lower()).encode(), digest_size=8).digest())

        return self._each(digest, np.uint64)
