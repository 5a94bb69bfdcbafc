from logitflow.evaluation.selection import choose_lambda
from logitflow.records import write_record
from logitflow.steps.job import Job
from logitflow.steps.sweeps import read_sweeps


def run(job: Job) -> None:
    (sweep,) = read_sweeps(job)
    write_record(job.output["selection"], choose_lambda(sweep, job.settings["choose"]))
