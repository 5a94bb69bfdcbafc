"""What `init` writes for git and for CI."""

import json

import pytest
from packaging.requirements import Requirement

from helpers import points
from logitflow.commands.init import init
from logitflow.commands.repository import WORKFLOW_PATH
from logitflow.commands.requirements import requirements_for
from logitflow.errors import InputError
from logitflow.pipeline.config import load_config
from projects import commit_all, run_step, workflow_steps

COMMITTED = {
    *(".gitignore", "README.md", "requirements.txt", WORKFLOW_PATH, "Snakefile", "config.yaml"),
    *("profiles/default/config.yaml", "profiles/slurm/config.yaml"),
}
ODD_NAMES = ["#a [1]*?.txt ", "!`b` $(touch x) ${{ github.token }} '\"\\.dat", "客户\n- c: d"]


def saved(path, frame=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    (points() if frame is None else frame).to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    "name", ["t.txt", "data/t.txt", "in/box/t.txt", "baseline.csv", *ODD_NAMES]
)
def test_the_data_stays_out_of_git_and_ci_fetches_it(tmp_path, name):
    folder = tmp_path / "p"
    data = saved(folder / name)
    init(data, folder, saved(folder / "later.txt", points(1)), label="y")
    for each in ("scores.csv", "score.sql", "results/d/data.csv", "logs/load.log", "notes.txt"):
        saved(folder / each)
    assert commit_all(folder) == COMMITTED | {"notes.txt"}

    dataset = next(iter(load_config([folder / "config.yaml"]).datasets.values()))
    clone = tmp_path / "clone"
    clone.mkdir()
    secrets = {"DATA_URL": data.as_uri(), "TEST_DATA_URL": (folder / "later.txt").as_uri()}
    for step in workflow_steps(folder)[1:3]:
        assert "Set the secret" in run_step(clone, step, {}).stdout
        assert run_step(clone, step, secrets).returncode == 0
        assert run_step(clone, step, {}).returncode == 0  # as when the file is committed
    fetched = {str(path.relative_to(clone)) for path in clone.rglob("*") if path.is_file()}
    assert fetched == {dataset["path"], dataset["test_file"]["path"]}
    assert (clone / dataset["path"]).read_bytes() == data.read_bytes()


def test_a_users_files_are_kept(tmp_path):
    mine = {"README.md": "# Mine", "requirements.txt": "flask", ".gitignore": "*.log\n!*.txt"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    init(saved(tmp_path / "t.txt"), tmp_path, label="y")
    assert (tmp_path / ".gitignore").read_text().startswith(mine.pop(".gitignore") + "\n")
    assert {name: (tmp_path / name).read_text() for name in mine} == mine
    assert commit_all(tmp_path) == COMMITTED | {"README-logitflow.md", "requirements-logitflow.txt"}
    assert workflow_steps(tmp_path)[0]["run"].endswith(" requirements-logitflow.txt")


def test_accepting_a_baseline_would_not_replace_a_users_file(tmp_path):
    init(saved(tmp_path / "baseline.csv"), tmp_path, label="y")
    for name in ("README.md", "config.yaml"):
        assert "summary.csv baseline-logitflow.csv" in (tmp_path / name).read_text("utf-8")
    assert "baseline-logitflow.csv" in commit_all(saved(tmp_path / "baseline-logitflow.csv").parent)


def test_a_workflow_in_the_way_stops_init_before_it_writes(tmp_path):
    workflow = saved(tmp_path / "p" / WORKFLOW_PATH)
    with pytest.raises(InputError, match="overwrites nothing"):
        init(saved(tmp_path / "t.csv"), tmp_path / "p", label="y")
    assert [path for path in (tmp_path / "p").rglob("*") if path.is_file()] == [workflow]


@pytest.mark.parametrize(
    ("positives", "weight", "said"),
    [(10, None, "5% of the rows are `1`"), (190, None, "5% of the rows are `0`"), (60, None, None),
     (60, "w", "4.1% of the rows are `1`")],
)  # fmt: skip
def test_a_rare_class_gets_a_balanced_threshold(tmp_path, capsys, positives, weight, said):
    frame = points(rows=200).assign(y=[1] * positives + [0] * (200 - positives))
    if weight:
        frame["w"] = 10 - 9 * frame.y
    init(saved(tmp_path / "t.csv", frame), tmp_path / "p", label="y", weight=weight)
    datasets = load_config([tmp_path / "p/config.yaml"]).datasets.values()
    assert {each["threshold"] for each in datasets} == {"balanced" if said else 0.5}
    printed = capsys.readouterr().out
    assert said in printed if said else "threshold" not in printed


COMMIT = {"vcs_info": {"vcs": "git", "commit_id": "c0ffee", "requested_revision": "main"}}
WHEEL = {"archive_info": {"hashes": {"sha256": "ab12"}}}


@pytest.mark.parametrize(
    ("url", "more", "expected", "is_reachable"),
    [
        ("https://example.org/l.git", COMMIT, "git+https://example.org/l.git@c0ffee", True),
        ("https://me:p@ss@example.org/l", COMMIT, "git+https://example.org/l@c0ffee", False),
        ("https://token@example.org/l", COMMIT, "git+https://example.org/l@c0ffee", False),
        ("https://${T}@example.org/l", COMMIT, "git+https://${T}@example.org/l@c0ffee", False),
        ("ssh://git@example.org/l", COMMIT, "git+ssh://git@example.org/l@c0ffee", False),
        ("file:///l", COMMIT | {"subdirectory": "a"}, "git+file:///l@c0ffee#subdirectory=a", False),
        ("https://example.org/l.whl", WHEEL, "https://example.org/l.whl#sha256=ab12", True),
        ("https://example.org/l?sig=token", WHEEL, "https://example.org/l#sha256=ab12", False),
        ("file:///my%20l.whl", {"archive_info": {}}, "file:///my%20l.whl", False),
        ("file:///l", {"dir_info": {}}, "file:///l", False),
    ],
)  # fmt: skip
def test_the_requirements_name_the_source(url, more, expected, is_reachable):
    found = requirements_for(json.dumps({"url": url} | more), "9.27.2")
    assert found.lines == [f"logitflow @ {expected}", "snakemake==9.27.2"]
    assert Requirement(found.lines[0]).name == "logitflow"
    assert bool(found.advice) != is_reachable
    assert "token" not in found.text and "p@ss" not in found.text


def test_an_editable_install_stays_editable():
    found = requirements_for('{"url": "file:///l", "dir_info": {"editable": true}}', "9")
    assert found.lines[0] == "--editable file:///l"
    assert "pip wheel --no-deps --wheel-dir vendor file:///l\n" in found.text


@pytest.mark.parametrize("record", [None, "{", "{}"])
def test_an_unknown_source_is_never_a_bare_name(record):
    found = requirements_for(record, "9")
    assert (found.lines, "unknown" in found.advice[0]) == (["snakemake==9"], True)
