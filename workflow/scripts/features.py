from logitflow.data.matrix import append_features
from logitflow.tables.writing import write_json
from scripts import artifacts
from support.job import Job


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    recipe = artifacts.recipe(job, data)
    recipe.check(rows.columns)
    encoder = recipe.learn(rows.columns, rows.weights())
    with job.output["X"].open("wb") as file:
        append_features(file, encoder, rows.columns)
    write_json(
        job.output["features"],
        {"rows": len(rows), "terms": encoder.terms, "encoder": encoder.to_json()},
    )
