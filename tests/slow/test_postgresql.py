"""Exported SQL in a PostgreSQL of the test's own, which listens only on a socket in its folder."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest

from databases import Cases, Database

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def database():
    programs = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    if not (initdb := next(filter(None, programs), None)):
        pytest.skip("PostgreSQL's initdb is not on PATH")
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with TemporaryDirectory() as folder:  # pytest's paths are too long for a socket
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            words = [Path(initdb).resolve().with_name(program), "-D", "cluster", *arguments]
            subprocess.run(words, cwd=folder, user=user, check=True)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h '' -k {folder} -p 5432")
        try:
            where = {"host": folder, "port": 5432, "user": "tester", "dbname": "postgres"}
            with psycopg.connect(**where, autocommit=True) as connection:
                yield Database(connection, "%s")
        finally:
            run("pg_ctl", "stop", "-w", "-m", "immediate")


class TestInPostgreSQL(Cases):
    pass
