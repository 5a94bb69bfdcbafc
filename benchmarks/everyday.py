"""What users do every day, on one table and then at ten times its rows, columns, levels and λ."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
import yaml

import logitflow
from measure import configure, heading, measure, row, scratch, snakemake


@dataclass(frozen=True)
class Size:
    rows: int = 20_000
    numbers: int = 16
    categories: int = 4
    levels: int = 12
    lambdas: int = 7


BASE = Size()
SIZES = {
    "small": replace(BASE, rows=2_000),
    "base": BASE,
    "rows": replace(BASE, rows=10 * BASE.rows),
    "columns": replace(BASE, numbers=10 * BASE.numbers, categories=10 * BASE.categories),
    "levels": replace(BASE, levels=10 * BASE.levels),
    "lambdas": replace(BASE, lambdas=10 * BASE.lambdas),
}


def customers(size: Size) -> pd.DataFrame:
    """Skewed numbers with some gaps, and uneven categories. Later columns matter less."""
    rng = np.random.default_rng(15)
    columns, log_odds = {}, np.full(size.rows, -1.5)
    for at in range(size.numbers):
        values = rng.normal(size=size.rows)
        log_odds += (values, np.abs(values) - 0.8, np.sin(2 * values))[at % 3] / (1 + at / 2)
        columns[f"n{at}"] = (np.exp(values / 2) if at % 2 else values).round(3)
        if at % 5 == 4:
            columns[f"n{at}"][rng.random(size.rows) < 0.05] = np.nan
    for at in range(size.categories):
        codes = (size.levels * rng.random(size.rows) ** 2).astype(int)
        log_odds += rng.normal(size=size.levels)[codes] / (2 + at)
        columns[f"c{at}"] = np.char.add("kind ", codes.astype(str))
    return pd.DataFrame({**columns, "y": (rng.logistic(size=size.rows) < log_odds).astype(int)})


def _set_lambdas(project: Path, lambdas: list[float]) -> None:
    config = yaml.safe_load((project / "config.yaml").read_text())
    config["datasets"]["customers_linear"]["lambdas"] = lambdas
    configure(project, config)


def commands(folder: Path, size: Size) -> dict[str, float]:
    def command(*words: object) -> float:
        return measure([sys.executable, "-m", "logitflow", *words]).seconds

    data, project = folder / "customers.csv", folder / "project"
    model = project / "results/customers/best/model.json"
    lambdas = np.geomspace(1e-3, 1e3, size.lambdas).tolist()
    customers(size).to_csv(data, index=False)
    seconds = {"init": command("init", data, "--label", "y", "--dir", project)}
    _set_lambdas(project, lambdas)
    seconds["first run"] = snakemake(project).seconds
    seconds["rerun"] = snakemake(project).seconds
    _set_lambdas(project, [*lambdas, 2.5])
    seconds["one more λ"] = snakemake(project).seconds
    seconds["predict"] = command("predict", model, data, "--output", folder / "scores.csv")
    seconds["export"] = command("export", model, "--sql")
    return seconds


def library(folder: Path, size: Size) -> dict[str, float]:
    """The functions on arrays get the numbers, with the categories as indicators."""
    frame = customers(size)
    y = frame.pop("y").to_numpy()
    X = pd.get_dummies(frame.fillna(0), drop_first=True).to_numpy(float)
    theta, classifier = logitflow.fit(X, y, 1).theta, logitflow.Classifier().fit(frame, y)
    classifier.save(path := folder / "model.json")
    calls: dict[str, Callable[[], object]] = {
        "fit": partial(logitflow.fit, X, y, 1),
        "fit_path": partial(logitflow.fit_path, X, y, np.geomspace(1e-3, 1e3, size.lambdas)),
        "certify": partial(logitflow.certify, theta, X, y, 1),
        "cost_and_gradient": partial(logitflow.cost_and_gradient, theta, X, y, 1),
        "predict_proba": partial(logitflow.predict_proba, theta, X),
        "map_features": partial(logitflow.map_features, X[:, :2], 6),
        "Classifier.fit": partial(classifier.fit, frame, y),
        "load_model": partial(logitflow.load_model, path),
        "Model.score": partial(logitflow.load_model(path).score, frame),
    }
    return {name: 1e3 * min(repeat(call, number=1, repeat=3)) for name, call in calls.items()}


def main(*names: str) -> None:
    """With arguments, only those of the `SIZES`."""
    names = names or tuple(SIZES)
    for title, timed in (("Commands, in seconds", commands), ("The library, in ms", library)):
        columns = []
        for name in names:
            with scratch() as folder:
                columns.append(timed(folder, SIZES[name]))
        heading(title, "", *names)
        for task in columns[0]:
            row(task, *(f"{column[task]:,.1f}" for column in columns))
