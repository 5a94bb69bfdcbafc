# How to read a rule:
#   pipeline.each(PATTERN)   `expand` over the datasets, λ and solvers that the job leaves open
#     when="SETTING"         only the datasets that have this setting on (pipeline/settings.py)
#   params.settings          the values from the config that the step sees; a change reruns it
#   params.code              a digest of the step and all that it imports; a change reruns it
#   pipeline.run("STEP", …)  calls `run(job)` in logitflow/steps/STEP.py
#   threads, resources       estimates from the size of the inputs (pipeline/resources.py)
#   group: sweep_if_tiny     on a cluster, a tiny dataset's steps are one job (rules/common.smk)

import re
from pathlib import Path

from logitflow.pipeline.config import SOLVERS
from logitflow.pipeline.digests import code_digest
from logitflow.pipeline.pipeline import Pipeline
from logitflow.pipeline.resources import is_tiny, memory, minutes, threads_for

pipeline = Pipeline(workflow, config)

# Constrained here and not globally, so that {dataset} stays free in a user's own rules.
ANY_DATASET = "{dataset,%s}" % "|".join(map(re.escape, pipeline.config.datasets))

RESULTS = Path(pipeline.config.results)
DATASET = RESULTS / ANY_DATASET
LAMBDA = DATASET / "lambda_{lam}"
CELL = LAMBDA / "{solver}"
MODEL = RESULTS / "{dataset}/lambda_{lam}/{solver}/model.json"
WORK = RESULTS / ".work"  # what steps hand to each other
DATASET_WORK = WORK / ANY_DATASET
LOGS = Path("logs")


report: "captions/workflow.rst"


include: "rules/common.smk"


pipeline.everything = [
    lambda _: DATASET_FILES({}) + TOP_LEVEL_FILES({}),
    best_models,
    best_models_if_keep_going,
]


rule everything:
    """Every file by name, since Snakemake rebuilds a missing one only if it is asked for."""
    input:
        pipeline.everything,


include: "rules/data.smk"
include: "rules/fit.smk"
include: "rules/select.smk"
include: "rules/figures.smk"
include: "rules/effects.smk"
include: "rules/explain.smk"
include: "rules/exports.smk"
include: "rules/targets.smk"
include: "rules/report.smk"


pipeline.declare(
    DATASET_FILES,
    TOP_LEVEL_FILES,
    BEST_FILES,
    sizing=rules.features,
)
