"""Boxes: flags for the rows that meet a few conditions, such as `age > 60 & plan = basic`."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta

from logitflow.core.arrays import Array
from logitflow.names import EMPTY
from logitflow.records import Record
from logitflow.terms.axes import Finite, Levels
from logitflow.terms.base import Inputs
from logitflow.terms.learned import Tabulated
from logitflow.terms.sql import Part, Vocabulary, case, is_gap, is_number, number, real

MOST_BOXES = 8  # in one term, so that which of them hold a row fits a byte


class Above(Record, frozen=True, tag_field="kind", tag="above"):
    """False for a gap."""

    column: str
    cut: float
    holds: bool  # false for the opposite

    def rows(self, inputs: Inputs) -> Array:
        return inputs.contiguous(self.column) > self.cut

    def sql(self, vocabulary: Vocabulary) -> str:
        return f"{number(self.column)} > {real(self.cut)} AND {is_number(self.column)}"

    def __str__(self) -> str:
        return f"{self.column} {'>' if self.holds else 'not >'} {self.cut:.6g}"


class Empty(Record, frozen=True, tag_field="kind", tag="empty"):
    column: str
    holds: bool

    def rows(self, inputs: Inputs) -> Array:
        return np.isnan(inputs.contiguous(self.column))

    def sql(self, vocabulary: Vocabulary) -> str:
        return is_gap(self.column)

    def __str__(self) -> str:
        return f"{self.column} is {'' if self.holds else 'not '}empty"


class Among(Record, frozen=True, tag_field="kind", tag="among"):
    axis: Levels
    holds: bool

    @property
    def column(self) -> str:
        return self.axis.column

    def rows(self, inputs: Inputs) -> Array:
        return self.axis.nodes(inputs) < len(self.axis.levels)

    def sql(self, vocabulary: Vocabulary) -> str:
        return vocabulary[self.column].among(self.axis.levels)

    def __str__(self) -> str:
        levels = " or ".join(level or EMPTY for level in self.axis.levels)
        return f"{self.column} is {'' if self.holds else 'not '}{levels}"


Condition = Above | Empty | Among


class Box(Record, frozen=True):
    conditions: Annotated[list[Condition], Meta(min_length=1)]
    scale: Finite  # its column's value for a row that meets them all; for others that is 0

    def rows(self, inputs: Inputs) -> Array:
        inside = np.ones(len(inputs), bool)
        for each in self.conditions:
            inside &= each.rows(inputs) if each.holds else ~each.rows(inputs)
        return inside

    def sql(self, vocabulary: Vocabulary) -> str:
        return "\n  AND ".join(
            each.sql(vocabulary) if each.holds else f"({each.sql(vocabulary)}) IS NOT TRUE"
            for each in self.conditions
        )


class Boxes(Tabulated, frozen=True, tag="boxes"):
    """Boxes over the same columns."""

    boxes: Annotated[list[Box], Meta(min_length=1, max_length=MOST_BOXES)]

    @property
    def _conditions(self) -> Sequence[Condition]:
        return [each for box in self.boxes for each in box.conditions]

    @property
    def numeric(self) -> list[str]:
        return list({each.column: 0 for each in self._conditions if not isinstance(each, Among)})

    @property
    def categorical(self) -> list[str]:
        return list({each.column: 0 for each in self._conditions if isinstance(each, Among)})

    @property
    def width(self) -> int:
        return len(self.boxes)

    @property
    def names(self) -> list[str]:
        return [" & ".join(map(str, box.conditions)) for box in self.boxes]

    @cached_property
    def table(self) -> Array:
        bits = np.arange(1 << self.width)[:, None] >> np.arange(self.width) & 1
        return bits * np.array([box.scale for box in self.boxes])

    def places(self, inputs: Inputs) -> tuple[Array, None]:
        codes = np.zeros(len(inputs), np.uint8)
        for at, box in enumerate(self.boxes):
            codes += box.rows(inputs).view(np.uint8) * np.uint8(1 << at)
        return codes, None

    def sql(self, theta: Sequence[float], vocabulary: Vocabulary) -> Iterator[Part]:
        for name, box, coefficient in zip(self.names, self.boxes, theta, strict=True):
            yield Part(name, case([(box.sql(vocabulary), real(coefficient * box.scale))], "0e0"))
