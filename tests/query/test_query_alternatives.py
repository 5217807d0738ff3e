"""or/ and not:, and what they let pruning skip."""
import os
import random

import pytest

from query_runs import check_rows, read_counting
from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

ROWS = 50_000


@pytest.fixture(scope="module")
def table():
    rng = random.Random(1)
    return pa.table({
        "up": range(ROWS), "down": range(ROWS, 0, -1),
        "key": [f"K-{n}" for n in rng.sample(range(ROWS), ROWS)],
        "a": [rng.choice("xy") if row != 5 else "rare" for row in range(ROWS)],
        "b": [rng.choice("xy") if row != 45_000 else "rare" for row in range(ROWS)]})


@pytest.fixture
def write(table, tmp_path):
    def write(**options):
        pq.write_table(table, tmp_path / "t.parquet", **{
            "compression": "none", "row_group_size": 5000, "use_dictionary": False, **options})
        return tmp_path / "t.parquet"

    return write


def plan_of(cat, source, view):
    return " ".join(cat(source, f"{view}/explain.txt").decode().split())


def test_or_widens_one_test_and_where_narrows(run, write):
    check_rows(run, write(max_rows_per_page=700, write_page_index=True), {
        "where/up:lt:2/or/down:le:2": [0, 1, ROWS - 2, ROWS - 1],
        "where/up:lt:2/or/down:le:2/where/up:ne:1": [0, ROWS - 2, ROWS - 1],
        "where/up:gt:0/where/up:lt:2/or/down:le:1": [1, ROWS - 1],
        "rows/1:9/where/up:lt:2/or/a:eq:rare/or/down:le:1": [1, 5],
        "where/up:lt:2/or/a:eq:rare/rows/1:": [1, 5],
        "where/up:eq:3/or/up:eq:9000/or/up:range:3..4/or/up:null": [3, 4, 9000],
        "where/_row:eq:7/or/b:prefix:r/or/_row:eq:6000": [7, 6000, 45_000],
        "where/_row:eq:7/or/_row:eq:6000": [7, 6000],
        "where/_file:eq:no/or/up:eq:1": [1],
        "where/up:lt:3/where/_file:notnull/or/up:eq:1": [0, 1, 2]})


@pytest.mark.parametrize("options, view, said", [
    ({}, "where/up:eq:7/or/down:eq:7", "Row group statistics: ruled out 8 of 10 row groups"),
    ({}, "where/_row:eq:7/or/down:eq:7", "Left to read: 5,001 of 50,000 rows"),
    ({"row_group_size": ROWS, "max_rows_per_page": 500, "write_page_index": True},
     "where/up:eq:7/or/down:eq:7", "Page index: ruled out 49,000 of 50,000 rows"),
    ({"bloom_filter_options": {"key": {"ndv": 5000, "fpp": 0.001}}},
     "where/key:eq:K-25000x/or/up:eq:7", "Bloom filters: ruled out 9 of 10 row groups"),
    ({"use_dictionary": ["a", "b"], "write_statistics": False},
     "where/a:eq:rare/or/b:contains:ar", "Dictionaries: ruled out 8 of 10 row groups"),
    ({"use_dictionary": ["a", "b"]}, "select/a,b,up/search/RARE", "Dictionaries: ruled out 8 of"),
    ({}, "where/up:not:ge:10", "Row group statistics: ruled out 9 of 10 row groups"),
])
def test_each_level_keeps_what_any_alternative_keeps(run, cat, write, options, view, said):
    source = write(**options)
    assert said in plan_of(cat, source, view)
    pruned, whole = (read_counting(run, source, f"{view}/count.txt", *more)
                     for more in [(), ("noprune",)])
    assert pruned[0] == whole[0] != b"0\n"
    if "use_dictionary" not in options:  # Those chunks are so small that they are read whole.
        assert pruned[1] < 0.6 * whole[1]


def test_explain_says_the_whole_test(cat, write):
    assert plan_of(cat, write(), "where/up:lt:2/or/a:not:contains:x/search/y").startswith(
        'Rows where (up is less than "2" or not (a contains "x")) '
        'and some column contains, in any case, "y"')


def test_paths_rule_out_a_file_that_every_alternative_does(run, cat, tmp_path):
    for key in range(4):
        (tmp_path / f"k={key}").mkdir()
        pq.write_table(pa.table({"id": [key]}), tmp_path / f"k={key}/f.parquet")
    assert "Paths: ruled out 2 of 4 files" in plan_of(cat, tmp_path, "_all/where/k:eq:0/or/k:gt:2")
    check_rows(run, tmp_path, {"_all/where/k:eq:0/or/id:eq:2": [0, 2],
                               "_all/where/k:not:lt:2/or/k:null": [2, 3]}, "id")


def test_not_keeps_what_bounds_do_not_show(run, tmp_path):
    long = "p" * 100
    pq.write_table(pa.table({"f": [1.0, float("nan"), None, 2.0],
                             "s": [long + "a", long + "b", None, long + "a"]}),
                   tmp_path / "whole.parquet")
    run("export", tmp_path / "whole.parquet", tmp_path / "cut.parquet")  # which cuts long bounds
    for name in "whole", "cut":
        check_rows(run, tmp_path / f"{name}.parquet", {
            "where/f:not:lt:5": [1], "where/f:not:eq:NaN": [0, 3], "where/f:notin:1,2": [1],
            "where/f:not:null": [0, 1, 3], "where/f:not:not:lt:5": [0, 3],
            f"where/s:not:prefix:{long}a": [1], "where/s:not:prefix:": [],
            "where/f:not:prefix:": []})


@pytest.mark.parametrize("path, meant", [
    ("status=OK/or/id:eq:1", "status:eq:OK/or/id:eq:1"),
    ("status:eq:a=b/or/id=1", "status:eq:a=b/or/id:eq:1"),
    ("status=OK/or/id=1/or/id=2", "status:eq:OK/or/id:eq:1/or/id:eq:2")])
def test_equals_beside_or_is_refused(run, cat, mount, data, path, meant):
    source, advice = data / "sample.parquet", f'did you mean "where/{meant}"?'
    assert advice in run("cat", source, f"where/{path}/count.txt", status=1).stderr.decode()
    directory = mount(source) / "where" / path
    assert os.listdir(directory) == ["error.txt"]
    assert advice in (directory / "error.txt").read_text()
    assert int(cat(source, f"where/{meant}/count.txt"))


def test_or_resolves_only_after_a_test(run, mount, data):
    root = mount(data / "sample.parquet")
    for view in [".", "select/id", "search/x", "where/id:eq:1/rows/:5", "where/id:eq:1/columns/id"]:
        assert not (root / view / "or").exists()
    assert os.listdir(root / "where/id:eq:1/or") == os.listdir(root / "search") == ["README.txt"]
    assert (root / "where/id=1/where/id:eq:1/or/id:eq:2/count.txt").read_text() == "1\n"
    assert "no column" in (root / "where/id:eq:1/or/nope:eq:2/error.txt").read_text()
    many = "where/id:eq:0" + "/or/id:eq:1" * 200
    assert b"200 alternatives" in run("cat", data / "sample.parquet", f"{many}/count.txt",
                                      status=1).stderr
