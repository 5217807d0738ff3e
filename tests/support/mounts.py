"""A real mount, served by a process that stays in the foreground so that its end can be checked."""
import contextlib
import os
import subprocess
import time
from pathlib import Path

PATIENCE_SECONDS = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def option_arguments(options):
    return [word for option in options for word in ("-o", str(option))]


def is_mounted(path):
    """Asks the kernel's table, since a stat of the mount point would be a request to the mount."""
    name = os.fsencode(path).replace(b"\\", b"\\134").replace(b" ", b"\\040")
    table = Path("/proc/self/mounts").read_bytes()
    return any(line.split(b" ")[1] == name for line in table.splitlines())


class Mount:
    def __init__(self, program, source, path, options, wrapper=()):
        self.path = path
        self.log = path.with_suffix(".log")
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*wrapper, program, "-f", *option_arguments(options), str(source), path],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def said(self):
        return self.log.read_text(errors="replace")

    def wait_until_ready(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_mounted(self.path):
            assert self.process.poll() is None, f"the mount failed: {self.said()}"
            assert time.monotonic() < deadline, f"the mount never appeared: {self.said()}"
            time.sleep(0.002)

    def close(self):
        """Unmounts, and fails if the process had crashed or does not end."""
        if is_mounted(self.path):
            subprocess.run(["fusermount3", "-uz", self.path], check=True, timeout=PATIENCE_SECONDS)
        try:
            self.process.terminate()  # A file that the test left open would keep it alive.
            self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
        assert self.process.returncode in (0, -15), (
            f"the mount ended with status {self.process.returncode}: {self.said()}")


@contextlib.contextmanager
def mounting(program, tmp_path_factory):
    """Gives a function that makes a Mount and waits until it is ready. All end with the block."""
    with contextlib.ExitStack() as mounts:
        def start(source, *options):
            made = Mount(program, source, tmp_path_factory.mktemp("mount") / "mnt", options)
            mounts.callback(made.close)
            made.wait_until_ready()
            return made

        yield start
