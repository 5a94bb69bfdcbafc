from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import yaml

from logitflow.checks.records import Verdict
from logitflow.evaluation.records import Pairing
from logitflow.evaluation.results import Sweep
from logitflow.evaluation.thresholds import Thresholds
from logitflow.explaining.importance import Ranking
from logitflow.inference.records import EffectTable
from logitflow.names import lambda_name
from logitflow.records import read_record
from logitflow.reports.account import Account
from logitflow.reports.comparing import verdicts
from logitflow.reports.page import write_page
from logitflow.steps.job import Job
from logitflow.steps.sweeps import read_nested, read_pairing, read_sweeps

Kind = TypeVar("Kind")


def _by_dataset(paths: list[str], kind: type[Kind]) -> dict[str, Kind]:
    return {Path(path).parent.name: read_record(path, kind) for path in paths}


def _concerning(name: str, pairing: Pairing) -> Pairing:
    return replace(
        pairing,
        differences=[each for each in pairing.differences if name in (each.dataset, each.versus)],
        unpaired=[each for each in pairing.unpaired if name in each],
    )


def run(job: Job) -> None:
    results, drawn = Path(job.input.checks).parent, set(map(Path, job.input.figures))

    def figure(dataset: str, name: str, lam: float | None = None) -> Path | None:
        folder = results / dataset / ("" if lam is None else f"lambda_{lambda_name(lam)}")
        return path if (path := folder / f"{name}.png") in drawn else None

    sweeps, pairing, nested = read_sweeps(job), read_pairing(job), read_nested(job)
    verdict = read_record(job.input.checks, Verdict)
    rankings = _by_dataset(job.input.rankings, Ranking)
    effects = _by_dataset(job.input.effects, EffectTable)
    thresholds = _by_dataset(job.input.thresholds, Thresholds)

    def account(sweep: Sweep) -> Account:
        own = pairing and _concerning(sweep.name, pairing)
        rivals = {
            name
            for each in (own.differences if own else ())
            for name in (each.dataset, each.versus)
        }
        return Account(
            sweep,
            results / sweep.name,
            partial(figure, sweep.name),
            [each for each in verdict.checks if each.dataset == sweep.name],
            thresholds[sweep.name].cuts if sweep.name in thresholds else [],
            rankings.get(sweep.name),
            effects.get(sweep.name),
            [each for each in sweeps if each.name in rivals],
            verdicts(own, [each for each in nested if sweep.name in (each.dataset, each.versus)]),
        )

    accounts = list(map(account, sweeps))
    config = yaml.safe_dump(
        job.settings["config"], allow_unicode=True, sort_keys=False, default_flow_style=None
    )
    compared = verdicts(pairing, nested)
    write_page(job.output["page"], accounts, verdict, compared, config, job.settings["digests"])
