"""Suites that turn whole tables and columns into text."""
import os
import random
import statistics
import time
from typing import Iterator

from bench import check, report
from bench.clickhouse import clickhouse
from bench.measure import Bench, Sample, duckdb_command, peers, shell, timed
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
                      peers(job, EVERY_PEER if job.output == "csv" else JSON_PEERS)
                      | clickhouse(bench, job))


def whole_table(bench: Bench, name: str, output: str, factor: float) -> Iterator[Row]:
    ours, others = checked_race(bench, f"cat data.{output}", Job(str(bench.table(name)), output))
    work = f"`cat data.{output}`, {name}"
    yield report.speed_row(work, ours, others, factor)
    yield report.memory_row(work, ours, 200 * MIB, others)


def csv(bench: Bench) -> Iterator[Row]:
    for name, factor in {EVENTS: 3, "events.indexed.parquet": 2,
                         "events.one-group.parquet": 2}.items():
        yield from whole_table(bench, name, "csv", factor)


def shapes(bench: Bench) -> Iterator[Row]:
    for name, factor in {"lineitem.parquet": 3, "taxi.parquet": 2, "taxi.polars.parquet": 2.5,
                         "long-text.parquet": 2, "documents.parquet": 1, "integers.parquet": 1.5,
                         "wide.parquet": 1.5}.items():
        yield from whole_table(bench, name, "csv", factor)


def jsonl(bench: Bench) -> Iterator[Row]:
    for name, factor in {EVENTS: 2, "nested.parquet": 2, "documents.parquet": 1,
                         "embeddings.parquet": 1.5}.items():
        yield from whole_table(bench, name, "jsonl", factor)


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
    with bench.mounted(path) as mount:
        size = int(timed(["sh", "-c", "cat data.csv | wc -c"], mount.path)[1])
    counted = bench.medians({
        "cat": bench.ours(path, "cat data.csv"),
        "wc -l": bench.ours(path, f"wc -l data.csv | grep '^{bench.rows + 1} '"),
        "wc -c": bench.ours(path, f"wc -c data.csv | grep '^{size} '")})
    for command, limit in (("wc -l", 2), ("wc -c", 0.5)):
        yield report.ratio_row(f"first `{command} data.csv`", counted[command].seconds,
                               counted["cat"].seconds, limit, "our `cat`")

    tails, reads, rng = [], [], random.Random(1)
    for _ in range(bench.runs):
        # Opening measures the file and reads none of it, so the kernel has none of it cached.
        with bench.mounted(path) as mount, (mount.path / "data.csv").open("rb", 0) as file:
            tails.append(shell("tail data.csv", mount.path, lines=10))
            for _ in range(10):
                offset = rng.randrange(file.seek(0, os.SEEK_END) - 4096)
                started = time.perf_counter()
                got = len(os.pread(file.fileno(), 4096, offset))
                reads.append(time.perf_counter() - started)
                if got != 4096:
                    raise RuntimeError(f"a read of 4096 bytes at {offset} gave {got}")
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
