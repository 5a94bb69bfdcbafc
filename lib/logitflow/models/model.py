"""A trained model, and what users call on it."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from logitflow.core.arrays import Array
from logitflow.data.columns import Columns
from logitflow.errors import InputError
from logitflow.models.format_1 import Format1
from logitflow.models.new_rows import Scores, Watcher, score_table
from logitflow.models.saved import FORMAT_VERSION, SavedModel, Versioned
from logitflow.names import distinct
from logitflow.records import read_record, write_record
from logitflow.solvers.result import Status
from logitflow.tables.columnar import in_memory
from logitflow.tables.source import ReadOptions
from logitflow.tables.table import Table, open_table
from logitflow.tables.writing import as_series
from logitflow.terms.encoder import Encoder


@dataclass(frozen=True)
class Model:
    saved: SavedModel  # all of model.json
    trace: Array | None = None  # the solver's steps, for a model that has just been trained

    @cached_property
    def theta(self) -> Array:
        return np.array(self.saved.theta)

    @property
    def terms(self) -> list[str]:
        return self.saved.terms

    @property
    def encoder(self) -> Encoder:
        return self.saved.encoder

    @property
    def threshold(self) -> float:
        return self.saved.threshold

    @property
    def status(self) -> Status:
        return self.saved.status

    @property
    def features(self) -> list[str]:
        """The raw columns that the model needs."""
        offset = [self.saved.offset] if self.saved.offset else []
        return self.encoder.numeric + self.encoder.categorical + offset

    @property
    def caveat(self) -> str | None:
        if self.status == "converged":
            return None
        return f"this model's status is {self.status}. {self.saved.note}"

    def with_threshold(self, threshold: float) -> "Model":
        """The same model, which predicts 1 from this probability up."""
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold must be between 0 and 1, but is {threshold}")
        return Model(replace(self.saved, threshold=float(threshold)))

    def save(self, path: Path | str) -> None:
        write_record(path, self.saved)

    def log_odds(self, columns: Columns) -> Array:
        """Without the offset, which `Observations.with_offset` adds."""
        return self.encoder.log_odds(self.theta, columns)

    def open(self, path: Path, options: ReadOptions) -> Table:
        """A file to score. One without a header can only be laid out like the training file."""
        table = open_table(path, options, wanted=self.features)
        if not table.has_header and (trained := self.saved.headerless_columns):
            unlabelled = [name for name in trained if name != self.saved.label.column]
            layouts = (trained, unlabelled, [name for name in trained if name in self.features])
            if names := next((each for each in layouts if len(each) == len(table.columns)), None):
                table.rename(names)
        return table

    def score_table(
        self, table: Table, explain: bool = False, watch: Watcher | None = None
    ) -> Iterator[Scores]:
        return score_table(self.saved, self.theta, table, explain, watch)

    def score_frame(self, frame: Any, explain: bool = False) -> Scores:
        table = Table(in_memory(frame), ReadOptions())
        return Scores.joined(list(self.score_table(table, explain)))

    def tabulate(self, scores: Scores) -> dict[str, Array]:
        """The columns that users see. In those that are not numbers, None is a gap."""
        predicted = (scores.probability >= self.threshold).astype(np.int8)
        words = np.array([self.saved.label.negative, self.saved.label.positive, None], object)
        unscored = scores.unscored
        notes = np.full(len(unscored), None)
        notes[scores.noted] = scores.notes
        columns = {
            "row": scores.row,
            "probability": scores.probability,
            "predicted": np.ma.masked_array(predicted, unscored),
            "class": words[np.where(unscored, 2, predicted)],
            "note": notes,
        }
        last = {"line": scores.line, **scores.explanation}
        if scores.id is not None:
            columns[distinct([*columns, *last, str(self.saved.id)])[-1]] = scores.id
        return columns | last

    def score(self, frame: Any, explain: bool = False) -> Any:
        """The table that `logitflow predict` writes, for a DataFrame or a dict of columns.

        It is a Polars DataFrame for one of those, and otherwise pandas, with `frame`'s index.
        `explain` adds each row's largest contributions to its log odds, as `--explain` does.
        """
        columns = self.tabulate(self.score_frame(frame, explain))
        if isinstance(frame, pl.DataFrame):
            return pl.DataFrame({name: as_series(values) for name, values in columns.items()})
        return _as_pandas(columns, frame)

    def predict_proba(self, frame: Any) -> Array:
        """The positive class's probability: NaN, with a warning, for a row that has none."""
        scores = self.score_frame(frame)
        for warning in filter(None, [self.caveat, scores.doubts]):
            warnings.warn(warning, stacklevel=2)
        return scores.probability

    def predict(self, frame: Any) -> Array:
        """1 or 0 for each row, by the model's threshold."""
        scores = self.score_frame(frame)
        if scores.unscored.any():
            raise InputError(scores.first(scores.unscored))
        return (scores.probability >= self.threshold).astype(int)


def _as_pandas(columns: dict[str, Array], frame: Any) -> Any:
    import pandas as pd  # slow to load, and the command line does without it

    def series(values: Array) -> Any:
        if isinstance(values, np.ma.MaskedArray):
            return pd.arrays.IntegerArray(values.data, np.ma.getmaskarray(values))
        return values

    index = frame.index if isinstance(frame, pd.DataFrame) else None
    return pd.DataFrame({name: series(values) for name, values in columns.items()}, index)


def load_model(path: Path | str) -> Model:
    try:
        version = read_record(path, Versioned).format_version
        if version > FORMAT_VERSION:
            raise ValueError(f"it has format {version}, from a newer logitflow")
        if version == 1:
            return Model(read_record(path, Format1).migrated())
        return Model(read_record(path, SavedModel))
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a model that this logitflow reads ({error}). Use a model.json "
            "from results/."
        ) from None
