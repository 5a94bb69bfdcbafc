"""Scoring a million rows with a learned model, against LightGBM's tuned model for the same table.

The rows are drawn from each table's test rows. `scoring:NAME,NAME` runs other tables of `quality`.
"""

import os
import sqlite3
import sys
import timeit
import warnings
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl

from logitflow import Classifier, load_model
from logitflow.models.model import Model
from logitflow.models.query import select
from logitflow.runtime import CORES, running
from measure import ROOT, Usage, heading, measure, row, scratch
from quality_entrants import coded_like, tuned_booster
from quality_tables import SECOND_SET, Split, names_in, read_split

ROWS = 1_000_000
QUERIED_ROWS = 200_000
TABLES = ("titanic", "credit_data", "oj", "lending_club", "caravan")


def _best(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=2))


def _race(ours: float, theirs: float) -> str:
    return f"{ours:.2f} s, {theirs:.2f} s: {theirs / ours:.1f}×"


def _in_databases(model: Model, new: pd.DataFrame) -> str:
    """Microseconds for a row, in SQLite and in DuckDB."""
    rows = new[:QUERIED_ROWS]
    query = f"SELECT sum(probability) FROM ({select(model.saved, 'data', 'probability')})"
    with closing(sqlite3.connect(":memory:")) as lite, duckdb.connect() as duck:
        rows.to_sql("data", lite)
        duck.from_df(rows).create("data")
        seconds = (
            _best(lambda: lite.execute(query).fetchall()),
            _best(lambda: duck.sql(query).fetchall()),
        )
    return ", ".join(f"{1e6 * each / len(rows):.1f}" for each in seconds)


def _table(name: str, split: Split, folder: Path) -> None:
    X, y = split.train.drop(columns="y"), split.train["y"].to_numpy()
    ours, theirs, data, scores = (folder / each for each in ("a.json", "b.txt", "c.csv", "d.csv"))
    Classifier().fit(X, y).save(ours)
    booster = tuned_booster(X, y)
    booster.save_model(theirs)

    new = split.test.drop(columns="y").sample(ROWS, replace=True, random_state=0)
    model, coded = load_model(ours), coded_like(X, new)  # LightGBM's coding is not timed

    def in_library(threads: int) -> str:
        with running(threads):
            own = _best(lambda: model.predict_proba(new))
        return _race(own, _best(lambda: booster.predict(coded, num_threads=threads)))

    races = [in_library(1), in_library(CORES)]

    rows = pl.from_pandas(new)
    rows.write_csv(data)
    command = [sys.executable, "-m", "logitflow", "predict", ours, data, "-o", scores]
    script = [sys.executable, ROOT / "benchmarks/scoring_peer.py", theirs, data, scores]

    def run(words: list[object]) -> Usage:
        scores.unlink(missing_ok=True)
        return measure(words)

    own, peer = (min(run(words), run(words)) for words in (command, script))
    pl.concat([rows] * 3).write_csv(data)
    memory = ", ".join(f"{each.own_gb:.2f}" for each in (own, run(command), peer))
    races.append(_race(own.seconds, peer.seconds))
    row(name, X.shape[1], booster.num_trees(), *races, memory, _in_databases(model, new))


def main(*names: str) -> None:
    folder = Path(os.environ.get("TABLES") or "../shared/tables")
    heading(
        f"Scoring {ROWS:,} rows: logitflow's time, LightGBM's, and their ratio",
        *("table", "columns", "trees", "library, one thread", "library, all cores", "CSV to CSV"),
        "GB: `predict`, at 3× the rows, LightGBM",
        "µs a row: SQLite, DuckDB",
    )
    for name in names or (TABLES if names_in(folder) else list(SECOND_SET)[:5]):
        split = SECOND_SET[name].split() if name in SECOND_SET else read_split(folder, name)
        with scratch() as work, warnings.catch_warnings(action="ignore"):
            _table(name, split, work)
