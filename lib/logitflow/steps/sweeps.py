"""Gathering the cells' artifacts for the aggregates."""

from pathlib import Path

from logitflow.data.description import Description
from logitflow.evaluation.records import Assessment, Pairing, Selection, Validation
from logitflow.evaluation.results import Cell, Sweep
from logitflow.inference.records import NestedTest
from logitflow.records import read_record
from logitflow.steps.job import Job


def read_sweeps(job: Job) -> list[Sweep]:
    """From the inputs `data`, `metrics`, `validations` and, if the rule has it, `selection`."""
    validations = {
        Path(path).parent: read_record(path, Validation) for path in job.input.validations
    }
    selections = {
        Path(path).parent.name: read_record(path, Selection)
        for path in getattr(job.input, "selection", [])
    }
    descriptions = [job.input.data] if isinstance(job.input.data, str) else job.input.data
    sweeps = {
        (name := Path(path).parent.name): Sweep(
            name, read_record(path, Description), [], selections.get(name)
        )
        for path in descriptions
    }
    for path in job.input.metrics:
        fit = read_record(path, Assessment)
        sweep = sweeps[fit.dataset]
        chosen = sweep.selection is not None and sweep.selection.lam == fit.lam
        validation = validations.get(Path(path).parents[1])
        sweep.cells.append(Cell(fit, validation, chosen))
    return list(sweeps.values())


def read_pairing(job: Job) -> Pairing | None:
    """The input `pairing` is empty where no two entries read one table."""
    return read_record(job.input.pairing[0], Pairing) if job.input.pairing else None


def read_nested(job: Job) -> list[NestedTest]:
    """The input `nested` is empty where no formula shares its table."""
    return read_record(job.input.nested[0], list[NestedTest]) if job.input.nested else []


def model_path(job: Job, sweep: Sweep, cell: Cell) -> Path:
    """The input `models` is in the order of the cells."""
    return Path(job.input.models[sweep.cells.index(cell)])
