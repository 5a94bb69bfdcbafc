"""What every term is: a named group of a model's columns, learned from rows and saved as data.

A new kind subclasses `Term` or `DenseTerm`, joins `AnyTerm` in encoder.py, and is learned in
recipe.py. Fits, folds, figures, scoring and SQL then need no change.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntFlag, auto
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from logitflow.core.arrays import BLOCK_CELLS, Array
from logitflow.data.columns import Columns
from logitflow.records import Record
from logitflow.runtime import parallel_map, slices
from logitflow.terms.meaning import Meaning
from logitflow.terms.sql import Part, Vocabulary, Words

if TYPE_CHECKING:
    from logitflow.core.blocks import Block


@dataclass(frozen=True)
class Inputs:
    """Raw rows, with their columns by name."""

    columns: Columns
    numeric: Mapping[str, int]
    categorical: Mapping[str, int]
    _copies: dict[str, Array] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, columns: Columns, numeric: Sequence[str], categorical: Sequence[str]) -> "Inputs":
        places = ({name: at for at, name in enumerate(names)} for names in (numeric, categorical))
        return cls(columns, *places)

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, rows: slice) -> "Inputs":
        return Inputs(self.columns[rows], self.numeric, self.categorical)

    def number(self, name: str) -> Array:
        return self.columns.numbers[:, self.numeric[name]]

    def contiguous(self, name: str) -> Array:
        """The same as a copy that is kept, for terms that read a column many times."""
        if name not in self._copies:
            self._copies[name] = np.ascontiguousarray(self.number(name))
        return self._copies[name]

    def numbers(self, names: Sequence[str]) -> Array:
        if list(names) == list(self.numeric):
            return self.columns.numbers  # no copy
        return self.columns.numbers[:, [self.numeric[name] for name in names]]

    def category(self, name: str) -> tuple[Array, list[str]]:
        """Each row's code, and the levels that the codes stand for."""
        at = self.categorical[name]
        return self.columns.codes[:, at], self.columns.levels[at]


class Oddity(IntFlag):
    GAP = auto()
    UNSEEN_LEVEL = auto()
    FAR_OUTSIDE = auto()


@dataclass(frozen=True)
class Remark:
    """What must be said about rows that are unlike the training rows."""

    oddity: Oddity
    rows: Array  # true where it applies
    text: str | Array  # for all of them, or for each


class Combination(NamedTuple):
    """A term's column `targets[i]` has `factors[i]` times the shared column `sources[i]` in it."""

    sources: Sequence[int] | Array
    targets: Sequence[int] | Array
    factors: Sequence[float] | Array


@dataclass(frozen=True)
class Shared:
    """Where things stand among the columns that all folds share. The intercept is column 0."""

    terms: Mapping[Hashable, tuple["Term", int]]  # the full fit's, by key, and their first columns
    gaps: Mapping[str, int]  # the indicator of each numeric column that has gaps


class Term(Record, frozen=True, tag_field="kind", dict=True):
    @property
    def numeric(self) -> list[str]:
        """The raw numeric columns that it reads."""
        return []

    @property
    def categorical(self) -> list[str]:
        return []

    @property
    def key(self) -> Hashable:
        """The same for this term as learned from any rows."""
        return type(self), *self.numeric, *self.categorical

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def names(self) -> list[str]:
        raise NotImplementedError

    def meanings(self) -> list[Meaning]:
        """What each of its columns stands for. The learned map's terms need none."""
        raise NotImplementedError

    def block(self, inputs: Inputs) -> "Block":
        """Its columns for a fit. Dense terms share one block, and need none of their own."""
        raise NotImplementedError

    def log_odds(self, theta: Array, inputs: Inputs) -> Array:
        """What it adds to each row's score, given its own coefficients. NaN if it cannot say."""
        raise NotImplementedError

    def sql(self, theta: Sequence[float], vocabulary: Vocabulary) -> Iterator[Part]:
        """`log_odds` as summands in SQL. NULL if it cannot say."""
        raise NotImplementedError

    def sql_unscored(self) -> Iterator[str]:
        """Conditions in SQL under which a row gets NULL, and `sql` is not evaluated."""
        return iter(())

    @property
    def words(self) -> Sequence[Words]:
        """The category columns of which it knows every level."""
        return []

    def pieces(self) -> Sequence[tuple["Term", Sequence[int]]]:
        """Terms that add up to this one, each with the positions of its columns in this one. All
        columns of a piece depend on the same raw columns."""
        return [(self, range(self.width))]

    def combination(self, shared: Shared) -> Combination | None:
        """A fold's term as a linear map of the shared columns. None if it must be computed anew."""
        return None

    def unseen(self, inputs: Inputs) -> Array | None:
        """The rows that `block` cannot stand for, and only `log_odds` scores rightly."""
        return None

    def remarks(self, inputs: Inputs) -> Iterator[Remark]:
        return iter(())

    @property
    def exported_names(self) -> list[str]:
        return self.names

    def exported(self, inputs: Inputs) -> list[Array]:
        """Its columns in features.csv."""
        raise NotImplementedError


class DenseTerm(Term, frozen=True):
    """A term with a number for each row and column."""

    def values(self, inputs: Inputs) -> Array:
        raise NotImplementedError

    def exported(self, inputs: Inputs) -> list[Array]:
        return list(self.values(inputs).T)

    def log_odds(self, theta: Array, inputs: Inputs) -> Array:
        def score(rows: slice) -> Array:
            # Unlike BLAS, einsum gives equal rows equal bits wherever they stand.
            return np.einsum(
                "ij,j->i", np.ascontiguousarray(self.values(inputs[rows]), float), theta
            )

        with np.errstate(invalid="ignore", over="ignore"):
            parts = parallel_map(score, slices(len(inputs), BLOCK_CELLS // (len(theta) + 1)))
        return np.concatenate(parts)
