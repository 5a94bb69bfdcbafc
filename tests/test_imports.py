"""The order of imports that docs/architecture.md describes."""

import ast

from helpers import ROOT

PACKAGE = ROOT / "lib/logitflow"
# Each part may import only from itself and from the lines above its own.
LAYERS = [
    "errors names project records runtime",
    "limits rounding",
    "core",
    "formula solvers tables",
    "data",
    "terms",
    "models",
    "estimator inference",
    "explaining",
    "evaluation",
    "checks",
    "figures reports",
    "steps",
    "commands pipeline",
]
LAYER = {part: at for at, line in enumerate(LAYERS) for part in line.split()}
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


def test_imports_run_one_way():
    edges = {
        (str(path), path.parts[0].removesuffix(".py"), name[1])
        for path, node in IMPORTS
        for name in dotted_names(node)
        if name[0] == "logitflow" and name[1:] not in ([], ["__version__"])
    }
    assert {part for _, _, part in edges} <= LAYER.keys()
    backwards = [
        f"{path} imports {part}"
        for path, own, part in edges
        if part != own and LAYER[part] >= LAYER[own]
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
