"""The suite that runs each streamer beside the same program made to wait for the size."""
import contextlib
import tempfile
import threading
import time
from pathlib import Path
from typing import Iterator, NamedTuple

from bench import report
from bench.measure import Bench, Sample
from bench.reading import DELAY_SECONDS
from bench.report import MB, Row
from bench.streaming import EVENTS
from support.mock_http import Mock, Reply, Request

NOISE = 1.1  # a streamer that takes this many times as long still counts as no slower
LINK_BYTES_A_SECOND = 100 * MB
SUM = "-F, '{ sum += $3 } END { print sum }' data.csv"


class Use(NamedTuple):
    command: str
    share: float = 0.2  # of the table's rows, so that each takes about a second


OF_ANY_SOURCE = [Use("wc -l data.csv"), Use("rg -c FAIL data.jsonl"), Use("file data.jsonl"),
                 Use("lz4 -c data.csv")]

OF_A_REMOTE_SOURCE = [
    Use("cut -d, -f2 data.csv"), Use("paste columns/id/values.txt columns/body/values.txt"),
    Use("uniq data.csv"), Use("nl data.csv"), Use("base64 data.csv"),
    Use("sed -n /FAIL/p data.csv"), Use(f"gawk {SUM}"), Use(f"mawk {SUM}"),
    Use("md5sum data.csv"), Use("sha1sum data.csv"), Use("sha256sum data.csv"),
    Use("sha512sum data.csv"), Use("b2sum data.csv"), Use("coreutils md5sum data.csv"),
    Use("xz -0c data.csv", 0.02), Use("bzip2 -c data.csv", 0.02)]


@contextlib.contextmanager
def served_over_a_link(path: Path) -> Iterator[str]:
    """Replies take turns on one link, since on loopback a fetch would cost next to nothing."""
    link = threading.Lock()

    def send_slowly(mock: Mock, request: Request) -> Reply:
        reply: Reply = mock.respond(request)
        with link:
            time.sleep(reply.file[2] / LINK_BYTES_A_SECOND if reply.file else 0)
        return reply

    with Mock(path.parent, DELAY_SECONDS) as server:
        server.intercept = send_slowly
        yield f"{server.url}/{path.name}"


def both_ways(bench: Bench, source: Path | str, use: Use, *options: str) -> tuple[Sample, Sample]:
    """As a streamer, and not. Each has a new disk cache, so measuring need not fetch twice."""
    command = f"cd rows/:{int(bench.rows * use.share)} && {use.command}"

    def first_run(*chosen: str) -> Sample:
        with tempfile.TemporaryDirectory(dir=bench.scratch) as cache:
            return bench.ours(source, command, options=(f"cache_dir={cache}", *chosen))()

    samples = bench.medians({"streams": lambda: first_run(*options),
                             "waits": lambda: first_run("streamers=cat")})
    return samples["streams"], samples["waits"]


def no_slower(work: str, streams: Sample, waits: Sample) -> Row:
    return report.ratio_row(work, streams.seconds, waits.seconds, NOISE, "measuring first")


def programs(bench: Bench) -> Iterator[Row]:
    path = bench.table(EVENTS)
    for use in OF_ANY_SOURCE:
        yield no_slower(f"`{use.command}`", *both_ways(bench, path, use))

    with served_over_a_link(path) as url:
        for use in OF_A_REMOTE_SOURCE:
            row = no_slower(f"50 ms and 100 MB/s: `{use.command}`", *both_ways(bench, url, use))
            name = use.command.removeprefix("coreutils ").split()[0]
            streams, waits = both_ways(bench, path, use, f"streamers=+{name}")
            yield row._replace(peers=f"local, with `streamers=+{name}`: "
                                     f"{streams.seconds / waits.seconds:.2f}×")
