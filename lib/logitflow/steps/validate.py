from logitflow.data.array_file import load_arrays
from logitflow.evaluation.cross_validation import cross_validate
from logitflow.evaluation.folds import FoldPlan
from logitflow.models.model import load_model
from logitflow.records import read_record, write_record
from logitflow.steps import artifacts
from logitflow.steps.encoding import encoded_rows
from logitflow.steps.job import Job
from logitflow.steps.spec import model_spec


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    full, plan = load_model(job.input.model[0]), read_record(job.input.folds, FoldPlan)
    encoded = encoded_rows(job, full.encoder, rows)
    held_out = load_arrays(job.input.arrays)["held_out"]
    spec = model_spec(job, data, "newton")
    found = cross_validate(spec, rows, encoded, full, plan, held_out)
    write_record(job.output["validation"], found.validation)
    found.fits.save(job.output["fits"])
