"""Plain gradient descent, only as a curve to compare the solvers with."""

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.curvature import worth_factoring
from logitflow.core.objective import Objective, shrunk
from logitflow.runtime import single_threaded_blas, tick
from logitflow.solvers.result import as_trace


@single_threaded_blas
def gradient_descent(objective: Objective, iterations: int) -> Array:
    """The trace of fixed steps of 1/L, where L bounds the curvature, so the cost never rises.
    With `l1_ratio`, each is a step on the smooth part, and then the soft threshold."""
    point = objective.origin()
    rows = objective.hessian_rows(np.zeros(len(point.margins)))  # h (1 - h) is never above ¼
    if worth_factoring(objective):
        steepest = np.linalg.norm(objective.loss_hessian(rows))
    else:
        steepest = objective.design.magnitudes(rows.weights, 2).sum()  # the trace
    step = objective.total / (steepest + objective.l2)
    history = [(point.cost, float(np.linalg.norm(point.gradient)))]
    for iteration in range(iterations):
        tick(f"iteration {iteration}")
        gradient = point.loss_gradient + objective.penalty(point.theta / objective.total)
        theta = point.theta - step * gradient
        theta[1:] = shrunk(theta[1:], step * objective.l1 / objective.total)
        point = objective.evaluate(theta)
        history.append((point.cost, float(np.linalg.norm(point.gradient))))
    return as_trace(history)
