"""ROC, precision-recall and calibration of held-out predictions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from logitflow.evaluation.records import Curves, Metrics
from logitflow.figures.sheet import GREY, POSITIVE, sheet
from logitflow.rounding import lambda_label, loss, score

_PANELS = (
    ("False positive rate", "True positive rate"),
    ("Recall", "Precision"),
    ("Predicted probability", "Observed share"),
)


def _top(shares: Sequence[float]) -> float:
    """A round end for an axis, so that a rare class's small shares fill their panel."""
    ends = (step / 10**power for power in range(5, 0, -1) for step in (1, 2, 3, 4, 6, 8))
    return next((end for end in ends if end >= max(shares)), 1.0)


def draw_diagnostics(
    path: Path,
    name: str,
    lam: float,
    source: str,
    metrics: Metrics | None,
    curves: Curves | None,
) -> None:
    """`source` says where the predictions come from or, without curves, why there are none."""
    with sheet(path, 9.3, 3.6 if curves else 0.7, [name]) as page:
        page.heading(f"{name}, λ = {lambda_label(lam)}: held-out diagnostics", source)
        if not (metrics and curves):
            return
        roc, precision, calibration = panels = [
            page.axes(0.85 + 3.05 * number, 0.6, 2.15, 2.15, *names)
            for number, names in enumerate(_PANELS)
        ]
        chance: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": ":"}
        roc.plot([0, 1], [0, 1], **chance)
        roc.plot([0, *curves.false_positive_rate], [0, *curves.recall], color=POSITIVE)
        precision.plot([0, 1], [curves.precision[-1]] * 2, **chance)
        heights = curves.precision
        precision.plot(
            [0, *curves.recall], [heights[0], *heights], color=POSITIVE, drawstyle="steps-pre"
        )
        calibration.plot([0, 1], [0, 1], **chance)
        calibration.plot(
            curves.predicted_share,
            curves.observed_share,
            "o-",
            color=POSITIVE,
            markersize=3.5,
        )
        titles = (
            f"ROC AUC {score(metrics.auc)}",
            f"Average precision {score(metrics.average_precision)}",
            f"Calibration, Brier {loss(metrics.brier)}",
        )
        shares = [*curves.predicted_share, *curves.observed_share]
        seen = 1 - _top([1 - each for each in shares]), _top(shares)
        whole = 0.0, 1.0
        spans = (whole, whole), (whole, (0.0, _top(heights))), (seen, seen)
        for number, (axes, title, ends) in enumerate(zip(panels, titles, spans, strict=True)):
            x, y = ((low - 0.03 * (high - low), high + 0.03 * (high - low)) for low, high in ends)
            axes.set(xlim=x, ylim=y)
            for axis, (low, high) in zip((axes.xaxis, axes.yaxis), ends, strict=True):
                ticks = low, (low + high) / 2, high
                axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
            page.text(0.85 + 3.05 * number, 2.83, title)
