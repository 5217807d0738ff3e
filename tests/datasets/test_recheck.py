"""After the ttl, a local dataset is listed again only if it has changed."""
import ctypes
import os
import time

import pytest

from lakes import write

IN_ACCESS = 1
PAST_TTL_SECONDS = 0.15


@pytest.fixture
def lake(tmp_path):
    folder = tmp_path / "above" / "lake"
    for key in range(3):
        write(folder, f"k={key}/f.parquet", x=[key])
    (folder / "empty").mkdir()
    (folder / "k=0/unwritten.parquet").touch()
    return folder


def values(table):
    time.sleep(PAST_TTL_SECONDS)
    return [int(line) for line in (table / "columns/x/values.txt").read_text().split()]


@pytest.fixture(params=["folder", "glob"])
def table(request, lake, mount):
    time.sleep(0.06)  # A directory that changed just now is always listed again.
    is_glob = request.param == "glob"
    root = mount(lake / "**/*.parquet" if is_glob else lake, "ttl=0.1")
    table = root if is_glob else root / "_all"
    assert (table / "count.txt").read_text() == "3\n"
    return table


def test_an_unchanged_dataset_is_not_listed_again(lake, table):
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as listings:
        assert libc.inotify_add_watch(listings.fileno(), bytes(lake / "empty"), IN_ACCESS) > 0
        assert values(table) == [0, 1, 2]
        assert listings.read(4096) is None
        write(lake, "k=3/f.parquet", x=[3])
        assert values(table) == [0, 1, 2, 3]
        assert listings.read(4096)


@pytest.mark.parametrize("name, expected", [
    ("k=1/f.parquet", [0, 7, 2]),  # in place, so no directory changes
    ("k=0/unwritten.parquet", [0, 7, 1, 2]),  # likewise, and it was left out
    ("empty/k=9/f.parquet", [7, 0, 1, 2]),
])
def test_a_written_file_is_seen(lake, table, name, expected):
    write(lake, name, x=[7])
    assert values(table) == expected


@pytest.mark.parametrize("table", ["folder"], indirect=True)
def test_a_log_above_is_seen(lake, table):
    (lake.parent / "_delta_log").mkdir()
    (lake.parent / f"_delta_log/{0:020}.json").write_text('{"protocol": {}}')
    time.sleep(PAST_TTL_SECONDS)
    assert "Delta Lake" in (table / "error.txt").read_text()


def test_a_log_that_a_glob_passes_over_is_seen(lake, mount):
    (lake / "k=1/metadata").mkdir()
    time.sleep(0.06)
    table = mount(lake / "k=*/f.parquet", "ttl=0.1")
    assert values(table) == [0, 1, 2]
    (lake / "k=1/metadata/v1.metadata.json").write_text('{"format-version": 2}')
    time.sleep(PAST_TTL_SECONDS)
    assert "Iceberg" in (table / "error.txt").read_text()


@pytest.mark.parametrize("change, expected", [
    (lambda lake: (lake / "k=1/f.parquet").unlink(), [0, 2]),
    (lambda lake: (lake / "k=1").rename(lake / "k=5"), [0, 2, 1]),
    (lambda lake: (lake / "k=2/f.parquet").rename(lake / "k=0/a.parquet"), [2, 0, 1]),
])
def test_a_removal_or_a_move_is_seen(lake, table, change, expected):
    change(lake)
    assert values(table) == expected


def make_snapshots(lake, folder):
    """Two folders of hard links, and whether both were last changed in one tick of the clock."""
    old, new = folder / "old", folder / "new"
    old.mkdir(parents=True)
    new.mkdir()
    for key, link in [(0, new / "0.parquet"), (1, new / "1.parquet"), (0, old / "0.parquet")]:
        os.link(lake / f"k={key}/f.parquet", link)
    return old.stat().st_ctime_ns == new.stat().st_ctime_ns


def test_a_source_that_is_pointed_at_a_folder_of_the_same_age_is_seen(lake, tmp_path, mount):
    for folder in (tmp_path / str(attempt) for attempt in range(200)):
        if make_snapshots(lake, folder):
            break
    current = folder / "current"
    current.symlink_to("old")
    time.sleep(0.06)
    table = mount(current, "ttl=0.1") / "_all"
    assert (table / "count.txt").read_text() == "1\n"
    current.unlink()
    current.symlink_to("new")
    time.sleep(PAST_TTL_SECONDS)
    assert (table / "count.txt").read_text() == "2\n"
