"""comparison.csv, against scikit-learn's fits of the exported folds and statsmodels' errors."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import log_expit
from sklearn.linear_model import LogisticRegression

from helpers import Project
from modelling import draw

pytestmark = pytest.mark.xdist_group("comparison")
ROLES = {"count": "n", "weight": "w", "group": "site"}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = draw(rng, X @ [1, 2])
    table = pd.DataFrame(X, columns=["a", "b"]).assign(
        n=rng.integers(1, 4, 300), w=rng.uniform(0.5, 2, 300), site=rng.integers(0, 40, 300), y=y
    )
    project = Project(tmp_path_factory.mktemp("comparison"))
    project.table("t.csv", table)
    both = {"path": "t.csv", "label": "y", "features": ["a", "b"], "test_fraction": 0.3} | ROLES
    datasets = {"both": both, "one": {"like": "both", "features": ["a"], "lambdas": [3]}}
    project.configure(lambdas=[1, 1e4], solvers=["newton"], datasets=datasets)
    return project, table, project.run()


def losses(project, table, name, columns, lam):
    folds = project.csv(f"{name}/folds.csv")
    fold = pd.Series(folds.fold.to_numpy(), folds.row - 1).reindex(table.index, fill_value=0)
    found = pd.Series(np.nan, table.index)
    for number in range(6):  # the test rows are fold 0
        train, held = table[(fold != number) & (fold > 0)], table[fold == number]
        weights = train.n * train.w / np.average(train.w, weights=train.n)
        peer = LogisticRegression(C=1 / lam, tol=1e-12, solver="newton-cholesky")
        peer.fit(train[columns], train.y, weights)
        found[held.index] = -log_expit(peer.decision_function(held[columns]) * (2 * held.y - 1))
    return found, fold


def test_differences_and_errors(compared):
    project, table, _ = compared
    assert project.json("both/selection.json")["lambda"] == 1
    ours, fold = losses(project, table, "both", ["a", "b"], 1)
    theirs, their_fold = losses(project, table, "one", ["a"], 3)
    assert fold.equals(their_fold)
    found = project.csv("comparison.csv")
    assert list(found) == ["dataset", "versus", "metric", "difference", "std_error"]
    assert (set(found.dataset), set(found.versus), len(found)) == ({"both"}, {"one"}, 8)
    found = found.set_index("metric")
    for metric, rows in (("cv_log_loss", fold > 0), ("test_log_loss", fold == 0)):
        mean = sm.WLS((ours - theirs)[rows], np.ones(rows.sum()), (table.n * table.w)[rows])
        peer = mean.fit(cov_type="cluster", cov_kwds={"groups": table.site[rows]})
        assert found.difference[metric] == pytest.approx(peer.params.iloc[0], rel=1e-5)
        assert found.std_error[metric] == pytest.approx(peer.bse.iloc[0], rel=1e-5)
    summary = project.csv("summary.csv").query("chosen").set_index("dataset")[found.index]
    np.testing.assert_allclose(found.difference, summary.loc["both"] - summary.loc["one"])


def test_the_verdict_is_shown_and_goes_with_its_entry(compared):
    project, _, output = compared
    assert "`both` predicts better than `one`" in output
    assert "`both` predicts better than `one`" in (project.results / "summary.md").read_text()
    assert "predicts better than <code>one" in (project.results / "report.html").read_text()

    config = project.folder / "config.yaml"
    config.write_text(config.read_text().partition("  one:")[0])
    kept = project.results / "both/selection.json"
    before = kept.stat().st_mtime_ns
    assert "predicts better" not in project.run()
    assert not (project.results / "comparison.csv").exists()
    assert "predicts better" not in (project.results / "report.html").read_text()
    assert kept.stat().st_mtime_ns == before
