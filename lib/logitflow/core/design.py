"""The matrix X, with its column of ones, as the products that a fit needs of it.

    X = [1, block, block, …] T

The blocks are never copied or changed. The recombination T, where there is one, is how a fold has
its own means, scales and levels, and how a fit leaves out a column, on the same blocks.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from logitflow.core.arrays import BLOCK_CELLS, Array, as_matrix, as_sparse, require_finite
from logitflow.core.blocks import Block, Coded, Dense, Index, Sparse
from logitflow.core.products import precise_product
from logitflow.runtime import parallel_map, slices

ROW_OVERHEAD = 8  # the arrays with a number for each row that a pass keeps beside X
CELLS_PER_BLOCK = 1 << 14  # in a part, so that calls of Python do not outweigh the arithmetic
SMALL_CELLS = 1 << 16  # up to here a pass costs calls, not arithmetic, and one matrix takes fewest
# A dense product does this many cells in the time that a sparse one takes for a stored value.
SPARSE_COST = 12
NARROW = 64  # columns, below which that never matters

# From some rows and their scores Xθ, to a value r for each of them and one number to add up.
Visit = Callable[[slice, Array], tuple[Array, float]]
Product = Callable[[Array], Array]
Result = TypeVar("Result")


class Design:
    def __init__(
        self, blocks: Sequence[Block], recombination: sparse.sparray | None = None
    ) -> None:
        self.blocks = blocks
        self.recombination = None if recombination is None else sparse.csr_array(recombination)
        ends = list(accumulate((block.width for block in blocks), initial=1))
        self.spans = [slice(*pair) for pair in pairwise(ends)]  # of the blocks, before T
        self.width = ends[-1]  # before T
        self.size: int = self.width if recombination is None else recombination.shape[1]
        self.entries = 1 + sum(block.entries for block in blocks)
        self.is_sparse = self.width > max(NARROW, SPARSE_COST * self.entries)  # dense would waste
        self._length = len(blocks[0])

    def __len__(self) -> int:
        return self._length

    def take(self, rows: Index) -> "Design":
        return Design([block[rows] for block in self.blocks], self.recombination)

    def recombined(self, recombination: sparse.sparray) -> "Design":
        """X times a sparse matrix, whose first column must keep the intercept as it is."""
        own = self.recombination
        return Design(self.blocks, recombination if own is None else own @ recombination)

    def with_columns(self, positions: Array) -> "Design":
        return self.recombined(sparse.eye_array(self.size, format="csc")[:, positions])

    def without(self, *blocks: Block) -> "Design":
        """The intercept and the other blocks, as they are before T."""
        return Design([each for each in self.blocks if each not in blocks] or [self._no_columns()])

    def parts(self, rows: int | None = None, least: int = 0) -> list[slice]:
        """The fixed ranges of rows that a pass works in, each of which fits the cache."""
        # Each part gives a sum for every column, which must not outweigh its own values.
        cells = max(
            BLOCK_CELLS, ROW_OVERHEAD * self.width, CELLS_PER_BLOCK * len(self.blocks), least
        )
        return slices(
            len(self) if rows is None else rows, int(cells / (self.entries + ROW_OVERHEAD))
        )

    def times(self, theta: Array, positions: Array | None = None, precise: bool = False) -> Array:
        """Xθ, for all rows or those at `positions`. `precise` products survive cancellation."""
        return np.concatenate(self._pass(theta, lambda _, scores, __: scores, positions, precise))

    def sweep(
        self, theta: Array, visit: Visit, positions: Array | None = None, precise: bool = False
    ) -> tuple[Array, float]:
        """Xᵀr, and the sum of the numbers that `visit` makes from Xθ. Each part of X is used twice
        while it is in the cache."""

        def both_ways(rows: slice, scores: Array, transposed: Product) -> tuple[Array, float]:
            values, number = visit(rows, scores)
            return transposed(values), number

        (sums, total), *others = self._pass(theta, both_ways, positions, precise)
        for more, number in others:
            sums += more
            total += number
        return sums if precise or self._is_small(positions) else self.after(sums), total

    def _pass(
        self,
        theta: Array,
        use: Callable[[slice, Array, Product], Result],
        positions: Array | None,
        precise: bool,
    ) -> list[Result]:
        if self._is_small(positions) and not precise:
            return [use(slice(None), self._whole.dot(theta), self._whole.T.dot)]
        coefficients = self.before(theta)

        def one_part(rows: slice) -> Result:
            chosen = rows if positions is None else positions[rows]
            if precise:
                matrix = self.take(chosen).matrix()
                return use(rows, precise_product(matrix, theta), partial(precise_product, matrix.T))
            blocks = [block[chosen] for block in self.blocks]
            return use(rows, self._times(blocks, coefficients), partial(_transposed_times, blocks))

        return parallel_map(
            one_part, self._parts if positions is None else self.parts(len(positions))
        )

    def transposed_times(self, vector: Array) -> Array:
        """Xᵀr."""
        if self._is_small():
            return vector.dot(self._whole)
        return self.after(self._sum(lambda blocks, rows: _transposed_times(blocks, vector[rows])))

    def magnitudes(self, weights: Array, power: int) -> Array:
        """Σ wᵢ |xᵢⱼ|^power for each column; for one that T mixes, the sum over its ingredients."""

        def of_part(blocks: list[Block], rows: slice) -> Array:
            sums = (block.magnitudes(weights[rows], power) for block in blocks)
            return np.concatenate([[weights[rows].sum()], *sums])

        sums = self._sum(of_part)
        return sums if self.recombination is None else sums @ abs(self.recombination).power(power)

    def dense(self, dtype: type = float) -> Array:
        values: Array = np.empty((len(self), self.width), dtype)
        values[:, 0] = 1.0
        for block, span in zip(self.blocks, self.spans, strict=True):
            block.write(values[:, span])
        if self.recombination is None:
            return values
        return (values @ self.recombination).astype(dtype, copy=False)

    def dense_rows(self, rows: Index, dtype: type = float) -> Array:
        """A new array."""
        if self._is_small():
            return self._whole[rows].astype(dtype)
        return self.take(rows).dense(dtype)

    def matrix(self) -> Array | sparse.csr_array:
        if not self.is_sparse:
            return self.dense()
        columns = [np.ones((len(self), 1)), *(block.matrix() for block in self.blocks)]
        values = sparse.hstack([sparse.csr_array(each) for each in columns], "csr")
        return values if self.recombination is None else values @ self.recombination

    def dense_part(self) -> tuple[Array, "Design"]:
        """The positions in θ of the intercept and the columns worth holding densely, and those
        columns alone."""
        if not self.is_sparse:
            return np.arange(self.size), self
        chosen = [at for at, block in enumerate(self.blocks) if isinstance(block, Dense)]
        part = Design([self.blocks[at] for at in chosen] or [self._no_columns()])
        sources = np.r_[(0, *(self.spans[at] for at in chosen))]
        positions = np.r_[0, self._made_from(sources[1:])]
        if self.recombination is not None:
            part = part.recombined(self.recombination[sources][:, positions])
        return positions, part

    def categories(self) -> list[Array]:
        """For each coded block, the positions in θ of its indicators."""
        spans = zip(self.blocks, self.spans, strict=True)
        return [self._made_from(np.r_[span]) for block, span in spans if isinstance(block, Coded)]

    def before(self, theta: Array) -> Array:
        """Tθ: coefficients for the blocks' own columns."""
        return theta if self.recombination is None else self.recombination @ theta

    def after(self, sums: Array) -> Array:
        """Tᵀs: sums over the blocks' own columns, as sums over those of X."""
        return sums if self.recombination is None else self._transposed @ sums

    def require_finite(self) -> None:
        """Only a dense block can hide a bad value: `as_sparse` has looked at its own."""
        for block in self.blocks:
            if isinstance(block, Dense):
                require_finite(block.values)

    def _no_columns(self) -> Block:
        return Dense(np.empty((len(self), 0)))

    def _made_from(self, sources: Array) -> Array:
        if self.recombination is None:
            return sources
        return np.unique(self.recombination[sources].nonzero()[1])

    @cached_property
    def _transposed(self) -> sparse.csr_array:
        return sparse.csc_array(self.recombination).T

    @cached_property
    def _parts(self) -> list[slice]:
        return self.parts()

    @cached_property
    def _whole(self) -> Array:
        return np.asfortranarray(self.dense())  # NumPy and BLAS are quickest along the long side

    def _is_small(self, positions: Array | None = None) -> bool:
        return positions is None and self._length * self.width <= SMALL_CELLS

    def _sum(self, of_part: Callable[[list[Block], slice], Array]) -> Array:
        sums = parallel_map(
            lambda rows: of_part([block[rows] for block in self.blocks], rows), self._parts
        )
        return np.add.reduce(sums)

    def _times(self, blocks: list[Block], coefficients: Array) -> Array:
        scores = blocks[0].times(coefficients[self.spans[0]])
        for block, span in zip(blocks[1:], self.spans[1:], strict=True):
            scores += block.times(coefficients[span])
        scores += coefficients[0]
        return scores


def as_design(X: Any) -> Design:
    """For what users pass as X, which has no column of ones."""
    if isinstance(X, Design):
        return X
    return Design([Sparse(as_sparse(X)) if sparse.issparse(X) else Dense(as_matrix(X))])


def _transposed_times(blocks: list[Block], vector: Array) -> Array:
    sums = (block.transposed_times(vector) for block in blocks)
    return np.concatenate([[np.add.reduce(vector)], *sums])
