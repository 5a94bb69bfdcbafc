"""The results as text: for the console, and as summary.md."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from tabulate import tabulate

from logitflow import rounding
from logitflow.checks.records import CellName, Check, Comparison
from logitflow.evaluation.results import Cell, Sweep
from logitflow.reports.advice import data_notes, needs_attention
from logitflow.reports.checking import failure_lines, tally
from logitflow.reports.findings import featured, finding, lambda_in
from logitflow.reports.markup import CODE

CONSOLE_ROWS = 30
CONSOLE_FAILURES = 20
CONSOLE_NOTES = 5
CONSOLE_VERDICTS = 10
_CHOOSERS = {"cv_log_loss": "cross-validation", "config": "`choose` in the config"}
_SCORES = {
    "cost": ("cost", rounding.cost),
    "train_accuracy": ("train right", rounding.share),
    "cv_accuracy": ("cv right", rounding.share),
    "cv_auc": ("cv AUC", rounding.score),
    "cv_log_loss": ("cv log loss", rounding.loss),
    "test_accuracy": ("test right", rounding.share),
}


def _table(rows: Sequence[Mapping[str, str]], style: str) -> str:
    return tabulate(rows, "keys", style, disable_numparse=True)


def _score_rows(entries: Sequence[tuple[Sweep, Cell]], with_solver: bool) -> list[dict[str, str]]:
    summaries = [cell.summary() for _, cell in entries]
    shown = {
        key: value
        for key, value in _SCORES.items()
        if any(row[key] is not None for row in summaries)
    }
    return [
        {"dataset": sweep.name, "λ": lambda_in(sweep, cell.lam) + " ←" * cell.chosen}
        | ({"solver": cell.solver, "iterations": str(cell.fit.iterations)} if with_solver else {})
        | {"status": cell.status}
        | {name: "" if row[key] is None else form(row[key]) for key, (name, form) in shown.items()}
        for (sweep, cell), row in zip(entries, summaries, strict=True)
    ]


def _by_name(sweeps: Sequence[Sweep]) -> dict[str, Sweep]:
    return {sweep.name: sweep for sweep in sweeps}


def _first(paragraphs: Sequence[str], most: int) -> list[str]:
    rest = len(paragraphs) - most
    return [*paragraphs[:most], *[f"The report has {rest} more of these."] * (rest > 0)]


def console_summary(
    sweeps: Sequence[Sweep],
    checks: Sequence[Check],
    baseline: Comparison | None,
    compared: Sequence[str],
) -> str:
    cells = [(sweep, cell) for sweep in sweeps for cell in sweep.leaders()]
    if len(cells) > CONSOLE_ROWS:
        cells = [(sweep, featured(sweep)) for sweep in sweeps]
    lines = [_table(_score_rows(cells, with_solver=False), "simple")]
    criteria = {sweep.selection.criterion for sweep in sweeps if sweep.selection and sweep.best}
    if choosers := [name for key, name in _CHOOSERS.items() if key in criteria]:
        lines.append(f"← chosen by {' or '.join(choosers)}")
    if any("cv" in cell.splits for _, cell in cells):
        lines.append("cv: cross-validated, on rows that the model had not seen")
    if any(cell.status == "separated" for _, cell in cells):
        lines.append("separated: the columns split some rows perfectly, so λ = 0 has no optimum")
    notes = [
        f"{sweep.name}: {each}"
        for sweep in sweeps
        for each in needs_attention(sweep)
        if each.is_serious
    ]
    paragraphs = [*_first(notes, CONSOLE_NOTES), *_first(compared, CONSOLE_VERDICTS)]
    lines += ["", *(textwrap.fill(each, 100, subsequent_indent="  ") for each in paragraphs)]
    failures = [f"FAILED {each}" for each in failure_lines(checks, _by_name(sweeps))]
    lines += failures[:CONSOLE_FAILURES]
    if baseline and baseline.advice:
        lines.append(baseline.advice)
    return "\n".join([*lines, f"{tally(checks)}."])


def _escaped(text: str) -> str:
    """Markdown shows it as it is. What stands between backticks is code already."""
    parts = CODE.split(" ".join(text.split()))
    return "".join(
        f"`{part}`"
        if at % 2 and not re.search(r"[<|`]", part)
        else re.sub(r"([\\*\[\]$|~&#@`]|\b_|_\b)", r"\\\1", part).replace("<", "&lt;")
        for at, part in enumerate(parts)
    )


def _bullets(sentences: Sequence[str]) -> str:
    return "\n".join(f"- {_escaped(each)}" for each in sentences)


def _markdown_table(rows: Sequence[Mapping[str, str]]) -> str:
    return _table([{key: _escaped(value) for key, value in row.items()} for row in rows], "github")


def _baseline_section(baseline: Comparison, sweeps: Mapping[str, Sweep]) -> list[str]:
    def place(entry: CellName) -> dict[str, str]:
        return {
            "dataset": entry.dataset,
            "λ": lambda_in(sweeps[entry.dataset], entry.lam),
            "solver": entry.solver,
        }

    def number(value: float | None, spec: str) -> str:
        return "none" if value is None else format(value, spec)

    rows = [
        place(change)
        | {
            "metric": change.metric,
            "old": number(change.old, ".6g"),
            "new": number(change.new, ".6g"),
        }
        | {
            "difference": number(change.difference, "+.3g"),
            "verdict": "WORSE" if change.worse else "ok",
        }
        for change in sorted(baseline.changes, key=lambda change: not change.worse)
    ]
    blocks = [
        "## Against the baseline",
        _escaped(f"Compared with `{baseline.path}`, with tolerance {baseline.tolerance:g}."),
    ]
    unchanged = "No metric changed." if baseline.compared else "No model could be compared."
    blocks.append(_markdown_table(rows) if rows else unchanged)
    blocks.append(_escaped(baseline.advice or ""))
    if baseline.new_cells:
        blocks += [
            "New cells, not in the baseline:",
            _markdown_table([place(each) for each in baseline.new_cells]),
        ]
    return blocks


def summary_markdown(
    sweeps: Sequence[Sweep],
    checks: Sequence[Check],
    baseline: Comparison | None,
    compared: Sequence[str],
) -> str:
    blocks = ["# Results", f"**{tally(checks)}.**"]
    blocks.append(_bullets(failure_lines(checks, _by_name(sweeps))))
    blocks += map(_escaped, compared)
    if baseline:
        blocks += _baseline_section(baseline, _by_name(sweeps))
    for sweep in sweeps:
        blocks += [f"## {_escaped(sweep.name)}", _escaped(" ".join(finding(sweep)))]
        blocks.append(_bullets([*map(str, needs_attention(sweep)), *data_notes(sweep)]))
        blocks.append(
            _markdown_table(_score_rows([(sweep, cell) for cell in sweep.cells], with_solver=True))
        )
    return "\n\n".join(filter(None, blocks)) + "\n"
