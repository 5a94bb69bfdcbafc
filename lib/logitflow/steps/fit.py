from logitflow.models.training import train
from logitflow.steps import artifacts
from logitflow.steps.encoding import encoded_rows, learned_encoder
from logitflow.steps.job import Job
from logitflow.steps.spec import model_spec
from logitflow.tables.writing import write_table


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    encoded = encoded_rows(job, learned_encoder(job), rows)
    model = train(model_spec(job, data, job.wildcards["solver"]), rows, encoded)
    model.save(job.output["model"])
    write_table(job.output["trace"], model.trace)
