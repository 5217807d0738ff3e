"""explain.txt tells what each level did, and its bytes are those that a read takes."""
import re

import pytest

from query_runs import read_in_all
from support.needs import need_module
from support.servers import Mock


@pytest.fixture
def explain(cat):
    def explain(source, view, *options):
        text = cat(source, f"{view}/explain.txt", *options).decode()
        assert max(map(len, text.splitlines())) <= 80
        return " ".join(text.split())

    return explain


def test_statistics_and_page_index(explain, data):
    said = explain(data / "pages.indexed.parquet", "where/id=333")
    assert 'Rows where id is "333"' in said
    assert "Row group statistics: ruled out 2 of 3 row groups, 400 of 600 rows" in said
    assert "id, 2 row groups ruled out: no wanted value lies between the minimum and the" in said
    assert "Page index: ruled out 175 of 200 rows" in said
    assert "Left to read: 25 of 600 rows, in 1 of 3 row groups" in said
    assert "Nothing could be skipped" not in said


@pytest.mark.parametrize("test, level", [("key=K-333", "Bloom filters"), ("kind=m", "Dictionaries"),
                                         ("_row=5", "Row numbers and constants")])
def test_the_other_levels(explain, data, test, level):
    said = explain(data / "pages.indexed.parquet", f"where/{test}")
    assert f"{level}: ruled out 2 of 3 row groups" in said


def test_what_the_file_lacks(explain, data):
    assert ("Nothing could be skipped. - For fare, the source lacks what might help: a sort "
            "order") in explain(data / "sample.parquet", "where/fare:ge:20")
    assert re.search("For key, .*: statistics, a page index",
                     explain(data / "pages.bare.parquet", "where/key:ne:K-333"))
    assert re.search("For status, .*: a sort order, a bloom filter",
                     explain(data / "sample.parquet", "where/status=OK"))
    assert "might help: more than one row group" in explain(data / "tiny.parquet", "where/id:ge:3")
    assert "lacks" not in explain(data / "sample.parquet", "where/id:ge:0")


def test_noprune(explain, data):
    said = explain(data / "pages.indexed.parquet", "where/id=333", "noprune")
    assert "Left to read: 600 of 600 rows" in said and "-o noprune" in said


def test_paths(explain, data, tmp_path):
    for year in (2023, 2024, 2025):
        (tmp_path / f"year={year}").mkdir()
        (tmp_path / f"year={year}/a.parquet").write_bytes((data / "tiny.parquet").read_bytes())
    assert "Paths: ruled out 2 of 3 files" in explain(tmp_path, "_all/where/year=2024")


def test_a_slice_with_no_filter(explain, data):
    assert "To read: 10 rows, in 2 row groups" in explain(data / "sample.parquet", "rows/95:105")


def assert_states_what_is_read(explain, run, source, view):
    stated = re.search(r"cached or not: ([\d.]+) KiB of", explain(source, view))
    _, read = read_in_all(run, source, f"{view}/data.csv", "nocache")
    assert float(stated[1]) * 1024 == pytest.approx(read, rel=0.05)


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize("rows", [4000, 80_000], ids=["small chunks", "large chunks"])
def test_the_bytes_are_those_that_a_read_takes(explain, run, tmp_path, rows, indexed):
    pa, pq = need_module("pyarrow"), need_module("pyarrow.parquet")
    path = tmp_path / "table.parquet"
    pq.write_table(pa.table({"id": range(rows), "text": [f"{row:08}" for row in range(rows)]}),
                   path, row_group_size=rows // 4, max_rows_per_page=rows // 40,
                   compression="none", use_dictionary=False, write_page_index=indexed)
    assert_states_what_is_read(explain, run, path, f"where/id={rows * 5 // 8}")
    assert_states_what_is_read(explain, run, path, "rows/-10:")


@pytest.mark.parametrize("view", ["where/id=333", "where/kind=absent"])
def test_the_bytes_of_a_small_remote_file(explain, run, data, view):
    with Mock(data) as server:
        assert_states_what_is_read(explain, run, f"{server.url}/pages.indexed.parquet", view)
