"""The names that Snakemake does not document: they are there, and the pipeline can do without."""

import inspect
import json

from helpers import ROOT, points
from logitflow.pipeline import internals

NAMES = [name for name, value in vars(internals).items() if hasattr(value, "__wrapped__")]


def run_after(project, preamble):
    snakefile = project.folder / "Snakefile"
    snakefile.write_text(
        f"import sys\nsys.path.insert(0, {str(ROOT / 'lib')!r})\n"
        f"from logitflow.pipeline import internals\n{inspect.cleandoc(preamble)}\n"
        f"include: {str(ROOT / 'Snakefile')!r}\n"
    )
    return project.run("all", "--snakefile", snakefile, "--workflow-profile", "profiles/default")


def configure(project, lambdas):
    project.table("t.csv", points())
    project.configure(
        lambdas=lambdas, folds=0, solvers=["newton"], datasets={"d": {"path": "t.csv"}}
    )


def test_every_name_is_still_there(project):
    unguarded = f"""
        import atexit, json
        used = set()
        def watch(name, function):
            setattr(internals, name, lambda *given: (used.add(name), function(*given))[1])
        for name in {NAMES}:
            watch(name, getattr(internals, name).__wrapped__)
        atexit.register(lambda: print("USED", json.dumps(sorted(used))))
    """
    used = set()
    for lambdas in ([1], [2]):
        configure(project, lambdas)
        used |= set(json.loads(run_after(project, unguarded).partition("USED")[2]))
    assert used == set(NAMES)


def test_a_run_is_right_if_they_are_all_gone(project):
    gone = f"""
        def blind(name, function):
            setattr(internals, name, lambda _, *rest: function(object(), *rest))
        for name in {NAMES}:
            blind(name, getattr(internals, name))
    """
    for lambdas in ([1], [2]):
        configure(project, lambdas)
        assert "passed. See" in run_after(project, gone)
    assert project.csv("summary.csv")["lambda"].tolist() == [2]
    assert not (project.results / "d/lambda_1").exists()
