"""Errors for rows that come in groups or have sampling weights.

A unit is a group or else an observation, and s is its part of the gradient. With G units, the
sandwich is G/(G - 1) H⁻¹ (Σ s sᵀ) H⁻¹. That is too small where few units carry the fit. The
jackknife is then (G - 1)/G Σ d dᵀ, where d = (H - H_unit)⁻¹ s is the Newton step that leaving a
unit out would cause. Unlike a full refit, that step stays finite if
the other units separate.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import chdtrc, fdtrc

from logitflow.core.arrays import BLOCK_CELLS, Array
from logitflow.core.design import Design
from logitflow.core.gram import gram_root
from logitflow.data.observations import Observations, effective_size
from logitflow.inference.findings import Findings
from logitflow.inference.likelihood import leverages
from logitflow.inference.maximum import INVOLVED, Maximum
from logitflow.inference.wald import reach_of, two_sided
from logitflow.runtime import slices, tick

FEWEST = 10  # groups, or effective rows, for any interval
MANY_GROUPS, MANY_ROWS = 50, 200  # below which the jackknife takes over
PER_TERM = 5  # it also does with fewer groups, or effective rows, for each term
PER_TERM_OF_GROUPS = 10  # or for each term that varies only between the groups
SLIGHT = 1e-4  # a group's leverage, below which leaving it out does not change H
WHOLE = 1 - 1e-8  # the leverage of a group along a direction that it alone determines


def group_sums(design: Design, values: Array, group: Array) -> Iterator[Array]:
    """Σ value × x over each group's rows, for some groups at a time."""
    order = np.argsort(group, kind="stable")
    unfinished, last = np.zeros((1, design.size)), None
    for part in slices(len(order), 4 * BLOCK_CELLS // design.size):
        tick()
        at = order[part]
        groups, starts = np.unique(group[at], return_index=True)
        sums = np.add.reduceat(design.dense_rows(at) * values[at, None], starts)
        if groups[0] == last:
            sums[:1] += unfinished
        else:
            yield unfinished
        yield sums[:-1]
        unfinished, last = sums[-1:], groups[-1]
    yield unfinished


@dataclass(frozen=True)
class Units:
    """How many independent draws the rows that take part amount to."""

    groups: int | None
    effective_rows: float | None  # Kish's (Σw)² / Σw², where there are sampling weights
    terms: int
    terms_of_groups: int

    @classmethod
    def of(cls, rows: Observations, fit: Maximum) -> "Units":
        weights = fit.objective.row_weights()
        groups, effective_rows, terms_of_groups = None, None, 0
        if rows.group is not None:
            groups = len(np.unique(rows.group[weights > 0]))
            if groups < PER_TERM_OF_GROUPS * len(fit.theta):  # or else it cannot matter
                terms_of_groups = round(_rank_between(fit, rows.group)) - 1
        if rows.weight is not None:
            effective_rows = effective_size(weights, _counts(rows))
        return cls(groups, effective_rows, len(fit.theta) - 1, terms_of_groups)

    @property
    def count(self) -> float:
        return min(each for each in (self.groups, self.effective_rows) if each is not None)

    @property
    def suffice(self) -> bool:
        return self.count >= FEWEST

    @property
    def are_few(self) -> bool:
        few_groups = (self.groups or math.inf) < MANY_GROUPS
        few_rows = (self.effective_rows or math.inf) < MANY_ROWS
        needed = max(PER_TERM * self.terms, PER_TERM_OF_GROUPS * self.terms_of_groups)
        return few_groups or few_rows or self.count < needed


def _rank_between(fit: Maximum, group: Array) -> float:
    """tr H⁻¹B, where B is H with each row at its group's mean. A column counts 1 if it is constant
    in each group, and 0 if all groups have the same mean of it."""
    spreads = fit.objective.hessian_rows(fit.margins).weights
    codes = np.unique(group, return_inverse=True)[1]
    shares = spreads / np.sqrt(np.bincount(codes, spreads).clip(1e-300))[codes]
    parts = group_sums(fit.objective.design, shares, group)
    return float(sum(np.square(sums @ fit.root).sum() for sums in parts))


@dataclass(frozen=True)
class Robust:
    units: Units
    root: Array  # the covariance is root rootᵀ
    of_one_group: Array  # the terms that rest on a single group, whose spread nothing can show

    @property
    def method(self) -> Literal["robust", "jackknife"]:
        return "jackknife" if self.units.are_few else "robust"

    @property
    def df(self) -> float | None:
        """Of Student's t, or None for the normal distribution."""
        return self.units.count - 1 if self.units.are_few else None

    @property
    def errors(self) -> Array:
        unknown = self.of_one_group | (not self.units.suffice)
        return np.where(unknown, np.nan, np.linalg.norm(self.root, axis=1))


def _counts(rows: Observations) -> Array:
    return np.ones(len(rows)) if rows.count is None else np.maximum(rows.count, 1.0)


def robust(fit: Maximum, rows: Observations) -> Robust:
    """All is done in the coordinates where H is the identity."""
    objective, design, root = fit.objective, fit.objective.design, fit.root
    units = Units.of(rows, fit)
    errors = objective.residuals(fit.margins)
    spreads = objective.hessian_rows(fit.margins).weights
    alone = np.zeros(design.size)
    if rows.group is None:
        counts = _counts(rows)
        if units.are_few:
            errors /= np.maximum(1 - leverages(design, spreads, root) / counts, 1 - WHOLE)
        half = gram_root(design, errors / np.sqrt(counts)) @ root
        scatter, total = half.T @ half, rows.total()
    else:
        scatter, total = np.zeros((design.size,) * 2), len(np.unique(rows.group))
        for sums in group_sums(design, errors, rows.group):
            scatter += (half := sums @ root).T @ half
        changes = []
        for at in _heavy_groups(fit, spreads, rows.group, SLIGHT if units.are_few else WHOLE):
            score = design.take(at).transposed_times(errors[at]) @ root
            shares, axes = _shares(design, np.sqrt(spreads[at]), at, root)
            is_whole = shares > WHOLE
            alone += np.square(root @ axes[is_whole].T).sum(axis=1)
            shares, axes = shares[~is_whole], axes[~is_whole]
            changes.append((score, score + (axes @ score * shares / (1 - shares)) @ axes))
        if changes and units.are_few:
            scores, steps = np.swapaxes(changes, 0, 1)
            scatter += steps.T @ steps - scores.T @ scores
    factor = (total - 1) / total if units.are_few else total / max(total - 1, 1)
    sizes, axes = np.linalg.eigh(scatter * factor)
    of_one_group = alone > INVOLVED * np.square(root).sum(axis=1)
    return Robust(units, root @ (axes * np.sqrt(sizes.clip(0))), of_one_group)


def _heavy_groups(fit: Maximum, spreads: Array, group: Array, least: float) -> Iterator[Array]:
    """The rows of each group whose leverages add up to `least`."""
    order = np.argsort(group, kind="stable")
    edges = np.r_[np.unique(group[order], return_index=True)[1], len(order)]
    totals = np.add.reduceat(leverages(fit.objective.design, spreads, fit.root)[order], edges[:-1])
    for at in np.flatnonzero(totals > least):
        tick()
        yield order[edges[at] : edges[at + 1]]


def _shares(design: Design, roots: Array, at: Array, root: Array) -> tuple[Array, Array]:
    """The eigenvalues of some rows' part of H, and their eigenvectors as rows."""
    is_short = len(at) <= design.size
    half = design.dense_rows(at) * roots[:, None] if is_short else gram_root(design, roots, at)
    _, sizes, axes = np.linalg.svd(half @ root, full_matrices=False)
    return sizes**2, axes


def by_errors(fit: Maximum, found: Robust, tests: Sequence[Array]) -> Findings:
    errors, df = found.errors, found.df

    def joint(positions: Array) -> tuple[float, float]:
        """Wald's χ². With few units it is referred to Hotelling's T², as one term is to t."""
        count = len(positions)
        if np.isnan(errors[positions]).any() or count > found.units.count - 1:
            return math.nan, math.nan
        scaled = found.root[positions] / errors[positions, None]
        shortest = np.linalg.lstsq(scaled, fit.theta[positions] / errors[positions])[0]
        statistic = float(shortest @ shortest)
        if df is None:
            return statistic, chdtrc(count, statistic)
        return statistic, fdtrc(count, df - count + 1, statistic * (df - count + 1) / (df * count))

    statistics, p_values = np.reshape([joint(each) for each in tests], (-1, 2)).T
    return replace(
        Findings.unknown(len(errors), len(tests)),
        theta=fit.theta,
        root=np.where(np.isnan(errors)[:, None], np.nan, found.root),
        errors=errors,
        bounds=fit.theta[:, None] + np.outer(errors * reach_of(df), [-1, 1]),
        p_values=two_sided(fit.theta / errors, df),
        statistics=statistics,
        joint_p_values=p_values,
    )
