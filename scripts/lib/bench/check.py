"""Checks, off the clock, that what was timed is the whole table and nothing else."""
import json
import shlex
from pathlib import Path

from bench.measure import DUCKDB, Bench, timed
from bench.peer import Job, duckdb_query

READERS = {"csv": "read_csv('/dev/stdin', header=true, escape='\"', auto_detect=false, columns={})",
           "jsonl": "read_ndjson('/dev/stdin', columns={})"}


def digest_command(rows: str) -> list[str]:
    """Prints the number of rows and the sum of their hashes, which ignores their order."""
    return [DUCKDB, "-csv", "-noheader", "-c", f"SELECT count(*), sum(hash(t)) FROM {rows} t"]


def expect(job: Job, what: str, digest: str) -> None:
    wanted = timed(digest_command(f"({duckdb_query(job)})"))[1]
    if digest != wanted:
        raise RuntimeError(f"{what} differs from {job.source}: its rows and hash are "
                           f"{digest.strip()}, not {wanted.strip()}")


def text(bench: Bench, command: str, job: Job) -> None:
    """DuckDB must find the same values in what the command prints as in the Parquet."""
    described = timed([DUCKDB, "-json", "-c", f"FROM (DESCRIBE {duckdb_query(job)})"])[1]
    types = {column["column_name"]: column["column_type"] for column in json.loads(described)}
    reader = shlex.join(digest_command(READERS[job.output].format(types)))
    with bench.mounted(job.source) as mount:
        digest = timed(["bash", "-o", "pipefail", "-c", f"{command} | {reader}"], mount.path)[1]
    expect(job, f"`{command}`", digest)


def parquet(path: Path, job: Job) -> None:
    expect(job, str(path), timed(digest_command(f"read_parquet('{path}')"))[1])
