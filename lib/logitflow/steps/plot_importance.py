from logitflow.data.description import Description
from logitflow.explaining.importance import Ranking
from logitflow.figures.importance import draw_importance
from logitflow.records import read_record
from logitflow.steps.job import Job


def run(job: Job) -> None:
    ranking = read_record(job.input.ranking, Ranking)
    data = read_record(job.input.data, Description)
    draw_importance(job.output["figure"], job.dataset, ranking, data)
