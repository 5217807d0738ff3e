"""Suites in which several scans want the same memory."""
import statistics
import subprocess
import time
from typing import Iterator

from bench import report
from bench.measure import Bench, Sample, shell, usage_of
from bench.report import MIB, Row

MEMORY_MIB, SLACK_MIB, HEADS = 256, 64, 5
PASTE = "paste columns/a/values.txt columns/b/values.txt"
THREE_CATS = "bash -c 'cat data.csv & a=$!; cat data.csv & b=$!; cat data.csv && wait $a $b'"


def large_pages(bench: Bench) -> Iterator[Row]:
    path = bench.table("large-pages.parquet")
    size = path.stat().st_size
    for name, command in (("`paste` of two columns", PASTE), ("three `cat data.csv`", THREE_CATS)):
        for memory in (MEMORY_MIB, 32):
            ours = bench.medians({name: bench.ours(
                path, command, options=("nocache", f"memory={memory}M"))})[name]
            work = f"{name}, 100 MiB pages, `memory={memory}M`"
            yield report.memory_row(work, ours, (memory + SLACK_MIB) * MIB)
            if memory == MEMORY_MIB:
                yield Row(f"{work}: bytes read", "under 3× the file",
                          f"{ours.bytes_read / size:.2f}×, in {report.duration(ours.seconds)}",
                          met=ours.bytes_read < 3 * size)


def heads(bench: Bench, during_export: bool) -> Sample:
    """Each `head` is of another row group, so that none finds its pages in memory."""
    with bench.mounted(bench.table("two-tables")) as mount:
        def head(group: int) -> float:
            time.sleep(0.2)
            return shell(f"head events.parquet/row_groups/{group}/data.csv", mount.path, lines=10)

        if not during_export:
            return Sample(statistics.median(map(head, range(HEADS))))
        with subprocess.Popen(["cat", "integers.parquet/data.parquet"], cwd=mount.path,
                              stdout=subprocess.DEVNULL) as export:
            seconds = statistics.median(map(head, range(HEADS)))
            if export.poll() is not None:
                raise RuntimeError("the export ended before the last `head`: use more rows")
        if export.returncode:
            raise subprocess.CalledProcessError(export.returncode, export.args)
        return usage_of(mount)._replace(seconds=seconds)


def turns(bench: Bench) -> Iterator[Row]:
    idle, busy = bench.medians({"idle": lambda: heads(bench, False),
                                "busy": lambda: heads(bench, True)}).values()
    work = "`head data.csv` during `data.parquet` of 60 int64 columns"
    yield report.ratio_row(work, busy.seconds, idle.seconds, 5, "its idle time")
    yield report.memory_row(work, busy, (MEMORY_MIB + SLACK_MIB) * MIB)
