"""The pipeline's reading and training, as a scikit-learn estimator."""

import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, column_or_1d

from logitflow.core import arrays
from logitflow.core.arrays import Array
from logitflow.core.sigmoid import sigmoid
from logitflow.data.dataset import Dataset
from logitflow.data.formula_columns import read_formula
from logitflow.data.spec import OFF
from logitflow.errors import InputError
from logitflow.estimator.arguments import (
    FrameSpec,
    columns_of,
    has_names,
    positive_place,
    read_arguments,
    two_classes,
)
from logitflow.models.new_rows import Scores
from logitflow.models.training import ModelSpec, train
from logitflow.solvers.api import checked_settings
from logitflow.terms.recipe import Recipe

Names = Sequence[str] | str | None


def _names(names: Names) -> list[str]:
    if names is None:
        return []
    return [str(names)] if np.isscalar(names) else [str(name) for name in names]


def _role(name: str | bool | None) -> str | None:
    return OFF if name is False else None if name is None else str(name)


def _surprises(dataset: Dataset, has_declared_groups: bool) -> list[str]:
    """What a notebook's user must hear of, having no report to read."""
    data = dataset.description
    found = [f"Left out `{name}`: it {why.text}." for name, why in dataset.left_out.items()]
    found += [
        f"`{each.name}` all but gives away the label."
        for each in data.features
        if each.gives_away_label
    ]
    spans_rows = dataset.roles.group or dataset.train.count is None  # a count's group is its row
    if data.groups and spans_rows and not has_declared_groups:
        alike = f"share a `{dataset.roles.group}`" if dataset.roles.group else "are copies"
        found.append(
            f"Rows that {alike} are treated as {data.groups:,} groups. Keep each in one fold when "
            "you cross-validate, as GroupKFold does, or the score will be too good."
        )
    return found


class Classifier(ClassifierMixin, BaseEstimator):
    """Logistic regression on a raw table: numbers, words and gaps, found again by name.

    The parameters are the config's keys of the same names, with `lam` for one λ. After `fit`,
    `model_` is the `Model`, and `notes_` says what was done to the columns and rows.
    """

    def __init__(
        self,
        map: Literal["learned", "polynomial"] = "learned",
        *,
        lam: float = 1.0,
        pairs: Literal["auto", 0] | Sequence[Sequence[str]] = "auto",
        l1_ratio: float = 0.0,
        degree: int = 1,
        formula: str | None = None,
        standardize: bool = False,
        reference: Mapping[str, str] | None = None,
        missing: Literal["impute", "drop"] = "impute",
        features: Names = None,
        exclude: Names = None,
        categorical: Names = None,
        id: str | None = None,
        group: str | Literal[False] | None = None,
        count: str | None = None,
        weight: str | Literal[False] | None = None,
        trials: str | None = None,
        offset: str | None = None,
        read: Mapping[str, Any] | None = None,
        positive: object = None,
        threshold: float | Literal["balanced"] = 0.5,
        solver: str = "newton",
        tolerance: float = 1e-12,
        max_iter: int = 400,
    ) -> None:
        self.map = map
        self.lam = lam
        self.pairs = pairs
        self.l1_ratio = l1_ratio
        self.degree = degree
        self.formula = formula
        self.standardize = standardize
        self.reference = reference
        self.missing = missing
        self.features = features
        self.exclude = exclude
        self.categorical = categorical
        self.id = id
        self.group = group
        self.count = count
        self.weight = weight
        self.trials = trials
        self.offset = offset
        self.read = read
        self.positive = positive
        self.threshold = threshold
        self.solver = solver
        self.tolerance = tolerance
        self.max_iter = max_iter

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def _map(self) -> str:
        """A formula says what the terms are, so none are left to learn."""
        return "polynomial" if self.formula else self.map

    def _check_parameters(self) -> None:
        cut, degree = self.threshold, self.degree
        for name, is_valid, wanted in (
            ("map", self.map in ("learned", "polynomial"), "learned or polynomial"),
            ("missing", self.missing in ("impute", "drop"), "impute or drop"),
            ("degree", isinstance(degree, Integral) and degree >= 1, "a whole number, 1 or more"),
            ("formula", self.formula is None or isinstance(self.formula, str), "a text"),
            ("standardize", self.standardize in (True, False), "True or False"),
            (
                "threshold",
                0 < float(cut) < 1 if isinstance(cut, Real) else cut == "balanced",
                "a number between 0 and 1, or balanced",
            ),
        ):
            if not is_valid:
                raise InputError(f"{name} must be {wanted}, but is {getattr(self, name)!r}")
        if self.formula is not None:
            has_dot = read_formula(self.formula).has_dot
            if degree != 1 or self.pairs != "auto" or (_names(self.features) and not has_dot):
                raise InputError("formula replaces features, degree and pairs. Leave those out.")
        if self.map == "learned" and degree != 1:
            raise InputError(
                "degree is for map='polynomial'. The learned map finds its own curves."
            )
        if self.map == "polynomial" and self.pairs != "auto":
            raise InputError("pairs is for map='learned'. For products, set degree=2.")

    def _data_spec(self, columns: Mapping[Any, Any], positive: object) -> FrameSpec:
        return FrameSpec(
            "the data",
            frame={str(name): column for name, column in columns.items()},
            read=self.read or {},
            positive=None if positive is None else str(positive),
            features=_names(self.features),
            formula=self.formula,
            exclude=_names(self.exclude),
            categorical=_names(self.categorical),
            id=_role(self.id),
            count=_role(self.count),
            weight=_role(self.weight),
            trials=_role(self.trials),
            offset=_role(self.offset),
            group=_role(self.group),
            missing=self.missing,
            leave_out=True,
            all_labelled=True,
        )

    def _model_spec(self, dataset: Dataset) -> ModelSpec:
        recipe = Recipe.of(
            dataset.description,
            map=self._map,
            pairs=self.pairs,
            degree=int(self.degree),
            standardize=bool(self.standardize),
            impute=self.missing == "impute",
            reference=self.reference or {},
        )
        return ModelSpec(
            dataset.description,
            recipe,
            arrays.as_penalty(self.lam),
            checked_settings(self.solver, self.tolerance, self.max_iter),
            self.threshold,
            l1_ratio=arrays.as_l1_ratio(self.l1_ratio),
        )

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Whole numbers in `sample_weight` count repeats; others are sampling weights. Rows with
        the same value in `groups` are one subject's. With `trials`, y counts successes."""
        self._check_parameters()
        columns, name = columns_of(X), getattr(y, "name", None)
        if self.trials:
            classes, positive, labels = np.array([0, 1]), 1, column_or_1d(y)
        else:
            classes, places = two_classes(y)
            positive, levels = positive_place(classes, self.positive), classes.tolist()
            labels = pd.Categorical.from_codes(places, pd.Index(levels, object), validate=False)
        dataset = read_arguments(
            self._data_spec(columns, self.positive if self.trials else classes[positive]),
            name if isinstance(name, str) and name.strip() else "y",
            labels,
            sample_weight,
            groups,
        )
        self.model_ = train(self._model_spec(dataset), dataset.train)
        self.classes_, self.notes_ = classes, dataset.description.notes
        self.n_features_in_, self.n_iter_ = len(columns), self.model_.saved.iterations
        self._positive, self._columns = positive, list(columns)
        self._has_names = has_names(X)
        self.__dict__.pop("feature_names_in_", None)
        if self._has_names and all(isinstance(each, str) for each in columns):
            self.feature_names_in_ = np.array(self._columns, object)
        if surprises := _surprises(dataset, groups is not None or bool(self.group)):
            warnings.warn(" ".join(surprises), stacklevel=2)
        if self.model_.caveat:
            warnings.warn(self.model_.caveat, ConvergenceWarning, stacklevel=2)
        return self

    def _scores(self, X: Any) -> Scores:
        check_is_fitted(self)
        columns = columns_of(X)
        if not (self._has_names and has_names(X)):
            if len(columns) != self.n_features_in_:
                raise InputError(
                    f"X has {len(columns)} features, but Classifier is expecting "
                    f"{self.n_features_in_} features as input."
                )
            if hasattr(self, "feature_names_in_"):
                warnings.warn("X has no column names, so they are taken in order.", stacklevel=3)
            columns = dict(zip(self._columns, columns.values(), strict=True))
        scores = self.model_.score_frame(columns)
        if scores.unscored.any():
            raise InputError(scores.first(scores.unscored))
        if scores.doubts:
            warnings.warn(scores.doubts, stacklevel=3)
        return scores

    def decision_function(self, X: Any) -> Array:
        """The log odds of `classes_[1]`."""
        return self._scores(X).log_odds * (1 if self._positive else -1)

    def predict_proba(self, X: Any) -> Array:
        """A column for each of `classes_`."""
        log_odds = self.decision_function(X)
        return np.column_stack([sigmoid(-log_odds), sigmoid(log_odds)])

    def predict(self, X: Any) -> Array:
        """The positive class wherever its probability reaches `threshold`."""
        reached = self._scores(X).probability >= self.model_.threshold
        return self.classes_[np.where(reached, self._positive, 1 - self._positive)]

    def save(self, path: Path | str) -> None:
        """Write model.json, for `logitflow predict` and `load_model`."""
        check_is_fitted(self)
        self.model_.save(path)
