"""Making a project as the manual says, committing it, and running its workflow as GitHub would."""

import os
import re
import subprocess

import yaml

from helpers import ROOT
from logitflow.commands.repository import WORKFLOW_PATH


def walk_through_commands(without):
    """The commands of docs/your-own-data.md, but for the lines that have one of these words."""
    page = (ROOT / "docs/your-own-data.md").read_text("utf-8")
    lines = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines()
    return "\n".join(line for line in lines if not any(word in line for word in without))


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", *identity, "-C", folder, *arguments]
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout.decode()


def commit_all(folder):
    """The files that the commit holds."""
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Save")
    return set(git(folder, "ls-files", "-z").split("\0")[:-1])


def workflow_steps(folder):
    steps = yaml.safe_load((folder / WORKFLOW_PATH).read_bytes())["jobs"]["checks"]["steps"]
    return [step for step in steps if "run" in step]


def run_step(folder, step, secrets, **variables):
    def evaluate(expression):
        secret, text = re.fullmatch(r"secrets\.(\w+)|'(.*)'", expression[1]).groups()
        return text or secrets.get(secret, "")

    own = {
        key: re.sub(r"\$\{\{ *(.*?) *\}\}", evaluate, v) for key, v in step.get("env", {}).items()
    }
    assert "${{" not in step["run"]
    environment = os.environ | own | variables
    command = ["bash", "-ec", step["run"]]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
