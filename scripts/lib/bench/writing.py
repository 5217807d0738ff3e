"""The suite for writing Parquet."""
from typing import Iterator

from bench import check, report
from bench.clickhouse import clickhouse
from bench.measure import OURS, Bench, peer, timed
from bench.peer import PEERS, Job
from bench.report import MIB, Row


def export(bench: Bench) -> Iterator[Row]:
    source = bench.table("events.snappy.parquet")
    outputs = {name: bench.scratch / f"{name}.parquet" for name in (OURS, *PEERS, "ClickHouse")}
    jobs = {name: Job(str(source), "parquet", str(path)) for name, path in outputs.items()}
    ours, others = bench.race(
        lambda: timed([bench.program, "export", "--force", "-o", "nocache,codec=zstd", source, ".",
                       outputs[OURS]])[0],
        {**{name: peer(name, jobs[name]) for name in PEERS},
         **clickhouse(bench, jobs["ClickHouse"])})
    check.parquet(outputs[OURS], Job(str(source)))
    sizes = {name: path.stat().st_size for name, path in outputs.items()}
    our_size, work = sizes.pop(OURS), "`export` of the events with zstd"

    yield report.speed_row(work, ours, others, 1)
    yield Row(f"{work}: size", "no larger than any peer's", report.size(our_size),
              ", ".join(f"{name} {report.size(count)}" for name, count in sizes.items()),
              our_size <= min(sizes.values()))
    yield report.memory_row(work, ours, 320 * MIB, others)
