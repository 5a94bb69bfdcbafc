"""The terms of the learned map. Each is a table of numbers in which a row looks itself up.

Their columns are already multiplied by the size that their coefficients are expected to have, so
one ridge penalty shrinks each as it needs. The package `learning` finds them.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated

import numpy as np
from msgspec import Meta

from logitflow.core.arrays import Array
from logitflow.core.lookup import Lookup, look_up
from logitflow.records import Record
from logitflow.terms.axes import Axis, Finite, Knots, Levels
from logitflow.terms.base import Inputs, Oddity, Remark, Term
from logitflow.terms.category import MOST_EXPORTED, level_column, level_name, unseen_remark
from logitflow.terms.sql import Part, Vocabulary, Words, minus, number, real

if TYPE_CHECKING:
    from logitflow.core.blocks import Block

MOST_TABULATED = 100  # levels; the indicators of more are held as a sparse matrix
Basis = list[list[Finite]]  # for each column, its value at each node


def _check_basis(basis: Basis, axis: Axis) -> None:
    if any(len(column) != axis.size for column in basis):
        raise ValueError(f"a basis of `{axis.column}` needs {axis.size} values in each column")


class Tabulated(Term, frozen=True):
    """A row's columns are a row of `table`, or lie between two neighbouring rows."""

    @property
    def axes(self) -> Sequence[Axis]:
        raise NotImplementedError

    @property
    def numeric(self) -> list[str]:
        return [axis.column for axis in self.axes if isinstance(axis, Knots)]

    @property
    def categorical(self) -> list[str]:
        return [axis.column for axis in self.axes if isinstance(axis, Levels)]

    @property
    def table(self) -> Array:
        raise NotImplementedError

    def places(self, inputs: Inputs) -> tuple[Array, Array | None]:
        """Each row's row of the table, and how far it is on the way to the next."""
        cells = np.zeros(len(inputs), np.min_scalar_type(np.prod([a.size for a in self.axes])))
        for axis in self.axes:
            cells *= axis.size
            cells += axis.nodes(inputs)
        return cells, None

    def effects(self, theta: Array) -> Array:
        """The log odds for each row of the table."""
        return np.einsum("ij,j->i", self.table, theta)  # unlike BLAS, the same on any threads

    def log_odds(self, theta: Array, inputs: Inputs) -> Array:
        if not self.width:
            return np.zeros(len(inputs))
        return look_up(self.effects(theta), *self.places(inputs))

    def values(self, inputs: Inputs) -> Array:
        return look_up(self.table, *self.places(inputs))

    def block(self, inputs: Inputs) -> "Block":
        return Lookup(self.table, *self.places(inputs))

    def exported(self, inputs: Inputs) -> list[Array]:
        return list(self.values(inputs).T)


class Curve(Tabulated, frozen=True, tag="curve"):
    """A number's effect: straight between the knots, flat beyond them, and its own for a gap."""

    axis: Knots
    basis: Basis  # empty if the column is of no use
    has_gaps: bool  # in training. If not, a gap has the average effect

    def __post_init__(self) -> None:
        _check_basis(self.basis, self.axis)

    @property
    def axes(self) -> Sequence[Axis]:
        return [self.axis]

    @property
    def width(self) -> int:
        return len(self.basis)

    @property
    def names(self) -> list[str]:
        return [f"curve({self.axis.column})[{at}]" for at in range(1, len(self.basis) + 1)]

    @cached_property
    def table(self) -> Array:
        return np.array(self.basis).reshape(-1, self.axis.size).T.copy()

    def places(self, inputs: Inputs) -> tuple[Array, Array | None]:
        return self.axis.between(inputs.contiguous(self.axis.column))

    def log_odds(self, theta: Array, inputs: Inputs) -> Array:
        """Where the values are a few whole numbers, each is worked out once, to the same bits."""
        values = inputs.number(self.axis.column)
        low, high = math.floor(self.axis.knots[0]), math.ceil(self.axis.knots[-1])
        are_few = high - low < len(values) / 4 and max(-low, high) < 2**53
        if self.width and are_few and (np.rint(values[:100]) == values[:100]).all():
            clipped = values.clip(low, high)
            if (np.rint(clipped) == clipped).all():  # and so none is a gap
                each = look_up(self.effects(theta), *self.axis.between(np.arange(low, high + 1.0)))
                clipped -= low
                return each.take(clipped.astype(np.intp), mode="clip")
        return super().log_odds(theta, inputs)

    def sql(self, theta: Sequence[float], vocabulary: Vocabulary) -> Iterator[Part]:
        *effects, gap = self.effects(np.array(theta)).tolist()
        knots, value = self.axis.knots, number(self.axis.column)
        lines = [
            f"{real(start)} + {real(end - start)} * ({minus(value, low)} / {real(high - low)})"
            for (low, high), (start, end) in zip(pairwise(knots), pairwise(effects), strict=True)
        ]
        results = [real(effects[0]), *lines, real(effects[-1]), real(gap)]
        yield Part(self.axis.column, self.axis.sql_steps(knots, results))

    def remarks(self, inputs: Inputs) -> Iterator[Remark]:
        action = "given the effect of a gap" if self.has_gaps else "given the average effect"
        gaps = np.isnan(inputs.number(self.axis.column))
        yield Remark(Oddity.GAP, gaps, f"{self.axis.column} is empty: {action}")


class LevelEffects(Tabulated, frozen=True, tag="effects"):
    """An effect for every level. All are shrunk towards 0, which is what an unseen level gets."""

    axis: Levels
    scale: Finite  # 0 if the column is of no use

    @property
    def axes(self) -> Sequence[Axis]:
        return [self.axis]

    @property
    def levels(self) -> list[str]:
        return self.axis.levels

    @property
    def width(self) -> int:
        return len(self.levels) if self.scale else 0

    @property
    def names(self) -> list[str]:
        return [level_name(self.axis.column, level) for level in self.levels[: self.width]]

    @property
    def table(self) -> Array:
        return self.scale * np.eye(self.axis.size, self.width)

    def effects(self, theta: Array) -> Array:
        return np.r_[self.scale * theta, 0.0]

    def log_odds(self, theta: Array, inputs: Inputs) -> Array:
        if not self.width:
            return np.zeros(len(inputs))
        codes, levels = inputs.category(self.axis.column)
        return self.effects(theta)[self.axis.positions(levels)].take(codes)

    @property
    def words(self) -> Sequence[Words]:
        return [Words(self.axis.column, self.axis.keep_case, self.levels)]

    def sql(self, theta: Sequence[float], vocabulary: Vocabulary) -> Iterator[Part]:
        if self.width:
            results = list(map(real, self.effects(np.array(theta))))
            yield Part(self.axis.column, self.axis.sql(results, vocabulary))

    def block(self, inputs: Inputs) -> "Block":
        if self.width <= MOST_TABULATED:
            return super().block(inputs)
        from logitflow.core.blocks import Coded, Sparse

        indicators = Coded(self.axis.nodes(inputs), np.r_[: self.width, -1], self.width)
        return Sparse(indicators.matrix() * self.scale)

    def unseen(self, inputs: Inputs) -> Array:
        codes, levels = inputs.category(self.axis.column)
        is_new = self.axis.positions(levels) == len(self.levels)
        return is_new.take(codes) if is_new.any() else np.zeros(len(codes), bool)

    def remarks(self, inputs: Inputs) -> Iterator[Remark]:
        action = "given the effect of a typical level"
        yield unseen_remark(self.axis.column, inputs, self.unseen(inputs), action)

    @property
    def exported_names(self) -> list[str]:
        return self.names if self.width <= MOST_EXPORTED else [self.axis.column]

    def exported(self, inputs: Inputs) -> list[Array]:
        if self.width <= MOST_EXPORTED:
            return super().exported(inputs)
        return [level_column(self.axis.column, inputs)]


class Side(Record, frozen=True):
    axis: Axis
    basis: Annotated[Basis, Meta(min_length=1)]

    def __post_init__(self) -> None:
        _check_basis(self.basis, self.axis)


class Pair(Tabulated, frozen=True, tag="pair"):
    """What two columns do together beyond their own effects: each column of one side's basis
    times each of the other's, at a row's nearest nodes."""

    first: Side
    second: Side

    def __post_init__(self) -> None:
        if self.first.axis.column == self.second.axis.column:
            raise ValueError(f"`{self.first.axis.column}` is paired with itself")

    @property
    def axes(self) -> Sequence[Axis]:
        return [self.first.axis, self.second.axis]

    @property
    def names(self) -> list[str]:
        columns = ", ".join(axis.column for axis in self.axes)
        width = len(self.first.basis) * len(self.second.basis)
        return [f"pair({columns})[{at}]" for at in range(1, width + 1)]

    @cached_property
    def table(self) -> Array:
        return np.kron(np.transpose(self.first.basis), np.transpose(self.second.basis))

    def sql(self, theta: Sequence[float], vocabulary: Vocabulary) -> Iterator[Part]:
        first, second = self.axes
        grid = self.effects(np.array(theta)).reshape(first.size, second.size)
        rows = [second.sql(list(map(real, row)), vocabulary) for row in grid]
        yield Part(f"{first.column} with {second.column}", first.sql(rows, vocabulary))
