"""The columns, ranked by how much the model needs them."""

from pathlib import Path

from matplotlib.patches import Patch

from logitflow.data.description import Description
from logitflow.explaining.importance import Importance, Ranking
from logitflow.figures.labels import fitted_apart
from logitflow.figures.sheet import GREY, INK, NEGATIVE, POSITIVE, sheet
from logitflow.rounding import lambda_label

MOST_BARS = 20
MOST_LEVELS = 200  # that a label is told apart from
BAR = 0.24  # inches
_KINDS = {
    "up": (POSITIVE, "higher: more likely"),
    "down": (NEGATIVE, "higher: less likely"),
    "mixed": ("#7b3cb5", "no one direction"),
    "by level": ("#0a8a66", "depends on the level"),
}


def _remark(column: Importance, data: Description) -> str:
    if column.highest_level is not None:
        (feature,) = (each for each in data.categorical if each.name == column.term)
        others = [level for level in feature.levels if level != column.highest_level]
        return f"highest: {fitted_apart([column.highest_level, *others[:MOST_LEVELS]], 16)[0]}"
    return {"up": "↑", "down": "↓", "none": "not used"}.get(column.direction, "")


def draw_importance(path: Path, dataset: str, ranking: Ranking, data: Description) -> None:
    shown, title = ranking.columns[:MOST_BARS], f"{dataset}: which columns matter"
    if not shown:
        with sheet(path, 8.0, 0.7, [dataset]) as page:
            page.heading(title, "There are too few rows to hold any out.")
        return
    names, remarks = (
        fitted_apart([each.term for each in shown], 28),
        [_remark(each, data) for each in shown],
    )
    height = BAR * len(shown) + 0.1
    with sheet(path, 8.0, height + 1.6, [dataset, *names, *remarks]) as page:
        axes = page.axes(2.3, 0.9, 4.1, height, "Rise in log loss when the column is shuffled")
        places, sizes = range(len(shown)), [each.importance for each in shown]
        colours = [_KINDS.get(each.direction, (GREY,))[0] for each in shown]
        axes.barh(places, sizes, 0.7, color=colours)
        errors = [each.std_error or 0.0 for each in shown]
        axes.errorbar(sizes, places, xerr=errors, fmt="none", ecolor=INK, elinewidth=0.8)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.set_yticks(places, names)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.set_ylim(len(shown) - 0.4, -0.6)
        for place, remark in enumerate(remarks):
            axes.text(
                1.02, place, remark, transform=axes.get_yaxis_transform(), va="center", size=8
            )
        source = "On the test rows."
        if ranking.folds:
            source = f"On the held-out rows of {ranking.folds} folds, ± one standard error."
        rest = len(ranking.columns) - len(shown)
        more = f" importance.csv has {rest:,} more." if rest else ""
        page.heading(title, f"At λ = {lambda_label(ranking.lam)}. {source}{more}")
        used = {each.direction for each in shown}
        if used - {"none"}:
            page.legend(
                [(Patch(color=c), words) for key, (c, words) in _KINDS.items() if key in used]
            )
