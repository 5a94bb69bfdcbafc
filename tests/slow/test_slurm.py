"""The Slurm profile on a real one-node cluster, on loopback, which this test starts and stops."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

from helpers import ROOT, differences, points, wait_for

pytestmark = pytest.mark.slow

SLURM_CONF = """\
ClusterName=logitflow
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/jobs.txt
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


PROGRAMS = [
    "slurmctld",
    "slurmd",
    "sacct",
    "sacctmgr",
    "sbatch",
    "scancel",
    "scontrol",
    "sinfo",
    "squeue",
    "srun",
    "sshare",
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def cluster(tmp_path_factory):
    if os.geteuid() or not all(map(shutil.which, [*PROGRAMS, "munged"])):
        pytest.skip("needs root, and Debian's slurm-wlm and munge")
    folder = tmp_path_factory.mktemp("slurm")
    host, ports = socket.gethostname().partition(".")[0], [free_port(), free_port()]
    (folder / "slurm.conf").write_text(SLURM_CONF.format(host=host, ports=ports, folder=folder))
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    # The plugin clears SLURM_* variables, so each command gets its config from a wrapper.
    (folder / "bin").mkdir()
    for name in PROGRAMS:
        wrapper = folder / "bin" / name
        wrapper.write_text(
            f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {shutil.which(name)} "$@"\n'
        )
        wrapper.chmod(0o755)
    environment = os.environ | {"PATH": f"{folder}/bin:{os.environ['PATH']}"}

    with ExitStack() as daemons:

        def start(*words):
            log = daemons.enter_context((folder / f"{words[0]}.log").open("w"))
            process = daemons.enter_context(
                subprocess.Popen(words, env=environment, stdout=log, stderr=log)
            )
            daemons.callback(process.terminate)

        files = {
            "socket": "munge.socket",
            "key-file": "munge.key",
            "pid-file": "munge.pid",
            "seed-file": "munge.seed",
        }
        start(
            "munged",
            "--foreground",
            "--force",
            *(f"--{key}={folder / name}" for key, name in files.items()),
        )
        wait_for(folder / "munge.socket")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        for _ in range(60):
            if (
                "idle\n"
                in subprocess.run(
                    ["sinfo", "-ho", "%t"], env=environment, capture_output=True, text=True
                ).stdout
            ):
                break
            time.sleep(0.5)
        else:
            pytest.fail(
                "Slurm did not start:\n"
                + "\n".join(log.read_text() for log in folder.glob("*.log"))
            )
        yield folder, environment


@pytest.fixture
def plugin_path(tmp_path):
    """Outside the environment, where every start of Snakemake would pay for its imports."""
    if not find_spec("snakemake_executor_plugin_slurm"):
        packages = [
            "snakemake-executor-plugin-slurm==2.8.0",
            "snakemake-executor-plugin-slurm-jobstep==0.6.1",
        ]
        subprocess.run(
            [
                sys.executable,
                "-m",
                "pip",
                "install",
                "--quiet",
                "--no-deps",
                "--target",
                tmp_path / "plugin",
                *packages,
            ],
            check=True,
        )
    return str(tmp_path / "plugin")


def test_a_cluster_run_equals_the_local_run(cluster, plugin_path, project, tmp_path):
    folder, environment = cluster
    project.table("tiny.csv", points())
    project.table("large.csv", points(rows=100_000))
    large = {
        "path": "large.csv",
        "degree": 6,
        "lambdas": [1],
        "solvers": ["newton"],
        "folds": 0,
        "exports": False,
    }
    project.configure(lambdas=[0, 1], datasets={"tiny": {"path": "tiny.csv"}, "large": large})
    project.run()

    remote = project.fresh_copy(tmp_path / "remote")
    quick = [
        "--slurm-init-seconds-before-status-checks",
        "2",
        "--seconds-between-status-checks",
        "2",
    ]
    remote.run(
        "--workflow-profile",
        ROOT / "profiles/slurm",
        *quick,
        *["--slurm-status-command", "squeue", "--slurm-no-account"],  # there is no accounting
        cores=8,
        env=environment | {"PYTHONPATH": plugin_path},
    )
    assert not differences(remote.contents(), project.contents())
    # One job for each of the large dataset's 13 steps. The tiny one has one for its whole sweep,
    # one for its effects, three for its rows, features and picture, and three for exports.
    assert (folder / "jobs.txt").read_text().count("JobState=COMPLETED") == 13 + 1 + 1 + 3 + 3
