"""Scans that do not fit in memory together take turns, and do little more work than alone."""
import hashlib
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.browsing import status
from support.mounts import wait_until
from support.needs import need_module
from support.servers import Mock

pa, pq = need_module("pyarrow"), need_module("pyarrow.parquet")
pytestmark = pytest.mark.concurrent

ROWS, PATIENCE = 48_000, 300
TEXT = {name: [hashlib.md5(f"{name}{row}".encode()).hexdigest() * 32 for row in range(ROWS)]
        for name in "ab"}


def shell(command, folder):
    return subprocess.run(command, shell=True, cwd=folder, check=True, timeout=PATIENCE,
                          stdout=subprocess.PIPE).stdout


def lines(separator):
    return "".join(f"{a}{separator}{b}\n" for a, b in zip(*TEXT.values())).encode()


def write_text(path, encoding, pages=4):
    """Columns of 49 MB. Under DELTA_BYTE_ARRAY a page can only be decompressed whole."""
    pq.write_table(pa.table(TEXT), path, use_dictionary=False, column_encoding=encoding,
                   data_page_size=2 ** 30, max_rows_per_page=ROWS // pages)
    return path


@pytest.mark.parametrize("options", [(), ("memory=32M",)], ids=["default", "32M"])
@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY"])
@pytest.mark.bulk
def test_two_columns_read_by_turns(encoding, options, tmp_path, mount):
    path = write_text(tmp_path / "text.parquet", encoding)
    root = mount(path, *options)
    pasted = shell("bash -c 'paste <(cat columns/a/values.txt) <(cat columns/b/values.txt)'", root)
    assert pasted == lines("\t")
    assert status(root)["bytes_read"] < 2.5 * path.stat().st_size


def test_turns_go_on_where_nothing_can_be_spilled(tmp_path, mount, monkeypatch):
    monkeypatch.setenv("TMPDIR", "/proc")
    root = mount(write_text(tmp_path / "text.parquet", "PLAIN"), "memory=16M", "nocache")
    rows = "rows/:3000/select"
    pasted = shell(f"bash -c 'paste -d, <(cat {rows}/a/data.csv) <(cat {rows}/b/data.csv)'", root)
    assert pasted.splitlines()[1:] == lines(",").splitlines()[:3000]
    assert "stays in memory" in (root / ".parquetfs/errors.log").read_text()


def test_a_second_look_at_a_page_does_not_load_it_again(tmp_path, mount):
    root = mount(write_text(tmp_path / "text.parquet", "DELTA_BYTE_ARRAY"))
    assert shell("cat rows/5/select/a/data.csv", root).split()[1].decode() == TEXT["a"][5]
    wait_until(lambda: status(root)["scans"] == 0)
    before = status(root)["bytes_read"]
    assert shell("cat rows/9000/select/a/data.csv", root).split()[1].decode() == TEXT["a"][9000]
    assert status(root)["bytes_read"] - before < 10_000  # its header, and not its 1 MB


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """Tables that each need all of 32M: `wide` has dictionaries, both kept and given up."""
    folder, rng = tmp_path_factory.mktemp("lake"), random.Random(13)
    rows = 200_000
    columns = [pa.array([rng.randrange(distinct) for _ in range(rows)])
               for distinct in (10, 5000, 2 ** 60)]
    columns.append(pa.array([f"word {rng.randrange(3000)}" for _ in range(rows)]))
    pq.write_table(pa.table({f"c{i}": columns[i % 4] for i in range(48)}), folder / "wide.parquet",
                   row_group_size=150_000, max_rows_per_page=rows)
    write_text(folder / "text.parquet", "DELTA_BYTE_ARRAY")
    return folder


@pytest.mark.parametrize("view", [".", "where/c1:lt:4000"])
def test_an_export_gives_way_and_writes_the_same_bytes(view, lake, mount, cat):
    root = mount(lake, "memory=32M", "threads=2")
    expected = cat(lake / "wide.parquet", f"{view}/data.parquet")
    with ThreadPoolExecutor(1) as pool:
        export = pool.submit(shell, f"cat wide.parquet/{view}/data.parquet", root)
        wait_until(lambda: status(root)["scans"] or export.done())
        overtaken = 0
        for row in range(3):
            got = shell(f"cat text.parquet/rows/{row}/data.csv", root)
            assert got.split()[1].decode() == f"{TEXT['a'][row]},{TEXT['b'][row]}"
            now = status(root)
            overtaken += now["scans"] + now["scans_waiting"] > 0 and not export.done()
        assert export.result() == expected
    assert overtaken >= 2 and status(root)["scan_pauses"] >= 2


def test_counts_that_take_turns_are_exact(lake, mount):
    digits = "0123"
    with Mock(lake, delay=0.1) as server, ThreadPoolExecutor(len(digits)) as pool:
        root = mount(server.url + "/text.parquet", "memory=16M", "nocache")
        counts = pool.map(lambda digit: int(shell(
            f"cat where/a:ge:{digit}/where/b:lt:8/count.txt", root)), digits)
        assert list(counts) == [sum(a >= digit and b < "8" for a, b in zip(*TEXT.values()))
                                for digit in digits]
        assert status(root)["scan_pauses"] > 0


def test_a_slow_reader_does_not_keep_the_others_waiting(tmp_path, mount):
    """The slow one reads too often to be idle, and has not read enough until its page ends."""
    root = mount(write_text(tmp_path / "text.parquet", "DELTA_BYTE_ARRAY", pages=1), "memory=16M")

    def reader(column):
        return subprocess.Popen(["cat", root / f"columns/{column}/values.txt"],
                                stdout=subprocess.PIPE, bufsize=0)

    with reader("a") as first, ThreadPoolExecutor(1) as pool:
        start = first.stdout.read(1000)
        with reader("b") as slow:
            slow_bytes = len(slow.stdout.read(1000))
            rest = pool.submit(first.stdout.readall)
            while not rest.done() and (more := slow.stdout.read(64 * 1024)):
                slow_bytes += len(more)
                time.sleep(0.004)
            slow.kill()
    assert (start + rest.result()).decode().split() == TEXT["a"]
    assert slow_bytes < 0.9 * ROWS * 1025


def test_a_server_that_stalls_one_scan_holds_up_no_other(lake, mount):
    answers = threading.Event()
    with Mock(lake) as server, ThreadPoolExecutor(1) as pool:
        root = mount(server.url + "/", "memory=16M", "nocache", "timeout=600")
        assert shell("cat text.parquet/count.txt", root) == b"%d\n" % ROWS

        def stall(mock, request):
            if "text" in request.path:
                answers.wait(PATIENCE)

        server.intercept = stall
        stalled = pool.submit(shell, "cat text.parquet/rows/:2/data.csv", root)
        try:
            wait_until(lambda: status(root)["scans"])
            assert shell("timeout 60 cat wide.parquet/rows/:2/data.csv", root).count(b"\n") == 3
            assert not stalled.done()
        finally:
            answers.set()
        assert stalled.result().splitlines()[1:] == lines(",").splitlines()[:2]
