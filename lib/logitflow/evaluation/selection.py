"""Choose λ by cross-validated log loss, unless the config names one."""

from msgspec.structs import replace

from logitflow.evaluation.records import Candidate, Selection, Validation
from logitflow.evaluation.results import Cell, Sweep
from logitflow.names import lambda_name
from logitflow.solvers.result import PROVED

CAVEAT = "The chosen λ's cross-validated score is slightly optimistic, since that score chose it."


def _candidate(cell: Cell, validation: Validation) -> Candidate:
    reason = None
    if cell.status != "converged":
        reason = f"The fit's status is {cell.status}."
    elif validation.status != "converged":
        reason = validation.note
    loss = validation.metrics.log_loss if validation.metrics else None
    return Candidate(cell.lam, loss, validation.standard_error("log_loss"), reason)


def _eligible_losses(cells: list[Cell], folds_status: str) -> dict[float, float]:
    return {
        cell.lam: cell.splits["cv"].log_loss
        for cell in cells
        if cell.status == "converged" and cell.folds_status == folds_status
    }


def _edge_note(lam: float, lams: list[float], at_edge: bool) -> str | None:
    if len(lams) == 1:
        return "Only one λ is declared, so there was nothing to choose between."
    if not at_edge:
        return None
    if lam == 0:
        return "λ = 0 is at the edge of the grid; a small λ above 0 may do better still."
    side = "larger" if lam == max(lams) else "smaller"
    return (
        f"λ = {lambda_name(lam)} is at the edge of the usable grid; a {side} λ may do better still."
    )


def _by_cross_validation(sweep: Sweep) -> Selection:
    cells = sweep.leaders()
    lams = [cell.lam for cell in cells]
    candidates = [_candidate(cell, cell.validation) for cell in cells if cell.validation]
    # A converged fit whose folds separate has a poor score, but is a model.
    losses = _eligible_losses(cells, "converged") or _eligible_losses(cells, "separated")
    if not losses:
        reasons = " ".join(dict.fromkeys(str(each.passed_over) for each in candidates))
        cure = " Add a λ above 0." if lams == [0] and cells[0].status == "separated" else ""
        return Selection(candidates=candidates, reason=f"No λ qualifies. {reasons}{cure}")

    lam = min(losses, key=lambda each: (losses[each], -each))
    best, error = cells[lams.index(lam)], candidates[lams.index(lam)].standard_error
    at_edge = lam in (max(lams), min(losses))
    note = _edge_note(lam, lams, at_edge)
    return Selection(
        lam=lam,
        lambda_cv=lam,
        solver=best.solver,
        lambda_1se=max(each for each in losses if losses[each] <= losses[lam] + (error or 0.0)),
        at_edge=at_edge,
        cv_log_loss=losses[lam],
        test=best.fit.test,
        notes=(note,) if note else (),
        candidates=candidates,
        caveat=CAVEAT,
    )


def choose_lambda(sweep: Sweep, given: float | None = None) -> Selection:
    """`given` is the config's `choose`."""
    found = _by_cross_validation(sweep)
    if given is None:
        return found
    at = list(sweep.by_lambda()).index(given)
    cell, candidate = sweep.leaders()[at], found.candidates[at]
    selection = Selection(criterion="config", lambda_cv=found.lam, candidates=found.candidates)
    if cell.status != "converged" or cell.folds_status not in PROVED:
        reason = f"λ = {lambda_name(given)}, which `choose` names, does not qualify."
        return replace(selection, reason=f"{reason} {candidate.passed_over}")
    loss = candidate.cv_log_loss
    return replace(
        selection, lam=cell.lam, solver=cell.solver, cv_log_loss=loss, test=cell.fit.test
    )
