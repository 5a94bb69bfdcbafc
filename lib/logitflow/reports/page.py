"""report.html: one page that needs no network."""

import base64
from collections.abc import Callable, Mapping, Sequence
from heapq import nlargest
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from logitflow.evaluation.checks import Check
from logitflow.evaluation.coefficients import Coefficient, coefficient
from logitflow.evaluation.columns import METRICS
from logitflow.evaluation.records import Coefficients
from logitflow.evaluation.results import Sweep, spread_evenly
from logitflow.names import counted, lambda_name
from logitflow.reports.findings import featured, finding, needs_attention
from logitflow.reports.text import tally

# To keep a large sweep's page small enough to send.
ILLUSTRATED_LAMBDAS = 60  # in the whole page; every λ keeps its numbers
COEFFICIENT_ROWS = 12_000
PASSED_CHECKS = 300

_SPLIT_NAMES = {"train": "Training", "cv": "Cross-validated", "test": "Test"}

# (dataset, λ or None, figure) -> its file, if it was drawn
FigureFinder = Callable[[str, float | None, str], Path | None]


def _with_code(text: str) -> Markup:
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return escape(text)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts)
    )


def _number(value: float | None, spec: str = ".4g") -> str:
    return "–" if value is None else format(value, spec).replace("-", "−")


def _data_uri(path: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()


def _illustrated(sweep: Sweep, most: int) -> set[float]:
    lams = list(sweep.by_lambda())
    if len(lams) <= most:
        return set(lams)
    return {featured(sweep).lam, *(lams[at] for at in spread_evenly(len(lams), most - 1))}


def _largest(table: Coefficients, most: int) -> list[Coefficient]:
    """The intercept and the largest coefficients, in their own order."""
    others = nlargest(most - 1, range(1, len(table.terms)), lambda at: abs(table.estimates[at]))
    return [coefficient(table, at) for at in sorted([0, *others])]


def write_page(
    path: Path,
    sweeps: Sequence[Sweep],
    checks: Sequence[Check],
    figure: FigureFinder,
    config: str,
    provenance: Mapping[str, Any],
    compared: Sequence[str],
) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "prose": _with_code,
        "number": _number,
        "lam": lambda_name,
        "uri": _data_uri,
        "counted": counted,
        "split_name": _SPLIT_NAMES.get,
    }
    lambdas = sum(len(sweep.by_lambda()) for sweep in sweeps)
    stream = environment.get_template("report.html").stream(
        sweeps=sweeps,
        compared=compared,
        figure=figure,
        featured=featured,
        finding=finding,
        needs_attention=needs_attention,
        illustrated=lambda sweep: _illustrated(sweep, max(1, ILLUSTRATED_LAMBDAS // len(sweeps))),
        largest=lambda table: _largest(table, max(8, min(100, COEFFICIENT_ROWS // lambdas))),
        metrics=METRICS,
        tally=tally(checks),
        failed=[each for each in checks if not each.passed],
        passed=[each for each in checks if each.passed],
        most_passed=PASSED_CHECKS,
        config=config,
        provenance=provenance,
    )
    stream.dump(str(path), encoding="utf-8")
