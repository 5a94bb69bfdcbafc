from logitflow.core.arrays import Array
from logitflow.steps import artifacts
from logitflow.steps.encoding import learned_encoder
from logitflow.steps.job import Job


def run(job: Job) -> None:
    (rows, data), encoder = artifacts.training_rows(job), learned_encoder(job)
    inputs = encoder.inputs(rows.columns)

    def block(part: slice) -> list[Array]:
        return [column for term in encoder.terms for column in term.exported(inputs[part])]

    header = [name for term in encoder.terms for name in term.exported_names]
    artifacts.export_rows(job, rows, data, header, block)
