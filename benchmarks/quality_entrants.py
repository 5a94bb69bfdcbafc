"""Ways from a raw table to probabilities, each on one thread. All that they learn, they learn in
the call that is timed."""

from collections.abc import Callable
from itertools import product

import lightgbm
import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from logitflow import Classifier
from logitflow.core.arrays import Array

Predictor = Callable[[pd.DataFrame], Array]
Entrant = Callable[[pd.DataFrame, Array], Predictor]


def _words(X: pd.DataFrame) -> list[str]:
    return list(X.select_dtypes(exclude=["number", "bool"]))


def _filled(X: pd.DataFrame, words: list[str]) -> pd.DataFrame:
    """A gap among words is a level."""
    return X.fillna(dict.fromkeys(words, "(empty)")).astype(dict.fromkeys(words, object))


def ours(X: pd.DataFrame, y: Array) -> Predictor:
    model = Classifier().fit(X, y)
    return lambda new: model.predict_proba(new)[:, 1]


def linear(X: pd.DataFrame, y: Array) -> Predictor:
    words = _words(X)
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), words),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    regression = LogisticRegressionCV(
        Cs=13, l1_ratios=(0,), scoring="neg_log_loss", max_iter=1000, use_legacy_attributes=False
    )
    model = make_pipeline(columns, regression).fit(_filled(X, words), y)
    return lambda new: model.predict_proba(_filled(new, words))[:, 1]


def coded_like(X: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """With its words as the categories of X."""
    levels = {name: sorted(X[name].dropna().unique()) for name in _words(X)}
    known = {name: table[name].where(table[name].isin(each)) for name, each in levels.items()}
    types = {name: pd.CategoricalDtype(each) for name, each in levels.items()}
    return table.assign(**known).astype(types)


def tuned_booster(X: pd.DataFrame, y: Array) -> lightgbm.Booster:
    shared = {
        "objective": "binary",
        "learning_rate": 0.03,
        "feature_fraction": 0.7,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "lambda_l2": 1,
        "num_threads": 1,
        "verbose": -1,
        "seed": 0,
    }
    table, tried = coded_like(X, X), []
    for leaves, least in product((4, 8, 31), (10, 40)):
        settings = shared | {"num_leaves": leaves, "min_data_in_leaf": least}
        stop = lightgbm.early_stopping(50, verbose=False)
        found = lightgbm.cv(settings, lightgbm.Dataset(table, y), 3000, callbacks=[stop])
        losses = np.array(found["valid binary_logloss-mean"])
        tried.append((losses.min(), int(losses.argmin()) + 1, settings))
    _, rounds, settings = min(tried, key=lambda each: each[0])
    return lightgbm.train(settings, lightgbm.Dataset(table, y), rounds)


def tuned_lightgbm(X: pd.DataFrame, y: Array) -> Predictor:
    model = tuned_booster(X, y)
    return lambda new: np.asarray(model.predict(coded_like(X, new), num_threads=1))


def catboost(X: pd.DataFrame, y: Array) -> Predictor:
    words = _words(X)
    model = CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
    model.fit(_filled(X, words), y, cat_features=words)
    return lambda new: model.predict_proba(_filled(new, words), thread_count=1)[:, 1]


def ebm(X: pd.DataFrame, y: Array) -> Predictor:
    words = _words(X)
    model = ExplainableBoostingClassifier(outer_bags=4, n_jobs=1).fit(_filled(X, words), y)
    return lambda new: model.predict_proba(_filled(new, words))[:, 1]


ENTRANTS: dict[str, Entrant] = {
    "logitflow": ours,
    "linear": linear,
    "LightGBM": tuned_lightgbm,
    "CatBoost": catboost,
    "EBM": ebm,
}
