"""Every product of a design equals that of the dense matrix that it stands for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from logitflow.core.blocks import Coded, Dense, Sparse
from logitflow.core.design import Design
from logitflow.core.prediction import scores


@st.composite
def designs(draw):
    """A design, the matrix that it stands for, and a generator."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    rows = draw(st.sampled_from([30, 900]))
    blocks, columns = [], [np.ones((rows, 1))]
    for kind in draw(
        st.lists(st.sampled_from(["dense", "sparse", 3, 150]), min_size=1, max_size=3)
    ):
        if kind == "dense":
            columns.append(rng.integers(-9, 9, (rows, rng.integers(0, 4))))
            blocks.append(Dense(np.asfortranarray(columns[-1])))
        elif kind == "sparse":
            blocks.append(Sparse(sparse.random_array((rows, 90), density=0.02, rng=rng).tocsr()))
            columns.append(blocks[-1].values.toarray())
        else:
            codes, places = rng.integers(0, kind, rows, np.uint8), rng.permutation(kind) - 1
            blocks.append(Coded(codes, places, kind - 1))
            columns.append(places[codes][:, None] == np.arange(kind - 1))
    design, X = Design(blocks), np.hstack(columns)
    if draw(st.booleans()):
        T = np.diag(np.r_[1, rng.uniform(0.5, 2, design.size - 1)])
        T[0, 1:] = rng.normal(size=design.size - 1)
        kept = np.flatnonzero(np.r_[True, rng.random(design.size - 1) < 0.8])
        design, X = design.recombined(sparse.csr_array(T)).with_columns(kept), (X @ T)[:, kept]
    return design, X, rng


@given(designs(), st.booleans(), st.booleans())
def test_a_sweep(case, precise, sampled):
    design, X, rng = case
    theta, weights = rng.normal(size=design.size), rng.random(len(X))
    positions = np.flatnonzero(weights > 0.5) if sampled else None
    if sampled:
        X, weights = X[positions], weights[positions]
    sums, total = design.sweep(
        theta, lambda rows, z: (weights[rows] * z, z.sum()), positions, precise
    )
    np.testing.assert_allclose(sums, X.T @ (weights * (X @ theta)), atol=1e-8)
    assert total == pytest.approx((X @ theta).sum())
    np.testing.assert_allclose(scores(theta, design, positions), X @ theta, atol=1e-10)


@given(designs())
def test_rows_and_sums(case):
    design, X, rng = case
    weights = rng.random(len(X))
    np.testing.assert_allclose(design.dense(), X, atol=1e-12)
    np.testing.assert_allclose(design.dense_rows(slice(3, 9)), X[3:9], atol=1e-12)
    np.testing.assert_allclose(design.transposed_times(weights), weights @ X, atol=1e-9)
    assert (design.magnitudes(weights, 1) >= weights @ np.abs(X) - 1e-9).all()
    if design.recombination is None:
        np.testing.assert_allclose(design.magnitudes(weights, 2), weights @ X**2)
    positions, part = design.dense_part()
    np.testing.assert_allclose(part.dense(), X[:, positions], atol=1e-12)
