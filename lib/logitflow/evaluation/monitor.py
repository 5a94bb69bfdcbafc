"""Whether scored rows have drifted and, if they have labels, how well the model did on them."""

from dataclasses import dataclass

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.columns import Coder, Columns
from logitflow.data.labels import Labelling
from logitflow.data.scanning import read_counts, read_trials, read_weights
from logitflow.errors import InputError
from logitflow.evaluation.records import Metrics
from logitflow.evaluation.running import RunningMetrics
from logitflow.models.drift import Change, Drift
from logitflow.models.saved import SavedModel
from logitflow.tables.source import Batch
from logitflow.tables.table import Table


@dataclass(frozen=True)
class Observed:
    drift: list[Change]
    metrics: Metrics | None
    rows: int  # those with a label and a probability
    weighted_by: list[str]
    fault: str | None  # why a file with the label's column has no metrics


class Monitor:
    """A fault in a column that scoring does not need costs the metrics, and never the scores."""

    def __init__(self, saved: SavedModel, table: Table) -> None:
        self._saved, self._table = saved, table
        self._drift = saved.profile and Drift(saved.profile, saved.encoder)
        self._has_label = table.has(saved.label.column)
        self._running, self._rows = RunningMetrics(saved.threshold), 0
        self._fault: str | None = None
        self._count, self._weight = (
            name if name and table.has(name) else None for name in (saved.count, saved.weight)
        )

    def add(self, batch: Batch, columns: Columns, log_odds: Array) -> None:
        table = self._table
        counts: Array | float = 1.0
        weight: Array | float = 1.0
        try:
            if self._count:
                counts = read_counts(table, batch, table.find(self._count, "the model's counts"))
            if self._weight:
                weight = read_weights(table, batch, table.find(self._weight, "the model's weights"))
            if self._has_label and not self._fault:
                self._add_outcomes(batch, log_odds, 1.0 * counts * weight)
        except InputError as error:
            self._fault = self._fault or str(error)
        if self._drift:
            self._drift.add(columns, 1.0 if self._saved.trials else counts, weight)

    def _add_outcomes(self, batch: Batch, log_odds: Array, weights: Array | float) -> None:
        saved, table = self._saved, self._table
        label = table.find(saved.label.column, "the label")
        if saved.trials:
            name = table.find(saved.trials, f"the trials that `{label}` counts the successes of")
            successes, trials = read_trials(table, batch, label, name)
            positives, negatives = np.nan_to_num([successes, trials - successes])
        else:
            classes, coder = saved.label, Coder()
            listed = saved.positives or [classes.positive]
            labelling = Labelling(classes, listed, [classes.negative], bool(saved.positives))
            coder.add(table.column(batch, label))
            labels = labelling.labels(*coder.finish(), table.path)
            positives, negatives = labels == 1, labels == 0
        weights = weights * ~np.isnan(log_odds)
        self._rows += int(np.count_nonzero((positives + negatives) * weights))
        self._running.add(log_odds, positives * weights, negatives * weights)

    def findings(self) -> Observed:
        return Observed(
            self._drift.findings() if self._drift else [],
            None if self._fault else self._running.metrics(),
            self._rows,
            list(filter(None, [self._saved.trials, self._count, self._weight])),
            self._fault if self._has_label else None,
        )
