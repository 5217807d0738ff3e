"""The suite for files with huge footers. As a program it writes them: footers.py PATH GROUPS."""
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Iterator

from bench import report
from bench.measure import FULL_ROWS, Bench, Sample, timed
from bench.reading import served
from bench.report import MIB, Row

FILES, COLUMNS, GROUPS, GROUP_ROWS = 32, 1000, 300, 2
SPARE_BYTES = 64 * MIB
LAST_COLUMN = "last-00"


def write_files(folder: Path, groups: int) -> None:
    """Copies of one file, each with another name for its last column, and so its own schema."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    names = [f"c{number}" for number in range(COLUMNS - 1)] + [LAST_COLUMN]
    values = np.arange(groups * GROUP_ROWS)
    first = folder / "00.parquet"
    pq.write_table(pa.table({name: values for name in names}), first, row_group_size=GROUP_ROWS,
                   store_schema=False)
    contents = first.read_bytes()
    for number in range(1, FILES):
        renamed = contents.replace(LAST_COLUMN.encode(), b"last-%02d" % number)
        (folder / f"{number:02}.parquet").write_bytes(renamed)


def files_of(bench: Bench, groups: int) -> Path:
    path = bench.data / "footers"
    if not path.exists():
        print(f"Writing {path}", file=sys.stderr)
        bench.data.mkdir(parents=True, exist_ok=True)
        partial = tempfile.mkdtemp(dir=bench.data)
        try:  # in a process of its own, since our children's peak memory starts from ours
            timed([sys.executable, "-P", "-m", "bench.footers", partial, str(groups)])
            os.rename(partial, path)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        os.sync()
    return bench.table(path.name)


def memory_rows(bench: Bench, source: Path | str, command: str, lines: int | None,
                *options: str) -> Iterator[Row]:
    where = "HTTP, " if isinstance(source, str) else ""
    for mib in (256, 32):
        chosen = [f"memory={mib}M", *options]
        ours, _ = bench.race(bench.ours(source, command, lines=lines,
                                        options=["nocache", *chosen]), {})
        yield memory_row(f"{where}huge footers, `{','.join(chosen)}`: `{command}`", ours, mib)


def memory_row(work: str, ours: Sample, mib: int) -> Row:
    row = report.memory_row(work.replace("|", "\\|"), ours, mib * MIB + SPARE_BYTES)
    return row._replace(ours=f"{row.ours}, in {report.duration(ours.seconds)}")


def footers(bench: Bench) -> Iterator[Row]:
    groups = max(1, GROUPS * bench.rows // FULL_ROWS)
    path = files_of(bench, groups)
    rows = FILES * groups * GROUP_ROWS
    counting = f"grep -x {rows} _all/count.txt"

    yield from memory_rows(bench, path, counting, 1)
    yield from memory_rows(bench, path, counting, 1, "schema=first")
    yield from memory_rows(bench, path, "cat _all/stats.json", None)
    yield from memory_rows(bench, path, "cat _all/columns/c7/values.txt", rows)
    yield from memory_rows(bench, path, "grep total_byte 00.parquet/metadata.json", groups)
    yield from memory_rows(bench, path, "grep ^Row 00.parquet/layout.txt", groups)
    yield from memory_rows(bench, path, "ls -d 0[0-3].*/metadata.json | xargs -P4 -n1 wc -c", 4)
    with served(path / "00.parquet") as (server, _):
        yield from memory_rows(bench, f"{server.url}/", counting, 1)
        yield from memory_rows(bench, f"{server.url}/", "cat _all/columns/c7/values.txt", rows)

    for command in ("ls -l 00.parquet", "head 00.parquet/metadata.json"):
        ours, _ = bench.race(bench.ours(path, command), {})
        yield report.time_row(f"huge footers: `{command}`", ours.seconds, 1)


if __name__ == "__main__":
    write_files(Path(sys.argv[1]), int(sys.argv[2]))
