"""How a fit ended, in plain words."""

from collections.abc import Sequence

from logitflow.names import listing
from logitflow.solvers.result import FitResult


def explain(fit: FitResult, names: Sequence[str], rows: int) -> str | None:
    def named(positions: tuple[int, ...]) -> str:
        return listing((f"`{names[at]}`" for at in positions), 5)

    if fit.status == "max_iter":
        return (
            f"The solver stopped after {fit.iterations} iterations, short of the optimum. "
            "Raise `max_iter`."
        )
    if fit.status == "stalled" and fit.separation:
        return (
            f"No finite optimum exists, as {named(fit.separating_terms)} can separate rows, and "
            "rounding kept the cost from its lowest value. Use λ > 0, or `standardize: true`."
        )
    if fit.status == "stalled":
        return (
            "Rounding stopped the solver before it could prove the optimum. "
            "Set `standardize: true`, lower `degree` or loosen `tolerance`."
        )
    if fit.status == "separated" and len(fit.theta) > rows:
        return (
            "No finite optimum exists: with more terms than rows, the classes separate. λ > 0 "
            "is the cure."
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
