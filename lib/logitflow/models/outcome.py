"""How a fit ended, in plain words."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from logitflow.core.objective import Objective
from logitflow.data.columns import Columns
from logitflow.names import listing
from logitflow.solvers.result import FitResult
from logitflow.terms.category import Category
from logitflow.terms.encoder import Encoder
from logitflow.terms.products import Interaction

_ENDLESS = (
    "Larger coefficients then always fit better, so there is no best fit, and their size means "
    "nothing. Use a λ above 0."
)


def separating_names(
    fit: FitResult, encoder: Encoder, columns: Columns, objective: Objective, tolerance: float
) -> tuple[str, ...]:
    """A reference level has no term. Where it separates, the solver has to move the intercept and
    all the other levels against it, so its terms would blame just the wrong ones."""
    if not fit.separating_terms:
        return ()
    counted, positive = objective.counted(), objective.signs > 0
    overlapping = counted  # if every row separates, that says nothing about a level
    if fit.separation == "partial":
        overlapping = counted & (objective.evaluate(fit.theta).margins < -math.log(tolerance))
    names, inputs = [], encoder.inputs(columns)
    for term, span in encoder.placed:
        blamed = np.isin(np.r_[span], fit.separating_terms)
        own = encoder.names[span]
        if isinstance(term, Interaction) and blamed.any() and fit.separation == "partial":
            cells = term.cells(inputs)
            pure = np.setxor1d(cells[counted & positive], cells[counted & ~positive])
            if np.array_equal(counted & np.isin(cells, pure), counted & ~overlapping):
                return tuple(map(term.name_of, pure.tolist()))  # they are all that separates
        if isinstance(term, Category) and blamed.any():
            levels = term.positions_of_rows(inputs)
            positives, negatives, left = (
                np.bincount(levels[rows], minlength=term.width + 1) > 0
                for rows in (counted & positive, counted & ~positive, overlapping)
            )
            pure = positives != negatives
            if pure[0] or not left[0]:
                blamed = pure | (~left & np.r_[True, blamed])
                own = [term.name_of(term.reference), *own]
        names += [own[at] for at in np.flatnonzero(blamed)]
    return tuple(names)


def named(names: Iterable[str]) -> str:
    return listing((f"`{name}`" for name in names), 5)


def explain(
    fit: FitResult, separating: Sequence[str], redundant: Sequence[str], rows: int
) -> str | None:
    if fit.status == "max_iter":
        return (
            f"The solver stopped after {fit.iterations} iterations, short of the optimum. "
            "Raise `max_iter`."
        )
    if fit.status == "stalled" and fit.separation:
        return (
            f"{named(separating)} can sort some rows without a mistake, and rounding kept the "
            "cost from its lowest value. Use a λ above 0, or `standardize: true`."
        )
    if fit.status == "stalled":
        return (
            "Rounding stopped the solver before it could prove the optimum. "
            "Set `standardize: true`, lower `degree` or loosen `tolerance`."
        )
    if fit.status == "separated" and len(fit.theta) > rows:
        return f"With more terms than rows, the model sorts every row without a mistake. {_ENDLESS}"
    sentences = []
    if fit.status == "separated":
        what = "every row" if fit.separation == "complete" else "some rows"
        sentences.append(f"{named(separating)} can sort {what} without a mistake. {_ENDLESS}")
    if redundant:
        sentences.append(
            f"Redundant, as earlier terms say the same, and held at 0: {named(redundant)}."
        )
    return " ".join(sentences) or None
