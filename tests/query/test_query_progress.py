"""On a terminal, a command that has nothing to print yet says that it is at work.

The server holds back the data until the test has seen what it waits for, so no test races it."""
import contextlib
import os
import pty
import select
import signal
import subprocess
import threading

import pytest

from support.mock_http import Mock, Reply
from support.mounts import PATIENCE_SECONDS, wait_until
from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

pytestmark = pytest.mark.concurrent

ROWS = 200_000
RARE = f"where/id:prefix:{ROWS - 1}"
ERASE = b"\r\x1b[K"
LONG_ENOUGH = 0.6  # seconds, in which the line would have been drawn


class Server(Mock):
    """Gives the footer at once, and the pages only after release()."""

    def __init__(self, root):
        super().__init__(root)
        self.source_size = (root / "t.parquet").stat().st_size
        self.holding, self.released, self.reply = threading.Event(), threading.Event(), None
        self.intercept = Server.hold

    def hold(self, request):
        first = request.range.partition("-")[0]
        if first and int(first) < self.source_size // 2:
            self.holding.set()
            self.released.wait(PATIENCE_SECONDS)
            return self.reply
        return None

    def release(self, reply=None):
        self.reply = reply
        self.released.set()


class Terminal:
    def __init__(self):
        self.ours, self.theirs = pty.openpty()
        self.received = b""

    def read_until(self, text):
        while text not in self.received:
            assert select.select([self.ours], [], [], PATIENCE_SECONDS)[0], self.received
            self.received += os.read(self.ours, 65536)

    def lines_left(self, process):
        """What is on the screen once the process has ended."""
        process.wait(PATIENCE_SECONDS)
        os.write(self.theirs, b"END")
        self.read_until(b"END")
        return [line.rpartition(ERASE)[2].decode()
                for line in self.received.removesuffix(b"END").split(b"\r\n")]


@pytest.fixture
def server(tmp_path):
    pq.write_table(pa.table({"id": range(ROWS)}), tmp_path / "t.parquet", row_group_size=ROWS // 4,
                   use_dictionary=False, compression="none")
    with Server(tmp_path) as running:
        yield running
        running.release()


@pytest.fixture
def terminal():
    made = Terminal()
    yield made
    os.close(made.ours)
    os.close(made.theirs)


@pytest.fixture
def start(program, server, terminal):
    with contextlib.ExitStack() as stack:
        def start(*words, **streams):
            """SOURCE in a word stands for the file on the server."""
            words = [str(word).replace("SOURCE", f"{server.url}/t.parquet") for word in words]
            streams = {"stdout": terminal.theirs, "stderr": terminal.theirs, **streams}
            process = stack.enter_context(subprocess.Popen([program, *words], **streams))
            stack.callback(process.kill)
            return process

        yield start


@pytest.mark.parametrize("words, lines", [
    (["cat", "SOURCE", f"{RARE}/data.csv"], ["id", "199999", ""]),
    (["cat", "SOURCE", "count.txt", f"{RARE}/count.txt"], ["200000", "1", ""]),
    ([f"SOURCE/{RARE}/data.jsonl"], ['{"id":199999}', ""]),
    (["cat", "SOURCE", "sort/id/rows/:1/data.csv"], ["id", "0", ""]),
    (["cat", "SOURCE", "group/id:sum"], ["count,id_sum", "200000,19999900000", ""]),
])
def test_the_line_gives_way_to_the_output(server, terminal, start, words, lines):
    process = start(*words)
    terminal.read_until(b"B read")
    server.release()
    assert terminal.lines_left(process) == lines and process.returncode == 0


@pytest.mark.parametrize("path", ["profile.txt", "group/id:sum", "sort/id"])
def test_the_line_gives_way_to_a_report(server, terminal, start, run, path):
    process = start(f"SOURCE/{path}")
    terminal.read_until(b"working")
    server.release()
    lines = terminal.lines_left(process)
    assert lines == run(f"{server.url}/t.parquet/{path}").stdout.decode().split("\n")


def test_it_counts_seconds_and_gives_way_to_an_error(server, terminal, start):
    process = start("cat", "SOURCE", f"{RARE}/count.txt")
    terminal.read_until(ERASE + b"working 1 s, ")
    server.release(Reply(403))
    error, rest = terminal.lines_left(process)
    assert error.startswith("parquetfs: ") and "403" in error and not rest


def test_an_interrupt_erases_it(terminal, start):
    process = start("cat", "SOURCE", f"{RARE}/count.txt")
    terminal.read_until(b"working")
    process.send_signal(signal.SIGINT)
    assert terminal.lines_left(process) == [""]


@pytest.mark.parametrize("view", [RARE, "sort/id:desc", "group/id/where/count=2"])
@pytest.mark.parametrize("name", ["out.parquet", "out.jsonl"])
def test_an_export_shows_it_until_it_has_rows(server, terminal, start, tmp_path, view, name):
    process = start("export", "SOURCE", view, tmp_path / name)
    terminal.read_until(b"working")
    server.release()
    assert "working" not in "".join(terminal.lines_left(process)) and process.returncode == 0


def test_it_stays_out_of_a_file_of_rows(server, terminal, start, tmp_path):
    with open(tmp_path / "out", "wb") as out:
        process = start("cat", "SOURCE", "count.txt", f"{RARE}/count.txt", stdout=out)
    terminal.read_until(b"working")
    server.release()
    assert terminal.lines_left(process) == [""]
    assert (tmp_path / "out").read_text() == "200000\n1\n"


def finish_late(server, process):
    wait_until(server.holding.is_set)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(LONG_ENOUGH)
    server.release()
    return process.communicate(timeout=PATIENCE_SECONDS)


def test_it_is_only_for_a_terminal(server, start):
    process = start("cat", "SOURCE", f"{RARE}/count.txt", stderr=subprocess.PIPE)
    assert finish_late(server, process) == (None, b"")


def test_it_is_not_drawn_where_the_reader_of_a_pipe_may_be_printing(server, terminal, start):
    process = start("cat", "SOURCE", "count.txt", f"{RARE}/count.txt", stdout=subprocess.PIPE)
    assert finish_late(server, process) == (b"200000\n1\n", None)
    assert terminal.lines_left(process) == [""] and ERASE not in terminal.received


def test_it_is_not_drawn_over_an_unfinished_line(server, terminal, start, tmp_path):
    pq.write_table(pa.table({"s": ["no newline"]}), tmp_path / "s.parquet")
    process = start("cat", tmp_path / "s.parquet/columns/s/files/0.txt", f"SOURCE/{RARE}/count.txt")
    finish_late(server, process)
    assert terminal.lines_left(process) == ["no newline1", ""]
