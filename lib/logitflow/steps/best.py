import shutil
from pathlib import Path

from logitflow.errors import InputError
from logitflow.names import lambda_name
from logitflow.steps.job import Job
from logitflow.tables.writing import read_json


def run(job: Job) -> None:
    selection = read_json(job.input.selection)
    if selection["lambda"] is None:
        raise InputError(f"there is no best model. {selection['reason']}")
    cell = (f"lambda_{lambda_name(selection['lambda'])}", selection["solver"])
    (chosen,) = (path for path in job.input.models if Path(path).parts[-3:-1] == cell)
    shutil.copyfile(chosen, job.output["model"])
