"""Plain gradient descent, only as a curve to compare the solvers with."""

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.curvature import worth_factoring
from logitflow.core.objective import Objective
from logitflow.runtime import single_threaded_blas, tick
from logitflow.solvers.result import as_trace


@single_threaded_blas
def gradient_descent(objective: Objective, iterations: int) -> Array:
    """The trace of fixed steps of 1/L, where L bounds the curvature, so the cost never rises."""
    point = objective.origin()
    rows = objective.hessian_rows(np.zeros(len(point.margins)))  # h (1 - h) is never above ¼
    if worth_factoring(objective):
        steepest = np.linalg.norm(objective.loss_hessian(rows))
    else:
        steepest = objective.design.magnitudes(rows.weights, 2).sum()  # the trace
    step = objective.total / (steepest + objective.lam)
    history = [(point.cost, float(np.linalg.norm(point.gradient)))]
    for iteration in range(iterations):
        tick(f"iteration {iteration}")
        point = objective.evaluate(point.theta - step * point.gradient)
        history.append((point.cost, float(np.linalg.norm(point.gradient))))
    return as_trace(history)
