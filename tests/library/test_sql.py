"""`logitflow export --sql`, in SQLite and DuckDB."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from databases import Cases, Database, fitted, shop, shop_model
from logitflow.commands.main import main
from logitflow.terms import sql
from logitflow.terms.boxes import Boxes


@pytest.fixture(scope="module", params=[sqlite3, duckdb], ids=["SQLite", "DuckDB"])
def database(request):
    with closing(request.param.connect(":memory:")) as connection:
        yield Database(connection)


class TestInEachDatabase(Cases):
    pass


def test_the_cases_hold_every_kind_of_learned_term():
    terms = shop_model("learned").encoder.terms
    boxes = [box for term in terms if isinstance(term, Boxes) for box in term.boxes]
    kinds = {type(each).__name__ for each in terms + [c for box in boxes for c in box.conditions]}
    assert kinds == {"Curve", "LevelEffects", "Pair", "Boxes", "Above", "Empty", "Among"}


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")), st.floats(-1e150, 1e150))
def test_any_text_or_number_reads_back(database, words, number):
    lines = f"{sql.comment(words)}\nSELECT {sql.text(words)}, {sql.double(sql.real(number))}"
    found = database.connection.execute(sql.finished(sql.indented(lines))).fetchone()
    assert found == (words, pytest.approx(number, rel=1e-15, abs=1e-300))


def test_a_long_sum_is_not_too_deep(database):
    total = sql.total([sql.Part(f"term {at}", sql.real(at)) for at in range(3000)])
    assert database.connection.execute(f"SELECT\n{total}").fetchone() == (3000 * 2999 / 2,)


@pytest.fixture
def export(tmp_path, capfd):
    def run(model, *arguments):
        model.save(tmp_path / "model.json")
        code = main(["export", str(tmp_path / "model.json"), "--sql", *arguments])
        return code, *capfd.readouterr()

    return run


@pytest.mark.parametrize(
    ("given", "stored"),
    [("new rows", "new rows"), ("main.rows", "rows"), ('"a.b"', "a.b"), ('x"; --\n', 'x"; --\n')],
)
def test_the_table_may_have_any_name(database, export, given, stored):
    new, model = shop(1, 5)[0], shop_model("cubic")
    database.store(new, table=stored)
    code, query, errors = export(model, "--table", given)
    assert (code, errors) == (0, "")
    found = database.query(f"SELECT probability FROM ({query}) AS scored").probability
    np.testing.assert_allclose(found, model.predict_proba(new), atol=1e-9)


def test_a_table_that_has_a_probability_keeps_it(database, export):
    X, y = shop(size=200)
    X = pd.DataFrame({"Probability": X.x})
    model = fitted(X, y, map="polynomial")
    database.store(X[:5])
    _, query, errors = export(model)
    assert list(database.query(query)) == ["Probability", "probability_"]
    assert "`probability_`" in errors
    found = database.query(export(model, "--column", "risk")[1])
    np.testing.assert_allclose(found.risk, model.predict_proba(X[:5]), atol=1e-9)


def test_a_missing_column_is_an_error(database, export):
    database.store(shop(1, 5)[0].drop(columns="town"))
    with pytest.raises((sqlite3.Error, duckdb.Error), match="town"):
        database.query(export(shop_model("cubic"))[1])


def test_yes_and_no_may_have_become_booleans():
    """As when DuckDB reads a CSV."""
    database = Database(duckdb.connect())
    X, y = shop(size=200)
    model = fitted(pd.DataFrame({"old": np.where(X.age > 50, "Yes", "No")}), y, map="polynomial")
    database.store(pd.DataFrame({"old": [True, False]}))
    expected = model.predict_proba({"old": ["Yes", "No"]})
    np.testing.assert_allclose(database.probabilities(model), expected, atol=1e-9)


def test_what_cannot_be_exported_gets_a_message(export):
    assert export(shop_model("cubic"), "--table", " ")[:2] == (1, "")
