"""What a formula's terms multiply: a function of a numeric column, or a category's indicators."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from logitflow.core.arrays import Array
from logitflow.formula.factors import MOST_DEGREE, Factor, Function
from logitflow.records import Record
from logitflow.terms import sql
from logitflow.terms.base import Inputs, Oddity, Remark
from logitflow.terms.category import Category
from logitflow.terms.numbers import Number
from logitflow.terms.splines import Spline


class Variable(Record, frozen=True, tag_field="kind", tag="number"):
    """In this order: `function` of the column; `number`'s fill, centre and scale; and then the
    spline's columns, or else the powers from 1 to `degree`."""

    number: Number
    function: Function | None = None
    degree: Annotated[int, Meta(ge=1, le=MOST_DEGREE)] = 1
    spline: Spline | None = None

    @property
    def width(self) -> int:
        return self.spline.width if self.spline else self.degree

    @property
    def factor(self) -> Factor:
        """What the formula asked for."""
        if self.spline:
            return Factor(self.number.name, self.function, "spline", self.width)
        return Factor(
            self.number.name, self.function, "poly" if self.width > 1 else None, self.width
        )

    @property
    def names(self) -> list[str]:
        factor = self.factor
        if self.spline:
            return [f"{factor.name}[{at + 1}]" for at in range(self.width)]
        return [factor.inner + f"^{at + 1}" * (at > 0) for at in range(self.width)]

    def values(self, inputs: Inputs) -> Array:
        """NaN for a gap without a fill, and where the function has no value."""
        number, raw = self.number, inputs.number(self.number.name)
        x = self.factor.applied(raw)
        if number.fill is not None:
            x = np.where(np.isnan(raw), number.fill, x)
        x = (x - number.centre) / (np.inf if number.variety == "constant" else number.scale)
        if self.spline:
            return self.spline.values(x)
        return x[:, None] if self.degree == 1 else np.vander(x, self.degree + 1, True)[:, 1:]

    def _sql_inner(self, number: Number) -> str:
        return number.sql("ln" if self.function == "log" else self.function)

    def sql_spline(self, theta: Array) -> str:
        """A gap has an arm of its own, which keeps the others short."""
        assert self.spline
        number, gaps = self.number, []
        if number.fill is not None and number.variety != "constant":
            filled = self.spline.values(np.array([(number.fill - number.centre) / number.scale]))
            gaps = [(sql.is_gap(number.name), sql.real(filled[0] @ theta))]
        return self.spline.sql(self._sql_inner(replace(number, fill=None)), theta, gaps)

    def sql_columns(self) -> list[str]:
        if self.spline:
            return list(map(self.sql_spline, np.eye(self.width)))
        return [sql.power(self._sql_inner(self.number), at + 1) for at in range(self.degree)]

    def sql_unscored(self, degree: int) -> Iterator[str]:
        """As a factor in a product of `degree`."""
        name = self.number.name
        yield from self.number.sql_unscored(1 if self.function == "log" else degree)
        if self.function:
            outside = "<= 0" if self.function == "log" else "< 0"
            yield f"{sql.number(name)} {outside} AND {sql.is_number(name)}"

    def remarks(self, inputs: Inputs) -> Iterator[Remark]:
        name, fill, factor = self.number.name, self.number.fill, self.factor
        raw = inputs.number(name)
        action = "not scored" if fill is None else f"filled with {factor.undone(fill):.6g}"
        yield Remark(Oddity.GAP, np.isnan(raw), f"{name} is empty: {action}")
        if self.function:
            yield Remark(Oddity.FAR_OUTSIDE, factor.undefined(raw), f"{factor.need}: not scored")


class Indicators(Record, frozen=True, tag_field="kind", tag="indicators"):
    category: Category
    all_levels: bool  # the reference has an indicator too

    def __post_init__(self) -> None:
        if self.category.shares is None:
            raise ValueError(f"`{self.category.column}` needs a share for each level")

    @property
    def levels(self) -> list[str]:
        """Those with an indicator."""
        return [self.category.reference] * self.all_levels + self.category.levels

    @property
    def width(self) -> int:
        return self.category.width + self.all_levels

    @property
    def factor(self) -> Factor:
        return Factor(self.category.column)

    @property
    def names(self) -> list[str]:
        return [self.category.name_of(level) for level in self.levels]
