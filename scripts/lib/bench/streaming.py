"""Suites that turn whole tables and columns into text."""
import os
import random
import statistics
import time
from typing import Iterator

from bench import check, report
from bench.measure import Bench, Sample, duckdb_command, peers, shell
from bench.peer import PEERS, Job
from bench.report import MIB, Row

EVENTS = "events.snappy.parquet"
EVERY_PEER = list(PEERS)
JSON_PEERS = [name for name in PEERS if name != "pyarrow"]  # which writes no JSON
COLUMNS = {"user_id": "integer", "ts": "timestamp", "fare": "price", "score": "random double",
           "status": "category", "body": "text"}


def checked_race(bench: Bench, command: str, job: Job,
                 with_mounting: bool = False) -> tuple[Sample, dict[str, Sample]]:
    check.text(bench, command, job)
    return bench.race(bench.ours(job.source, command, with_mounting=with_mounting),
                      peers(job, EVERY_PEER if job.output == "csv" else JSON_PEERS))


def whole_table(bench: Bench, name: str, output: str) -> Iterator[Row]:
    ours, others = checked_race(bench, f"cat data.{output}", Job(str(bench.table(name)), output))
    work = f"`cat data.{output}`, {name}"
    yield report.speed_row(work, ours, others, 2)
    if name == EVENTS and output == "csv":
        yield report.memory_row(work, ours, 200 * MIB, others)


def csv(bench: Bench) -> Iterator[Row]:
    for name in (EVENTS, "events.indexed.parquet", "events.one-group.parquet"):
        yield from whole_table(bench, name, "csv")


def shapes(bench: Bench) -> Iterator[Row]:
    for name in ("lineitem.parquet", "taxi.parquet", "long-text.parquet"):
        yield from whole_table(bench, name, "csv")


def jsonl(bench: Bench) -> Iterator[Row]:
    for name in (EVENTS, "nested.parquet"):
        yield from whole_table(bench, name, "jsonl")


def columns(bench: Bench) -> Iterator[Row]:
    path, ratios = bench.table(EVENTS), []
    for column, kind in COLUMNS.items():
        ours, others = checked_race(bench, f"cat columns/{column}/column.csv",
                                    Job(str(path), column=column))
        ratios.append(report.speedup(ours, others))
        yield report.speed_row(f"`cat column.csv`, {kind}", ours, others, 1)
    mean = statistics.geometric_mean(ratios)
    yield Row("`cat column.csv`, geometric mean", "1.5× the fastest peer", f"{mean:.2f}×",
              met=mean >= 1.5)


def seek(bench: Bench) -> Iterator[Row]:
    path = bench.table(EVENTS)
    counted = bench.medians({
        "cat": bench.ours(path, "cat data.csv"),
        "wc": bench.ours(path, f"wc -l data.csv | grep '^{bench.rows + 1} '")})
    yield report.ratio_row("first `wc -l data.csv`", counted["wc"].seconds, counted["cat"].seconds,
                           2, "our `cat`")

    tails, reads, rng = [], [], random.Random(1)
    for _ in range(bench.runs):
        # Opening measures the file and reads none of it, so the kernel has none of it cached.
        with bench.mounted(path) as mount, (mount.path / "data.csv").open("rb", 0) as file:
            tails.append(shell("tail data.csv", mount.path, lines=10))
            for _ in range(10):
                offset = rng.randrange(file.seek(0, os.SEEK_END) - 4096)
                started = time.perf_counter()
                size = len(os.pread(file.fileno(), 4096, offset))
                reads.append(time.perf_counter() - started)
                if size != 4096:
                    raise RuntimeError(f"a read of 4096 bytes at {offset} gave {size}")
    yield report.time_row("`tail data.csv`, once measured", statistics.median(tails), 0.02)
    yield report.time_row("4 KiB at a random offset, once measured", statistics.median(reads), 0.02)


def start(bench: Bench) -> Iterator[Row]:
    path = bench.table(EVENTS)
    yield report.speed_row("mount and `head data.csv`", *bench.race(
        bench.ours(path, "head data.csv", lines=10, with_mounting=True),
        duckdb_command(Job(str(path), limit=10))), 2)
    job = Job(str(bench.table("wide.parquet")), column="f500")
    yield report.speed_row("mount and `cat` one column of 1,000", *checked_race(
        bench, "cat columns/f500/column.csv", job, with_mounting=True), 1)


def scale(bench: Bench) -> Iterator[Row]:
    paths = bench.table(EVENTS), bench.table("events.tenfold.parquet")
    bench.ours(paths[1], f"cat data.csv | wc -l | grep -x {bench.rows * 10 + 1}")()
    small, large = bench.medians({path.name: bench.ours(path, "cat data.csv")
                                  for path in paths}).values()
    work, base = f"`cat data.csv`, {bench.rows * 10:,} rows", f"{bench.rows:,} rows"
    yield report.ratio_row(work, large.seconds, small.seconds, 11, base)
    yield report.memory_row(work, large, 200 * MIB)
    yield Row(f"{work}: growth in memory", f"within 10% of {base}",
              f"{report.memory(small.peak_bytes)} to {report.memory(large.peak_bytes)}",
              met=large.peak_bytes <= small.peak_bytes * 1.1)
