"""The standard errors in coefficients.csv, and the test of the whole fit, where they are valid."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from logitflow import limits
from logitflow.core.design import Design
from logitflow.core.intercept import intercept_beside
from logitflow.core.objective import Objective
from logitflow.data.observations import Observations
from logitflow.evaluation.records import Coefficients, Inference
from logitflow.inference import wording
from logitflow.inference.maximum import (
    Maximum,
    NoOptimumError,
    at_optimum,
    in_the_limit,
    independent_columns,
)
from logitflow.inference.robust import robust
from logitflow.models.model import Model
from logitflow.models.training import objective_of
from logitflow.runtime import single_threaded_blas
from logitflow.solvers.result import PROVED


def _why_not_valid(model: Model, rows: Observations) -> str | None:
    if model.saved.lam > 0:
        return "the penalty shrinks the estimates, so the usual formulas do not hold; see λ = 0"
    if model.status not in PROVED:
        return "the fit did not converge"
    if model.status == "separated" or rows.needs_robust_errors:  # these take more than one Hessian
        return limits.beyond_effects(len(rows), len(model.theta) - 1)
    return None


def _fit_statistics(objective: Objective, cost: float) -> Inference:
    share = float(np.average(objective.signs > 0, weights=objective.weights))
    null = -(share * math.log(share) + (1 - share) * math.log1p(-share))
    if objective.offset is not None:
        theta = np.zeros(objective.design.size)
        theta[0] = intercept_beside(objective.offset, share, objective.weights)
        null = objective.evaluate(theta).cost
    gain, df = 2 * objective.total * max(null - cost, 0.0), objective.design.size - 1
    return Inference(
        deviance=2 * objective.total * cost,
        null_deviance=2 * objective.total * null,
        aic=2 * objective.total * cost + 2 * objective.design.size,
        lr_statistic=gain,
        lr_df=df,
        lr_p_value=float(chdtrc(df, gain)) if df else None,
    )


def _maximum(model: Model, objective: Objective) -> Maximum | None:
    kept = np.flatnonzero(~np.isin(model.saved.terms, model.saved.redundant_terms))
    if model.status == "converged":
        return at_optimum(objective, model.theta, kept)
    if not (objective.evaluate(model.theta).margins[objective.counted()] <= 0).any():
        return None
    try:
        return in_the_limit(objective, model.theta, independent_columns(objective))
    except NoOptimumError:
        return None


@single_threaded_blas
def infer(model: Model, design: Design, rows: Observations) -> tuple[Coefficients, Inference]:
    saved = model.saved
    reason = _why_not_valid(model, rows)
    fit = None if reason else _maximum(model, objective_of(rows, design, 0.0))
    if fit is None:
        reason = reason or "the classes separate, so no finite estimate exists"
        note = f"No standard errors or tests: {reason}."
        return Coefficients(saved.terms, saved.theta, None), Inference(note=note)
    spread = robust(fit, rows) if rows.needs_robust_errors else None
    errors = np.full(design.size, np.nan)
    found = spread.errors if spread else np.linalg.norm(fit.root, axis=1)
    errors[fit.columns[fit.finite]] = found[fit.finite]
    notes = [f"Maximum likelihood{wording.errors(spread)}."] if spread else []
    if model.status == "separated":
        notes.append("The classes separate, and the terms that this makes infinite have no error.")
    statistics = Inference() if notes else _fit_statistics(fit.objective, saved.cost)
    if saved.redundant_terms:
        notes.append(wording.redundancy(saved.redundant_terms))
    known = [None if math.isnan(error) else error for error in errors.tolist()]
    coefficients = Coefficients(saved.terms, saved.theta, known, spread.df if spread else None)
    return coefficients, replace(statistics, note=" ".join(notes) or None)
