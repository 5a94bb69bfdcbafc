"""Curves and pairs: blocks of shapes, which enter if they raise the evidence enough."""

from collections.abc import Sequence

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.lookup import look_up
from logitflow.terms.axes import Knots
from logitflow.terms.learning.evidence import Evidence, Kind, Part, gain
from logitflow.terms.learning.features import Feature
from logitflow.terms.learning.sample import Sample

VARIANCES = np.geomspace(1e-3, 10, 9)  # tried for a new block
PAIR_SHAPES = 5  # of each column in a pair
PAIRS_TRIED = 10  # in a round, by their exact gain


def curve_columns(feature: Feature, table: Array, sample: Sample) -> Array:
    assert isinstance(feature.axis, Knots)
    return look_up(table.astype(np.float32), *feature.axis.between(sample.inputs)).T


def admit(fit: Evidence, parts: list[Part], columns: Array, least: float) -> int:
    """Add the best of the blocks, then the best given that one, while one gains `least`."""
    scores, information = fit.unexplained(columns)
    effects = fit.sample.design_effects(columns, fit.errors)
    ends = np.cumsum([part.width for part in parts])
    spans = {part: slice(end - part.width, end) for part, end in zip(parts, ends, strict=True)}
    taken: list[Part] = []

    def judge(part: Part) -> float:
        span = spans[part]
        part.design_effect = float(effects[span].mean())
        sizes, vectors = np.linalg.eigh(information[span, span])
        squares = (scores[span] @ vectors) ** 2 / part.design_effect
        gains = gain(squares, sizes.clip(0), VARIANCES[:, None]).sum(axis=1)
        part.variance = float(VARIANCES[gains.argmax()])
        return float(gains.max())

    for first, part in sorted(((judge(part), part) for part in parts), key=lambda each: -each[0]):
        if first < least:
            break
        if judge(part) >= least:
            span = spans[part]
            own = information[span, span] + np.eye(part.width) / part.variance
            shares = np.linalg.solve(own, information[span]).T
            scores, information = (
                scores - shares @ scores[span],
                information - shares @ information[span],
            )
            taken.append(part)
    if taken:
        fit.add(taken, np.vstack([columns[spans[part]] for part in taken]))
    return len(taken)


def pair_part(
    features: Sequence[Feature], pair: tuple[int, int], shapes: int = PAIR_SHAPES
) -> tuple[Part, Array]:
    tables = [features[at].shapes[:, :shapes] for at in pair]
    first, second = (
        table.T.astype(np.float32).take(features[at].nodes, axis=1)
        for at, table in zip(pair, tables, strict=True)
    )
    columns = (first[:, None] * second).reshape(-1, first.shape[1])
    return Part(Kind.PAIR, pair, tables, len(columns)), columns


class Pairs:
    """Two matrix products score all pairs roughly, as if their columns were orthogonal."""

    def __init__(self, features: Sequence[Feature], among: Sequence[int]) -> None:
        self.features, self.among = features, among
        tables = [features[at].shapes[:, :3].T.astype(np.float32) for at in among]
        self.starts = np.cumsum([0] + [len(table) for table in tables[:-1]])
        self.values = np.vstack(
            [
                table.take(features[at].nodes, axis=1)
                for at, table in zip(among, tables, strict=True)
            ]
        )
        self.squares = self.values**2
        self.open = np.triu(np.ones((len(among), len(among)), bool), 1)
        self.least = 0.7 * np.log(self.open.sum()) + 1.0

    def grow(self, fit: Evidence) -> int:
        squared_scores = ((self.values * fit.residuals) @ self.values.T) ** 2
        scaled = self.squares * np.sqrt(fit.curvatures)
        information = scaled @ scaled.T
        gains = gain(squared_scores, information, VARIANCES[::2, None, None].astype(np.float32))
        for side in (1, 2):
            gains = np.add.reduceat(gains, self.starts, axis=side)
        rough = np.where(self.open, gains.max(axis=0), -np.inf)
        best = np.argsort(-rough, axis=None, kind="stable")[:PAIRS_TRIED]
        places = [divmod(int(at), len(rough)) for at in best if rough.flat[at] > self.least * 0.2]
        if not places:
            return 0
        parts, columns = zip(
            *(pair_part(self.features, (self.among[i], self.among[j])) for i, j in places),
            strict=True,
        )
        added = admit(fit, list(parts), np.vstack(columns), self.least)
        for place, part in zip(places, parts, strict=True):
            self.open[place] = part not in fit.parts
        return added
