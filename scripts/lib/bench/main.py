"""Measure parquetfs beside ClickHouse, DuckDB, Polars and pyarrow, and print a Markdown table.
Exits with 1 if a target is missed."""
import argparse
import importlib.metadata
import os
import platform
import re
import tempfile
import time
from pathlib import Path

from bench import asking, cells, datasets, footers, reading, report, sharing, streaming, writing
from bench.crowds import crowds
from bench.encryption import encrypted
from bench.lake.suite import lake
from bench.measure import FULL_ROWS, Bench
from bench.programs import programs
from bench.snappy import snappy

SUITES = {suite.__name__: suite for suite in (
    streaming.csv, streaming.shapes, streaming.jsonl, streaming.columns, streaming.seek,
    streaming.start, streaming.scale, reading.browse, reading.lookup, reading.remote,
    reading.latency, datasets.dataset, footers.footers, sharing.large_pages, sharing.turns,
    writing.export, cells.pictures, cells.listing, asking.counts, asking.ask, asking.ask_scale,
    lake, encrypted, crowds, programs, snappy)}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE",
                        help=f"any of: {' '.join(SUITES)} (default: all)")
    parser.add_argument("--runs", type=positive, default=3, help="of each (default: %(default)s)")
    parser.add_argument("--rows", type=positive, default=FULL_ROWS,
                        help="in the events table; the targets hold for %(default)s")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[3] / "build-bench",
                        help="where the tables are kept between runs (default: build-bench)")
    arguments = parser.parse_args()
    for name in arguments.suites:
        if name not in SUITES:
            parser.error(f"there is no suite {name}; there are: {' '.join(SUITES)}")
    return arguments


def conditions(bench: Bench) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = (f"{name} {importlib.metadata.version(name)}"
                for name in ("DuckDB", "Polars", "pyarrow"))
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"Linux {platform.release()}; {', '.join(versions)}; {bench.rows:,} events; "
            f"medians of {bench.runs}.")


def main() -> int:
    arguments, started, verdicts = parse_arguments(), time.monotonic(), []
    # The server is on loopback, and the peers would ask a proxy for it.
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1"
    data = arguments.data.resolve()
    if arguments.rows != FULL_ROWS:
        data /= f"{arguments.rows}-rows"
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(os.environ["PARQUETFS"]).resolve(), data, Path(scratch).resolve(),
                      arguments.rows, arguments.runs)
        print(f"{conditions(bench)}\n\n{report.HEADER}")
        for name in arguments.suites or SUITES:
            for row in SUITES[name](bench):
                print(row.markdown(), flush=True)
                verdicts.append(row.met)
    minutes = (time.monotonic() - started) / 60
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets met, in {minutes:.1f} minutes.")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    raise SystemExit(main())
