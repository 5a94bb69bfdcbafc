"""scikit-learn's X, y, `sample_weight` and `groups`, as the one table that the pipeline reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy.sparse import issparse
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_array, column_or_1d

from logitflow.core.arrays import Array, as_vector, as_weights
from logitflow.data.dataset import Dataset, load_dataset
from logitflow.data.labels import label_key, says_yes
from logitflow.data.multipliers import ask_about_count
from logitflow.data.spec import OFF, DataSpec
from logitflow.errors import InputError
from logitflow.names import counted, listing
from logitflow.tables.columnar import in_memory
from logitflow.tables.header import name_key
from logitflow.tables.source import ReadOptions
from logitflow.tables.table import Table

WEIGHTS = "sample_weight"


@dataclass(frozen=True)
class FrameSpec(DataSpec):
    frame: Mapping[str, Any] = field(default_factory=dict)

    def open(self, path: str) -> Table:
        table = Table(in_memory(self.frame), ReadOptions(**self.read))
        table.require_rows()
        return table


def has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame | pl.DataFrame | Mapping) and not issparse(X)


def columns_of(X: Any) -> dict[Any, Any]:
    """Those of a plain array are named x0, x1, …, as scikit-learn names them."""
    if not has_names(X):
        array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
        typed = pd.DataFrame(array).infer_objects() if array.dtype == object else None
        columns = array.T if typed is None else (column for _, column in typed.items())
        return {f"x{at}": column for at, column in enumerate(columns)}
    if isinstance(X, pd.DataFrame) and X.columns.has_duplicates:
        name = X.columns[X.columns.duplicated()][0]
        raise InputError(f"X has two columns named `{name}`. Rename one.")
    if not (named := X.to_dict() if isinstance(X, pl.DataFrame) else dict(X.items())):
        raise InputError("X has no columns.")
    return named


def two_classes(y: Any) -> tuple[Array, Array]:
    """The classes in scikit-learn's order, and each row's place among them."""
    if y is None:
        raise InputError("Classifier requires y to be passed, but the target y is None.")
    codes, found = pd.factorize(y if isinstance(y, pd.Series) else column_or_1d(y, warn=True))
    if (codes < 0).any():
        raise InputError(f"y is empty or NaN in row {codes.argmin() + 1}. Drop such rows.")
    found = np.asarray(pd.Index(found).infer_objects())
    if found.dtype.kind == "f" and not np.isfinite(found).all():
        raise InputError("y has an infinite value.")
    if len({isinstance(each, str) for each in found[:3]}) > 1:
        raise InputError(f"y mixes words and numbers: {listing(map(repr, found))}. Use one kind.")
    kind = type_of_target(found, input_name="y", raise_unknown=True)
    if kind != "binary":
        raise InputError(
            f"Only binary classification is supported. y is {kind}: {listing(found)}. To fit some "
            "labels against the rest, pass y.isin([...])."
        )
    if len(found) < 2:
        raise InputError(
            f"y needs two classes, but has {'one class' if len(found) else 'no rows'}."
        )
    order = np.argsort(found)
    return found[order], order[codes]


def positive_place(classes: Array, positive: object) -> int:
    """As in scikit-learn, the second class, unless the first is asked for or says yes."""
    words = [str(each) for each in classes]
    if positive is None:
        return 0 if says_yes(*words) else 1
    keys = [label_key(each) for each in words]
    if label_key(str(positive)) not in keys:
        raise InputError(f"`positive` is {positive!r}, but y has {listing(classes)}.")
    return keys.index(label_key(str(positive)))


def _add(frame: dict[str, Any], name: str, values: Any, argument: str) -> str:
    """Under a name that no column has."""
    rows, taken = len(next(iter(frame.values()))), set(map(name_key, frame))
    if len(values) != rows:
        raise InputError(f"X has {counted(rows, 'row')}, but {argument} has {len(values):,}.")
    while name_key(name) in taken:
        name += "2"
    frame[name] = values
    return name


def _with_weights(spec: FrameSpec, frame: dict[str, Any], sample_weight: Any) -> FrameSpec:
    weights = as_vector(sample_weight, len(next(iter(frame.values()))), WEIGHTS)
    if not weights.any():
        raise InputError(f"every {WEIGHTS} is zero.")
    as_weights(weights, len(weights))
    if spec.count or spec.weight not in (None, OFF, WEIGHTS):
        raise InputError(f"pass {WEIGHTS}, or name a column under `count` or `weight`, not both.")
    if (weights == 1).all():  # as counts, they would turn off the search for copies
        return replace(spec, weight=None if spec.weight == WEIGHTS else spec.weight)
    name = _add(frame, WEIGHTS, weights, WEIGHTS)
    if spec.weight == WEIGHTS or (weights % 1).any():
        return replace(spec, weight=name)
    return replace(spec, count=name, weight=OFF)


def read_arguments(
    spec: FrameSpec, label: str, labels: Any, sample_weight: Any, groups: Any
) -> Dataset:
    """`spec` has X's columns and their roles."""
    frame, asked = dict(spec.frame), spec
    spec = replace(spec, frame=frame, label=_add(frame, label, labels, "y"))
    if groups is not None:
        if spec.group:
            raise InputError("pass groups, or set `group`, not both.")
        spec = replace(spec, group=_add(frame, "groups", column_or_1d(groups), "groups"))
    if sample_weight is not None:
        spec = _with_weights(spec, frame, sample_weight)
    dataset = load_dataset(spec)
    if spec.count and not (asked.count or asked.trials) and asked.weight is None:
        try:
            ask_about_count(dataset.train, "weight", spec.path)
        except InputError:
            raise InputError(
                f"is {WEIGHTS} a survey's? Whole numbers count repeats, which would make "
                f"{dataset.train.total():,} observations of {len(dataset.train):,} rows. For "
                f"sampling weights set weight={WEIGHTS!r}; for repeats, weight=False."
            ) from None
    return dataset
