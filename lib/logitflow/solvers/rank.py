"""Which columns add nothing to the ones before them."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular

from logitflow.core.arrays import EPSILON, Array
from logitflow.core.objective import Problem
from logitflow.runtime import tick
from logitflow.solvers.curvature import row_triangle
from logitflow.solvers.sampling import Rows

# A column is redundant if earlier ones reproduce it as exactly as 15 saved digits allow.
ROUNDING = 2e-15
# If those are this close to dependent themselves, as the powers of a timestamp are, then what sets
# the column apart may just have been rounded away.
BARELY_INDEPENDENT = 3e-8


class Dependencies:
    """Gram-Schmidt on the free columns, in order, so that of two twins the later is redundant."""

    def __init__(self, problem: Problem, included: Array) -> None:
        self._size, self._free = problem.size, problem.free_positions()
        count = int(included.sum())
        # Uneven row weights leave the rank alone, and stop the rounding of equal values piling up.
        uneven = np.random.default_rng(0).uniform(0.5, 1.5, len(included))
        triangle = row_triangle(problem, Rows(None, included * uneven * (1 / count)))
        self._lengths = np.hypot.reduce(triangle, axis=0, initial=0.0)  # squares might underflow
        self._scale = np.where(self._lengths > 0, self._lengths, 1.0)
        self._columns = np.ascontiguousarray((triangle / self._scale).T)
        self._kept: list[int] = []
        self.in_doubt = False

        rounding = max(ROUNDING, EPSILON * count**0.5 / 4)
        most = min(len(triangle), count)
        basis, inverse = np.zeros((most, len(triangle))), np.zeros((most, most))
        for position, column in enumerate(self._columns):
            rank = len(self._kept)
            if rank == most:
                break
            tick()
            along = basis[:rank] @ column
            rest = column - along @ basis[:rank]
            rest -= (basis[:rank] @ rest) @ basis[:rank]  # twice is enough
            length = np.linalg.norm(rest)
            combination = inverse[:rank, :rank] @ along
            if length > rounding * (1 + np.abs(combination).sum()):
                basis[rank] = rest / length
                inverse[:rank, rank], inverse[rank, rank] = -combination / length, 1 / length
                self._kept.append(position)
            elif (involved := np.abs(combination) > 1e-3).sum() > 1:
                self.in_doubt |= inverse.diagonal()[:rank][involved].max() > 1 / BARELY_INDEPENDENT
        self._basis = basis[: len(self._kept)]
        self.independent: Array = self._free[self._kept]  # positions in θ

    def null_space(self) -> tuple[Array, Array]:
        """For each redundant term, a change of θ that changes no score, as a column; and the size
        of the terms that cancel in it."""
        redundant = np.setdiff1d(np.arange(len(self._free)), self._kept)
        coordinates = self._basis @ self._columns.T
        null = np.zeros((self._size, len(redundant)))
        null[self.independent] = -solve_triangular(
            coordinates[:, self._kept], coordinates[:, redundant]
        )
        null[self._free[redundant], np.arange(len(redundant))] = 1.0
        null[self._free] /= self._scale[:, None]
        return null, self._lengths @ np.abs(null[self._free])


def without_redundancy(problem: Problem) -> Problem:
    found = Dependencies(problem, problem.counted())
    return replace(problem, free=found.independent, rank_in_doubt=found.in_doubt)
