import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from helpers import customers, sample
from logitflow import Classifier, InputError, load_model

TABLE = customers().assign(
    member=lambda table: table.age % 3 == 0,
    region=lambda table: pd.Categorical(
        np.where(table.age % 7 == 0, None, table.age % 4)
    ).rename_categories(str),
)
X, Y = TABLE.drop(columns=["invoice", "joined", "churned"]), TABLE.churned


@pytest.fixture(scope="module")
def fitted():
    return Classifier().fit(X, Y)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("feature_map", ["learned", "polynomial"])
def test_scikit_learns_estimator_checks(feature_map):
    results = check_estimator(Classifier(feature_map), on_fail=None)
    assert [each for each in results if each["status"] == "failed"] == []
    assert sum(each["status"] == "passed" for each in results) > 50


@pytest.mark.parametrize("weighting", ["none", "counts", "sampling", "declared"])
def test_the_polynomial_map_is_scikit_learns_model(weighting):
    numbers, y = sample()
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    scaled = counts / counts[counts > 0].mean()
    given, meant = {
        "none": (None, None),
        "counts": (counts, counts),
        "sampling": (counts * 0.37, scaled),
        "declared": (counts * 1000, scaled),
    }[weighting]
    ours = Classifier(
        "polynomial", lam=4, weight="sample_weight" if weighting == "declared" else None
    )
    peer = LogisticRegression(C=1 / 4, tol=1e-12, solver="newton-cholesky")
    found, wanted = (
        each.fit(numbers, y, weights).predict_proba(numbers)
        for each, weights in ((ours, given), (peer, meant))
    )
    np.testing.assert_allclose(found, wanted, atol=1e-6)


def test_whole_class_weights_do_not_turn_noise_into_signal():
    rng = np.random.default_rng(0)
    noise, y = rng.normal(size=(400, 4)), rng.random(400) < 0.1
    weights = np.where(y, 10, 1)
    found = Classifier().fit(noise, y, weights).predict_proba(noise)[:, 1]
    np.testing.assert_allclose(found, np.average(y, weights=weights), atol=1e-5)


def test_a_table_of_frequencies_as_weights_is_its_observations():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(0, 4, (3000, 3)), columns=["a", "b", "c"])
    rows["y"] = rng.random(3000) < 0.2 + 0.15 * rows.a
    cells = rows.value_counts().reset_index()
    found = Classifier(features=["a", "b", "c"]).fit(cells, cells.y, cells["count"])
    wanted = Classifier().fit(rows.drop(columns="y"), rows.y)
    np.testing.assert_allclose(found.predict_proba(cells), wanted.predict_proba(cells), atol=1e-6)


def test_an_unseen_level_is_a_typical_level_and_not_the_average_row():
    rng = np.random.default_rng(0)
    towns = pd.DataFrame({"town": rng.choice(["big", "east", "west"], 600, p=[0.8, 0.1, 0.1])})
    y = rng.random(600) < np.where(towns.town == "big", 0.1, 0.7)
    model = Classifier().fit(towns, y).model_
    found = model.score(pd.DataFrame({"town": ["big", "east", "west", "new"]}), explain=True)
    assert found.log_odds[3] == pytest.approx(found.log_odds[:3].mean(), abs=1e-4)
    assert found.note[3].endswith("a typical level")


def test_columns_are_found_by_name_in_any_kind_of_frame(fitted, tmp_path):
    wanted = fitted.predict_proba(X)
    fitted.save(tmp_path / "model.json")
    for found in (
        fitted.predict_proba(TABLE[TABLE.columns[::-1]]),
        fitted.predict_proba(pl.from_pandas(X)),
        Classifier().fit(pl.from_pandas(X), pl.from_pandas(Y)).predict_proba(X),
        Classifier().fit(X.convert_dtypes(), Y.astype("category")).predict_proba(X.astype(object)),
        pickle.loads(pickle.dumps(fitted)).predict_proba(X),
    ):
        np.testing.assert_array_equal(found, wanted)
    np.testing.assert_array_equal(
        load_model(tmp_path / "model.json").predict_proba(X), wanted[:, 1]
    )
    with pytest.raises(InputError, match="no column `age`"):
        fitted.predict(X.drop(columns="age"))


def test_positive_moves_the_threshold_but_not_the_columns(fitted):
    flipped = Classifier(positive="no", threshold=0.9).fit(X, Y)
    probabilities = flipped.predict_proba(X)
    np.testing.assert_allclose(probabilities, fitted.predict_proba(X), atol=1e-4)
    assert (flipped.classes_.tolist(), flipped.model_.saved.label.positive) == (["no", "yes"], "no")
    np.testing.assert_array_equal(flipped.predict(X) == "no", probabilities[:, 0] >= 0.9)


def test_identifiers_and_dates_are_left_out_aloud(fitted):
    with pytest.warns(UserWarning, match="`joined`: it holds dates.*`invoice`.*identifier"):
        model = Classifier().fit(TABLE.drop(columns="churned"), Y)
    np.testing.assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))
    with warnings.catch_warnings(action="error"):
        Classifier(id="invoice", exclude="joined").fit(TABLE.drop(columns="churned"), Y)


def test_repeated_rows_teach_no_more_than_one():
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(80), 5)
    noise, y = rng.normal(size=(80, 4)), rng.integers(0, 2, 80)
    once = Classifier().fit(noise, y).predict_proba(noise)

    def distance(model):
        return np.abs(model.predict_proba(noise) - once).mean()

    with pytest.warns(UserWarning, match="copies are treated as 80 groups"):
        assert distance(Classifier().fit(noise[subject], y[subject])) < 0.03
    jittered = noise[subject] + rng.normal(0, 1e-3, (400, 4))
    assert distance(Classifier().fit(jittered, y[subject], groups=subject)) < 0.03
    assert distance(Classifier(group=False).fit(noise[subject], y[subject])) > 0.1


def test_in_scikit_learns_searches():
    folds = {"cv": GroupKFold(3), "groups": np.arange(len(X)) // 2}
    assert cross_val_score(Classifier(), X, Y, scoring="roc_auc", **folds).mean() > 0.75
    search = GridSearchCV(Classifier(), {"lam": [1, 1e6]}, scoring="neg_log_loss", cv=2)
    assert search.fit(X, Y).best_params_ == {"lam": 1}


@pytest.mark.parametrize(
    ("keys", "arguments", "message"),
    [
        ({"map": "trees"}, {}, "map must be learned or polynomial"),
        ({"degree": 2}, {}, "degree is for map='polynomial'"),
        ({}, {"y": Y.map({"yes": 1, "no": "0"})}, "mixes words and numbers"),
        ({"pairs": [0, 1]}, {}, "two different columns"),
        ({"lam": 0}, {}, "above 0"),
        ({"threshold": 50}, {}, "threshold must be"),
        ({"solver": "lbfgs"}, {}, "solver must be"),
        ({"positive": "maybe"}, {}, "y has no, yes"),
        ({"exclude": ["agee"]}, {}, "Did you mean `age`"),
        ({}, {"y": Y[:-1]}, "X has 240 rows, but y has 239"),
        ({}, {"y": Y.where(Y.index != 4)}, "row 5"),
        ({}, {"X": X[["age", "age"]]}, "two columns named `age`"),
        ({}, {"sample_weight": X.age * 100}, "weight='sample_weight'"),
        ({"group": "plan"}, {"groups": X.age}, "not both"),
    ],
)
def test_bad_input_is_named(keys, arguments, message):
    with pytest.raises(InputError, match=message):
        Classifier(**keys).fit(**{"X": X, "y": Y} | arguments)


def test_only_the_classifier_needs_scikit_learn():
    code = (
        "import sys; sys.modules['sklearn'] = None; from logitflow import *; print(sigmoid(0));"
        "from logitflow import Classifier"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "0.5\n"
    assert done.stderr.endswith("pip install scikit-learn\n")
