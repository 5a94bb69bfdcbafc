"""A logistic model whose columns come in parts, each with the prior variance that the data favour.

The evidence is the likelihood averaged over the prior, by Laplace's approximation. It weighs fit
against complexity without holding rows out (MacKay, Bayesian Interpolation, 1992).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.linalg import lapack

from logitflow.core.arrays import Array
from logitflow.core.intercept import intercept_beside
from logitflow.core.sigmoid import sigmoid
from logitflow.runtime import tick
from logitflow.terms.learning.sample import Sample

PULL = 2.5  # a part's variance leans on its kind's, as if by so many coefficients
UPDATES = 2  # of the variances for each Hessian, which costs more
LEAST_VARIANCE, MOST_VARIANCE = 1e-10, 100.0  # the second keeps separable rows from certainty
VARIANCES = np.geomspace(1e-4, 10, 16)  # tried where a variance is found by search
WORTHWHILE = 1.0  # a gain in log evidence: the data are e times as likely with it as without
IDLE = 0.02  # degrees of freedom, below which a part is dropped
JITTER = 1e-5  # of the Hessian's diagonal: above the rounding of single precision


class Kind(IntEnum):
    LINE = 0
    LEVELS = 1
    CURVE = 2
    DETAIL = 3
    PAIR = 4


@dataclass(eq=False)
class Part:
    """Some columns that share a variance."""

    kind: Kind
    features: tuple[int, ...]
    tables: Sequence[Array]  # nodes x shapes, for each feature; the columns are their products
    variance: float = 0.1
    design_effect: float = 1.0
    freedom: float = np.inf  # the degrees of freedom that it takes, once known

    def __post_init__(self) -> None:
        self.width = int(np.prod([table.shape[1] for table in self.tables]))


@dataclass(eq=False)
class Crowd:
    """A category with too many levels for the Hessian. Its effects are fitted in turn with it."""

    nodes: Array
    effects: Array
    design_effect: float
    variance: float = 0.0
    gain: float = 0.0  # in log evidence


@dataclass(frozen=True)
class Newcomers:
    """What columns that are not in the model could add to it."""

    scores: Array
    information: Array
    # Newton's step for the model's coefficients, if the newcomers' take the given one.
    step_given: Callable[[Array], Array]


def gain(squared_scores: Array, information: Array, variance: Array | float) -> Array:
    """The rise in log evidence from a column whose coefficient has this prior variance."""
    spread = variance * information
    return (squared_scores * variance / (1 + spread) - np.log1p(spread)) / 2


def best_variance(squared_scores: Array, information: Array) -> tuple[float, float]:
    """For orthogonal columns that share one, and their gain with it."""
    gains = gain(squared_scores, information, VARIANCES[:, None]).sum(axis=1)
    return float(VARIANCES[gains.argmax()]), float(gains.max())


def _gram(scaled: Array) -> Array:
    gram = (scaled @ scaled.T).astype(float)
    gram.flat[:: len(gram) + 1] *= 1 + JITTER
    return gram


class Evidence:
    """`X` is columns x rows, in single precision: it only chooses the map, and proves nothing."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.parts: list[Part] = []
        self.crowds: list[Crowd] = []
        self.X = np.ones((1, len(sample)), np.float32)
        share = np.average(sample.positive, weights=sample.weights).clip(1e-12, 1 - 1e-12)
        self.beta = np.array([np.log(share / (1 - share))])
        offset = np.zeros(len(sample))
        if sample.offset is not None:
            offset = sample.offset
            self.beta[0] = intercept_beside(offset, share, sample.weights)
            share = sigmoid(self.beta[0] + offset)
        self.move(self.beta[0] + offset)
        self._null_loss = self.loss
        self.errors = sample.positive - share  # from which design effects are judged

    def move(self, scores: Array) -> None:
        sample, probability = self.sample, sigmoid(scores)
        errors = sample.positive - probability
        self.scores, self.residuals = scores, (sample.weights * errors).astype(np.float32)
        curvatures = sample.weights * np.fmax(probability * (1 - probability), 1e-10)
        self.curvatures = curvatures.astype(np.float32)
        self.loss = float(-sample.weights @ np.log1p(-np.abs(errors).clip(max=1 - 1e-15)))

    def _each_column(self, values: Sequence[float] | Array) -> Array:
        return np.repeat(values, [part.width for part in self.parts])

    @property
    def precisions(self) -> Array:
        """The intercept's is all but 0."""
        return np.append(1e-6, 1 / self._each_column([part.variance for part in self.parts]))

    def add(self, parts: Sequence[Part], columns: Sequence[Array]) -> None:
        """`refit` must follow."""
        self.parts = [*self.parts, *parts]
        self.X = np.vstack([self.X, *columns], dtype=np.float32)
        self.beta = np.r_[self.beta, np.zeros(len(self.X) - len(self.beta))]

    def refit(self, steps: int, updates: int = UPDATES) -> None:
        """Newton's steps for the coefficients, with Fellner and Schall's for the variances."""
        for _ in range(steps):
            tick()
            for crowd in self.crowds:
                self._refit_crowd(crowd)
            if updates:
                self._drop_idle()
            self._roots = np.sqrt(self.curvatures)
            self._scaled = self.X * self._roots
            hessian = _gram(self._scaled)
            target = hessian @ self.beta + self.X @ self.residuals
            for _ in range(updates if self.parts else 0):
                self._update_variances(self._solve(hessian, target))
            self.step(self._solve(hessian, target) - self.beta)

    def review_groups(self, by: "Evidence") -> None:
        """Against the base rate, a group's rows look alike for all that their columns explain, and
        a strong effect would pass for chance. So judge them again by what a fit leaves."""
        sample, spare = self.sample, self.sample.groups - len(by.X)
        if spare <= 0 or not self.parts:
            return
        effects = sample.design_effects(self.X[1:], by.residuals / sample.weights)
        effects *= sample.groups / spare  # each column absorbs one group's luck
        ends = np.cumsum([part.width for part in self.parts])
        for part, own in zip(self.parts, np.split(effects, ends[:-1]), strict=True):
            part.design_effect = min(part.design_effect, float(own.mean()))

    def _solve(self, hessian: Array, target: Array) -> Array:
        """Keeps L⁻¹, where LLᵀ is the penalised Hessian."""
        for jitter in (0, 1e-3, 1):  # the later ones, should rounding outgrow the usual
            penalised = hessian + np.diag(self.precisions + jitter * hessian.diagonal())
            factor, failed = lapack.dpotrf(penalised.T, lower=True, overwrite_a=True)
            if not failed:
                break
        self._whitener = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        return self._whitener @ target @ self._whitener

    def _update_variances(self, beta: Array) -> None:
        """A part's variance is its sum of squares over its degrees of freedom."""
        owners = self._each_column(np.arange(len(self.parts)))
        spreads = np.einsum("ij,ij->j", self._whitener, self._whitener)
        freedoms = np.bincount(owners, (1 - spreads * self.precisions)[1:]).clip(1e-12)
        squares = np.bincount(owners, beta[1:] ** 2) / [part.design_effect for part in self.parts]
        kinds = np.array([part.kind for part in self.parts])
        usual = np.bincount(kinds, squares)[kinds] / np.bincount(kinds, freedoms)[kinds]
        variances = ((squares + PULL * usual) / (freedoms + PULL)).clip(
            LEAST_VARIANCE, MOST_VARIANCE
        )
        for part, variance, freedom in zip(self.parts, variances, freedoms, strict=True):
            part.variance, part.freedom = float(variance), float(freedom)

    def step(
        self,
        step: Array,
        beside: Array | float = 0.0,
        penalty: Callable[[float], float] = lambda _: 0.0,
    ) -> float:
        """Halve the step until the cost falls, and return its length. With it the scores change by
        `beside`, at a `penalty` for each length."""
        precisions, scores, beta = self.precisions, self.scores, self.beta
        before = self.loss + precisions @ beta**2 / 2 + penalty(0.0)
        change = step.astype(np.float32) @ self.X + beside
        for length in 0.5 ** np.arange(12):
            self.move(scores + length * change)
            self.beta = beta + length * step
            if self.loss + precisions @ self.beta**2 / 2 + penalty(length) <= before * (1 + JITTER):
                break
        return float(length)

    def _drop_idle(self) -> None:
        kept = [part.freedom >= IDLE for part in self.parts]
        if not all(kept):
            columns = np.r_[True, self._each_column(kept)]
            self.move(self.scores - self.beta[~columns].astype(np.float32) @ self.X[~columns])
            self.X, self.beta = self.X[columns], self.beta[columns]
            self.parts = [part for part, keep in zip(self.parts, kept, strict=True) if keep]

    def _refit_crowd(self, crowd: Crowd) -> None:
        information = np.bincount(crowd.nodes, self.curvatures, len(crowd.effects))
        target = np.bincount(crowd.nodes, self.residuals, len(crowd.effects))
        target += information * crowd.effects
        crowd.variance, crowd.gain = best_variance(target**2 / crowd.design_effect, information)
        step = (target / (information + 1 / crowd.variance) - crowd.effects).clip(-1, 1)
        crowd.effects = crowd.effects + step
        self.move(self.scores + step[crowd.nodes])

    def over_base_rate(self) -> float:
        """The log of the evidence for the parts, over that for the intercept alone."""
        if not self.parts:
            return 0.0
        precisions = self.precisions[1:]
        complexity = -np.log(self._whitener.diagonal()[1:] * np.sqrt(precisions)).sum()
        fit = self._null_loss - self.loss - precisions @ self.beta[1:] ** 2 / 2
        return float(fit / np.median([part.design_effect for part in self.parts]) - complexity)

    def newcomers(self, columns: Array) -> Newcomers:
        scaled, whitener = columns * self._roots, self._whitener
        shared = whitener @ (self._scaled @ scaled.T)
        slope = whitener @ (self.X @ self.residuals - self.precisions * self.beta)
        return Newcomers(
            columns @ self.residuals - slope @ shared,
            _gram(scaled) - shared.T @ shared,
            lambda step: (slope - shared @ step) @ whitener,
        )
