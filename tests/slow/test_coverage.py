"""How often the 95% intervals hold the true coefficient. `pytest -s` prints the shares."""

import numpy as np
import pytest
from scipy.special import ndtr

from logitflow.data.columns import Columns
from logitflow.data.observations import Observations
from logitflow.inference.table import find_effects
from logitflow.terms.recipe import Recipe

pytestmark = pytest.mark.slow

TRUTH = np.array([-0.5, 0.5, 1.0])  # the intercept, a number and a flag
STUDIES = 4_000  # so that a share has a standard error of 0.35%


def observed(rng, flag, noise=None, **more):
    X = np.column_stack([rng.normal(size=len(flag)), flag])
    noise = rng.logistic(size=len(X)) if noise is None else noise
    label = (noise < TRUTH[0] + X @ TRUTH[1:]).astype(np.int8)
    columns = Columns(X, np.empty((len(X), 0), int), [])
    return Observations(np.arange(len(X)) + 1, label, columns, **more)


def plain(rng, rows):
    return observed(rng, rng.integers(2, size=rows))


def rare_flag(rng, rows):
    """Six rows have it, and they fall in one class in a study of every fifteen or so."""
    return observed(rng, np.arange(rows) < 6)


def grouped(rng, groups):
    """Groups of 5 to 15 rows share their flag and 30% of their noise, which stays logistic."""
    group = np.repeat(np.arange(groups), rng.integers(5, 16, groups))
    normal = 0.3**0.5 * rng.normal(size=groups)[group] + 0.7**0.5 * rng.normal(size=len(group))
    return observed(rng, group % 2, np.log(ndtr(normal) / ndtr(-normal)), group=group)


def weighted(rng, rows):
    """Log-normal weights, which amount to about 37% of the rows."""
    return observed(rng, rng.integers(2, size=rows), weight=rng.lognormal(size=rows))


@pytest.mark.parametrize(
    ("draw", "size"),
    [
        (plain, 500),
        (rare_flag, 60),
        (grouped, 20),
        (grouped, 100),
        (weighted, 300),
        (weighted, 1000),
    ],
)
def test_intervals_cover_93_to_97_percent(draw, size):
    rng, recipe, hits = np.random.default_rng(0), Recipe(["number", "flag"], []), []
    for _ in range(STUDIES):
        estimates = find_effects(recipe, draw(rng, size)).table.estimates
        low, high = np.array([(each.low, each.high) for each in estimates], float).T
        hits.append((low <= TRUTH) & (high >= TRUTH))  # no interval counts as a miss
    shares = np.mean(hits, axis=0)
    print(f"\n{draw.__name__} {size}:", *(f"{share:.1%}" for share in shares))
    assert shares.min() >= 0.93 and shares.max() <= 0.97


@pytest.mark.parametrize("shared", [1, 0.3])
@pytest.mark.parametrize("terms", [7, 10])
def test_many_columns_that_are_constant_in_groups(terms, shared, groups=60):
    """The hardest case for the sandwich. A group's five rows share all their noise, or some."""
    rng, group, hits = np.random.default_rng(0), np.repeat(np.arange(groups), 5), []
    truth, recipe = np.eye(terms)[0] / 2, Recipe([f"x{at}" for at in range(terms)], [])
    for _ in range(STUDIES // terms):
        X, normal = rng.normal(size=(groups, terms))[group], rng.normal(size=len(group))
        normal = shared**0.5 * rng.normal(size=groups)[group] + (1 - shared) ** 0.5 * normal
        label = (np.log(ndtr(normal) / ndtr(-normal)) < X @ truth).astype(np.int8)
        columns = Columns(X, np.empty((len(X), 0), int), [])
        rows = Observations(np.arange(len(X)) + 1, label, columns, group=group)
        table = find_effects(recipe, rows).table
        low, high = np.array([(each.low, each.high) for each in table.estimates[1:]], float).T
        hits.append((low <= truth) & (high >= truth))
    print(f"\n{groups} groups, {terms} terms, {shared}: {table.method} {np.mean(hits):.1%}")
    assert np.mean(hits) >= 0.93
