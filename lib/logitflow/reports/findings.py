"""A dataset's result in plain words."""

from dataclasses import astuple

from logitflow.evaluation.results import Cell, Sweep
from logitflow.names import lambda_name


def featured(sweep: Sweep) -> Cell:
    """The chosen cell or, where none is, the one to show first."""
    leaders = sweep.leaders()
    return sweep.best or next((cell for cell in leaders if cell.status == "converged"), leaders[0])


def finding(sweep: Sweep) -> list[str]:
    cell, selection = featured(sweep), sweep.selection
    lam, splits = lambda_name(cell.lam), cell.splits

    def against_guessing(split: str) -> str:
        scores = splits[split]
        ranking = "" if scores.auc is None else f" (ROC AUC {scores.auc:.3f})"
        return (
            f"{scores.accuracy:.1%} right{ranking}, against {scores.majority_accuracy:.1%} "
            "for always guessing the majority class."
        )

    if selection and sweep.best:
        sentences = [
            f"{'The config' if selection.criterion == 'config' else 'Cross-validation'} "
            f"chose λ = {lam}.",
            f"On rows that it was not trained on, the model gets {against_guessing('cv')}",
        ]
        if selection.caveat and len(sweep.by_lambda()) > 1:
            sentences.append(selection.caveat)
        if selection.lambda_1se is not None and selection.lambda_1se != cell.lam:
            simpler = lambda_name(selection.lambda_1se)
            sentences.append(
                f"The simpler model at λ = {simpler} is within one standard error of it."
            )
    else:
        sentences = [
            (selection and selection.reason) or "Cross-validation is off, so no λ was chosen.",
            f"At λ = {lam}, on its own training rows, which flatter it, the model gets "
            f"{against_guessing('train')}",
        ]
    if sweep.data.test and "test" in splits:
        sentences.append(
            f"On the {sweep.data.test.rows:,} test rows, which nothing was learned from, it "
            f"gets {against_guessing('test')}"
        )
    return sentences


def needs_attention(sweep: Sweep) -> list[str]:
    cell = featured(sweep)
    scores = cell.splits.get("cv") or cell.fit.test or cell.fit.train
    hits, false_alarms, misses, rejections = astuple(scores.confusion)
    label, notes = sweep.data.label, []
    for name, found, missed, mistaken, others in (
        (label.positive_name, hits, misses, false_alarms, rejections),
        (label.negative_name, rejections, false_alarms, misses, hits),
    ):
        if found + missed < mistaken + others and missed > 9 * found:
            what = (
                f"is found in only {found:,.0f} of its {found + missed:,.0f} rows"
                if found + mistaken
                else "is never predicted"
            )
            notes.append(
                f"At threshold {cell.fit.threshold:.3g}, the class `{name}` {what}. "
                "To catch more of it, set `threshold: balanced`."
            )
    if scores.accuracy <= scores.majority_accuracy:
        notes.append("The model is no more accurate than always guessing the majority class.")
    by_note: dict[str, list[str]] = {}
    for each in sweep.cells:
        for note in each.notes:
            by_note.setdefault(note, []).append(lambda_name(each.lam))
    for note, lams in by_note.items():
        everywhere = len(set(lams)) == len(sweep.by_lambda()) > 1
        notes.append(note if everywhere else f"λ = {', '.join(dict.fromkeys(lams))}: {note}")
    notes += sweep.selection.notes if sweep.selection else ()
    return [*notes, *filter(None, [cell.fit.test_note]), *cell.fit.term_notes, *sweep.data.notes]
