from logitflow.evaluation.thresholds import Thresholds
from logitflow.records import read_record
from logitflow.steps.job import Job
from logitflow.tables.writing import write_table


def run(job: Job) -> None:
    found = read_record(job.input.thresholds, Thresholds)
    write_table(job.output["table"], [vars(cut) for cut in found.cuts])
