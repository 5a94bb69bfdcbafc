from logitflow.core.arrays import Array
from logitflow.core.prediction import scores, sigmoid
from logitflow.models.model import load_model
from logitflow.steps import artifacts
from logitflow.steps.job import Job


def run(job: Job) -> None:
    (rows, data), model = artifacts.training_rows(job), load_model(job.input.model)
    log_odds = scores(model.theta, artifacts.encoded(job, model.encoder, rows).design)

    def block(part: slice) -> list[Array]:
        probability = sigmoid(log_odds[part])
        return [rows.label[part], probability, (probability >= model.threshold).astype(int)]

    artifacts.export_rows(job, rows, data, ["label", "probability", "predicted"], block)
