from logitflow.data.encoder import Encoder
from logitflow.evaluation.metrics import decision_threshold
from logitflow.evaluation.training import explain, train
from logitflow.model import model_json
from logitflow.steps import artifacts
from logitflow.steps.job import Job
from logitflow.tables.writing import read_json, write_json, write_structured


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    encoder = Encoder.from_json(read_json(job.input.features)["encoder"])
    X, settings = artifacts.feature_matrix(job), job.settings
    fit = train(
        X, rows, job.lam, job.wildcards["solver"], settings["tolerance"], settings["max_iter"]
    )
    threshold = decision_threshold(settings["threshold"], rows.positive, rows.weights())
    write_json(
        job.output["model"],
        model_json(fit, encoder, data, threshold, explain(fit, encoder, len(rows))),
    )
    write_structured(job.output["trace"], fit.trace)
