from logitflow.pipeline.config import SOLVERS
from logitflow.pipeline.layout import BEST_MODEL, CELL, DATASET, LAMBDA, LOGS, WILDCARDS, WORK
from logitflow.pipeline.pipeline import Pipeline
from logitflow.pipeline.resources import memory, minutes, threads_for

pipeline = Pipeline(workflow)


report: "captions/workflow.rst"


wildcard_constraints:
    **WILDCARDS,


include: "rules/data.smk"
include: "rules/fit.smk"
include: "rules/select.smk"
include: "rules/figures.smk"
include: "rules/exports.smk"
include: "rules/report.smk"


pipeline.complete()


onstart:
    pipeline.start()


onsuccess:
    pipeline.finish()


onerror:
    pipeline.finish()
