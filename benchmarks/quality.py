"""The learned map against its peers: test log loss and CPU seconds on two sets of public tables.

`$TABLES` is the first set's folder. `quality:NAME,NAME` runs only those tables.
"""

import os
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from logitflow.runtime import running
from measure import heading, row
from quality_entrants import ENTRANTS, Entrant
from quality_tables import SECOND_SET, Split, names_in, read_split


class Result(NamedTuple):
    loss: float
    seconds: float


def _result(entrant: Entrant, split: Split) -> Result:
    X, y = split.train.drop(columns="y"), split.train["y"].to_numpy()
    with threadpool_limits(1), running(1), warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        predict = entrant(X, y)
        seconds = time.process_time() - start
        return Result(log_loss(split.test["y"], predict(split.test.drop(columns="y"))), seconds)


def _warm_up() -> None:
    """So that no entrant's first table pays for its imports."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=60), "word": ["a", "b", "c"] * 20, "y": [0, 1] * 30})
    for entrant in ENTRANTS.values():
        _result(entrant, Split(table, table))


def summarise(tables: Sequence[dict[str, Result]]) -> None:
    shares = {name: [each[name].loss / each["linear"].loss for each in tables] for name in ENTRANTS}
    seconds = {name: sum(each[name].seconds for each in tables) for name in ENTRANTS}
    means = (f"{geometric_mean(shares[name]):.4f} ({seconds[name]:.1f})" for name in ENTRANTS)
    row("geometric mean ÷ linear (all seconds)", "", *means)
    row("worst table ÷ linear", "", *(f"{max(shares[name]):.4f}" for name in ENTRANTS))
    ratios = (f"{seconds[name] / seconds['logitflow']:.1f}" for name in ENTRANTS)
    row("seconds ÷ logitflow's", "", *ratios)


def _run(title: str, tables: dict[str, Callable[[], Split]]) -> None:
    heading(f"{title}: test log loss (CPU seconds)", "table", "training rows × columns", *ENTRANTS)
    found = []
    for name, load in tables.items():
        split = load()
        found.append({each: _result(entrant, split) for each, entrant in ENTRANTS.items()})
        cells = (f"{loss:.5f} ({seconds:.2f})" for loss, seconds in found[-1].values())
        row(name, f"{len(split.train):,} × {split.train.shape[1] - 1}", *cells)
    summarise(found)


def main(*names: str) -> None:
    folder = Path(os.environ.get("TABLES") or "../shared/tables")
    sets: dict[str, dict[str, Callable[[], Split]]] = {
        "The second set": {name: source.split for name, source in SECOND_SET.items()},
        "The first set": {name: partial(read_split, folder, name) for name in names_in(folder)},
    }
    known = [name for tables in sets.values() for name in tables]
    if not sets["The first set"]:
        print(f"\nThe first set is left out: {folder} has no tables. Set TABLES to its folder.")
    if unknown := set(names) - set(known):
        raise SystemExit(f"Unknown: {', '.join(unknown)}. The tables are {', '.join(known)}.")
    _warm_up()
    for title, tables in sets.items():
        if chosen := {name: load for name, load in tables.items() if name in (names or known)}:
            _run(title, chosen)
