"""All that the page knows of one dataset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from logitflow.checks.records import Check
from logitflow.evaluation.results import Cell, Sweep
from logitflow.evaluation.thresholds import Cut
from logitflow.explaining.importance import Ranking
from logitflow.inference.records import EffectTable
from logitflow.reports.findings import featured


@dataclass(frozen=True)
class Account:
    sweep: Sweep
    folder: Path  # of its results, from the project's folder
    figure: Callable[..., Path | None]  # by its name and any λ, if it was drawn
    checks: Sequence[Check]
    cuts: Sequence[Cut]  # none unless a λ was chosen
    ranking: Ranking | None
    effects: EffectTable | None
    rivals: Sequence[Sweep]  # the entries that were scored on the same rows
    verdicts: Sequence[str]  # on it and them

    @property
    def name(self) -> str:
        return self.sweep.name

    @cached_property
    def cell(self) -> Cell:
        return featured(self.sweep)
