"""Whenever a file's bytes change, so does its mtime. Each change here leaves its size the same."""
import os
import shutil
import time

import pytest

from mounted import eventually, shell
from support.needs import need_program
from support.plain_writer import write_parquet
from support.servers import Mock, MockS3

LONG_AGO = 1_000_000_000
COPIERS = {"rsync": 'rsync -a "$FROM" "$TO"', "cp": 'cp -fu "$FROM" "$TO"'}


def write(path, number, mtime=LONG_AGO):
    path.parent.mkdir(parents=True, exist_ok=True)
    new = path.with_suffix(".tmp")  # The mock's ETag tells files apart by their inodes.
    write_parquet(new, {"n": [number] * number}, codec="none")
    os.utime(new, (mtime, mtime))
    os.replace(new, path)


# What is done to a folder of files with 1 and 2 rows; a table; its rows before and after.
CHANGES = {
    "an older file arrives": (lambda f: write(f / "k=1/c.parquet", 4, 5), "_all", 3, 7),
    "the older file goes": (lambda f: (f / "k=1/a.parquet").unlink(), "_all", 3, 2),
    "the newer file goes": (lambda f: (f / "k=1/b.parquet").unlink(), "_all", 3, 1),
    "a file is rewritten with its mtime": (
        lambda f: write(f / "k=1/a.parquet", 5), "k=1/a.parquet", 1, 5),
    "a file gives way to a newer, which is older than the copy": (
        lambda f: write(f / "k=1/a.parquet", 5, LONG_AGO + 999), "k=1/a.parquet", 1, 5),
    "a file gives way to an older": (
        lambda f: write(f / "k=1/a.parquet", 5, 5), "k=1/a.parquet", 1, 5),
}


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "bucket/k=1/a.parquet", 1)
    write(tmp_path / "bucket/k=1/b.parquet", 2, LONG_AGO + 100)
    return tmp_path / "bucket"


@pytest.fixture(params=["local", "http", "s3"])
def source(request, folder, monkeypatch):
    with (MockS3(folder.parent) if request.param == "s3" else Mock(folder)) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield {"local": folder, "http": f"{server.url}/", "s3": "s3://bucket"}[request.param]


@pytest.mark.parametrize("remount", [False, True], ids=["in one mount", "between mounts"])
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.bulk
def test_copies_are_brought_up_to_date(change, remount, folder, source, start, tmp_path):
    need_program("rsync")
    act, table, before, after = CHANGES[change]

    def copy(mount):
        for name, script in COPIERS.items():
            done = shell(script, FROM=mount.path / table / "count.txt", TO=tmp_path / name)
            assert done.returncode == 0, done.stderr
        return [int((tmp_path / name).read_text()) for name in COPIERS]

    mount = start(source) if remount else start(source, "ttl=20ms")
    assert copy(mount) == [before, before]
    if remount:
        mount.close()
    act(folder)
    if remount:
        mount = start(source)
    eventually(lambda: int((mount.path / table / "count.txt").read_text()) == after, "it shows")
    assert copy(mount) == [after, after]


def test_the_directory_of_a_dataset_has_the_time_of_its_files(folder, source, mount):
    dataset = mount(source, "ttl=0") / "_all"
    before = dataset.stat().st_mtime_ns
    assert before == (dataset / "data.csv").stat().st_mtime_ns
    (folder / "k=1/a.parquet").unlink()
    assert before < dataset.stat().st_mtime_ns == (dataset / "data.csv").stat().st_mtime_ns


def mtimes(start, source, *options):
    mount = start(source, *options)
    found = [(mount.path / table / "data.csv").stat().st_mtime
             for table in ["_all", "k=1/a.parquet"]]
    mount.close()
    return found


def test_nothing_changes_while_the_source_does_not(source, start):
    first = mtimes(start, source)
    assert first == mtimes(start, source) and first[1] == LONG_AGO


def test_a_file_written_between_mounts_keeps_its_own_time(folder, start):
    mtimes(start, folder)
    (folder / "k=1/a.parquet").write_bytes((folder / "k=1/b.parquet").read_bytes())
    assert mtimes(start, folder)[1] == (folder / "k=1/a.parquet").stat().st_mtime


@pytest.mark.parametrize("spelling", ["{}/", "{}/.", "{}/k=1/..", "/{}", "file://{}"])
def test_the_record_is_found_however_the_source_is_spelled(spelling, folder, start):
    before = mtimes(start, folder)[1]
    write(folder / "k=1/a.parquet", 5)
    assert mtimes(start, spelling.format(folder))[1] > before


@pytest.mark.parametrize("swap", ["ln -sfn v2 current", "mv v1 old && mv v2 v1"])
@pytest.mark.parametrize("table", ["_all", "t.parquet"])
@pytest.mark.bulk
def test_a_folder_that_was_made_ready_is_swapped_in(swap, table, start, tmp_path):
    def copy():
        mount = start(tmp_path / "current")
        shell(COPIERS["cp"], FROM=mount.path / table / "count.txt", TO=tmp_path / "copy")
        mount.close()
        return int((tmp_path / "copy").read_text())

    write(tmp_path / "v1/t.parquet", 1)
    (tmp_path / "current").symlink_to("v1")
    made = (tmp_path / "v1").stat().st_ctime
    eventually(lambda: time.time() > made + 1.1, "a later second")
    write(tmp_path / "new.parquet", 2)
    (tmp_path / "v2").mkdir()
    shutil.copyfile(tmp_path / "new.parquet", tmp_path / "v2/t.parquet")
    assert copy() == 1
    shell(swap, tmp_path)
    assert copy() == 2


def test_two_mounts_at_once_both_leave_their_records(folder, start):
    first, second = start(folder), start(folder)
    for mount, name in [(first, "a"), (second, "b")]:
        assert (mount.path / f"k=1/{name}.parquet/data.csv").stat().st_mtime >= LONG_AGO
        mount.close()
    write(folder / "k=1/a.parquet", 5, 5)
    assert mtimes(start, folder)[1] > LONG_AGO


def test_an_option_that_changes_the_text_changes_the_time(folder, start):
    before, after = mtimes(start, folder), mtimes(start, folder, "delimiter=;")
    assert all(int(old) < int(new) for old, new in zip(before, after))


@pytest.mark.parametrize("lose", [os.unlink, lambda path: os.truncate(path, 0)],
                         ids=["deleted", "emptied"])
def test_with_no_cache_a_lost_file_still_shows_in_the_time(lose, folder, source, start):
    before = mtimes(start, source, "nocache")[0]
    eventually(lambda: (folder / "tick").touch() or (folder / "tick").stat().st_mtime > before,
               "the file system's clock has moved")
    lose(folder / "k=1/b.parquet")
    assert mtimes(start, source, "nocache")[0] > before
