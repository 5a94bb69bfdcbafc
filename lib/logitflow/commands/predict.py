"""`logitflow predict`."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np

from logitflow import rounding
from logitflow.commands.progress import reading_bar
from logitflow.core.arrays import Array
from logitflow.errors import InputError
from logitflow.evaluation.monitor import Monitor, Observed
from logitflow.evaluation.summary_columns import METRICS
from logitflow.models.model import load_model
from logitflow.models.new_rows import Scores
from logitflow.names import counted, listing, printable
from logitflow.tables.source import ReadOptions
from logitflow.tables.writing import write_blocks

_HEADER = b"row,probability,predicted,class,note"


@contextmanager
def _destination(path: Path | None) -> Iterator[IO[bytes]]:
    """A file appears whole or not at all, and replaces nothing but earlier predictions."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.is_char_device() or path.is_fifo():
        with path.open("wb") as file:
            yield file
        return
    if path.exists():
        with path.open("rb") as file:
            if file.read(len(_HEADER)) not in (_HEADER, b""):
                raise InputError(
                    f"{path} exists and does not hold predictions. Remove it, or choose "
                    "another name."
                )
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".logitflow-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            yield file
        draft.replace(path)


def _closing_lines(findings: Observed, threshold: float) -> Iterator[str]:
    if findings.fault:
        yield f"Warning: no metrics, because {findings.fault}"
    if findings.metrics:
        weights = listing(f"`{name}`" for name in findings.weighted_by)
        yield (
            f"Metrics of {counted(findings.rows, 'row')} with a label and a probability, "
            f"{f'weighted by {weights}, ' if weights else ''}"
            f"at the threshold {rounding.threshold(threshold)}:"
        )
        for name, metric in METRICS.items():
            value = metric.printed(getattr(findings.metrics, name))
            yield f"  {metric.title:<22}{value:>8}"
    for change in findings.drift:
        yield f"Drift: {change}"


def predict(
    model_path: Path,
    data: Path,
    output: Path | None,
    read: Mapping[str, Any],
    explain: bool = False,
    threshold: float | None = None,
) -> None:
    model = load_model(model_path)
    if threshold is not None:
        model = model.with_threshold(threshold)
    table = model.open(data, ReadOptions(**read))
    if output and output.exists() and output.samefile(data):
        raise InputError(f"{output} is the data itself. Choose another name for the output.")
    on_screen = output is None and sys.stdout.isatty()
    noted: Counter[str] = Counter()
    examples: dict[str, str] = {}
    monitor = Monitor(model.saved, table)

    def tallied(scores: Scores) -> dict[str, Array]:
        outcomes = {
            "no probability": scores.unscored,
            "a probability with a caveat": (scores.oddities > 0) & ~scores.unscored,
        }
        for outcome, rows in outcomes.items():
            if rows.any():
                noted[outcome] += int(rows.sum())
                examples.setdefault(outcome, scores.first(rows))
        if on_screen and scores.id is not None:
            scores = replace(scores, id=np.array(list(map(printable, scores.id)), object))
        return model.tabulate(scores)

    with reading_bar(table), _destination(output) as file:
        batches = map(tallied, model.score_table(table, explain, monitor.add))
        first = next(batches)  # so that a missing column is reported before any output
        write_blocks(file, list(first), (list(each.values()) for each in chain([first], batches)))

    warnings = [model.caveat] if model.caveat else []
    if explain and model.saved.means is None:
        warnings.append(
            "this model does not hold its training averages, so each contribution is measured "
            "from 0. Train it anew to measure them from the average row."
        )
    warnings += table.notes()
    warnings += [
        f"{counted(count, 'row')} got {outcome}; see the `note` column. The first is "
        f"{examples[outcome]}."
        for outcome, count in sorted(noted.items())
    ]
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    for line in _closing_lines(monitor.findings(), model.threshold):
        print(line, file=sys.stderr)
