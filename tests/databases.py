"""Exported SQL in real databases, and the cases that each of them must pass."""

import sqlite3
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from helpers import ROOT
from logitflow import Classifier, load_model
from logitflow.models.query import select
from modelling import draw

RELEASED = ROOT / "tests/released/0.1.0"
TYPES = {"f": "DOUBLE PRECISION", "i": "INTEGER", "b": "BOOLEAN"}
LEVELS = [
    "O'Brien",
    'say "hi"',
    "back\\",
    "-- no",
    "/* a",
    "'); DROP TABLE data; --",
    "5% $1 :x",
]
ODDLY_SPACED = ["two\nlines", "New  York", "no\u00a0break", "tab\t", "Élan", "Straße"]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    """Around a connection that takes parameters with `mark`."""

    def __init__(self, connection, mark="?"):
        self.connection, self.mark = connection, mark
        self.is_sqlite = isinstance(connection, sqlite3.Connection)

    def store(self, frame, types=None, table="data"):
        kinds = {name: TYPES.get(frame[name].dtype.kind, "TEXT") for name in frame} | (types or {})
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in kinds.items())
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        self.connection.execute(f"CREATE TABLE {quoted(table)} ({columns})")
        rows = frame.astype(object).where(frame.notna(), None).to_numpy()
        marks = ", ".join([f"({', '.join([self.mark] * frame.shape[1])})"] * len(rows))
        self.connection.execute(f"INSERT INTO {quoted(table)} VALUES {marks}", list(rows.ravel()))

    def query(self, text):
        cursor = self.connection.execute(text)
        return pd.DataFrame(cursor.fetchall(), columns=[each[0] for each in cursor.description])

    def probabilities(self, model):
        return self.query(select(model.saved, "data", "probability")).probability.astype(float)

    def check(self, model, new, types=None):
        """The query must give what `predict` gives, and returns it."""
        self.store(new, types)
        found = self.query(select(model.saved, "data", "probability"))
        assert list(found) == [*new, "probability"]
        expected = model.score(new).probability.to_numpy()
        np.testing.assert_allclose(found.probability.astype(float), expected, rtol=0, atol=1e-9)
        return expected


def fitted(X, y, **keys):
    roles = {"features": [name for name in X if name != keys.get("offset")], "group": False}
    with warnings.catch_warnings(action="ignore"):
        return Classifier(**({} if "formula" in keys else roles) | keys).fit(X, y).model_


def shop(seed=0, size=3000):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, size),
            "spend": rng.lognormal(size=size).round(2) + 0.25,
            "x": rng.normal(size=size).round(3),
            "plan": rng.choice(["basic", "Plus", "pro max", None], size),
            "town": rng.choice(["a", "b", "c"], size),
            "exposure": rng.normal(size=size).round(2),
        }
    )
    corner = (X.age > 50) & (X.x > 0.3) & (X.plan != "basic")
    odds = np.sin(2 * X.x) + np.log(X.spend) * (X.town == "a") * 2 + 6 * corner - 1
    X.loc[rng.random(size) < 0.1, "spend"] = np.nan
    return X, draw(rng, odds + X.exposure + 5 * (X.spend.isna() & (X.x < 0) & (X.age < 40)))


def untidy_rows():
    new = shop(1, 150)[0]
    new.loc[:5, "plan"] = [" PLUS ", "Pro Max", "gold", "", "  ", None]
    new.loc[4:8, "town"] = ["z", None, "A", " b", "c "]
    new.loc[10:14, "x"] = [np.nan, 1e6, -1e6, 0.0, 1e-30]
    new.loc[15:18, "spend"] = [0.0, -3.0, 1e12, np.nan]
    new.loc[19, "exposure"] = np.nan
    new.loc[20, "age"] = 2_000_000_000  # an integer's square would overflow
    return new


MODELS = {
    "learned": {"offset": "exposure"},
    "learned with named pairs": {"pairs": [["plan", "town"], ["age", "x"], ["spend", "plan"]]},
    "curves": {"pairs": 0},
    "cubic": {"map": "polynomial", "degree": 3},
    "raw": {"map": "polynomial", "degree": 2, "standardize": False, "missing": "drop"},
    "lasso": {"map": "polynomial", "degree": 2, "l1_ratio": 1, "lam": 30, "offset": "exposure"},
    "formula": {"formula": "spline(x, 4) + log(spend) * town + poly(age, 2) + plan * town"},
    "formula of products": {
        "formula": "sqrt(spend):age + spline(log(age), 3):plan:town + spline(x, 2):poly(age, 2)",
        "standardize": False,
        "missing": "drop",
    },
}


@cache
def shop_model(name):
    return fitted(*shop(), **MODELS[name])


class Cases:
    """A subclass's module provides the fixture `database`."""

    @pytest.mark.parametrize("name", MODELS)
    def test_each_kind_of_model(self, database, name):
        expected = database.check(shop_model(name), untidy_rows())
        assert np.nanstd(expected) > 0.1 and np.isnan(expected).sum() < 30

    def test_rows_on_a_knot_or_a_cut(self, database):
        model = shop_model("learned with named pairs")
        axes = [axis for term in model.encoder.terms for axis in term.axes if axis.column == "x"]
        edges = np.unique(np.concatenate([[*axis.knots, *axis.cuts] for axis in axes]))
        database.check(model, shop(2, len(edges))[0].assign(x=edges))

    @pytest.mark.parametrize("name", ["filled", "raw", "squares", "words"])
    def test_a_model_of_format_1_gives_the_scores_that_it_gave(self, database, name):
        database.store(pd.read_csv(RELEASED / "new.csv"))
        found = database.probabilities(load_model(RELEASED / f"{name}.json"))
        expected = pd.read_csv(RELEASED / f"{name}.scores.csv").probability
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)

    @pytest.mark.parametrize("name", ["curves", "raw", "formula"])
    def test_numbers_of_any_type(self, database, name):
        types = {"age": "SMALLINT", "spend": "NUMERIC(12, 2)", "x": "DECIMAL(9, 3)"}
        database.check(shop_model(name), shop(3, 100)[0], types)

    @pytest.mark.parametrize("name", ["learned", "cubic", "raw", "formula"])
    def test_not_a_number_is_a_gap(self, database, name):
        new = shop(4, 20)[0].assign(x=np.nan, spend=np.nan)
        expected = database.check(shop_model(name), new)
        gap = "''" if database.is_sqlite else "'NaN'"  # as its `.import` leaves an empty cell
        database.connection.execute(f"UPDATE data SET x = {gap}, spend = {gap}")
        np.testing.assert_allclose(database.probabilities(shop_model(name)), expected, atol=1e-9)

    @pytest.mark.parametrize("name", ["curves", "cubic", "formula"])
    def test_a_number_too_large_gives_null_and_no_error(self, database, name):
        database.store(shop(5, 4)[0].assign(x=[np.inf, -np.inf, 1e300, 1e40]))
        assert database.probabilities(shop_model(name)).isna().tolist() == [True] * 3 + [False]

    @pytest.mark.parametrize("keys", [{}, {"map": "polynomial"}], ids=["learned", "linear"])
    def test_names_and_levels_stay_text(self, database, keys):
        rng, levels = np.random.default_rng(0), LEVELS + ODDLY_SPACED
        codes, x = rng.integers(0, len(levels), 600), rng.normal(size=600)
        X = pd.DataFrame({"a\"b'; -- \\": np.array(levels)[codes], "*/ select": x})
        model = fitted(X, draw(rng, 4 * (codes % 2) - 2 + x), **keys)
        new = pd.DataFrame(dict(zip(X, [[*levels, "ÉLAN", "élan", "STRASSE"], 0.0], strict=True)))
        assert np.ptp(database.check(model, new)) > 0.5
        assert model.score(new).note.isna().all()

    def test_levels_that_differ_in_case(self, database):
        rng = np.random.default_rng(0)
        X = pd.DataFrame({"gene": rng.choice(["AA", "Aa", "aa"], 300)})
        model = fitted(X, draw(rng, X.gene.map({"AA": 2, "Aa": 0, "aa": -2})), map="polynomial")
        new = pd.DataFrame({"gene": ["AA", " Aa", "aa", "aA"]})
        assert len(set(database.check(model, new))) == 4

    @pytest.mark.parametrize("kind", ["INTEGER", "DOUBLE PRECISION", "NUMERIC(6, 2)", "TEXT"])
    def test_categories_stored_as_numbers_or_booleans(self, database, kind):
        rng = np.random.default_rng(0)
        X = pd.DataFrame({"ward": rng.choice([-1, 0, 10], 200), "vip": rng.random(200) < 0.5})
        y = draw(rng, X.ward / 4 - 2 * X.vip)
        model = fitted(X, y, map="polynomial", categorical=["ward", "vip"])
        new = pd.DataFrame({"ward": [-1, 0, 10, 100, 0], "vip": [True] * 4 + [False]})
        assert len(set(database.check(model, new, {"ward": kind}))) == 5

    @pytest.mark.parametrize("keys", [{}, {"map": "polynomial"}], ids=["learned", "linear"])
    @pytest.mark.parametrize("words", [["yes", "no", "NA"], ["Y", "N", "NULL"]])
    def test_a_word_for_a_gap_that_was_loaded_as_null(self, database, words, keys):
        """As R writes a table. The numbers need that word to be NULL, and it holds for them all."""
        rng = np.random.default_rng(0)
        codes = rng.integers(0, 3, (300, 2))
        X = pd.DataFrame({"vip": np.array(words)[codes[:, 0]]})
        X["plan"] = np.array(["basic", "pro", words[2]])[codes[:, 1]]
        model = fitted(X, draw(rng, 1.5 * codes.sum(axis=1) - 3), **keys)
        answers = words[:2] if database.is_sqlite else [True, False]
        new = pd.DataFrame({"vip": [*answers, None], "plan": ["pro", None, "basic"]})
        database.store(new, {"vip": "BOOLEAN"})
        expected = model.predict_proba({"vip": words, "plan": ["pro", words[2], "basic"]})
        np.testing.assert_allclose(database.probabilities(model), expected, rtol=0, atol=1e-9)

    @pytest.mark.parametrize("keys", [{}, {"map": "polynomial"}], ids=["learned", "linear"])
    @pytest.mark.parametrize("plans", [["basic", "pro"], ["Aa", "AA"]], ids=["any case", "cased"])
    @pytest.mark.parametrize("gaps", [[""], ["NA"], ["NULL"], ["", "NA"]], ids=str)
    def test_a_gap_that_is_written_otherwise_than_in_training(self, database, gaps, plans, keys):
        rng, levels = np.random.default_rng(0), np.array(plans + gaps)
        codes = rng.integers(0, len(levels), 600)
        model = fitted(pd.DataFrame({"plan": levels[codes]}), draw(rng, 1.5 * codes - 2), **keys)
        found = database.check(model, pd.DataFrame({"plan": [None, "", "NA", "NULL"]}))
        meant = [each if each in gaps else gaps[0] for each in ("", "", "NA", "NULL")]
        np.testing.assert_array_equal(found, model.predict_proba({"plan": meant}))
        assert len(set(found)) == len(gaps)

    @pytest.mark.parametrize("kind", ["DOUBLE PRECISION", "NUMERIC(8, 2)"])
    def test_levels_that_lose_their_zeros_in_a_numeric_column(self, database, kind):
        rng, levels = np.random.default_rng(0), ["0.50", "1.25", "02134", "7", "007"]
        codes = rng.integers(0, 5, 300)
        X = pd.DataFrame({"code": np.array(levels)[codes]})
        model = fitted(X, draw(rng, codes - 2), map="polynomial", categorical=["code"])
        database.store(pd.DataFrame({"code": [0.5, 1.25, 2134, 7]}), {"code": kind})
        expected = model.predict_proba({"code": levels[:4]})
        np.testing.assert_allclose(database.probabilities(model), expected, rtol=0, atol=1e-9)

    def test_an_older_probability_is_not_read_for_the_new_one(self, database):
        database.store(shop(1, 5)[0].assign(probability=0.5))
        with pytest.raises(Exception, match=r"(?i)ambiguous.*probability|probability.*ambiguous"):
            database.probabilities(shop_model("raw"))

    @pytest.mark.slow
    def test_more_terms_and_levels_than_an_expression_may_be_deep(self, database):
        rng = np.random.default_rng(0)
        X = pd.DataFrame(rng.normal(size=(2400, 3)), columns=["a", "b", "c"])
        X["shop"] = [f"s{at % 1200}" for at in range(len(X))]
        database.check(many_terms(X, draw(rng, X.a)), X[:10])


def many_terms(X, y):
    """2,299 powers, more than SQLite may have columns. Their θ need be no optimum."""
    model = fitted(X, y, map="polynomial", categorical=["shop"])
    powers, *others = model.encoder.terms
    wide = [replace(each, scale=4.0) for each in powers.columns]
    encoder = replace(model.encoder, terms=[replace(powers, columns=wide, degree=22), *others])
    theta = np.random.default_rng(0).normal(size=encoder.size).tolist()
    saved = replace(model.saved, encoder=encoder, terms=encoder.names, theta=theta, means=None)
    return type(model)(saved)
