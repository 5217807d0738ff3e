"""The suite for very many row groups and files. As a program: crowds.py NAME PATH ROWS."""
import os
import sys
import time
from pathlib import Path
from typing import Iterator

from bench import report
from bench.measure import Bench, Sample, shell
from bench.reading import CAT_COLUMN, DELAY_SECONDS, at_server, served
from bench.report import Row

GROUP_ROWS, ROWS_FOR_A_FILE, FILES_IN_A_DAY = 500, 50, 100
PAST_TTL_SECONDS = 1.5


def write_groups(path: Path, rows: int) -> None:
    from bench import tables

    tables.file(tables.events, group_rows=GROUP_ROWS)(path, rows)


def write_files(path: Path, rows: int) -> None:
    """Each file has a partition of its own. Those of one day are hard links to one."""
    from bench import tables

    for day in range(max(1, rows // ROWS_FOR_A_FILE // FILES_IN_A_DAY)):
        first = path / f"day={day}/shop=0/0.parquet"
        first.parent.mkdir(parents=True)
        tables.file(tables.events)(first, ROWS_FOR_A_FILE)
        for shop in range(1, FILES_IN_A_DAY):
            folder = path / f"day={day}/shop={shop}"
            folder.mkdir()
            os.link(first, folder / first.name)


WRITERS = {"crowd.parquet": write_groups, "crowd": write_files}


def many_groups(bench: Bench) -> Iterator[Row]:
    path = bench.written("crowd.parquet", "bench.crowds")
    with served(path, DELAY_SECONDS) as (server, url):
        column, others = bench.race(at_server(server, bench.ours(url, CAT_COLUMN)),
                                    {"whole": at_server(server, bench.ours(url, "cat data.csv"))})
    whole = others["whole"]
    work = f"{bench.rows // GROUP_ROWS:,} row groups, 50 ms a request: `column.csv`"
    yield Row(f"{work}: requests", "within 1.5× `data.csv`",
              f"{column.requests:,.0f} against {whole.requests:,.0f}",
              met=column.requests <= 1.5 * whole.requests)
    yield report.ratio_row(work, column.seconds, whole.seconds, 1, "`data.csv`")


def many_files(bench: Bench) -> Iterator[Row]:
    path = bench.written("crowd", "bench.crowds")
    with bench.mounted(path) as mount:
        def listing() -> Sample:
            time.sleep(PAST_TTL_SECONDS)
            return Sample(shell("ls -l _all", mount.path))

        shell("ls -l _all", mount.path)
        again, _ = bench.race(listing, {})
    files = sum(1 for _ in path.glob("*/*/*"))
    yield report.time_row(f"{files:,} partitions: `ls -l _all` again, after `ttl`",
                          again.seconds, 1)


def crowds(bench: Bench) -> Iterator[Row]:
    yield from many_groups(bench)
    yield from many_files(bench)


if __name__ == "__main__":
    WRITERS[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
