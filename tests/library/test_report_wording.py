"""The report's sentences and tables, without a browser."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from msgspec.structs import replace as changed

from helpers import points
from logitflow.evaluation.held_out import Scored
from logitflow.evaluation.records import Confusion, Selection
from logitflow.evaluation.results import Cell, Sweep
from logitflow.evaluation.thresholds import cuts, round_thresholds
from logitflow.explaining.importance import Importance, Ranking
from logitflow.figures import forest, sheet
from logitflow.inference.records import EffectTable, Estimate, JointTest
from logitflow.reports import acting, advice, findings, fits, influence, odds, scorecard, text
from logitflow.reports.account import Account
from logitflow.reports.markup import prose
from modelling import Study, draw


def sweep_of(folder, frame, lam=1.0, **keys):
    study = Study(folder, frame, **keys)
    cell = Cell(study.assessment(lam), study.validation(lam), chosen=True)
    return Sweep("d", study.data, [cell], Selection(lam=lam, solver="newton", candidates=[]))


def account_of(sweep, found=()):
    return Account(sweep, Path("d"), lambda *_: None, [], found, None, None, [], [])


def signal(rows, slope, intercept, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": draw(rng, slope * x + intercept)})


def cuts_of(frame, log_odds, own):
    lines = Scored(frame.index, frame.index * 0, frame.y.to_numpy() > 0, log_odds.to_numpy(), None)
    return list(cuts("fold", lines, round_thresholds(frame.y.mean()), own))


def test_a_leak_is_told_once(tmp_path):
    sweep = sweep_of(tmp_path, points().assign(paid=lambda frame: frame.y))
    said = [*map(str, advice.needs_attention(sweep)), *advice.data_notes(sweep)]
    assert sum("`paid`" in each and "exclude" in each for each in said) == 1
    assert any("`paid` nearly gives" in each for each in sweep.data.notes)  # `init` prints these


def test_a_class_that_is_hardly_found_needs_attention_without_being_rare(tmp_path):
    frame = signal(600, 0.6, -1.1)
    assert frame.y.mean() > findings.RARE
    (found,) = advice.needs_attention(sweep_of(tmp_path, frame))
    assert "misses" in found.problem and "Lower the threshold" in found.remedy


def test_a_balanced_threshold_is_not_blamed_for_its_accuracy(tmp_path):
    sweep = sweep_of(tmp_path, signal(600, 0.6, -1.1))
    fit, folds = sweep.cells[0].fit, sweep.cells[0].validation
    scores = replace(folds.metrics, confusion=Confusion(100, 180, 60, 260))

    def problems(threshold):
        cell = Cell(changed(fit, threshold=threshold), changed(folds, metrics=scores), True)
        return [each.problem for each in advice.needs_attention(replace(sweep, cells=[cell]))]

    assert "no more often than always guessing" in problems(0.2)[0]
    assert problems(sweep.data.class_counts.positive / 600) == []


def test_misses_name_their_class_where_the_rare_one_is_the_negative(tmp_path):
    said = acting.at_own_threshold(account_of(sweep_of(tmp_path, signal(300, 1, 2.5))))
    assert "that are “y = 1”" in said and "fewer of the rare “y = 0”" in said


def test_a_backtick_in_a_name_survives_in_markdown(tmp_path):
    sweep = sweep_of(tmp_path, points().assign(**{"it`s paid": lambda frame: frame.y}))
    assert r"it\`s paid nearly gives" in text.summary_markdown([sweep], [], None, [])


def test_the_threshold_sentence_and_matrix_agree_with_the_table(tmp_path):
    frame = signal(300, 1, 0)
    account = account_of(sweep_of(tmp_path, frame), cuts_of(frame, frame.x + 1, 0.5))
    flagged = frame.y[frame.x >= -1]
    assert f"flags {len(flagged)} of the 300" in acting.at_own_threshold(account)
    assert acting.confusion(account, "cv").rows[0][1] == str(flagged.sum())
    assert acting.folds_have_own_thresholds(account)


def test_probabilities_that_lie_close_together_still_get_a_choice_of_thresholds(tmp_path):
    frame = signal(600, 0.15, -1.75)
    account = account_of(sweep_of(tmp_path, frame), cuts_of(frame, 0.15 * frame.x - 1.75, 0.5))
    flagged = [int(row[1].split()[0]) for row in acting.thresholds(account, "cv").rows]
    assert sum(60 < each < 540 for each in flagged) >= 3


def test_calibration_is_faulted_only_beyond_chance(tmp_path):
    weak = account_of(sweep_of(tmp_path, signal(600, 0.1, 0)))
    assert not 0.8 < weak.cell.reliabilities["cv"].calibration_slope < 1.25
    assert "too few to say" in acting.calibration(weak, "cv")
    shrunk = account_of(sweep_of(tmp_path, signal(600, 2, 0), lam=300.0))
    assert "too cautious" in acting.calibration(shrunk, "cv")


def test_a_fit_has_its_standard_errors_and_the_spread_of_its_folds(tmp_path):
    frame = signal(200, 1, 0)
    (cell,) = sweep_of(tmp_path, frame, lam=0.0, standardize=False).cells
    peer = sm.Logit(frame.y, sm.add_constant(frame.x)).fit(disp=False)
    table = fits.coefficients(cell, 10, with_gradient=False)
    assert table.headings[2] == "Standard error"
    assert [float(row[2]) for row in table.rows] == pytest.approx(list(peer.bse), rel=1e-4)
    spread = np.std([fold.log_loss for fold in cell.validation.folds], ddof=1)
    assert f"±\xa0{spread:.4f}" in fits.scores(cell).rows[1][2]


def test_sentences_name_the_kind_of_model_the_weights_and_the_rarer_class(tmp_path):
    sweep = sweep_of(tmp_path, signal(90, 1, 1).assign(w=[1, 2, 5] * 30), weight="w", degree=3)
    assert "with 3 terms" in findings.kind_of_model(sweep)
    assert "weighted by `w`" in findings.performance(sweep, "cv")
    assert "“y = 0”" in scorecard.side_by_side("", [sweep]).rows[0][4]


def test_a_sure_but_tiny_gain_is_not_put_beside_a_large_one():
    columns = [
        Importance(name, size, "up", size / 9, None) for name, size in (("a", 1), ("b", 0.01))
    ]
    table = influence.importances(Ranking(1.0, 5, columns), "yes", 5)
    assert [row[-1] for row in table.rows] == ["clearly", "a little"]


def test_one_set_of_test_rows_does_not_show_that_a_column_helps_a_little():
    columns = [Importance(name, size, "up", None, None) for name, size in (("a", 1), ("b", 0.01))]
    table = influence.importances(Ranking(1.0, 0, columns), "yes", 5)
    assert [row[-1] for row in table.rows] == ["it seems so", "unclear"]


def test_a_column_whose_gain_is_unclear_is_not_said_to_lead_nor_given_one_folds_direction():
    columns = [Importance("a", 0.2, "up", 0.2, None), Importance("b", 0.1, "down", 0.01, None)]
    ranking = Ranking(1.0, 5, columns)
    assert "`a`, but its gain is not clear" in influence.leading_columns(ranking, "yes")
    first, second = (row[0] for row in influence.importances(ranking, "yes", 5).rows)
    assert first == "a" and "less likely" in second


@pytest.mark.parametrize(("slope", "is_told"), [(0, True), (2, False)])
def test_folds_in_which_the_learned_map_is_empty_are_counted(tmp_path, slope, is_told):
    said = advice.needs_attention(sweep_of(tmp_path, signal(300, slope, 0), map="learned"))
    assert any("In 5 of 5 folds" in each.problem for each in said) == is_told


def test_a_learned_map_is_told_where_its_lambdas_go(tmp_path):
    study = Study(tmp_path, signal(300, 2, 0), map="learned")
    cells = [Cell(study.assessment(lam), study.validation(lam), lam == 4) for lam in (0.5, 4)]
    selection = Selection(lam=4, solver="newton", candidates=[], at_edge=True)
    (found,) = advice.needs_attention(Sweep("d", study.data, cells, selection))
    assert "this dataset `lambdas: [0.5, 4, 8]`" in found.remedy


def estimate(at, **keys):
    name = f"x{at}"
    return Estimate(
        term=name, column=name, per=1, estimate=0, low=-1, high=1, p_value=at / 99, **keys
    )


def test_a_selection_of_odds_ratios_has_the_leading_column_and_warns_of_chance(tmp_path):
    effects, data = (
        EffectTable(estimates=tuple(map(estimate, range(60)))),
        Study(tmp_path, points()).data,
    )
    names = [row[0].split()[0] for row in odds.odds_ratios(effects, data, 3, "x50").rows]
    assert names == ["x0", "x1", "x50"]
    assert "about 3 of all 60 would look clear by chance" in odds.row_notes(effects, 3, "x50")[0]
    assert odds.row_notes(effects, 60, "x50") == []


def test_the_forest_plot_keeps_its_rows_notes_or_else_lists_the_tests(tmp_path, monkeypatch):
    said = []
    monkeypatch.setattr(sheet.Sheet, "text", lambda _, x, y, words, **style: said.append(words))
    noted = EffectTable(estimates=(estimate(0), estimate(1, note="Holds at age 0.")))
    curved = EffectTable(tests=(JointTest(term="x", df=6, p_value=0.02),))
    for table in (noted, curved):
        forest.draw_forest(tmp_path / "f.png", "d", "yes", table)
    assert {"x1: Holds at age 0.", "x: 6 terms, joint p 0.020"} <= set(said)


@pytest.mark.parametrize("name", ["plain", "driver`s age", "`quoted`", "<b>"])
def test_a_name_is_code_whatever_it_holds(name):
    shown = name.replace("<", "&lt;").replace(">", "&gt;")
    assert prose(f"`{name}` or `b`.") == f"<code>{shown}</code> or <code>b</code>."
