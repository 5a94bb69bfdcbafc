from logitflow.models.training import objective_of
from logitflow.solvers.gradient_descent import gradient_descent
from logitflow.steps import artifacts
from logitflow.steps.encoding import encoded_rows, learned_encoder
from logitflow.steps.job import Job
from logitflow.tables.writing import write_table


def run(job: Job) -> None:
    rows, _ = artifacts.training_rows(job)
    design = encoded_rows(job, learned_encoder(job), rows).design
    objective = objective_of(rows, design, job.lam, job.settings["l1_ratio"])
    trace = gradient_descent(objective, job.settings["max_iter"])
    write_table(job.output["trace"], trace)
