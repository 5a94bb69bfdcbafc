# The functions that the rules use.

import json
from pathlib import Path

from logitflow.pipeline.internals import keeps_going


def best_models(_):
    """The files in best/, of each dataset for which a λ could be chosen."""
    checkpoints.checks.get()
    return [
        path
        for name, keys in pipeline.config.datasets.items()
        if keys["folds"] and _has_choice(*expand(rules.select.output.selection, dataset=name))
        for path in BEST_FILES({"dataset": name})
    ]


def _has_choice(selection):
    return json.loads(Path(selection).read_bytes())["lambda"] is not None


def best_models_if_keep_going(_):
    """With --keep-going, a dataset that fails must not hold up the others' models."""
    return BEST_FILES({}) if keeps_going(workflow) else []


def sweep_if_tiny(wildcards):
    """On a cluster, one job for all the later steps of a tiny dataset."""
    features = checkpoints.features.get(dataset=wildcards.dataset).output.features
    number = list(pipeline.config.datasets).index(wildcards.dataset)
    return f"sweep{number}" if is_tiny(features) else None


def those_listed_earlier(solvers, own):
    return solvers[: solvers.index(own)] if own in solvers else []


def newton_or_first(solvers, _):
    return "newton" if "newton" in solvers else solvers[0]
