"""The tables about one fit, and about a dataset's fits side by side."""

from collections.abc import Sequence
from heapq import nlargest

from logitflow import rounding
from logitflow.evaluation.results import Cell, Sweep
from logitflow.evaluation.summary_columns import METRICS
from logitflow.names import EMPTY
from logitflow.reports.findings import SPLIT_NAMES, Counts, featured, lambda_in
from logitflow.reports.markup import Table, captioned, link, with_aside

MOST_EFFECTS = 15
FEW_NUMBERS = 6  # coefficients and queries that fit across a table
STATUS_NAMES = {"max_iter": "cut off"}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def status_of(cell: Cell) -> str:
    return STATUS_NAMES.get(cell.status, cell.status)


def _theta(at: int) -> str:
    return f"θ{at}".translate(_SUBSCRIPTS)


def _give_or_take(spread: float | None, form: rounding.Format) -> str:
    return "" if spread is None else f"±\xa0{form(spread)}"


def has_readable_theta(cell: Cell) -> bool:
    """A separated fit's sizes are arbitrary, and the learned map's terms mean nothing alone."""
    return cell.status != "separated" and not cell.fit.is_learned


def scores(cell: Cell) -> Table:
    splits, spreads = cell.splits, (cell.validation and cell.validation.sd) or {}

    def shown(split: str, key: str) -> str:
        form, spread = METRICS[key].printed, spreads.get(key) if split == "cv" else None
        return with_aside(form(getattr(splits[split], key)), _give_or_take(spread, form))

    rows = [[METRICS[key].title, *(shown(each, key) for each in splits)] for key in METRICS]
    caption = "Scores" + ", ± the folds' standard deviation" * bool(spreads)
    return Table(caption, ["Score", *(SPLIT_NAMES[split] for split in splits)], rows)


def solvers(cells: Sequence[Cell]) -> Table:
    rows = [
        [each.solver, status_of(each), f"{each.fit.iterations:,}", rounding.cost(each.fit.cost)]
        for each in cells
    ]
    return Table("Solvers", ["Solver", "Ended", "Steps", "Cost J(θ)"], rows)


def coefficients(cell: Cell, most: int, with_gradient: bool, is_brief: bool = False) -> Table:
    """The intercept and the largest, in their own order. In brief, the first, without errors."""
    terms, values = cell.fit.coefficients.terms, cell.fit.coefficients.estimates
    sizes = (lambda at: -at) if is_brief else (lambda at: abs(values[at]))
    shown = sorted([0, *nlargest(most - 1, range(1, len(terms)), sizes)])
    columns: dict[str, Sequence[float | None]] = {"θ": values}
    if (errors := cell.fit.coefficients.std_errors) and not is_brief:
        columns["Standard error"] = errors
    if with_gradient:
        columns["Gradient at θ = 0"] = cell.fit.at_zero.gradient
    rows = [
        [
            f"{_theta(at)} {terms[at]}",
            *(rounding.coefficient(each[at]) for each in columns.values()),
        ]
        for at in shown
    ]
    return Table(
        captioned("Coefficients", "first" if is_brief else "largest", len(shown), len(terms)),
        ["Term", *columns],
        rows,
    )


def effect_sizes(cell: Cell, most: int) -> Table:
    used = {name: size for name, size in (cell.fit.effect_sizes or {}).items() if size}
    shown = nlargest(min(most, MOST_EFFECTS), used, used.__getitem__)
    caption = captioned("Effects", "largest", len(shown), len(used))
    rows = [[name, rounding.score(used[name])] for name in shown]
    return Table(caption, ["Column, or columns together", "Size in log odds"], rows)


def queries(sweep: Sweep, cell: Cell) -> Table:
    """Both classes' probabilities, since a question may be put either way."""
    fit, label = cell.fit, sweep.data.label

    def inputs(name: str) -> str:
        given = fit.query_inputs[name].items()
        return ", ".join(
            f"{key}\xa0=\xa0{EMPTY if value is None else value}" for key, value in given
        )

    rows = [
        [with_aside(name, inputs(name)), *map(rounding.probability, (chance, 1 - chance))]
        for name, chance in fit.queries.items()
    ]
    headings = ["Query", f"P({label.positive_name})", f"P({label.negative_name})"]
    return Table("Probabilities for the config's queries", headings, rows)


def _along_lambda(sweep: Sweep, caption: str, columns: dict[str, list[str]]) -> Table:
    cells = sweep.leaders()
    names = [
        with_aside(
            link(f"λ = {lambda_in(sweep, each.lam)}", sweep.name, each.lam), "chosen" * each.chosen
        )
        for each in cells
    ]
    rows = list(zip(names, *columns.values(), strict=True))
    return Table(caption, ["Penalty", *columns], rows, cells.index(featured(sweep)))


def scores_by_lambda(sweep: Sweep) -> Table:
    cells = sweep.leaders()
    columns = {
        "Ended": list(map(status_of, cells)),
        "Cost J(θ)": [rounding.cost(cell.fit.cost) for cell in cells],
    }
    for split in cells[0].splits:
        name, found = SPLIT_NAMES[split], [cell.splits[split] for cell in cells]
        columns[f"{name}: right"] = [
            with_aside(
                rounding.share(each.accuracy), f"({rounding.count(Counts.of(sweep, each).right)})"
            )
            for each in found
        ]
        if split != "train":
            columns[f"{name}: log loss"] = [rounding.loss(each.log_loss) for each in found]
            columns[f"{name}: AUC"] = [rounding.score(each.auc) for each in found]
    return _along_lambda(sweep, "Scores at each λ", columns)


def models_by_lambda(sweep: Sweep) -> Table | None:
    """The queries and, if it is short, θ."""
    cells = sweep.leaders()
    fit, positive = cells[0].fit, sweep.data.label.positive_name
    columns = {
        f"P({positive}), {name}": [rounding.probability(each.fit.queries[name]) for each in cells]
        for name in list(fit.queries)[:FEW_NUMBERS]
    }
    if len(columns) + len(fit.coefficients.terms) <= FEW_NUMBERS and not fit.is_learned:
        for at, term in enumerate(fit.coefficients.terms):
            columns[f"{_theta(at)} {term}"] = [
                rounding.coefficient(
                    each.fit.coefficients.estimates[at] if has_readable_theta(each) else None
                )
                for each in cells
            ]
    return _along_lambda(sweep, "The model at each λ", columns) if columns else None
