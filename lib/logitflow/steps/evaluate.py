from logitflow.evaluation.assessment import assess
from logitflow.evaluation.coefficients import coefficient_rows
from logitflow.models.model import load_model
from logitflow.records import write_record
from logitflow.steps import artifacts
from logitflow.steps.encoding import encoded_rows
from logitflow.steps.job import Job
from logitflow.tables.writing import write_table


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    model, rivals = load_model(job.input.model), [load_model(path) for path in job.input.rivals]
    design = encoded_rows(job, model.encoder, rows).design
    test = artifacts.test_rows(job, data) if data.test else None
    found = assess(job.dataset, model, design, rows, test, rivals, job.settings["queries"])
    write_record(job.output["metrics"], found)
    write_table(job.output["coefficients"], coefficient_rows(found))
