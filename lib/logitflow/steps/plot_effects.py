from logitflow.data.description import Description
from logitflow.figures.forest import draw_forest
from logitflow.inference.records import EffectTable
from logitflow.records import read_record
from logitflow.steps.job import Job


def run(job: Job) -> None:
    positive = read_record(job.input.data, Description).label.positive_name
    table = read_record(job.input.record, EffectTable)
    draw_forest(job.output["figure"], job.dataset, positive, table)
