"""Scoring a million rows with a learned model, against LightGBM's tuned model for the same table.

The rows are drawn from each table's test rows. `scoring:NAME,NAME` runs other tables of `quality`.
"""

import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import polars as pl

from logitflow import Classifier, load_model
from logitflow.runtime import running
from measure import ROOT, heading, measure, row, scratch
from quality_entrants import coded_like, tuned_booster
from quality_tables import SECOND_SET, Split, names_in, read_split

ROWS = 1_000_000
TABLES = ("titanic", "arrests", "oj", "credit_data", "caravan")


def _cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _race(ours: float, theirs: float) -> tuple[str, ...]:
    return f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"


def _table(name: str, split: Split, folder: Path) -> None:
    X, y = split.train.drop(columns="y"), split.train["y"].to_numpy()
    ours, theirs, data, scores = (folder / each for each in ("a.json", "b.txt", "c.csv", "d.csv"))
    Classifier().fit(X, y).save(ours)
    booster = tuned_booster(X, y)
    booster.save_model(theirs)

    new = split.test.drop(columns="y").sample(ROWS, replace=True, random_state=0)
    model, coded = load_model(ours), coded_like(X, new)  # LightGBM's coding is not timed
    with running(1):
        library = _race(
            _cpu_seconds(lambda: model.predict_proba(new)),
            _cpu_seconds(lambda: booster.predict(coded, num_threads=1)),
        )

    rows = pl.from_pandas(new)
    rows.write_csv(data)
    command = [sys.executable, "-m", "logitflow", "predict", ours, data, "-o", scores]
    own = measure(command)
    peer = measure([sys.executable, ROOT / "benchmarks/scoring_peer.py", theirs, data, scores])
    scores.unlink()
    pl.concat([rows] * 3).write_csv(data)
    memory = (f"{each.own_gb:.2f}" for each in (own, measure(command), peer))
    row(name, X.shape[1], booster.num_trees(), *library, *_race(own.seconds, peer.seconds), *memory)


def main(*names: str) -> None:
    folder = Path(os.environ.get("TABLES") or "../shared/tables")
    heading(
        f"Scoring {ROWS:,} rows: CPU seconds in the library, and seconds from CSV to CSV",
        *("table", "columns", "trees"),
        *("library", "LightGBM", "times as fast", "command", "LightGBM", "times as fast"),
        *("command's GB", "at three times the rows", "LightGBM's GB"),
    )
    for name in names or (TABLES if names_in(folder) else list(SECOND_SET)[:5]):
        split = SECOND_SET[name].split() if name in SECOND_SET else read_split(folder, name)
        with scratch() as work, warnings.catch_warnings(action="ignore"):
            _table(name, split, work)
