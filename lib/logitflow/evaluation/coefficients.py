"""The coefficient table, with Wald inference where it is valid."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from scipy.linalg import lapack

from logitflow.core.arrays import Array
from logitflow.core.curvature import Factored
from logitflow.core.design import as_design
from logitflow.core.objective import Objective
from logitflow.model import Model
from logitflow.runtime import single_threaded_blas

_Z95 = NormalDist().inv_cdf(0.975)
_FIT_STATISTICS = ("deviance", "null_deviance", "aic", "lr_statistic", "lr_df", "lr_p_value")


def _why_not_valid(model: Model) -> str | None:
    if model.saved["lambda"] > 0:
        return "the penalty shrinks the estimates, so the usual formulas do not hold; see λ = 0"
    if model.status == "separated":
        return "the classes separate, so no finite estimate exists"
    if model.status != "converged":
        return "the fit did not converge"
    if model.saved["redundant_terms"]:
        return "a redundant term leaves the coefficients without unique values"
    return None


def _exp(value: float | None) -> float | None:
    return None if value is None or value > 709 else math.exp(value)


def _row(term: str, estimate: float, error: float | None, note: str | None) -> dict[str, Any]:
    z = low = high = None
    if error:
        z, low, high = estimate / error, estimate - _Z95 * error, estimate + _Z95 * error
    return {
        "term": term,
        "estimate": estimate,
        "std_error": error,
        "z": z,
        "p_value": None if z is None else math.erfc(abs(z) / math.sqrt(2)),
        "ci_low": low,
        "ci_high": high,
        "odds_ratio": _exp(estimate),
        "odds_ratio_low": _exp(low),
        "odds_ratio_high": _exp(high),
        "note": note,
    }


def _fit_statistics(problem: Objective, cost: float) -> dict[str, Any]:
    from scipy.special import chdtrc

    share = float(np.average(problem.signs > 0, weights=problem.weights))
    deviance = 2 * problem.total * cost
    null = -2 * problem.total * (share * math.log(share) + (1 - share) * math.log1p(-share))
    gain, df = max(null - deviance, 0.0), problem.design.size - 1
    values = (
        deviance,
        null,
        deviance + 2 * problem.design.size,
        gain,
        df,
        float(chdtrc(df, gain)) if df else None,
    )
    return dict(zip(_FIT_STATISTICS, values, strict=True))


@single_threaded_blas
def describe_coefficients(
    model: Model, X: Array, positive: Array, weights: Array | None, log_odds: Array
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """A row for each term, and the statistics of the whole fit."""
    errors: list[Any] = [None] * len(model.theta)
    statistics: dict[str, Any] = dict.fromkeys(_FIT_STATISTICS)
    reason = _why_not_valid(model)
    if reason is None:
        problem = Objective.of(as_design(X), positive, weights)
        hessian = Factored.of(problem, problem.hessian_rows(log_odds))
        # The covariance is (RᵀR)⁻¹, so a standard error is the length of a row of R⁻¹.
        inverse = lapack.dtrtri(hessian.factor)[0]
        errors = np.linalg.norm(inverse, axis=1).tolist()
        statistics = _fit_statistics(problem, model.saved["cost"])
    note = reason and f"No standard errors or tests: {reason}."
    table = [
        _row(*each, note) for each in zip(model.terms, model.theta.tolist(), errors, strict=True)
    ]
    return table, statistics | {"note": note}
