"""One peer doing one job, in a process of its own, timed after its imports.

Usage: peer.py PEER JOB, where JOB is a Job as JSON. Prints its seconds and the bytes that it read.
"""
import json
import os
import sys
import time
from typing import Any, BinaryIO, Callable, NamedTuple

from bench.proc import proc_number


class Job(NamedTuple):
    source: str  # a file, a URL, or a folder of Hive partitions
    output: str = "csv"  # or jsonl, parquet, count
    target: str = os.devnull
    column: str | None = None
    where: tuple[str, Any] | None = None  # a column, and the value that it equals
    limit: int | None = None
    sql: str | None = None  # in place of the last three: a query of `source`
    key: str | None = None  # of an encrypted source, for pyarrow


Worker = Callable[[Job, BinaryIO], object]


def duckdb_query(job: Job) -> str:
    source = (f"'{job.source}/*/*.parquet', hive_partitioning=true, union_by_name=true"
              if os.path.isdir(job.source) else f"'{job.source}'")
    if job.sql:
        return f"WITH source AS NOT MATERIALIZED (FROM read_parquet({source})) {job.sql}"
    return (f"SELECT {'count(*)' if job.output == 'count' else job.column or '*'}"
            f" FROM read_parquet({source})"
            + (f" WHERE {job.where[0]} = {job.where[1]!r}" if job.where else "")
            + (f" LIMIT {job.limit}" if job.limit else ""))


def load_duckdb() -> Worker:
    import duckdb
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    formats = {"csv": "csv", "count": "csv", "jsonl": "json", "parquet": "parquet, CODEC zstd"}
    # By descriptor, so that it cannot replace or remove /dev/null.
    return lambda job, out: connection.execute(
        f"COPY ({duckdb_query(job)}) TO '/proc/self/fd/{out.fileno()}'"
        f" (USE_TMP_FILE false, FORMAT {formats[job.output]})")


def load_polars(eager: bool) -> Worker:
    import polars as pl

    def work(job: Job, out: BinaryIO) -> None:
        frame = pl.scan_parquet(job.source)
        if job.sql:
            frame = pl.SQLContext(source=frame).execute(job.sql)
        if job.where:
            frame = frame.filter(pl.col(job.where[0]) == job.where[1])
        if job.limit:
            frame = frame.head(job.limit)
        frame = frame.select(pl.len() if job.output == "count" else job.column or pl.all())
        verb = {"jsonl": "ndjson", "parquet": "parquet"}.get(job.output, "csv")
        write = (getattr(frame.collect(), f"write_{verb}") if eager
                 else getattr(frame, f"sink_{verb}"))
        write(out)  # Its Parquet is zstd by default.

    return work


def load_pyarrow() -> Worker:
    import pyarrow.csv
    import pyarrow.dataset  # read_table would import it, on the clock
    import pyarrow.parquet as pq
    import pyarrow.parquet.encryption as pe

    def work(job: Job, out: BinaryIO) -> None:
        keys = pe.create_decryption_properties(job.key.encode()) if job.key else None
        table = pq.read_table(job.source, columns=job.column and [job.column],
                              filters=job.where and [(job.where[0], "=", job.where[1])],
                              decryption_properties=keys)
        if job.output == "parquet":
            pq.write_table(table, out.name, compression="zstd")
        else:
            pyarrow.csv.write_csv(table, out.name)

    return work


def load_pyarrow_loop() -> Worker:
    """Writes each picture of a column to a file beside the target."""
    import pyarrow.parquet as pq

    def work(job: Job, out: BinaryIO) -> None:
        folder, row = os.path.dirname(out.name), 0
        for batch in pq.ParquetFile(job.source).iter_batches(100, columns=[job.column]):
            for cell in batch[0].to_pylist():
                with open(f"{folder}/{row:06}.jpg", "wb") as file:
                    file.write(cell["bytes"])
                row += 1

    return work


PEERS: dict[str, Callable[[], Worker]] = {
    "DuckDB": load_duckdb,
    "Polars": lambda: load_polars(eager=False),
    "Polars eager": lambda: load_polars(eager=True),
    "pyarrow": load_pyarrow,
}
PICTURE_PEERS = {"pyarrow loop": load_pyarrow_loop}


def main(loaders: dict[str, Callable[[], Worker]]) -> None:
    work, job = loaders[sys.argv[1]](), Job(*json.loads(sys.argv[2]))
    with open(job.target, "wb") as out:
        read_before, started = proc_number("self", "io", "rchar"), time.perf_counter()
        work(job, out)
        print(time.perf_counter() - started, proc_number("self", "io", "rchar") - read_before)


if __name__ == "__main__":
    main(PEERS | PICTURE_PEERS)
