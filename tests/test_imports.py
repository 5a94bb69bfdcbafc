"""The order of imports that docs/architecture.md describes."""

import ast
import re

from helpers import ROOT

PACKAGE = ROOT / "lib/logitflow"
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
# From the top of the page's table down. Below them all are the modules beside the packages.
ORDER = re.findall(r"^\| `(\w+)/` ", PAGE, re.MULTILINE)
IMPORTS = [
    (path.relative_to(PACKAGE), node)
    for path in sorted(PACKAGE.rglob("*.py"))
    if path.parent != PACKAGE or not path.name.startswith("__")
    for node in ast.walk(ast.parse(path.read_text("utf-8")))
    if isinstance(node, ast.Import | ast.ImportFrom)
]


def dotted_names(node):
    start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    return [(start + each.name).split(".") for each in node.names]


def depth(part):
    return ORDER.index(part) if part in ORDER else len(ORDER)


def test_the_page_lists_every_package():
    assert sorted(ORDER) == sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))


def test_imports_run_one_way():
    backwards = [
        f"{path} imports {name[1]}"
        for path, node in IMPORTS
        for name in dotted_names(node)
        if name[0] == "logitflow" and name[1:] and depth(name[1]) < depth(path.parts[0])
    ]
    assert backwards == []


def test_only_the_pipeline_imports_snakemake():
    users = {
        path.parts[0]
        for path, node in IMPORTS
        if any(name[0] == "snakemake" for name in dotted_names(node))
    }
    assert users == {"pipeline"}


def test_every_import_has_the_form_that_code_digests_follow():
    """Otherwise a change to the imported module would not rerun the steps that use it."""

    def is_unseen(node):
        if isinstance(node, ast.ImportFrom):
            return node.level > 0
        return any(each.name.startswith("logitflow.") for each in node.names)

    assert [f"{path}:{node.lineno}" for path, node in IMPORTS if is_unseen(node)] == []
