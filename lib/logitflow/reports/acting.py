"""Whom the model flags at each threshold, and whether its probabilities can be trusted."""

from collections.abc import Sequence

from logitflow import rounding
from logitflow.evaluation.thresholds import Cut
from logitflow.reports.account import Account
from logitflow.reports.findings import Counts, judged_on, unit_of
from logitflow.reports.markup import Table, with_aside
from logitflow.rounding import count, score

_PARTS = {"cv": "fold", "test": "test"}
_SOURCES = {"train": "training", "cv": "cross-validated", "test": "test"}
FAIR_SLOPE = 0.8, 1.25
FAIR_INTERCEPT = 0.2
ENOUGH_CASES = 100  # of the rarer class; with fewer, chance alone often passes those bounds


def at_own_threshold(account: Account) -> str:
    cell, units = account.cell, f"{unit_of(account.sweep)}s"
    split, scores = next(iter(judged_on(cell).items()))
    counts = Counts.of(account.sweep, scores)
    rule = (
        f"The model flags a row as {counts.name} if its probability is "
        f"{rounding.threshold(cell.fit.threshold)} or more."
    )
    rows = f"{count(counts.total)} {_SOURCES[split]} {units}"
    if not counts.flagged:
        return f"{rule} That flags none of the {rows}. It misses {count(counts.missed)}."
    return (
        f"{rule} That flags {count(counts.flagged)} of the {rows}: {count(counts.found)} rightly "
        f"and {count(counts.false_alarms)} wrongly. It misses {count(counts.missed)}."
    )


def confusion(account: Account, split: str) -> Table:
    counts = Counts.of(account.sweep, account.cell.splits[split])
    rows = [
        [f"Is {counts.name}", count(counts.found), count(counts.missed)],
        [f"Is {counts.other}", count(counts.false_alarms), count(counts.cleared)],
    ]
    headings = ["Truth", f"Says {counts.name}", f"Says {counts.other}"]
    return Table(f"{_SOURCES[split].capitalize()} rows", headings, rows)


def _few(cuts: Sequence[Cut], counts: Counts) -> list[Cut]:
    """The model's own, and round ones that flag some rows but not all: the tenths, and on down to
    where a rare class has its probabilities."""
    rarer = counts.minority.members / counts.total
    small = [step / 10**power for power in range(2, 9) for step in (1, 2, 5)]
    wanted = {step / 10 for step in range(1, 10)} | {
        each if counts.minority is counts else round(1 - each, 12)
        for each in small
        if each >= rarer / 4
    }
    shown: list[Cut] = []
    for cut in cuts:
        is_new = 0 < cut.flagged_share < 1 and not (shown and shown[-1].flagged == cut.flagged)
        if cut.is_models or (cut.threshold in wanted and is_new):
            shown.append(cut)
    return shown


def _cuts(account: Account, split: str) -> list[Cut]:
    return [cut for cut in account.cuts if cut.part == _PARTS.get(split)]


def thresholds(account: Account, split: str) -> Table | None:
    counts = Counts.of(account.sweep, account.cell.splits[split])
    if not (shown := _few(_cuts(account, split), counts)):
        return None
    rows = [
        [
            with_aside(rounding.threshold(cut.threshold), "the model's" * cut.is_models),
            with_aside(count(cut.flagged), f"({rounding.share(cut.flagged_share)})"),
            count(cut.false_positive),
            count(cut.false_negative),
            with_aside(count(cut.true_positive), f"({rounding.share(cut.recall)})"),
            rounding.share(cut.precision),
            rounding.ratio(cut.lift),
        ]
        for cut in shown
    ]
    headings = ["Threshold", "Flagged", "False alarms", "Missed", "Found"]
    return Table(
        f"Of {count(counts.total)} {_SOURCES[split]} {unit_of(account.sweep)}s, "
        f"{count(counts.members)} of them {counts.name}",
        [*headings, "Flags right", "Lift"],
        rows,
        [cut.is_models for cut in shown].index(True),
    )


def folds_have_own_thresholds(account: Account) -> bool:
    """Under `threshold: balanced`, so that their counts differ from those at the model's."""
    own = next((cut for cut in _cuts(account, "cv") if cut.is_models), None)
    if own is None:
        return False
    counts = Counts.of(account.sweep, account.cell.splits["cv"])
    ours, theirs = (own.true_positive, own.false_positive), (counts.found, counts.false_alarms)
    return list(map(count, ours)) != list(map(count, theirs))


def calibration(account: Account, split: str) -> str:
    found = account.cell.reliabilities.get(split)
    if not found or None in (found.calibration_slope, found.calibration_intercept):
        return ""
    slope, shift = found.calibration_slope or 0.0, found.calibration_intercept or 0.0
    faults = {
        "too extreme": slope < FAIR_SLOPE[0],
        "too cautious": slope > FAIR_SLOPE[1],
        "too high on average": shift < -FAIR_INTERCEPT,
        "too low on average": shift > FAIR_INTERCEPT,
    }
    looks = " and ".join(words for words, applies in faults.items() if applies) or "about right"
    verdict = f"On the {_SOURCES[split]} rows, the probabilities look {looks}"
    if Counts.of(account.sweep, account.cell.splits[split]).minority.members < ENOUGH_CASES:
        verdict = f"The {_SOURCES[split]} rows are too few to say if the probabilities are right"
    return (
        f"{verdict}: the calibration slope is {score(slope)} (1 is ideal), and the intercept "
        f"{score(shift)} (0 is ideal)."
    )
