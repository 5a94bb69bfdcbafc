"""Finding boxes that the residuals favour, a condition at a time, from histograms."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from logitflow.core.arrays import Array
from logitflow.terms.axes import Knots, Levels
from logitflow.terms.boxes import Above, Among, Condition, Empty
from logitflow.terms.learning.evidence import Evidence
from logitflow.terms.learning.features import Feature, place_knots
from logitflow.terms.learning.sample import SEED, Sample

MOST_CONDITIONS = 4  # in a box: more predict a little better, but cannot be taken in at a glance
BINS = 64  # of a number; a box is for sharp edges, so it has more than a curve has knots
FLOOR = 0.3  # added to a box's information, so that a few surprising rows do not make one
PROPOSED = 150  # boxes at a time
# The boxes that are split: at random, whose halves alone may show nothing; the model's own, whole
# and less a condition; and then, so many times over, the best halves just found.
RANDOM_PARENTS, KNOWN_PARENTS, BEST_PARENTS, GENERATIONS = 30, 60, 30, 2

Path = tuple[int, ...]  # a box, as its sides: 2k for the k-th condition, 2k + 1 for its opposite


def _conditions(feature: Feature, sample: Sample) -> tuple[list[Condition], Array, Array]:
    """All on one column; conditions x bins, true where one holds; and each row's bin."""
    name, axis = feature.name, feature.axis
    if isinstance(axis, Levels):
        chosen = range(
            len(axis.levels) == 2, len(axis.levels)
        )  # of two, one is the other's opposite
        levels = [Levels(name, [axis.levels[at]], axis.keep_case) for at in chosen]
        holds = np.eye(axis.size, dtype=bool)[chosen]
        return [Among(level, True) for level in levels], holds, feature.nodes
    axis = Knots(name, place_knots(name, sample, BINS).tolist())
    conditions: list[Condition] = [Above(name, cut, True) for cut in axis.cuts.tolist()]
    is_gap = np.arange(axis.size) == axis.size - 1
    holds = ~np.tri(len(conditions), axis.size, dtype=bool) & ~is_gap
    if feature.mass[-1]:
        conditions, holds = [*conditions, Empty(name, True)], np.vstack([holds, is_gap])
    return conditions, holds, axis.nodes(sample.inputs)


class BoxFinder:
    def __init__(self, features: Sequence[Feature], sample: Sample) -> None:
        conditions, holds, bins = zip(
            *(_conditions(each, sample) for each in features), strict=True
        )
        self.conditions = [condition for each in conditions for condition in each]
        self.bounds = np.cumsum([0, *map(len, conditions)])  # of each column's conditions
        self.holds = [each.astype(np.float32) for each in holds]
        rows = np.vstack([each.take(at, axis=1) for each, at in zip(holds, bins, strict=True)])
        self.sides = np.stack([rows, ~rows], axis=1).reshape(-1, len(sample))
        self.firsts = np.cumsum([0, *(each.shape[1] for each in holds)])  # of each column's bins
        places = (np.stack(bins, axis=1) + self.firsts[:-1]).ravel()
        self.binning = sparse.csc_array(
            (np.ones(len(places), np.float32), places, np.arange(len(sample) + 1) * len(bins)),
            (self.firsts[-1], len(sample)),
        )
        self.random = np.random.default_rng(SEED)

    def rows(self, paths: Sequence[Path]) -> Array:
        """Boxes x rows, true inside."""
        inside = np.ones((len(paths), self.sides.shape[1]), bool)
        for row, path in zip(inside, paths, strict=True):
            for side in path:
                row &= self.sides[side]
        return inside

    def described(self, path: Path) -> list[Condition]:
        return [replace(self.conditions[side // 2], holds=side % 2 == 0) for side in path]

    def propose(self, fit: Evidence, known: Sequence[Path]) -> list[Path]:
        """New boxes, the most promising first."""
        found = self._halves(fit, [()])
        shape = (-(-RANDOM_PARENTS // len(self.holds)), len(self.holds))
        drawn = self.random.integers(2 * self.bounds[:-1], 2 * self.bounds[1:], shape)
        relatives = [path[:at] + path[at + 1 :] for path in known for at in range(len(path) + 1)]
        relatives = [path for path in dict.fromkeys(relatives) if 0 < len(path) < MOST_CONDITIONS]
        parents = [
            *((side,) for path in found for side in (path[0], path[0] ^ 1)),
            *((side,) for side in drawn.ravel().tolist()),
            *(relatives[at] for at in self.random.permutation(len(relatives))[:KNOWN_PARENTS]),
        ]
        for _ in range(GENERATIONS):
            halves = self._halves(fit, list(dict.fromkeys(parents))) if parents else {}
            found |= halves
            parents = [path for path in halves if len(path) < MOST_CONDITIONS][:BEST_PARENTS]
        return sorted(found.keys() - set(known), key=lambda path: (-found[path], path))[:PROPOSED]

    def _halves(self, fit: Evidence, parents: Sequence[Path]) -> dict[Path, float]:
        """Each parent is split on each column where a decision tree would. These are the more
        striking halves of the best splits, with their gains."""
        inside = np.ascontiguousarray(self.rows(parents).T)
        values = np.stack([fit.residuals, fit.curvatures], axis=1)[:, :, None] * inside[:, None]
        histograms = np.split(self.binning @ values.reshape(len(inside), -1), self.firsts[1:-1])
        whole = histograms[0].sum(axis=0, keepdims=True)
        met = np.vstack([holds @ each for holds, each in zip(self.holds, histograms, strict=True)])

        def strength(sums: Array) -> Array:
            scores, information = np.hsplit(sums, 2)
            return scores**2 / (information.clip(0) + FLOOR)

        meeting, failing = strength(met), strength(whole - met)
        gains = meeting + failing - strength(whole)
        columns = np.split(gains, self.bounds[1:-1])
        cuts = np.array([each.argmax(axis=0) for each in columns]) + self.bounds[:-1, None]
        best = np.take_along_axis(gains, cuts, 0).ravel()
        sides = 2 * cuts + np.take_along_axis(failing > meeting, cuts, 0)
        order = np.argsort(-best, kind="stable")[: min(PROPOSED, np.count_nonzero(best > 0))]
        return {
            self._narrowed(parents[at % len(parents)], side): gain
            for at, side, gain in zip(
                order.tolist(), sides.ravel()[order].tolist(), best[order].tolist(), strict=True
            )
        }

    def _narrowed(self, parent: Path, side: int) -> Path:
        """With one more side, and without any that this makes needless: x > 3 beside x > 5."""
        new = self.conditions[side // 2]

        def is_needless(old: int) -> bool:
            other = self.conditions[old // 2]
            alike = isinstance(new, Above) and isinstance(other, Above) and old % 2 == side % 2
            return alike and other.column == new.column and (old < side) == (side % 2 == 0)

        return tuple(sorted({side, *(old for old in parent if not is_needless(old))}))
