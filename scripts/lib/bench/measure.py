"""Taking one sample of ours or of a peer's, and the medians of several."""
import contextlib
import dataclasses
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Sequence

from bench.peer import Job, duckdb_query
from bench.proc import proc_number
from support.mounts import Mount

FULL_ROWS = 5_000_000
OURS = "parquetfs"
DUCKDB = str(Path(sys.executable).with_name("duckdb"))
SETTLE_SECONDS = 0.1  # for reading ahead to stop, so that it is counted


class Sample(NamedTuple):
    seconds: float
    peak_bytes: float = 0
    bytes_read: float = 0
    requests: float = 0


Trial = Callable[[], Sample]


def timed(command: Sequence[str | Path], cwd: Path | None = None) -> tuple[Sample, str]:
    """The time and memory of a command that prints little, and what it prints."""
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Sample(time.perf_counter() - started, usage.ru_maxrss * 1024), output


def shell(command: str, cwd: Path, lines: int | None = None) -> float:
    """Runs a command to /dev/null; or, given `lines`, checks that it prints that many."""
    started = time.perf_counter()
    done = subprocess.run(command, shell=True, cwd=cwd, check=True,
                          stdout=subprocess.DEVNULL if lines is None else subprocess.PIPE)
    if lines is not None and done.stdout.count(b"\n") != lines:
        raise RuntimeError(f"`{command}` should print {lines} lines, not {done.stdout[:500]!r}")
    return time.perf_counter() - started


def usage_of(mount: Mount) -> Sample:
    time.sleep(SETTLE_SECONDS)
    status = json.loads((mount.path / ".parquetfs/status.json").read_text())
    return Sample(0, proc_number(mount.process.pid, "status", "VmHWM") * 1024,
                  status["bytes_read"], status["requests"])


def self_timed(command: Sequence[str | Path], cwd: Path | None = None) -> Trial:
    """The command prints its seconds and the bytes that it read."""
    def trial() -> Sample:
        process, output = timed(command, cwd)
        seconds, bytes_read = map(float, output.split())
        return Sample(seconds, process.peak_bytes, bytes_read)

    return trial


def peer(name: str, job: Job,
         program: Sequence[str | Path] = (sys.executable, "-P", "-m", "bench.peer")) -> Trial:
    return self_timed([*program, name, json.dumps(job)])


def peers(job: Job, names: Sequence[str]) -> dict[str, Trial]:
    return {name: peer(name, job) for name in names}


def duckdb_command(job: Job) -> dict[str, Trial]:
    """The whole command, as a person at a shell would wait for it."""
    return {"duckdb command": lambda: timed([DUCKDB, "-csv", "-c", duckdb_query(job)])[0]}


def chunk_bytes(path: Path, column: str) -> int:
    return int(timed([DUCKDB, "-csv", "-noheader", "-c",
                      f"SELECT sum(total_compressed_size) FROM parquet_metadata('{path}')"
                      f" WHERE path_in_schema = '{column}'"])[1])


@dataclasses.dataclass
class Bench:
    program: Path
    data: Path
    scratch: Path
    rows: int
    runs: int

    def written(self, name: str, writer: str) -> Path:
        """Unless the table is there, runs the module `writer` with NAME PATH ROWS."""
        path = self.data / name
        if not path.exists():
            print(f"Writing {path}", file=sys.stderr)
            self.data.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.data) as folder:
                partial = Path(folder, name)
                timed([sys.executable, "-P", "-m", writer, name, partial, str(self.rows)])
                partial.rename(path)
            os.sync()  # or the writing would go on behind the first samples
        return path

    def table(self, name: str) -> Path:
        """Writes the table unless it is there, and reads it into the page cache."""
        path = self.written(name, "bench.tables")
        for file in path.rglob("*.parquet") if path.is_dir() else [path]:
            with file.open("rb") as source, open(os.devnull, "wb") as nowhere:
                shutil.copyfileobj(source, nowhere)
        return path

    @contextlib.contextmanager
    def mounted(self, source: Path | str, options: Sequence[str] = ("nocache",)) -> Iterator[Mount]:
        mount = Mount(self.program, source, self.scratch / "mnt", options,
                      wrapper=["prlimit", "--nofile=256"])
        try:
            mount.wait_until_ready()
            yield mount
        finally:
            mount.close()

    def ours(self, source: Path | str, command: str, *, lines: int | None = None,
             with_mounting: bool = False, options: Sequence[str] = ("nocache",)) -> Trial:
        """A shell command, run at the root of a fresh mount."""
        def trial() -> Sample:
            started = time.perf_counter()
            with self.mounted(source, options) as mount:
                mounting = time.perf_counter() - started if with_mounting else 0
                seconds = mounting + shell(command, mount.path, lines)
                return usage_of(mount)._replace(seconds=seconds)

        return trial

    def medians(self, trials: dict[str, Trial]) -> dict[str, Sample]:
        """Takes turns, so that a change in the machine's mood falls on all alike."""
        rounds = [[trial() for trial in trials.values()] for _ in range(self.runs)]
        return {name: Sample(*(statistics.median(figures) for figures in zip(*samples)))
                for name, samples in zip(trials, zip(*rounds))}

    def race(self, ours: Trial, others: dict[str, Trial]) -> tuple[Sample, dict[str, Sample]]:
        samples = self.medians({OURS: ours, **others})
        return samples.pop(OURS), samples
