"""Suites that count the bytes read, from a local file and at an HTTP server."""
import contextlib
from pathlib import Path
from typing import Iterator, NamedTuple

from bench import report
from bench.clickhouse import clickhouse
from bench.measure import (FULL_ROWS, Bench, Sample, Trial, chunk_bytes, duckdb_command, peer,
                           peers, shell, usage_of)
from bench.peer import Job
from bench.report import KIB, MB, Row
from support.servers import MockProcess

INDEXED = "events.indexed.parquet"
BROWSING = "ls -lR . && cat schema.json stats.txt"
COLUMN = "fare"
CAT_COLUMN = f"cat columns/{COLUMN}/column.csv"
DELAY_SECONDS = 0.05


class Lookup(NamedTuple):
    path: str
    lines: int
    limit_bytes: float
    where: tuple[str, int | str] | None = None

    def ours(self, bench: Bench, source: Path | str) -> Trial:
        return bench.ours(source, f"cat {self.path}/data.csv", lines=self.lines, with_mounting=True)


def lookups(bench: Bench) -> list[Lookup]:
    number, key = 4200042 * bench.rows // FULL_ROWS, f"M-{4242424 * bench.rows // FULL_ROWS}"
    return [Lookup(f"where/id={number}", 2, 2.5 * MB, ("id", number)),
            Lookup(f"where/message_id={key}", 2, 6.5 * MB, ("message_id", key)),
            Lookup("rows/-10:", 11, 2 * MB)]


def column_bytes(bench: Bench, source: Path) -> float:
    """What a column costs beyond the footer, which mounting has read."""
    with bench.mounted(source) as mount:
        before = usage_of(mount).bytes_read
        shell(CAT_COLUMN, mount.path)
        return usage_of(mount).bytes_read - before


@contextlib.contextmanager
def served(path: Path, delay: float = 0) -> Iterator[tuple[MockProcess, str]]:
    with MockProcess(path.parent, delay) as server:
        yield server, f"{server.url}/{path.name}"


def at_server(server: MockProcess, trial: Trial) -> Trial:
    def counted() -> Sample:
        server.take_counts()
        sample, counts = trial(), server.take_counts()
        return sample._replace(bytes_read=counts["bytes_sent"], requests=counts["requests"])

    return counted


def browse(bench: Bench) -> Iterator[Row]:
    path = bench.table("events.snappy.parquet")
    yield report.bytes_row("`ls -lR`, `schema.json` and `stats.txt`: bytes read",
                           bench.ours(path, BROWSING)().bytes_read, 256 * KIB)
    yield report.bytes_row("`column.csv`: bytes read, against its chunks and 1%",
                           column_bytes(bench, path), chunk_bytes(path, COLUMN) * 1.01)
    yield report.bytes_row("`head data.csv`: bytes read",
                           bench.ours(path, "head data.csv", lines=10)().bytes_read, 10 * MB)


def lookup(bench: Bench) -> Iterator[Row]:
    path = bench.table(INDEXED)
    for item in lookups(bench):
        job, readers = Job(str(path), where=item.where), {}
        if item.where:
            trials = peers(job, ["DuckDB", "pyarrow"]) | clickhouse(bench, job, reads="pread")
            readers = {name: trial() for name, trial in trials.items()}
            # Polars maps a local file, so only a server can count its reads.
            with served(path) as (server, url):
                readers["Polars"] = at_server(server, peer("Polars", job._replace(source=url)))()
        else:
            job = job._replace(where=("id", bench.rows - 1))  # no dearer for it than ten rows
        ours, command = bench.race(item.ours(bench, path), duckdb_command(job))
        yield report.bytes_row(f"`{item.path}`: bytes read", ours.bytes_read, item.limit_bytes,
                               readers)
        yield report.speed_row(f"mount and `{item.path}`", ours, command, 2)


def remote(bench: Bench) -> Iterator[Row]:
    path = bench.table(INDEXED)
    with served(path) as (server, url):
        browsed = at_server(server, bench.ours(url, BROWSING))()
        yield Row("HTTP: mount, `ls -lR`, `schema.json` and `stats.txt`",
                  "at most 2 requests and 256 KiB",
                  f"{browsed.requests} and {report.size(browsed.bytes_read)}",
                  met=browsed.requests <= 2 and browsed.bytes_read <= 256 * KIB)

        column = at_server(server, bench.ours(url, CAT_COLUMN,
                                              options=[f"cache_dir={bench.scratch}/cache"]))
        yield report.bytes_row("HTTP: `column.csv` beyond the tail, against its chunks and 5%",
                               column().bytes_read - browsed.bytes_read,
                               chunk_bytes(path, COLUMN) * 1.05)
        yield report.bytes_row("HTTP: the same after a remount",
                               max(0, column().bytes_read - browsed.bytes_read), 0)

        for item in lookups(bench):
            fetched = at_server(server, item.ours(bench, url))()
            yield report.bytes_row(f"HTTP: `{item.path}`, in {fetched.requests} requests",
                                   fetched.bytes_read, item.limit_bytes + MB)


def latency(bench: Bench) -> Iterator[Row]:
    path, bloom = bench.table(INDEXED), lookups(bench)[1]
    with served(path) as (_, quick), served(path, DELAY_SECONDS) as (_, slow):
        ours, others = bench.race(bench.ours(slow, "head data.csv", lines=10, with_mounting=True),
                                  peers(Job(slow, limit=10), ["Polars"]))
        yield report.time_row("50 ms a request: mount and `head data.csv`", ours.seconds, 0.4,
                              others)

        ours, others = bench.race(bloom.ours(bench, slow),
                                  peers(Job(slow, where=bloom.where), ["Polars"]))
        yield report.time_row("50 ms a request: mount and a bloom lookup", ours.seconds, 0.7,
                              others)

        whole = bench.medians({"slow": bench.ours(slow, "cat data.csv"),
                               "quick": bench.ours(quick, "cat data.csv"),
                               "Polars": peer("Polars", Job(slow)),
                               "Polars with no delay": peer("Polars", Job(quick))})
        row = report.ratio_row("50 ms a request: `cat data.csv`", whole.pop("slow").seconds,
                               whole.pop("quick").seconds, 1.3, "no delay")
        yield row._replace(peers=report.times(whole))
