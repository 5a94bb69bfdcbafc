"""How much a model needs each raw column: the rise in held-out log loss when it is shuffled."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.objective import loss_and_miss
from logitflow.core.sampling import evenly_drawn
from logitflow.data.columns import Columns
from logitflow.data.observations import Observations
from logitflow.names import EMPTY
from logitflow.runtime import tick
from logitflow.terms.base import Inputs
from logitflow.terms.decomposition import effects_of
from logitflow.terms.encoder import Encoder

SHUFFLES = 20  # of each row, in a small table
MOST_DRAWS = 50_000  # rows to shuffle, in all folds together
LEAST_DRAWS = 1_000
MOST_CELLS = 20_000_000  # draws x effects, unless that leaves fewer than the least
ONE_WAY = 0.9  # the share of a number's movements that must agree, for it to have a direction
COMMON_LEVEL = 0.02  # the share of the rows that a level needs, to be named

Direction = Literal["up", "down", "mixed", "by level", "none"]


@dataclass(frozen=True)
class Importance:
    """A row of importance.csv."""

    term: str
    importance: float
    direction: Direction
    std_error: float | None  # over the folds
    highest_level: str | None


@dataclass(frozen=True)
class Ranking:
    lam: float
    folds: int  # 0 if it comes from the test rows
    columns: list[Importance]  # the most important first; none if no row is held out


class Holdout(NamedTuple):
    """A model, and rows that it was not trained on."""

    encoder: Encoder
    theta: Array
    rows: Observations
    counts: Array | None  # of each row, the observations that it has not seen


def _draw(
    weights: Array, positive: Array, most: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Rows that stand for all, and the share that each stands for. Each class is drawn by itself,
    so that a rare one is not missed."""
    drawn, shares = [], []
    for side in (positive, ~positive):
        if len(rows := np.flatnonzero(side & (weights > 0))):
            wanted = min(most // 2, SHUFFLES * max(len(rows), int(min(most, weights[rows].sum()))))
            size = wanted - wanted % len(rows) if wanted > len(rows) else wanted
            drawn.append(rows[evenly_drawn(weights[rows], size, rng.uniform(0.01, 0.99))])
            shares.append(np.full(size, weights[rows].sum() / weights.sum() / size))
    return np.concatenate(drawn), np.concatenate(shares)


class _Shuffled(NamedTuple):
    """What shuffling one column did in one holdout."""

    rise: float
    # For a number: how far the log odds moved with it, and against it. For a category: by level,
    # how far they moved in rows that were given it, and the share of those rows.
    movements: Array


def _shuffle(
    holdout: Holdout, weights: Array, holdouts: int, rng: np.random.Generator
) -> Iterable[_Shuffled]:
    """Each column in turn. Only the effects that read it are computed again."""
    encoder, theta, rows = holdout.encoder, holdout.theta, holdout.rows
    effects = effects_of(encoder)
    most = max(LEAST_DRAWS, min(MOST_DRAWS, MOST_CELLS // (len(effects) + 1))) // holdouts
    drawn, shares = _draw(weights, rows.positive, max(2, most), rng)
    donors = rng.permutation(evenly_drawn(weights, len(drawn), rng.uniform(0.01, 0.99)))
    own, given = rows.columns[drawn], rows.columns[donors]
    work = Columns(own.numbers.copy("F"), own.codes.copy("F"), own.levels)
    inputs, signs = encoder.inputs(own), np.where(rows.positive[drawn], 1.0, -1.0)
    readers, log_odds = defaultdict(list), rows.with_offset(np.full(len(drawn), theta[0]), drawn)
    for effect in effects:
        log_odds += (before := effect.log_odds(theta, inputs))
        for name in effect.columns:
            readers[name].append((effect, before))
    loss = loss_and_miss(signs * log_odds)[0]

    def swapped(name: str, target: Array, new: Array) -> tuple[float, Array]:
        tick()
        kept, change = target.copy(), np.zeros(len(drawn))
        target[:] = new
        changed = Inputs(work, inputs.numeric, inputs.categorical)
        for effect, before in readers[name]:
            change += effect.log_odds(theta, changed) - before
        target[:] = kept
        rises = loss_and_miss(signs * (log_odds + change))[0] - loss
        return float((shares * rises).sum()), shares * change

    for name, at in inputs.numeric.items():
        rise, change = swapped(name, work.numbers[:, at], given.numbers[:, at])
        along = change * np.nan_to_num(np.sign(given.numbers[:, at] - own.numbers[:, at]))
        yield _Shuffled(rise, np.array([along[along > 0].sum(), -along[along < 0].sum()]))
    for name, at in inputs.categorical.items():
        codes, size = given.codes[:, at], len(own.levels[at])
        rise, change = swapped(name, work.codes[:, at], codes)
        yield _Shuffled(
            rise, np.array([np.bincount(codes, each, size) for each in (change, shares)])
        )


def _direction(along: float, against: float) -> Direction:
    if max(along, against) <= ONE_WAY * (along + against):
        return "mixed"
    return "up" if along > against else "down"


def _highest_level(changes: Array, shares: Array, levels: list[str]) -> str | None:
    if not len(common := np.flatnonzero(shares >= COMMON_LEVEL)):
        return None
    return levels[common[(changes[common] / shares[common]).argmax()]] or EMPTY


def rank_columns(holdouts: list[Holdout], seed: int) -> list[Importance]:
    """`holdouts` are the folds of one table, or its test rows alone."""
    rng, results, totals = np.random.default_rng(seed), [], []
    for holdout in holdouts:
        counts = (
            np.ones(len(holdout.rows)) if holdout.counts is None else holdout.counts.astype(float)
        )
        weight = holdout.rows.weight
        weights = counts if weight is None else counts * (weight / weight.mean())
        if weights.any():
            results.append(list(_shuffle(holdout, weights, len(holdouts), rng)))
            totals.append(weights.sum())
    if not results:
        return []
    encoder, found = holdouts[0].encoder, []
    levels = dict(zip(encoder.categorical, holdouts[0].rows.columns.levels, strict=True))
    for name, *each in zip(encoder.numeric + encoder.categorical, *results, strict=True):
        rises = np.array([one.rise for one in each])
        movements = np.average([one.movements for one in each], axis=0, weights=totals)
        direction: Direction = "none"
        highest = None
        if rises.any() and name in levels:
            direction, highest = (
                "by level",
                _highest_level(movements[0], movements[1], levels[name]),
            )
        elif rises.any():
            direction = _direction(*movements)
        error = float(rises.std(ddof=1) / len(rises) ** 0.5) if len(rises) > 1 else None
        rise = float(np.average(rises, weights=totals))
        found.append(Importance(name, rise, direction, error, highest))
    return sorted(found, key=lambda each: -each.importance)
