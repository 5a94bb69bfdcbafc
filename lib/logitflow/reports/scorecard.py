"""The few scores that say how good a model is, each beside what guessing would get."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from logitflow import rounding
from logitflow.evaluation.metrics import fraction
from logitflow.evaluation.records import Interval
from logitflow.evaluation.results import Sweep
from logitflow.names import shorten
from logitflow.reports.account import Account
from logitflow.reports.findings import Counts, featured, judged_on, lambda_in
from logitflow.reports.markup import Table, link, with_aside
from logitflow.rounding import count, score, share


@dataclass(frozen=True)
class Tile:
    title: str
    text: str
    detail: str
    value: float | None  # from 0 to 1, like `guess`
    guess: float | None = None
    guess_text: str = ""


def between(interval: Interval, form: rounding.Format) -> str:
    return f"{form(interval.low)} to {form(interval.high)}"


def log_loss(account: Account, split: str) -> str:
    scores, sure = account.cell.splits[split], account.cell.reliabilities.get(split)
    interval = (
        f" (95% interval {between(sure.log_loss, rounding.loss)})" if sure and sure.log_loss else ""
    )
    shares = scores.majority_accuracy, 1 - scores.majority_accuracy
    guess = -sum(each * math.log(each) for each in shares if each)
    return (
        f"Its log loss is {rounding.loss(scores.log_loss)}{interval}, against "
        f"{rounding.loss(guess)} for guessing. Lower is better."
    )


def _share_cell(part: float, whole: float, of: str = "") -> str:
    return with_aside(share(fraction(part, whole)), f"{count(part)} of {count(whole)} {of}".strip())


def tiles(account: Account, split: str) -> list[Tile]:
    """Accuracy comes last where one class is rare."""
    scores = account.cell.splits[split]
    counts = Counts.of(account.sweep, scores)
    side = counts.minority if counts.is_lopsided else counts
    recall, precision = (fraction(side.found, whole) for whole in (side.members, side.flagged))
    sure = account.cell.reliabilities.get(split)
    ranking = f"95% interval {between(sure.auc, score)}" if sure and sure.auc else "1 is perfect"
    common = side.members / side.total
    right = Tile(
        "Right overall",
        share(scores.accuracy),
        f"{count(counts.right)} of {count(counts.total)} (accuracy)",
        scores.accuracy,
        scores.majority_accuracy,
        share(scores.majority_accuracy) + ", finding none" * counts.is_lopsided,
    )
    others = [
        Tile(
            f"{side.name} found",
            share(recall),
            f"{count(side.found)} of {count(side.members)} (recall)",
            recall,
        ),
        Tile(
            f"Right when it says {side.name}",
            share(precision),
            f"{count(side.found)} of {count(side.flagged)} (precision)",
            precision,
            common,
            share(common),
        ),
        Tile("Ranking (AUC)", score(scores.auc), ranking, scores.auc, 0.5, score(0.5)),
    ]
    return [*others, right] if counts.is_lopsided else [right, *others]


def side_by_side(caption: str, sweeps: Sequence[Sweep], own: Sweep | None = None) -> Table:
    rows = []
    for sweep in sweeps:
        cell = featured(sweep)
        split, scores = next(iter(judged_on(cell).items()))
        counts = Counts.of(sweep, scores)
        source = {"train": "on training rows", "test": "on test rows"}.get(split, "")
        few = counts.minority
        rows.append(
            [
                with_aside(link(sweep.name, sweep.name), source),
                lambda_in(sweep, cell.lam) if cell.chosen else "none",
                _share_cell(counts.right, counts.total),
                with_aside(share(scores.majority_accuracy), "finding none" * counts.is_lopsided),
                _share_cell(few.found, few.members, f"“{shorten(few.name[1:-1], 18)}”"),
                score(scores.auc),
                rounding.loss(scores.log_loss),
            ]
        )
    headings = ["Entry", "Chosen λ", "Right", "Guessing", "Rarer class found", "AUC", "Log loss"]
    return Table(caption, headings, rows, sweeps.index(own) if own else None)
