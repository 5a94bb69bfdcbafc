"""Loading a clean CSV beside pandas.read_csv, and the two commands."""

import sys
from functools import partial
from timeit import repeat

import numpy as np
import pandas as pd
import polars as pl

from logitflow import load_model
from logitflow.data.dataset import load_dataset
from logitflow.data.spec import DataSpec
from measure import heading, measure, row, scratch, snakemake, write_ring

ROWS = 1_000_000


def _mixed_table(rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    columns = {f"amount_{n}": rng.normal(100, 30, rows).round(2) for n in range(8)}
    words = {
        "plan": rng.choice(["basic", "plus", "pro"], rows),
        "y": rng.choice(["yes", "no"], rows),
    }
    return pl.DataFrame(columns | {"age": rng.integers(18, 90, rows)} | words)


def main() -> None:
    with scratch() as folder:
        write_ring(folder / "ring.csv", ROWS)
        _mixed_table(ROWS).write_csv(folder / "mixed.csv")
        heading(
            "Loading 1,000,000 rows", "file", "load, with its checks", "pandas.read_csv", "ratio"
        )
        for name, title in (("ring", "2 numbers, label"), ("mixed", "9 numbers, category, label")):
            path = str(folder / f"{name}.csv")
            calls = partial(load_dataset, DataSpec(path)), partial(pd.read_csv, path)
            ours, theirs = (min(repeat(call, number=1, repeat=5)) for call in calls)
            row(title, f"{ours:.3f} s", f"{theirs:.3f} s", f"{ours / theirs:.2f}")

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
