"""Boxes: sharp, local effects of up to three columns, grown a condition at a time."""

from collections.abc import Sequence

import numpy as np

from logitflow.core.arrays import Array
from logitflow.terms.axes import Levels
from logitflow.terms.boxes import Above, Among, Condition, Empty
from logitflow.terms.learning.evidence import Evidence, Kind, Part, gain
from logitflow.terms.learning.features import Feature

MOST_COLUMNS = 3
CUTS = 16
BEAM = 60
TRIED = 200
VARIANCE = 1.0

Path = tuple[
    int, ...
]  # a box, as its conditions' numbers: 2k for the k-th, 2k + 1 for its opposite


def _conditions(feature: Feature) -> list[tuple[Condition, Array]]:
    """Each with the nodes at which it holds."""
    axis, nodes = feature.axis, np.arange(feature.axis.size)
    if isinstance(axis, Levels):
        levels = axis.levels[1:] if len(axis.levels) == 2 else axis.levels
        return [
            (
                Among(Levels(axis.column, [level], axis.keep_case), True),
                nodes == axis.levels.index(level),
            )
            for level in levels
        ]
    cuts = axis.cuts
    chosen = np.unique(np.linspace(0, len(cuts) - 1, min(CUTS, len(cuts))).round().astype(int))
    found: list[tuple[Condition, Array]] = [
        (Above(axis.column, float(cuts[at]), True), (nodes > at) & (nodes < nodes[-1]))
        for at in chosen
    ]
    return found + [(Empty(axis.column, True), nodes == nodes[-1])] * bool(feature.mass[-1])


class BoxSearch:
    def __init__(self, features: Sequence[Feature], among: Sequence[int]) -> None:
        found = [(at, *each) for at in among for each in _conditions(features[at])]
        self.owners = np.array([at for at, _, _ in found])
        self.conditions = [condition for _, condition, _ in found]
        holds = np.array([nodes.take(features[at].nodes) for at, _, nodes in found])
        self.holds = holds.astype(np.float32)
        self.sides = np.stack([holds, ~holds], axis=1).reshape(-1, holds.shape[1])
        self.starts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        self.paths: list[Path] = []
        self.rng = np.random.default_rng(0)
        self.round = 0

    def rows(self, paths: Sequence[Path]) -> Array:
        inside = np.ones((len(paths), self.sides.shape[1]), bool)
        for row, path in zip(inside, paths, strict=True):
            for side in path:
                row &= self.sides[side]
        return inside.astype(np.float32)

    def columns_of(self, path: Path) -> tuple[int, ...]:
        return tuple(sorted({int(self.owners[side // 2]) for side in path}))

    def _children(self, fit: Evidence, parents: Sequence[Path]) -> dict[Path, float]:
        """For each parent and column, the better half of the best split, with a rough gain."""
        inside = self.rows(parents)
        sums = []
        for values in (fit.residuals, fit.curvatures):
            weighted = inside * values
            whole, left = weighted.sum(axis=1, keepdims=True), weighted @ self.holds.T
            sums.append(np.stack([left, whole - left, np.broadcast_to(whole, left.shape)]))
        each = sums[0] ** 2 / (sums[1].clip(0) + 1 / VARIANCE)
        gains = each[0] + each[1] - each[2]
        for row, parent in zip(gains, parents, strict=True):
            if len(used := self.columns_of(parent)) == MOST_COLUMNS:
                row[(self.owners[:, None] != used).all(axis=1)] = -1
        best = np.maximum.reduceat(gains, self.starts, axis=1)
        ends = [*self.starts[1:], len(self.owners)]
        found = {}
        for at in np.argsort(-best, axis=None, kind="stable")[:TRIED].tolist():
            row, column = divmod(at, best.shape[1])
            if best[row, column] > 0:
                cut = int(
                    self.starts[column] + gains[row, self.starts[column] : ends[column]].argmax()
                )
                side = 2 * cut + int(each[1, row, cut] > each[0, row, cut])
                found[tuple(sorted({*parents[row], side}))] = float(best[row, column])
        return found

    def grow(self, fit: Evidence) -> int:
        self.round += 1
        found = self._children(fit, [()])
        singles = [(int(s),) for s in self.rng.permutation(len(self.sides))[:60]]
        known = [
            sub
            for path in self.paths
            for sub in [path, *(tuple(s for s in path if s != out) for out in path)]
            if 0 < len(sub) < 4
        ]
        known = list(dict.fromkeys(known))
        known = [known[at] for at in self.rng.permutation(len(known))[:100]]
        parents = list(dict.fromkeys([*found, *((p[0] ^ 1,) for p in found), *singles, *known]))
        for _ in range(2):
            children = self._children(fit, parents)
            found |= children
            parents = [path for path in children if len(path) < 4][:BEAM]
            if not parents:
                break
        paths = sorted(found.keys() - set(self.paths), key=lambda path: (-found[path], path))[
            :TRIED
        ]
        if not paths:
            return 0
        columns = self.rows(paths)
        scores, information = fit.unexplained(columns)
        effects = fit.sample.design_effects(columns, fit.errors)
        prices = np.array([1.0 + 0.5 * len(path) * np.log(len(self.owners)) for path in paths])
        left = information.diagonal().copy()
        taken: list[int] = []
        factors = np.zeros((40, len(paths)))
        for step, factor in enumerate(factors):
            gains = gain(scores**2 / effects, left.clip(0), VARIANCE) - prices * (
                1 if not self.paths and not taken else 1.0
            )
            gains[taken] = -np.inf
            if gains[best := int(gains.argmax())] < 0:
                break
            root = np.sqrt(max(left[best], 0) + 1 / VARIANCE)
            factor[:] = (information[best] - factors[:step, best] @ factors[:step]) / root
            scores, left = scores - factor * scores[best] / root, left - factor**2
            taken.append(best)
        self.paths += [paths[at] for at in taken]
        parts = [
            Part(
                Kind.BOX,
                self.columns_of(paths[at]),
                self._described(paths[at]),
                1,
                VARIANCE,
                effects[at],
            )
            for at in taken
        ]
        fit.add(parts, columns[taken])
        return len(taken)

    def _described(self, path: Path) -> list[Condition]:
        from msgspec.structs import replace

        return [replace(self.conditions[side // 2], holds=side % 2 == 0) for side in path]
