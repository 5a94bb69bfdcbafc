import sys
from pathlib import Path

sys.path.insert(0, str(Path(str(workflow.current_basedir))))

from support.config import SOLVERS
from support.layout import BEST_MODEL, CELL, DATASET, LAMBDA, LOGS, WILDCARDS, WORK
from support.pipeline import Pipeline
from support.resources import memory, minutes, threads_for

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
