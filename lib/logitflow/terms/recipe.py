"""Which terms to learn: the same for the full fit and for each fold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from logitflow import limits
from logitflow.data.description import Description
from logitflow.data.observations import Observations
from logitflow.errors import InputError
from logitflow.names import fold_case, suggestion
from logitflow.runtime import parallel_map
from logitflow.terms.base import Inputs
from logitflow.terms.category import learn_category
from logitflow.terms.encoder import AnyTerm, Encoder
from logitflow.terms.gaps import learn_gaps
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

    @classmethod
    def of(cls, data: Description, **settings: Any) -> "Recipe":
        """For a dataset's features."""
        numeric = [each.name for each in data.numeric]
        return cls(numeric, [each.name for each in data.categorical], **settings)

    def learn(self, rows: Observations) -> Encoder:
        """Rows of weight 0, such as those that a fold holds out, have no influence."""
        inputs, weights = Inputs.of(rows.columns, self.numeric, self.categorical), rows.weights()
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
            counts = np.ones(len(rows), np.uint8) if rows.count is None else rows.count
            if (gaps := learn_gaps(numbers, inputs, rows.positive, counts)).columns:
                terms.append(gaps)
        references = self._references()
        terms += [
            learn_category(name, inputs, weights, references.get(fold_case(name)))
            for name in self.categorical
        ]
        encoder = Encoder(self.numeric, self.categorical, terms)
        limits.check_feature_matrix(len(rows), encoder.dense_width)
        limits.check_terms(encoder.size - 1)
        return encoder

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
