"""What stat says, and when a file is measured."""
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from mounted import GUESS, errno_of, shell, status_of, write_table


def size_after_open(path):
    with open(path, "rb") as file:
        return os.fstat(file.fileno()).st_size


def test_stat_reads_no_data_and_open_measures(table, mount):
    root = mount(table.path)
    before = status_of(root)["bytes_read"]
    status = (root / "data.csv").stat()
    assert (status.st_size, status.st_blksize) == (GUESS, 1 << 20)
    assert status_of(root)["bytes_read"] == before
    assert size_after_open(root / "data.csv") == len(table.csv())
    assert (root / "data.csv").stat().st_size == len(table.csv())


def test_a_small_source_has_exact_sizes(tmp_path, mount):
    small = write_table(tmp_path / "small.parquet", rows=500)
    assert (mount(small.path) / "data.csv").stat().st_size == len(small.csv())


def test_what_the_footer_gives_has_an_exact_size(table, mount):
    root = mount(table.path)
    for name in ["count.txt", "schema.json", "stats.txt", "README.txt"]:
        assert (root / name).stat().st_size == len((root / name).read_bytes()) != GUESS


def test_a_streamer_measures_only_by_reaching_the_end(table, mount):
    root = mount(table.path)
    assert shell("head -n 3 data.csv", root).stdout == table.csv(0, 2)
    assert (root / "data.csv").stat().st_size == GUESS
    assert shell("cat data.csv", root).stdout == table.csv()
    assert (root / "data.csv").stat().st_size == len(table.csv())


def test_streamers_can_be_chosen(table, mount):
    root = mount(table.path, "streamers=awk:dd")
    assert shell("dd if=data.csv bs=3 count=1", root).stdout == b"id,"
    assert (root / "data.csv").stat().st_size == GUESS
    assert shell("head -c 3 data.csv", root).stdout == b"id,"
    assert (root / "data.csv").stat().st_size == len(table.csv())


def test_exact_sizes_make_stat_measure(table, mount):
    assert (mount(table.path, "sizes=exact") / "data.csv").stat().st_size == len(table.csv())


def test_with_stream_nobody_measures(table, mount):
    root = mount(table.path, "sizes=stream")
    assert size_after_open(root / "data.csv") == GUESS
    assert (root / "data.csv").read_bytes() == table.csv()


def test_a_streamer_cannot_read_through_the_page_cache(table, mount):
    with open(mount(table.path, "sizes=stream") / "data.csv", "rb", buffering=0) as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_WILLNEED)  # asks for its pages
        assert errno_of(os.pread, file.fileno(), 10, 0) is None
        assert os.fstat(file.fileno()).st_size == GUESS  # a short page would have cut it
        assert file.readall() == table.csv()


def test_a_short_result_keeps_its_inode_number(table, mount):
    path = mount(table.path) / "rows/:3/data.csv"
    before = path.stat()
    assert path.read_bytes() == table.csv(0, 3)
    after = path.stat()
    assert (before.st_size, after.st_size) == (GUESS, len(table.csv(0, 3)))
    assert before.st_ino == after.st_ino


def test_an_empty_result(table, mount):
    path = mount(table.path, "noheader") / "where/id=-1/data.csv"
    assert path.stat().st_size == GUESS
    assert (size_after_open(path), path.read_bytes()) == (0, b"")


def test_a_remount_knows_the_size(table, start):
    first = start(table.path)
    size_after_open(first.path / "data.csv")
    first.close()
    assert (start(table.path).path / "data.csv").stat().st_size == len(table.csv())


def test_a_snapshot_is_as_long_as_fstat_says(table, mount):
    root = mount(table.path)
    with open(root / ".parquetfs/errors.log", "rb") as early:
        for n in range(90):
            assert errno_of(open, root / f"where/missing{n:040}=1/data.csv") == "EINVAL"
        with open(root / ".parquetfs/errors.log", "rb") as late:
            assert os.fstat(late.fileno()).st_size == len(late.read()) > GUESS
        assert (os.fstat(early.fileno()).st_size, early.read()) == (0, b"")


def copy_trusting_the_size(path):
    with open(path, "rb", buffering=0) as file:
        return os.pread(file.fileno(), os.fstat(file.fileno()).st_size + 1, 0)


@pytest.mark.concurrent
@pytest.mark.parametrize("rows", [10, 300], ids=["under the guess", "over the guess"])
def test_opens_raced_against_stat(rows, table, mount):
    root = mount(table.path, "nocache")
    paths = [root / f"rows/{n}:{n + rows}/data.csv" for n in range(300)]
    current, done = [paths[0]], threading.Event()

    def keep_asking():
        while not done.is_set():
            current[0].stat()

    with ThreadPoolExecutor(5) as pool:
        loops = [pool.submit(keep_asking) for _ in range(3)]
        try:
            for n, path in enumerate(paths):
                current[0] = path
                copies = list(pool.map(copy_trusting_the_size, [path, path]))
                assert copies == [table.csv(n, n + rows)] * 2
        finally:
            done.set()
        for loop in loops:
            loop.result()
