import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.prediction import scores
from logitflow.core.sigmoid import sigmoid
from logitflow.models.model import load_model
from logitflow.steps import artifacts
from logitflow.steps.encoding import encoded_rows
from logitflow.steps.job import Job

# A fit proves about six decimals, and there is such a file for each λ and solver.
DECIMALS = 12
TAILS = 7  # log-odds beyond which the last digits say how near 0 or 1 a probability is


def run(job: Job) -> None:
    (rows, data), model = artifacts.training_rows(job), load_model(job.input.model)
    log_odds = rows.with_offset(scores(model.theta, encoded_rows(job, model.encoder, rows).design))

    def block(part: slice) -> list[Array]:
        probability = sigmoid(log_odds[part])
        in_tails = np.abs(log_odds[part]) > TAILS
        shown = np.where(in_tails, probability, probability.round(DECIMALS))
        return [rows.label[part], shown, (probability >= model.threshold).astype(int)]

    artifacts.export_rows(job, rows, data, ["label", "probability", "predicted"], block)
