"""A table's way to a model and its folds, through the library and without Snakemake."""

import numpy as np
import pandas as pd

from logitflow.data.dataset import load_dataset
from logitflow.data.spec import DataSpec
from logitflow.evaluation.assessment import assess
from logitflow.evaluation.cross_validation import cross_validate
from logitflow.evaluation.folds import FoldPlan, make_folds, without
from logitflow.models.training import ModelSpec, train
from logitflow.solvers.fitting import Settings
from logitflow.terms.designs import encode
from logitflow.terms.recipe import Recipe


class Study:
    """By default with the settings that `init` writes."""

    def __init__(
        self, folder, frame, degree=1, standardize=True, missing="impute", map="polynomial", **keys
    ):
        frame.to_csv(folder / "study.csv", index=False)
        self.dataset = load_dataset(
            DataSpec(str(folder / "study.csv"), label="y", missing=missing, **keys)
        )
        self.rows, self.data = self.dataset.train, self.dataset.description
        self.recipe = Recipe.of(
            self.data, degree=degree, standardize=standardize, impute=missing == "impute", map=map
        )
        self.encoded = encode(self.recipe.learn(self.rows), self.rows.columns)
        self.held_out = make_folds(self.rows, 5, 0)[0]

    def spec(self, lam):
        return ModelSpec(self.data, self.recipe, lam, Settings())

    def model(self, lam=1.0):
        return train(self.spec(lam), self.rows)

    def assessment(self, lam=1.0, queries=None):
        model, test = self.model(lam), self.dataset.test
        return assess("d", model, self.encoded.design, self.rows, test, [], queries or {})

    def fold_encoders(self):
        return [self.recipe.learn(without(self.rows, counts)) for counts in self.held_out]

    def validation(self, lam=1.0):
        plan, full = FoldPlan(None, self.fold_encoders()), self.model(lam)
        found = cross_validate(self.spec(lam), self.rows, self.encoded, full, plan, self.held_out)
        return found.validation


def draw(rng, log_odds):
    return (rng.logistic(size=len(log_odds)) < np.asarray(log_odds)).astype(int)


def arithmetic_table():
    """Made by arithmetic, so that R can make the same."""
    i = np.arange(1, 241)
    a, g, h = i * 37 % 101 / 10 + 1, np.array([*"pqr"])[i % 3], np.array([*"uv"])[i // 7 % 2]
    y = (i * i * 7 + i * 3) % 11 < 2 + a / 2 + 2 * (g == "q") * (h == "v")
    return pd.DataFrame({"a": a, "b": i * 53 % 89 + 20.5, "g": g, "h": h, "y": y.astype(int)})
