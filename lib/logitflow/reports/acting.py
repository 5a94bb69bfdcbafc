"""Whom the model flags at each threshold, and whether its probabilities can be trusted."""

from collections.abc import Sequence

from logitflow import rounding
from logitflow.evaluation.records import Interval
from logitflow.evaluation.thresholds import Cut
from logitflow.reports.account import Account
from logitflow.reports.findings import Counts, judged_on, unit_of
from logitflow.reports.markup import Table, with_aside
from logitflow.rounding import count, score

_PARTS = {"cv": "fold", "test": "test"}
_SOURCES = {"train": "training", "cv": "cross-validated", "test": "test"}
AIMS = 0.1, 0.25, 0.5, 0.75, 0.9  # shares to flag, where the probabilities lie close together
FAIR_SLOPE = 0.8, 1.25
FAIR_INTERCEPT = 0.2
ENOUGH_CASES = 100  # of the rarer class; with fewer, chance alone often passes those bounds


def _cuts(account: Account, split: str) -> list[Cut]:
    return [cut for cut in account.cuts if cut.part == _PARTS.get(split)]


def _counts(account: Account, split: str) -> Counts:
    """At the model's threshold. The scores use each fold's, which under `balanced` is its own."""
    counts = Counts.of(account.sweep, account.cell.splits[split])
    own = next((cut for cut in _cuts(account, split) if cut.is_models), None)
    if own is None:
        return counts
    cells = own.true_positive, own.false_positive, own.false_negative, own.true_negative
    return Counts(counts.name, counts.other, *cells)


def at_own_threshold(account: Account) -> str:
    cell, units = account.cell, f"{unit_of(account.sweep)}s"
    split = next(iter(judged_on(cell)))
    counts = _counts(account, split)
    rule = (
        f"The model flags a row as {counts.name} if its probability is "
        f"{rounding.threshold(cell.fit.threshold)} or more."
    )
    rows = f"{count(counts.total)} {_SOURCES[split]} {units}"
    missed = f"It misses {count(counts.missed)} that are {counts.name}."
    if counts.is_lopsided and counts.minority is not counts:
        missed += f" A higher threshold flags fewer of the rare {counts.other} by mistake."
    if not counts.flagged:
        return f"{rule} That flags none of the {rows}. {missed}"
    return (
        f"{rule} That flags {count(counts.flagged)} of the {rows}: {count(counts.found)} rightly "
        f"and {count(counts.false_alarms)} wrongly. {missed}"
    )


def confusion(account: Account, split: str) -> Table:
    counts = _counts(account, split)
    rows = [
        [f"Is {counts.name}", count(counts.found), count(counts.missed)],
        [f"Is {counts.other}", count(counts.false_alarms), count(counts.cleared)],
    ]
    headings = ["Truth", f"Says {counts.name}", f"Says {counts.other}"]
    return Table(f"{_SOURCES[split].capitalize()} rows", headings, rows)


def _few(cuts: Sequence[Cut], counts: Counts) -> list[Cut]:
    """The model's own, and round ones that flag some rows but not all: the tenths, and on down to
    where a rare class has its probabilities. Finer ones fill in where those are few."""
    rarer = counts.minority.members / counts.total
    small = [step / 10**power for power in range(2, 9) for step in (1, 2, 5)]
    wanted = {step / 10 for step in range(1, 10)} | {
        each if counts.minority is counts else round(1 - each, 12)
        for each in small
        if each >= rarer / 4
    }
    reached = {cut.flagged_share for cut in cuts if cut.threshold in wanted or cut.is_models}
    if cuts and len(reached - {0, 1}) < len(AIMS):
        wanted |= {
            min(cuts, key=lambda cut: abs(cut.flagged_share - aim)).threshold for aim in AIMS
        }
    shown: list[Cut] = []
    for cut in cuts:
        is_new = 0 < cut.flagged_share < 1 and not (shown and shown[-1].flagged == cut.flagged)
        if cut.is_models or (cut.threshold in wanted and is_new):
            shown.append(cut)
    return shown


def thresholds(account: Account, split: str) -> Table | None:
    counts = _counts(account, split)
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
    if "cv" not in account.cell.splits:
        return False
    ours, theirs = _counts(account, "cv"), Counts.of(account.sweep, account.cell.splits["cv"])
    return max(abs(ours.found - theirs.found), abs(ours.false_alarms - theirs.false_alarms)) >= 0.5


def _may_be_chance(slope: float, auc: float | None, sure: Interval | None) -> bool:
    """For its size, a slope is about as unsure as the AUC's lead over a coin."""
    if auc is None or sure is None or FAIR_SLOPE[0] <= slope <= FAIR_SLOPE[1]:
        return False
    return sure.low <= 0.5 or abs(slope - 1) * (auc - 0.5) < 2 * slope * sure.std_error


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
    is_small = _counts(account, split).minority.members < ENOUGH_CASES
    if is_small or _may_be_chance(slope, account.cell.splits[split].auc, found.auc):
        verdict = f"The {_SOURCES[split]} rows are too few to say if the probabilities are right"
    return (
        f"{verdict}: the calibration slope is {score(slope)} (1 is ideal), and the intercept "
        f"{score(shift)} (0 is ideal)."
    )
