"""One run of several kinds of table, compared with scikit-learn and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

from helpers import Project, customers, points
from logitflow import load_model

pytestmark = [
    pytest.mark.filterwarnings("ignore:Found unknown categories"),
    pytest.mark.xdist_group("evaluation"),
]

TRAIN, TEST = customers(), customers(1, 80)
TRAIN.loc[5, "plan"], TEST.loc[3, "plan"] = "rare", "new"
COUNTS = pd.DataFrame(
    {
        "dose": [0, 1, 2, 3] * 2,
        "y": [0] * 4 + [1] * 4,
        "n": [900, 700, 400, 150, 100, 300, 600, 850],
    }
)
SHAPED = {"id": "invoice", "exclude": ["joined"], "missing": "impute"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("evaluation"))
    frame = points(rows=150)
    flag = (frame.y == 1) & (frame.index < 12)
    tables = {
        "train": TRAIN,
        "test": TEST,
        "counts": COUNTS,
        "flag": frame.assign(flag=flag.astype(int)),
        "twin": frame.assign(c=frame.a),
        "words": TRAIN[["plan", "churned"]],
    }
    for name, table in tables.items():
        project.table(f"{name}.csv", table)
    datasets = {
        "churn": {
            "path": "train.csv",
            **SHAPED,
            "standardize": True,
            "degree": 2,
            "test_file": {"path": "test.csv"},
            "lambdas": [0.1, 3, 300],
        },
        "counts": {"path": "counts.csv", "label": "y", "count": "n", "threshold": "balanced"},
        "flag": {"path": "flag.csv", "label": "y", "lambdas": [0, 1]},
        "twin": {"path": "twin.csv", "label": "y", "folds": 0},
        "lasso": {"path": "twin.csv", "label": "y", "lambdas": [0.5, 100], "l1_ratio": 1},
        "scaled": {"like": "twin", "standardize": True},
        "words": {
            "path": "words.csv",
            "lambdas": [1],
            "folds": 0,
            "test_fraction": 0.3,
            "reference": {"plan": "pro"},
        },
    }
    project.configure(lambdas=[0], datasets=datasets)
    project.run()
    return project


class AverageForUnseen(OneHotEncoder):
    def fit(self, X, y=None):
        super().fit(X)
        self.shares_ = super().transform(X).mean(axis=0)
        return self

    def transform(self, X):
        return np.where(np.isin(X, self.categories_[0]), super().transform(X), self.shares_)


def leak_free(lam):
    numbers = make_pipeline(
        SimpleImputer(), StandardScaler(), PolynomialFeatures(2, include_bias=False)
    )
    encoder = make_column_transformer(
        (numbers, ["age", "spend"]),
        (MissingIndicator(), ["spend"]),
        (AverageForUnseen(drop="first", handle_unknown="ignore", sparse_output=False), ["plan"]),
    )
    return make_pipeline(
        encoder, LogisticRegression(C=1 / lam, solver="newton-cholesky", tol=1e-12)
    )


def assert_scores(row, split, y, probability, folds=0):
    parts = pd.DataFrame({"y": y, "p": probability, "fold": folds}).groupby("fold")
    aucs = [metrics.roc_auc_score(part.y, part.p) for _, part in parts]
    expected = [
        metrics.accuracy_score(y, probability >= 0.5),
        metrics.log_loss(y, probability),
        np.average(aucs, weights=[part.y.sum() * (~part.y).sum() for _, part in parts]),
    ]
    assert [row[f"{split}_{name}"] for name in ("accuracy", "log_loss", "auc")] == pytest.approx(
        expected, abs=1e-6
    )


def test_held_out_scores_equal_a_leak_free_pipelines(run):
    folds, y = run.csv("churn/folds.csv"), TRAIN.churned == "yes"
    assert folds.invoice.tolist() == TRAIN.invoice[folds.row - 1].tolist()
    for row in run.csv("summary.csv").query("dataset == 'churn'").to_dict("records"):
        peer = leak_free(row["lambda"])
        pooled = cross_val_predict(
            peer, TRAIN, y, cv=PredefinedSplit(folds.fold), method="predict_proba"
        )[:, 1]
        assert_scores(row, "cv", y, pooled, folds.fold)
        by_fold = [
            metrics.log_loss(y[folds.fold == k], pooled[folds.fold == k]) for k in range(1, 6)
        ]
        assert row["cv_log_loss_sd"] == pytest.approx(np.std(by_fold, ddof=1), abs=1e-6)
        peer.fit(TRAIN, y)
        assert_scores(row, "train", y, peer.predict_proba(TRAIN)[:, 1])
        assert_scores(row, "test", TEST.churned == "yes", peer.predict_proba(TEST)[:, 1])


def test_the_choice_of_lambda(run):
    rows = (
        run.csv("summary.csv")
        .query("dataset == 'churn' and solver == 'newton'")
        .set_index("lambda")
    )
    best, selection = rows.cv_log_loss.idxmin(), run.json("churn/selection.json")
    near = rows[rows.cv_log_loss <= rows.cv_log_loss[best] + rows.cv_log_loss_sd[best] / 5**0.5]
    assert (selection["lambda"], selection["lambda_1se"], selection["at_edge"]) == (
        best,
        near.index.max(),
        best != 3,
    )
    assert selection["test"]["auc"] == rows.test_auc[best]
    assert run.json("churn/best/model.json") == run.json(f"churn/lambda_{best:g}/newton/model.json")


def test_the_saved_model_scores_raw_rows(run):
    expected = leak_free(3).fit(TRAIN, TRAIN.churned == "yes").predict_proba(TRAIN)[:, 1]
    model = load_model(run.results / "churn/lambda_3/bfgs/model.json")
    np.testing.assert_allclose(model.predict_proba(TRAIN.iloc[:, ::-1]), expected, atol=1e-5)
    np.testing.assert_allclose(
        run.csv("churn/lambda_3/bfgs/predictions.csv").probability, expected, atol=1e-5
    )


def test_inference_equals_statsmodels_on_the_expanded_rows(run):
    expanded = COUNTS.loc[COUNTS.index.repeat(COUNTS.n)]
    peer = sm.Logit(expanded.y, sm.add_constant(expanded.dose)).fit(disp=False)
    table = run.csv("counts/lambda_0/newton/coefficients.csv")
    expected = np.c_[peer.params, peer.bse, peer.tvalues, peer.conf_int(), np.exp(peer.params)]
    np.testing.assert_allclose(
        table[["estimate", "std_error", "z", "ci_low", "ci_high", "odds_ratio"]],
        expected,
        rtol=1e-5,
    )
    np.testing.assert_allclose(table.p_value, peer.pvalues, rtol=1e-2)
    found = run.json("counts/lambda_0/newton/metrics.json")["inference"]
    names = ("deviance", "aic", "lr_statistic", "lr_p_value")
    assert [found[name] for name in names] == pytest.approx(
        [-2 * peer.llf, peer.aic, peer.llr, peer.llr_pvalue], rel=1e-4, abs=0
    )


def test_counts_are_split_across_folds(run):
    folds = run.csv("counts/folds.csv")
    assert folds.groupby("row")["count"].sum().tolist() == COUNTS.n.tolist()
    expanded = (
        COUNTS.iloc[folds.row - 1]
        .assign(fold=folds.fold.to_numpy())
        .iloc[np.arange(len(folds)).repeat(folds["count"])]
    )
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    pooled = cross_val_predict(
        peer,
        expanded[["dose"]],
        expanded.y,
        cv=PredefinedSplit(expanded.fold),
        method="predict_proba",
    )
    row = run.csv("summary.csv").query("dataset == 'counts'").iloc[0]
    assert (row.rows, row.cv_log_loss) == (
        4000,
        pytest.approx(metrics.log_loss(expanded.y, pooled), abs=1e-6),
    )
    assert run.json("counts/best/model.json")["threshold"] == 1850 / 4000


@pytest.mark.parametrize(
    ("cell", "reason", "terms"),
    [
        ("churn/lambda_3", "penalty", None),
        ("flag/lambda_0", "separate", ["flag"]),
        ("twin/lambda_0", "Redundant", ["c"]),
    ],
)
def test_invalid_inference_is_left_empty_with_the_reason(run, cell, reason, terms):
    table = run.csv(f"{cell}/newton/coefficients.csv")
    for column in ("std_error", "z", "p_value", "ci_low"):
        assert list(table.term[table[column].isna()]) == (terms or list(table.term))
    assert reason in table.note[0]


def test_each_entry_has_its_effects_whatever_its_penalty(run):
    assert set(run.csv("flag/effects.csv").method) == {"firth"}
    assert run.cells("twin/effects.csv") == run.cells("lasso/effects.csv")
    assert ",".join(run.cells("twin/effects.csv")[0]) == (
        "term,column,level,reference,per,estimate,std_error,odds_ratio,odds_ratio_low,"
        "odds_ratio_high,p_value,method,note"
    )
    assert run.cells("twin/tests.csv")[0][:4] == ["term", "df", "statistic", "p_value"]
    assert set(run.csv("words/effects.csv").reference[1:]) == {"pro"}
    assert {"twin/effects.png", "churn/curves.png"} <= run.files().keys()
    assert "twin/curves.png" not in run.files()


@pytest.mark.parametrize("entry", ["twin", "scaled"])
def test_effects_are_in_the_units_of_the_data_whether_or_not_it_is_standardised(run, entry):
    frame = points(rows=150)
    expected = sm.Logit(frame.y, sm.add_constant(frame[["a", "b"]])).fit(disp=0)
    table = run.csv(f"{entry}/effects.csv").dropna(subset="estimate")
    assert list(table.estimate) == pytest.approx(list(expected.params), rel=1e-6)
    assert list(table.std_error) == pytest.approx(list(expected.bse), rel=1e-6)


def test_separation_is_a_finding_and_never_chosen(run):
    assert run.json("flag/lambda_0/bfgs/model.json")["separating_terms"] == ["flag"]
    assert "separate in folds" in run.json("flag/lambda_0/validation.json")["note"]
    assert run.json("flag/selection.json")["lambda"] == 1
    assert "their size means nothing. Use a λ above 0" in (run.results / "summary.md").read_text(
        "utf-8"
    )


def test_a_stated_reference_and_a_test_fraction(run):
    assert "plan=pro" not in run.json("words/lambda_1/newton/model.json")["terms"]
    assert "plan=basic" in run.json("words/features.json")["terms"]
    assert sorted([*run.csv("words/data.csv").row, *run.csv("words/test.csv").row]) == list(
        range(1, 241)
    )
    assert "words/lambda_1/diagnostics.png" in run.files()


def test_a_separated_fit_does_not_leak_into_its_folds(project):
    rng = np.random.default_rng(0)
    project.table(
        "t.csv", pd.DataFrame(rng.normal(size=(40, 35))).add_prefix("x").assign(y=[0, 1] * 20)
    )
    project.configure(lambdas=[0, 1], solvers=["newton"], datasets={"d": {"path": "t.csv"}})
    project.run("results/summary.csv")
    row = project.csv("summary.csv").iloc[0]
    assert (row.status, row.train_accuracy) == ("separated", 1)
    assert row.cv_accuracy < 0.75


def test_the_lasso_passes_its_checks_where_twins_leave_its_optimum_not_unique(run):
    checks = run.json("checks.json")["checks"]
    agreed = [each for each in checks if each["dataset"] == "lasso" and "agree" in each["check"]]
    assert [each["passed"] for each in agreed] == [True] * 4
    for solver in ("newton", "bfgs"):
        saved = run.json(f"lasso/lambda_100/{solver}/model.json")
        assert (saved["l1_ratio"], saved["theta"][1:]) == (1, [0, 0, 0])
