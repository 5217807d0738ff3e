"""Real programs, each on a file that nothing has read yet, against the same on a plain copy. The
mount has no option."""
import http.server
import sys
import threading

import pytest

from commands import COMMANDS, DATA_FRAMES
from mounted import GUESS, listed_size, need_programs_in, shell
from support.needs import need, need_module
from support.servers import Minio, reserve_port


class Echo(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_PUT = do_POST


@pytest.fixture(scope="module")
def echo():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/echo"
        server.shutdown()


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        server.put("uploads/first", b"")
        yield {**server.environment, "S3": server.url, "AWS_EC2_METADATA_DISABLED": "true"}


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.bulk
def test_a_program_gets_what_it_gets_from_a_plain_copy(name, table, mount, tmp_path, echo, request):
    need_programs_in(COMMANDS[name])
    if name == "boto3":
        need(shell("/usr/bin/python3 -c 'import boto3'").returncode == 0, "needs python3-boto3")
    variables = request.getfixturevalue("s3") if "S3" in COMMANDS[name] else {}
    root = mount(table.path)
    views = [(root, table.csv())]
    if name in DATA_FRAMES:  # They are slow to start, and open files as Python does.
        need_module(name)
    else:
        views.append((root / "rows/5:25", table.csv(5, 25)))
        assert len(table.csv(5, 25)) < GUESS

    for number, (view, text) in enumerate(views):
        plain = tmp_path / str(number) / "data.csv"
        plain.parent.mkdir()
        plain.write_bytes(text)
        assert listed_size(view / "data.csv") == GUESS
        expected, got = (
            shell("set -o pipefail; " + COMMANDS[name], cwd=folder, PLAIN=plain, ECHO=echo,
                  PYTHON=sys.executable, OUT=plain.with_name(out), **variables,
                  PORT=reserve_port() if "PORT" in COMMANDS[name] else "")
            for folder, out in [(plain.parent, "expected"), (view, "got")])
        assert expected.returncode == 0 and expected.stdout, expected.stderr
        assert (got.returncode, got.stderr) == (0, expected.stderr)
        assert got.stdout == expected.stdout


@pytest.mark.parametrize("script", [
    'git diff --quiet --no-index "$A" "$B"',
    """"$PYTHON" -c 'import filecmp, sys; sys.exit(not filecmp.cmp(*sys.argv[1:]))' "$A" "$B" """,
    'diff -q "$A" "$B"',
], ids=["git", "filecmp", "diff"])
def test_two_unread_files_that_differ_late_are_told_apart(script, table, mount):
    need_programs_in(script)
    root = mount(table.path)
    done = shell(script, A=root / "rows/:500/data.csv", B=root / "rows/:501/data.csv",
                 PYTHON=sys.executable)
    assert (done.returncode, done.stderr) == (1, b"")
