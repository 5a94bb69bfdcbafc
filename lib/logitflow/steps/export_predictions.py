from logitflow.core.arrays import Array
from logitflow.core.prediction import scores, sigmoid
from logitflow.model import load_model
from logitflow.steps import artifacts
from logitflow.steps.job import Job


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    X, model = artifacts.feature_matrix(job), load_model(job.input.model)

    def block(part: slice) -> list[Array]:
        probability = sigmoid(scores(model.theta, X[part]))
        return [rows.label[part], probability, (probability >= model.threshold).astype(int)]

    artifacts.export_rows(job, rows, data, ["label", "probability", "predicted"], block)
