import pytest

from logitflow import InputError
from logitflow.names import lambda_name
from logitflow.pipeline import config
from logitflow.solvers.fitting import SOLVERS

DATASET = "datasets:\n  d:\n    path: t.csv\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, *arguments):
        (tmp_path / "config.yaml").write_text(text)
        return config.load_config(*arguments)

    return load


def test_spellings_of_lambda(load):
    lambdas = load("lambdas: [1, 1.0, 1e-3, 1.000000001, -0.0, 1e-6]\n" + DATASET).datasets["d"][
        "lambdas"
    ]
    assert list(map(lambda_name, lambdas)) == ["0", "1e-06", "0.001", "1", "1.000000001"]


def test_a_grid_has_round_values(load):
    lambdas = load("lambdas: {from: 1e-3, to: 1e3, count: 13}\n" + DATASET).datasets["d"]["lambdas"]
    assert lambdas[::2] == [0.001, 0.01, 0.1, 1, 10, 100, 1000]


def test_words_stay_words_and_datasets_override(load):
    text = (
        "folds: 3\nseed: 4\n"
        + DATASET
        + "    label: no\n    positive: 01\n    standardize: yes\n    folds: 0\n"
    )
    dataset = load(text).datasets["d"]
    assert [dataset[key] for key in ("label", "positive", "standardize", "folds", "seed")] == [
        "no",
        "01",
        True,
        0,
        4,
    ]


def test_overrides_replace_and_other_projects_do_not_mix(load, tmp_path):
    (tmp_path / "other.yaml").write_text("datasets: {e: {path: u.csv}}")
    assert list(load(DATASET, [tmp_path / "other.yaml"]).datasets) == ["e"]
    assert load(DATASET, [], {"lambdas": ["2", "1e-1"]}).datasets["d"]["lambdas"] == [0.1, 2]


def test_like_passes_on_what_is_not_set_here(load):
    text = """
lambdas: [5]
datasets:
  last: {like: middle, degree: 3, test_file: {path: new.csv}}
  middle: {like: first, label: z}
  elsewhere: {like: first, path: u.csv}
  first:
    {path: t.csv, url: "https://example.org/t.csv", sha256: SHA, label: y, degree: 2, lambdas: [2],
     test_fraction: 0.2, expect: [{metric: cost, max: 1}]}
"""
    found = load(text.replace("SHA", "a" * 64)).datasets
    last, first = found["last"], found["first"]
    assert (last["label"], last["degree"], last["lambdas"], last["expect"]) == ("z", 3, [2], [])
    assert (last["path"], last["url"], "test_fraction" in last) == ("t.csv", first["url"], False)
    assert found["middle"] == first | {"like": "first", "label": "z", "expect": []}
    assert found["elsewhere"].keys().isdisjoint(["url", "sha256"])


def test_like_keeps_one_maps_keys_from_another(load):
    text = """
lambdas: [5]
datasets:
  lasso: {path: t.csv, lambdas: [0, 2], l1_ratio: 1, degree: 2, standardize: true}
  curves: {like: lasso, map: learned, pairs: 0}
  fewer: {like: curves, lambdas: [3]}
  line: {like: fewer, map: polynomial}
"""
    found = load(text).datasets
    keys = ("map", "lambdas", "l1_ratio", "degree", "pairs", "standardize")
    assert [[found[name][key] for key in keys] for name in ("curves", "fewer", "line")] == [
        ["learned", [0.25, 0.5, 1, 2, 4], 0, 1, 0, True],
        ["learned", [3], 0, 1, 0, True],
        ["polynomial", [5], 0, 1, "auto", True],
    ]


def test_the_schema_offers_every_solver():
    assert list(SOLVERS) == config.SOLVERS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lambdas: [1, -1]\n" + DATASET, r"line 1: `lambdas\[2\]` must be a number, 0 or more"),
        ("lambdas: [.nan]\n" + DATASET, "`lambdas"),
        ("lambdas: [nan]\n" + DATASET, "`lambdas"),
        ("lambdas: []\n" + DATASET, "`lambdas`.*empty"),
        ("lambdas:\n" + DATASET, "`lambdas`.*empty"),
        ("lamdbas: [1]\n" + DATASET, "`lamdbas` is not a known key. Did you mean `lambdas`"),
        (DATASET + "    degre: 2\n", "line 4: `datasets.d.degre`.*`degree`"),
        (DATASET + "  d:\n    path: u.csv\n", "line 4: `datasets.d` is given twice"),
        (DATASET + "  D:\n    path: u.csv\n", "letter case"),
        ("datasets: {../up: {path: t.csv}}", "cannot name a folder"),
        ("datasets: {summary.csv: {path: t.csv}}", "cannot name a folder"),
        ("datasets: {d: {path: results/d/data.csv}}", "inside results/"),
        ("datasets: {d: {label: y}}", "needs `path`"),
        (DATASET + "  e:\n    like: dd\n", "line 5: `datasets.e.like` is `dd`.*mean `d`"),
        (DATASET + "    like: d\n", "line 4: `datasets.d.like` goes in a circle: d → d"),
        (DATASET + "    like: e\n  e:\n    like: d\n", "line 6: .*circle: d → e → d"),
        (DATASET + "  e: {like: [d]}\n", "line 4: .*another dataset's name"),
        ("folds: 1\n" + DATASET, "`folds`"),
        ("threshold: half\n" + DATASET, "or balanced"),
        (DATASET + "    url: https://example.org/t.csv\n", "`sha256`"),
        (DATASET + "    expect: [{lambda: 7, metric: cost, max: 1}]", "matches no cell"),
        (DATASET + "    expect: [{query: q, max: 1}]", "matches no cell"),
        (DATASET + "    expect: [{metric: train_acuracy, min: 1}]", "`train_accuracy`"),
        (DATASET + "    expect: [{metric: cost}]", "needs `min`"),
        ("lambdas: {from: 1, to: 9, count: 6000}\n" + DATASET, "12,000 cells"),
        ("datasets: [\n", "line 2"),
        ("", "must hold keys"),
    ],
)
def test_a_bad_config_names_the_key(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)
