"""A stand-in for the Hessian, in a form that is cheap to solve with.

    M = Xᵀ diag(a) X + λI = RᵀR

With every row, and a = h (1 - h), M is m times the Hessian. `Factored` has R whole. `Diagonal` is
for terms too many to factor. In the coordinates Rθ, M is the identity: hence "whiten".
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from logitflow.core.arrays import EPSILON, Array
from logitflow.core.gram import gram_root, triangle
from logitflow.core.objective import Objective, Rows
from logitflow.core.sampling import thinned

# Condition numbers of R with its columns scaled to length 1, so that they ignore the units.
SINGLE_LIMIT = 500  # up to here, M may be formed in single precision, which is twice as fast
CHOLESKY_LIMIT = 1e6  # forming M squares it; past this, factor the rows themselves
SUSPECT = 1e10  # past this, columns may be redundant

SINGLE_RANGE = (1e-25, 1e35)  # a diagonal outside this has underflowed, or may overflow
SINGLE_WORK = 1_000_000  # rows x terms², below which single precision saves nothing
SINGLE_TERMS = 32  # likewise: with fewer, the time goes into reading X

# Costs, in passes over X.
PASSES_TO_GATHER = 4  # to copy and scale dense rows
TERMS_PER_PASS = 25  # to multiply them
PASSES_PER_ENTRY = 3  # to multiply sparse rows, for each of their entries
FLOPS_PER_ENTRY = 60  # what LAPACK does while a pass takes one sparse entry
WORTH_FACTORING = 50  # conjugate gradients seldom need more than this for a whole fit
FEW_TERMS = 2_000  # factoring so many takes under a tenth of a second


def price(objective: Objective, rows: int) -> float:
    """About how many passes over X a `Factored` of so many rows costs."""
    design = objective.design
    if not design.is_sparse:
        return min(rows / len(design), 1) * (PASSES_TO_GATHER + design.size / TERMS_PER_PASS)
    entries = len(design) * (design.entries + PASSES_TO_GATHER)
    return PASSES_PER_ENTRY * design.entries + design.size**3 / 3 / FLOPS_PER_ENTRY / entries


def worth_factoring(objective: Objective, stubborn: bool = False) -> bool:
    """A `stubborn` problem, or one whose columns are so alike that they cancel, is worth more."""
    design = objective.design
    # Without a penalty, an interaction's levels can cancel against its categories' along a
    # separation, and a diagonal guide never gets close enough to show it.
    stubborn |= objective.lam == 0 and design.is_sparse and len(design.categories()) > 1
    if (stubborn or objective.precise) and design.size <= FEW_TERMS:
        return True
    if design.is_sparse:
        return price(objective, len(design)) <= WORTH_FACTORING
    return design.size <= max(len(design), FEW_TERMS)


@dataclass(slots=True)
class Factored:
    objective: Objective
    rows: Rows
    gram: Array  # M without the penalty
    single: bool  # was `gram` formed in single precision?
    root: Array | None  # of `gram`, from the rows themselves, once Cholesky has not sufficed
    factor: Array  # R
    condition: float

    @classmethod
    def of(
        cls, objective: Objective, rows: Rows, single: bool = False, gram: Array | None = None
    ) -> "Factored":
        """`gram` is the objective's `loss_hessian` in that precision, if it is known already."""
        if not single:
            return cls._from(
                objective, rows, objective.loss_hessian(rows) if gram is None else gram
            )
        if gram is None:
            with np.errstate(over="ignore", invalid="ignore"):
                gram = objective.loss_hessian(rows, single=True)
        if SINGLE_RANGE[0] < gram.diagonal().min() and gram.diagonal().max() < SINGLE_RANGE[1]:
            return cls._from(objective, rows, gram, single=True)
        return cls.of(objective, rows)

    @classmethod
    def _from(
        cls,
        objective: Objective,
        rows: Rows,
        gram: Array,
        single: bool = False,
        root: Array | None = None,
        at_most: float = math.inf,
    ) -> "Factored":
        matrix = gram.copy()
        diagonal = matrix.reshape(-1)[:: len(matrix) + 1]
        diagonal[1:] += objective.lam
        lengths = np.sqrt(diagonal)
        factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
        condition = math.inf if failed else at_most
        if not (failed or condition <= SINGLE_LIMIT):
            condition = scaled_condition(factor, lengths)
        if single and not condition <= SINGLE_LIMIT:
            return cls.of(objective, rows)
        if not condition <= CHOLESKY_LIMIT:
            if root is None:
                root = gram_root(objective.design, objective.roots(rows), rows.positions)
            lengths[lengths == 0] = 1.0
            # A ridge below the rows' own rounding keeps R invertible; the condition still shows it.
            ridge = np.sqrt(objective.penalty(np.ones(len(lengths)))).clip(EPSILON / 4 * lengths)
            factor = np.asfortranarray(triangle(root, np.diag(ridge)))
            condition = scaled_condition(factor, lengths)
        return cls(objective, rows, gram, single, root, factor, condition)

    @property
    def name(self) -> str:
        return "Cholesky" if self.root is None else "QR"

    def is_of(self, other: Objective) -> bool:
        own = self.objective
        return own.design is other.design and own.signs is other.signs and own.lam == other.lam

    def with_penalty(self, objective: Objective) -> "Factored":
        """For the same data at another λ."""
        old, new = self.objective.lam, objective.lam
        # Estimating the condition costs a third of the factoring, and it cannot outgrow this.
        at_most = self.condition * math.sqrt(old / new) if 0 < new <= old else math.inf
        return self._from(objective, self.rows, self.gram, self.single, self.root, at_most)

    def whiten(self, gradient: Array) -> Array:
        """R⁻ᵀg: a gradient in the coordinates Rθ."""
        return blas.dtrsv(self.factor, gradient, trans=1)

    def unwhiten(self, step: Array) -> Array:
        """R⁻¹v: a step in those coordinates, as a change of θ."""
        return blas.dtrsv(self.factor, step)

    @property
    def diagonal(self) -> Array:
        return self.gram.diagonal()


def scaled_condition(factor: Array, lengths: Array) -> float:
    """Of a triangular factor whose columns have these `lengths`, once they are scaled to 1."""
    reciprocal = lapack.dtrcon(factor / lengths)[0]
    return 1 / reciprocal if reciprocal > 0 else math.inf


@dataclass(slots=True)
class Diagonal:
    """The dense columns are factored. Each of the others is only centred and scaled."""

    objective: Objective
    rows: Rows
    dense: Array  # positions in θ
    head: Factored  # of those columns
    means: Array
    diagonal: Array
    scales: Array

    name = "diagonal"

    @classmethod
    def of(cls, objective: Objective, rows: Rows) -> "Diagonal":
        design, weights = objective.design, np.square(objective.roots(rows))
        sums = design.transposed_times(weights)
        dense, part = design.dense_part()
        if len(dense) > FEW_TERMS:
            dense, part = dense[:1], design.without(*design.blocks)
        head = Factored.of(replace(objective, design=part), rows)
        means = sums / max(sums[0], np.finfo(float).tiny)
        means[dense] = 0.0
        unscaled = cls(objective, rows, dense, head, means, design.magnitudes(weights, 2), means)
        return unscaled.with_penalty(objective)

    @property
    def condition(self) -> float:
        return self.head.condition

    def with_penalty(self, objective: Objective) -> "Diagonal":
        spreads = self.diagonal - self.diagonal[0] * self.means**2
        squares = spreads.clip(self.diagonal * EPSILON**0.5) + objective.lam
        return replace(
            self,
            objective=objective,
            head=self.head.with_penalty(replace(objective, design=self.head.objective.design)),
            scales=np.sqrt(np.where(squares > 0, squares, 1.0)),
        )

    def whiten(self, gradient: Array) -> Array:
        whitened = (gradient - self.means * gradient[0]) / self.scales
        whitened[self.dense] = self.head.whiten(gradient[self.dense])
        return whitened

    def unwhiten(self, step: Array) -> Array:
        change = step / self.scales
        change[self.dense] = self.head.unwhiten(step[self.dense])
        change[0] -= self.means.dot(change)
        return change


Curvature = Factored | Diagonal


def suits_single(objective: Objective) -> bool:
    design = objective.design
    large = design.size > SINGLE_TERMS and len(design) * design.size**2 > SINGLE_WORK
    return large and len(design) > 2 * design.size and not design.is_sparse  # nor near singular


def factored(objective: Objective, rows: Rows, sample: int, single: bool = False) -> Factored:
    """From about `sample` of the rows."""
    found = Factored.of(objective, thinned(rows, sample), single)
    if found.rows.positions is not None and found.condition > SUSPECT:
        return Factored.of(objective, rows)  # the sample may have missed a rare column
    return found


def solve_with(curvature: Curvature, vector: Array) -> Array:
    """M⁻¹v."""
    return curvature.unwhiten(curvature.whiten(vector))


class Approximation(NamedTuple):
    solution: Array
    error: float  # the square of what is left of the target, measured by the guide


def conjugate_gradients(
    objective: Objective, rows: Rows, target: Array, guide: Curvature
) -> Iterator[Approximation]:
    """Ever better solutions d of M d = target, from d = 0, for one pass over X each (Nocedal and
    Wright, 5.3). The `guide` is something like M."""
    solution, residual = np.zeros(len(target)), target
    search = guess = solve_with(guide, target)
    error = float(residual.dot(guess))
    while True:
        yield Approximation(solution, error)
        image = objective.hessian_times(rows, search)
        if not (error > 0 and (bend := float(search.dot(image))) > 0):
            return
        length = error / bend
        solution, residual = solution + length * search, residual - length * image
        guess = solve_with(guide, residual)
        error, previous = float(residual.dot(guess)), error
        search = guess + error / previous * search
