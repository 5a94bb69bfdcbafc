"""The columns of summary.csv. This module imports nothing, so the config check can use it."""

# Each metric's title, and +1 if higher is better, -1 if lower is, 0 if it describes the data.
METRICS = {
    "accuracy": ("Accuracy", 1),
    "log_loss": ("Log loss", -1),
    "auc": ("ROC AUC", 1),
    "majority_accuracy": ("Guessing the majority", 0),
    "balanced_accuracy": ("Balanced accuracy", 1),
    "precision": ("Precision", 1),
    "recall": ("Recall", 1),
    "f1": ("F1", 1),
    "brier": ("Brier score", -1),
    "average_precision": ("Average precision", 1),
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
# The columns that can get worse, and +1 or -1 as above.
BETTER = {"cost": -1} | {
    f"{split}_{name}": sign for split in SPLITS for name, (_, sign) in METRICS.items() if sign
}
