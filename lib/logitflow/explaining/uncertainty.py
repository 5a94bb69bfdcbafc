"""How sure a penalised fit is of its effects.

With the penalty taken as a prior, θ has the covariance H⁻¹, where H = XᵀWX + λI. Rows in groups,
or with sampling weights, say less than H supposes. For them it is the sandwich
H⁻¹ (Σ s sᵀ + λI) H⁻¹, with a gradient s for each group or observation.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import linalg, sparse

from logitflow.core.arrays import Array
from logitflow.core.gram import gram
from logitflow.core.objective import Objective, Rows
from logitflow.core.sampling import evenly_drawn
from logitflow.data.observations import Observations
from logitflow.inference.robust import group_sums
from logitflow.runtime import single_threaded_blas

MOST_JOINT = 2_000  # columns whose covariance is found together; the widest effects go without
MOST_ROWS = 100_000  # of more, a sample stands in for H


def _sampled(curvature: Rows) -> Rows:
    weights = curvature.weights
    if len(weights) <= MOST_ROWS:
        return curvature
    at, times = np.unique(evenly_drawn(weights, MOST_ROWS), return_counts=True)
    return Rows(at, times * (weights.sum() / MOST_ROWS))


def _scatter(objective: Objective, rows: Observations, margins: Array) -> Array:
    """Σ s sᵀ."""
    design = objective.design
    errors = objective.residuals(margins)
    if rows.group is None:
        counts = 1 if rows.count is None else np.maximum(rows.count, 1)
        return gram(design, errors / np.sqrt(counts, dtype=float))
    return np.asarray(sum(each.T @ each for each in group_sums(design, errors, rows.group)))


class Uncertainty:
    @single_threaded_blas
    def __init__(
        self, objective: Objective, rows: Observations, theta: Array, effects: Sequence[Array]
    ) -> None:
        """`effects` are the positions in θ of each effect."""
        margins = objective.evaluate(theta).margins
        curvature = objective.hessian_rows(margins)
        narrowest = sorted(effects, key=len)
        fitting = np.searchsorted(np.cumsum([len(each) for each in narrowest]), MOST_JOINT)
        self._joint = np.sort(np.concatenate([[0], *narrowest[:fitting]])).astype(int)
        self._alone = np.zeros(len(theta))  # each column's variance if all others were known
        if fitting < len(effects):
            self._alone = 1 / (objective.design.magnitudes(curvature.weights, 2) + objective.lam)
            objective = replace(objective, design=objective.design.with_columns(self._joint))
        prior = np.diag(objective.penalty(np.ones(len(self._joint))))
        self._covariance = linalg.pinvh(objective.loss_hessian(_sampled(curvature)) + prior)
        if rows.needs_robust_errors:
            filling = _scatter(objective, rows, margins) + prior
            self._covariance = self._covariance @ filling @ self._covariance

    @single_threaded_blas
    def std_errors(self, positions: Array, basis: sparse.csr_array, means: Array) -> Array:
        """Of (basis − means) θ[positions], for each row of the basis."""
        if np.isin(positions, self._joint).all():
            at = np.searchsorted(self._joint, positions)
            centred = basis.toarray() - means
            variances = (centred @ self._covariance[np.ix_(at, at)] * centred).sum(axis=1)
        else:
            alone = self._alone[positions]
            variances = basis.power(2) @ alone - 2 * (basis @ (means * alone)) + means**2 @ alone
        return np.sqrt(np.maximum(variances, 0.0))
