"""Checks, off the clock, that what was timed is the right answer."""
import json
import shlex
import tempfile
from pathlib import Path
from typing import Any, Sequence

from bench.measure import DUCKDB, Bench, timed
from bench.peer import Job, duckdb_query

READERS = {"csv": "read_csv('/dev/stdin', header=true, escape='\"', auto_detect=false, columns={})",
           "jsonl": "read_ndjson('/dev/stdin', columns={})"}
QUANTILES = {"p1": 0.01, "p25": 0.25, "p50": 0.5, "p75": 0.75, "p99": 0.99}


def digest_command(rows: str, in_order: bool = False) -> list[str]:
    """Prints the number of rows and the sum of their hashes."""
    if in_order:
        rows = f"(SELECT row_number() OVER (), * FROM {rows})"
    return [DUCKDB, "-csv", "-noheader", "-c", f"SELECT count(*), sum(hash(t)) FROM {rows} t"]


def expect(job: Job, what: str, digest: str, in_order: bool = False) -> None:
    with tempfile.TemporaryDirectory() as spills:
        wanted = timed(digest_command(f"({duckdb_query(job)})", in_order), Path(spills))[1]
    if digest != wanted:
        raise RuntimeError(f"{what} differs from {job.source}: its rows and hash are "
                           f"{digest.strip()}, not {wanted.strip()}")


def answer(bench: Bench, sql: str) -> Any:
    return json.loads(timed([DUCKDB, "-json", "-c", sql], bench.scratch)[1])


def text(bench: Bench, command: str, job: Job, in_order: bool = False,
         source: Path | None = None, options: Sequence[str] = ("nocache",)) -> None:
    """DuckDB must find the same values in what the command prints as in the Parquet. The command
    runs in a mount of `source`, if that is not the job's."""
    described = answer(bench, f"FROM (DESCRIBE {duckdb_query(job)})")
    types = {column["column_name"]: column["column_type"] for column in described}
    reader = shlex.join(digest_command(READERS[job.output].format(types), in_order))
    with bench.mounted(source or job.source, options) as mount:
        digest = timed(["bash", "-o", "pipefail", "-c", f"{command} | {reader}"], mount.path)[1]
    expect(job, f"`{command}`", digest, in_order)


def parquet(path: Path, job: Job) -> None:
    expect(job, str(path), timed(digest_command(f"read_parquet('{path}')"))[1])


def wrong_figures(bench: Bench, source: Path, column: dict[str, Any], kind: str) -> list[str]:
    """Those of one column of profile.json that are not what DuckDB computes exactly."""
    def literal(value: Any) -> str:
        return f"$${value}$$::{kind}"

    values = f'(SELECT "{column["name"]}" AS x FROM read_parquet($${source}$$))'
    found = {"min(x)": column["min"], "max(x)": column["max"],
             **{f"quantile_disc(x, {QUANTILES[name]})": value
                for name, value in column.get("quantiles", {}).items()}}
    claims = [f"count(*) - count(x) = {column['nulls']}",
              f"count(DISTINCT x) = {column['distinct']}",
              *(f"{figure} = {literal(value)}" for figure, value in found.items()),
              *(f"count_if(x = {literal(top['value'])}) = {top['count']}" for top in column["top"])]
    if "mean" in column:
        claims += [f"abs({figure}(x::DOUBLE) / {column[name]} - 1) < 1e-6"
                   for name, figure in [("mean", "avg"), ("stddev", "stddev_samp")]]
    verdicts = answer(bench, f"SELECT [{', '.join(claims)}] AS held FROM {values}")[0]["held"]
    return [claim for claim, is_true in zip(claims, verdicts) if not is_true]


def profile(bench: Bench, source: Path) -> None:
    """profile.json must have DuckDB's figures, and profile.txt the same distinct counts."""
    with bench.mounted(source) as mount:
        columns = json.loads((mount.path / "profile.json").read_text())["columns"]
        shown = (mount.path / "profile.txt").read_text()
    described = answer(bench, f"FROM (DESCRIBE FROM read_parquet($${source}$$))")
    for column, wanted in zip(columns, described, strict=True):
        wrong = wrong_figures(bench, source, column, wanted["column_type"])
        if f"{column['distinct']:,}" not in shown:
            wrong.append("profile.txt has its distinct count")
        if wrong:
            raise RuntimeError(f"in the profile of {column['name']}, it is false that {wrong[0]}")
