"""The roles that `init` finds or is told reach the run, as do those of a typed config."""

import numpy as np
import pandas as pd
import yaml

from helpers import Project, command, points

ROW = np.arange(300)
VISITS = points(rows=300).assign(
    patient=[f"p{n}@example.org" for n in ROW // 5],
    seen=pd.date_range("2025-11-01", periods=300).strftime("%d.%m.%Y"),
    sample_weight=1000 + ROW * 7 % 900,
    y=ROW * 3 % 7,
)


def test_from_init_to_the_results(tmp_path):
    (tmp_path / "later").mkdir()
    VISITS[:202].to_csv(tmp_path / "t.csv", index=False)
    VISITS[202:].to_csv(tmp_path / "later/t.csv", index=False)
    flags = ["--weight", "sample_weight", "--positive", "[4, 5, 6]", "--test", "later/t.csv"]
    done = command("logitflow", "init", "t.csv", "--label", "y", "--dir", "p", *flags, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    project, entry = Project(tmp_path / "p"), {"path": "../all.csv", "label": "y"}
    VISITS.to_csv(tmp_path / "all.csv", index=False)
    entry |= {"positive": [4, 5, 6], "exclude": ["sample_weight"]}
    entry["test_from"] = {"column": "seen", "value": "2026-07-09"}
    config = yaml.safe_load((tmp_path / "p/config.yaml").read_text("utf-8"))
    project.configure(lambdas=[1], datasets=config["datasets"] | {"typed": entry})
    project.run()

    # Patient 40 has rows in both files, and 9 July is the 251st day.
    assert [project.json(f"{name}/data.json")["test"]["rows"] for name in ("t", "typed")] == [
        95,
        50,
    ]
    for name in ("t", "typed"):
        folds = project.csv(f"{name}/folds.csv")
        assert folds.fold.groupby((folds.row - 1) // 5).nunique().max() == 1
    results = [path for path in project.results.rglob("*") if path.is_file()]
    assert not [path for path in results if b"@example.org" in path.read_bytes()]
