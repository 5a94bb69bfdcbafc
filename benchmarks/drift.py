"""How often `predict` reports drift: falsely, on a fresh sample, and rightly, on a moved column.

Each trial splits a public table at random into training rows and new rows.
"""

import warnings

import numpy as np
import pandas as pd

from logitflow import Classifier, Model
from logitflow.evaluation.monitor import Monitor
from logitflow.tables.columnar import in_memory
from logitflow.tables.source import ReadOptions
from logitflow.tables.table import Table
from measure import heading, row
from quality_tables import SECOND_SET

TRAINING, NEW, SPLITS = (60, 300, 3000), (30, 100, 300, 3000), 10


def _drifted(model: Model, new: pd.DataFrame) -> set[str]:
    table = Table(in_memory(new), ReadOptions())
    monitor = Monitor(model.saved, table)
    list(model.score_table(table, watch=monitor.add))
    return {change.column for change in monitor.findings().drift}


def main() -> None:
    rng = np.random.default_rng(0)
    tables = [pd.concat(source.split()) for source in SECOND_SET.values()]
    heading(
        "Files with a line on drift",
        *("training rows", "new rows", "files", "of the same population"),
        "with one number moved by a standard deviation",
    )
    for size in TRAINING:
        alarms: dict[int, list[tuple[bool, bool]]] = {count: [] for count in NEW}
        for table in tables * SPLITS:
            shuffled = table.sample(frac=1, random_state=rng)
            train, rest = shuffled[:size], shuffled[size:].drop(columns="y")
            if train["y"].nunique() < 2 or len(rest) < min(NEW):
                continue
            X = train.drop(columns="y").dropna(axis=1, how="all")
            with warnings.catch_warnings(action="ignore"):
                fitted = Classifier(map="polynomial", features=list(X)).fit(X, train["y"])
            model = fitted.model_
            name = rng.choice(model.encoder.numeric)
            for count in (count for count in NEW if count <= len(rest)):
                new = rest[:count]
                moved = new.assign(**{name: new[name] + table[name].astype(float).std()})
                alarms[count].append((bool(_drifted(model, new)), name in _drifted(model, moved)))
        for count, found in alarms.items():
            false, true = np.sum(found, axis=0)
            row(f"{size:,}", f"{count:,}", len(found), false, f"{true / len(found):.0%}")
