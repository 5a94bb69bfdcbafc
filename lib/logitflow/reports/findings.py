"""A dataset's result in plain words."""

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
        ranking = "" if scores["auc"] is None else f" (ROC AUC {scores['auc']:.3f})"
        return (
            f"{scores['accuracy']:.1%} right{ranking}, against {scores['majority_accuracy']:.1%} "
            "for always guessing the majority class."
        )

    if selection and sweep.best:
        sentences = [
            f"Cross-validation chose λ = {lam}.",
            f"On rows that it was not trained on, the model gets {against_guessing('cv')}",
        ]
        if len(sweep.by_lambda()) > 1:
            sentences.append(selection["caveat"])
        if selection["lambda_1se"] != cell.lam:
            simpler = lambda_name(selection["lambda_1se"])
            sentences.append(
                f"The simpler model at λ = {simpler} is within one standard error of it."
            )
    else:
        sentences = [
            selection["reason"] if selection else "Cross-validation is off, so no λ was chosen.",
            f"At λ = {lam}, on its own training rows, which flatter it, the model gets "
            f"{against_guessing('train')}",
        ]
    if "test" in splits and sweep.data.test:
        sentences.append(
            f"On the {sweep.data.test.rows:,} test rows, which nothing was learned from, it "
            f"gets {against_guessing('test')}"
        )
    return sentences


def needs_attention(sweep: Sweep) -> list[str]:
    cell = featured(sweep)
    scores = cell.splits.get("cv") or cell.splits.get("test") or cell.splits["train"]
    counts, label = scores["confusion"], sweep.data.label
    notes = []
    for side, other in (("positive", "negative"), ("negative", "positive")):
        found, missed = counts[f"true_{side}"], counts[f"false_{other}"]
        is_rarer = found + missed < counts[f"true_{other}"] + counts[f"false_{side}"]
        if is_rarer and missed > 9 * found:
            never = found + counts[f"false_{side}"] == 0
            what = (
                "is never predicted"
                if never
                else f"is found in only {found:,} of its {found + missed:,} rows"
            )
            notes.append(
                f"At threshold {cell.fit['threshold']:.3g}, the class "
                f"`{getattr(label, f'{side}_name')}` {what}. "
                "To catch more of it, set `threshold: balanced`."
            )
    if scores["accuracy"] <= scores["majority_accuracy"]:
        notes.append("The model is no more accurate than always guessing the majority class.")
    by_note: dict[str, list[str]] = {}
    for each in sweep.cells:
        for note in each.notes:
            by_note.setdefault(note, []).append(lambda_name(each.lam))
    for note, lams in by_note.items():
        everywhere = len(set(lams)) == len(sweep.by_lambda()) > 1
        notes.append(note if everywhere else f"λ = {', '.join(dict.fromkeys(lams))}: {note}")
    selection_notes = [
        note for note in (sweep.selection or {}).get("notes", []) if note not in by_note
    ]
    return [*notes, *selection_notes, *filter(None, [cell.fit["test_note"]]), *sweep.data.notes]
