from logitflow.evaluation.assessment import assess, query_probabilities
from logitflow.model import load_model
from logitflow.steps import artifacts
from logitflow.steps.job import Job
from logitflow.tables.writing import write_json, write_records


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    model = load_model(job.input.model)
    queries = query_probabilities(model, job.settings["queries"])
    test = artifacts.test_rows(job, data) if data.test else None
    rivals = [load_model(path) for path in job.input.rivals]
    assessment = assess(model, artifacts.feature_matrix(job), rows, test, rivals)
    write_json(job.output["metrics"], {"dataset": job.dataset, **assessment, "queries": queries})
    write_records(job.output["coefficients"], assessment["coefficients"])
