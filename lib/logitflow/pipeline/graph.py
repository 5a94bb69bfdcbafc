"""What the rules use for their inputs and params."""

from collections.abc import Callable, Mapping
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any

from logitflow.pipeline.config import Config
from logitflow.pipeline.layout import WILDCARDS
from logitflow.pipeline.plan import PlannedJob, Step, combinations, declared_jobs
from logitflow.pipeline.settings import setting

Inputs = Callable[[Any], list[str]]


class Graph:
    def __init__(self, workflow: Any, config: Config) -> None:
        self._workflow = workflow
        self.config = config

    @property
    def _rules(self) -> list[Any]:
        """So far, and without any that a user's Snakefile adds."""
        return [rule for rule in self._workflow.rules if isinstance(rule.params.get("job"), Step)]

    @cached_property
    def _jobs(self) -> list[PlannedJob]:
        return declared_jobs(self.config, self._rules)

    def step(
        self,
        script: str,
        keys: str = "",
        when: str | None = None,
        perhaps: Mapping[str, Path] | None = None,
    ) -> Step:
        """Run scripts/`script`.py with the settings `keys`, where the setting `when` is on."""
        return Step(self.config, script, keys.split(), when, perhaps or {})

    def each(self, pattern: str | Path, when: str | None = None) -> Inputs:
        """The pattern for every declared value of the wildcards that the job leaves open."""
        text = str(pattern)
        names = [name for name in WILDCARDS if f"{{{name}}}" in text]
        return lambda wildcards: [
            text.format(**values)
            for values in combinations(self.config, names, dict(wildcards.items()), when)
        ]

    def _for_solvers(self, pattern: Path, choose: Callable[[list[str], str], list[str]]) -> Inputs:
        def paths(wildcards: Any) -> list[str]:
            values = dict(wildcards.items())
            solvers = choose(
                setting(self.config, values["dataset"], "solvers"), values.get("solver", "")
            )
            return [str(pattern).format(**values | {"solver": solver}) for solver in solvers]

        return paths

    def earlier_solvers(self, pattern: Path) -> Inputs:
        return self._for_solvers(pattern, lambda solvers, own: solvers[: solvers.index(own)])

    def newton_or_first(self, pattern: Path) -> Inputs:
        return self._for_solvers(
            pattern, lambda solvers, _: ["newton"] if "newton" in solvers else solvers[:1]
        )

    def outputs_named(self, glob: str) -> Inputs:
        """The declared outputs of the rules above the calling one."""
        earlier = {rule.name for rule in self._rules}
        return lambda _: [
            path
            for job in self._jobs
            if job.rule.name in earlier
            for path in job.outputs
            if fnmatch(path, glob)
        ]

    def everything(self, _: Any) -> list[str]:
        """The verdict depends on all else. Snakemake skips missing files that no target names."""
        return [path for job in self._jobs for path in job.outputs]
