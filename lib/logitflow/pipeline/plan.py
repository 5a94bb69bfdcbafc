"""The jobs that a config declares, and the key of each, read off the rules themselves."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from logitflow.names import lambda_name
from logitflow.pipeline.config import Config
from logitflow.pipeline.digests import code_digest, digest
from logitflow.pipeline.settings import setting

Wildcards = dict[str, str]


def combinations(
    config: Config, names: Collection[str], fixed: Mapping[str, str], when: str | None
) -> Iterator[Wildcards]:
    """The declared values of the wildcards `names`, for the datasets whose `when` setting is on."""
    if "dataset" not in names:
        yield {}
        return
    for name in [fixed["dataset"]] if "dataset" in fixed else config.datasets:
        if when and not setting(config, name, when):
            continue
        dataset = config.datasets[name]
        found = [{"dataset": name}]
        for key, declared in (
            ("lam", map(lambda_name, dataset["lambdas"])),
            ("solver", dataset["solvers"]),
        ):
            if key in names:
                values = [fixed[key]] if key in fixed else list(declared)
                found = [each | {key: value} for each in found for value in values]
        yield from found


@dataclass(eq=False)
class Step:
    """A rule's params: its script, the settings that the script reads, and a digest of its code."""

    config: Config
    script: str
    keys: list[str]
    when: str | None
    perhaps: Mapping[str, Path]  # files that the script may or may not write
    _settings: dict[str | None, dict[str, Any]] = field(default_factory=dict)

    def __call__(self, wildcards: Any) -> dict[str, Any]:
        values = dict(sorted(wildcards.items()))
        dataset = values.get("dataset")
        if dataset not in self._settings:
            self._settings[dataset] = {key: setting(self.config, dataset, key) for key in self.keys}
        return {
            "step": self.script,
            "wildcards": values,
            "settings": self._settings[dataset],
            "perhaps": {key: str(path).format(**values) for key, path in self.perhaps.items()},
            "code": code_digest(f"logitflow.steps.{self.script}"),
        }


@cache
def template(pattern: str) -> str:
    """Without the constraints that Snakemake writes into an output's wildcards."""
    return re.sub(r"\{(\w+),[^}]*\}", r"{\1}", pattern)


@dataclass(frozen=True)
class PlannedJob:
    rule: Any
    step: Step
    wildcards: Wildcards

    def paths(self, patterns: Sequence[str | Path | Callable[[Wildcards], list[str]]]) -> list[str]:
        found: list[str] = []
        for pattern in patterns:
            function = getattr(pattern, "_file", pattern)  # Snakemake wraps input functions
            found += (
                function(self.wildcards)
                if callable(function)
                else [template(str(pattern)).format(**self.wildcards)]
            )
        return found

    @property
    def outputs(self) -> list[str]:
        return self.paths(self.rule.output)

    @property
    def perhaps(self) -> list[str]:
        return self.paths(list(self.step.perhaps.values()))


def declared_jobs(config: Config, rules: Sequence[Any]) -> list[PlannedJob]:
    """In the rules' order, which is the order in which they depend on each other."""
    return [
        PlannedJob(rule, rule.params.job, wildcards)
        for rule in rules
        for wildcards in combinations(config, rule.wildcard_names, {}, rule.params.job.when)
        if rule.wildcard_constraints.get("solver") in (None, wildcards.get("solver"))
    ]


def keys_of(jobs: Sequence[PlannedJob], inputs: Mapping[str, Sequence[Any]]) -> dict[str, str]:
    """For the ledger: every file that the jobs write, with its key. `inputs` are by rule."""
    keys: dict[str, str] = {}
    for job in jobs:
        upstream = [keys[path] for path in job.paths(inputs[job.rule.name])]
        key = digest([job.step(job.wildcards), upstream])[:24]
        keys |= dict.fromkeys(job.outputs + job.perhaps + job.paths(job.rule.log), key)
    return keys
