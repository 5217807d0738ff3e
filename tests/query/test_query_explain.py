"""explain.txt tells what each level did, and its bytes are those that a read takes."""
import re

import pytest

from query_runs import read_counting
from support.needs import need_module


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


@pytest.mark.parametrize("indexed", [True, False])
def test_the_bytes_are_those_that_a_read_takes(explain, run, tmp_path, indexed):
    pa, pq = need_module("pyarrow"), need_module("pyarrow.parquet")
    path, rows = tmp_path / "table.parquet", range(200_000)
    pq.write_table(pa.table({"id": rows, "text": [f"{row:032}" for row in rows]}), path,
                   row_group_size=50_000, max_rows_per_page=5000, compression="none",
                   use_dictionary=False, write_page_index=indexed)
    stated = re.search(r"cached or not: (\d+) KiB of", explain(path, "where/id=123456"))
    _, read = read_counting(run, path, "where/id=123456/data.csv")
    assert int(stated[1]) * 1024 == pytest.approx(read, rel=0.05)
