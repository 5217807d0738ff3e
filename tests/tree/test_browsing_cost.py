"""Browsing a file that is too large to be measured reads its footer and nothing else."""
import concurrent.futures
import os
import random
import subprocess

import pytest

from support.browsing import status
from support.needs import need_module
from support.plain_writer import write_parquet

TRAILER_BYTES = 8


@pytest.fixture(scope="module")
def table():
    draw = random.Random(2)
    return {"id": list(range(40_000)), "kind": draw.choices("abc", k=40_000),
            "body": [draw.randbytes(16).hex() for _ in range(40_000)]}


@pytest.fixture(scope="module")
def large(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.parquet"
    write_parquet(path, table, row_group_rows=4000, dictionary=["kind"], codec="none")
    return path


def test_a_long_listing_reads_only_the_footer(mount, large):
    mounted = mount(large)
    done = subprocess.run(["ls", "-lR", mounted], capture_output=True, timeout=120, check=True)
    assert done.stdout.count(b" pages.txt\n") == 30
    for name in ["stats.txt", "stats.json", "count.txt", "metadata.json", "layout.txt",
                 "where/README.txt", "row_groups/09/columns/body/stats.txt"]:
        assert os.stat(mounted / name).st_size == len((mounted / name).read_bytes()), name
    footer_bytes = int.from_bytes(large.read_bytes()[-TRAILER_BYTES:-4], "little")
    assert status(mounted)["bytes_read"] == footer_bytes + TRAILER_BYTES


def test_a_long_listing_under_schema_first_opens_one_file(mount, cat, tmp_path):
    source = tmp_path / "parts"
    source.mkdir()
    for number in range(5):
        write_parquet(source / f"{number}.parquet", {"id": [number]})
    mounted = mount(source, "schema=first")
    (mounted / "_all/schema.json").read_bytes()
    one_footer = status(mounted)["bytes_read"]
    directories = [mounted / "_all" / name for name in ["", "columns/id", "select/id"]]
    subprocess.run(["ls", "-l", *directories], capture_output=True, timeout=120, check=True)
    assert status(mounted)["bytes_read"] == one_footer
    for name in ["_all/files.txt", "_all/stats.txt", "_all/select/id/count.txt"]:
        assert (mounted / name).read_bytes() == cat(source, name, "schema=first")


def test_row_group_names_sort(run, tmp_path):
    write_parquet(tmp_path / "t.parquet", {"id": range(101)}, row_group_rows=1)
    names = run("ls", tmp_path / "t.parquet", "row_groups").stdout.decode().split()
    assert names == [f"{number:03}" for number in range(101)]


@pytest.mark.concurrent
def test_data_parquet_is_encoded_once_for_all_readers(mount, large, table):
    pq = need_module("pyarrow.parquet")
    alone = mount(large)
    (alone / "data.parquet").read_bytes()
    together = mount(large)
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        copies = set(pool.map(lambda _: (together / "data.parquet").read_bytes(), range(8)))
    assert [len(copy) for copy in copies] == [os.stat(together / "data.parquet").st_size]
    assert status(together)["bytes_read"] < 1.5 * status(alone)["bytes_read"]
    assert pq.read_table(together / "data.parquet").to_pydict() == table


def test_data_parquet_holds_the_view(mount, large, table):
    pq = need_module("pyarrow.parquet")
    found = pq.read_table(mount(large, "nocache") / "where/kind=b/select/body,id/data.parquet")
    assert found.to_pylist() == [
        {"body": table["body"][n], "id": n} for n in table["id"] if table["kind"][n] == "b"]
