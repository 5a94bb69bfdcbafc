from logitflow.data.description import Description
from logitflow.explaining.shapes import Shapes
from logitflow.figures.curves import draw_curves
from logitflow.records import read_record
from logitflow.steps.job import Job


def run(job: Job) -> None:
    positive = read_record(job.input.data, Description).label.positive_name
    draw_curves(job.output["figure"], job.dataset, positive, read_record(job.input.shapes, Shapes))
