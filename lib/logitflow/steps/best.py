import shutil
from pathlib import Path

from logitflow.errors import InputError
from logitflow.evaluation.records import Selection
from logitflow.names import lambda_name
from logitflow.records import read_record
from logitflow.steps.job import Job


def run(job: Job) -> None:
    selection = read_record(job.input.selection, Selection)
    if selection.lam is None:
        raise InputError(f"there is no best model. {selection.reason}")
    cell = (f"lambda_{lambda_name(selection.lam)}", selection.solver)
    (chosen,) = (path for path in job.input.models if Path(path).parts[-3:-1] == cell)
    shutil.copyfile(chosen, job.output["model"])
