"""New rows, through the library and through `logitflow predict`."""

import os
import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import logit

from helpers import command
from logitflow import InputError
from logitflow.commands.predict import predict
from logitflow.data.dataset import load_dataset
from logitflow.data.spec import DataSpec
from logitflow.models.training import ModelSpec, train
from logitflow.solvers.fitting import Settings
from logitflow.tables.source import ReadOptions
from logitflow.terms.recipe import Recipe
from modelling import Study, draw


def loans(seed=0, size=200):
    rng = np.random.default_rng(seed)
    share, town = rng.integers(5, 60, size), rng.choice(["a", "b", "c"], size, p=[0.1, 0.3, 0.6])
    table = {"ref": [f"L{n}" for n in range(size)], "share": share, "town": town}
    return pd.DataFrame(table).assign(
        amount=rng.integers(1000, 9000, size), y=draw(rng, share / 15 - 2 + (town == "c"))
    )


@pytest.fixture
def model(tmp_path):
    return Study(tmp_path, loans(), id="ref").model()


def scored_file(model, folder, text):
    model.save(folder / "model.json")
    (folder / "new.csv").write_text(text, "utf-8")
    predict(folder / "model.json", folder / "new.csv", folder / "out.csv", {})
    return pd.read_csv(folder / "out.csv")


@pytest.mark.parametrize(("trained", "new"), [("", "NA"), ("NA", ""), ("NULL", "na")])
def test_a_gap_in_a_category_is_known_however_a_test_file_writes_it(tmp_path, trained, new):
    def with_gaps(table, gap):
        return table.assign(town=table.town.where(table.index % 4 > 0, gap))

    def assessed(gap):
        with_gaps(loans(1, 30), gap).to_csv(tmp_path / "test.csv", index=False)
        keys = {"exclude": ["ref"], "test_file": str(tmp_path / "test.csv")}
        return Study(tmp_path, with_gaps(loans(), trained), **keys).assessment()

    found = assessed(new)
    assert (found.test, found.test_note) == (assessed(trained).test, None)


@pytest.mark.parametrize(
    ("level", "note"), [("NA", "taken as `NA`"), ("Na", "unseen"), ("Null", "unseen")]
)
def test_an_empty_cell_is_never_taken_for_a_word_in_silence(tmp_path, level, note):
    table = loans()
    table.loc[::3, "town"] = level
    scores = (
        Study(tmp_path, table, exclude=["ref"]).model().score(table[:2].assign(town=["", level]))
    )
    assert note in scores.note[0] and "town" not in str(scores.note[1])


def test_an_unseen_level_has_the_average_effect_in_new_and_test_rows(tmp_path):
    table = loans()
    test = loans(1, 30).assign(town="elsewhere")
    test.to_csv(tmp_path / "test.csv", index=False)
    study = Study(tmp_path, table, exclude=["ref"], test_file=str(tmp_path / "test.csv"))
    model, found = study.model(), study.assessment()
    average = sum(
        share * logit(model.predict_proba(test.assign(town=town)))
        for town, share in table.town.value_counts(normalize=True).items()
    )
    with pytest.warns(UserWarning, match="`elsewhere`, unseen in training"):
        probability = model.predict_proba(test)
    np.testing.assert_allclose(logit(probability), average)
    assert found.test.brier == pytest.approx(np.mean((probability - test.y) ** 2))
    assert "average effect" in found.test_note


def test_a_query_with_a_mistyped_level_is_refused(tmp_path):
    with pytest.raises(InputError, match="query `q`: town is `d`"):
        Study(tmp_path, loans(), id="ref").assessment(
            1, {"q": {"share": 9, "amount": 1, "town": "d"}}
        )


def test_a_query_that_cannot_be_scored_is_refused(tmp_path):
    with pytest.raises(InputError, match="query `q`: share is empty: not scored"):
        Study(tmp_path, loans(), missing="drop", id="ref").assessment(
            1, {"q": {"share": "", "amount": 1, "town": "a"}}
        )


def test_a_number_written_otherwise_than_in_training_is_refused(model, tmp_path):
    with pytest.raises(InputError, match=r"line 2, column `share`: `25%` is not written like"):
        scored_file(model, tmp_path, "share,amount,town\n25%,4500,a\n80%,7000,b\n")
    with pytest.raises(InputError, match="`25%`"):
        model.predict_proba({"share": ["25%"], "amount": [4500], "town": ["a"]})

    table = loans()
    study = Study(tmp_path, table.assign(share=table.share.astype(str) + "%"), id="ref")
    with pytest.raises(InputError, match="`25` is not written like"):
        scored_file(study.model(), tmp_path, "share,amount,town\n25,4500,a\n")
    expected = model.predict_proba({"share": [25], "amount": [4500], "town": ["a"]})[0]
    scores = scored_file(study.model(), tmp_path, "share,amount,town\n25%,4500,a\n")
    assert scores.probability[0] == pytest.approx(expected)
    queries = {str(each): {"share": each, "amount": 4500, "town": "a"} for each in (0.25, "25%")}
    assert list(study.assessment(1, queries).queries.values()) == pytest.approx([expected] * 2)


def test_a_sheet_that_shows_percentages(model, tmp_path):
    table = loans()
    with pd.ExcelWriter(sheet := tmp_path / "t.xlsx", engine="openpyxl") as book:
        table.assign(share=table.share / 100).to_excel(book, index=False)
        for cell in book.book.active["B"]:
            cell.number_format = "0.0%"
    expected = model.predict_proba(table)

    def scored(model):
        return next(model.score_table(model.open(sheet, ReadOptions()))).probability

    with pytest.raises(InputError, match=r"row 2, column `share`: .* is shown as a percentage"):
        scored(model)
    written = table.assign(share=table.share.astype(str) + "%")
    np.testing.assert_allclose(scored(Study(tmp_path, written, id="ref").model()), expected)

    data = load_dataset(DataSpec(str(sheet), label="y", id="ref"))
    recipe = Recipe.of(data.description, standardize=True)
    own = train(ModelSpec(data.description, recipe, 1.0, Settings()), data.train)
    stored = table.assign(share=table.share / 100)
    for found in (scored(own), own.predict_proba(written), own.predict_proba(stored)):
        np.testing.assert_allclose(found, expected)


def test_each_score_names_its_line_and_totals_are_not_scored(model, tmp_path, capsys):
    text = "Loans\n\nref,share,amount,town\nx,25,4500,a\n,,,\ny,30,2000,b\nTotal,55,6500,\n"
    scores = scored_file(model, tmp_path, text)
    assert list(scores) == ["row", "probability", "predicted", "class", "note", "ref", "line"]
    assert scores[["row", "line", "ref"]].to_numpy().tolist() == [[1, 4, "x"], [2, 6, "y"]]
    assert "line 7" in capsys.readouterr().err


def test_score_returns_the_kind_of_table_that_it_was_given(tmp_path):
    model = Study(tmp_path, loans(), id="ref", missing="drop").model()
    new = {"ref": ["x", "y"], "share": [None, 55.0], "amount": [1500, 2500], "town": ["a", "c"]}
    frame = model.score(pd.DataFrame(new, index=[7, 3]))
    assert frame.index.tolist() == [7, 3]
    assert frame.predicted.tolist() == [pd.NA, 1]
    assert frame.note[7] == "share is empty: not scored" and pd.isna(frame.note[3])
    pd.testing.assert_frame_equal(model.score(new), frame.reset_index(drop=True))
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    assert model.score(pl.DataFrame(new)).to_dicts() == rows
    written = scored_file(model, tmp_path, pd.DataFrame(new).to_csv(index=False))
    assert (tmp_path / "out.csv").read_text().splitlines()[
        1
    ] == "1,,,,share is empty: not scored,x,2"
    assert written.probability[1] == pytest.approx(frame.probability[3])


def test_no_rows_give_no_scores(model):
    assert model.score(loans()[:0]).shape == (0, 7)


def test_predict_starts_without_scipy_or_pandas(model, tmp_path):
    scored_file(model, tmp_path, "share,amount,town\n25,4500,a\n")
    arguments = ["logitflow", "predict", tmp_path / "model.json", tmp_path / "new.csv"]
    done = command(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, loaded & {"numpy", "scipy", "pandas"}) == (0, {"numpy"})


def test_an_id_cannot_steer_the_terminal(model, tmp_path, capsys, monkeypatch):
    scored_file(model, tmp_path, "ref,share,amount,town\nx\x1b[2Jy,25,4500,a\n")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    predict(tmp_path / "model.json", tmp_path / "new.csv", None, {})
    shown = capsys.readouterr().out
    assert "[2Jy" in shown and "\x1b" not in shown


def test_a_model_can_be_sent_to_another_process(model):
    expected = model.predict_proba(loans())
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(loans()), expected
    )
