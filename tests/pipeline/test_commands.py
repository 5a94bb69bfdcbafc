import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import logitflow
from helpers import command, customers, points
from projects import walk_through_commands

pytestmark = pytest.mark.xdist_group("commands")
TABLE = customers()


@pytest.fixture(scope="module")
def walk_through(tmp_path_factory):
    """The commands of docs/your-own-data.md, run on a spreadsheet's export."""
    folder = tmp_path_factory.mktemp("walk")
    export = "Customers, all regions\r\n\r\n" + TABLE.to_csv(index=False, sep=";", decimal=",")
    (folder / "customers.csv").write_bytes(export.encode("utf-8-sig"))
    TABLE.drop(columns="churned").to_excel(folder / "new_customers.xlsx", index=False)
    script = walk_through_commands(without=("pip ", "sqlite3 ", "git "))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / "churn"


@pytest.fixture
def model(walk_through):
    return walk_through / "results/customers/best/model.json"


@pytest.fixture
def linear_model(walk_through):
    return walk_through / "results/customers_linear/best/model.json"


def predict(model, tmp_path, frame, *arguments):
    frame.to_csv(tmp_path / "new.csv", index=False)
    return command("logitflow", "predict", model, tmp_path / "new.csv", *arguments)


def test_the_walk_through(walk_through, model):
    text = (walk_through / "config.yaml").read_text("utf-8")
    config = yaml.safe_load(text)
    dataset = config["datasets"]["customers"]
    assert (dataset["id"], dataset["map"], dataset["missing"]) == ("invoice", "learned", "impute")
    linear = config["datasets"]["customers_linear"]
    assert linear == {"like": "customers", "map": "polynomial", "standardize": True, "degree": 1}
    # The labels were drawn from a straight line.
    assert "Use `customers_linear`" in (walk_through / "results/summary.md").read_text("utf-8")
    assert 1 in config["lambdas"]
    assert "- joined # holds dates" in text
    scores = pd.read_csv(walk_through / "scores.csv")
    lam = json.loads(model.read_bytes())["lambda"]
    fitted = pd.read_csv(walk_through / f"results/customers/lambda_{lam:g}/newton/predictions.csv")
    pd.testing.assert_frame_equal(
        scores[["row", "invoice", "probability"]], fitted[["row", "invoice", "probability"]]
    )


def test_the_classifier_saves_the_pipelines_model(walk_through, tmp_path):
    entries = {"customers": {}, "customers_linear": {"map": "polynomial", "standardize": True}}
    for name, keys in entries.items():
        classifier = logitflow.Classifier(id="invoice", exclude="joined", **keys)
        classifier.fit(TABLE.drop(columns="churned"), TABLE.churned).save(tmp_path / "model.json")
        theirs = walk_through / f"results/{name}/lambda_1/newton/model.json"
        assert (tmp_path / "model.json").read_text("utf-8") == theirs.read_text("utf-8")


def test_init_overwrites_nothing(walk_through):
    before = (walk_through / "config.yaml").read_bytes()
    done = command(
        "logitflow",
        "init",
        walk_through.parent / "customers.csv",
        "--label",
        "churned",
        "--dir",
        walk_through,
    )
    assert (done.returncode, "overwrites nothing" in done.stderr) == (1, True)
    assert (walk_through / "config.yaml").read_bytes() == before


def test_init_writes_nothing_for_a_bad_label_and_states_a_guess(tmp_path):
    points().assign(y=["cat", "dog", "dog"] * 20).to_csv(tmp_path / "my {pets}.csv", index=False)
    arguments = [
        "logitflow",
        "init",
        tmp_path / "my {pets}.csv",
        "--dir",
        tmp_path / "p",
        "--label",
    ]
    assert "no column `z`" in command(*arguments, "z").stderr
    assert not (tmp_path / "p").exists()
    assert "`cat`, the rarer label" in command(*arguments, "Y").stdout
    assert (
        yaml.safe_load((tmp_path / "p/config.yaml").read_bytes())["datasets"]["my_pets"]["positive"]
        == "cat"
    )


def test_each_row_gets_an_answer_or_the_reason(model, tmp_path):
    new = pd.DataFrame(
        {"PLAN": [" Pro", "gold", "pro", "pro"], "spend": [1.5, 1.5, None, 1.5], "Age": 30}
    )
    done = predict(model, tmp_path, new)
    scores = pd.read_csv(io.StringIO(done.stdout))
    assert scores.probability.isna().tolist() == [False] * 4
    assert scores.probability[0] == scores.probability[3]
    assert "`gold`, unseen" in scores.note[1]
    assert "spend is empty" in scores.note[2]
    assert "2 rows got a probability with a caveat" in done.stderr
    with pytest.warns(UserWarning, match="gold"):
        np.testing.assert_allclose(
            logitflow.load_model(model).predict_proba(new), scores.probability
        )


def test_a_gap_without_a_fill_is_not_scored(linear_model, tmp_path):
    saved = json.loads(linear_model.read_bytes())
    saved["encoder"]["terms"][0]["columns"][1]["fill"] = None
    (tmp_path / "model.json").write_text(json.dumps(saved))
    unfilled = logitflow.load_model(tmp_path / "model.json")
    assert unfilled.score(TABLE).probability.isna().tolist() == TABLE.spend.isna().tolist()
    with pytest.raises(logitflow.InputError, match="spend is empty"):
        unfilled.predict(TABLE)
    assert "got no probability" in predict(tmp_path / "model.json", tmp_path, TABLE).stderr


def test_a_missing_column_is_an_error_and_writes_nothing(model, tmp_path):
    done = predict(model, tmp_path, TABLE.drop(columns="age"), "-o", tmp_path / "out.csv")
    assert (done.returncode, "no column `age`" in done.stderr, "Traceback" in done.stderr) == (
        1,
        True,
        False,
    )
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]


def test_predict_replaces_only_its_own_output(model, tmp_path):
    (tmp_path / "mine.csv").write_text("precious")
    names = ("new.csv", "mine.csv", "out.csv", "out.csv")
    assert [
        predict(model, tmp_path, TABLE, "-o", tmp_path / name).returncode for name in names
    ] == [1, 1, 0, 0]
    assert (tmp_path / "mine.csv").read_text() == "precious"


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format_version": 99}'])
def test_a_file_that_is_no_model(tmp_path, text):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(logitflow.InputError, match="not a model"):
        logitflow.load_model(tmp_path / "model.json")


def test_help_version_and_bad_arguments():
    assert "predict" in command("logitflow", "--help").stdout
    assert command("logitflow", "--version").stdout.split() == ["logitflow", logitflow.__version__]
    assert command("logitflow", "init").returncode == 2


def test_a_value_in_another_unit_gets_a_note(model):
    with pytest.warns(UserWarning, match="age is far outside the training range"):
        logitflow.load_model(model).predict_proba({"age": [4000], "spend": [3000], "plan": ["pro"]})


def test_init_can_be_told_which_columns_are_categories(tmp_path):
    points().assign(kids=["0", "1", "2", "K"] * 15).to_csv(tmp_path / "t.csv", index=False)
    arguments = ["logitflow", "init", tmp_path / "t.csv", "--label", "y", "--dir", tmp_path / "p"]
    assert "`--categorical`" in command(*arguments).stderr
    assert command(*arguments, "--categorical", "kids", "--exclude", "b").returncode == 0
    dataset = yaml.safe_load((tmp_path / "p/config.yaml").read_bytes())["datasets"]["t"]
    assert (dataset["categorical"], dataset["exclude"]) == (["kids"], ["b"])
