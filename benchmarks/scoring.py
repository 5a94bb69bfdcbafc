"""Scoring a million rows with a learned model, against LightGBM's tuned model for the same table.

The rows are drawn from each table's test rows. `scoring:NAME,NAME` runs other tables of `quality`.
"""

import os
import sys
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path

import polars as pl

from logitflow import Classifier, load_model
from logitflow.runtime import CORES, running
from measure import ROOT, heading, measure, row, scratch
from quality_entrants import coded_like, tuned_booster
from quality_tables import SECOND_SET, Split, names_in, read_split

ROWS = 1_000_000
TABLES = ("titanic", "credit_data", "oj", "lending_club", "caravan")


def _best(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=2))


def _race(ours: float, theirs: float) -> str:
    return f"{ours:.2f} s, {theirs:.2f} s: {theirs / ours:.1f}×"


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
    own = measure(command)
    peer = measure([sys.executable, ROOT / "benchmarks/scoring_peer.py", theirs, data, scores])
    scores.unlink()
    pl.concat([rows] * 3).write_csv(data)
    memory = ", ".join(f"{each.own_gb:.2f}" for each in (own, measure(command), peer))
    races.append(_race(own.seconds, peer.seconds))
    row(name, X.shape[1], booster.num_trees(), *races, memory)


def main(*names: str) -> None:
    folder = Path(os.environ.get("TABLES") or "../shared/tables")
    heading(
        f"Scoring {ROWS:,} rows: logitflow's time, LightGBM's, and their ratio",
        *("table", "columns", "trees", "library, one thread", "library, all cores", "CSV to CSV"),
        "GB: `predict`, at 3× the rows, LightGBM",
    )
    for name in names or (TABLES if names_in(folder) else list(SECOND_SET)[:5]):
        split = SECOND_SET[name].split() if name in SECOND_SET else read_split(folder, name)
        with scratch() as work, warnings.catch_warnings(action="ignore"):
            _table(name, split, work)
