"""Importance and curves, through Snakemake."""

import numpy as np

from helpers import customers, points


def test_each_entry_gets_what_it_can_be_read_by(project):
    names = {"age": "=年龄", "plan": "<b>plan"}
    project.table(
        "c.csv", customers(rows=600).drop(columns=["invoice", "joined"]).rename(columns=names)
    )
    project.table("few.csv", points(rows=12).assign(y=np.arange(12) == 0))
    shared = {"path": "c.csv", "label": "churned"}
    project.configure(
        lambdas=[1],
        solvers=["newton"],
        exports=False,
        datasets={
            "curved": shared | {"map": "learned", "lambdas": [1, 1000], "folds": 3},
            "tested": shared | {"folds": 0, "test_fraction": 0.4, "missing": "impute"},
            "few": {"path": "few.csv"},
        },
    )
    assert "too few to cross-validate" in project.run(passes=False)

    for name, source in (("curved", 3), ("tested", 0)):
        ranked = project.csv(f"{name}/importance.csv").set_index("term")
        assert ranked.direction.to_dict() == {
            "'=年龄": "up",
            "spend": "down",
            "<b>plan": "by level",
        }
        assert ranked.importance.is_monotonic_decreasing and ranked.importance["'=年龄"] > 0.1
        assert ranked.std_error.notna().all() == bool(source)
    assert project.csv("few/importance.csv").empty
    assert {name for name in project.files() if "curves" in name} == {
        "curved/curves.csv",
        "curved/curves.png",
    }
    ages = project.csv("curved/curves.csv").set_index("term").loc["'=年龄"].set_index("value")
    assert 2.5 < ages.log_odds["79"] - ages.log_odds["18"] < 5.5  # the truth is 61 / 15

    assert project.csv("curved/lambda_1/newton/coefficients.csv").odds_ratio.isna().all()
    page = (project.results / "report.html").read_text("utf-8")
    _, curved, tested, _ = page.split("<article")
    assert "Odds ratio" in tested and "Odds ratio" not in curved and "curve(" not in curved
    assert "The effect of each column" in curved and "is shuffled" in curved
    assert "&lt;b&gt;plan" in curved
