"""Compare data.csv, data.tsv and data.jsonl of every Parquet file beneath a folder with the values
that pyarrow reads, or DuckDB where pyarrow refuses. Exits with 1 if any differs."""
import argparse
import collections
import os
from pathlib import Path

from corpus import check, oracle


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/corpus", description=__doc__)
    parser.add_argument("folder", type=Path, nargs="+", help="or a single file")
    parser.add_argument("-v", "--verbose", action="store_true", help="list every file")
    arguments = parser.parse_args()
    program = Path(os.environ["PARQUETFS"])

    tally: collections.Counter[str] = collections.Counter()
    for folder in arguments.folder:
        paths = oracle.parquet_files(folder)
        if not paths:
            parser.error(f"there is no Parquet file in {folder}")
        for path, outcome, fault in check.judge_all(program, paths):
            tally["FAILED" if fault else outcome] += 1
            if fault or arguments.verbose or outcome.startswith("unchecked"):
                print(f"{path}: {fault or outcome}", flush=True)

    for outcome, count in [*tally.most_common(), ("files", tally.total())]:
        print(f"{count:5} {outcome}")
    return 1 if tally["FAILED"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
