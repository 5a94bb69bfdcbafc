"""Each solver is what its name says, and their agreement is a check that can fail."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from helpers import points, sample
from logitflow import fit, fit_path, map_features
from logitflow.checks.sweep import check_sweep
from logitflow.core.objective import Objective
from logitflow.evaluation.assessment import assess
from logitflow.evaluation.results import Cell, Sweep
from logitflow.models.training import train
from logitflow.solvers import fitting
from modelling import Study

SHAPES = [(200, 3), (6000, 40), (150_000, 10), (1500, 450)]


def textbook(X, y, lam, theta):
    """m ∇J and m H."""
    A, penalty = np.c_[np.ones(len(y)), X], np.diag([0] + [lam] * X.shape[1])
    h = expit(A @ theta)
    return A.T @ (h - y) + penalty @ theta, A.T * (h * (1 - h)) @ A + penalty


def after(steps, X, y, solver):
    return fit(X, y, 1, solver, max_iter=steps).theta


def test_newton_takes_the_textbooks_steps():
    X, y = sample()
    theta = np.zeros(4)
    for steps in (1, 2, 3):
        gradient, hessian = textbook(X, y, 1, theta)
        theta = theta - np.linalg.solve(hessian, gradient)
        np.testing.assert_allclose(after(steps, X, y, "newton"), theta, rtol=1e-10)


def test_bfgs_takes_the_textbooks_steps():
    X, y = sample()
    theta, eye = np.zeros(4), np.eye(4)
    gradient, first = textbook(X, y, 1, theta)
    B = np.linalg.inv(first)  # (XᵀX/4 + λI)⁻¹: the identity in the fixed coordinates
    for steps in (1, 2, 3, 4):
        s = -B @ gradient
        theta = theta + s
        np.testing.assert_allclose(after(steps, X, y, "bfgs"), theta, rtol=1e-10)
        change = textbook(X, y, 1, theta)[0] - gradient
        gradient, rho = gradient + change, 1 / (change @ s)
        B *= max(1, 1 / (rho * change @ B @ change))
        V = eye - rho * np.outer(change, s)
        B = V.T @ B @ V + rho * np.outer(s, s)


@pytest.mark.parametrize("shape", SHAPES)
def test_only_newton_steps_by_the_curvature_at_theta(shape, monkeypatch):
    """With a false h (1 - h) away from θ = 0, BFGS's steps stay the same and Newton's do not."""
    X, y = sample(0, *shape)
    honest = {solver: after(2, X, y, solver) for solver in ("newton", "bfgs")}
    true_rows = Objective.hessian_rows
    monkeypatch.setattr(Objective, "hessian_rows", lambda self, t: true_rows(self, t / 2))
    np.testing.assert_array_equal(after(2, X, y, "bfgs"), honest["bfgs"])
    assert not np.allclose(after(2, X, y, "newton"), honest["newton"], rtol=1e-6, atol=0)


@pytest.mark.parametrize("shape", SHAPES)
def test_bfgs_keeps_its_coordinates_and_its_memory_is_limited_on_wide_data(shape):
    X, y = sample(0, *shape)
    for result in [fit(X, y, 1, "bfgs"), *fit_path(X, y, [0.1, 10], "bfgs")]:
        assert (result.status, result.factorisations <= 1) == ("converged", True)
        assert result.method.startswith("L-" * (shape[1] > 400) + "BFGS in fixed coordinates")


@pytest.mark.parametrize(("name", "degree"), [("ex2data1", 1), ("ex2data2", 6), ("ex4", 1)])
@pytest.mark.parametrize("lam", [0, 1, 10, 100])
def test_bfgs_never_changes_coordinates_in_the_exercises(course, name, degree, lam):
    raw, y = course[name]
    result = fit(map_features(raw, degree), y, lam, "bfgs")
    assert (result.status, result.factorisations) == ("converged", 1)
    assert "fixed coordinates" in result.method


def test_a_lost_bfgs_says_that_it_changed_coordinates():
    X, y = sample(3, 60, 2)
    X[0, 0] = 1e6
    result = fit(map_features(X, 4), y, 1, "bfgs")
    assert (result.status, "coordinates changed" in result.method) == ("converged", True)


def failed_checks(study):
    spec = study.spec(1.0)
    models = [
        train(replace(spec, settings=fitting.Settings(solver)), study.rows)
        for solver in ("newton", "bfgs")
    ]
    fits = [
        assess("d", model, study.encoded.design, study.rows, None, models[:at], {})
        for at, model in enumerate(models)
    ]
    sweep = Sweep("d", study.data, [Cell(each, None) for each in fits])
    return [each.check for each in check_sweep(sweep, [], 1e-12) if not each.passed]


@pytest.mark.parametrize("faulty", ["newton", "bfgs"])
def test_a_fault_in_one_solver_fails_the_agreement(tmp_path, monkeypatch, faulty):
    study = Study(tmp_path, points())
    assert failed_checks(study) == []
    sound = fitting.SOLVERS[faulty]

    def with_too_much_penalty(objective, start):
        wrong = replace(objective, lam=1.05 * objective.lam)
        return sound(wrong, start._replace(point=wrong.evaluate(start.point.theta)))

    monkeypatch.setitem(fitting.SOLVERS, faulty, with_too_much_penalty)
    assert failed_checks(study) == ["costs agree", "probabilities agree"]
