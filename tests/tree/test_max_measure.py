"""A stat or an open that would fetch too much, only to learn a size, is refused."""
import errno
import os
import random
import subprocess
import threading

import pytest

from support.plain_writer import write_parquet
from support.servers import Mock

LIMIT = "max_measure=400K"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """About 2 MB in 20 row groups. No statistics help a filter on `flag`."""
    draw = random.Random(3)
    table = {"flag": [n == 12_345 for n in range(20_000)],
             "body": [draw.randbytes(50).hex() for _ in range(20_000)]}
    path = tmp_path_factory.mktemp("served") / "large.parquet"
    write_parquet(path, table, row_group_rows=1000, statistics=False, codec="none")
    return path


@pytest.fixture
def server(large):
    with Mock(large.parent) as mock:
        yield mock


@pytest.fixture
def mounted(mount, server, large):
    return mount(f"{server.url}/{large.name}", LIMIT)


@pytest.mark.parametrize("call", [open, os.stat])
@pytest.mark.parametrize("name", ["data.csv", "data.parquet", "where/flag=false/data.jsonl"])
def test_the_refusal_is_quick_and_says_what_to_do(mounted, server, name, call):
    with pytest.raises(OSError) as caught:
        call(mounted / name)
    assert caught.value.errno == errno.EFBIG
    assert server.bytes_sent < 400 << 10
    assert "max_measure" in (mounted / ".parquetfs/errors.log").read_text()


@pytest.mark.parametrize("name", ["head.csv", "rows/-500:/data.csv", "columns/flag/values.txt",
                                  "where/flag=true/data.csv"])
def test_a_small_part_is_measured(mounted, cat, large, name):
    assert (mounted / name).read_bytes() == cat(large, name)


@pytest.mark.parametrize("script", ["test -s where/body=none/data.jsonl",
                                    "! stat where/body=none/head.csv",
                                    "! stat where/body=none/count.txt"])
def test_a_search_whose_cost_cannot_be_foreseen_is_stopped(mounted, server, script):
    assert subprocess.run(["bash", "-c", script], cwd=mounted, timeout=120).returncode == 0
    assert server.bytes_sent < 3 * (400 << 10)  # The limit, a lead as long, and the scan's morsels.
    assert "max_measure" in (mounted / ".parquetfs/errors.log").read_text()


def test_what_others_fetch_meanwhile_does_not_count(mounted, server):
    waiting, streamed = threading.Event(), threading.Event()

    def hold_the_first(*_):
        if not waiting.is_set():
            waiting.set()
            streamed.wait(60)

    server.intercept = hold_the_first
    with subprocess.Popen(["stat", mounted / "where/flag=true/count.txt"]) as stat:
        waiting.wait(60)
        subprocess.run(["cat", mounted / "rows/10000:/columns/body/values.txt"], timeout=120,
                       stdout=subprocess.DEVNULL, check=True)
        streamed.set()
    assert stat.returncode == 0


def test_a_first_row_that_comes_early_is_within_the_limit(mounted):
    script = "test -s where/body:ge:0/data.jsonl && test -s data.jsonl"
    assert subprocess.run(["bash", "-c", script], cwd=mounted, timeout=120).returncode == 0


def test_a_stream_has_no_limit_and_leaves_the_size_known(mounted, cat, large):
    streamed = subprocess.run(["cat", mounted / "data.csv"], capture_output=True, timeout=120)
    assert streamed.stdout == cat(large, "data.csv") == (mounted / "data.csv").read_bytes()


def test_a_local_source_has_no_limit(mount, large):
    assert (mount(large, LIMIT) / "data.csv").read_bytes().count(b"\n") == 20_001


@pytest.mark.parametrize("view", ["sort/flag", "sort/body/rows/:5", "group/body",
                                  "group/flag,body:max/sort/count"])
def test_a_sort_or_a_group_is_refused_even_to_a_streamer(mounted, server, view):
    done = subprocess.run(["cat", mounted / view / "data.csv"], capture_output=True, timeout=120)
    assert done.returncode == 1 and b"too large" in done.stderr
    assert server.bytes_sent < 2 * (400 << 10)
    assert "sort/ or group/" in (mounted / ".parquetfs/errors.log").read_text()


@pytest.mark.parametrize("view", ["group/flag", "sort/flag:desc/rows/:2", "sort/flag/select/_row",
                                  "rows/:2000/sort/body"])
def test_a_sort_or_a_group_that_fetches_little_is_made(mounted, cat, large, view):
    assert (mounted / view / "data.csv").read_bytes() == cat(large, view)
