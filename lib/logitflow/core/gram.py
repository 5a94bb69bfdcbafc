"""AᵀA, where A is some rows of X, each times a factor; and a square root of it that is not made
from AᵀA, which has only half of A's digits."""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from logitflow.core.arrays import BLOCK_CELLS, Array
from logitflow.core.blocks import Block, Coded
from logitflow.core.design import Design
from logitflow.runtime import parallel_map, slices, tick

PART_CELLS = BLOCK_CELLS // 2  # a part is held twice: as it is, and scaled
FAT_PART = 1024  # rows that are enough for BLAS to reach its speed, however wide they are
LANES = 4  # partial results held at once, each size x size; half as many where that is large


def _in_lanes(rows: int, size: int, add: Callable[[Array | None, slice], Array]) -> list[Array]:
    """Fold the parts into a few results, in an order that the number of threads does not change."""
    parts = slices(rows, max(PART_CELLS // size, min(4 * size, FAT_PART)))
    count = min(len(parts), LANES if size <= FAT_PART else LANES // 2)

    def lane(first: int) -> Array:
        result = add(None, parts[first])
        for part in parts[first + count :: count]:
            tick()
            result = add(result, part)
        return result

    return parallel_map(lane, range(count))


def _scaled(design: Design, roots: Array, at: Array | None, part: slice, dtype: type) -> Array:
    rows = design.dense_rows(part if at is None else at[part], dtype)
    rows *= roots[part].astype(dtype, copy=False)[:, None]
    return rows


def gram(design: Design, roots: Array, at: Array | None = None, single: bool = False) -> Array:
    """Of all rows, or those `at` some positions. In `single` precision it may overflow."""
    if design.is_sparse:
        design = design if at is None else design.take(at)
        if 2 * design.size > design.width:
            return _by_blocks(design, roots**2)
        kept = sparse.diags_array(roots) @ design.matrix()  # T leaves out most columns
        return np.asarray((kept.T @ kept).toarray())

    def add(total: Array | None, part: slice) -> Array:
        rows = _scaled(design, roots, at, part, np.float32 if single else float)
        if total is None:
            return rows.T.dot(rows).astype(float, copy=False)
        total += rows.T.dot(rows)
        return total

    if len(roots) * design.size <= PART_CELLS:
        return add(None, slice(None))
    total, *others = _in_lanes(len(roots), design.size, add)
    for other in others:
        total += other
    return total


def _cross(first: Block, second: Block, weights: Array) -> Array:
    """firstᵀ diag(weights) second."""
    if isinstance(first, Coded) and isinstance(second, Coded):  # a cross-tabulation
        shape = (first.width + 1, second.width + 1)
        pairs = first.places() * shape[1] + second.places()
        return np.bincount(pairs, weights, shape[0] * shape[1]).reshape(shape)[1:, 1:]
    if isinstance(first.matrix(), np.ndarray) and not isinstance(second.matrix(), np.ndarray):
        return _cross(second, first, weights).T
    product = (sparse.diags_array(weights) @ first.matrix()).T @ second.matrix()
    return product if isinstance(product, np.ndarray) else product.toarray()


def _by_blocks(design: Design, weights: Array) -> Array:
    result = np.zeros((design.width, design.width))
    result[0] = result[:, 0] = sums = Design(design.blocks).transposed_times(weights)

    def fill(pair: tuple[tuple[Block, slice], tuple[Block, slice]]) -> None:
        (first, down), (second, across) = pair
        if down == across and isinstance(first, Coded):  # no row has two levels
            np.fill_diagonal(result[down, down], sums[down])
            return
        # Each part makes a whole product, so it must have rows enough to outweigh that.
        for rows in design.parts(least=first.width * second.width):
            result[down, across] += _cross(first[rows], second[rows], weights[rows])
        result[across, down] = result[down, across].T

    blocks = list(zip(design.blocks, design.spans, strict=True))
    parallel_map(fill, list(combinations_with_replacement(blocks, 2)))
    return design.after(design.after(result).T)


def triangle(*pieces: Array) -> Array:
    """R of a QR factorisation of the pieces, one below the other."""
    return np.asarray(np.linalg.qr(np.vstack(pieces), mode="r"))


def _triangle_of(rows_at: Callable[[slice], Array], rows: int, size: int) -> Array:
    def add(above: Array | None, part: slice) -> Array:
        return triangle(rows_at(part)) if above is None else triangle(above, rows_at(part))

    found = _in_lanes(rows, size, add)
    return found[0] if len(found) == 1 else triangle(*found)


def gram_root(design: Design, roots: Array, at: Array | None = None) -> Array:
    """A matrix B of few rows, with BᵀB = AᵀA."""
    coded = [block for block in design.blocks if isinstance(block, Coded)]
    if not (design.is_sparse and coded):
        return _triangle_of(
            lambda part: _scaled(design, roots, at, part, float), len(roots), design.size
        )

    # A category's indicators are orthogonal already, and what they leave of the other columns is
    # each row less its level's mean. So the largest category takes no part in the QR.
    span = design.spans[design.blocks.index(max(coded, key=lambda block: block.width))]
    rest = np.r_[: span.start, span.stop : design.width]
    rows = design if at is None else design.take(at)
    category = rows.blocks[design.spans.index(span)]
    others = rows.without(category)
    levels = category.matrix()
    weighted = levels.T * roots**2
    counts, sums = weighted.sum(axis=1), weighted @ others.matrix()
    means = (sums if isinstance(sums, np.ndarray) else sums.toarray()) / np.where(
        counts > 0, counts, 1.0
    )[:, None]

    def centred(part: slice) -> Array:
        return (others.dense_rows(part) - levels[part] @ means) * roots[part, None]

    remainder = _triangle_of(centred, len(roots), others.size)
    result = np.zeros((category.width + len(remainder), design.width))
    result[: category.width, rest] = means * np.sqrt(counts)[:, None]
    np.fill_diagonal(result[: category.width, span], np.sqrt(counts))
    result[category.width :, rest] = remainder
    return design.after(result.T).T
