import shutil

from logitflow.errors import InputError
from logitflow.evaluation.records import Selection
from logitflow.records import read_record
from logitflow.steps.chosen import of_chosen_lambda
from logitflow.steps.job import Job


def run(job: Job) -> None:
    selection = read_record(job.input.selection, Selection)
    if selection.lam is None:
        raise InputError(f"there is no best model. {selection.reason}")
    chosen = of_chosen_lambda(job.input.models, selection, selection.solver)
    shutil.copyfile(chosen, job.output["model"])
