import re

import pytest

from helpers import ROOT, customers
from logitflow import load_model
from logitflow.pipeline.config import SCHEMA

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_librarys_example_runs():
    code = re.search(
        r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8"), re.DOTALL
    )[1]
    names = {}
    exec(code, names)
    assert [result.status for result in names["results"]] == ["converged"] * 3


def test_the_classifiers_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers().to_csv("customers.csv", index=False)
    section = (ROOT / "docs/library.md").read_text("utf-8").partition("## Classifier")[2]
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], {})
    assert load_model("model.json").features == ["age", "spend", "plan"]


def test_every_config_key_is_documented():
    text = (ROOT / "docs/config.md").read_text("utf-8")
    keys = {*SCHEMA["properties"], *SCHEMA["$defs"]["dataset"]["properties"]}
    assert [key for key in keys if f"`{key}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
