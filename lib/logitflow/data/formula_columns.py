"""A formula and a table: which columns it reads, and whether their values suit it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from logitflow.data.observations import Observations
from logitflow.errors import InputError
from logitflow.formula.factors import AsCategory, Factor, FormulaTerm
from logitflow.names import counted
from logitflow.tables.table import Table

if TYPE_CHECKING:
    from logitflow.formula.parsing import Formula


@dataclass(frozen=True)
class Wanted:
    terms: list[FormulaTerm]
    columns: list[str]
    named: set[str]  # those of the columns that `.` did not bring in
    categories: set[str]  # those in `factor()`


@contextmanager
def _about_formula() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"`formula` {error}") from None


def read_formula(text: str) -> "Formula":
    from logitflow.formula.parsing import parse  # slow to load, and most runs do without it

    with _about_formula():
        return parse(text)


def wanted_by(text: str, table: Table, others: Sequence[str]) -> Wanted:
    """`others` are the columns that `.` stands for."""
    formula = read_formula(text)
    if formula.response and table.has(formula.response):  # also where the labels come separately
        response = table.find(formula.response, "`formula`")
        others = [name for name in others if name != response]
    spelling = {each.column: table.find(each.column, "`formula`") for each in formula.named}
    with _about_formula():
        terms = formula.terms(spelling.__getitem__, others)
    if not terms:
        raise InputError(f"`formula` leaves no column of {table.path} to predict from.")
    factors = dict.fromkeys(factor for term in terms for factor in term)
    categories = {each.column for each in factors if isinstance(each, AsCategory)}
    plain = {spelling[each.column] for each in formula.named if each == Factor(each.column)}
    for name in sorted(categories & plain & table.numeric):
        if Factor(name) in factors:
            raise InputError(
                f"`formula` has both `{name}` and `factor({name})`, but a column is either a "
                "number or a category. Write it one way."
            )
    columns = list(dict.fromkeys(each.column for each in factors))
    merged: dict[frozenset[Factor], FormulaTerm] = {}
    for term in terms:
        product = tuple(dict.fromkeys(Factor(*astuple(each)) for each in term))
        merged.setdefault(frozenset(product), product)
    terms = sorted(merged.values(), key=len)
    return Wanted(terms, columns, {*spelling.values()} & {*columns}, categories)


def fitted_terms(
    terms: Sequence[FormulaTerm], numeric: Sequence[str], categorical: Sequence[str], path: str
) -> list[FormulaTerm]:
    """Without those of the columns that `.` brought in, and that proved to be no features."""
    for factor in (factor for term in terms for factor in term):
        if factor.column in categorical and factor != Factor(factor.column):
            raise InputError(
                f"{path}: `formula` has `{factor.name}`, which needs numbers, but "
                f"`{factor.column}` is a category. Use the column as it is."
            )
    features = {*numeric, *categorical}
    return [term for term in terms if all(each.column in features for each in term)]


def require_defined(
    terms: Sequence[FormulaTerm], numeric: Sequence[str], rows: Observations, path: str
) -> None:
    for factor in dict.fromkeys(factor for term in terms for factor in term if factor.function):
        values = rows.columns.numbers[:, numeric.index(factor.column)]
        if (undefined := factor.undefined(values)).any():
            first, count = undefined.argmax(), len(set(rows.row[undefined].tolist()))
            has_root = factor.function == "log" and not (values < 0).any()
            other = f"sqrt({factor.column})" if has_root else f"spline({factor.column}, 3)"
            raise InputError(
                f"{path}, data row {rows.row[first]}: `{factor.column}` is {values[first]:g}, but "
                f"{factor.need} ({counted(count, 'such row')}). Correct the data, or use `{other}` "
                "in `formula`."
            )
