"""M = Xᵀ diag(a) X + λ (1 - α) I, in whichever form suits X."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.linalg import lapack

from logitflow.core.arrays import EPSILON, Array
from logitflow.core.curvature import FEW_TERMS, SINGLE_RANGE, suits_single, worth_factoring
from logitflow.core.gram import gram_root
from logitflow.core.objective import Objective, Rows
from logitflow.solvers.lasso.quadratic import ByProducts, Centred, Quadratic, Whole

SINGLE_PIVOT = 1e-3  # of a column's squared length: with less of its own, it needs double precision
ALWAYS_FACTORED, CROWDED_TERMS = 500, 5_000
ROUGHLY = 1e-2  # the share of the squared error that conjugate gradients may leave


@dataclass
class Hessian:
    objective: Objective
    rows: Rows  # a
    guide: Whole | Centred  # M itself, or else what can be had without a pass over X

    @classmethod
    def at(cls, objective: Objective, margins: Array) -> "Hessian":
        rows = objective.hessian_rows(margins)
        form = _whole if _suits_factor(objective) else _centred
        return cls(objective, rows, form(objective, rows))

    def with_penalty(self, objective: Objective) -> "Hessian":
        """For the same data at another λ."""
        if objective.l2 == self.objective.l2:
            return self
        if isinstance(self.guide, Centred):
            return Hessian(objective, self.rows, _centred(objective, self.rows))
        whole = Whole(self.guide.gram, _ridge(objective), self.guide.root)
        return Hessian(objective, self.rows, whole)

    @cached_property
    def matrix(self) -> Quadratic:
        if isinstance(self.guide, Whole):
            return self.guide
        return ByProducts(partial(self.objective.hessian_times, self.rows), self.guide, ROUGHLY)

    @cached_property
    def first_row(self) -> Array:
        """Of M, to all its digits."""
        return self.objective.design.transposed_times(np.square(self.objective.roots(self.rows)))

    def condition(self) -> float:
        return (self.guide if isinstance(self.guide, Whole) else self.guide.head).condition()


def _suits_factor(objective: Objective) -> bool:
    """Conjugate gradients crawl as the terms near the rows in number, unless a ridge helps."""
    size, rows = objective.design.size, len(objective.design)
    crowded = not objective.l2 and rows / 2 < size <= CROWDED_TERMS
    return size <= ALWAYS_FACTORED or crowded or worth_factoring(objective)


def _ridge(objective: Objective) -> Array:
    return objective.penalty(np.ones(objective.design.size))


def _whole(objective: Objective, rows: Rows) -> Whole:
    if objective.precise:
        root = gram_root(objective.design, objective.roots(rows))
        return Whole(root.T.dot(root), _ridge(objective), root)
    if suits_single(objective):
        with np.errstate(over="ignore", invalid="ignore"):
            gram = objective.loss_hessian(rows, single=True)
        diagonal = gram.diagonal()
        if SINGLE_RANGE[0] < diagonal.min() and diagonal.max() < SINGLE_RANGE[1]:
            factor, failed = lapack.dpotrf(gram.T, clean=False)
            if not failed and (factor.diagonal() ** 2 > SINGLE_PIVOT * diagonal).all():
                return Whole(gram, _ridge(objective))
    return Whole(objective.loss_hessian(rows), _ridge(objective))


def _centred(objective: Objective, rows: Rows) -> Centred:
    design, weights = objective.design, np.square(objective.roots(rows))
    dense, part = design.dense_part()
    if len(dense) > FEW_TERMS:
        dense, part = dense[:1], design.without(*design.blocks)
    sums, squares = design.transposed_times(weights), design.magnitudes(weights, 2)
    means = sums / max(sums[0], np.finfo(float).tiny)
    means[dense] = 0.0
    spreads = (squares - means * sums).clip(squares * EPSILON**0.5) + objective.l2
    head = _whole(replace(objective, design=part), rows)
    return Centred(dense, head, means, np.where(spreads > 0, spreads, 1.0))
