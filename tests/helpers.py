import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit

ROOT = Path(__file__).parents[1]
COURSE = Path(os.environ.get("COURSE_DATA") or ROOT.parent / "shared/course-data").absolute()


def sample(seed=0, rows=200, columns=3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    slopes = rng.normal(size=columns) * 1.5 / np.sqrt(columns)
    return X, (rng.random(rows) < expit(X @ slopes + 0.3)).astype(int)


def points(seed=0, rows=60):
    X, y = sample(seed, rows, 2)
    return pd.DataFrame({"a": X[:, 0].round(4), "b": X[:, 1].round(4), "y": y})


def customers(seed=0, rows=240):
    """A table with an id, a date, categories and gaps."""
    rng = np.random.default_rng(seed)
    age, spend = rng.integers(18, 80, rows), rng.normal(3000, 900, rows).round(2)
    plan = rng.choice(["basic", "plus", "pro"], rows)
    odds = (age - 45) / 15 - (spend - 3000) / 1000 + (plan == "pro")
    return pd.DataFrame(
        {
            "invoice": [f"A{number:04}" for number in range(rows)],
            "joined": pd.date_range("2024-01-01", periods=rows).strftime("%Y-%m-%d"),
            "age": age,
            "spend": np.where(rng.random(rows) < 0.08, np.nan, spend),
            "plan": plan,
            "churned": np.where(rng.random(rows) < expit(odds), "yes", "no"),
        }
    )


def command(*arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "lib")}
    return subprocess.run(
        [sys.executable, "-m", *map(str, arguments)],
        **{"capture_output": True, "text": True, "env": environment, "timeout": 600} | options,
    )


class Project:
    """A project folder, run by the real snakemake from a checkout."""

    def __init__(self, folder, checkout=ROOT):
        self.folder, self.checkout, self.results = folder, checkout, folder / "results"
        folder.mkdir(parents=True, exist_ok=True)

    def table(self, name, frame):
        frame.to_csv(self.folder / name, index=False)

    def configure(self, **config):
        text = yaml.safe_dump(config, allow_unicode=True, sort_keys=False)
        (self.folder / "config.yaml").write_text(text, "utf-8")

    def start(self, *arguments, cores=4, **options):
        words = [*arguments, "--cores", cores, "--directory", self.folder]
        return subprocess.Popen(
            [sys.executable, "-m", "snakemake", *map(str, words)],
            cwd=self.checkout,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, *arguments, passes=True, cores=4, **options):
        process = self.start(*arguments, cores=cores, **options)
        try:
            output = process.communicate(timeout=600)[0]
        finally:
            process.kill()
        assert (process.returncode == 0) == passes, output
        assert "Traceback" not in output and "Exception" not in output, output
        return output

    def json(self, path):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads((self.results / path).read_bytes(), parse_constant=refuse)

    def csv(self, path):
        return pd.read_csv(self.results / path)

    def cells(self, path):
        return list(csv.reader((self.results / path).read_text("utf-8").splitlines()))

    def files(self):
        paths = (path for path in self.results.rglob("*") if path.is_file())
        return {
            str(path.relative_to(self.results)): path for path in paths if ".work" not in path.parts
        }

    def contents(self):
        return {
            name: path.read_bytes()
            for name, path in self.files().items()
            if name != "provenance.json"
        }

    def rewritten_by(self, *arguments, **options):
        """Run, and return the names of the files that the run wrote."""
        before = {name: path.stat().st_mtime_ns for name, path in self.files().items()}
        self.run(*arguments, **options)
        return {
            name
            for name, path in self.files().items()
            if path.stat().st_mtime_ns != before.get(name)
        }

    def fresh_copy(self, folder):
        shutil.copytree(
            self.folder, folder, ignore=shutil.ignore_patterns("results", "logs", ".snakemake")
        )
        return Project(folder, self.checkout)


def wait_for(path, seconds=120):
    deadline = time.monotonic() + seconds
    while not path.exists():
        assert time.monotonic() < deadline, f"{path} never appeared"
        time.sleep(0.005)


def differences(first, second):
    return sorted(
        name for name in first.keys() | second.keys() if first.get(name) != second.get(name)
    )
