"""Tests of nested models, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm

from logitflow.inference.nested import Candidate, nested_tests
from logitflow.reports.comparing import verdicts
from modelling import Study, arithmetic_table


@pytest.fixture
def compare(tmp_path):
    def compare(frame, *formulas, **keys):
        studies = {each: Study(tmp_path, frame, formula=each, **keys) for each in formulas}
        return nested_tests(
            [
                Candidate(str(name), ("y", "1"), study.recipe, study.rows, "auto")
                for name, study in studies.items()
            ]
        )

    return compare


def peer(frame, formula, label="y", **keys):
    return sm.GLM.from_formula(f"{label} ~ {formula}", frame, family=sm.families.Binomial(), **keys)


def test_nesting_is_judged_by_the_columns_and_not_by_their_names(compare):
    formulas = ["a", "log(a)", "poly(a, 2)", "spline(a, 2)", "spline(a, 3)", "spline(a, 4)"]
    found = compare(arithmetic_table(), *formulas, "g:h", "g * h", "g + h")
    assert {(each.versus, each.dataset, each.df) for each in found} == {
        ("a", "poly(a, 2)", 1),
        ("a", "spline(a, 2)", 1),
        ("a", "spline(a, 3)", 2),
        ("a", "spline(a, 4)", 3),
        ("spline(a, 2)", "spline(a, 4)", 2),  # both have a knot at the median
        ("g + h", "g:h", 2),
        ("g + h", "g * h", 2),
    }


def test_the_statistic_is_the_fall_in_deviance_with_counts_and_an_offset(compare):
    frame = arithmetic_table().assign(n=np.arange(240) % 2 + 1, known=np.arange(240) % 5 / 5)
    (test,) = compare(frame, None, ". + a:g", count="n", offset="known")
    small, large = (
        peer(frame, each, freq_weights=frame.n, offset=frame.known).fit().deviance
        for each in ("a + b + g + h", "a * g + b + h")
    )
    assert (test.df, test.statistic) == (2, pytest.approx(small - large, rel=1e-7))


def test_groups_get_a_robust_wald_test(compare):
    frame = arithmetic_table().assign(site=np.arange(240) // 4)
    (test,) = compare(frame, "a + a:g", "a", group="site")
    clusters = {"groups": frame.site, "use_correction": False}
    fit = peer(frame, "a + a:g").fit(cov_type="cluster", cov_kwds=clusters)
    statistic = fit.wald_test(np.eye(4)[2:], scalar=True).statistic * 59 / 60
    assert (test.method, test.statistic) == ("robust", pytest.approx(statistic, rel=1e-5))
    assert "Wald test with robust errors" in verdicts(None, [test])[0]


def test_separation_gets_firths_test(compare):
    frame = arithmetic_table()
    frame.loc[frame.g == "q", "y"] = 1
    (test,) = compare(frame, "a + g", "a")
    assert test.method == "firth"
    assert verdicts(None, [test])[0].startswith("`a + g` fits better than `a`, beyond chance: p <")


def test_different_rows_and_too_few_groups_get_a_reason_instead(compare):
    frame = arithmetic_table().assign(site=np.arange(240) % 7)
    frame.loc[3, "b"] = np.nan
    (gaps,) = compare(frame, "a", "a + b", missing="drop")
    (few,) = compare(frame, "a", "a + h", group="site")
    assert gaps.p_value is few.p_value is None
    assert "`a + b` against `a`. No test: they differ in their rows" in verdicts(None, [gaps])[0]
    assert "groups" in few.note


def test_trials_are_independent_and_do_not_move_the_knots(compare):
    frame = arithmetic_table().assign(n=lambda made: (made.a**2).astype(int) + 1)
    frame["y"] = np.random.default_rng(0).binomial(frame.n, 0.3)
    (test,) = compare(frame, "a", "spline(a, 2)", trials="n")
    knots = f"knots=[{frame.a.median()}], constraints='center'"
    small, large = (
        peer(frame, each, "y + I(n - y)").fit().deviance for each in ("a", f"cr(a, {knots})")
    )
    assert (test.method, test.statistic) == ("likelihood ratio", pytest.approx(small - large))
