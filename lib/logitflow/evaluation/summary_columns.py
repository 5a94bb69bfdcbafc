"""The columns of summary.csv. This module loads no NumPy, so the config check can use it."""

from typing import NamedTuple

from logitflow.rounding import Format, loss, score, share


class Metric(NamedTuple):
    title: str
    sign: int  # +1 if higher is better, -1 if lower is, 0 if it describes the data
    printed: Format


METRICS = {
    "accuracy": Metric("Accuracy", 1, share),
    "log_loss": Metric("Log loss", -1, loss),
    "auc": Metric("ROC AUC", 1, score),
    "majority_accuracy": Metric("Guessing the majority", 0, share),
    "balanced_accuracy": Metric("Balanced accuracy", 1, share),
    "precision": Metric("Precision", 1, share),
    "recall": Metric("Recall", 1, share),
    "f1": Metric("F1", 1, score),
    "brier": Metric("Brier score", -1, loss),
    "average_precision": Metric("Average precision", 1, score),
}
SPLITS = ("train", "cv", "test")
_HEADLINE, _OTHERS = list(METRICS)[:3], list(METRICS)[3:]

KEY_COLUMNS = ["dataset", "lambda", "solver"]
_SCORES = [
    "iterations",
    "rows",
    "cost",
    *(f"{split}_{metric}" for split in SPLITS for metric in _HEADLINE),
    *(f"cv_{metric}_sd" for metric in _HEADLINE),
    *(f"{split}_{metric}" for split in SPLITS for metric in _OTHERS),
]
RELIABILITY = [
    *(f"{metric}_{end}" for metric in ("auc", "log_loss") for end in ("low", "high")),
    "calibration_slope",
    "calibration_intercept",
]
_HELD_OUT = [f"{split}_{name}" for split in SPLITS[1:] for name in RELIABILITY]
NUMBER_COLUMNS = _SCORES + _HELD_OUT
COLUMNS = [*KEY_COLUMNS, "status", *_SCORES, "chosen", "note", *_HELD_OUT]
# The columns that can get worse, each with its sign.
BETTER = {"cost": -1} | {
    f"{split}_{name}": each.sign for split in SPLITS for name, each in METRICS.items() if each.sign
}
