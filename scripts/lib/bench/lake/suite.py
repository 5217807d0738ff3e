"""Delta Lake and Iceberg tables: beside their own readers, and beside plain files."""
import csv
import sys
from pathlib import Path
from typing import Iterator, Sequence

from bench import check, report
from bench.clickhouse import clickhouse
from bench.measure import Bench, Sample, Trial, peer
from bench.peer import Job
from bench.report import MIB, Row

DELETES = {"Delta": {"deletion vectors": "delta-vectors"},
           "Iceberg": {"position deletes": "iceberg-positions",
                       "deletion vectors": "iceberg-vectors"}}


def readers(bench: Bench, kind: str, job: Job) -> dict[str, Trial]:
    python = Path(sys.executable) if kind == "Delta" else Path(sys.prefix, "iceberg/bin/python")
    program: Sequence[str | Path] = [python, "-P", "-m", "bench.lake.peer"]
    if kind == "Delta":
        return {**{name: peer(name, job, program) for name in ("deltalake", "deltalake SQL")},
                "Polars": peer("Polars on Delta", job, program),
                **clickhouse(bench, job, "deltaLakeLocal")}
    named = job._replace(source=str(next(Path(job.source).glob("metadata/*.metadata.json"))))
    return {"pyiceberg": peer("pyiceberg", named, program),
            "Polars": peer("Polars on Iceberg", named, program),
            **clickhouse(bench, job, "icebergLocal")}


def checked(name: str, trial: Trial, answer: Path, wanted: set[str]) -> Trial:
    """The trial must leave, after any header, one row that has all of the wanted cells."""
    def run() -> Sample:
        answer.unlink(missing_ok=True)
        sample = trial()
        rows = list(csv.reader(answer.read_text().splitlines()))
        if not 1 <= len(rows) <= 2 or not wanted <= set(rows[-1]):
            raise RuntimeError(f"{name} should give one row with {wanted}, not {rows[:3]}")
        return sample

    return run


def race_row(bench: Bench, kind: str, path: str, job: Job, wanted: set[str]) -> Row:
    answer = Path(job.target)
    trials = {"ours": bench.ours(job.source, f"cat {path} >'{answer}'", with_mounting=True),
              **readers(bench, kind, job)}
    others = bench.medians({name: checked(name, trial, answer, wanted)
                            for name, trial in trials.items()})
    return report.speed_row(f"{kind}: mount and `{path}`", others.pop("ours"), others, 2)


def whole_rows(bench: Bench, kind: str, folder: Path, plain: Job) -> Iterator[Row]:
    tables = {"": kind.lower(), **{f", a tenth deleted by {how}": name
                                   for how, name in DELETES[kind].items()}}
    live = plain._replace(sql="FROM source WHERE user_id % 10 <> 0")
    for how, name in tables.items():
        check.text(bench, "cat data.csv", live if how else plain, source=folder / name)
    samples = bench.medians({
        "plain": bench.ours(folder / "plain", "cat _all/data.csv", with_mounting=True),
        **{how: bench.ours(folder / name, "cat data.csv", with_mounting=True)
           for how, name in tables.items()}})
    for how in tables:
        yield report.ratio_row(f"{kind}{how}: mount and `cat data.csv`", samples[how].seconds,
                               samples["plain"].seconds, 1.5 if how else 1.2, "the plain files")


def memory_rows(bench: Bench, kind: str, folder: Path, count: int, lookup: str) -> Iterator[Row]:
    source = folder / f"{kind.lower()}-many"
    files, few = (sum(1 for _ in path.glob("**/*part-*")) for path in (source, folder / "plain"))
    copies = files // few
    for command, lines in [(f"grep -x {count * copies} count.txt", 1),
                           (f"cat {lookup}", 1 + copies),
                           (f"cat data.csv | wc -l | grep -x {count * copies + 1}", 1)]:
        ours, _ = bench.race(bench.ours(source, command, lines=lines), {})
        shown = command.replace("|", "\\|")
        row = report.memory_row(f"{kind}, {files:,} files: `{shown}`", ours, 256 * MIB)
        yield row._replace(ours=f"{row.ours}, in {report.duration(ours.seconds)}")


def lake(bench: Bench) -> Iterator[Row]:
    folder = bench.written("lake", "bench.lake.tables")
    plain = Job(f"{folder}/plain/*.parquet")
    count = check.answer(bench, f"SELECT count(*) AS n FROM '{plain.source}'")[0]["n"]
    key = count * 42 // 100 + 42
    row, = check.answer(bench, "SELECT id, user_id, message_id, status, body"
                               f" FROM '{plain.source}' WHERE id = {key}")
    lookup = f"where/id={key}/data.csv"
    for kind in DELETES:
        yield from whole_rows(bench, kind, folder, plain)  # first, which fills the page cache
        job = Job(str(folder / kind.lower()), target=str(bench.scratch / "answer.csv"))
        yield race_row(bench, kind, "count.txt", job._replace(output="count"), {str(count)})
        yield race_row(bench, kind, lookup, job._replace(where=("id", key)),
                       set(map(str, row.values())))
        yield from memory_rows(bench, kind, folder, count, lookup)
