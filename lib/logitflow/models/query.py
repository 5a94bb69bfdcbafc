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
    for term, first in zip(encoder.terms, encoder.firsts, strict=False):
        if term.width or term.categorical:
            parts += term.sql(saved.theta[first : first + term.width], vocabulary)
    if saved.offset:
        parts.append(sql.Part("offset", sql.number(saved.offset)))
    return parts


def select(saved: SavedModel, table: str, added: str) -> str:
    """Every column of `table`, and the probability as the column `added`."""
    if not (table.strip() and added.strip()):
        raise InputError("the name of the table or of the new column is empty. Give one.")
    encoder = saved.encoder
    unscored = [sql.exceeds(name, limits.MAGNITUDE) for name in encoder.numeric]
    if saved.offset:
        unscored.append(sql.is_gap(saved.offset))
        unscored.append(sql.exceeds(saved.offset, limits.MAGNITUDE))
    unscored += [condition for term in encoder.terms for condition in term.sql_unscored()]
    # Unlike 1 / (1 + exp(-z)), which it equals, this cannot overflow, an error in PostgreSQL.
    logistic = f"0.5e0 + 0.5e0 * tanh(0.5e0 * (\n{sql.indented(sql.total(_log_odds(saved)))}\n))"
    probability = sql.case(((each, "NULL") for each in dict.fromkeys(unscored)), logistic)
    about = [
        f"The probability that {saved.label.column} is {saved.label.positive}, "
        "or NULL for a row that cannot be scored.",
        "The sum is the log odds z, and 0.5 + 0.5 tanh(z / 2) is 1 / (1 + exp(-z)).",
    ]
    if unscored:
        about.append(f"`x <= {limits.MAGNITUDE:g}` asks whether x is a number, rather than a gap.")
    lines = [
        f"{sql.ALIAS}.*,",
        *map(sql.comment, about),
        f"{probability} AS {sql.identifier(added)}",
    ]
    body = sql.indented("\n".join(lines))
    return sql.finished(f"SELECT\n{body}\nFROM {_table(table)} AS {sql.ALIAS}\n")
