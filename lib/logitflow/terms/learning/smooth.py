"""The smooth parts: each column's own effect, finer curves where they pay, and pairs."""

from collections.abc import Sequence

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.lookup import look_up
from logitflow.terms.axes import Levels
from logitflow.terms.learning.evidence import (
    VARIANCES,
    WORTHWHILE,
    Evidence,
    Kind,
    Part,
    best_variance,
    gain,
)
from logitflow.terms.learning.features import Feature

BROAD, FINE = 6, 20  # the shapes that every curve starts with, and that it may end with
CURVE_VARIANCE = 0.02  # to start from: a fifth of a line's
PAIR_SHAPES, ROUGH_SHAPES = 5, 3  # of each column: in a pair, and when all pairs are scored
PAIRS_TRIED = 10  # in a round, by their exact gain
CHANCE = 0.7  # times the log of the number of pairs: about what the best of them gains on noise
HOPELESS = 0.2  # a rough gain below this share of that is not worth making exact
MOST_COLUMNS = 1_200  # at the start, for a Hessian that takes 0.1 s to invert


def columns_of(part: Part, features: Sequence[Feature]) -> Array:
    """Columns x rows, as the part's term will have them."""
    own = [features[at] for at in part.features]
    tables = [table.astype(np.float32) for table in part.tables]
    if part.kind == Kind.PAIR:
        first, second = (
            table.T.take(feature.nodes, axis=1) for table, feature in zip(tables, own, strict=True)
        )
        return (first[:, None] * second).reshape(part.width, -1)
    return look_up(tables[0], *own[0].places).T


def own_parts(at: int, feature: Feature) -> list[Part]:
    """A line and a broad curve for a number, and an effect for each level or gap."""
    if not feature.shapes.size:
        return []
    if isinstance(feature.axis, Levels) and len(feature.axis.levels) > 2:
        return [Part(Kind.LEVELS, (at,), [np.eye(feature.places[0].max() + 1)])]
    flags = np.eye(feature.axis.size)[:, feature.mass > 0]
    if feature.line is None:  # centred, so that a gap unseen in training has the average effect
        return [Part(Kind.LEVELS, (at,), [flags - feature.mass @ flags])]
    parts = [
        Part(Kind.LINE, (at,), [feature.line[:, None]]),
        Part(Kind.CURVE, (at,), [feature.shapes[:, :BROAD]], CURVE_VARIANCE),
    ]
    return parts + [Part(Kind.LEVELS, (at,), [flags[:, -1:]])] * bool(feature.mass[-1])


def detail_parts(at: int, feature: Feature) -> list[Part]:
    if feature.line is None or feature.shapes.shape[1] <= BROAD:
        return []
    return [Part(Kind.DETAIL, (at,), [feature.shapes[:, BROAD:FINE] * BROAD])]  # of a size near 1


def pair_part(features: Sequence[Feature], pair: tuple[int, int]) -> Part:
    return Part(Kind.PAIR, pair, [features[at].shapes[:, :PAIR_SHAPES] for at in pair])


def enter(fit: Evidence, parts: Sequence[Part], features: Sequence[Feature]) -> None:
    """Add the parts untested. Of too many, those that say most of the label when each is alone."""

    def alone(part: Part) -> float:
        columns = columns_of(part, features)
        return best_variance((columns @ fit.residuals) ** 2, columns**2 @ fit.curvatures)[1]

    if sum(part.width for part in parts) > MOST_COLUMNS:
        parts = sorted(parts, key=lambda part: -alone(part) / part.width)
        parts = parts[: np.searchsorted(np.cumsum([part.width for part in parts]), MOST_COLUMNS)]
    columns = [columns_of(part, features) for part in parts]
    for part, own in zip(parts, columns, strict=True):
        part.design_effect = float(fit.sample.design_effects(own, fit.errors).mean())
    fit.add(parts, columns)


def admit(fit: Evidence, parts: Sequence[Part], features: Sequence[Feature], least: float) -> bool:
    """Add the best of the parts, then the next given that one, as long as they gain `least`."""
    if not parts:
        return False
    columns = np.vstack([columns_of(part, features) for part in parts])
    new, effects = fit.newcomers(columns), fit.sample.design_effects(columns, fit.errors)
    scores, information = new.scores, new.information
    # A score that comes from a few surprising rows varies more than the model says it should.
    seen, expected = (
        np.stack([fit.residuals**2 / fit.sample.weights, fit.curvatures]) @ columns.T**2
    )
    ends = np.cumsum([part.width for part in parts])
    spans = {part: slice(end - part.width, end) for part, end in zip(parts, ends, strict=True)}

    def judge(part: Part) -> float:
        span = spans[part]
        part.design_effect = float(effects[span].mean())
        sizes, vectors = np.linalg.eigh(information[span, span])
        squares = (scores[span] @ vectors) ** 2 / part.design_effect
        squares /= max(1.0, seen[span].sum() / (expected[span].sum() or 1.0))
        part.variance, gained = best_variance(squares, sizes.clip(0))
        return gained

    gains, taken = {part: judge(part) for part in parts}, []
    for part in sorted(parts, key=lambda part: -gains[part]):
        if gains[part] >= least and judge(part) >= least:
            span = spans[part]
            own = information[span, span] + np.eye(part.width) / part.variance
            shares = np.linalg.solve(own, information[span]).T
            scores = scores - shares @ scores[span]
            information = information - shares @ information[span]
            taken.append(part)
    if taken:
        fit.add(taken, [columns[spans[part]] for part in taken])
    return bool(taken)


class PairFinder:
    """Two matrix products score all pairs roughly, as if their columns were orthogonal."""

    def __init__(self, features: Sequence[Feature], among: Sequence[int]) -> None:
        self.features, self.among = features, among
        values = [
            features[at].shapes[:, :ROUGH_SHAPES].T.astype(np.float32).take(features[at].nodes, 1)
            for at in among
        ]
        self.starts = np.cumsum([0, *map(len, values[:-1])])
        self.values = np.vstack(values)
        self.open = ~np.tri(len(among), dtype=bool)
        self.least = CHANCE * np.log(self.open.sum()) + WORTHWHILE

    def grow(self, fit: Evidence) -> bool:
        squared_scores = ((self.values * fit.residuals) @ self.values.T).astype(float) ** 2
        scaled = self.values**2 * np.sqrt(fit.curvatures)
        gains = gain(squared_scores, scaled @ scaled.T, VARIANCES[3::3, None, None])
        for side in (1, 2):
            gains = np.add.reduceat(gains, self.starts, axis=side)
        rough = np.where(self.open, gains.max(axis=0), -np.inf)
        best = np.argsort(-rough, axis=None, kind="stable")[:PAIRS_TRIED].tolist()
        places = [divmod(at, len(rough)) for at in best if rough.flat[at] > HOPELESS * self.least]
        parts = [pair_part(self.features, (self.among[i], self.among[j])) for i, j in places]
        grown = admit(fit, parts, self.features, self.least)
        for place, part in zip(places, parts, strict=True):
            self.open[place] = part not in fit.parts
        return grown
