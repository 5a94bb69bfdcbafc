"""How much the model needs each column, for a reader."""

from markupsafe import Markup

from logitflow import rounding
from logitflow.explaining.importance import Importance, Ranking
from logitflow.inference.wald import reach_of
from logitflow.reports.markup import Table, captioned, with_aside

NOTICEABLE = 0.001  # in log loss
SLIGHT = 0.05  # of the first column's importance
DIRECTED = 1.5  # standard errors of importance; a column that only one fold uses has 1


def _helps(column: Importance, ranking: Ranking) -> bool:
    """Is its 95% interval over the folds above 0? The test rows alone give no interval."""
    if column.std_error is None:
        return column.importance > NOTICEABLE
    return bool(column.importance > reach_of(ranking.folds - 1) * column.std_error)


def _direction(column: Importance, positive: str) -> str:
    """Empty if it may be the whim of a fold, which the model itself need not share."""
    if column.direction != "none" and column.importance <= DIRECTED * (column.std_error or 0.0):
        return ""
    if column.highest_level is not None:
        return f"{positive} is likeliest with “{column.highest_level}”"
    return {
        "up": f"higher makes {positive} more likely",
        "down": f"higher makes {positive} less likely",
        "mixed": "it acts in no single direction",
        "by level": "it depends on the level",
        "none": "not used",
    }[column.direction]


def leading_columns(ranking: Ranking, positive: str) -> str:
    helpful = [each for each in ranking.columns if _helps(each, ranking)]
    if not helpful:
        return "These rows do not show clearly that any one column helps to predict."
    first, *others = [each for each in ranking.columns[:3] if each.importance > 0]
    others = [each for each in others if each in helpful]
    if first in helpful:
        words = f"The model relies most on `{first.term}`: {_direction(first, positive)}."
    else:
        words = f"The model may rely most on `{first.term}`, but its gain is not clear."
    if others:
        names = " and ".join(f"`{each.term}`" for each in others)
        words += f" Next {'come' if others[1:] else 'comes'} {names}."
    if idle := len(ranking.columns) - len(helpful):
        words += (
            f" Of {len(ranking.columns):,} columns, {idle:,} show{'s' * (idle == 1)} no clear gain."
        )
    return words


def importances(ranking: Ranking, positive: str, most: int) -> Table:
    shown = ranking.columns[:most]
    longest = max(shown[0].importance, 1e-12)

    def row(column: Importance) -> list[str]:
        bar = Markup('<span class="bar {}" style="--to:{:.0%}"></span>').format(
            column.direction.replace(" ", "-") if _helps(column, ranking) else "unsure",
            max(0.0, column.importance) / longest,
        )
        error = "" if column.std_error is None else f"± {rounding.loss(column.std_error)}"
        sure = "unclear" if column.importance > 0 else "no"
        if _helps(column, ranking):
            is_slight = column.importance < SLIGHT * longest
            if column.std_error is None:
                sure = "unclear" if is_slight else "it seems so"
            else:
                sure = "a little" if is_slight else "clearly"
        size = with_aside(rounding.loss(column.importance), error)
        return [with_aside(column.term, _direction(column, positive)), bar, size, sure]

    caption = captioned(
        "How much the model needs each column", "first", len(shown), len(ranking.columns)
    )
    return Table(caption, ["Column", "Need", "Rise in log loss", "Helps?"], list(map(row, shown)))
