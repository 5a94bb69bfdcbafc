"""Fit a dataset's features, and say in plain words how the fit ended."""

from dataclasses import replace

from logitflow.core.arrays import Array
from logitflow.core.objective import Problem
from logitflow.data.encoder import Encoder, Recipe
from logitflow.data.observations import Observations
from logitflow.names import listing
from logitflow.runtime import single_threaded_blas
from logitflow.solvers.fitting import Fitter
from logitflow.solvers.rank import without_redundancy
from logitflow.solvers.result import FitResult


def _powers_lost_digits(fit: FitResult, rows: Observations, recipe: Recipe) -> bool:
    """High powers of a column far from 0, such as a year, can look redundant through rounding
    alone. Centring tells: it leaves true redundancy as it is."""
    if (
        not fit.redundant_terms
        or fit.status != "converged"
        or recipe.degree == 1
        or recipe.standardize
    ):
        return False
    some = rows[:: len(rows) // 20_000 + 1]
    centred = replace(recipe, standardize=True).learn(rows.columns, None).transform(some.columns)
    rank = len(without_redundancy(Problem.of(centred, some.positive, None, 0.0)).free_positions())
    return rank > len(fit.theta) - len(fit.redundant_terms)


@single_threaded_blas
def train(
    X: Array,
    rows: Observations,
    recipe: Recipe,
    lam: float,
    solver: str,
    tolerance: float,
    max_iter: int,
) -> FitResult:
    fit = Fitter(
        Problem.of(X, rows.positive, rows.weights(), lam), solver, tolerance, max_iter
    ).fit(lam)
    return replace(fit, status="stalled") if _powers_lost_digits(fit, rows, recipe) else fit


def explain(fit: FitResult, encoder: Encoder) -> str | None:
    def named(positions: tuple[int, ...]) -> str:
        return listing((f"`{encoder.terms[at]}`" for at in positions), 5)

    if fit.status == "max_iter":
        return (
            f"The solver stopped after {fit.iterations} iterations, short of the optimum. "
            "Raise `max_iter`."
        )
    if fit.status == "stalled":
        return (
            "Rounding stopped the solver before it could prove the optimum. "
            "Set `standardize: true`, lower `degree` or loosen `tolerance`."
        )
    sentences = []
    if fit.status == "separated":
        what = (
            "the two classes completely"
            if fit.separation == "complete"
            else "some rows from the other class"
        )
        sentences.append(
            f"No finite optimum exists: {named(fit.separating_terms)} can separate {what}, so the "
            "cost keeps falling as coefficients grow, and their size means nothing. λ > 0 "
            "is the cure."
        )
    if fit.redundant_terms:
        sentences.append(
            "Redundant, as earlier terms say the same, and held at 0: "
            f"{named(fit.redundant_terms)}."
        )
    return " ".join(sentences) or None
