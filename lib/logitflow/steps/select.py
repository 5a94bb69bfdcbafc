import shutil

from logitflow.evaluation.selection import choose_lambda
from logitflow.steps.job import Job
from logitflow.steps.sweeps import model_path, read_sweeps
from logitflow.tables.writing import write_json


def run(job: Job) -> None:
    (sweep,) = read_sweeps(job)
    selection = choose_lambda(sweep)
    write_json(job.output["selection"], selection)
    for cell in sweep.leaders():
        if cell.lam == selection["lambda"]:
            shutil.copyfile(model_path(job, sweep, cell), job.output["best"])
