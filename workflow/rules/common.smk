# The functions that the rules use.

import json
from pathlib import Path


def best_model_if_any(dataset):
    def best_model(_):
        selection = checkpoints.select.get(dataset=dataset).output.selection
        is_chosen = json.loads(Path(selection).read_bytes())["lambda"] is not None
        return expand(rules.best.output.model, dataset=dataset) if is_chosen else []

    return best_model


def sweep_if_tiny(wildcards):
    """On a cluster, one job for all the later steps of a tiny dataset."""
    features = checkpoints.features.get(dataset=wildcards.dataset).output.features
    number = list(pipeline.config.datasets).index(wildcards.dataset)
    return f"sweep{number}" if is_tiny(features) else None


def those_listed_earlier(solvers, own):
    return solvers[: solvers.index(own)] if own in solvers else []


def newton_or_first(solvers, _):
    return "newton" if "newton" in solvers else solvers[0]
