"""Guesses that save passes over X: from a miniature, from other λ, and from a fit to more rows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.curvature import Curvature, solve_with, suits_single, worth_factoring
from logitflow.core.design import Design
from logitflow.core.gram import gram
from logitflow.core.objective import Objective, variance
from logitflow.core.sampling import draw
from logitflow.solvers.descent import Descent, Stop
from logitflow.solvers.hessians import is_cheap
from logitflow.solvers.iterate import Iterate, Solver
from logitflow.solvers.mixing import mix

LARGE = 1_000_000  # cells of X, below which a pass costs too little to be worth saving
# A miniature has one row in so many, but enough for each term and in all to be close. It must
# leave a saving, and needs no more accuracy or steps than its own sampling error deserves.
ONE_IN, ROWS_PER_TERM, FEWEST_ROWS, LEAST_SAVING = 40, 50, 3_000, 8
ROUGHLY, FEW_STEPS = 1e-3, 25
SHARED_CELLS = 50_000_000  # the most that the folds' Hessians may take together


class Start(NamedTuple):
    """A θ believed to be near the optimum, such as that of a fit to similar rows."""

    theta: Array
    gram: Array | None = None  # the objective's `loss_hessian` there, if known
    margins: Array | None = None  # that it was made from


class Solved(NamedTuple):
    theta: Array
    loss_gradient: Array


def from_miniature(objective: Objective, solver: Solver) -> Array | None:
    """The optimum of a few percent of the rows: half from each class, so a rare one is there."""
    design = objective.design
    wanted = max(len(design) // ONE_IN, ROWS_PER_TERM * design.size, FEWEST_ROWS)
    if design.is_sparse or len(design) * design.size < LARGE or LEAST_SAVING * wanted > len(design):
        return None
    positive = objective.signs > 0
    share = float(np.average(positive, weights=objective.weights))
    at, weights = draw(objective.weighted(share + positive * (1 - 2 * share)), wanted)
    assert at is not None
    offset = None if objective.offset is None else objective.offset[at]
    small = Objective.of(
        design.take(at), positive[at], objective.weighted(weights, at), objective.lam, offset
    )
    origin = small.origin()
    ending = Descent(solver, FEW_STEPS, origin).run(
        small, Iterate(origin), ROUGHLY, wary=True, prove=False
    )
    return ending.point.theta if ending.stop is Stop.CONVERGED else None


def from_other_penalties(objective: Objective, guide: Curvature, solved: Sequence[Solved]) -> Array:
    """Extrapolate along the path: each earlier θ has a known gradient at this λ too."""
    thetas = [each.theta for each in solved]
    gradients = np.array([each.loss_gradient for each in solved]) * objective.total
    gradients[:, 1:] += objective.lam * np.array(thetas)[:, 1:]
    shift, gradient = mix(thetas, list(gradients), [guide.whiten(each) for each in gradients])
    return thetas[-1] + shift - solve_with(guide, gradient)


def for_folds(
    full: Objective, theta: Array, folds: Iterable[Objective], thetas: Sequence[Array]
) -> list[Start]:
    """Starts for Newton on each fold: `thetas`, which are the full fit's `theta` in the folds' own
    terms. A fold's Hessian there is the sum of those of the other folds' held-out rows, so on
    shared blocks all of them together cost one. Only one of the `folds` is needed at a time."""
    base, plain = Design(full.design.blocks), [Start(each) for each in thetas]
    room = min(len(base) * base.size, SHARED_CELLS)
    if is_cheap(full) or not worth_factoring(full) or len(thetas) * base.size**2 > room:
        return plain
    margins = full.evaluate(theta).margins
    designs, grams = [], []
    with np.errstate(over="ignore", invalid="ignore"):  # `Factored` checks single precision
        for fold in folds:
            if fold.design.blocks is not base.blocks or fold.weights is None:
                return plain
            whole = np.broadcast_to(1.0, len(base)) if full.weights is None else full.weights
            at = np.flatnonzero(fold.weights < whole)
            roots = np.sqrt(variance(margins[at]) * (whole[at] - fold.weights[at]))
            designs.append(fold.design)
            grams.append(gram(base, roots, at, suits_single(full)))
        others = (np.sum(grams[:at] + grams[at + 1 :], axis=0) for at in range(len(grams)))
        return [
            Start(own, design.after(design.after(total).T), margins)
            for design, own, total in zip(designs, thetas, others, strict=True)
        ]
