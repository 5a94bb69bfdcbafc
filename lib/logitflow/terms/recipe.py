"""Which terms to learn: the same for the full fit and for each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from logitflow import limits
from logitflow.data.description import Description
from logitflow.data.observations import Observations
from logitflow.errors import InputError
from logitflow.formula.factors import FormulaTerm
from logitflow.names import fold_case, suggestion
from logitflow.runtime import parallel_map
from logitflow.terms.base import Inputs
from logitflow.terms.category import Category, learn_category
from logitflow.terms.encoder import AnyTerm, Encoder
from logitflow.terms.from_formula import Lesson, learn_formula
from logitflow.terms.gaps import learn_gaps
from logitflow.terms.learning.search import learn_map
from logitflow.terms.numbers import Number, learn_number
from logitflow.terms.powers import Powers


@dataclass(frozen=True)
class Recipe:
    numeric: list[str]
    categorical: list[str]
    degree: int = 1
    standardize: bool = False
    impute: bool = False
    reference: Mapping[str, str | float | bool] = field(default_factory=dict)
    map: Literal["polynomial", "learned"] = "polynomial"  # the learned map ignores the four above
    pairs: Literal["auto", 0] | Sequence[Sequence[str]] = "auto"  # of the learned map
    formula: Sequence[FormulaTerm] | None = None  # in place of `degree`
    has_trials: bool = False

    @classmethod
    def of(cls, data: Description, **settings: Any) -> "Recipe":
        """For a dataset's features."""
        numeric = [each.name for each in data.numeric]
        if data.formula:
            settings["reference"] = data.without_unused(settings.get("reference", {}))
        categorical = [each.name for each in data.categorical]
        has_trials = data.column_for("trials") is not None
        return cls(numeric, categorical, formula=data.formula, has_trials=has_trials, **settings)

    def learn(self, rows: Observations) -> Encoder:
        """Rows of weight 0, such as those that a fold holds out, have no influence."""
        inputs = Inputs.of(rows.columns, self.numeric, self.categorical)
        if self.map == "learned":
            terms = learn_map(inputs, rows, self._pairs())
        elif self.formula:
            categories = {each.column: each for each in self._categories(inputs, rows)}
            lesson = Lesson(inputs, rows, self.standardize, self.impute, self.has_trials)
            terms = learn_formula(self.formula, categories, lesson)
        else:
            terms = self._polynomial(inputs, rows)
        encoder = Encoder(self.numeric, self.categorical, terms)
        limits.check_feature_matrix(len(rows), encoder.dense_width)
        limits.check_terms(encoder.size - 1)
        return encoder

    def _polynomial(self, inputs: Inputs, rows: Observations) -> list[AnyTerm]:
        weights = rows.weights()
        training = None if weights is None else np.flatnonzero(weights)
        kept = None if weights is None else weights[training]

        def number(name: str) -> Number:
            return learn_number(
                name, inputs.number(name), training, kept, self.standardize, self.impute
            )

        terms: list[AnyTerm] = []
        if numbers := parallel_map(number, self.numeric):
            terms.append(Powers(numbers, self.degree))
        if self.impute:
            terms += learn_gaps(numbers, inputs, rows)
        return [*terms, *self._categories(inputs, rows)]

    def _categories(self, inputs: Inputs, rows: Observations) -> list[Category]:
        references, weights = self._references(), rows.weights()
        return [
            learn_category(name, inputs, weights, references.get(fold_case(name)))
            for name in self.categorical
        ]

    def _pairs(self) -> list[tuple[str, str]] | None:
        """With the names as the data has them. None leaves the choice to the map."""
        if self.pairs == "auto":
            return None
        if isinstance(self.pairs, str) or not isinstance(self.pairs or [], Sequence):
            raise InputError(f"`pairs` is {self.pairs!r}. Use auto, 0 or a list such as [[a, b]].")
        features = {fold_case(name): name for name in self.numeric + self.categorical}
        pairs = {}
        for pair in self.pairs or []:
            folded = [] if np.isscalar(pair) else [fold_case(str(name)) for name in pair or []]
            if not len(folded) == len(set(folded)) == 2:
                raise InputError(f"`pairs` has {pair!r}. Each needs two different columns.")
            for name, key in zip(pair, folded, strict=True):
                if key not in features:
                    hint = suggestion(str(name), list(features.values()))
                    raise InputError(f"`pairs`: `{name}` is not a feature. {hint}")
            pairs[frozenset(folded)] = features[folded[0]], features[folded[1]]
        return list(pairs.values())

    def _references(self) -> dict[str, str]:
        categories = set(map(fold_case, self.categorical))
        for name in self.reference:
            if fold_case(name) not in categories:
                hint = (
                    suggestion(name, self.categorical)
                    if categories
                    else "List it under `categorical`."
                )
                raise InputError(f"`reference`: `{name}` is not a category column. {hint}")
        return {fold_case(name): str(level) for name, level in self.reference.items()}
