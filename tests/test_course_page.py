"""docs/course.md. The files that it names are checked in pipeline/test_course.py."""

import doctest
import re

import numpy as np

from helpers import COURSE, ROOT

PAGE = ROOT / "docs/course.md"


def test_the_page_prints_what_it_says(course, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/raw").symlink_to(COURSE)
    monkeypatch.chdir(tmp_path)
    with np.printoptions():  # the page changes them
        found = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert found.attempted and not found.failed


def test_each_of_the_courses_functions_links_to_its_code():
    links = re.findall(r"\[`(\w+)`\]\((\S+\.py)\)", PAGE.read_text("utf-8"))
    assert len(links) == 7
    for name, path in links:
        assert f"def {name}(" in (PAGE.parent / path).read_text("utf-8")
