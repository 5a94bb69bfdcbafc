from logitflow.records import write_record
from logitflow.steps import artifacts
from logitflow.steps.encoding import Features
from logitflow.steps.job import Job
from logitflow.terms.matrix import write_features
from logitflow.terms.recipe import Recipe


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    encoder = Recipe.of(data, **job.settings["recipe"]).learn(rows)
    write_features(job.output["X"], encoder, rows.columns)
    write_record(job.output["features"], Features(len(rows), encoder.names, encoder))
