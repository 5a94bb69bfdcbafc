"""Cost against iteration, beside the distance from the best cost on a log scale."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from logitflow.core.arrays import EPSILON
from logitflow.figures.sheet import GREY, NEGATIVE, POSITIVE, power_of_ten, sheet
from logitflow.names import lambda_name

_COLOURS = {"newton": POSITIVE, "bfgs": NEGATIVE}
_MARKERS = "os^D"
FEW_STEPS = 40


def draw_convergence(
    path: Path,
    name: str,
    lam: float,
    costs: Mapping[str, Sequence[float]],
    statuses: Mapping[str, str],
) -> None:
    """`costs` may hold more curves than the solvers that have a status, for comparison."""
    best = min(min(each) for each in costs.values())
    floor = max(best * EPSILON, 1e-300)
    with sheet(path, 8.0, 3.8, [name]) as page:
        linear = page.axes(0.85, 0.9, 2.95, 2.2, "Iteration", "Cost J(θ)")
        gaps = page.axes(4.8, 0.9, 2.95, 2.2, "Iteration", "J(θ) − lowest cost found")
        legend = []
        for number, (solver, values) in enumerate(costs.items()):
            marker = _MARKERS[number % 4] if len(values) <= FEW_STEPS else ""
            style: dict[str, Any] = {
                "color": _COLOURS.get(solver, GREY),
                "marker": marker,
                "markersize": 3.2,
                "linewidth": 1.3,
            }
            (line,) = linear.plot(values, **style)
            gaps.plot(np.log10(np.maximum(np.subtract(values, best), floor)), **style)
            status = statuses.get(solver, "converged")
            legend.append(
                (
                    line,
                    f"{solver} ({len(values) - 1}{'' if status == 'converged' else ', ' + status})",
                )
            )
        longest, solvers_longest = (
            max(len(costs[each]) for each in names) for names in (costs, statuses)
        )
        for axes in (linear, gaps):
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
            if longest > 4 * solvers_longest:  # keep the fast solvers' few steps apart
                axes.set_xscale("symlog", linthresh=1, linscale=0.4)
                ticks = [0, *(10**power for power in range(len(str(longest - 1))))]
                axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
                axes.minorticks_off()
                axes.set_xlim(-0.2, longest * 1.1)
        gaps.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        gaps.yaxis.set_major_formatter(lambda exponent, _: power_of_ten(round(exponent)))
        page.heading(
            f"{name}, λ = {lambda_name(lam)}: convergence",
            "In brackets, each method's iterations. The gap is drawn down to rounding level.",
        )
        page.legend(legend)
