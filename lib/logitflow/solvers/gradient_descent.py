"""Plain gradient descent, only as a curve to compare the solvers with."""

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.objective import Problem
from logitflow.runtime import single_threaded_blas, tick
from logitflow.solvers.curvature import gram_matrix
from logitflow.solvers.result import as_trace
from logitflow.solvers.sampling import hessian_rows


@single_threaded_blas
def gradient_descent(problem: Problem, iterations: int) -> Array:
    """The trace of fixed steps of 1/L, where L bounds the curvature, so the cost never rises."""
    point = problem.origin()
    # No row's weight in the Hessian is ever above its weight at θ = 0.
    hessian = gram_matrix(problem, hessian_rows(problem, point, len(problem.X)))
    step = problem.total / (np.linalg.norm(hessian) + problem.lam)
    history = [(point.cost, float(np.linalg.norm(point.gradient)))]
    for iteration in range(iterations):
        tick(f"iteration {iteration}")
        point = problem.evaluate(point.theta - step * point.gradient)
        history.append((point.cost, float(np.linalg.norm(point.gradient))))
    return as_trace(history)
