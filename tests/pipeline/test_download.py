import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from helpers import points
from logitflow import InputError
from logitflow.data.download import download

CONTENT = points().to_csv(index=False).encode()
DIGEST = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server():
    """Answers with each of `statuses` in turn, and then with the file."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests += 1
            self.send_response(httpd.statuses.pop(0) if httpd.statuses else 200)
            self.end_headers()
            self.wfile.write(CONTENT)

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.statuses, httpd.requests = [], 0
        httpd.url = f"http://127.0.0.1:{httpd.server_port}/t.csv"
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)


def test_a_download_is_retried_and_has_the_usual_mode(server, tmp_path, impatient):
    server.statuses = [503, 503]
    download(server.url, DIGEST.upper(), tmp_path / "t.csv")
    (tmp_path / "usual").touch()
    assert (tmp_path / "t.csv").read_bytes() == CONTENT
    assert (tmp_path / "t.csv").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_failure_names_its_cause_and_leaves_nothing(server, tmp_path, impatient):
    def refusal(digest):
        with pytest.raises(InputError) as caught:
            download(server.url, digest, tmp_path / "t.csv")
        assert f"Get it from {server.url} and save it as {tmp_path}/t.csv" in str(caught.value)
        assert not list(tmp_path.iterdir())
        return str(caught.value)

    assert "SHA-256" in refusal("0" * 64)
    server.statuses = [404] * 3
    assert "404 Not Found" in refusal(DIGEST)
    server.shutdown()
    server.server_close()
    assert "cannot be reached" in refusal(DIGEST)


def test_a_download_is_a_rule_that_replaces_no_file(project, server):
    file = {"path": "./raw/t.csv", "url": server.url, "sha256": DIGEST}
    project.configure(lambdas=[1], folds=0, solvers=["newton"], datasets={"d": file})
    assert "rule download_1:" in project.run("--dry-run")
    project.run()
    assert "Nothing to be done" in project.run()

    project.table("raw/t.csv", points(1))
    assert "not the file that `sha256` describes" in project.run("--forceall", passes=False)
    assert server.requests == 1
