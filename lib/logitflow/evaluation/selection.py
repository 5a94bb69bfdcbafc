"""Choose λ by cross-validated log loss."""

import math
from typing import Any

from logitflow.evaluation.results import Cell, Sweep
from logitflow.names import lambda_name


def _candidate(cell: Cell) -> dict[str, Any]:
    validation = cell.validation or {}
    loss = error = None
    if validation["metrics"]:
        loss = validation["metrics"]["log_loss"]
        error = validation["sd"]["log_loss"] / math.sqrt(len(validation["folds"]))
    reason = None
    if cell.status != "converged":
        reason = f"The fit's status is {cell.status}."
    elif validation["status"] != "converged":
        reason = validation["note"]
    return {"lambda": cell.lam, "cv_log_loss": loss, "standard_error": error, "passed_over": reason}


def choose_lambda(sweep: Sweep) -> dict[str, Any]:
    """selection.json. `lambda` is None, and `reason` says why, where no fit qualifies."""
    cells = {cell.lam: cell for cell in sweep.leaders()}
    candidates = [_candidate(cell) for cell in cells.values()]
    eligible = [each for each in candidates if not each["passed_over"]]
    notes = []
    if not eligible:  # a converged fit whose folds separate has a poor score, but is a model
        eligible = [
            each
            for each, cell in zip(candidates, cells.values(), strict=True)
            if cell.status == "converged" and (cell.validation or {})["status"] == "separated"
        ]
        notes += [each["passed_over"] for each in eligible]
    selection: dict[str, Any] = dict.fromkeys(
        ["lambda", "solver", "lambda_1se", "at_edge", "cv_log_loss", "test", "reason"]
    )
    selection |= {"criterion": "cv_log_loss", "notes": notes, "candidates": candidates}
    if not eligible:
        reasons = " ".join(dict.fromkeys(each["passed_over"] for each in candidates))
        cure = " Add a λ above 0." if list(cells) == [0] and cells[0].status == "separated" else ""
        return selection | {"reason": f"No λ qualifies. {reasons}{cure}"}

    best = min(eligible, key=lambda each: (each["cv_log_loss"], -each["lambda"]))
    lam, limit = best["lambda"], best["cv_log_loss"] + best["standard_error"]
    below = [each["lambda"] for each in eligible if each["lambda"] < lam]
    at_edge = lam == max(cells) or not below
    if len(cells) == 1:
        notes.append("Only one λ is declared, so there was nothing to choose between.")
    elif at_edge and lam == 0:
        notes.append("λ = 0 is at the edge of the grid; a small λ above 0 may do better still.")
    elif at_edge:
        side = "larger" if lam == max(cells) else "smaller"
        notes.append(
            f"λ = {lambda_name(lam)} is at the edge of the usable grid; a {side} λ may do "
            "better still."
        )
    return selection | {
        "lambda": lam,
        "solver": cells[lam].solver,
        "lambda_1se": max(each["lambda"] for each in eligible if each["cv_log_loss"] <= limit),
        "at_edge": at_edge,
        "cv_log_loss": best["cv_log_loss"],
        "test": cells[lam].fit["test"],
        "caveat": (
            "The chosen λ's cross-validated score is slightly optimistic, since that "
            "score chose it."
        ),
    }
