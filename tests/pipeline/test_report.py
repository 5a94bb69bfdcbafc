import shutil
import subprocess
import zipfile

import numpy as np
import pytest
from matplotlib.font_manager import FontProperties, findfont, get_font

from helpers import Project, points
from logitflow.figures.sheet import _families

pytestmark = pytest.mark.xdist_group("report")
NAMES = {"a": "<b>bold</b>", "b": "$x^$", "y": "结果"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("report") / "我的 project")
    project.table("odd.csv", points().rename(columns=NAMES).assign(**{"=1+1": ["@a", "-b|c"] * 30}))
    project.table(
        "rare.csv", points(rows=300)[["a"]].assign(y=(np.arange(300) % 25 == 0).astype(int))
    )
    odd = {
        "path": "odd.csv",
        "label": "结果",
        "class_names": {"positive": "<script>alert(1)</script>"},
        "expect": [{"metric": "cost", "max": 0}],
    }
    project.configure(
        lambdas=[0, 1, 100],
        solvers=["newton"],
        datasets={"数据 one": odd, "rare": {"path": "rare.csv", "lambdas": [1]}},
    )
    project.run(passes=False)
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


@pytest.fixture
def page(run, browser):
    page = browser.new_page(offline=True)
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog.message) or dialog.dismiss())
    page.on(
        "request",
        lambda request: request.url.endswith("report.html") or trouble.append(request.url),
    )
    page.goto((run.results / "report.html").as_uri())
    yield page
    page.close()
    assert not trouble


def test_the_page_opens_with_the_finding_and_shows_failed_checks(run, page):
    chosen = run.csv("summary.csv").query("chosen").iloc[0]
    finding = page.locator(".finding").first.inner_text()
    for words in (
        f"chose λ = {chosen['lambda']}",
        f"{chosen.cv_accuracy:.1%} right",
        "guessing the majority",
        "optimistic",
    ):
        assert words in finding
    assert "is never predicted" in page.locator("#dataset-2 aside").inner_text()
    assert page.locator(".failures li").count() == 3
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.alt)")


def test_lambda_steps_by_keyboard(page):
    section = page.locator("#dataset-1")
    section.locator("input").focus()
    pictures = set()
    for key, label in (("Home", "λ = 0"), ("ArrowRight", "λ = 1"), ("ArrowRight", "λ = 100")):
        page.keyboard.press(key)
        panel = section.locator(".panel:visible")
        assert panel.get_attribute("data-label").removesuffix(" (chosen)") == label
        assert ("Std. error" in panel.inner_text()) == (label == "λ = 0")
        pictures.add(panel.locator("img").first.get_attribute("src"))
    assert len(pictures) == 3
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert section.locator("output").inner_text().removesuffix(" (chosen)") == "λ = 1"


def test_the_page_fits_a_phone_and_prints(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(media="print")
    assert page.locator(".stepper:visible").count() == 0
    assert page.locator(".panel h3:visible").count() == 2


def test_names_stay_text_in_the_page(page):
    text = page.locator("#dataset-1").inner_text()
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
