"""metrics.json: all that is measured of one fit."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from logitflow.core.arrays import RUN, Array
from logitflow.core.design import Design
from logitflow.core.prediction import scores
from logitflow.core.sigmoid import sigmoid
from logitflow.data.observations import Observations
from logitflow.errors import InputError
from logitflow.evaluation.coefficients import is_learned, term_notes, units
from logitflow.evaluation.held_out import on_test_rows
from logitflow.evaluation.metrics import Predictions
from logitflow.evaluation.records import Assessment, Origin
from logitflow.evaluation.reliability import reliability
from logitflow.evaluation.standard_errors import infer
from logitflow.explaining.effect_sizes import effect_sizes
from logitflow.models.model import Model
from logitflow.models.training import objective_of
from logitflow.names import counted, fold_case, listing, suggestion
from logitflow.runtime import parallel_map, slices
from logitflow.terms.base import Oddity

Query = Mapping[str, str | float | bool | None]  # a value for each feature


def _query_probability(model: Model, name: str, point: Query) -> float:
    given = {fold_case(column): value for column, value in point.items()}
    if lacking := [feature for feature in model.features if fold_case(feature) not in given]:
        raise InputError(f"the query `{name}` needs a value for {listing(lacking)}.")
    if extra := given.keys() - map(fold_case, model.features):
        unknown = min(extra)
        raise InputError(
            f"the query `{name}` has `{unknown}`, which is no feature. "
            f"{suggestion(unknown, model.features)}"
        )
    # A plain number in the config is the value itself, however the training file wrote it.
    written = [
        unit if isinstance(given[fold_case(column)], str) else None
        for column, unit in zip(model.encoder.numeric, model.saved.units, strict=True)
    ]
    if written != model.saved.units:
        model = Model(replace(model.saved, units=written))
    try:
        scored = model.score_frame({column: [value] for column, value in point.items()})
    except InputError as error:
        raise InputError(f"the query `{name}`: {error}") from None
    if scored.having(Oddity.UNSEEN_LEVEL)[0]:  # in a config, that is a slip of the pen
        raise InputError(f"the query `{name}`: {scored.notes[0]}. Give a level that training has.")
    if scored.unscored[0]:
        raise InputError(f"the query `{name}`: {scored.notes[0]}.")
    return float(scored.probability[0])


def _unseen_note(model: Model, test: Observations) -> str | None:
    unseen = model.encoder.unseen(test.columns)
    if not unseen.any():
        return None
    return (
        f"Test rows with a category unseen in training ({counted(test.total(unseen), 'row')}) are "
        "given that column's average effect or, by the learned map, a typical level's."
    )


def _rms_difference(first: Array, second: Array, weights: Array | None) -> float:
    def squares(part: slice) -> float:
        differences = np.square(sigmoid(first[part]) - sigmoid(second[part]))
        return float((differences if weights is None else differences * weights[part]).sum())

    total = len(first) if weights is None else weights.sum()
    return float(np.sqrt(sum(parallel_map(squares, slices(len(first), RUN))) / total))


def assess(
    dataset: str,
    model: Model,
    design: Design,
    rows: Observations,
    test: Observations | None,
    rivals: Sequence[Model],
    queries: Mapping[str, Query],
) -> Assessment:
    """`rivals` are other solvers' fits of the same problem, to compare probabilities with."""
    answers = {name: _query_probability(model, name, point) for name, point in queries.items()}
    saved, log_odds = model.saved, rows.with_offset(scores(model.theta, design))
    coefficients, inference = infer(model, design, rows.as_binomial())
    tested = on_test_rows(test, model) if test else None
    held_out = tested.predictions() if tested else None
    origin = objective_of(rows, design, saved.lam, saved.l1_ratio).origin()
    return Assessment(
        dataset=dataset,
        lam=saved.lam,
        l1_ratio=saved.l1_ratio,
        solver=saved.solver,
        status=saved.status,
        note=saved.note,
        iterations=saved.iterations,
        cost=saved.cost,
        at_zero=Origin(origin.cost, origin.gradient.tolist()),
        threshold=saved.threshold,
        rows=rows.total(),
        train=Predictions.at_threshold(log_odds, rows, model.threshold).metrics(),
        test=held_out.metrics() if held_out else None,
        test_reliability=reliability(tested) if tested else None,
        test_curves=held_out.curves() if held_out else None,
        test_note=_unseen_note(model, test) if test else None,
        probability_rms_difference={
            rival.saved.solver: _rms_difference(
                log_odds, rows.with_offset(scores(rival.theta, design)), rows.weights()
            )
            for rival in rivals
        },
        inference=inference,
        units=units(model.encoder),
        term_notes=term_notes(model.encoder),
        coefficients=coefficients,
        effect_sizes=effect_sizes(model, rows) if is_learned(model.encoder) else None,
        queries=answers,
        query_inputs={name: dict(point) for name, point in queries.items()},
    )
