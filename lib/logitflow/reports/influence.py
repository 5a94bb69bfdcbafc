"""How much the model needs each column, for a reader."""

from markupsafe import Markup

from logitflow import rounding
from logitflow.evaluation.importance import Importance, Ranking
from logitflow.reports.markup import Table, with_aside

MOST_COLUMNS = 12  # importance.csv has them all
CLEAR = 2  # standard errors above 0


def _helps(column: Importance) -> bool:
    return column.importance > CLEAR * (column.std_error or 0.0)


def _direction(column: Importance, positive: str) -> str:
    if column.highest_level is not None:
        return f"{positive} is likeliest with “{column.highest_level}”"
    return {
        "up": f"higher makes {positive} more likely",
        "down": f"higher makes {positive} less likely",
        "mixed": "no single direction",
        "by level": "it depends on the level",
        "none": "not used",
    }[column.direction]


def leading_columns(ranking: Ranking, positive: str) -> str:
    helpful = list(filter(_helps, ranking.columns))
    if not helpful:
        return "No column clearly helps to predict rows that the model has not seen."
    first, *others = helpful[:3]
    words = f"The model relies most on `{first.term}`: {_direction(first, positive)}."
    if others:
        names = " and ".join(f"`{each.term}`" for each in others)
        words += f" Next {'come' if others[1:] else 'comes'} {names}."
    if idle := len(ranking.columns) - len(helpful):
        words += (
            f" Of {len(ranking.columns):,} columns, {idle:,} show{'s' * (idle == 1)} no clear gain."
        )
    return words


def importances(ranking: Ranking, positive: str) -> Table:
    shown = ranking.columns[:MOST_COLUMNS]
    longest = max(shown[0].importance, 1e-12)

    def row(column: Importance) -> list[str]:
        bar = Markup('<span class="bar{}" style="--to:{:.0%}"></span>').format(
            "" if _helps(column) else " unsure", max(0.0, column.importance) / longest
        )
        error = "" if column.std_error is None else f"± {rounding.loss(column.std_error)}"
        sure = "unclear" if column.importance > 0 else "no"
        if _helps(column):
            sure = "it seems so" if column.std_error is None else "clearly"
        size = with_aside(rounding.loss(column.importance), error)
        return [with_aside(column.term, _direction(column, positive)), bar, size, sure]

    caption = "How much the model needs each column"
    if len(shown) < len(ranking.columns):
        caption += f": the first {len(shown)} of {len(ranking.columns):,}"
    return Table(caption, ["Column", "Need", "Rise in log loss", "Helps?"], list(map(row, shown)))
