"""metrics.json: all that is measured of one fit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.prediction import scores, sigmoid
from logitflow.data.encoder import UNSEEN, Encoder
from logitflow.data.observations import Observations
from logitflow.errors import InputError
from logitflow.evaluation.coefficients import describe_coefficients
from logitflow.evaluation.metrics import Predictions
from logitflow.model import Model
from logitflow.names import counted, fold_case, listing, suggestion
from logitflow.runtime import parallel_map, slices

_FROM_MODEL = ("lambda", "solver", "status", "note", "iterations", "cost", "threshold")


def query_probabilities(model: Model, queries: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    probabilities = {}
    for name, point in queries.items():
        given = set(map(fold_case, point))
        if lacking := [feature for feature in model.features if fold_case(feature) not in given]:
            raise InputError(f"the query `{name}` needs a value for {listing(lacking)}.")
        if extra := given - set(map(fold_case, model.features)):
            unknown = min(extra)
            raise InputError(
                f"the query `{name}` has `{unknown}`, which is no feature. "
                f"{suggestion(unknown, model.features)}"
            )
        try:
            scored = model.score({column: [value] for column, value in point.items()})
        except InputError as error:
            raise InputError(f"the query `{name}`: {error}") from None
        if scored["probability"][0] is None:
            raise InputError(f"the query `{name}`: {scored['note'][0]}.")
        probabilities[name] = scored["probability"][0]
    return probabilities


def _units(encoder: Encoder) -> str:
    """How to read an odds ratio."""
    scaled = any(column.scale != 1 for column in encoder.numeric)
    sentences = [
        f"Odds ratios are per {'standard deviation of a column' if scaled else 'unit of a term'}."
    ] * bool(encoder.numeric)
    if encoder.categorical:
        references = listing(
            f"`{each.name}={each.reference or '(empty)'}`" for each in encoder.categorical
        )
        sentences.append(f"Categories are compared with {references}.")
    return " ".join(sentences)


def _unseen_note(encoder: Encoder, test: Observations) -> str | None:
    unseen = np.zeros(len(test), bool)
    for column, codes, levels in zip(
        encoder.categorical, test.columns.codes.T, test.columns.levels, strict=True
    ):
        unseen |= (column.positions(levels) == UNSEEN)[codes]
    if not unseen.any():
        return None
    return (
        f"Test rows with a category unseen in training ({counted(test.total(unseen), 'row')}) are "
        "scored as its reference level."
    )


def _rms_difference(first: Array, second: Array, rows: Observations) -> float:
    def squares(part: slice) -> float:
        differences = np.square(sigmoid(first[part]) - sigmoid(second[part]))
        return float((differences if rows.count is None else differences * rows.count[part]).sum())

    return float(np.sqrt(sum(parallel_map(squares, slices(len(rows), 1 << 16))) / rows.total()))


def assess(
    model: Model, X: Array, rows: Observations, test: Observations | None, rivals: Sequence[Model]
) -> dict[str, Any]:
    """`rivals` are other solvers' fits of the same problem, to compare probabilities with."""
    log_odds = scores(model.theta, X)
    coefficients, inference = describe_coefficients(
        model, X, rows.positive, rows.weights(), log_odds
    )
    assessment = {key: model.saved[key] for key in _FROM_MODEL} | {
        "rows": rows.total(),
        "train": Predictions.at_threshold(log_odds, rows, model.threshold).metrics(),
        **dict.fromkeys(("test", "test_curves", "test_note")),
        "probability_rms_difference": {
            rival.saved["solver"]: _rms_difference(log_odds, scores(rival.theta, X), rows)
            for rival in rivals
        },
        "inference": inference,
        "units": _units(model.encoder),
        "coefficients": coefficients,
    }
    if test is not None and len(test):
        test_odds = model.log_odds(test.columns)
        if not np.isfinite(test_odds).all():
            row = test.row[~np.isfinite(test_odds)][0]
            raise InputError(f"data row {row} of the test rows is too large to score. Correct it.")
        held_out = Predictions.at_threshold(test_odds, test, model.threshold)
        assessment |= {
            "test": held_out.metrics(),
            "test_curves": held_out.curves(),
            "test_note": _unseen_note(model.encoder, test),
        }
    return assessment
