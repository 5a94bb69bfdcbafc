"""report.html: one page that needs no network and has no script."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from PIL import Image

from logitflow import rounding
from logitflow.checks.records import Verdict
from logitflow.evaluation.results import Sweep, spread_evenly
from logitflow.names import counted, lambda_name
from logitflow.reports import (
    acting,
    advice,
    checking,
    findings,
    fits,
    handling,
    influence,
    markup,
    odds,
    scorecard,
)
from logitflow.reports.account import Account

# To keep a large sweep's page small enough to send.
ILLUSTRATED_LAMBDAS = 36  # in the whole page; every λ keeps its numbers
COEFFICIENT_ROWS = 8_000
MANY_DATASETS = 10  # with more, figures that repeat the page or each other are left out
SCALE = 0.7  # of a figure's pixels, at which its letters match the page's


def _picture(path: Path, description: str) -> Markup:
    with Image.open(path) as image:
        width, height = (round(SCALE * side) for side in image.size)
    return Markup('<img width="{}" height="{}" alt="{}" src="data:image/png;base64,{}">').format(
        width, height, description, Markup(base64.b64encode(path.read_bytes()).decode())
    )


def _illustrated(sweep: Sweep, most: int) -> set[float]:
    lams = list(sweep.by_lambda())
    if len(lams) <= most:
        return set(lams)
    return {findings.featured(sweep).lam, *(lams[at] for at in spread_evenly(len(lams), most - 1))}


def write_page(
    path: Path,
    accounts: Sequence[Account],
    verdict: Verdict,
    compared: Sequence[str],
    config: str,
    provenance: Mapping[str, Any],
) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sweeps = {each.name: each.sweep for each in accounts}
    lambdas = sum(len(sweep.by_lambda()) for sweep in sweeps.values())
    modules = (
        acting,
        advice,
        checking,
        findings,
        fits,
        handling,
        influence,
        odds,
        rounding,
        scorecard,
    )
    environment.filters |= {"prose": markup.prose, "counted": counted, "folder_name": lambda_name}
    environment.globals |= {each.__name__.rpartition(".")[2]: each for each in modules} | {
        "anchor": markup.anchor,
        "link": markup.link,
        "picture": _picture,
        "illustrated": lambda sweep: _illustrated(
            sweep, max(1, ILLUSTRATED_LAMBDAS // len(sweeps))
        ),
        "most_terms": max(8, min(100, COEFFICIENT_ROWS // lambdas)),
        "is_roomy": len(sweeps) <= MANY_DATASETS,
        "sweeps": sweeps,
        "verdict": verdict,
    }
    page = environment.get_template("report.html").render(
        accounts=accounts, compared=compared, config=config, provenance=provenance
    )
    path.write_text(page, "utf-8")
