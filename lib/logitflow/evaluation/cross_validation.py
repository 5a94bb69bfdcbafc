"""Stratified k-fold cross-validation in which each fold learns its own encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import stdev
from typing import Any

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.design import as_design
from logitflow.core.objective import Objective
from logitflow.core.prediction import scores
from logitflow.data.observations import Observations
from logitflow.data.splits import smallest_class, split
from logitflow.evaluation.columns import METRICS
from logitflow.evaluation.metrics import Predictions, decision_threshold, reaches
from logitflow.model import Model
from logitflow.names import counted, listing
from logitflow.runtime import single_threaded_blas
from logitflow.solvers.fitting import Settings, minimise
from logitflow.solvers.starts import Start, for_folds


def make_folds(rows: Observations, wanted: int, seed: int) -> tuple[Array, str | None]:
    """folds x rows of held-out counts, and a note if there are fewer folds than wanted."""
    smallest = smallest_class(rows)
    size = (
        "For training, the smaller class has only "
        f"{counted(smallest, 'row' if rows.group is None else 'group')}"
    )
    if smallest >= 2:
        folds = min(wanted, smallest)
        held_out = split(rows, [1 / folds] * folds, seed)
        counts = held_out.sum(axis=0, dtype=held_out.dtype)
        trainable = all(
            (counts > held)[rows.label == side].any() for held in held_out for side in (0, 1)
        )
        if trainable and held_out.any(axis=1).all():
            note = f"{size}, so cross-validation uses {folds} folds, not {wanted}."
            return held_out, note if folds < wanted else None
    return np.empty(
        (0, len(rows)), np.uint8
    ), f"{size}, too few to cross-validate. Add rows, or set `folds: 0`."


def training_weights(rows: Observations, held_out: Array) -> Array:
    return np.subtract(1 if rows.count is None else rows.count, held_out, dtype=float)


@dataclass(frozen=True)
class Fold:
    held_out: Array  # a count for each row
    X: Array  # every row, encoded with what this fold's training rows teach
    terms: list[str]


def _starts(rows: Observations, folds: Sequence[Fold], full: Model) -> Sequence[Start | None]:
    if full.status != "converged":
        return [None] * len(folds)
    known = dict(zip(full.terms, full.theta, strict=True))
    thetas = [np.array([known.get(term, 0.0) for term in fold.terms]) for fold in folds]
    if any(fold.X is not folds[0].X for fold in folds):
        return [Start(theta) for theta in thetas]
    design, lam = as_design(folds[0].X), full.saved["lambda"]
    whole = Objective.of(design, rows.positive, rows.weights(), lam)
    parts = [
        Objective.of(design, rows.positive, training_weights(rows, fold.held_out), lam)
        for fold in folds
    ]
    return for_folds(whole, thetas[0], parts, thetas)


def _note(statuses: list[str]) -> str | None:
    def folds(*kinds: str) -> str:
        numbers = [number for number, status in enumerate(statuses, 1) if status in kinds]
        return f"fold{'s' * (len(numbers) > 1)} {listing(numbers)}" if numbers else ""

    if unfinished := folds("max_iter", "stalled"):
        return f"The fit did not converge in {unfinished}, so the held-out scores are not reliable."
    if separated := folds("separated"):
        return (
            f"The training rows separate in {separated}, so the held-out probabilities there are "
            "extreme and their log loss is arbitrary. λ > 0 cures this."
        )
    return None


@single_threaded_blas
def cross_validate(
    rows: Observations,
    folds: Sequence[Fold],
    full: Model,
    folds_note: str | None,
    threshold: float | str,
    tolerance: float,
    max_iter: int,
) -> dict[str, Any]:
    """Metrics of the pooled out-of-fold predictions at the λ of `full`, the fit to all rows."""
    if not folds:
        return dict.fromkeys(["status", "metrics", "sd", "curves"]) | {
            "note": folds_note,
            "folds": [],
        }
    positive = rows.positive
    parts, by_fold = [], []
    for number, (fold, start) in enumerate(zip(folds, _starts(rows, folds, full), strict=True), 1):
        weights = training_weights(rows, fold.held_out)
        objective = Objective.of(as_design(fold.X), positive, weights, full.saved["lambda"])
        fit = minimise(objective, Settings("newton", tolerance, max_iter, explain=False), start)
        held = np.flatnonzero(fold.held_out)
        log_odds = scores(fit.theta, fold.X, held)
        cut = decision_threshold(threshold, positive, weights)
        counts = None if rows.count is None else fold.held_out[held].astype(np.int64)
        parts.append((log_odds, positive[held], reaches(log_odds, cut), counts))
        by_fold.append({"fold": number, "status": fit.status, **Predictions(*parts[-1]).metrics()})

    columns: list[Any] = [
        None if column[0] is None else np.concatenate(column) for column in zip(*parts, strict=True)
    ]
    pooled = Predictions(*columns)
    values = {name: [each[name] for each in by_fold if each[name] is not None] for name in METRICS}
    statuses = [each["status"] for each in by_fold]
    return {
        "status": max(statuses, key=["converged", "separated", "max_iter", "stalled"].index),
        "note": " ".join(filter(None, [folds_note, _note(statuses)])) or None,
        "metrics": pooled.metrics(),
        "sd": {name: stdev(each) if len(each) > 1 else None for name, each in values.items()},
        "folds": by_fold,
        "curves": pooled.curves(),
    }
