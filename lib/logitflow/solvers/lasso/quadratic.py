"""A matrix M like the Hessian, to be solved with on any face: some terms free, the rest held."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.linalg import blas, lapack

from logitflow.core.arrays import Array
from logitflow.core.curvature import scaled_condition
from logitflow.core.gram import triangle

# Shares of the diagonal that are added to it, since twins or too few rows make a face singular.
DAMPING, ROOT_DAMPING = 1e-12, 1e-28
FEW_TERMS = 64  # to keep so few rows of a factor saves nothing
MOST_PASSES = 200  # of conjugate gradients, for one solution


class Quadratic(Protocol):
    name: str
    lengths: Array  # the square roots of M's diagonal, or about that
    damping: float
    is_rough: bool  # is a solution only a guess?

    def times(self, vector: Array) -> Array:
        """M v."""

    def solve(self, free: Array, vector: Array) -> Array:
        """M⁻¹v on the terms where `free` is true, and 0 elsewhere."""


def _lengths(diagonal: Array) -> Array:
    return np.sqrt(np.where(diagonal > 0, diagonal, 1.0))


class Whole:
    """M = `gram` + diag(`ridge`), with a factor of the last face. With a `root` of `gram`, that is
    made by QR, which keeps twice the digits."""

    is_rough = False

    def __init__(self, gram: Array, ridge: Array, root: Array | None = None) -> None:
        self.gram, self.ridge, self.root = gram, ridge, root
        self.name = "Cholesky" if root is None else "QR"
        self.damping = DAMPING if root is None else ROOT_DAMPING
        self.lengths = _lengths(gram.diagonal() + ridge)
        self._face = b""
        self._order = np.empty(0, int)  # of the factor's terms
        self._factor = np.empty((0, 0))

    def times(self, vector: Array) -> Array:
        if self.root is None:
            return blas.dsymv(1.0, self.gram.T, vector, 1.0, self.ridge * vector, overwrite_y=True)
        return self.root.dot(vector).dot(self.root) + self.ridge * vector

    def solve(self, free: Array, vector: Array) -> Array:
        if (face := free.tobytes()) != self._face:
            self._face = face
            (self._cholesky if self.root is None else self._qr)(free)
        solution = np.zeros(len(vector))
        whitened = blas.dtrsv(self._factor, vector[self._order], trans=1)
        solution[self._order] = blas.dtrsv(self._factor, whitened)
        return solution

    def condition(self) -> float:
        """Of the last face's factor."""
        return scaled_condition(self._factor, self.lengths[self._order])

    def _qr(self, free: Array) -> None:
        assert self.root is not None
        self._order = free.nonzero()[0]
        ridge = np.sqrt(self.ridge + ROOT_DAMPING * self.lengths**2)[free]
        self._factor = np.asfortranarray(triangle(self.root[:, free], np.diag(ridge)))

    def _cholesky(self, free: Array, damping: float = DAMPING) -> None:
        """Terms that enter go last, and are the likeliest to leave. So most of the factor stays."""
        kept = 0
        if len(self._order) > FEW_TERMS and damping == DAMPING:
            stays, enters = free[self._order], free.copy()
            enters[self._order] = False
            kept = len(stays) if stays.all() else int(stays.argmin())
            order = np.concatenate([self._order[stays], enters.nonzero()[0]])
        else:
            order = free.nonzero()[0]
        rest = order[kept:]
        rows = self.gram.take(rest, 0).take(order, 1)
        corner = rows[:, kept:]
        corner.flat[:: len(rest) + 1] += (self.ridge + damping * self.lengths**2)[rest]
        if kept:
            factor = np.zeros((len(order), len(order)), order="F")
            factor[:kept, :kept] = head = np.asfortranarray(self._factor[:kept, :kept])
            factor[:kept, kept:] = border = blas.dtrsm(1.0, head, rows[:, :kept].T, trans_a=1)
            factor[kept:, kept:], failed = lapack.dpotrf((corner - border.T.dot(border)).T)
        else:
            factor, failed = lapack.dpotrf(corner.T, overwrite_a=True)
        self._order, self._factor = order, factor
        if failed and damping < 1:
            self._cholesky(free, 100 * damping)


class Centred:
    """For terms too many to factor. The `dense` ones are; the others are centred and scaled."""

    name = "diagonal"
    is_rough = True

    def __init__(self, dense: Array, head: Whole, means: Array, spreads: Array) -> None:
        self.dense, self.head, self.means, self.spreads = dense, head, means, spreads
        self.damping = head.damping
        self.lengths = np.sqrt(spreads)
        self.lengths[dense] = head.lengths

    def times(self, vector: Array) -> Array:
        product, of_head = self.spreads * vector, vector[self.dense]
        of_head[0] += self.means.dot(vector)
        product[self.dense] = self.head.times(of_head)
        return product + self.means * product[0]

    def solve(self, free: Array, vector: Array) -> Array:
        solution = (vector - self.means * vector[0]) / self.spreads * free
        solution[self.dense] = self.head.solve(free[self.dense], vector[self.dense])
        solution[0] -= self.means.dot(solution)
        return solution


class ByProducts:
    """M known only by its products, and solved by conjugate gradients until `share` of the squared
    error is left (Nocedal and Wright, 5.3). The `guide` is something like M."""

    def __init__(self, times: Callable[[Array], Array], guide: Quadratic, share: float) -> None:
        self._times, self.guide, self.share = times, guide, share
        self.name, self.lengths = guide.name, guide.lengths
        self.damping, self.is_rough = guide.damping, guide.is_rough

    def times(self, vector: Array) -> Array:
        return self._times(vector)

    def solve(self, free: Array, vector: Array) -> Array:
        solution, residual = np.zeros(len(vector)), vector * free
        search, damping = self.guide.solve(free, residual), self.damping * self.lengths**2
        error = first = float(residual.dot(search))
        for _ in range(MOST_PASSES):
            if not error > self.share * first:
                break
            image = (self._times(search) + damping * search) * free
            if not (bend := float(search.dot(image))) > 0:
                break
            length = error / bend
            solution, residual = solution + length * search, residual - length * image
            guess = self.guide.solve(free, residual)
            error, previous = float(residual.dot(guess)), error
            search = guess + error / previous * search
        return solution
