"""An encoder's design over the training rows, and the folds' designs as maps of that one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy import sparse

from logitflow.core.arrays import Array, row_blocks
from logitflow.core.blocks import Block, Dense
from logitflow.core.design import Design
from logitflow.core.lookup import Lookup
from logitflow.data.columns import Columns
from logitflow.runtime import parallel_map
from logitflow.terms.base import Shared
from logitflow.terms.encoder import Encoder
from logitflow.terms.gaps import Gaps

MOST_WRITTEN_OUT = 10_000_000  # cells


@dataclass(frozen=True)
class Encoded:
    """Rows as an encoder sees them. It does not depend on λ, so many fits can share it."""

    encoder: Encoder
    design: Design


def _computed(encoder: Encoder, columns: Columns) -> Array:
    X = np.empty((len(columns), encoder.dense_width))

    def fill(rows: slice) -> None:
        X[rows] = encoder.dense_values(columns[rows])

    parallel_map(fill, row_blocks(X))
    return X


def encode(encoder: Encoder, columns: Columns, stored: Array | None = None) -> Encoded:
    """`stored` are the dense terms' values, if they have been computed before."""
    inputs = encoder.inputs(columns)
    blocks: list[Block] = [Dense(_computed(encoder, columns) if stored is None else stored)]
    blocks += [term.block(inputs) for term in encoder.terms[len(encoder.dense) :] if term.width]
    return Encoded(encoder, Design(_written_out(blocks)))


def _written_out(blocks: list[Block]) -> list[Block]:
    """Where memory allows, one matrix is faster than many look-ups side by side."""
    tables = [block for block in blocks if isinstance(block, Lookup)]
    width = sum(block.width for block in tables)
    if not tables or len(tables[0]) * width > MOST_WRITTEN_OUT:
        return blocks
    merged: list[Block] = []
    for is_table, run in groupby(blocks, lambda block: isinstance(block, Lookup)):
        members = list(run)
        merged += [Dense(np.hstack([each.matrix() for each in members]))] if is_table else members
    return [block for block in merged if block.width]


def _recombination(encoder: Encoder, shared: Shared, width: int) -> sparse.csr_array | None:
    sources, targets, factors = [np.zeros(1, int)], [np.zeros(1, int)], [np.ones(1)]  # intercept
    for term, span in encoder.placed:
        if (combination := term.combination(shared)) is None:
            return None
        sources.append(np.asarray(combination.sources, int))
        targets.append(np.asarray(combination.targets, int) + span.start)
        factors.append(np.asarray(combination.factors, float))
    places = np.concatenate(sources), np.concatenate(targets)
    matrix = sparse.csr_array((np.concatenate(factors), places), shape=(width, encoder.size))
    matrix.eliminate_zeros()
    return matrix


def share(
    full: Encoded, folds: Sequence[Encoder], columns: Columns
) -> tuple[Design, list[Design | None]]:
    """The full design and each fold's, over the same blocks. None where a fold needs its own."""
    encoder, inputs = full.encoder, full.encoder.inputs(columns)
    placed = [(term, span.start) for term, span in encoder.placed]
    gaps = {
        name: first + at
        for term, first in placed
        if isinstance(term, Gaps)
        for at, name in enumerate(term.columns)
    }
    # A fold fills gaps with its own mean, also where the full fit has no flag for them.
    has_gaps = np.isnan(columns.numbers.min(axis=0)).tolist()
    unflagged = [name for name, at in inputs.numeric.items() if has_gaps[at] and name not in gaps]
    gaps |= {name: encoder.size + at for at, name in enumerate(unflagged)}
    shared = Shared({term.key: (term, first) for term, first in placed}, gaps)
    width = encoder.size + len(unflagged)
    maps = [_recombination(fold, shared, width) for fold in folds]
    if all(each is None for each in maps):
        return full.design, [None] * len(folds)

    basis = whole = full.design
    if unflagged:
        basis = Design([*full.design.blocks, Dense(np.isnan(inputs.numbers(unflagged)))])
        whole = basis.recombined(sparse.eye_array(width, encoder.size, format="csr"))

    def design(matrix: sparse.csr_array) -> Design:
        is_identity = (
            matrix.shape[1] == width and not (matrix - sparse.eye_array(width)).count_nonzero()
        )
        return basis if is_identity else basis.recombined(matrix)

    return whole, [None if each is None else design(each) for each in maps]
