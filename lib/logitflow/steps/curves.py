from logitflow.explaining.shapes import CurveRow, Shapes, find_shapes, points
from logitflow.models.model import load_model
from logitflow.records import read_record, write_record
from logitflow.reports.findings import featured
from logitflow.steps import artifacts
from logitflow.steps.encoding import encoded_rows
from logitflow.steps.job import Job
from logitflow.steps.sweeps import model_path, read_sweeps
from logitflow.tables.writing import write_fields


def run(job: Job) -> None:
    shapes = read_record(job.input.effects[0], Shapes) if job.input.effects else _learned(job)
    write_record(job.output["shapes"], shapes)
    write_fields(job.output["table"], list(points(shapes)), CurveRow._fields)


def _learned(job: Job) -> Shapes:
    (sweep,), (rows, _) = read_sweeps(job), artifacts.training_rows(job)
    model = load_model(model_path(job, sweep, featured(sweep)))
    return find_shapes(model, encoded_rows(job, model.encoder, rows).design, rows)
