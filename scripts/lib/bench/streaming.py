"""Suites that turn whole tables and columns into text."""
import os
import random
import statistics
import time
from typing import Iterator

from bench import report
from bench.measure import Bench, duckdb_command, peers, shell
from bench.peer import PEERS, Job
from bench.report import MIB, Row

EVENTS = "events.snappy.parquet"
EVERY_PEER = list(PEERS)
JSON_PEERS = [name for name in PEERS if name != "pyarrow"]  # which writes no JSON
COLUMNS = {"user_id": "integer", "ts": "timestamp", "fare": "price", "score": "random double",
           "status": "category", "body": "text"}


def whole_table(bench: Bench, name: str, output: str) -> Iterator[Row]:
    path = bench.table(name)
    ours, others = bench.race(
        bench.ours(path, f"cat data.{output}"),
        peers(Job(str(path), output), EVERY_PEER if output == "csv" else JSON_PEERS))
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
        ours, others = bench.race(bench.ours(path, f"cat columns/{column}/column.csv"),
                                  peers(Job(str(path), column=column), EVERY_PEER))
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
                offset, started = rng.randrange(file.seek(0, os.SEEK_END)), time.perf_counter()
                os.pread(file.fileno(), 4096, offset)
                reads.append(time.perf_counter() - started)
    yield report.time_row("`tail data.csv`, once measured", statistics.median(tails), 0.02)
    yield report.time_row("4 KiB at a random offset, once measured", statistics.median(reads), 0.02)


def start(bench: Bench) -> Iterator[Row]:
    path = bench.table(EVENTS)
    yield report.speed_row("mount and `head data.csv`", *bench.race(
        bench.ours(path, "head data.csv", lines=10, with_mounting=True),
        duckdb_command(Job(str(path), limit=10))), 2)
    path = bench.table("wide.parquet")
    yield report.speed_row("mount and `cat` one column of 1,000", *bench.race(
        bench.ours(path, "cat columns/f500/column.csv", with_mounting=True),
        peers(Job(str(path), column="f500"), EVERY_PEER)), 1)


def scale(bench: Bench) -> Iterator[Row]:
    small, large = bench.medians({name: bench.ours(bench.table(name), "cat data.csv")
                                  for name in (EVENTS, "events.tenfold.parquet")}).values()
    work, base = f"`cat data.csv`, {bench.rows * 10:,} rows", f"{bench.rows:,} rows"
    yield report.ratio_row(work, large.seconds, small.seconds, 11, base)
    yield report.memory_row(work, large, 200 * MIB)
    yield Row(f"{work}: growth in memory", f"within 10% of {base}",
              f"{report.memory(small.peak_bytes)} to {report.memory(large.peak_bytes)}",
              met=large.peak_bytes <= small.peak_bytes * 1.1)
