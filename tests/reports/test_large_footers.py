"""Datasets whose footers do not fit in memory together. Here the cache has 6 MiB."""
import json
import os
import threading
import time

import pytest
from large_files import MIB, padded, status

from support.servers import Mock

FILES = 8


def write_files(folder, sizes):
    folder.mkdir()
    for number, size in enumerate(sizes):
        (folder / f"{number:02}.parquet").write_bytes(padded(size))
        os.utime(folder / f"{number:02}.parquet", (time.time() - 60,) * 2)
    return folder


class Watcher(Mock):
    """Notes of how many files the footers were being fetched at once, beyond their tails."""

    def __init__(self, root):
        super().__init__(root)
        self.guard, self.fetching, self.most = threading.Lock(), [], 0

    def respond(self, request):
        first, _, last = request.range.partition("-")
        if first and int(last) - int(first) > 1000:
            with self.guard:
                self.fetching.append(request.path)
                self.most = max(self.most, len(set(self.fetching)))
            time.sleep(0.03)
            with self.guard:
                self.fetching.remove(request.path)
        return super().respond(request)


EXPECTED = {"count.txt": b"%d\n" % FILES, "data.csv": b"x\n" + b"7\n" * FILES,
            "where/x=7/count.txt": b"%d\n" % FILES}


def check(text, name):
    if name == "stats.json":
        assert json.loads(text)["columns"][0]["values"] == FILES
    else:
        assert text == EXPECTED[name]


@pytest.mark.parametrize("schema", ["union", "first"])
@pytest.mark.parametrize("name", [*EXPECTED, "stats.json"])
@pytest.mark.bulk
def test_footers_over_the_share_are_fetched_one_at_a_time(cat, tmp_path, name, schema):
    """The first is small, and so is a false guide to the others."""
    with Watcher(write_files(tmp_path / "d", [10] + [7 * MIB] * (FILES - 1))) as server:
        check(cat(f"{server.url}/", f"_all/{name}", "nocache,memory=32M", f"schema={schema}"), name)
    assert server.most == 1


@pytest.mark.parametrize("schema", ["union", "first"])
@pytest.mark.parametrize("name", [*EXPECTED, "stats.json"])
def test_footers_that_fit_are_fetched_together(cat, tmp_path, name, schema):
    with Watcher(write_files(tmp_path / "d", [100_000] * FILES)) as server:
        check(cat(f"{server.url}/", f"_all/{name}", "nocache,memory=32M", f"schema={schema}"), name)
    assert server.most > 1


@pytest.mark.parametrize("name", [*EXPECTED, "data.parquet"])
def test_a_scan_lets_one_large_footer_go_before_it_loads_the_next(mount, cat, tmp_path, name):
    """The cache counts every footer that is in use, and the server asks it during each load."""
    counted, roots = [], []

    class Asker(Mock):
        def respond(self, request):
            if roots and request.range.startswith("1"):  # one in the middle of a footer
                counted.append(status(roots[0])["cache_memory_bytes"])
            return super().respond(request)

    with Asker(write_files(tmp_path / "d", [7 * MIB] * FILES)) as server:
        roots.append(mount(f"{server.url}/", "nocache,memory=32M,sizes=stream"))
        text = (roots[0] / "_all" / name).read_bytes()
    if name == "data.parquet":
        (tmp_path / name).write_bytes(text)
        text, name = cat(tmp_path / name, "data.csv"), "data.csv"
    check(text, name)
    assert 7 * MIB < max(counted) < 14 * MIB


def test_a_table_keeps_no_footer(mount, tmp_path):
    """So the one footer that the cache has is counted once."""
    root = mount(write_files(tmp_path / "d", [2 * MIB]), "memory=256M")
    assert (root / "_all/count.txt").read_text() == "1\n"
    assert (root / "00.parquet/count.txt").read_text() == "1\n"
    assert 2 * MIB < status(root)["cache_memory_bytes"] < 3 * MIB


def test_a_footer_over_the_share_is_read_once_while_its_file_is_browsed(mount, tmp_path):
    root = mount(write_files(tmp_path / "d", [7 * MIB]), "memory=32M")
    for name in ["00.parquet/stats.txt", "_all/count.txt", "00.parquet/where/x=7/data.csv",
                 "_all/stats.txt", "00.parquet/metadata.json", "_all/data.csv"]:
        assert (root / name).read_bytes()
    assert status(root)["bytes_read"] < 8 * MIB
