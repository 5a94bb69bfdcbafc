"""`logitflow export`."""

import sys
from pathlib import Path

from logitflow.models.model import load_model
from logitflow.models.query import select, taken_names
from logitflow.names import distinct, listing


def export(model_path: Path, table: str, column: str | None) -> None:
    model = load_model(model_path)
    saved, warnings = model.saved, [model.caveat] if model.caveat else []
    if column is None:
        column = distinct([*taken_names(saved), "probability"])[-1]
        if column != "probability":
            warnings.append(f"the data has a column `probability`, so the new one is `{column}`.")
    units = zip(saved.encoder.numeric, saved.units, strict=True)
    if percentages := [f"`{name}`" for name, unit in units if unit == "%"]:
        warnings.append(
            f"the training data had percentages in {listing(percentages)}. The table must hold "
            "0.25 for 25%."
        )
    sys.stdout.buffer.write(select(saved, table, column).encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
