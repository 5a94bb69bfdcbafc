"""A natural cubic spline with the knots and the basis of R's `ns`, saved as polynomials."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from logitflow.core.arrays import Array
from logitflow.records import Record
from logitflow.terms.sql import case, minus, real

Cubic = tuple[float, float, float, float]  # c0 + c1 t + c2 t² + c3 t³


class Spline(Record, frozen=True, dict=True):
    """Piece i holds for the x that i of the knots are at or below. Its t is x − `origins[i]`."""

    knots: list[float]  # ascending, with the two at the ends
    pieces: list[list[Cubic]]  # for each piece, each column's cubic. The outer two are lines

    def __post_init__(self) -> None:
        if len(self.knots) < 2 or any(left >= right for left, right in pairwise(self.knots)):
            raise ValueError("a spline needs two or more knots, in ascending order")
        if len(self.pieces) != len(self.knots) + 1 or not self.width:
            raise ValueError("a spline needs one more piece than knots")
        if any(len(piece) != self.width for piece in self.pieces):
            raise ValueError("a spline's pieces need the same number of columns")

    @property
    def width(self) -> int:
        return len(self.pieces[0])

    @property
    def origins(self) -> list[float]:
        """The knot at each piece's left, or for the first at its right."""
        return [self.knots[0], *self.knots]

    @cached_property
    def cubics(self) -> Array:
        """pieces x columns x powers."""
        return np.array(self.pieces)

    def values(self, x: Array) -> Array:
        piece = np.searchsorted(self.knots, x, "right")
        t = (x - np.take(self.origins, piece))[:, None]
        values = self.cubics[:, :, 3].take(piece, axis=0)
        for power in (2, 1, 0):
            values *= t
            values += self.cubics[:, :, power].take(piece, axis=0)
        return values

    def sql(self, x: str, theta: Array, first: Sequence[tuple[str, str]]) -> str:
        """The sum of its columns times `theta`, as a CASE that starts with the arms `first`."""
        results = []
        for origin, cubic in zip(self.origins, theta @ self.cubics, strict=True):
            *lower, highest = np.trim_zeros(cubic, "b").tolist() or [0.0]
            result = real(highest)
            for coefficient in reversed(lower):
                result = f"({real(coefficient)} + {minus(x, origin)} * {result})"
            results.append(result)
        bounds = (f"{x} < {real(knot)}" for knot in self.knots)
        return case([*first, *zip(bounds, results, strict=False)], results[-1])

    def rescaled(self, centres: Array, scales: Array) -> "Spline":
        cubics = self.cubics.copy()
        cubics[:, :, 0] -= centres
        return _spline(self.knots, cubics / scales[:, None])


def _spline(knots: list[float], cubics: Array) -> Spline:
    return Spline(knots, [list(map(tuple, piece)) for piece in cubics.tolist()])


def _quantiles(values: Array, counts: Array | None, shares: Array) -> Array:
    """R's default kind, as if each value were written out as often as it is counted."""
    if counts is None:
        return np.quantile(values, shares)
    order = np.argsort(values)
    ends = np.cumsum(counts[order], dtype=np.int64)
    places = shares * (ends[-1] - 1)
    below, above = (
        values[order[np.searchsorted(ends, whole(places), "right")]]
        for whole in (np.floor, np.ceil)
    )
    return below + (above - below) * (places % 1)


def _inner_knots(values: Array, counts: Array | None, df: int, low: float, high: float) -> Array:
    shares = np.linspace(0, 1, df + 1)[1:-1]
    knots = _quantiles(values, counts, shares)
    if len(knots) and (knots[-1] == low or knots[0] == high):  # all at one end: R gives up
        return np.quantile(np.union1d(values, [low, high]), shares)
    # As in R, those that ties put at an end move an eighth of the way to the next.
    if (at_low := knots == low).any():
        knots[at_low] += (knots[~at_low][0] - low) / 8
    if (at_high := knots == high).any():
        knots[at_high] -= (high - knots[~at_high][-1]) / 8
    return knots


def learn_spline(values: Array, counts: Array | None, df: int) -> Spline:
    """From training values without gaps."""
    from scipy.interpolate import BSpline  # slow to load, and scoring does without it

    low, high = float(values.min()), float(values.max())
    if low == high:
        high = low + max(1.0, abs(low))
    inner = _inner_knots(values, counts, df, low, high)
    # The B-splines but the first, which the intercept stands for, combined so that none bends at
    # either end.
    basis = BSpline(np.r_[[low] * 4, inner, [high] * 4], np.eye(df + 3)[:, 1:], 3)
    unbent = np.linalg.qr(basis([low, high], 2).T, "complete")[0][:, 2:]
    knots = np.unique(np.r_[low, inner, high])
    origins = np.r_[low, knots]
    taylor = [
        basis(origins, order) @ unbent / divisor for order, divisor in enumerate((1, 1, 2, 6))
    ]
    cubics = np.stack(taylor, axis=2)
    cubics[[0, -1], :, 2:] = 0.0
    return _spline(knots.tolist(), cubics)
