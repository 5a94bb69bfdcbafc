"""model.json: a fit with all that is needed to score a raw row."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from logitflow.core.arrays import BLOCK_CELLS, Array, as_theta
from logitflow.core.prediction import scores, sigmoid
from logitflow.data.columns import Columns
from logitflow.data.description import Description
from logitflow.data.encoder import Encoder
from logitflow.data.labels import Classes
from logitflow.data.new_rows import FAR_OUTSIDE, annotate, read_columns
from logitflow.errors import InputError
from logitflow.names import counted, distinct
from logitflow.runtime import parallel_map, slices
from logitflow.solvers.result import FitResult
from logitflow.tables.columnar import in_memory
from logitflow.tables.source import Batch, ReadOptions
from logitflow.tables.table import Table, open_table
from logitflow.tables.writing import read_json

FORMAT_VERSION = 1
_READ_LATER = ("note", "id", "headerless_columns", "ranges")


def model_json(
    fit: FitResult, encoder: Encoder, data: Description, threshold: float, note: str | None
) -> dict[str, Any]:
    """`data` is the dataset's description."""
    terms = encoder.terms
    return {
        "format_version": FORMAT_VERSION,
        "lambda": fit.lam,
        "solver": fit.solver,
        "status": fit.status,
        "note": note,
        "cost": fit.cost,
        "gap": fit.gap if np.isfinite(fit.gap) else None,
        "iterations": fit.iterations,
        "factorisations": fit.factorisations,
        "method": fit.method,
        "separation": fit.separation,
        "separating_terms": [terms[at] for at in fit.separating_terms],
        "redundant_terms": [terms[at] for at in fit.redundant_terms],
        "terms": terms,
        "theta": fit.theta.tolist(),
        "threshold": threshold,
        "label": asdict(data.label),
        "id": data.id,
        "headerless_columns": (None if data.has_header else [each.name for each in data.columns]),
        "ranges": [[each.min, each.max] for each in data.numeric],
        "encoder": encoder.to_json(),
    }


@dataclass(frozen=True)
class Model:
    theta: Array
    encoder: Encoder
    threshold: float
    classes: Classes
    status: str
    saved: Mapping[str, Any]  # all of model.json

    @property
    def terms(self) -> list[str]:
        return self.encoder.terms

    @property
    def features(self) -> list[str]:
        """The raw columns that the model needs."""
        numeric, categorical = self.encoder.numeric, self.encoder.categorical
        return [column.name for column in numeric] + [column.name for column in categorical]

    @property
    def caveat(self) -> str | None:
        if self.status == "converged":
            return None
        return f"this model's status is {self.status}. {self.saved['note']}"

    def log_odds(self, columns: Columns) -> Array:
        blocks = slices(len(columns), BLOCK_CELLS // len(self.theta))
        with np.errstate(invalid="ignore", over="ignore"):
            return np.concatenate(
                parallel_map(
                    lambda rows: scores(self.theta, self.encoder.transform(columns[rows])), blocks
                )
            )

    def open(self, path: Path, options: ReadOptions) -> Table:
        """A file to score. One without a header can only be laid out like the training file."""
        table = open_table(path, options, wanted=self.features)
        if not table.has_header and (trained := self.saved["headerless_columns"]):
            unlabelled = [name for name in trained if name != self.classes.column]
            layouts = (trained, unlabelled, [name for name in trained if name in self.features])
            if names := next((each for each in layouts if len(each) == len(table.columns)), None):
                table.rename(names)
        return table

    def _scored(self, table: Table) -> Iterator[tuple[Batch, Array, Array]]:
        """Each batch, with its probabilities and notes."""
        names = [table.find(name, "the model needs it") for name in self.features]
        numeric = len(self.encoder.numeric)
        table.expect_numbers(names[:numeric])
        for batch in table.batches():
            raw = read_columns(table, batch, names[:numeric], names[numeric:])
            probability = sigmoid(self.log_odds(raw))
            yield batch, *annotate(probability, raw, self.encoder, self.saved["ranges"])

    def _probabilities(self, frame: Any) -> tuple[Array, Array]:
        """With the notes, and without Polars, which would hang in a forked process."""
        _, values, notes = zip(*self._scored(Table(in_memory(frame), ReadOptions())), strict=True)
        return np.concatenate(values), np.concatenate(notes)

    def score_table(self, table: Table) -> Iterator[pl.DataFrame]:
        """Batches of `row`, `probability`, `predicted`, `class`, `note` and any id column."""
        id_name = self.saved["id"]
        first = 1
        for batch, values, notes in self._scored(table):
            probability = pl.Series(values, nan_to_null=True)
            note = pl.Series(notes.tolist(), dtype=pl.String).replace("", None)
            predicted = (probability >= self.threshold).cast(pl.Int8)
            words = pl.Series([self.classes.negative, self.classes.positive])
            columns = {
                "row": pl.int_range(first, first + len(note), eager=True),
                "probability": probability,
                "predicted": predicted,
                "class": words.gather(predicted),
                "note": note,
            }
            if id_name and table.has(id_name):
                ids = pl.Series(
                    table.column(batch, table.find(id_name, "`id`")).text(), dtype=pl.String
                )
                columns[distinct([*columns, id_name])[-1]] = ids
            yield pl.DataFrame(columns)
            first += len(note)

    def score(self, frame: Any) -> pl.DataFrame:
        """The table that `logitflow predict` writes, for a DataFrame or a dict of columns."""
        return pl.concat(self.score_table(Table(in_memory(frame), ReadOptions())))

    def predict_proba(self, frame: Any) -> Array:
        """The positive class's probability: NaN, with a warning, for a row that has none."""
        probability, notes = self._probabilities(frame)
        if self.caveat:
            warnings.warn(self.caveat, stacklevel=2)
        noted = np.flatnonzero(notes != "")
        if rows := [at for at in noted if np.isnan(probability[at]) or FAR_OUTSIDE in notes[at]]:
            warnings.warn(
                f"{counted(len(rows), 'row')} got NaN or a doubtful probability. The first is row "
                f"{rows[0] + 1}: {notes[rows[0]]}. `score` gives each row's reason.",
                stacklevel=2,
            )
        return probability

    def predict(self, frame: Any) -> Array:
        """1 or 0 for each row, by the model's threshold."""
        probability, notes = self._probabilities(frame)
        if len(unscored := np.flatnonzero(np.isnan(probability))):
            raise InputError(f"row {unscored[0] + 1}: {notes[unscored[0]]}")
        return (probability >= self.threshold).astype(int)


def load_model(path: Path | str) -> Model:
    try:
        saved = read_json(Path(path))
        if saved["format_version"] > FORMAT_VERSION:
            raise InputError(f"it has format {saved['format_version']}, from a newer logitflow")
        encoder = Encoder.from_json(saved["encoder"])
        theta = as_theta(saved["theta"], encoder.width)
        if lacking := [key for key in _READ_LATER if key not in saved]:
            raise KeyError(lacking[0])
        return Model(
            theta,
            encoder,
            float(saved["threshold"]),
            Classes(**saved["label"]),
            saved["status"],
            saved,
        )
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None
    except (ValueError, KeyError, TypeError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is not a model that this logitflow reads ({reason}). Use a model.json "
            "from results/."
        ) from None
