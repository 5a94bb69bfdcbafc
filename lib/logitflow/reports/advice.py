"""What needs attention, and what to do about it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from logitflow import rounding
from logitflow.data.description import leak_warning
from logitflow.evaluation.results import Cell, Sweep
from logitflow.names import lambda_name, listing
from logitflow.reports.findings import Counts, featured, judged_on, lambda_in, part_of
from logitflow.rounding import count, score

COIN = 0.55  # an AUC below this is no use
TOO_FEW_FOUND = 0.25  # of the rarer class
TOO_FEW_FOUND_OF_RARE = 0.5
OVERFIT = 0.1  # the fall in AUC from the training rows to those held out


@dataclass(frozen=True)
class Advice:
    problem: str
    remedy: str
    is_serious: bool = True  # it bears on whether the model that is shown can be used

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}"


def _about_scores(sweep: Sweep) -> Iterator[Advice]:
    cell = featured(sweep)
    split, scores = next(iter(judged_on(cell).items()))
    counts, own_auc = Counts.of(sweep, scores), cell.fit.train.auc
    few, threshold = counts.minority, rounding.threshold(cell.fit.threshold)
    trained = Counts.of(sweep, cell.fit.train)
    is_balanced = math.isclose(cell.fit.threshold, trained.members / trained.total)
    if split == "train":
        yield Advice(
            "The model has been scored only on the rows that it learned from.",
            "To learn how it does on new ones, use `folds` with enough rows, or a `test_file`.",
        )
    folds = cell.validation.folds if cell.validation else ()
    empty = sum(not each.terms for each in folds) if cell.fit.is_learned else 0
    if empty:
        yield Advice(
            f"In {empty} of {len(folds)} folds, the learned map found no signal, and gave every "
            "row the same probability.",
            "If the signal is weak, a linear model may do better. More rows would help too.",
        )
    if scores.auc is not None and scores.auc < COIN:
        yield Advice(
            f"The model is little or no better than a coin (AUC {score(scores.auc)}).",
            "Do not act on it." + " It needs columns that say more, or more rows." * (not empty),
        )
    elif few.found < few.members * (TOO_FEW_FOUND_OF_RARE if counts.is_lopsided else TOO_FEW_FOUND):
        way = "Lower" if few is counts else "Raise"
        yield Advice(
            f"At threshold {threshold}, the model misses {part_of(few.missed, few.members)} "
            f"that are {few.name}.",
            f"{way} the threshold to find more of them, at the price of more mistakes on "
            f"{few.other}."
            + " `threshold: balanced` treats the two classes alike."
            * (not is_balanced),
        )
    elif few.members and not (counts.is_lopsided or is_balanced) and counts.right <= counts.guessed:
        yield Advice(
            f"At threshold {threshold}, the model is right no more often than always guessing "
            f"{few.other}: {count(counts.right)} times against {count(counts.guessed)}.",
            "Use it to rank rows, or try another `threshold`.",
        )
    if scores.auc is not None and own_auc is not None and own_auc - scores.auc > OVERFIT:
        yield Advice(
            "The model does much better on its training rows than on others "
            f"(AUC {score(own_auc)} against {score(scores.auc)}).",
            "It has learned some noise. More rows or fewer columns would help.",
            is_serious=False,
        )


def _troubles(cell: Cell) -> Iterator[tuple[str, str, bool]]:
    """What went wrong, its note, and whether it makes the scores doubtful."""
    if note := cell.fit.note:
        what = {
            "converged": "some terms only repeat what others say",
            "separated": "the columns split some or all of the rows perfectly",
        }.get(cell.status, "the fit stopped short of its optimum")
        yield what, note, cell.status != "converged"
    if cell.validation and (note := cell.validation.note) and note in cell.notes:
        yield "the cross-validated scores are in doubt", note, cell.folds_status != "converged"


def _about_fits(sweep: Sweep) -> Iterator[Advice]:
    """Each trouble once, with the λ that have it."""
    shown, lams_of = featured(sweep).lam, dict[tuple[str, str, bool], dict[float, None]]()
    for cell in sweep.cells:
        for trouble in _troubles(cell):
            lams_of.setdefault(trouble, {})[cell.lam] = None
    for (what, note, is_doubtful), lams in lams_of.items():
        where = f"λ = {listing(lambda_in(sweep, lam) for lam in lams)}"
        if len(lams) == len(sweep.by_lambda()) > 1:
            where = "every λ"
        if shown not in lams:
            note += f" The model at λ = {lambda_in(sweep, shown)} is not affected."
        yield Advice(f"At {where}, {what}.", note, is_doubtful and shown in lams)


def _about_grid(sweep: Sweep) -> Iterator[Advice]:
    lams, best = list(sweep.by_lambda()), sweep.best
    if not (best and sweep.selection and sweep.selection.at_edge and len(lams) > 1):
        return
    end, other = ("largest", "larger") if best.lam == lams[-1] else ("smallest usable", "smaller")
    wanted = f"one between 0 and {lambda_in(sweep, lams[1])}" if best.lam == 0 else f"a {other} one"
    remedy = f"Add {wanted} to `lambdas`: it may predict a little better."
    if best.fit.is_learned:  # which ignores the top-level `lambdas`
        wider = sorted([*lams, best.lam * (2 if best.lam == lams[-1] else 0.5)])
        remedy = (
            f"A {other} one may predict a little better. To try it, give this dataset "
            f"`lambdas: [{', '.join(map(lambda_name, wider))}]`."
        )
    yield Advice(f"The chosen λ is the {end} one that was tried.", remedy, is_serious=False)


def _leaks(sweep: Sweep) -> list[Advice]:
    return [Advice(*leak_warning(each)) for each in sweep.data.features if each.gives_away_label]


def needs_attention(sweep: Sweep) -> list[Advice]:
    """The serious first."""
    found = [*_leaks(sweep), *_about_fits(sweep), *_about_scores(sweep), *_about_grid(sweep)]
    return sorted(found, key=lambda each: not each.is_serious)


def data_notes(sweep: Sweep) -> list[str]:
    """What was done to the rows and columns, beyond the usual."""
    fit, advised = featured(sweep).fit, set(map(str, _leaks(sweep)))
    notes = [each for each in sweep.data.notes if each not in advised]
    return [*notes, *fit.term_notes, *filter(None, [fit.test_note])]
