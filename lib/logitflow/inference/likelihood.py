"""Minus the log-likelihood, plain and with Firth's penalty, at many θ in one pass over X."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.blocks import Dense
from logitflow.core.curvature import Factored
from logitflow.core.design import Design
from logitflow.core.objective import Objective, loss_and_miss
from logitflow.inference.maximum import inverse_root
from logitflow.runtime import parallel_map, slices

PART_ROWS = 1_024  # times the θ of one batch, this stays in the cache
TASK_ROWS = 16 * PART_ROWS
ILL_CONDITIONED = 1e3  # past this, the rounding in log det H would hide the last steps of a search


def summed(design: Design, of_rows: Callable[[slice, Array], Array]) -> Array:
    """Σ of_rows(rows, X[rows]), in an order that the number of threads does not change."""

    def task(rows: slice) -> Array:
        matrix = design.take(rows).matrix() if design.is_sparse else None
        total = 0
        for part in slices(rows.stop - rows.start, PART_ROWS):
            at = slice(rows.start + part.start, rows.start + part.stop)
            total += of_rows(at, design.dense_rows(at) if matrix is None else matrix[part])  # type: ignore[assignment]
        return np.asarray(total)

    return np.asarray(np.add.reduce(parallel_map(task, slices(len(design), TASK_ROWS))))


def leverages(design: Design, weights: Array, root: Array) -> Array:
    """The diagonal of the hat matrix, where `root` is A for the Hessian with these row weights."""
    found, root = np.empty(len(design)), np.ascontiguousarray(root)

    def fill(rows: slice, X: Array) -> Array:
        whitened = X @ root
        found[rows] = np.einsum("ij,ij->i", whitened, whitened)
        return np.zeros(())

    summed(design, fill)
    return found * weights


class Likelihood:
    """The objective's summed loss, plus `tilt` · θ."""

    def __init__(self, objective: Objective, tilt: Array | None = None) -> None:
        self.objective = objective
        self.tilt = np.zeros(objective.design.size) if tilt is None else tilt

    def evaluate(self, thetas: Array) -> tuple[Array, Array]:
        """The values and the gradients, for a θ in each column."""
        objective = self.objective
        weights = objective.row_weights()

        def of_rows(rows: slice, X: Array) -> Array:
            margins, signs = X @ thetas, objective.signs[rows, None]
            if objective.offset is not None:
                margins += objective.offset[rows, None]
            margins *= signs
            loss, miss = (each.reshape(margins.shape) for each in loss_and_miss(margins.ravel()))
            miss *= signs * -weights[rows, None]
            return np.vstack([weights[rows] @ loss, X.T @ miss])

        sums = summed(objective.design, of_rows)
        return sums[0] + self.tilt @ thetas, sums[1:] + self.tilt[:, None]

    def curvature(self, theta: Array) -> Factored:
        margins = self.objective.evaluate(theta).margins
        return Factored.of(self.objective, self.objective.hessian_rows(margins))


class Firth(Likelihood):
    """The loss less ½ log det H (Firth 1993), which has a finite minimum for any data.

    At one θ, its gradient is that of the plain loss once each row is added to both classes with
    half its leverage as the weight (Heinze and Schemper 2002). That loss is `tangent(θ)`.
    """

    def __init__(self, objective: Objective, is_separated: bool) -> None:
        super().__init__(objective)
        self.is_separated = is_separated  # completely
        # Leverages, and differences in log det H, are the same for any basis of the columns.
        self._basis, plain = objective, super().curvature(np.zeros(objective.design.size))
        if plain.condition > ILL_CONDITIONED and not objective.design.is_sparse:
            whitened = objective.design.dense() @ inverse_root(plain)[:, 1:]
            self._basis = replace(objective, design=Design([Dense(whitened)]))

    def _penalty(self, margins: Array) -> tuple[float, Array]:
        """-½ log det H, and the leverages."""
        rows = self._basis.hessian_rows(margins)
        factored = Factored.of(self._basis, rows)
        hats = leverages(self._basis.design, rows.weights, inverse_root(factored))
        return -np.log(np.abs(factored.factor.diagonal())).sum(), hats

    def evaluate(self, thetas: Array) -> tuple[Array, Array]:
        objective, values, gradients = self.objective, [], []
        for theta in thetas.T:
            point = objective.evaluate(np.ascontiguousarray(theta))
            penalty, hats = self._penalty(point.margins)
            pulls = objective.signs * hats * np.tanh(point.margins / 2) / 2
            values.append(point.loss * objective.total + penalty)
            gradients.append(
                point.loss_gradient * objective.total + objective.design.transposed_times(pulls)
            )
        return np.array(values), np.array(gradients).T

    def tangent(self, theta: Array) -> Likelihood:
        objective = self.objective
        hats = self._penalty(objective.evaluate(theta).margins)[1]
        weights = objective.row_weights() + hats
        tilt = objective.design.transposed_times(objective.signs * hats / 2)
        return Likelihood(replace(objective, weights=weights, total=weights.sum()), tilt)

    def curvature(self, theta: Array) -> Factored:
        return self.tangent(theta).curvature(theta)
