"""Cost against iteration, beside the distance from the best cost on a log scale."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from logitflow import rounding
from logitflow.core.arrays import EPSILON
from logitflow.figures.points import padded
from logitflow.figures.sheet import GREY, NEGATIVE, POSITIVE, power_of_ten, sheet
from logitflow.names import counted

_SOLVERS = {"newton": ("Newton", POSITIVE, "o"), "bfgs": ("BFGS", NEGATIVE, "s")}
_ENDINGS = {"converged": "converged in", "max_iter": "cut off at"}
FEW_STEPS = 40


def _descent_ending(descent: Sequence[float], best: float) -> str:
    """It has no test for convergence, and takes all of its steps."""
    final = rounding.cost(descent[-1])
    steps = counted(len(descent) - 1, "step")
    if final == rounding.cost(best):
        return f"Gradient descent: the same cost after {steps}"
    return f"Gradient descent: cut off at {steps}, at cost {final}"


def draw_convergence(
    path: Path,
    name: str,
    lam: float,
    costs: Mapping[str, Sequence[float]],
    statuses: Mapping[str, str],
    descent: Sequence[float] = (),
) -> None:
    """Two panels span the solvers' few steps. Gradient descent's many get a third."""
    best = min(min(each) for each in costs.values())
    floor, steps = max(best * EPSILON, 1e-300), max(map(len, costs.values()))
    width, pitch = (2.15, 3.05) if descent else (2.95, 3.95)
    with sheet(path, 9.3 if descent else 8.0, 3.8, [name]) as page:
        linear = page.axes(0.85, 0.9, width, 2.2, "Iteration", "Cost J(θ)")
        gaps = page.axes(0.85 + pitch, 0.9, width, 2.2, "Iteration", "J(θ) − lowest cost found")

        def draw(values: Sequence[float], **style: Any) -> Any:
            gaps.plot(np.log10(np.maximum(np.subtract(values, best), floor)), **style)
            return linear.plot(values, **style)[0]

        legend = []
        for solver, values in costs.items():
            title, colour, marker = _SOLVERS.get(solver, (solver, GREY, "^"))
            line = draw(values, color=colour, marker=marker * (steps <= FEW_STEPS), ms=3.2, lw=1.3)
            ending = _ENDINGS.get(statuses[solver], f"{statuses[solver]} after")
            legend.append((line, f"{title}: {ending} {counted(len(values) - 1, 'step')}"))
        if descent:
            legend.append(
                (draw(descent[:steps], color=GREY, lw=1.3), _descent_ending(descent, best))
            )
            whole = page.axes(0.85 + 2 * pitch, 0.9, width, 2.2, "Iteration", "Cost J(θ)")
            whole.plot(descent, "X-", color=GREY, linewidth=1.3, markevery=[-1])
            whole.axhline(best, color=POSITIVE, linewidth=0.8, linestyle=":")
            page.text(0.85 + 2 * pitch, 3.14, "All of gradient descent's steps", size=8.5)
        for axes in page.figure.axes:
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
        for axes in (linear, gaps):
            axes.set_xlim(padded(0, max(1, steps - 1)))
        gaps.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        gaps.yaxis.set_major_formatter(lambda exponent, _: power_of_ten(round(exponent)))
        page.heading(
            f"{name}, λ = {rounding.lambda_label(lam)}: convergence",
            f"The lowest cost found is {rounding.cost(best)}.",
        )
        page.legend(legend)
