"""The settings that rules can ask for by name. A step sees these and no others."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from logitflow.pipeline.config import TEST_KEYS, Config, files_of
from logitflow.pipeline.digests import digest, file_digest, whole_code_digest

AUTO_EXPORT_BYTES = 5_000_000
_READING = (
    "read columns label positive class_names features formula exclude categorical id count "
    "group missing weight trials offset test_fraction test_from"
)

Dataset = Mapping[str, Any]


def _has_test(dataset: Dataset) -> bool:
    return any(key in dataset for key in TEST_KEYS)


def _effects(dataset: Dataset) -> str | bool:
    """The learned map chooses its terms by the labels, which would void their p-values."""
    choice: str | bool = dataset.get("map") != "learned" and dataset["effects"]
    return "auto" if choice is True else choice


def _has_curves(dataset: Dataset) -> bool:
    is_bent = dataset["degree"] > 1
    if "formula" in dataset:
        from logitflow.formula.parsing import parse  # slow to load, and most runs do without it

        is_bent = any(each.basis for each in parse(dataset["formula"]).named)
    return dataset.get("map") == "learned" or bool(is_bent and dataset["effects"])


# Besides the dataset's own keys, and the methods below.
OF_DATASET: dict[str, Callable[[Dataset], Any]] = {
    "recipe": lambda dataset: (
        {key: dataset[key] for key in ("degree", "standardize", "reference", "map", "pairs")}
        | {"impute": dataset.get("missing") == "impute"}
    ),
    "choose": lambda dataset: dataset.get("choose"),
    "effects": _effects,
    "curves": _has_curves,
    "held_out": lambda dataset: dataset["folds"] > 0 or _has_test(dataset),
    "only_test": lambda dataset: dataset["folds"] == 0 and _has_test(dataset),
}


@dataclass(frozen=True)
class Settings:
    """Values must survive a trip through JSON unchanged, as receipts hold them."""

    project: Config
    is_made: Callable[[str], bool]  # whether a rule makes this file
    last_digest: Callable[[str, str], str | None]

    def get(self, name: str, dataset: str | None) -> Any:
        if dataset is None:
            return getattr(self, name)()
        values = self.project.datasets[dataset]
        if hasattr(self, name):
            return getattr(self, name)(dataset)
        return OF_DATASET[name](values) if name in OF_DATASET else values[name]

    def named(self, names: Iterable[str], dataset: str | None) -> dict[str, Any]:
        return {name: self.get(name, dataset) for name in names}

    def _digest(self, name: str, file: Mapping[str, str]) -> str | None:
        """A missing download counts as what it will be, and a `temp` file as what it was."""
        path = file["path"]
        if found := file_digest(path) or ("url" in file and file["sha256"].lower()):
            return found
        return self.last_digest(name, path) if self.is_made(path) else None

    def source(self, name: str) -> dict[str, Any]:
        dataset = self.project.datasets[name]
        files = files_of(dataset)
        keys = _READING.split() + ["seed"] * ("test_fraction" in dataset)
        return {
            "spec": {key: dataset[key] for key in keys if key in dataset}
            | {key: file["path"] for key, file in files.items()},
            "files": [file | {"digest": self._digest(name, file)} for file in files.values()],
        }

    def exports(self, name: str) -> bool:
        dataset = self.project.datasets[name]
        if dataset["exports"] != "auto":
            return bool(dataset["exports"])
        # The size of a file yet to come is unknown, and the second run must agree with the first.
        path = Path(dataset["path"])
        is_small = not path.is_file() or path.stat().st_size <= AUTO_EXPORT_BYTES
        return is_small or "url" in dataset or self.is_made(dataset["path"])

    def export_folds(self, name: str) -> bool:
        return self.exports(name) and self.project.datasets[name]["folds"] > 0

    def export_test(self, name: str) -> bool:
        return self.exports(name) and _has_test(self.project.datasets[name])

    def compared(self, name: str) -> bool:
        return any(name in names for names in self._sharing_a_table)

    def nested(self, name: str) -> bool:
        return any(name in names for names in self._beside_a_formula)

    def _by_table(self, wanted: Callable[[Dataset], Any]) -> list[list[str]]:
        """Whether they also share their rows and label is known only once they are read."""
        readers: dict[tuple[str, str | None], list[str]] = {}
        for name, dataset in self.project.datasets.items():
            if wanted(dataset):
                table = os.path.realpath(dataset["path"]), dataset.get("read", {}).get("sheet")
                readers.setdefault(table, []).append(name)
        return [names for names in readers.values() if len(names) > 1]

    @cached_property
    def _sharing_a_table(self) -> list[list[str]]:
        return self._by_table(lambda dataset: dataset["folds"])

    @cached_property
    def _beside_a_formula(self) -> list[list[str]]:
        datasets, tables = self.project.datasets, self._by_table(_effects)
        return [names for names in tables if any("formula" in datasets[name] for name in names)]

    # Those of the whole project.

    def rivals(self) -> list[Any]:
        datasets = self.project.datasets
        return [
            [[name, datasets[name].get("map", "polynomial")] for name in names]
            for names in self._sharing_a_table
        ]

    def nestings(self) -> list[Any]:
        return [
            [[name, self.named(["recipe", "effects"], name)] for name in names]
            for names in self._beside_a_formula
        ]

    def config(self) -> dict[str, Any]:
        return self.project.written

    def cells(self) -> list[Any]:
        return [
            [n, d["lambdas"], d["solvers"], d["folds"]] for n, d in self.project.datasets.items()
        ]

    def baseline(self) -> dict[str, Any] | None:
        baseline = self.project.baseline
        return baseline and baseline | {"digest": file_digest(baseline["path"])}

    def expectations(self) -> dict[str, Any]:
        return {name: self.named(["expect", "tolerance"], name) for name in self.project.datasets}

    def digests(self) -> dict[str, Any]:
        files = (file for name in self.project.datasets for file in self.source(name)["files"])
        return {
            "data": {file["path"]: file["digest"] for file in files},
            "config": digest(self.project.written),
            "code": whole_code_digest(),
        }
