"""`choose`, and the values at θ = 0."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

from helpers import points
from logitflow.errors import InputError
from logitflow.evaluation.results import Cell, Sweep
from logitflow.evaluation.selection import choose_lambda
from logitflow.pipeline.config import load_config
from modelling import Study


def test_the_config_overrules_cross_validation(tmp_path):
    study = Study(tmp_path, points(seed=1, rows=300))
    cells = [Cell(study.assessment(lam), study.validation(lam)) for lam in (1, 1e4)]
    selection = choose_lambda(Sweep("d", study.data, cells), 1e4)
    assert (selection.lam, selection.lambda_cv, selection.criterion) == (1e4, 1, "config")
    assert selection.cv_log_loss == cells[1].validation.metrics.log_loss

    cells[1] = Cell(replace(cells[1].fit, status="max_iter"), cells[1].validation)
    selection = choose_lambda(Sweep("d", study.data, cells), 1e4)
    assert selection.lam is None and "max_iter" in selection.reason


def test_a_choice_outside_the_grid_is_refused():
    with pytest.raises(InputError, match="not among the `lambdas`: 0, 1"):
        load_config(module={"datasets": {"d": {"path": "t.csv", "choose": 3}}})


def test_folds_can_be_turned_off_in_a_project_that_chooses():
    config = load_config(module={"folds": 0, "datasets": {"d": {"path": "t.csv", "choose": 1}}})
    assert config.datasets["d"]["folds"] == 0


def test_the_cost_and_gradient_at_zero(tmp_path):
    frame = points()
    at_zero = Study(tmp_path, frame, standardize=False).assessment(lam=5).at_zero
    X = np.column_stack([np.ones(len(frame)), frame.a, frame.b])
    assert at_zero.cost == pytest.approx(math.log(2))
    assert at_zero.gradient == pytest.approx(X.T @ (0.5 - frame.y) / len(frame))
