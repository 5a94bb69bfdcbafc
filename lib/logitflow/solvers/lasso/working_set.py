"""Most terms stay at 0, so the solvers see only some. One pass over X then checks the others."""

import numpy as np
from scipy import sparse

from logitflow.core.arrays import Array
from logitflow.core.blocks import Block, Dense, Sparse
from logitflow.core.design import Design

FEWEST = 64  # terms in a working set
GROWTH = 1.5  # its size over the number of terms that are not 0
MOST_COPIED = 1 << 27  # cells of X: 1 GB


def chosen(pulls: Array, held: Array, l1: float) -> Array:
    """The positions in θ of the terms that are `held`, and of the others with the most pull."""
    count, steep = int(held.sum()), int((~held & (np.abs(pulls) > l1)).sum())
    size = max(FEWEST, int(GROWTH * count), count + min(steep, count))
    if size >= len(pulls) / GROWTH:
        return np.arange(len(pulls))
    return np.sort(np.argpartition(np.where(held, -np.inf, -np.abs(pulls)), size)[:size])


def narrowed(design: Design, positions: Array) -> Design:
    """The terms at these sorted `positions`, the intercept first, copied for faster passes."""
    if len(positions) == design.size:
        return design
    mixing = None if design.recombination is None else design.recombination[:, positions]
    sources = positions if mixing is None else np.unique(mixing.nonzero()[0])
    blocks: list[Block] = []
    for block, span in zip(design.blocks, design.spans, strict=True):
        columns = sources[(span.start <= sources) & (sources < span.stop)] - span.start
        if len(columns) == block.width:
            blocks.append(block)
        elif not isinstance(block, Dense):
            blocks.append(Sparse(sparse.csr_array(block.matrix()[:, columns])))
        elif len(block) * len(columns) <= MOST_COPIED:
            blocks.append(Dense(block.values[:, columns].astype(float, copy=False)))
        else:
            return design.with_columns(positions)
    return Design(blocks, None if mixing is None else mixing[sources])
