"""ClickHouse as a peer. Its makers publish it for Node.js, as chdb."""
import os
import subprocess
import sys
from pathlib import Path

from bench.measure import Bench, Trial, self_timed
from bench.peer import Job

CHDB = "chdb@3.4.0"
FORMATS = {"csv": "CSVWithNames", "count": "CSVWithNames", "jsonl": "JSONEachRow",
           "parquet": "Parquet"}


def installed(bench: Bench) -> Path:
    prefix = bench.data / CHDB
    if not (prefix / "package-lock.json").exists():
        subprocess.run(["npm", "install", "--prefix", prefix, "--ignore-scripts", "--no-audit",
                        "--no-fund", "--no-update-notifier", CHDB], stdout=sys.stderr, check=True)
    return prefix / "node_modules/chdb"


def literal(value: object) -> str:
    if not isinstance(value, str):
        return str(value)
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def query(job: Job, reader: str) -> str:
    is_dataset = reader == "file" and os.path.isdir(job.source)
    source = f"{reader}({literal(f'{job.source}/*/*.parquet' if is_dataset else job.source)})"
    if job.sql:
        return f"WITH source AS (SELECT * FROM {source}) {job.sql}"
    return (f"SELECT {'count()' if job.output == 'count' else job.column or '*'} FROM {source}"
            + (f" WHERE {job.where[0]} = {literal(job.where[1])}" if job.where else ""))


def clickhouse(bench: Bench, job: Job, reader: str = "file",
               reads: str = "mmap") -> dict[str, Trial]:
    """`reader` is a table function. It reads only what lies beneath its working directory. By
    default it maps a file, and then the bytes that it reads cannot be counted."""
    command: list[str | Path] = ["node", Path(__file__).with_name("clickhouse.js"),
                                 installed(bench), query(job, reader), FORMATS[job.output],
                                 job.target, reads]
    return {"ClickHouse": self_timed(command, Path(job.source).parent)}
