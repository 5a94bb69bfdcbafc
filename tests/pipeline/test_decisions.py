"""best/held_out.csv and best/thresholds.csv, from one run with every kind of row."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import confusion_matrix, log_loss, precision_score, recall_score

from helpers import Project
from logitflow import load_model


def batches(seed, rows):
    """About 0.5% of the trials succeed."""
    rng = np.random.default_rng(seed)
    x, noise, known = rng.normal(size=(3, rows)).round(3)
    n = rng.integers(50, 150, rows)
    return pd.DataFrame(
        {
            "lot": [f"L{seed}-{number}" for number in range(rows)],
            "x": x,
            "echo": known + 0.1 * noise,
            "known": known,
            "n": n,
            "w": rng.uniform(1, 5, rows).round(2),
            "y": rng.binomial(n, expit(x + known - 6.3)),
        }
    )


TRAIN, TEST = batches(0, 150), batches(1, 80).drop(columns=["lot", "w"])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("decisions"))
    project.table("train.csv", TRAIN)
    project.table("test.csv", TEST)
    dataset = {
        "path": "train.csv",
        "test_file": {"path": "test.csv"},
        "label": "y",
        "trials": "n",
        "offset": "known",
        "weight": "w",
        "id": "lot",
        "threshold": "balanced",
        "queries": {"usual": {"x": 0.5, "echo": 0, "known": -1}},
        "expect": [{"lambda": "best", "metric": "cv_auc_low", "min": 0.6}],
    }
    project.configure(lambdas=[0], solvers=["newton"], datasets={"d": dataset})
    project.run()
    return project


def test_held_out_has_each_observation_once_with_what_the_metrics_were_made_of(project):
    lines, (summary,) = project.csv("d/best/held_out.csv"), project.csv("summary.csv").itertuples()
    assert list(lines) == ["row", "part", "label", "probability", "fold", "lot", "count", "weight"]
    for part, split, source in (("fold", "cv", TRAIN), ("test", "test", TEST)):
        own = lines[lines.part == part]
        assert own.groupby("row")["count"].sum().tolist() == source.n.tolist()
        assert (own["count"] * own.label).groupby(own.row).sum().tolist() == source.y.tolist()
        loss = log_loss(own.label, own.probability, sample_weight=own["count"] * own.weight)
        assert getattr(summary, f"{split}_log_loss") == pytest.approx(loss)
        low, high = (getattr(summary, f"{split}_log_loss_{end}") for end in ("low", "high"))
        assert low < loss < high
    folded, tested = lines[lines.part == "fold"], lines[lines.part == "test"]
    assert folded.lot.tolist() == TRAIN.lot[folded.row - 1].tolist()
    assert tested.lot.isna().all() and tested.fold.isna().all()
    expected = load_model(project.results / "d/best/model.json").predict_proba(TEST)
    assert tested.probability.to_numpy() == pytest.approx(expected[tested.row - 1])


def test_thresholds_follow_from_the_held_out_rows_of_their_part(project):
    lines = project.csv("d/best/held_out.csv")
    cuts = project.csv("d/best/thresholds.csv")
    own = project.json("d/best/model.json")["threshold"]
    assert cuts[cuts.is_models].threshold.tolist() == pytest.approx([own, own], 1e-12)
    for cut in cuts[cuts.is_models | cuts.threshold.isin([0.001, 0.0035, 0.02])].itertuples():
        rows = lines[lines.part == cut.part]
        weights = rows["count"] * rows.weight
        weights *= rows["count"].sum() / weights.sum()
        pair = rows.label, rows.probability >= cut.threshold
        counts = [cut.true_negative, cut.false_positive, cut.false_negative, cut.true_positive]
        assert counts == pytest.approx(confusion_matrix(*pair, sample_weight=weights).ravel())
        assert cut.flagged == pytest.approx(weights[pair[1]].sum())
        assert cut.precision == pytest.approx(precision_score(*pair, sample_weight=weights))
        assert cut.recall == pytest.approx(recall_score(*pair, sample_weight=weights))
        assert cut.specificity == pytest.approx(
            recall_score(*pair, pos_label=0, sample_weight=weights)
        )
        assert cut.lift == pytest.approx(cut.precision / np.average(rows.label, weights=weights))
    recalls = cuts[cuts.part == "fold"].recall
    assert recalls.max() > 0.95 and recalls.diff().abs().max() < 0.15


def test_the_offset_and_the_weights_reach_every_result(project):
    weights = TRAIN.w * TRAIN.n
    theirs = sm.GLM(
        TRAIN.y / TRAIN.n,
        sm.add_constant(TRAIN[["x", "echo"]]),
        sm.families.Binomial(),
        offset=TRAIN.known,
        var_weights=weights,
    ).fit()
    fitted, metrics = theirs.fittedvalues, project.json("d/lambda_0/newton/metrics.json")
    lines = project.csv("d/lambda_0/newton/predictions.csv")
    assert lines.probability.to_numpy() == pytest.approx(fitted[lines.row - 1].to_numpy(), 1e-5)
    loss = log_loss(lines.label, lines.probability, sample_weight=lines["count"] * lines.weight)
    assert metrics["train"]["log_loss"] == pytest.approx(loss)
    assert logit(metrics["queries"]["usual"]) == pytest.approx(theirs.params @ [1, 0.5, 0] - 1)
    data = project.csv("d/data.csv")
    assert data.known.tolist() == TRAIN.known[data.row - 1].tolist()
    importance = project.csv("d/importance.csv").set_index("term").importance
    assert importance["x"] > 10 * abs(importance["echo"])
