"""Stratified k-fold cross-validation in which each fold learns its own terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from statistics import stdev
from typing import get_args

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.design import Design
from logitflow.core.prediction import scores
from logitflow.data.observations import Observations
from logitflow.evaluation.folds import FoldFits, FoldPlan, without
from logitflow.evaluation.held_out import by_fold
from logitflow.evaluation.records import FoldScores, Validation
from logitflow.evaluation.reliability import reliability
from logitflow.evaluation.summary_columns import METRICS
from logitflow.models.model import Model
from logitflow.models.training import ModelSpec, objective_of, train
from logitflow.names import listing
from logitflow.runtime import single_threaded_blas
from logitflow.solvers.result import Status
from logitflow.solvers.starts import Start, for_folds
from logitflow.terms.designs import Encoded, encode, share
from logitflow.terms.encoder import Encoder


@dataclass(frozen=True)
class CrossValidated:
    validation: Validation
    fits: FoldFits


def _starts(
    full: Model,
    rows: Observations,
    whole: Design,
    folds: Sequence[tuple[Observations, Encoder, Design | None]],
) -> Sequence[Start | None]:
    if full.status != "converged":
        return [None] * len(folds)
    known, lam = dict(zip(full.terms, full.saved.theta, strict=True)), full.saved.lam
    thetas = [np.array([known.get(name, 0.0) for name in fold[1].names]) for fold in folds]
    # Sampling weights are scaled anew in each fold, so its Hessian is no part of the full one.
    if any(design is None for *_, design in folds) or rows.weight is not None:
        return [Start(theta) for theta in thetas]
    objectives = (
        objective_of(training, design, lam) for training, _, design in folds if design is not None
    )
    return for_folds(objective_of(rows, whole, lam), full.theta, objectives, thetas)


def _held_out_log_odds(model: Model, design: Design, rows: Observations, held: Array) -> Array:
    """What `model.log_odds` gives, but from the design wherever that can stand for the row."""
    log_odds = scores(model.theta, design, held)
    if len(unseen := np.flatnonzero(model.encoder.unseen(rows.columns)[held])):
        log_odds[unseen] = model.log_odds(rows.columns[held[unseen]])
    return log_odds


def _note(statuses: Sequence[Status]) -> str | None:
    def folds(*kinds: str) -> str:
        numbers = [number for number, status in enumerate(statuses, 1) if status in kinds]
        return f"fold{'s' * (len(numbers) > 1)} {listing(numbers)}" if numbers else ""

    if unfinished := folds("max_iter", "stalled"):
        return f"The fit did not converge in {unfinished}, so the held-out scores are not reliable."
    if separated := folds("separated"):
        return (
            f"The classes separate in {separated}: the model sorts some training rows without a "
            "mistake, and becomes far too sure. Its log loss on other rows then means nothing. "
            "Use a λ above 0."
        )
    return None


@single_threaded_blas
def cross_validate(
    spec: ModelSpec,
    rows: Observations,
    encoded: Encoded,
    full: Model,
    plan: FoldPlan,
    held_out: Array,
) -> CrossValidated:
    """The out-of-fold metrics of `spec`. `full` is its fit to all of the `encoded` rows."""
    fits = FoldFits([], [])
    if not plan.encoders:
        return CrossValidated(Validation(lam=spec.lam, note=plan.note), fits)
    spec = replace(spec, settings=replace(spec.settings, explain=False))
    whole, designs = share(encoded, plan.encoders, rows.columns)
    folds = list(
        zip((without(rows, each) for each in held_out), plan.encoders, designs, strict=True)
    )
    starts = _starts(full, rows, whole, folds)
    log_odds, statuses = [], []
    for (training, encoder, design), counts, start in zip(folds, held_out, starts, strict=True):
        own = encode(encoder, rows.columns) if design is None else Encoded(encoder, design)
        model, held = train(spec, training, own, start), np.flatnonzero(counts)
        log_odds.append(_held_out_log_odds(model, own.design, rows, held))
        statuses.append(model.status)
        fits.thetas.append(model.theta)
        fits.thresholds.append(model.threshold)
        del own  # a fold's own matrix goes before the next is made

    lines = by_fold(rows, held_out, log_odds, fits.thresholds)
    ends = accumulate(map(len, log_odds), initial=0)
    pooled = lines.predictions()
    parts = [lines.predictions(slice(*each)) for each in pairwise(ends)]
    scored = tuple(
        FoldScores(**vars(each.metrics()), fold=at + 1, status=statuses[at], terms=len(theta) - 1)
        for at, (each, theta) in enumerate(zip(parts, fits.thetas, strict=True))
    )
    validation = Validation(
        lam=spec.lam,
        status=max(statuses, key=get_args(Status).index),
        note=" ".join(filter(None, [plan.note, _note(statuses)])) or None,
        metrics=pooled.metrics(parts),
        reliability=reliability(lines),
        sd={name: _spread([getattr(each, name) for each in scored]) for name in METRICS},
        folds=scored,
        curves=pooled.curves(parts),
    )
    return CrossValidated(validation, fits)


def _spread(values: Sequence[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return stdev(defined) if len(defined) > 1 else None
