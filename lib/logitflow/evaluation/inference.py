"""Standard errors and the likelihood-ratio test, where they are valid."""

import math

import numpy as np
from scipy.linalg import lapack
from scipy.special import chdtrc

from logitflow.core.arrays import Array
from logitflow.core.curvature import Factored
from logitflow.core.design import Design
from logitflow.core.objective import Objective
from logitflow.data.observations import Observations
from logitflow.evaluation.records import Coefficients, Inference
from logitflow.models.model import Model
from logitflow.runtime import single_threaded_blas


def _why_not_valid(model: Model, rows: Observations) -> str | None:
    if rows.weight is not None:
        return "the usual formulas take sampling weights for repeats, and so do not hold"
    if rows.group is not None:
        return "rows of one group are not independent, so the usual formulas would be too sure"
    if model.saved.lam > 0:
        return "the penalty shrinks the estimates, so the usual formulas do not hold; see λ = 0"
    if model.status == "separated":
        return "the classes separate, so no finite estimate exists"
    if model.status != "converged":
        return "the fit did not converge"
    if model.saved.redundant_terms:
        return "a redundant term leaves the coefficients without unique values"
    return None


def _fit_statistics(objective: Objective, cost: float) -> Inference:
    share = float(np.average(objective.signs > 0, weights=objective.weights))
    deviance = 2 * objective.total * cost
    null = -2 * objective.total * (share * math.log(share) + (1 - share) * math.log1p(-share))
    gain, df = max(null - deviance, 0.0), objective.design.size - 1
    return Inference(
        deviance=deviance,
        null_deviance=null,
        aic=deviance + 2 * objective.design.size,
        lr_statistic=gain,
        lr_df=df,
        lr_p_value=float(chdtrc(df, gain)) if df else None,
    )


@single_threaded_blas
def infer(
    model: Model, design: Design, rows: Observations, log_odds: Array
) -> tuple[Coefficients, Inference]:
    saved = model.saved
    if reason := _why_not_valid(model, rows):
        note = f"No standard errors or tests: {reason}."
        return Coefficients(saved.terms, saved.theta, None), Inference(note=note)
    objective = Objective.of(design, rows.positive, rows.weights())
    hessian = Factored.of(objective, objective.hessian_rows(log_odds))
    # The covariance is (RᵀR)⁻¹, so a standard error is the length of a row of R⁻¹.
    errors = np.linalg.norm(lapack.dtrtri(hessian.factor)[0], axis=1).tolist()
    return Coefficients(saved.terms, saved.theta, errors), _fit_statistics(objective, saved.cost)
