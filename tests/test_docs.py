import re

import pytest

from helpers import ROOT, customers
from logitflow import load_model
from logitflow.pipeline.config import SCHEMA

DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "data/README.md", *DOCS]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_librarys_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers().to_csv("customers.csv", index=False)
    names, page = {}, (ROOT / "docs/library.md").read_text("utf-8")
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert [result.status for result in names["results"]] == ["converged"] * 3
    assert load_model("model.json").features == ["age", "spend", "plan"]


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]
    assert [page.name for page in DOCS if f"(docs/{page.name})" not in table] == []


def test_every_config_key_is_documented():
    text = (ROOT / "docs/config.md").read_text("utf-8")
    keys = {*SCHEMA["properties"], *SCHEMA["$defs"]["dataset"]["properties"]}
    assert [key for key in keys if f"`{key}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            assert anchor in anchors(target)
