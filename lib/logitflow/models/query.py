"""A model as one SELECT."""

import re
from dataclasses import replace

from logitflow import limits
from logitflow.errors import InputError
from logitflow.models.saved import SavedModel
from logitflow.names import fold_case
from logitflow.terms import sql

_NAME = r'"(?:[^"]|"")+"|[^."]+'


def _table(name: str) -> str:
    """`schema.table` has two parts. One that has a dot of its own comes in double quotes."""
    if not re.fullmatch(rf"(?:{_NAME})(?:\.(?:{_NAME}))*", name):
        return sql.identifier(name)
    parts = re.findall(_NAME, name)
    return ".".join(part if part[0] == '"' else sql.identifier(part) for part in parts)


def taken_names(saved: SavedModel) -> set[str]:
    """Columns that a table of such rows is known to have."""
    known = [*saved.encoder.numeric, *saved.encoder.categorical, saved.label.column]
    known += filter(None, [saved.id, saved.offset, saved.trials, saved.count, saved.weight])
    return {fold_case(name) for name in known}


def _log_odds(saved: SavedModel) -> list[sql.Part]:
    encoder = saved.encoder
    vocabulary = {
        name: replace(words, odd_spellings=saved.spellings.get(name, ()))
        for name, words in encoder.vocabulary.items()
    }
    parts = [sql.Part("intercept", sql.double(sql.real(saved.theta[0])))]
    for term, span in encoder.placed:
        if term.width or term.categorical:
            parts += term.sql(saved.theta[span], vocabulary)
    if saved.offset:
        parts.append(sql.Part("offset", sql.number(saved.offset)))
    return parts


def _refusing_a_second(table: str, added: str) -> str:
    """Never true. Of two columns with one name, SQLite and DuckDB would silently read the old."""
    return f"EXISTS (SELECT {added} FROM {table} AS a, (SELECT 0 AS {added}) AS b LIMIT 0)"


def select(saved: SavedModel, table: str, added: str) -> str:
    """Every column of `table`, and the probability as the column `added`."""
    if not (table.strip() and added.strip()):
        raise InputError("the name of the table or of the new column is empty. Give one.")
    encoder, table, added = saved.encoder, _table(table), sql.identifier(added)
    unscored = [sql.exceeds(name, limits.MAGNITUDE) for name in encoder.numeric]
    if saved.offset:
        unscored.append(sql.is_gap(saved.offset))
        unscored.append(sql.exceeds(saved.offset, limits.MAGNITUDE))
    unscored += [condition for term in encoder.terms for condition in term.sql_unscored()]
    # Unlike 1 / (1 + exp(-z)), which it equals, this cannot overflow, an error in PostgreSQL.
    logistic = f"0.5e0 + 0.5e0 * tanh(0.5e0 * (\n{sql.indented(sql.total(_log_odds(saved)))}\n))"
    conditions = [_refusing_a_second(table, added), *dict.fromkeys(unscored)]
    probability = sql.case(((each, "NULL") for each in conditions), logistic)
    about = [
        f"The probability that {saved.label.column} is {saved.label.positive}, "
        "or NULL for a row that cannot be scored.",
        "The sum is the log odds z, and 0.5 + 0.5 tanh(z / 2) is 1 / (1 + exp(-z)).",
        "EXISTS fails as ambiguous if the table has this column already: export with --column.",
        "In PostgreSQL, `SET jit = off` first: compiling a long query is slower than running it.",
    ]
    if unscored:
        about.append(f"`x <= {limits.MAGNITUDE:g}` asks whether x is a number, rather than a gap.")
    lines = [
        f"{sql.ALIAS}.*,",
        *map(sql.comment, about),
        f"{probability} AS {added}",
    ]
    body = sql.indented("\n".join(lines))
    return sql.finished(f"SELECT\n{body}\nFROM {table} AS {sql.ALIAS}\n")
