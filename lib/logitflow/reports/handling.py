"""What was done to the data, and how to put the model to use."""

import shlex

from logitflow import rounding
from logitflow.data.description import CategoryFeature, Description, NumberFeature
from logitflow.evaluation.results import Sweep
from logitflow.names import counted, listing
from logitflow.reports.account import Account
from logitflow.reports.findings import featured, unit_of
from logitflow.reports.markup import Table, captioned

MOST_COLUMNS = 100  # data.json has them all
_ROLES = {
    "feature": "to predict from",
    "label": "what is predicted",
    "id": "names the rows",
    "count": "counts the observations",
    "weight": "weights the rows",
    "trials": "counts the trials",
    "offset": "is added to the log odds",
    "group": "keeps rows together",
    "test_from": "picks the test rows",
    "unused": "not used",
}


def subject(sweep: Sweep) -> str:
    data, unit = sweep.data, unit_of(sweep)
    label, counts = data.label, data.class_counts
    return (
        f"Predicts `{label.column}`: “{label.positive_name}” "
        f"({counted(counts.positive, unit)}) or “{label.negative_name}” ({counts.negative:,}), "
        f"from {counted(len(data.features), 'column')}."
    )


def journey(sweep: Sweep) -> list[str]:
    """From the file to the fit."""
    data, unit, validation = sweep.data, unit_of(sweep), featured(sweep).validation
    fitted = (
        "all of them" if (data.rows, unit) == (data.rows_read, "row") else counted(data.rows, unit)
    )
    steps = [
        f"`{data.path}` has {counted(data.rows_read, 'row')}. The model was fitted to {fitted}."
    ]
    if test := data.test:
        source = f"of `{test.path}` were used" if test.path else "were set aside"
        steps.append(f"{counted(test.rows, unit)} {source} for the test alone.")
    if validation and validation.folds:
        column = f" of `{group}`" if (group := data.column_for("group")) else ""
        whole = f", keeping each of {data.groups:,} groups{column} whole" if data.groups else ""
        steps.append(
            f"For cross-validation the rows were dealt into {len(validation.folds)} folds{whole}. "
            "Each fold was predicted by a model that was fitted to the others."
        )
    if weight := data.column_for("weight"):
        steps.append(f"The fit, its scores and their counts are weighted by `{weight}`.")
    if unused := [f"`{each.name}`" for each in data.columns if each.role == "unused"]:
        steps.append(f"Not used: {listing(unused)}.")
    return steps


def _contents(feature: NumberFeature | CategoryFeature | None) -> str:
    if feature is None:
        return ""
    gaps = f"; {counted(feature.missing, 'gap')}" if feature.missing else ""
    if isinstance(feature, NumberFeature):
        return f"{feature.min:.7g} to {feature.max:.7g}{gaps}".replace("-", "−")
    return f"{counted(len(feature.levels), 'level')}{gaps}"


def columns(data: Description) -> Table:
    features = {each.name: each for each in data.features}
    rows = [
        [each.name, _ROLES[each.role], _contents(features.get(each.name))]
        for each in data.columns[:MOST_COLUMNS]
    ]
    caption = captioned("Columns", "first", len(rows), len(data.columns))
    return Table(caption, ["Column", "Use", "Holds"], rows, is_prose=True)


def commands(account: Account) -> dict[str, str]:
    """By purpose. Only a chosen model is offered for use."""
    if not account.sweep.best:
        return {}
    model = shlex.quote(str(account.folder / "best/model.json"))
    threshold = rounding.threshold(account.cell.fit.threshold)
    return {
        "Score new rows, at a threshold of your choice": (
            f"logitflow predict {model} new.csv --threshold {threshold} -o scores.csv"
        ),
        "Score them in a database": f"logitflow export {model} --sql --table my_table",
    }
