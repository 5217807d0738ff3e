"""Suites for counting, searching, grouping, sorting, sampling and profiling."""
from pathlib import Path
from typing import Iterator, NamedTuple

from bench import check, report
from bench.clickhouse import clickhouse
from bench.measure import Bench, peers, timed
from bench.peer import Job
from bench.report import MIB, Row

EVENTS = "events.snappy.parquet"
MEMORY_MIB = 256
MEMORY_LIMIT = (MEMORY_MIB + 64) * MIB
OPTIONS = ("nocache", f"memory={MEMORY_MIB}M")
SAMPLE_ROWS = 1000
POLARS = ("Polars", "Polars eager")


class Question(NamedTuple):
    path: str
    limit: float  # of our time, in units of DuckDB's
    sql: str  # of the table `source`
    exact_sql: str = ""  # for the check, where `sql` leaves ties or a sum's last digits open
    table: str = EVENTS


def count(test: str, limit: float, condition: str, table: str = EVENTS) -> Question:
    return Question(f"where/{test}/count.txt", limit,
                    f"SELECT count(*) FROM source WHERE {condition}", table=table)


GROUPS = ("SELECT user_id, count(*) AS count, sum(fare){} AS fare_sum FROM source"
          " GROUP BY user_id ORDER BY count DESC, user_id LIMIT 10")
SAMPLE = Question(f"sample/{SAMPLE_ROWS}/data.csv", 2,
                  f"FROM source USING SAMPLE {SAMPLE_ROWS} ROWS")
SORT = Question("sort/user_id/data.csv", 1, "SELECT * FROM source ORDER BY user_id",
                "FROM source ORDER BY user_id, id")
PROFILE = Question("profile.txt", 1, "FROM (SUMMARIZE source)")
QUESTIONS = [
    count("body:contains:timeout", 1.5, "contains(body, 'timeout')"),
    count("body:matches:failed.*timeout", 1.5, "regexp_matches(body, 'failed.*timeout')"),
    Question("group/status/data.csv", 1.5,
             "SELECT status, count(*) AS count FROM source GROUP BY status ORDER BY count DESC"),
    Question("group/user_id,fare:sum/rows/:10/data.csv", 1, GROUPS.format(""),
             GROUPS.format("::DECIMAL(18, 2)")),
    Question("sort/fare:desc/rows/:10/data.csv", 3, "FROM source ORDER BY fare DESC LIMIT 10",
             "FROM source ORDER BY fare DESC, id LIMIT 10"),
    SAMPLE, SORT, PROFILE,
    count("history.status=RETRY", 1, "list_contains([ride.status FOR ride IN history], 'RETRY')",
          "nested.parquet"),
]


def sampled_rows(bench: Bench, source: Path) -> str:
    """SQL for the rows that our sample names, once they prove to be as many as were asked for."""
    with bench.mounted(source, OPTIONS) as mount:
        ids = timed(["cat", f"sample/{SAMPLE_ROWS}/columns/id/values.txt"], mount.path)[1].split()
    if len(set(ids)) != min(SAMPLE_ROWS, bench.rows):
        raise RuntimeError(f"a sample of {SAMPLE_ROWS} has {len(set(ids))} different rows")
    return f"FROM source WHERE id IN ({', '.join(ids)}) ORDER BY id"


def check_answer(bench: Bench, question: Question, source: Path) -> None:
    if question is PROFILE:
        check.profile(bench, source)
        return
    sql = sampled_rows(bench, source) if question is SAMPLE else question.exact_sql or question.sql
    header = "echo count | cat - " if question.path.endswith("count.txt") else "cat "
    check.text(bench, f"{header}'{question.path}'", Job(str(source), sql=sql), in_order=True)


def ask(bench: Bench) -> Iterator[Row]:
    for question in QUESTIONS:
        source = bench.table(question.table)
        check_answer(bench, question, source)
        job = Job(str(source), sql=question.sql)
        ours, others = bench.race(
            bench.ours(source, f"cat '{question.path}'", options=OPTIONS),
            peers(job, ["DuckDB"]) | (clickhouse(bench, job) if question is SORT else {}))
        duckdb, work = others.pop("DuckDB"), f"`{question.path}`"
        yield report.ratio_row(work, ours.seconds, duckdb.seconds, question.limit,
                               "DuckDB")._replace(peers=report.times(others))
        yield report.memory_row(work, ours, MEMORY_LIMIT, {"DuckDB": duckdb, **others})


def counts(bench: Bench) -> Iterator[Row]:
    """The target is set against Polars, and the other peers are shown."""
    source, key = bench.table(EVENTS), f"M-{bench.rows * 42 // 50}"
    for question in (count("score:gt:0.999", 1, "score > 0.999"),
                     count("status=FAIL", 1, "status = 'FAIL'"),
                     count(f"message_id={key}", 1, f"message_id = '{key}'")):
        check_answer(bench, question, source)
        job = Job(str(source), sql=question.sql)
        ours, others = bench.race(bench.ours(source, f"cat '{question.path}'"),
                                  peers(job, [*POLARS, "DuckDB"]) | clickhouse(bench, job))
        polars = min((others[name] for name in POLARS), key=lambda sample: sample.seconds)
        row = report.speed_row(f"`{question.path}`", ours, {"Polars": polars}, question.limit)
        yield row._replace(peers=report.times(others))


def ask_scale(bench: Bench) -> Iterator[Row]:
    for question in (SORT, PROFILE):
        check_answer(bench, question, bench.table("events.tenfold.parquet"))
        sources = bench.table(EVENTS), bench.table("events.tenfold.parquet")
        small, large = bench.medians({
            source.name: bench.ours(source, f"cat '{question.path}'", options=OPTIONS)
            for source in sources}).values()
        work, base = f"`{question.path}`, {bench.rows * 10:,} rows", f"{bench.rows:,} rows"
        yield report.ratio_row(work, large.seconds, small.seconds, 13, base)
        yield report.memory_row(work, large, MEMORY_LIMIT, {base: small})
