"""What a step is given. Each step is a module of this package with a `run(job)`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any


class ExplainedError(Exception):
    """A job failed, and the reason is shown elsewhere."""


@dataclass(frozen=True)
class Job:
    """All that a step may know."""

    input: SimpleNamespace  # the rule's inputs: a path, or a list of them
    output: Mapping[str, Path]  # where to write each output for now
    settings: Mapping[str, Any]  # those that the rule names in its params
    wildcards: Mapping[str, str]

    @property
    def dataset(self) -> str:
        return self.wildcards["dataset"]

    @property
    def lam(self) -> float:
        return float(self.wildcards["lam"])
