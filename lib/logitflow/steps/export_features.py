from logitflow.steps import artifacts
from logitflow.steps.job import Job
from logitflow.tables.writing import read_json


def run(job: Job) -> None:
    X, terms = artifacts.feature_matrix(job), read_json(job.input.features)["terms"]
    artifacts.export_rows(
        job, *artifacts.training_rows(job), terms[1:], lambda part: list(X[part].T)
    )
