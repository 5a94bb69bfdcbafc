"""What jobs ask of a cluster. A dry run shows it."""

import re

import numpy as np
import pandas as pd

from logitflow.pipeline.resources import is_tiny


def test_memory_and_groups_allow_for_a_categorys_levels(project):
    rows = np.arange(30_000)
    for name, levels in (("few", 3), ("many", 3000)):
        shops = [f"shop {each:04}" for each in rows % levels]
        project.table(f"{name}.csv", pd.DataFrame({"shop": shops, "y": rows % 7 > 3}))
    datasets = {name: {"path": f"{name}.csv", "categorical": ["shop"]} for name in ("few", "many")}
    project.configure(datasets=datasets)
    project.run("results/few/features.json", "results/many/features.json")

    def megabytes(name):
        output = project.run(f"results/{name}/lambda_1/newton/model.json", "--dry-run")
        return int(re.search(r"mem_mb=(\d+)", output)[1])

    assert megabytes("many") - megabytes("few") > 8 * 3000**2 / 1e6  # one Hessian
    assert [is_tiny(f"{project.results}/{name}/features.json") for name in datasets] == [
        True,
        False,
    ]
