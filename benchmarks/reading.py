"""Loading a clean CSV beside pandas.read_csv, and the two commands."""

import sys
from functools import partial
from timeit import repeat

import numpy as np
import pandas as pd
import polars as pl
import yaml

from logitflow import load_model
from logitflow.data.dataset import load_dataset
from logitflow.data.roles import plan_roles
from logitflow.data.scanning import scan_table
from logitflow.data.spec import DataSpec
from measure import configure, heading, measure, row, scratch, snakemake, write_ring

ROWS = 1_000_000


def _mixed_table(rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    columns = {f"amount_{n}": rng.normal(100, 30, rows).round(2) for n in range(8)}
    words = {
        "plan": rng.choice(["basic", "plus", "pro"], rows),
        "y": rng.choice(["yes", "no"], rows),
    }
    return pl.DataFrame(columns | {"age": rng.integers(18, 90, rows)} | words)


def _scan(path: str) -> None:
    """From the file to arrays, without the checks for leaks and the description of the data."""
    spec = DataSpec(path)
    table = spec.open(path)
    scan_table(table, plan_roles(table, spec).roles)


def _load(path: str) -> None:
    load_dataset(DataSpec(path))


def main() -> None:
    with scratch() as folder:
        write_ring(folder / "ring.csv", ROWS)
        _mixed_table(ROWS).write_csv(folder / "mixed.csv")
        heading(
            "Loading 1,000,000 rows, as a multiple of pandas.read_csv's time",
            "file",
            "pandas.read_csv",
            "parsing alone",
            "cells checked and coded",
            "the whole load",
        )
        for name, title in (("ring", "2 numbers, label"), ("mixed", "9 numbers, category, label")):
            path = str(folder / f"{name}.csv")
            calls = [partial(each, path) for each in (pd.read_csv, pl.read_csv, _scan, _load)]
            theirs, *ours = (min(repeat(call, number=1, repeat=7)) for call in calls)
            row(title, f"{theirs:.3f} s", *(f"{each / theirs:.2f}" for each in ours))

        heading(
            "A table of 9 numbers and a category",
            "rows",
            "init",
            "snakemake",
            "predict",
            "predict's memory",
            "library predict_proba",
        )
        for rows in (1_000, ROWS):
            data, project = folder / "table.csv", folder / str(rows)
            _mixed_table(rows).write_csv(data)
            command, model = (
                [sys.executable, "-m", "logitflow"],
                project / "results/table/best/model.json",
            )
            init = measure([*command, "init", data, "--label", "y", "--dir", project])
            config = yaml.safe_load((project / "config.yaml").read_bytes())
            linear = config["datasets"]["table"] | {"map": "polynomial", "standardize": True}
            configure(project, config | {"datasets": {"table": linear}})
            run = snakemake(project)
            predict = measure([*command, "predict", model, data, "-o", project / "scores.csv"])
            library = min(
                repeat(
                    partial(load_model(model).predict_proba, pd.read_csv(data)), number=1, repeat=3
                )
            )
            row(
                f"{rows:,}",
                *(f"{each.seconds:.2f} s" for each in (init, run, predict)),
                f"{predict.own_gb:.2f} GB",
                f"{library:.3f} s",
            )
