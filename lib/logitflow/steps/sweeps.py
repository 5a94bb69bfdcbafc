"""Gathering the cells' artifacts for the aggregates."""

from pathlib import Path

from logitflow.data.description import Description
from logitflow.evaluation.results import Cell, Sweep
from logitflow.records import read_record
from logitflow.steps.job import Job
from logitflow.tables.writing import read_json


def read_sweeps(job: Job) -> list[Sweep]:
    """From the inputs `data`, `metrics`, `validations` and, if the rule has it, `selection`."""
    validations = {Path(path).parent: read_json(path) for path in job.input.validations}
    selections = {
        Path(path).parent.name: read_json(path) for path in getattr(job.input, "selection", [])
    }
    descriptions = [job.input.data] if isinstance(job.input.data, str) else job.input.data
    sweeps = {
        (name := Path(path).parent.name): Sweep(
            name, read_record(path, Description), [], selections.get(name)
        )
        for path in descriptions
    }
    for path in job.input.metrics:
        fit = read_json(path)
        sweep = sweeps[fit["dataset"]]
        chosen = sweep.selection is not None and sweep.selection["lambda"] == fit["lambda"]
        validation = validations.get(Path(path).parents[1])
        sweep.cells.append(Cell(sweep.name, fit["lambda"], fit["solver"], fit, validation, chosen))
    return list(sweeps.values())


def model_path(job: Job, sweep: Sweep, cell: Cell) -> Path:
    """The input `models` is in the order of the cells."""
    return Path(job.input.models[sweep.cells.index(cell)])
