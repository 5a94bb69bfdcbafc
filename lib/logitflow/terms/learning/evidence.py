"""A logistic model whose columns come in blocks, each with the prior variance that the data favour.

The evidence is the likelihood averaged over the prior, by Laplace's approximation. It weighs fit
against complexity without holding rows out (MacKay, Bayesian Interpolation, 1992).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from scipy.linalg import lapack

from logitflow.core.arrays import Array
from logitflow.core.sigmoid import sigmoid
from logitflow.runtime import tick
from logitflow.terms.learning.sample import Sample

PULL = 0.5  # a block's variance leans on its kind's, as if by so many coefficients
UPDATES = 2  # of the variances for each Hessian, which costs more
LEAST_VARIANCE, MOST_VARIANCE = 1e-10, 100.0  # the second keeps separable rows from certainty
IDLE = 0.02  # degrees of freedom, below which a block is dropped
JITTER = 1e-5  # of the Hessian's diagonal: above the rounding of single precision


class Kind(IntEnum):
    LINE = 0
    LEVELS = 1
    CURVE = 2
    DETAIL = 3
    PAIR = 4
    BOX = 5


@dataclass(eq=False)
class Part:
    """A block of columns that share a variance."""

    kind: Kind
    features: tuple[int, ...]
    recipe: Any  # what makes its columns for other rows
    width: int
    variance: float = 0.1
    design_effect: float = 1.0
    freedom: float = 0.0  # the degrees of freedom that it takes


@dataclass(eq=False)
class Crowd:
    """A category with too many levels for the Hessian. Its effects are fitted in turn with it."""

    nodes: Array
    effects: Array
    variance: float = 0.1
    design_effect: float = 1.0
    gain: float = 0.0


class Evidence:
    """`X` is columns x rows, in single precision: it only chooses the map, and proves nothing."""

    def __init__(self, sample: Sample, crowds: Sequence[Crowd] = ()) -> None:
        self.sample, self.crowds = sample, crowds
        self.parts: list[Part] = []
        self.X = np.ones((1, len(sample)), np.float32)
        share = np.average(sample.positive, weights=sample.weights).clip(1e-12, 1 - 1e-12)
        self.beta = np.array([np.log(share / (1 - share))])
        self.whitener = np.ones((1, 1))  # L⁻¹, where LLᵀ is the penalised Hessian
        self._move(np.full(len(sample), self.beta[0]))
        self._null_loss = self.loss
        self.errors = sample.positive - share  # from which design effects are judged

    def _move(self, scores: Array) -> None:
        sample, probability = self.sample, sigmoid(scores)
        self.scores = scores
        self.residuals = (sample.weights * (sample.positive - probability)).astype(np.float32)
        curvatures = sample.weights * np.fmax(probability * (1 - probability), 1e-10)
        self.curvatures = curvatures.astype(np.float32)
        missed = np.where(sample.positive, 1 - probability, probability)
        self.loss = float(-sample.weights @ np.log1p(-missed.clip(max=1 - 1e-15)))

    def _each_column(self, values: Sequence[float] | Array) -> Array:
        return np.repeat(values, [part.width for part in self.parts])

    @property
    def precisions(self) -> Array:
        return np.r_[1e-6, 1 / self._each_column([part.variance for part in self.parts])]

    def add(self, parts: Sequence[Part], columns: Array) -> None:
        self.parts += parts
        self.X = np.vstack([self.X, columns], dtype=np.float32)
        self.beta = np.r_[self.beta, np.zeros(len(columns))]

    def refit(self, steps: int) -> None:
        """Newton's steps for the coefficients, with Fellner and Schall's for the variances."""
        for _ in range(steps):
            tick()
            for crowd in self.crowds:
                self._refit_crowd(crowd)
            self._drop_idle()
            self.roots = np.sqrt(self.curvatures)
            self.scaled = self.X * self.roots
            hessian = (self.scaled @ self.scaled.T).astype(float)
            hessian[np.diag_indices_from(hessian)] *= 1 + JITTER
            target = hessian @ self.beta + self.X @ self.residuals
            for _ in range(UPDATES if self.parts else 0):
                self._update_variances(self._solve(hessian, target))
            self._step_to(self._solve(hessian, target))

    def _solve(self, hessian: Array, target: Array) -> Array:
        penalised = hessian.copy()
        penalised[np.diag_indices_from(hessian)] += self.precisions
        factor, failed = lapack.dpotrf(penalised.T, lower=True, overwrite_a=True)
        if failed:  # rounding has outgrown the jitter
            hessian[np.diag_indices_from(hessian)] *= 1 + 100 * JITTER
            return self._solve(hessian, target)
        self.whitener = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        return self.whitener @ target @ self.whitener

    def _update_variances(self, beta: Array) -> None:
        """A block's variance is its sum of squares over its degrees of freedom."""
        owners = self._each_column(np.arange(len(self.parts)))
        spreads = np.einsum("ij,ij->j", self.whitener, self.whitener)
        freedoms = np.bincount(owners, (1 - spreads * self.precisions)[1:]).clip(1e-12)
        squares = np.bincount(owners, beta[1:] ** 2) / [part.design_effect for part in self.parts]
        kinds = np.array([part.kind for part in self.parts])
        usual = np.bincount(kinds, squares)[kinds] / np.bincount(kinds, freedoms)[kinds]
        pull = np.array([PULL] * 5 + [4.0])[kinds]
        usual = usual * np.where(kinds == Kind.BOX, 1.0, 1)
        variances = (squares + pull * usual) / (freedoms + pull)
        for part, variance, freedom in zip(
            self.parts, variances.clip(LEAST_VARIANCE, MOST_VARIANCE), freedoms, strict=True
        ):
            part.variance, part.freedom = float(variance), float(freedom)

    def _step_to(self, beta: Array) -> None:
        precisions, scores, step = self.precisions, self.scores, beta - self.beta
        before = self.loss + precisions @ self.beta**2 / 2
        change = step.astype(np.float32) @ self.X
        for length in 0.5 ** np.arange(20):
            self._move(scores + length * change)
            beta = self.beta + length * step
            if self.loss + precisions @ beta**2 / 2 <= before:
                break
        self.beta = beta

    def _drop_idle(self) -> None:
        kept = [not 0 < part.freedom < IDLE for part in self.parts]
        if not all(kept):
            columns = np.r_[True, self._each_column(kept)]
            self._move(self.scores - self.beta[~columns].astype(np.float32) @ self.X[~columns])
            self.X, self.beta = self.X[columns], self.beta[columns]
            self.parts = [part for part, keep in zip(self.parts, kept, strict=True) if keep]

    def _refit_crowd(self, crowd: Crowd) -> None:
        size = len(crowd.effects)
        information = np.bincount(crowd.nodes, self.curvatures, size)
        target = np.bincount(crowd.nodes, self.residuals, size) + information * crowd.effects
        variances = np.geomspace(1e-4, 10, 26)[:, None]
        gains = gain(target**2 / crowd.design_effect, information, variances).sum(axis=1)
        crowd.variance, crowd.gain = float(variances[gains.argmax(), 0]), float(gains.max())
        step = (target / (information + 1 / crowd.variance) - crowd.effects).clip(-1, 1)
        crowd.effects = crowd.effects + step
        self._move(self.scores + step[crowd.nodes])

    def over_base_rate(self) -> float:
        """The log of the evidence for this model over that for the intercept alone."""
        precisions, effects = self.precisions[1:], [part.design_effect for part in self.parts]
        complexity = -np.log(self.whitener.diagonal()[1:]).sum() - np.log(precisions).sum() / 2
        fit = self._null_loss - self.loss - precisions @ self.beta[1:] ** 2 / 2
        return float(fit / (np.median(effects) if effects else 1.0) - complexity)

    def unexplained(self, columns: Array) -> tuple[Array, Array]:
        """The score and the information of new columns, given all that are in the model."""
        scaled = columns * self.roots
        shared = self.whitener.astype(np.float32) @ (self.scaled @ scaled.T)
        slope = self.whitener @ (self.X @ self.residuals - self.precisions * self.beta)
        information = (scaled @ scaled.T).astype(float)
        information[np.diag_indices_from(information)] *= 1 + JITTER
        shared = shared.astype(float)
        return columns @ self.residuals - slope @ shared, information - shared.T @ shared


def gain(squared_scores: Array, information: Array, variance: Array | float) -> Array:
    """The rise in log evidence from a column whose coefficient has this prior variance."""
    spread = variance * information
    return (squared_scores * variance / (1 + spread) - np.log1p(spread)) / 2
