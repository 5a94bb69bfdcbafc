"""ROC, precision-recall and calibration of held-out predictions."""

from pathlib import Path
from typing import Any

from logitflow.evaluation.records import Curves, Metrics
from logitflow.figures.sheet import GREY, POSITIVE, sheet
from logitflow.names import lambda_name

_PANELS = (
    ("False positive rate", "True positive rate"),
    ("Recall", "Precision"),
    ("Predicted probability", "Observed share"),
)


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
        page.heading(f"{name}, λ = {lambda_name(lam)}: held-out diagnostics", source)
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
            f"ROC AUC {metrics.auc:.3f}",
            f"Average precision {metrics.average_precision:.3f}",
            f"Brier score {metrics.brier:.3f}",
        )
        for number, (axes, title) in enumerate(zip(panels, titles, strict=True)):
            axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
            page.text(0.85 + 3.05 * number, 2.83, title)
