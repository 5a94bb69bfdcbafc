"""The one way to a model: the full fit and every fold go through `train`."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.design import Design
from logitflow.core.objective import Objective
from logitflow.data.description import Description
from logitflow.data.observations import Observations
from logitflow.errors import InputError
from logitflow.models.model import Model
from logitflow.models.outcome import explain, separating_names
from logitflow.models.saved import FORMAT_VERSION, SavedModel
from logitflow.runtime import single_threaded_blas
from logitflow.solvers.fitting import Settings, minimise
from logitflow.solvers.starts import Start
from logitflow.terms.designs import Encoded, encode
from logitflow.terms.encoder import Encoder
from logitflow.terms.products import Interaction
from logitflow.terms.recipe import Recipe

MOST_WITHOUT_OPTIMUM = 1_000  # an interaction's columns; showing a separation in more takes minutes


@dataclass(frozen=True)
class ModelSpec:
    data: Description  # the columns and the label, which a model needs to read new rows
    recipe: Recipe
    lam: float
    settings: Settings
    threshold: float | Literal["balanced"] = 0.5  # balanced: the positive share in training
    l1_ratio: float = 0.0


def objective_of(
    rows: Observations, design: Design, lam: float, l1_ratio: float = 0.0
) -> Objective:
    return Objective.of(design, rows.positive, rows.weights(), lam, rows.offset, l1_ratio)


def _means(objective: Objective) -> list[float]:
    sums = objective.design.transposed_times(objective.row_weights())
    return (sums / objective.total).tolist()


def _check_unpenalised(encoder: Encoder, rows: Observations, counted: Array) -> None:
    for term in encoder.terms:
        if isinstance(term, Interaction) and term.width > MOST_WITHOUT_OPTIMUM:
            cells = term.cells(encoder.inputs(rows.columns))
            mixed = np.intersect1d(cells[counted & rows.positive], cells[counted & ~rows.positive])
            if lacking := math.prod(term.shape) - len(mixed):
                raise InputError(
                    f"`{term.title}` has {term.width:,} columns, and in {lacking:,} of its "
                    "combinations the training rows, or a fold's, lack a class. That is too many "
                    "columns to fit without a penalty: take 0 out of `lambdas`, or merge levels."
                )


@single_threaded_blas
def train(
    spec: ModelSpec, rows: Observations, encoded: Encoded | None = None, start: Start | None = None
) -> Model:
    """Learn the terms, θ and the threshold from `rows`. Those with a count of 0 take no part.

    The other two only save time. `encoded` is what the recipe makes of these rows, for any λ.
    """
    if spec.recipe.map == "learned" and not spec.lam > 0:
        raise InputError("the learned map needs λ above 0, such as 1: its terms overlap.")
    if spec.recipe.map == "learned" and spec.l1_ratio:
        raise InputError("`l1_ratio` is not for the learned map, which chooses its own terms.")
    encoded = encoded or encode(spec.recipe.learn(rows), rows.columns)
    objective = objective_of(rows, encoded.design, spec.lam, spec.l1_ratio)
    if spec.lam == 0:
        _check_unpenalised(encoded.encoder, rows, objective.counted())
    fit = minimise(objective, spec.settings, start)
    threshold = spec.threshold
    if threshold == "balanced":
        threshold = float(np.average(rows.positive, weights=objective.weights))
    data, names = spec.data, encoded.encoder.names
    separating = separating_names(
        fit, encoded.encoder, rows.columns, objective, spec.settings.tolerance
    )
    redundant = tuple(names[at] for at in fit.redundant_terms)
    saved = SavedModel(
        format_version=FORMAT_VERSION,
        lam=float(spec.lam),
        l1_ratio=float(spec.l1_ratio),
        solver=fit.solver,
        status=fit.status,
        note=explain(fit, separating, redundant, len(rows)) if spec.settings.explain else None,
        cost=fit.cost,
        gap=fit.gap if np.isfinite(fit.gap) else None,
        iterations=fit.iterations,
        factorisations=fit.factorisations,
        method=fit.method,
        separation=fit.separation,
        separating_terms=separating,
        redundant_terms=redundant,
        terms=names,
        theta=fit.theta.tolist(),
        threshold=float(threshold),
        label=data.label,
        id=data.id,
        offset=data.column_for("offset"),
        trials=data.column_for("trials"),
        count=data.column_for("count"),
        weight=data.column_for("weight"),
        spellings=data.spellings,
        positives=data.positives,
        profile=data.profile,
        headerless_columns=None if data.has_header else [each.name for each in data.columns],
        ranges=[(each.min, each.max) for each in data.numeric],
        units=[each.unit for each in data.numeric],
        encoder=encoded.encoder,
        means=_means(objective) if spec.settings.explain else None,
    )
    return Model(saved, fit.trace)
