"""The suite for encrypted files."""
from typing import Iterator

from bench import check, report
from bench.measure import Bench, peer
from bench.peer import Job
from bench.report import Row
from bench.streaming import EVENTS

KEY = "a key of 32 letters, for AES-256"
COMMAND = "cat data.csv"


def encrypted(bench: Bench) -> Iterator[Row]:
    plain, source = bench.table(EVENTS), bench.table("events.encrypted.parquet")
    key_file = bench.scratch / "keys.txt"
    key_file.write_text(f"footer = text:{KEY}\n")
    options = ("nocache", f"key_file={key_file}")
    check.text(bench, COMMAND, Job(str(plain)), source=source, options=options)
    samples = bench.medians({
        "encrypted": bench.ours(source, COMMAND, options=options),
        "plain": bench.ours(plain, COMMAND),
        "pyarrow": peer("pyarrow", Job(str(source), key=KEY))})
    row = report.ratio_row(f"`{COMMAND}` of the events under AES-256-GCM",
                           samples.pop("encrypted").seconds, samples.pop("plain").seconds, 1.2,
                           "the plain file")
    yield row._replace(peers=report.times(samples))
