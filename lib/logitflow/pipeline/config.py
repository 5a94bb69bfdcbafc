"""config.yaml: read, checked, and filled in with defaults."""

import json
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from logitflow import limits
from logitflow.evaluation.summary_columns import BETTER, NUMBER_COLUMNS
from logitflow.names import DATASET_NAME, fold_case, lambda_name, listing, suggestion
from logitflow.pipeline.document import LOADER, Document, Keys
from logitflow.pipeline.likeness import TEST_KEYS, entry_keys
from logitflow.project import WORKFLOW

SCHEMA = yaml.load((WORKFLOW.parent / "schemas/config.schema.yaml").read_bytes(), LOADER)
SOLVERS: list[str] = SCHEMA["$defs"]["solver"]["enum"]
_DATASET_DEFAULTS, _BASELINE_DEFAULTS = (
    {key: child["default"] for key, child in mapping["properties"].items() if "default" in child}
    for mapping in (SCHEMA["$defs"]["dataset"], SCHEMA["properties"]["baseline"])
)
AGGREGATES = (
    "summary.csv",
    "summary.md",
    "comparison.csv",
    "nested.csv",
    "checks.json",
    "checks.xml",
    "report.html",
    "provenance.json",
)
LEARNED_LAMBDAS = [0.25, 0.5, 1, 2, 4]  # the learned map scales its terms so that 1 should be best
_SUBJECTS = ("metric", "term", "query", "status")


@dataclass(frozen=True)
class Config:
    datasets: dict[str, dict[str, Any]]  # each with every default filled in, and its λ ascending
    baseline: dict[str, Any] | None
    results: str  # without a module's prefix, which the files' paths above have
    written: dict[str, Any]  # as the user gave it

    @property
    def downloads(self) -> list[dict[str, str]]:
        files = (file for each in self.datasets.values() for file in files_of(each).values())
        return list({file["path"]: file for file in files if "url" in file}.values())


def files_of(dataset: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """The `path`, and any `url` and `sha256`, of each of a dataset's files."""
    main = {key: dataset[key] for key in ("path", "url", "sha256") if key in dataset}
    return {"path": main} | {
        key: dataset[key] for key in ("label_file", "test_file") if key in dataset
    }


def _lambdas(setting: Any) -> list[float]:
    if isinstance(setting, dict):
        low, high, last = setting["from"], setting["to"], setting["count"] - 1
        # Rounded, so that a grid through 0.01 has that λ and not 0.010000000000000002.
        setting = [f"{low ** (1 - at / last) * high ** (at / last):.13g}" for at in range(last + 1)]
    return sorted({float(lam) + 0.0 for lam in setting})


def _check_expectation(
    document: Document, keys: Keys, entry: Mapping[str, Any], dataset: Mapping[str, Any]
) -> None:
    def no_match(key: str, declared: Sequence[Any]) -> None:
        document.refuse(
            (*keys, key),
            f"is {entry[key]}, which matches no cell. Declared: {listing(declared) or 'none'}.",
        )

    if sum(key in entry for key in _SUBJECTS) != 1:
        document.refuse(keys, f"needs exactly one of {', '.join(_SUBJECTS)}.")
    if ("status" in entry) == ("min" in entry or "max" in entry):
        document.refuse(
            keys, "takes no `min` or `max`." if "status" in entry else "needs `min`, `max` or both."
        )
    if entry.get("min", -math.inf) > entry.get("max", math.inf):
        document.refuse(keys, "has `min` above `max`, so it can never hold.")
    if entry.get("metric", "cost") not in NUMBER_COLUMNS:
        advice = suggestion(entry["metric"], NUMBER_COLUMNS)
        document.refuse(
            (*keys, "metric"),
            f"is `{entry['metric']}`, not a numeric column of summary.csv. {advice}",
        )
    if entry.get("lambda") == "best":
        if not dataset["folds"]:
            document.refuse(
                (*keys, "lambda"), "is best, which matches no cell: `folds: 0` chooses no λ."
            )
    elif "lambda" in entry and entry["lambda"] not in dataset["lambdas"]:
        no_match("lambda", [lambda_name(lam) for lam in dataset["lambdas"]])
    for key, declared in (("solver", dataset["solvers"]), ("query", list(dataset["queries"]))):
        if key in entry and entry[key] not in declared:
            no_match(key, declared)


def _located(
    document: Document, keys: Keys, file: Mapping[str, Any], prefixed: Callable[[str], str]
) -> dict[str, Any]:
    """The file's entry with a module's prefix, unless the pipeline would write there."""
    path, results = prefixed(file["path"]), Path(prefixed(f"{_results(document)}/"))
    top = os.path.relpath(Path(path).resolve(), results.resolve()).split("/")[0]
    if top in (".work", *AGGREGATES, *document.values["datasets"]):
        document.refuse(
            keys, f"is inside {results}/, where the pipeline writes. Move the file elsewhere."
        )
    return {**file, "path": os.path.normpath(path)}


def _results(document: Document) -> str:
    return os.path.normpath(os.path.expanduser(document.values.get("results", "results")))


def _defaults_of_map(document: Document, keys: Keys, own: Mapping[str, Any]) -> dict[str, Any]:
    """What the entry's map wants in place of the top level's keys. It refuses another map's."""
    if own.get("map") != "learned":
        if own.get("pairs"):
            document.refuse((*keys, "pairs"), "needs `map: learned`. Add that, or take it out.")
        return {}
    if 0 in _lambdas(own.get("lambdas", [])):
        document.refuse((*keys, "lambdas"), "has 0, but the learned map needs λ above 0, near 1.")
    for key, neutral, reason in (
        ("l1_ratio", 0, "terms"),
        ("degree", 1, "curves and pairs"),
        ("formula", None, "curves and pairs"),
    ):
        if own.get(key, neutral) != neutral:
            document.refuse(
                (*keys, key), f"is not for `map: learned`, which finds its own {reason}. Remove it."
            )
    return {"lambdas": LEARNED_LAMBDAS, "l1_ratio": 0, "missing": "impute"}


def _dataset(document: Document, name: str, prefixed: Callable[[str], str]) -> dict[str, Any]:
    keys, values = ("datasets", name), document.values
    if not re.fullmatch(DATASET_NAME, name) or name.lower() in AGGREGATES:
        document.refuse(
            keys,
            "cannot name a folder in results/. Use up to 60 letters, digits, _, -, . and spaces.",
        )
    if sum(fold_case(other) == fold_case(name) for other in values["datasets"]) > 1:
        document.refuse(
            keys, "differs from another dataset's name only in letter case. Rename one."
        )
    shared = {key: value for key, value in values.items() if key in SCHEMA["$defs"]["shared"]}
    own = entry_keys(document, name)
    dataset = _DATASET_DEFAULTS | shared | _defaults_of_map(document, keys, own) | own
    dataset |= {
        "lambdas": _lambdas(dataset["lambdas"]),
        "solvers": list(dict.fromkeys(dataset["solvers"])),
    }
    if len(tests := [key for key in TEST_KEYS if key in dataset]) > 1:
        document.refuse(keys, f"has both `{tests[0]}` and `{tests[1]}`. Keep one.")
    if (
        "test_file" in dataset
        and Path(dataset["test_file"]["path"]).resolve() == Path(dataset["path"]).resolve()
    ):
        document.refuse((*keys, "test_file"), "is the training file. Use `test_fraction` instead.")
    for key, file in files_of(dataset).items():
        located = _located(document, (*keys, key), file, prefixed)
        dataset[key] = located["path"] if key == "path" else located
    if dataset.get("choose") not in (None, *dataset["lambdas"]):
        declared = listing(map(lambda_name, dataset["lambdas"]))
        document.refuse((*keys, "choose"), f"is not among the `lambdas`: {declared}.")
    for number, entry in enumerate(dataset["expect"]):
        _check_expectation(document, (*keys, "expect", number), entry, dataset)
    return dict(dataset)


def _baseline(document: Document, prefixed: Callable[[str], str]) -> dict[str, Any] | None:
    if not (baseline := document.values.get("baseline")):
        return None
    for number, metric in enumerate(baseline.get("metrics", [])):
        if metric not in BETTER:
            document.refuse(
                ("baseline", "metrics", number),
                f"is `{metric}`, not a score in summary.csv. {suggestion(metric, BETTER)}",
            )
    return _BASELINE_DEFAULTS | _located(document, ("baseline", "path"), baseline, prefixed)


def load_config(
    files: Sequence[Path] = (),
    overrides: Mapping[str, Any] | None = None,
    module: Mapping[str, Any] | None = None,
    prefixed: Callable[[str], str] = str,
) -> Config:
    """config.yaml, then each `--configfile`, then `--config`. Each replaces whole top-level keys,
    and a file that has `datasets` is a config of its own, so no two projects' datasets mix.
    So is the config of a `module`, which nothing replaces."""
    document = Document(SCHEMA)
    layers = [document.read(Path(file)) for file in files if module is None]
    if not any("datasets" in layer for layer in layers):
        layers.insert(0, document.read(Path("config.yaml")) if module is None else {})
    if given := overrides if module is None else module:
        source = "--config" if module is None else "the module's config"
        layers.append(document.parse(json.dumps(given, ensure_ascii=False, default=str), source))
    for layer in layers:
        document.values |= layer
    document.validate()

    datasets = {name: _dataset(document, name, prefixed) for name in document.values["datasets"]}
    cells = sum(len(each["lambdas"]) * len(each["solvers"]) for each in datasets.values())
    if cells > limits.CELLS:
        document.refuse(
            ("lambdas",),
            f"gives {cells:,} cells (datasets × λ × solvers), and the limit is {limits.CELLS:,}. "
            "Declare fewer.",
        )
    return Config(datasets, _baseline(document, prefixed), _results(document), document.values)
