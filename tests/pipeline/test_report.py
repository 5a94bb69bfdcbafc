import re
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import FontProperties, findfont, get_font

from helpers import Project, points
from logitflow.figures.sheet import _families
from modelling import draw

pytestmark = pytest.mark.xdist_group("report")
NAMES = {"a": "<b>bold</b>", "b": "$x^$", "y": "结果"}
QUESTIONS = [
    f"how_satisfied_were_you_with_the_{at}_part_of_your_visit_满意程度" for at in range(10)
]
DATASETS = ["exam", "数据+one", "rare", "split", "curved"]
ROOT_OF_TEN = "3.162277660168"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("report") / "我的 project")
    rng = np.random.default_rng(0)
    project.table("exam.csv", points())
    project.table("odd.csv", points().rename(columns=NAMES).assign(**{"=1+1": ["@a", "-b|c"] * 30}))
    answers = {name: rng.choice([f"bad{at}", "good"], 900) for at, name in enumerate(QUESTIONS)}
    x = rng.normal(size=900)
    project.table("rare.csv", pd.DataFrame(answers).assign(x=5000 * x, y=draw(rng, x - 3.3)))
    project.table("split.csv", pd.DataFrame({"x": [1, 2, 3, 4, 5, 6], "y": [0, 0, 0, 1, 1, 1]}))
    exam = {
        "path": "exam.csv",
        "lambdas": [0, float(ROOT_OF_TEN), 100],
        "choose": 0,
        "class_names": {"positive": "In", "negative": "Out"},
        "queries": {"pupil": {"a": 0.5, "b": -1}},
    }
    odd = {
        "path": "odd.csv",
        "label": "结果",
        "test_fraction": 0.2,
        "class_names": {"positive": "<script>alert(1)</script>"},
        "expect": [{"metric": "cost", "max": 0}],
    }
    references = {name: f"bad{at}" for at, name in enumerate(QUESTIONS)}
    datasets = {
        "exam": exam,
        "数据 one": odd,
        "rare": {"path": "rare.csv", "standardize": True, "reference": references},
        "split": {"path": "split.csv", "lambdas": [0]},
        "curved": {"path": "exam.csv", "degree": 6, "folds": 0},
    }
    project.configure(lambdas=[1], solvers=["newton"], datasets=datasets)
    project.output = project.run(passes=False)
    return project


@pytest.fixture(scope="module")
def browser():
    program = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not program:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def tab(run, browser):
    """One tab for all the tests, with scripts off."""
    page = browser.new_page(offline=True, java_script_enabled=False)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert all("report.html" in url for url in requests)


@pytest.fixture
def visit(run, tab):
    def visit(place):
        tab.goto(f"{(run.results / 'report.html').as_uri()}#{place}")
        return tab

    yield visit
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.emulate_media(media="screen")


def words(page, selector="main"):
    return " ".join(page.locator(selector).inner_text().split())


def answer(visit, place):
    return words(visit(place), f'[id="{place}"]')


def summary(run, dataset):
    return run.csv("summary.csv").query("dataset == @dataset")


def test_a_failed_run_opens_with_what_was_expected_and_found(run, visit):
    failure = visit("").locator(".failure:visible").first
    box, text = failure.bounding_box(), " ".join(failure.inner_text().split())
    assert box["y"] < 120 and box["y"] + box["height"] < 720
    assert f"cost 数据 one, λ = 1, newton ≤ 0 {summary(run, '数据 one').cost.item():.12g}" in text
    assert "2 of" in text and "No λ qualifies" in text
    assert "the run failed elsewhere" in answer(visit, "exam/checks")


@pytest.mark.parametrize("dataset", DATASETS)
def test_each_dataset_answers_the_five_questions_alone(visit, dataset):
    page = visit(dataset)
    asked = page.locator("h3:visible").all_inner_texts()
    keys = ["pass", "chosen", "columns", "threshold", "next"]
    assert all(key in question for key, question in zip(keys, asked, strict=True))
    assert page.locator("main").bounding_box()["height"] < 5000
    assert not re.search(r"\b(None|nan|inf)\b", words(page))


def test_an_exercise_opens_at_its_own_lambda_with_everything_labelled(run, visit):
    from sklearn.linear_model import LogisticRegression

    table = points()
    peer = LogisticRegression(C=np.inf, tol=1e-12).fit(table[["a", "b"]].to_numpy(), table.y)
    out, within = peer.predict_proba([[0.5, -1]])[0]
    text = answer(visit, "exam/model").replace("−", "-")
    assert "The config chose λ = 0" in text and "from 0.693147 at θ = 0" in text
    assert f"P(In) P(Out) pupil a = 0.5, b = -1 {within:.3f} {out:.3f}" in text
    assert f"θ₀ intercept {peer.intercept_[0]:#.5g} {0.5 - table.y.mean():#.5g}" in text
    assert f"θ₂ b {peer.coef_[0, 1]:#.5g}" in text


def test_scores_are_counted_against_guessing_and_rounded_one_way(run, visit):
    chosen = summary(run, "exam").query("chosen").iloc[0]
    right, loss = f"{chosen.cv_accuracy:.1%}", f"{chosen.cv_log_loss:.4f}"
    sentence = f"gets {chosen.cv_accuracy * 60:.0f} of 60 ({right}) right. Always guessing"
    markdown, text = (run.results / "summary.md").read_text("utf-8"), answer(visit, "exam/model")
    assert sentence in text and sentence in markdown
    assert f"{chosen.cv_auc_low:.3f} to {chosen.cv_auc_high:.3f}" in text
    lambdas = answer(visit, "exam/lambdas")
    for place in (text, lambdas, markdown, run.output):
        assert all(
            re.search(rf"{each}(?!\d)", place) for each in (right, loss, f"{chosen.cv_auc:.3f}")
        )
        assert ROOT_OF_TEN not in place
    assert all(re.search(r"3\.16\b", place) for place in (lambdas, markdown, run.output))


def test_a_rare_class_is_told_by_its_recall_with_what_to_do(run, visit):
    cut = run.csv("rare/best/thresholds.csv").set_index("threshold")
    found, members = cut.true_positive[0.5], cut.true_positive[0.5] + cut.false_negative[0.5]
    assert f"finds {found} of {members}" in answer(visit, "rare/model")
    assert "found" in visit("rare").locator(".tiles:visible li").first.inner_text()
    advice = words(visit("rare"), '[id="rare/next"] .attention')
    assert f"misses {members - found} of {members}" in advice and "Lower the threshold" in advice
    assert "accura" not in advice and "guessing" not in advice
    low = cut.loc[0.05]
    assert (
        f"0.05 {low.flagged} ({low.flagged_share:.1%}) {low.false_positive} {low.false_negative} "
        f"{low.true_positive} ({low.recall:.1%}) {low.precision:.1%}"
    ) in answer(visit, "rare/threshold")
    assert "predict results/rare/best/model.json new.csv --threshold" in answer(visit, "rare/next")


def test_without_a_chosen_model_the_page_says_why_and_offers_none(visit):
    for name, reason in (("split", "No λ qualifies"), ("curved", "Cross-validation is off")):
        assert f"No model was chosen. {reason}" in answer(visit, f"{name}/model")
        assert visit(name).locator("pre:visible").count() == 0
    assert "which flatter it" in answer(visit, "curved/model")
    assert "split some or all of the rows perfectly" in answer(visit, "split/model")


def test_powers_and_separated_fits_show_no_meaningless_numbers(visit):
    assert "The data cannot say" in answer(visit, "split/columns")
    assert "Each column as a whole" in answer(visit, "curved/columns")
    for place in ("curved", "curved/lambda=1", "split", "split/lambda=0"):
        assert "Odds ratio" not in words(visit(place))
    assert "θ₁ x" not in answer(visit, "split/lambda=0")


def test_odds_ratios_come_with_intervals_units_and_every_reference(run, visit):
    effects, text = run.csv("rare/effects.csv").set_index("term"), answer(visit, "rare/columns")
    for at, name in enumerate(QUESTIONS):
        ratio, low, high = effects.loc[f"{name}=good", "odds_ratio":"odds_ratio_high"]
        assert f"{name} “good” in place of “bad{at}” {ratio:#.3g} {low:#.3g} to {high:#.3g}" in text
    assert f"x up by 10,000 {np.exp(1e4 * effects.estimate['x']):#.3g}" in text
    assert "a round amount" in text and "relies most on x" in text
    assert all(f"{name}=bad" in answer(visit, "rare/lambda=1") for name in QUESTIONS)


def test_links_name_the_dataset_and_lambda_and_work_by_keyboard(visit):
    page = visit("exam")
    page.locator(".bar-top:visible").get_by_text("Next").focus()
    pictures = set()
    for tabs, place in (
        (1, "lambdas"),
        (1, "lambda=0"),
        (1, f"lambda={ROOT_OF_TEN}"),
        (2, "lambda=100"),
    ):
        for key in ["Tab"] * tabs + ["Enter"]:
            page.keyboard.press(key)
        page.wait_for_url(f"**/report.html#exam/{place}")
        pictures |= {
            each.get_attribute("src") for each in page.locator(".fit:visible img").all()[:1]
        }
    assert len(pictures) == 3
    assert page.locator(".fit:visible h3").inner_text() == "λ = 100"
    assert page.locator(".bar-top:visible").bounding_box()["y"] == 0 < page.evaluate("scrollY")
    assert page.locator("header").get_by_text("curved").bounding_box()["y"] > 0
    dead = """[...document.links].filter(
        link => !document.getElementById(decodeURIComponent(link.hash.slice(1)))).length"""
    assert page.evaluate(dead) == 0


def test_nothing_is_cut_off_on_a_phone(visit):
    page = visit("")
    page.set_viewport_size({"width": 320, "height": 640})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    beyond = """[...document.querySelectorAll('main *')]
        .filter(each => each.getBoundingClientRect().right > 320)
        .map(each => each.outerHTML.slice(0, 80))"""
    for place in ("", *DATASETS, "exam/lambda=0", "rare/lambda=1", "/about"):
        assert visit(place).evaluate(beyond) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_widest_table_fits_a_tablet_and_a_sheet_of_paper(visit):
    page = visit("数据+one/lambdas")
    for media, width in (("screen", 780), ("screen", 1030), ("print", 688)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_print_has_every_dataset_and_every_lambda(run, visit):
    page = visit("rare")
    page.emulate_media(media="print")
    assert page.locator(".answers:visible").count() == len(DATASETS)
    text = words(page, '[id="exam/lambdas"] table >> nth=0')
    for row in summary(run, "exam").itertuples():
        assert f"{row.cost:#.6g} {row.train_accuracy:.1%}" in text
        assert f"{row.cv_log_loss:.4f} {row.cv_auc:.3f}" in text
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = false)")


def test_the_page_passes_an_accessibility_check(run, browser):
    from axe_playwright_python.sync_playwright import Axe

    page = browser.new_page(offline=True)
    page.on("dialog", lambda dialog: pytest.fail("a name ran as a script"))
    for place in ("", "exam/lambda=0"):
        page.goto(f"{(run.results / 'report.html').as_uri()}#{place}")
        found = Axe().run(page)
        assert not found.violations_count, found.generate_report()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.alt)")
    assert page.evaluate("document.scripts.length") == 0


def test_names_stay_text_in_the_page(visit):
    text = words(visit("数据+one"))
    assert all(name in text for name in ("<b>bold</b>", "$x^$", "<script>alert(1)</script>"))


def test_names_stay_text_in_spreadsheets(run):
    header, first, second, *_ = run.cells("数据 one/data.csv")
    assert (header[3], first[3], second[3]) == ("'=1+1", "'@a", "'-b|c")
    assert run.cells("数据 one/lambda_1/newton/coefficients.csv")[-1][0] == "'=1+1=@a"


def test_chinese_gets_a_font_that_has_it():
    if not shutil.which("fc-list") or not subprocess.getoutput("fc-list :lang=zh"):
        pytest.skip("no Chinese font is installed")
    assert _families(["λ"]) == ["DejaVu Sans"]
    fonts = [get_font(findfont(FontProperties(family=[name]))) for name in _families(["年龄", "λ"])]
    assert any(font.get_char_index(ord("龄")) for font in fonts)


def test_snakemakes_own_report_has_the_figures_and_captions(project):
    project.table("t.csv", points())
    project.configure(lambdas=[1], datasets={"d": {"path": "t.csv"}})
    project.run()
    project.run("--report", "report.zip")
    with zipfile.ZipFile(project.folder / "report.zip") as archive:
        assert any(name.endswith("boundary.png") for name in archive.namelist())
        assert b"decision boundary" in archive.read("report/report.html")
