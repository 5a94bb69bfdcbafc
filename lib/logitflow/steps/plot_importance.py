from logitflow.evaluation.importance import Ranking
from logitflow.figures.importance import draw_importance
from logitflow.records import read_record
from logitflow.steps.job import Job


def run(job: Job) -> None:
    draw_importance(job.output["figure"], job.dataset, read_record(job.input.ranking, Ranking))
