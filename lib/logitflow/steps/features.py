from logitflow.data.matrix import write_features
from logitflow.steps import artifacts
from logitflow.steps.job import Job
from logitflow.tables.writing import write_json


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    recipe = artifacts.recipe(job, data)
    recipe.check(rows.columns)
    encoder = recipe.learn(rows.columns, rows.weights())
    write_features(job.output["X"], encoder, rows.columns)
    write_json(
        job.output["features"],
        {"rows": len(rows), "terms": encoder.terms, "encoder": encoder.to_json()},
    )
