"""The settings that rules can ask for by name. A step sees these and no others."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from logitflow.pipeline.config import Config, files_of
from logitflow.pipeline.digests import digest, file_digest, whole_code_digest

AUTO_EXPORT_BYTES = 5_000_000
_READING = (
    "read columns label positive class_names features exclude categorical id count group missing "
    "test_fraction"
)

Dataset = Mapping[str, Any]


def _file_digest(file: Mapping[str, str]) -> str | None:
    """A file yet to be downloaded counts as what it will be."""
    return file_digest(file["path"]) or (file["sha256"].lower() if "url" in file else None)


def raw_bytes(dataset: Dataset) -> int:
    path = Path(dataset["path"])
    return path.stat().st_size if path.is_file() else 0


def _source(dataset: Dataset) -> dict[str, Any]:
    files = files_of(dataset)
    keys = _READING.split() + ["seed"] * ("test_fraction" in dataset)
    return {
        "spec": {key: dataset[key] for key in keys if key in dataset}
        | {key: file["path"] for key, file in files.items()},
        "files": [file | {"digest": _file_digest(file)} for file in files.values()],
    }


def _exports(dataset: Dataset) -> bool:
    if dataset["exports"] != "auto":
        return bool(dataset["exports"])
    # A download's size is unknown on the first run, and the second must give the same answer.
    return "url" in dataset or raw_bytes(dataset) <= AUTO_EXPORT_BYTES


def _has_test(dataset: Dataset) -> bool:
    return "test_file" in dataset or "test_fraction" in dataset


# Besides the dataset's own keys.
OF_DATASET: dict[str, Callable[[Dataset], Any]] = {
    "source": _source,
    "recipe": lambda dataset: (
        {key: dataset[key] for key in ("degree", "standardize", "reference")}
        | {"impute": dataset.get("missing") == "impute"}
    ),
    "exports": _exports,
    "export_folds": lambda dataset: _exports(dataset) and dataset["folds"] > 0,
    "export_test": lambda dataset: _exports(dataset) and _has_test(dataset),
    "held_out": lambda dataset: dataset["folds"] > 0 or _has_test(dataset),
    "only_test": lambda dataset: dataset["folds"] == 0 and _has_test(dataset),
}

OF_PROJECT: dict[str, Callable[[Config], Any]] = {
    "config": lambda config: config.written,
    "baseline": lambda config: (
        config.baseline and config.baseline | {"digest": file_digest(config.baseline["path"])}
    ),
    "expectations": lambda config: {
        name: {"expect": dataset["expect"], "tolerance": dataset["tolerance"]}
        for name, dataset in config.datasets.items()
    },
    "digests": lambda config: {
        "data": {
            file["path"]: _file_digest(file)
            for each in config.datasets.values()
            for file in files_of(each).values()
        },
        "config": digest(config.written),
        "code": whole_code_digest(),
    },
}


def setting(config: Config, dataset: str | None, name: str) -> Any:
    if dataset is None:
        return OF_PROJECT[name](config)
    values = config.datasets[dataset]
    return OF_DATASET[name](values) if name in OF_DATASET else values[name]
