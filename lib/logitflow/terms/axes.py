"""How a learned term sees a raw column: as a few nodes, the last of which takes what is left."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Annotated

import numpy as np
from msgspec import Meta

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.records import Record
from logitflow.tables.cells import level_key
from logitflow.terms.base import Inputs
from logitflow.terms.sql import Vocabulary, case, is_gap, number, real

Finite = Annotated[float, Meta(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]
MOST_KNOTS = 254  # so that a node fits a byte


class Knots(Record, frozen=True, tag_field="kind", tag="knots", dict=True):
    """A node at each knot of a number, and one for its gaps. Beyond the ends, nothing changes."""

    column: str
    knots: Annotated[list[float], Meta(min_length=1, max_length=MOST_KNOTS)]

    def __post_init__(self) -> None:
        if not all(low < high for low, high in pairwise(self.knots)):
            raise ValueError(f"the knots of `{self.column}` must rise")

    @property
    def size(self) -> int:
        return len(self.knots) + 1

    @property
    def cuts(self) -> Array:
        """Halfway between the knots. A value on a cut belongs to the node below."""
        halves = np.array(self.knots) / 2
        return halves[:-1] + halves[1:]

    def nodes(self, inputs: Inputs) -> Array:
        """Each row's nearest node."""
        return _passed(inputs.contiguous(self.column), self.cuts, self.size - 1)

    def sql(self, results: Sequence[str], vocabulary: Vocabulary) -> str:
        """The result for a row's nearest node."""
        return self.sql_steps(self.cuts.tolist(), results)

    def sql_steps(self, cuts: Sequence[float], results: Sequence[str]) -> str:
        """A result up to each cut, one beyond the last, and one for a gap."""
        steps = zip(cuts, results, results[1:], strict=False)
        arms = [
            (f"{number(self.column)} <= {real(cut)}", result)
            for cut, result, following in steps
            if result != following
        ]
        return case([(is_gap(self.column), results[-1]), *arms], results[-2])

    @cached_property
    def _stretches(self) -> tuple[Array, Array, Array]:
        """The cuts just below the knots, and each node's start and length, all halved."""
        knots = np.array(self.knots) / 2
        lengths = np.r_[np.diff(knots), np.inf, np.inf]
        return np.nextafter(knots[1:], -np.inf), np.r_[knots, 0.0], lengths

    def between(self, values: Array) -> tuple[Array, Array | None]:
        """Each row's node at or below it, and how far it is on the way to the next, if any is."""
        halves = values * 0.5  # no difference of these overflows
        cuts, starts, lengths = self._stretches
        nodes = _passed(halves, cuts, self.size - 1)
        at = nodes.astype(np.intp)
        with np.errstate(invalid="ignore", over="ignore"):
            halves -= starts.take(at, mode="clip")  # which is faster than checking
            halves /= lengths.take(at, mode="clip")
        fractions = np.fmax(halves, 0.0, out=halves)
        return nodes, fractions if fractions.any() else None


def _passed(values: Array, cuts: Array, for_gaps: int) -> Array:
    """How many of the cuts each value is above. For so few, this beats a binary search."""
    nodes = np.isnan(values).view(np.uint8) * np.uint8(for_gaps)
    for at in range(0, len(cuts), 8):  # in few calls, since threads queue between them
        nodes += (values > cuts[at : at + 8, None]).view(np.uint8).sum(axis=0, dtype=np.uint8)
    return nodes


class Levels(Record, frozen=True, tag_field="kind", tag="levels", dict=True):
    """A node for each of some levels of a category, and one for all others."""

    column: str
    levels: list[str]
    keep_case: bool  # `Aa` and `AA` are different levels

    def __post_init__(self) -> None:
        if len(set(self.levels)) < len(self.levels):
            raise ValueError(f"`{self.column}` has a level twice")

    @property
    def size(self) -> int:
        return len(self.levels) + 1

    @cached_property
    def _by_spelling(self) -> dict[str, int]:
        return {level: at for at, level in enumerate(self.levels)}

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {level_key(level, self.keep_case): at for at, level in enumerate(self.levels)}

    def positions(self, levels: Sequence[str]) -> Array:
        """The node of each of a file's levels."""
        others = len(self.levels)
        found = np.array([self._by_spelling.get(level, others) for level in levels], int)
        for at in np.flatnonzero(found == others).tolist():
            found[at] = self._by_key.get(level_key(levels[at], self.keep_case), others)
        return found.astype(np.min_scalar_type(others))

    def nodes(self, inputs: Inputs) -> Array:
        codes, levels = inputs.category(self.column)
        return self.positions(levels).take(codes)

    def sql(self, results: Sequence[str], vocabulary: Vocabulary) -> str:
        """The result for a row's node."""
        by_level = dict(zip(self.levels, results, strict=False))
        return vocabulary[self.column].choose(by_level, results[-1])


Axis = Knots | Levels
