"""`formula` in a config, and one run with nested formulas. R's figures are from R 4.5."""

import pytest

from helpers import Project
from logitflow import InputError
from logitflow.pipeline.config import load_config
from modelling import arithmetic_table


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(**entries):
        lines = [f"  {name}: {{{keys}}}" for name, keys in entries.items()]
        (tmp_path / "config.yaml").write_text("\n".join(["datasets:", *lines]))
        return load_config().datasets

    return load


def test_what_like_passes_on(load):
    found = load(
        base="path: t.csv, formula: y ~ a * b",
        same="like: base, standardize: true",
        learned="like: base, map: learned, lambdas: [2]",
        listed="like: base, features: [a]",
        squares="like: base, degree: 2",
        back="like: learned, formula: a",
    )
    assert {name: each.get("formula") for name, each in found.items() if "formula" in each} == {
        "base": "y ~ a * b",
        "same": "y ~ a * b",
        "back": "a",
    }
    assert {each["label"] for each in found.values()} == {"y"}
    assert (found["back"]["map"], found["back"]["lambdas"]) == ("polynomial", [0, 1, 10, 100])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("formula: a + I(a^2)", r"line 2: `datasets.d.formula` has `I\(a\^2\)`, but the only"),
        ("formula: y ~ a, label: z", "predicts `y`, but `label` is `z`"),
        ("formula: a, degree: 2", "replaces `degree`"),
        ("formula: a, features: [a]", "replaces `features`"),
        ("formula: a, map: learned", "is not for `map: learned`"),
        ("formula: [a, b]", "must be a formula"),
        ("formula: `a b` + c", "put text with :, # or ` in quotes"),
    ],
)
def test_refusals_come_before_any_job(load, keys, message):
    with pytest.raises(InputError, match=message):
        load(d=f"path: t.csv, {keys}")


def test_a_run(tmp_path):
    project = Project(tmp_path)
    project.table("t.csv", arithmetic_table())
    datasets = {
        "curved": {"path": "t.csv", "formula": "y ~ ns(a, 3) + g * h", "standardize": True},
        "straight": {"like": "curved", "formula": "a + g", "folds": 0},
    }
    project.configure(lambdas=[1], solvers=["newton"], datasets=datasets)
    printed = " ".join(project.run().split())
    (test,) = project.csv("nested.csv").itertuples()
    assert (test.dataset, test.versus, test.df) == ("curved", "straight", 5)
    assert (test.statistic, test.p_value) == pytest.approx(
        (8.83460310683, 0.11585), rel=1e-4
    )  # R's
    for text in (printed, (project.results / "report.html").read_text("utf-8")):
        assert "may be chance: p = 0.116 in a likelihood-ratio test" in text
    assert list(project.csv("curved/tests.csv").term) == ["spline(a, 3)", "g:h"]
    assert set(project.csv("curved/curves.csv").term) == {"a"}
    assert set(project.csv("curved/importance.csv").term) == {"a", "g", "h"}
    assert list(project.csv("curved/features.csv"))[-2:] == ["g=q:h=v", "g=r:h=v"]
