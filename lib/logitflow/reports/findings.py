"""Which model was chosen, and how good it is, in plain words."""

from bisect import bisect_left, bisect_right
from dataclasses import astuple, dataclass
from operator import attrgetter

from logitflow import rounding
from logitflow.evaluation.records import Metrics
from logitflow.evaluation.results import Cell, Sweep
from logitflow.names import counted
from logitflow.rounding import count, share

RARE = 0.2  # of the rows; below it, guessing is so often right that accuracy says little
SPLIT_NAMES = {"train": "Training", "cv": "Cross-validated", "test": "Test"}


def featured(sweep: Sweep) -> Cell:
    """The chosen cell or, where none is, the one to show first."""
    leaders = sweep.leaders()
    return sweep.best or next((cell for cell in leaders if cell.status == "converged"), leaders[0])


def lambda_in(sweep: Sweep, lam: float) -> str:
    """Its label, which differs from its neighbours'."""
    cells, key = sweep.cells, attrgetter("lam")
    start, stop = bisect_left(cells, lam, key=key), bisect_right(cells, lam, key=key)
    return rounding.lambda_label(lam, map(key, cells[max(0, start - 1) : stop + 1]))


def judged_on(cell: Cell) -> dict[str, Metrics]:
    """The scores on rows that the model had not seen or, without such rows, on its own."""
    splits = cell.splits
    return {name: each for name, each in splits.items() if name != "train"} or splits


def part_of(part: float, whole: float) -> str:
    return f"{count(part)} of {count(whole)}" + (f" ({share(part / whole)})" if whole else "")


@dataclass(frozen=True)
class Counts:
    """A confusion matrix, seen from one class."""

    name: str  # in quotes, like `other`
    other: str
    found: float
    false_alarms: float
    missed: float
    cleared: float

    @classmethod
    def of(cls, sweep: Sweep, scores: Metrics) -> "Counts":
        """From the positive class."""
        label = sweep.data.label
        names = f"“{label.positive_name}”", f"“{label.negative_name}”"
        return cls(*names, *astuple(scores.confusion))

    @property
    def members(self) -> float:
        return self.found + self.missed

    @property
    def flagged(self) -> float:
        return self.found + self.false_alarms

    @property
    def right(self) -> float:
        return self.found + self.cleared

    @property
    def total(self) -> float:
        return self.members + self.false_alarms + self.cleared

    @property
    def minority(self) -> "Counts":
        if 2 * self.members <= self.total:
            return self
        return Counts(
            self.other, self.name, self.cleared, self.missed, self.false_alarms, self.found
        )

    @property
    def guessed(self) -> float:
        """How many are right if each is given the commoner class."""
        return self.total - self.minority.members

    @property
    def is_lopsided(self) -> bool:
        return 0 < self.minority.members < RARE * self.total


def unit_of(sweep: Sweep) -> str:
    """What the counts are of."""
    data = sweep.data
    return "observation" if data.column_for("count") or data.column_for("trials") else "row"


def choice(sweep: Sweep) -> list[str]:
    """Which λ is shown, and by what rule."""
    cell, selection, tried = featured(sweep), sweep.selection, len(sweep.by_lambda())
    lam = lambda_in(sweep, cell.lam)
    if not (selection and sweep.best):
        why = selection.reason if selection else "Cross-validation is off (`folds: 0`)."
        which = ", the smallest that converged" * (tried > 1 and cell.status == "converged")
        return [f"No model was chosen. {why}", f"These results are for λ = {lam}{which}."]
    if selection.criterion == "config":
        sentences = [f"The config chose λ = {lam}, with `choose`."]
        if selection.lambda_cv is not None and tried > 1:
            own = f"would choose λ = {lambda_in(sweep, selection.lambda_cv)}"
            sentences.append(
                f"Cross-validation {'agrees' if selection.lambda_cv == cell.lam else own}."
            )
        return sentences
    if tried == 1:
        return [f"The model has λ = {lam}, the only value that the config lists."]
    sentences = [
        f"Cross-validation chose λ = {lam}, of {tried:,} values.",
        "It had the lowest log loss on rows that were left out of the fit. Since those rows chose "
        "it, its scores on them are slightly optimistic.",
    ]
    if selection.lambda_1se not in (None, cell.lam):
        simpler = lambda_in(sweep, selection.lambda_1se or 0.0)
        sentences.append(f"The simpler model at λ = {simpler} is about as good.")
    return sentences


def kind_of_model(sweep: Sweep) -> str:
    fit = featured(sweep).fit
    if fit.is_learned:
        return "It is a logistic regression on curves that were learned from the data."
    slopes = fit.coefficients.estimates[1:]
    kept = f", of which the lasso keeps {sum(map(bool, slopes)):,}" * (fit.l1_ratio > 0)
    return f"It is a logistic regression with {counted(len(slopes), 'term')}{kept}."


def performance(sweep: Sweep, split: str) -> str:
    weight = sweep.data.column_for("weight")
    return _against_guessing(sweep, split) + f" The counts are weighted by `{weight}`." * bool(
        weight
    )


def _against_guessing(sweep: Sweep, split: str) -> str:
    """In counts. A rare class is told by how much of it is found."""
    scores, units = featured(sweep).splits[split], f"{unit_of(sweep)}s"
    counts = Counts.of(sweep, scores)
    where = {
        "train": f"On its own training {units}, which flatter it,",
        "cv": f"On {units} that it had not seen,",
        "test": f"On the test {units}, which played no part in fitting or choosing it,",
    }[split]
    few = counts.minority
    if counts.is_lopsided and not few.flagged:
        return f"{where} the model never says {few.name}, so it finds 0 of {count(few.members)}."
    if counts.is_lopsided:
        return (
            f"{where} the model finds {part_of(few.found, few.members)} that are {few.name}, by "
            f"picking out {count(few.flagged)} of all {count(few.total)}. Picking as many at "
            f"random would find {count(few.members * few.flagged / few.total)}."
        )
    return (
        f"{where} the model gets {part_of(counts.right, counts.total)} right. Always guessing "
        f"{few.other} gets {count(counts.guessed)} ({share(scores.majority_accuracy)})."
    )


def finding(sweep: Sweep) -> list[str]:
    return [*(performance(sweep, split) for split in judged_on(featured(sweep))), *choice(sweep)]
