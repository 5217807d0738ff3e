"""Programs that wait on a server that does not answer, and the signals sent to them."""
import contextlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from mounted import PATIENCE, errno_of, errors_of, eventually, shell, status_of
from support.mounts import is_mounted
from support.servers import Mock


class Held:
    """A mount whose server holds every request until `release`."""

    def __init__(self, server, mount, stack):
        self.server, self.mount, self.stack = server, mount, stack
        self.root = mount.path
        self.released = threading.Event()
        self.release = self.released.set
        stack.callback(self.release)
        server.intercept = self.hold

    def hold(self, *_):
        self.released.wait(2 * PATIENCE)

    def block(self, *command):
        """Starts a program, and waits until it is stuck."""
        before = self.server.requests
        process = self.stack.enter_context(
            subprocess.Popen(command, cwd=self.root, stdout=subprocess.PIPE))
        self.stack.callback(process.kill)
        eventually(lambda: self.server.requests > before, f"{command} makes a request")
        return process

    def wait_until_idle(self):
        def idle():
            status = status_of(self.root)
            return status["scans"] == status["scans_waiting"] == status["open_files"] == 0

        eventually(idle, "the work stops")


@pytest.fixture
def held(table, start):
    with Mock(table.path.parent) as server, contextlib.ExitStack() as stack:
        mount = start(f"{server.url}/table.parquet", "nocache", "timeout=10m")
        yield Held(server, mount, stack)


def state_of(process, field):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(field))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("reader", ["cat", "tac"], ids=["in read", "in open"])
def test_a_blocked_reader_can_be_ended_and_its_work_stops(reader, number, held, table):
    process = held.block(reader, "data.csv")
    process.send_signal(number)
    assert process.wait(PATIENCE) == -number
    held.wait_until_idle()
    assert errors_of(held.root) == ""
    held.release()
    assert (held.root / "data.csv").read_bytes() == table.csv()


def test_ctrl_c_reaches_a_program_that_handles_it(held):
    process = held.block(sys.executable, "-Ic", """if True:
        try: open("data.csv")
        except KeyboardInterrupt: print("handled")""")
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=PATIENCE)[0] == b"handled\n"


def signal_harmlessly(held, process):
    process.send_signal(signal.SIGSTOP)
    assert int(state_of(process, "ShdPnd"), 16)
    for _ in range(20):  # Interrupts are read before these requests are.
        status_of(held.root)


def test_stopping_a_reader_does_not_fail_its_open(held, table):
    """The C library's open, since Python's would try again after EINTR."""
    process = held.block(sys.executable, "-Ic", """if True:
        import ctypes, signal
        signal.signal(signal.SIGALRM, lambda *_: None)
        print(ctypes.CDLL(None).open(b"data.csv", 0) >= 0)""")
    process.send_signal(signal.SIGALRM)
    signal_harmlessly(held, process)
    process.send_signal(signal.SIGCONT)
    held.release()
    assert process.communicate(timeout=PATIENCE)[0] == b"True\n"


@pytest.mark.concurrent
def test_a_kill_after_a_harmless_signal(held):
    process = held.block("tac", "data.csv")
    signal_harmlessly(held, process)
    process.kill()
    assert process.wait(PATIENCE) == -signal.SIGKILL


@pytest.mark.concurrent
def test_many_slow_opens_hold_up_nobody_else(held, table):
    first = held.block("tac", "data.csv")
    with subprocess.Popen("seq 40 | xargs -P 40 -I N wc rows/N:/data.csv", shell=True,
                          cwd=held.root, stdout=subprocess.PIPE) as others:
        try:
            eventually(lambda: sum(status_of(held.root)[key] for key in ("scans", "scans_waiting"))
                       > 40, "all forty are stuck")
            done = shell("ls -l . columns >/dev/null && cat count.txt", held.root)
            assert (done.stdout, done.stderr) == (b"24000\n", b"")
            first.kill()
            assert first.wait(PATIENCE) == -signal.SIGKILL
        finally:
            held.release()
        counts = sorted(int(line.split()[0]) for line in others.stdout)
    assert counts == list(range(24_001 - 40, 24_001))


@pytest.mark.concurrent
def test_sigterm_unmounts_while_readers_are_blocked(held):
    readers = [held.block("cat", "columns/id/values.txt"), held.block("wc", "rows/9000:/data.csv")]
    held.mount.process.terminate()
    assert held.mount.process.wait(PATIENCE) == 0
    assert not is_mounted(held.root)
    assert [reader.wait(PATIENCE) for reader in readers] == [1, 1]


def test_ctrl_c_while_mounting_leaves_nothing(held, mountpoint, program):
    before = held.server.requests
    with subprocess.Popen([program, f"{held.server.url}/table.parquet", mountpoint],
                          start_new_session=True, stderr=subprocess.PIPE) as process:
        eventually(lambda: held.server.requests > before, "it asks for the footer")
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=PATIENCE)[1] == b""
    assert not mountpoint.exists()


def test_an_open_that_would_fetch_too_much(table, mount):
    with Mock(table.path.parent) as server:
        root = mount(f"{server.url}/table.parquet", "max_measure=1K")
        assert errno_of(open, root / "data.csv") == "EFBIG"
        assert "max_measure" in errors_of(root)
        assert shell("cat data.csv", root).stdout == table.csv()
