from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_expit
from scipy.stats import sem

from logitflow.evaluation.comparison import Entry, compare_entries
from logitflow.evaluation.held_out import Scored
from logitflow.evaluation.records import Difference, Pairing
from logitflow.reports.comparing import verdicts


def two_models(seed, rows=60):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 3 == 0
    scores = (y + rng.normal(size=(2, rows))).round(1)  # with ties
    return [Scored(np.arange(rows), np.zeros(rows, int), y, z, z >= 0) for z in scores]


def entry(name, lines, label="y"):
    return Entry(name, "polynomial", (label, "1"), None, {"cv": lines, "test": Scored.none()})


def compare(first, second):
    found = compare_entries([[entry("a", first), entry("b", second)]]).differences
    return {each.metric: (each.difference, each.std_error) for each in found}


def repeated(lines, times):
    return lines[np.repeat(np.arange(len(times)), times)]


@given(st.integers(0, 1000))
def test_the_errors_are_those_of_the_paired_t_test_and_of_delong(seed):
    models = two_models(seed)
    found, y = compare(*models), models[0].positive
    for metric, measure in {
        "cv_log_loss": lambda z: -log_expit(np.where(y, z, -z)),
        "cv_brier": lambda z: (expit(z) - y) ** 2,
        "cv_accuracy": lambda z: 1.0 * ((z >= 0) == y),
    }.items():
        apart = np.subtract(*(measure(each.log_odds) for each in models))
        assert found[metric] == pytest.approx((apart.mean(), sem(apart)))
    wins = [np.sign(each.log_odds[y, None] - each.log_odds[~y]) / 2 for each in models]
    apart = wins[0] - wins[1]
    variance = (
        apart.mean(axis=1).var(ddof=1) / y.sum() + apart.mean(axis=0).var(ddof=1) / (~y).sum()
    )
    assert found["cv_auc"] == pytest.approx((apart.mean(), np.sqrt(variance)))


@given(st.integers(0, 1000))
def test_counts_are_repeats_and_copies_in_a_group_add_nothing(seed):
    models, counts = two_models(seed), np.random.default_rng(seed).integers(1, 5, 60)

    def same(first, second):
        np.testing.assert_allclose(
            list(compare(*first).values()), list(compare(*second).values()), atol=1e-12
        )

    same([replace(m, count=counts) for m in models], [repeated(m, counts) for m in models])
    grouped = [repeated(replace(each, group=np.arange(60)), counts) for each in models]
    same([replace(each, weight=counts * 7.0) for each in models], grouped)


def test_only_entries_with_the_same_lines_and_label_are_compared():
    first, second = two_models(0)
    entries = [
        entry("a", first),
        entry("other_folds", replace(second, fold=np.arange(60) % 2)),
        entry("other_label", second, "z"),
        entry("no_choice", Scored.none()),
        entry("b", second),
    ]
    found = compare_entries([entries])
    assert {(each.dataset, each.versus) for each in found.differences} == {("a", "b")}
    assert "`other_folds` and `a` were cross-validated on different" in verdicts(found)[1]


@pytest.mark.parametrize(
    ("learned", "error", "units", "words"),
    [
        (0.4, 0.01, 500, "are worth it: `curved` has 20% less"),
        (0.4, 0.04, 500, "are worth it"),
        (0.4, 0.04, 4, "no clear gain"),
        (0.4, None, 1, "no clear gain"),
        (0.499, 0.0001, 10**6, "barely worth it"),
        (0.6, 0.01, 500, "not worth it"),
    ],
)
def test_whether_the_curves_are_worth_it(learned, error, units, words):
    maps = {"curved": "learned", "plain": "polynomial"}
    for found in (
        Difference("curved", "plain", "cv_log_loss", learned - 0.5, error, learned, 0.5, units),
        Difference("plain", "curved", "cv_log_loss", 0.5 - learned, error, 0.5, learned, units),
    ):
        (verdict,) = verdicts(Pairing([found], [], maps))
        assert words in verdict
        assert f"`curved` is {learned:.4f} against 0.5000" in verdict
