"""Each operation on a mount that nothing disturbs."""
import os
import random
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from mounted import (errno_of, errors_of, eventually, is_sanitized, memory_of, shell, status_of,
                     write_table)


def test_attributes(table, mount):
    root = mount(table.path)
    for name, mode in [(".", stat.S_IFDIR | 0o555), ("data.csv", stat.S_IFREG | 0o444)]:
        status = (root / name).stat()
        assert (status.st_mode, status.st_uid) == (mode, os.getuid())
        assert status.st_mtime_ns == table.path.stat().st_mtime_ns
    assert [os.access(root / "data.csv", mode) for mode in (os.R_OK, os.W_OK, os.X_OK)] == [
        True, False, False]


def test_statfs(table, mount):
    status = os.statvfs(mount(table.path))
    assert status.f_namemax == 255
    assert status.f_flag & os.ST_RDONLY and status.f_flag & os.ST_NOSUID


def test_a_listing_agrees_with_stat_and_with_ls(table, mount, run):
    root = mount(table.path)
    entries = list(os.scandir(root))
    assert [entry.name for entry in entries] == run("ls", table.path).stdout.decode().split()
    for entry in entries:
        status = os.stat(entry.path)
        assert (entry.inode(), entry.is_dir()) == (status.st_ino, stat.S_ISDIR(status.st_mode))


def test_a_listing_longer_than_one_reply(tmp_path, mount):
    names = {f"{n}-{'x' * (n % 200)}" for n in range(3000)}
    for name in names:
        (tmp_path / name).mkdir()
    listed = os.listdir(mount(tmp_path))
    assert sorted(name for name in listed if name[0].isdigit()) == sorted(names)


def test_find_ends_and_reads_no_data(table, mount):
    root = mount(table.path)
    before = status_of(root)["bytes_read"]
    done = shell("find . -name column.csv", root)
    assert (done.returncode, done.stderr, len(done.stdout.split())) == (0, b"", 4 + 4 * 4)
    assert status_of(root)["bytes_read"] - before < table.path.stat().st_size / 4


def test_writes_are_refused(table, mount):
    root = mount(table.path, "rw")
    file = root / "data.csv"
    for action, *args in [(open, file, "a"), (open, root / "new", "w"), (os.unlink, file),
                          (os.mkdir, root / "new"), (os.chmod, file, 0o600), (os.utime, file),
                          (os.rename, file, root / "new"), (os.truncate, file, 0)]:
        assert errno_of(action, *args) == "EROFS"


def test_a_missing_name_is_not_logged_and_a_bad_query_is_logged_once(table, mount):
    root = mount(table.path)
    assert errno_of(os.stat, root / "nothing") == "ENOENT"
    assert errors_of(root) == ""
    assert errno_of(open, root / "where/statsu=OK/data.csv") == "EINVAL"
    [line] = errors_of(root).splitlines()
    assert "statsu" in line and "status" in line


@pytest.mark.concurrent
@pytest.mark.parametrize("sizes", ["auto", "stream"])
def test_reads_of_any_size_and_order(sizes, table, mount):
    text, draw = table.csv(), random.Random(1)
    spans = [(draw.randrange(len(text) + 99), 1 << draw.randrange(21)) for _ in range(150)]
    with open(mount(table.path, f"sizes={sizes}") / "data.csv", "rb", buffering=0) as file:
        def read(span):
            offset, size = span
            got = b""
            while more := os.pread(file.fileno(), size - len(got), offset + len(got)):
                got += more
            return got

        with ThreadPoolExecutor(6) as pool:
            for (offset, size), got in zip(spans, pool.map(read, spans)):
                assert got == text[offset:offset + size]


def test_reading_backwards_does_not_start_again_at_every_checkpoint(tmp_path, mount):
    """Each column is one page, so every start reads the whole source. There are 14 checkpoints."""
    whole = write_table(tmp_path / "t.parquet", 60_000, row_group_rows=60_000, page_rows=60_000)
    root = mount(whole.path, "threads=1")
    assert shell("tac data.csv | tac", root).stdout == whole.csv()
    assert status_of(root)["bytes_read"] < 7 * whole.path.stat().st_size


def test_a_mount_inside_its_source_does_not_descend_into_itself(tmp_path, mountpoint, run):
    small = write_table(tmp_path / "small.parquet", rows=10)
    run(".", "mnt", cwd=tmp_path)
    assert "mnt" not in os.listdir(mountpoint)
    assert (mountpoint / "_all/data.csv").read_bytes() == small.csv()


@pytest.mark.concurrent
def test_many_queries_leave_memory_flat(table, start):
    mount = start(table.path)
    here = os.open(".", os.O_RDONLY)

    def look_up(first, end):
        for n in range(first, end):
            os.stat(f"{mount.path}/where/id={n}")
        eventually(lambda: status_of(mount.path)["nodes"] < 9000, "old names are forgotten")
        return memory_of(mount.process, "VmRSS")

    with open(mount.path / "rows/:500/data.csv", "rb") as held:
        os.chdir(mount.path / "where/status=OK")
        try:
            early, late = look_up(0, 12_000), look_up(12_000, 36_000)
            assert os.getcwd() == str(mount.path / "where/status=OK")
        finally:
            os.chdir(here)
            os.close(here)
        assert held.read() == table.csv(0, 500)
    assert late - early < 2 << 20 or is_sanitized(mount.process)
