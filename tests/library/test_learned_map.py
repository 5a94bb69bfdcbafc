"""The learned map, judged against the log odds that generated the data."""

import json
from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd
import pytest

from logitflow import InputError, load_model
from logitflow.core.lookup import Lookup
from logitflow.data.columns import Columns
from logitflow.data.observations import Observations
from logitflow.evaluation.folds import without
from logitflow.models.training import ModelSpec, train
from logitflow.runtime import running
from logitflow.solvers.fitting import Settings
from logitflow.terms import designs
from logitflow.terms.boxes import Boxes
from logitflow.terms.learned import Pair
from logitflow.terms.learning import sample
from logitflow.terms.recipe import Recipe
from modelling import Study, draw


def table(rows, seed=0):
    """A bend, a product, a sharp corner, a category and telling gaps."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 6)), columns=list("abcdef"))
    frame["kind"] = rng.choice(["x", "y", "z"], rows)
    gaps = rng.random(rows) < 0.1
    truth = np.sin(2 * frame.a) + frame.b * frame.c + (frame.kind == "x") + 1.5 * gaps - 1.5
    truth += 4 * ((frame.d > 0) & (frame.e > 0) & (frame.a > 0))
    return frame.assign(f=frame.f.mask(gaps), y=draw(rng, truth)), truth.to_numpy()


def loss(probability, truth):
    """The expected log loss."""
    chance = 1 / (1 + np.exp(-truth))
    return -np.mean(chance * np.log(probability) + (1 - chance) * np.log1p(-probability))


def spec_of(study, lam=1.0, solver="newton", **keys):
    return ModelSpec(
        study.data, Recipe.of(study.data, map="learned", **keys), lam, Settings(solver)
    )


def fitted(folder, frame, **keys):
    study = Study(folder, frame, **keys)
    return train(spec_of(study), study.rows)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study(tmp_path_factory.mktemp("learned"), table(3000)[0])


@pytest.fixture(scope="module")
def model(study):
    return train(spec_of(study), study.rows)


def test_it_closes_most_of_the_gap_between_a_line_and_the_truth(study, model):
    new, truth = table(5000, 1)
    best, linear = loss(1 / (1 + np.exp(-truth)), truth), study.model().predict_proba(new)
    assert loss(model.predict_proba(new), truth) - best < 0.3 * (loss(linear, truth) - best)
    terms = model.encoder.terms
    assert ["b", "c"] in [term.numeric for term in terms if isinstance(term, Pair)]
    assert {"a", "d", "e"} in [set(term.numeric) for term in terms if isinstance(term, Boxes)]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_signal_in_under_a_hundredth_of_the_rows_is_not_cut_off(tmp_path, sign):
    rng = np.random.default_rng(0)
    tries = np.r_[rng.integers(0, 2, 6000), np.arange(2, 52)]
    y = rng.random(len(tries)) < np.where(tries > 1, 0.9, 0.02)
    model = fitted(tmp_path, pd.DataFrame({"x": sign * tries, "y": y.astype(int)}))
    usual, extreme = model.predict_proba(pd.DataFrame({"x": [sign, sign * 30]}))
    assert usual < 0.03
    assert extreme > 0.7


def test_both_solvers_and_both_kinds_of_block_prove_the_same_optimum(study, model, monkeypatch):
    monkeypatch.setattr(designs, "MOST_WRITTEN_OUT", 0)
    encoded = designs.encode(model.encoder, study.rows.columns)
    assert isinstance(encoded.design.blocks[-1], Lookup)
    assert encoded.design.times(model.theta) == pytest.approx(model.log_odds(study.rows.columns))
    other = train(spec_of(study, solver="bfgs"), study.rows, encoded)
    assert other.status == model.status == "converged"
    assert other.saved.cost == pytest.approx(model.saved.cost, rel=1e-11)


def test_a_lookup_has_the_products_of_interpolated_columns():
    rng = np.random.default_rng(0)
    values, places, vector = rng.normal(size=(6, 3)), rng.uniform(0, 5, 40), rng.normal(size=40)
    X = np.column_stack([np.interp(places, range(6), column) for column in values.T])
    block = Lookup(values, places.astype(np.uint8), places % 1)
    assert block.matrix() == pytest.approx(X)
    assert block.transposed_times(vector) == pytest.approx(vector @ X)
    assert block.magnitudes(vector, 2) == pytest.approx(vector @ X**2)


def test_threads_and_the_order_of_rows_change_no_bit(study, model):
    with running(1):
        assert train(spec_of(study), study.rows).saved == model.saved
    assert spec_of(study).recipe.learn(study.rows[::-1]) == model.encoder


@pytest.mark.parametrize("negatives", [300, 400])
def test_either_class_may_be_the_positive_one(study, negatives):
    sides = [np.flatnonzero(study.rows.label == side) for side in (0, 1)]
    rows = study.rows[np.r_[sides[0][:negatives], sides[1][:400]]]
    one, other = (
        train(spec_of(study), each) for each in (rows, replace(rows, label=1 - rows.label))
    )
    assert one.log_odds(rows.columns) == pytest.approx(-other.log_odds(rows.columns), abs=1e-2)


def test_counts_are_repeats(study):
    rows, recipe = study.rows[:500], spec_of(study).recipe
    counts = np.random.default_rng(0).integers(0, 3, 500)
    repeated = recipe.learn(rows[np.repeat(np.arange(500), counts)])
    assert repeated.size > 1 and recipe.learn(replace(rows, count=counts)) == repeated


@pytest.mark.parametrize("most", [400, 40_000])
def test_held_out_rows_leave_no_trace(study, monkeypatch, most):
    monkeypatch.setattr(sample, "MOST_ROWS", most)
    rows, recipe, held = study.rows[:900], spec_of(study).recipe, np.arange(900) % 3 == 0
    columns = Columns(
        np.where(held[:, None], 1e9, rows.columns.numbers),
        np.where(held[:, None], 0, rows.columns.codes + 1),
        [["new", *rows.columns.levels[0]]],
    )
    spoilt = replace(rows, columns=columns, label=np.where(held, 1, rows.label))
    alone = recipe.learn(rows[~held])
    assert alone.size > 1 and recipe.learn(without(spoilt, held.astype(int))) == alone


def noise(rows, seed):
    rng = np.random.default_rng(seed)
    columns = Columns(rng.normal(size=(rows, 6)), np.empty((rows, 0), int), [])
    return Observations(np.arange(rows), (rng.random(rows) < 0.4).astype(int), columns)


def empty_maps(tables):
    return sum(Recipe(list("abcdef"), [], map="learned").learn(each).size == 1 for each in tables)


@pytest.mark.parametrize("rows", [30, 300])
def test_noise_gives_an_empty_map(rows):
    assert empty_maps(noise(rows, seed) for seed in range(20)) >= 18


def test_groups_and_uneven_weights_are_no_evidence():
    groups = np.repeat(np.arange(80), 10)
    copies = [noise(80, seed)[groups] for seed in range(10)]
    assert empty_maps(copies[:2]) == 0  # as independent rows, they would be
    assert empty_maps(replace(each, group=groups) for each in copies) >= 8
    weight = np.where(np.arange(400) < 40, 100.0, 1.0)
    assert empty_maps(replace(noise(400, seed), weight=weight) for seed in range(10)) >= 8


def test_an_empty_map_gives_the_base_rate(tmp_path):
    frame = pd.DataFrame({"a": np.arange(40) // 4, "y": [0, 0, 0, 1] * 10})
    assert fitted(tmp_path, frame).predict_proba(frame) == pytest.approx(0.25)


def test_thirty_separable_rows_give_a_finite_fit(tmp_path):
    frame = pd.DataFrame({"a": np.linspace(-1.1, 1.1, 30), "y": np.arange(30) // 15})
    model = fitted(tmp_path, frame, features=["a"])
    low, high = model.predict_proba({"a": [-1.0, 1.0]})
    assert model.status == "converged" and 0 < low < 0.1 and 0.9 < high < 1


def test_a_rare_class_with_outliers(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(4000, 5)), columns=list("abcde"))
    truth = 1.5 * frame.a.to_numpy() - 5.5
    spoilt = frame.assign(y=draw(rng, truth))
    spoilt.loc[:2, "a"] = [1e12, -1e12, 9999]
    best = loss(1 / (1 + np.exp(-truth)), truth)
    assert loss(fitted(tmp_path, spoilt).predict_proba(frame), truth) < 1.08 * best


def test_thousands_of_levels(tmp_path):
    rng = np.random.default_rng(0)
    shops, effects = rng.integers(2000, size=16_000), rng.normal(size=2000)
    frame = pd.DataFrame({"shop": [f"s{at}" for at in shops], "y": draw(rng, effects[shops])})
    model = fitted(tmp_path, frame, features=["shop"], group="false")
    assert model.status == "converged"
    assert 0.7 < model.encoder.terms[0].scale < 1.3  # the effects' standard deviation is 1


@pytest.mark.parametrize("seed", range(3))
def test_two_values_give_the_same_model_as_numbers_and_as_words(tmp_path, seed):
    def probabilities(low, high):
        frame = table(4000, seed)[0]
        frame["d"] = np.where(frame.d > 0, high, low)
        study = Study(tmp_path, frame)
        model = train(spec_of(study), study.rows)
        assert any(isinstance(term, Boxes) for term in model.encoder.terms)
        return model.predict_proba(frame)

    assert probabilities("no", "yes") == pytest.approx(probabilities(2, 7), abs=1e-6)


def test_beyond_the_training_range_nothing_changes(model):
    new = table(50, 2)[0]
    far, further = (model.score(new.assign(a=a, kind="new")).probability for a in (10, 1e100))
    assert far.tolist() == further.tolist() and far.between(0, 1, "neither").all()


def test_pairs_can_be_named_or_turned_off(study):
    def interactions(pairs):
        terms = spec_of(study, pairs=pairs).recipe.learn(study.rows).terms
        return [term.numeric for term in terms if isinstance(term, Pair | Boxes)]

    assert interactions(0) == [] and interactions([["B", "c"], ["c", "b"]]) == [["c", "b"]]
    with pytest.raises(InputError, match="`g` is not a feature"):
        interactions([["a", "g"]])
    with pytest.raises(InputError, match="λ above 0"):
        train(spec_of(study, lam=0), study.rows)


def test_model_json_keeps_every_bit_and_is_checked(study, model, tmp_path):
    model.save(path := tmp_path / "model.json")
    columns = study.rows.columns
    assert np.array_equal(load_model(path).log_odds(columns), model.log_odds(columns))
    for damage in (
        lambda term: term["axis"]["knots"].reverse(),
        lambda term: term["basis"][0].pop(),
    ):
        saved = msgspec.to_builtins(model.saved)
        damage(saved["encoder"]["terms"][0])
        path.write_text(json.dumps(saved))
        with pytest.raises(InputError, match="`a`"):
            load_model(path)
