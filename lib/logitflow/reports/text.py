"""The results as text: for the console, and as summary.md."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from tabulate import tabulate

from logitflow.evaluation.checks import Check
from logitflow.evaluation.results import Cell, Sweep
from logitflow.evaluation.verdict import CellName, Comparison
from logitflow.names import counted, lambda_name
from logitflow.reports.findings import featured, finding, needs_attention

CONSOLE_ROWS = 30
CONSOLE_FAILURES = 20
CONSOLE_VERDICTS = 10
_CHOOSERS = {"cv_log_loss": "cross-validation", "config": "`choose` in the config"}
_SCORES = {
    "cost": ("cost", ".6g"),
    "train_accuracy": ("train acc", ".1%"),
    "cv_accuracy": ("cv acc", ".1%"),
    "cv_log_loss": ("cv log loss", ".4f"),
    "test_accuracy": ("test acc", ".1%"),
}


def _table(rows: Sequence[Mapping[str, str]], style: str) -> str:
    return tabulate(rows, "keys", style, disable_numparse=True)


def _score_rows(cells: Sequence[Cell], with_solver: bool) -> list[dict[str, str]]:
    summaries = [cell.summary() for cell in cells]
    shown = {
        key: value
        for key, value in _SCORES.items()
        if any(row[key] is not None for row in summaries)
    }
    return [
        {"dataset": row["dataset"], "λ": row["lambda"] + " ←" * row["chosen"]}
        | ({"solver": row["solver"], "iterations": str(row["iterations"])} if with_solver else {})
        | {"status": row["status"]}
        | {
            name: "" if row[key] is None else format(row[key], spec)
            for key, (name, spec) in shown.items()
        }
        for row in summaries
    ]


def tally(checks: Sequence[Check]) -> str:
    failed = sum(not each.passed for each in checks)
    total = counted(len(checks), "check")
    return f"{failed:,} of {total} failed" if failed else f"All {total} passed"


def console_summary(
    sweeps: Sequence[Sweep],
    checks: Sequence[Check],
    baseline: Comparison | None,
    compared: Sequence[str],
) -> str:
    cells = [cell for sweep in sweeps for cell in sweep.leaders()]
    if len(cells) > CONSOLE_ROWS:
        cells = [featured(sweep) for sweep in sweeps]
    lines = [_table(_score_rows(cells, with_solver=False), "simple")]
    criteria = {sweep.selection.criterion for sweep in sweeps if sweep.selection and sweep.best}
    if choosers := [name for key, name in _CHOOSERS.items() if key in criteria]:
        lines.append(f"← chosen by {' or '.join(choosers)}")
    notes = [
        f"{cell.dataset}, λ = {lambda_name(cell.lam)}: {cell.fit.note}"
        for cell in cells
        if cell.fit.note
    ]
    paragraphs = [*notes[:5], *compared[:CONSOLE_VERDICTS]]
    lines += ["", *(textwrap.fill(each, 100, subsequent_indent="  ") for each in paragraphs)]
    failures = [f"FAILED {each.title}: {each.outcome}" for each in checks if not each.passed]
    lines += failures[:CONSOLE_FAILURES]
    if baseline and baseline.advice:
        lines.append(baseline.advice)
    return "\n".join([*lines, f"{tally(checks)}."])


def _escaped(text: str) -> str:
    """Markdown shows it as it is. What stands between backticks is code already."""
    parts = " ".join(text.split()).split("`")
    paired = len(parts) % 2
    return "".join(
        f"`{part}`"
        if at % 2 and paired and not re.search(r"[<|]|^$", part)
        else re.sub(r"([\\*\[\]$|~&#@]|\b_|_\b)", r"\\\1", part).replace("<", "&lt;")
        for at, part in enumerate(parts)
    )


def _markdown_table(rows: Sequence[Mapping[str, str]]) -> str:
    return _table([{key: _escaped(value) for key, value in row.items()} for row in rows], "github")


def _baseline_section(baseline: Comparison) -> list[str]:
    def place(entry: CellName) -> dict[str, str]:
        return {
            "dataset": entry.dataset,
            "λ": lambda_name(entry.lam),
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
    blocks.append(_markdown_table(rows) if rows else "No metric changed.")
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
    blocks.append(
        "\n".join(
            f"- {_escaped(f'{each.title}: {each.outcome}')}" for each in checks if not each.passed
        )
    )
    blocks += map(_escaped, compared)
    if baseline:
        blocks += _baseline_section(baseline)
    for sweep in sweeps:
        blocks += [f"## {_escaped(sweep.name)}", _escaped(" ".join(finding(sweep)))]
        blocks.append("\n".join(f"- {_escaped(note)}" for note in needs_attention(sweep)))
        blocks.append(_markdown_table(_score_rows(sweep.cells, with_solver=True)))
    return "\n\n".join(filter(None, blocks)) + "\n"
