"""What each kind of reading costs, counted at the server."""
import errno
import json
import shutil
import subprocess
import threading

import pytest

from support.needs import need_module
from support.servers import Mock

TAIL_BYTES = 64 * 1024


def test_browsing_takes_one_request(server, url, mount, events):
    root = mount(url)
    subprocess.run(["ls", "-lR", root], check=True, capture_output=True, timeout=60)
    fields = json.loads((root / "schema.json").read_bytes())["fields"]
    assert [field["name"] for field in fields] == list(events.columns)
    assert b"60,000" in (root / "stats.txt").read_bytes()
    assert (server.requests, server.bytes_sent) == (1, TAIL_BYTES)
    status = json.loads((root / ".parquetfs/status.json").read_bytes())
    assert (status["requests"], status["bytes_read"]) == (1, TAIL_BYTES)


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize("name", ["id", "note"])
def test_a_column_costs_its_chunks_once(cat, events, unindexed_events, indexed, name):
    file = events if indexed else unindexed_events
    with Mock(file.path.parent) as server:
        url = f"{server.url}/events.parquet"
        assert cat(url, f"columns/{name}/column.csv") == file.csv([name])
        assert server.bytes_sent - TAIL_BYTES <= 1.05 * file.chunk_bytes(name)
        assert server.requests <= 20  # The column has 60 pages or more.

        server.reset()
        assert cat(url, f"columns/{name}/column.csv") == file.csv([name])
        assert cat(url, f"rows/20001:47000/select/{name}/data.csv") == file.csv(
            [name], slice(20001, 47000))
        assert [request.range for request in server.log] == [f"-{TAIL_BYTES}"] * 2


@pytest.mark.parametrize("query, most_bytes", [
    ("where/id=42042", 50_000),
    ("rows/42042", 50_000),
    ("where/key={key}", 300_000),  # The key's chunk in one row group has 180,000.
])
def test_a_lookup_costs_its_pages(server, url, cat, events, query, most_bytes):
    path = query.format(key=events.columns["key"][42042]) + "/data.csv"
    assert cat(url, path) == events.csv(rows=slice(42042, 42043))
    assert server.bytes_sent - TAIL_BYTES <= most_bytes


@pytest.mark.concurrent
@pytest.mark.parametrize("options", [[], ["nocache"], ["nocache", "memory=16M"]])
def test_a_whole_read_fetches_each_byte_once(server, url, cat, events, options):
    assert cat(url, "data.csv", *options) == events.csv()
    assert server.bytes_sent <= events.path.stat().st_size


@pytest.mark.parametrize("layout, path, most_requests", [
    ("tiny pages", "data.csv", 30),
    ("tiny pages", "row_groups/0/columns/key/pages.txt", 8),
    ("tiny pages", "where/key:lt:M-000100/data.csv", 80),  # 100 matches, in three more columns
    ("tiny indexed pages", "where/key:lt:M-001000/explain.txt", 40),
    ("tiny groups", "data.csv", 30),
])
def test_small_pieces_share_requests(cat, events, tmp_path, layout, path, most_requests):
    parquet = need_module("pyarrow.parquet")
    parquet.write_table(
        parquet.read_table(events.path), tmp_path / "a.parquet", use_dictionary=False,
        row_group_size=100 if "groups" in layout else None, data_page_size=256,
        write_batch_size=100, write_page_index="indexed" in layout)
    with Mock(tmp_path) as server:
        text = cat(f"{server.url}/a.parquet", path, "nocache")
    assert server.requests <= most_requests
    assert server.bytes_sent <= (tmp_path / "a.parquet").stat().st_size
    if "explain" not in path:  # which counts the bytes that come with a remote footer
        assert text == cat(tmp_path / "a.parquet", path)


def test_verify_asks_for_small_chunks_together(run, events, tmp_path):
    parquet = need_module("pyarrow.parquet")
    parquet.write_table(parquet.read_table(events.path), tmp_path / "a.parquet", row_group_size=100)
    with Mock(tmp_path) as server:
        run("verify", "-o", "nocache", f"{server.url}/a.parquet")
    assert server.requests <= 30


def test_independent_ranges_are_fetched_at_once(server, url, cat, events):
    everyone = threading.Barrier(len(events.columns), timeout=30)

    def meet(mock, request):
        if int(request.range.partition("-")[0] or 10**9) < events.path.stat().st_size // 4:
            everyone.wait()

    server.intercept = meet
    assert cat(url, "rows/7000/data.csv", "timeout=600") == events.csv(rows=slice(7000, 7001))
    assert not everyone.broken


def test_connections_are_reused(server, url, run):
    run("cat", url, *(f"rows/{row}/select/id/data.csv" for row in range(0, 60_000, 6000)))
    assert server.requests > 10 and server.connections <= 3


def test_a_long_listing_asks_for_no_file(server, site, mount):
    for number in range(20):
        shutil.copy(site / "sample.parquet", site / f"{number}.parquet")
    listed = subprocess.run(["ls", "-l", mount(server.url + "/")], capture_output=True, timeout=60)
    assert listed.stdout.count(b".parquet\n") == 22
    assert {request.path for request in server.log} == {"/"}


def test_measuring_is_limited_but_streaming_is_not(server, url, mount, events):
    root = mount(url, "max_measure=1M")
    with pytest.raises(OSError) as failure:
        open(root / "data.csv")
    assert failure.value.errno == errno.EFBIG and server.bytes_sent == TAIL_BYTES
    assert b"max_measure" in (root / ".parquetfs/errors.log").read_bytes()
    streamed = subprocess.run(["cat", root / "data.csv"], capture_output=True, timeout=60)
    assert streamed.stdout == events.csv()
