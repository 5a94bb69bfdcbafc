"""Which columns add nothing to the ones before them."""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from logitflow.core.arrays import EPSILON, Array
from logitflow.core.gram import gram_root, triangle
from logitflow.core.objective import Objective, variance
from logitflow.runtime import tick

# A column is redundant if earlier ones reproduce it as exactly as 15 saved digits allow; roughly so
# if to 11 digits of its spread, since no fit of so fine a difference can be proved.
OF_LENGTH, OF_SPREAD = 3e-15, 1e-11
# If those columns are this close to dependent themselves, as the powers of a timestamp are, then
# what sets the column apart may just have been rounded away.
BARELY_INDEPENDENT = 3e-8
UNEVEN = (0.7, 1.2)  # any range around 1 will do
INVOLVED = 1e-3  # a smaller share in reproducing a column is noise
SIGNIFICANT = 5.0**2  # standard deviations, squared: noise gets there once in a million
PANEL = 256  # columns examined at once, where there are more of them than rows


class Dependencies:
    """Of the columns, over the `included` rows. Of two twins, the later is redundant."""

    def __init__(self, objective: Objective, included: Array) -> None:
        at = np.flatnonzero(included)
        # Uneven row weights leave the rank alone, and stop the rounding of equal values piling up.
        uneven = np.random.default_rng(0).uniform(*UNEVEN, len(at)) / len(at) ** 0.5
        root = gram_root(objective.design, uneven * objective.signs[at], at)
        self._lengths = np.hypot.reduce(root, axis=0, initial=0.0)  # squares might underflow
        self._scale = np.where(self._lengths > 0, self._lengths, 1.0)
        columns = root / self._scale
        centred = columns - np.outer(columns[:, 0], columns[:, 0] @ columns)
        rounding = max(OF_LENGTH, EPSILON * len(at) ** 0.5 / 4)  # the data's, or the QR's own
        noise = (OF_SPREAD * np.linalg.norm(centred, axis=0)).clip(rounding)
        self.independent = _independent(columns, noise, min(len(at), len(root)))  # positions in θ
        self.redundant = np.setdiff1d(np.arange(len(noise)), self.independent)

        rank = len(self.independent)
        whole = triangle(columns[:, np.r_[self.independent, self.redundant]])
        upper, errors = whole[:rank], np.linalg.norm(whole[rank:, rank:], axis=0)
        self._shares = solve_triangular(upper[:, :rank], upper[:, rank:])
        self.rough = errors > rounding * (1 + np.abs(self._shares).sum(axis=0))  # of the redundant
        involved = np.abs(self._shares) > INVOLVED
        fragile = np.abs(upper.diagonal()) < BARELY_INDEPENDENT
        self.in_doubt = rank < len(at) and bool(
            ((involved.sum(axis=0) > 1) & involved[fragile].any(axis=0)).any()
        )

    def null_space(self) -> tuple[Array, Array]:
        """For each redundant term, a change of θ that changes no score, as a column; and the size
        of the terms that cancel in it."""
        null = np.zeros((len(self._scale), len(self.redundant)))
        null[self.independent] = -self._shares
        null[self.redundant, np.arange(len(self.redundant))] = 1.0
        null /= self._scale[:, None]
        return null, self._lengths @ np.abs(null)

    def telling(self, objective: Objective, theta: Array) -> Array:
        """The roughly redundant columns whose difference from the others is no noise, since it
        predicts the errors of θ, the fit without them (a score test). Two timestamps may be so."""
        if not self.rough.any():
            return np.empty(0, int)
        margins, design = objective.evaluate(theta).margins, objective.design
        errors = objective.residuals(margins)
        spreads = objective.weighted(variance(margins))
        rests = (design.times(null, precise=True) for null in self.null_space()[0].T[self.rough])
        beyond_chance = [
            errors.dot(rest) ** 2 > SIGNIFICANT * spreads.dot(rest**2) for rest in rests
        ]
        return self.redundant[self.rough][beyond_chance]


def _independent(columns: Array, noise: Array, most: int) -> Array:
    """Put each column's noise in a row of its own, and factor. A column of R⁻¹ then holds the
    combination that reproduces a column best, over its error; so times the noise it is nearly 1
    where that error is all noise, and nearly 0 elsewhere."""
    kept, width = np.empty(0, int), max(most, PANEL)
    for first in range(0, len(noise), width):
        tick()
        tried = np.r_[kept, first : min(first + width, len(noise))]
        inverse = lapack.dtrtri(triangle(columns[:, tried], np.diag(noise[tried])))[0]
        of_noise = np.square(noise[tried, None] * inverse).sum(axis=0)
        kept = tried[of_noise < 0.5][:most]
        if len(kept) == most:
            break
    return kept
