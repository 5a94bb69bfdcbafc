"""Which boxes to keep, and how hard to shrink each.

Boxes are picked from millions by how well they fit, so the evidence would flatter them. Instead
they enter along a lasso path, like a slow boosting, and rows set aside say where to stop. Then the
path is followed that far on all rows.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from logitflow.core.arrays import Array
from logitflow.runtime import tick
from logitflow.terms.boxes import Box
from logitflow.terms.learning.boxes import FLOOR, BoxFinder, Path
from logitflow.terms.learning.evidence import Evidence
from logitflow.terms.learning.features import Feature

FOLDS = 4  # a path sets aside one row or group in so many
ENOUGH_ASIDE = 2_000  # rows; once so many have been set aside, no more paths are followed
# A box enters when its score is so many standard errors from 0. The first is rarely met by chance.
THRESHOLDS = 3.0 * 0.72 ** np.arange(8)
RIDGE = 1.0  # beside the lasso, so that boxes that are much alike share an effect
STEPS = 60  # of the lasso's solver for each threshold, from the last one's solution
SURE = 2.0  # standard errors by which boxes must help the rows set aside


def _lasso(hessian: Array, target: Array, prices: Array, start: Array) -> Array:
    """Roughly minimise ½ xᵀHx − tᵀx + Σ price |x|, by FISTA (Beck and Teboulle, 2009)."""
    units = np.sqrt(hessian.diagonal())
    scaled = (hessian / units / units[:, None]).astype(np.float32)
    probe = np.cos(np.arange(len(units), dtype=np.float32))
    for _ in range(10):  # the power method: a step must be shorter than 1 / the largest eigenvalue
        probe = scaled @ (probe / np.linalg.norm(probe))
    step = 0.8 / float(np.linalg.norm(probe))
    pull, reach = ((each * step / units).astype(np.float32) for each in (target, prices))
    keep = np.eye(len(units), dtype=np.float32) - step * scaled
    ahead = last = (start * units).astype(np.float32)
    for count in range(STEPS):
        moved = keep @ ahead + pull
        moved -= np.minimum(np.maximum(moved, -reach), reach)
        ahead, last = moved + count / (count + 3) * (moved - last), moved
    return last / units


class _Path:
    """The boxes of the rows that are not `aside`, beside the smooth terms fitted to the same."""

    def __init__(self, smooth: Evidence, aside: Array, finder: BoxFinder) -> None:
        self.aside, self.finder = aside, finder
        self.fit = fit = copy(smooth)
        fit.crowds = [copy(crowd) for crowd in smooth.crowds]
        fit.sample = replace(smooth.sample, weights=smooth.sample.weights * ~aside)
        fit.move(fit.scores)
        fit.refit(2, updates=0)
        self.paths: list[Path] = []
        self.effects = self.variances = np.zeros(0)

    def advance(self, threshold: float) -> None:
        """One proximal Newton step, on the boxes so far and some new ones."""
        tick()
        fit = self.fit
        paths = self.paths + self.finder.propose(fit, self.paths)
        if not paths:
            return
        effects = np.r_[self.effects, np.zeros(len(paths) - len(self.paths))]
        columns = self.finder.rows(paths).astype(np.float32)
        new = fit.newcomers(columns)
        inside = columns @ fit.curvatures
        alone = inside * (1 - inside / fit.curvatures.sum())
        # Priced by what the smooth terms leave of it alone, a box that mimics them would be free.
        information = (alone + new.information.diagonal()).clip(0) / 2 + FLOOR
        prices = threshold * np.sqrt(information * fit.sample.design_effects(columns, fit.errors))
        ridges = np.diag(RIDGE + 1e-4 * inside)  # also above the rounding of single precision
        target = new.scores + new.information @ effects
        step = _lasso(new.information + ridges, target, prices, effects) - effects

        def penalty(length: float) -> float:
            sizes = np.abs(effects + length * step)
            return float(sizes @ (prices + RIDGE * sizes / 2))

        change = step.astype(np.float32) @ columns
        effects = effects + fit.step(new.step_given(step), change, penalty) * step
        kept = np.flatnonzero(effects)
        self.paths, self.effects = [paths[at] for at in kept], effects[kept]
        # With these variances, a ridge penalty has the same optimum as this one.
        self.variances = 1 / (prices[kept] / np.abs(self.effects) + RIDGE)
        if len(kept):
            fit.refit(1, updates=0)


def _losses(smooth: Evidence, paths: Sequence[_Path]) -> Array:
    """Of each row under the path that set it aside."""
    sample = smooth.sample
    scores = sum(path.fit.scores * path.aside for path in paths)
    return sample.weights * np.logaddexp(0, np.where(sample.positive, -scores, scores))


def _how_far(smooth: Evidence, finder: BoxFinder) -> int:
    """How many of the thresholds help the rows set aside. 0 unless boxes surely do."""
    sample = smooth.sample
    folds = sample.units % FOLDS
    tried = range(min(FOLDS, -(-ENOUGH_ASIDE * FOLDS // len(sample))))
    if any(len(np.unique(sample.positive[folds != fold])) < 2 for fold in tried):
        return 0
    paths = [_Path(smooth, folds == fold, finder) for fold in tried]
    without, most, best = _losses(smooth, paths), 0.0, 0
    for number, threshold in enumerate(THRESHOLDS, 1):
        for path in paths:
            path.advance(threshold)
        gains = np.bincount(sample.units, without - _losses(smooth, paths))
        if gains.sum() > most:
            most = gains.sum()
            best = number if most > SURE * np.linalg.norm(gains) else best
        elif number > 1 or gains.sum() < 0:  # at the first, it may be that no box has entered
            break
    return best


def find_boxes(smooth: Evidence, features: Sequence[Feature]) -> list[Box]:
    """The further the path goes, the more boxes take over: `smooth`'s variances fall with it."""
    finder = BoxFinder(features, smooth.sample)
    if not (thresholds := THRESHOLDS[: _how_far(smooth, finder)].tolist()):
        return []
    for part in smooth.parts:
        part.variance *= (thresholds[-1] / thresholds[0]) ** 2
    whole = _Path(smooth, np.zeros(len(smooth.sample), bool), finder)
    for threshold in [*thresholds, thresholds[-1]]:  # one step does not reach the optimum
        whole.advance(threshold)
    found = zip(whole.paths, np.sqrt(whole.variances).tolist(), strict=True)
    return [Box(finder.described(path), scale) for path, scale in found]
