"""The suite for a folder of many small files."""
from typing import Iterator

from bench import check, report
from bench.clickhouse import clickhouse
from bench.measure import Bench, peers
from bench.peer import Job
from bench.report import MIB, Row


def dataset(bench: Bench) -> Iterator[Row]:
    few, many = bench.table("parts.few"), bench.table("parts.many")
    few_files, files = (f"{len(list(path.glob('*/*'))):,} files" for path in (few, many))

    mounted, _ = bench.race(bench.ours(many, "true", with_mounting=True), {})
    yield Row(f"{files}: mount", "under 0.10 s, reading no file",
              f"{report.duration(mounted.seconds)}, {mounted.bytes_read:.0f} bytes",
              met=mounted.seconds < 0.1 and mounted.bytes_read == 0)

    check.text(bench, "cat _all/data.csv", Job(str(many)))
    check.text(bench, "(echo count; cat _all/count.txt)", Job(str(many), column="count(*)"))
    for name, output in (("count.txt", "count"), ("data.csv", "csv")):
        command, job = f"cat _all/{name}", Job(str(many), output)
        ours, others = bench.race(bench.ours(many, command),
                                  {"few": bench.ours(few, command),
                                   **peers(job, ["DuckDB"]), **clickhouse(bench, job)})
        work, with_few = f"{files}: `{command}`", others.pop("few")
        yield report.speed_row(work, ours, others, 1)
        yield report.ratio_row(work, ours.seconds, with_few.seconds, 12, few_files)
        yield report.memory_row(work, ours, 256 * MIB, others)
