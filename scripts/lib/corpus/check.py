"""Running parquetfs on one file, and saying where it first departs from what is expected."""
import itertools
import multiprocessing
import re
import resource
import signal
import subprocess
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path
from typing import Iterator, NamedTuple

from corpus.oracle import Expectation, expect
from textmodel.formats import FORMATS

TIMEOUT_SECONDS = 120
PEER_MEMORY_BYTES = 3 << 30
EXCERPT_BYTES = 60


def first_difference(expected: bytes, actual: bytes) -> str:
    pairs = itertools.zip_longest(expected.splitlines(True), actual.splitlines(True), fillvalue=b"")
    number, (want, got) = next(item for item in enumerate(pairs, 1) if item[1][0] != item[1][1])
    column = next((i for i, (a, b) in enumerate(zip(want, got)) if a != b), 0)
    excerpt = slice(max(0, column - EXCERPT_BYTES), column + EXCERPT_BYTES)
    return f"line {number}\n    expected {want[excerpt]!r}\n    but got  {got[excerpt]!r}"


def fault(program: Path, path: Path, expectation: Expectation) -> str | None:
    """None if all is well."""
    command = [str(program), "cat", "-o", "nocache", str(path), *(f"data.{x}" for x in FORMATS)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return f"still running after {TIMEOUT_SECONDS} s"
    error = done.stderr.decode(errors="replace").replace(str(path), "FILE")

    if done.returncode not in (0, 1):
        return f"ended with status {done.returncode}: {error}"
    error = error.partition("\n")[0]  # It is repeated for each format.
    if expectation.table is None and expectation.refusal is None:
        return None
    if done.returncode == 1:
        if expectation.refusal is None:
            return f"refused: {error}"
        if re.search(expectation.refusal, error, re.IGNORECASE):
            return None
        return f"refused, but without saying /{expectation.refusal}/: {error}"
    if expectation.table is None:
        return f"read, but should be refused with /{expectation.refusal}/"

    rest = done.stdout
    for name, render in FORMATS.items():
        text = render(expectation.table)
        if not rest.startswith(text):
            return f"data.{name} differs at {first_difference(text, rest)}"
        rest = rest[len(text):]
    return f"has text after its last row: {rest[:EXCERPT_BYTES]!r}" if rest else None


class Verdict(NamedTuple):
    path: Path
    outcome: str
    fault: str | None


def expect_within_limits(path: Path) -> Expectation:
    """A peer that runs out of time is ended by SIGALRM, with this process."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (PEER_MEMORY_BYTES, before[1]))
    signal.alarm(TIMEOUT_SECONDS)
    try:
        return expect(path)
    except MemoryError:
        return Expectation("a peer ran out of memory")
    finally:
        signal.alarm(0)
        resource.setrlimit(resource.RLIMIT_DATA, before)  # A sanitized program would not start.


def judge(program: Path, path: Path, expectation: Expectation | None = None) -> Verdict:
    expectation = expectation or expect_within_limits(path)
    outcome = ("agree" if expectation.table is not None else
               "unchecked" if expectation.refusal is None else "rightly refused")
    return Verdict(path, f"{outcome} ({expectation.source})", fault(program, path, expectation))


def judge_all(program: Path, paths: list[Path]) -> Iterator[Verdict]:
    """The peers run in another process, since a damaged file can crash or stall them."""
    remaining = paths[::-1]
    while remaining:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as peers:
            try:
                while remaining:
                    path = remaining.pop()
                    yield peers.submit(judge, program, path).result()
            except BrokenProcessPool:
                yield judge(program, path, Expectation("a peer crashed or stalled"))
