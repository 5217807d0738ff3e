"""Each file of a dataset is tested in its own type, and gives what its cells show."""
import datetime as dt
import math
from decimal import Decimal

import pytest

from query_runs import check_rows
from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")


@pytest.fixture
def check(run, tmp_path):
    """Writes a value of `x` to a row group, numbers the rows throughout, and checks the tests."""
    def check(files, cases):
        first = 0
        for name, values in files.items():
            columns = {"id": range(first, first + (len(values) if values else 1))}
            first += len(columns["id"])
            (tmp_path / name).parent.mkdir(exist_ok=True)
            pq.write_table(pa.table({**columns, "x": values} if values else columns),
                           tmp_path / f"{name}.parquet", row_group_size=1,
                           bloom_filter_options={"x": {"ndv": 4}} if values else None)
        check_rows(run, tmp_path, {f"_all/where/{test}": ids for test, ids in cases.items()}, "id")

    return check


def test_widened_integers_and_decimals(check):
    check({"a": pa.array([-1, 100], pa.int8()), "b": pa.array([100, 2 ** 64 - 1], pa.uint64()),
           "c": pa.array([Decimal("100.00"), Decimal("0.50")])},
          {"x=100.00": [1, 2, 4], "x=-1": [0], "x=356": [], "x=18446744073709551615": [3],
           "x:lt:0.75": [0, 5], "x:prefix:100.0": [1, 2, 4]})


def test_a_float_is_parsed_to_the_type_in_which_it_is_shown(check):
    check({"a": pa.array([0.1, 0.5, math.nan], pa.float32()), "b": pa.array([0.1, 3.0]),
           "c": pa.array([3, 0], pa.int32())},
          {"x=0.1": [3], "x=0.10000000149011612": [0], "x:gt:0.1": [0, 1, 4, 5], "x=0.5": [1],
           "x=3.0000000000000000001": [4, 5], "x=-0.0": [6], "x=NaN": [2], "x:le:0.1": [3, 6],
           "x:ne:3": [0, 1, 2, 3, 6], "x:prefix:3.0": [4, 5], "x:lt:1e999": [0, 1, 3, 4, 5, 6]})


def test_widened_timestamps(check):
    check({"a": pa.array([1, 2], pa.timestamp("ms")),
           "b": pa.array([1000, 1500], pa.timestamp("us"))},
          {"x=1970-01-01T00:00:00.001": [0, 2], "x=1970-01-01T00:00:00.0015": [3],
           "x:ge:1970-01-01T00:00:00.0011": [1, 3]})


def test_a_missing_column_is_null(check):
    check({"a": pa.array([1, None]), "b": None, "c": pa.nulls(1)},
          {"x:null": [1, 2, 3], "x:notnull": [0], "x:ne:5": [0], "x=1": [0]})


def test_mixed_types(check, run, tmp_path):
    check({"a": pa.array([1, 20]), "b": pa.array(["1", "abc"]),
           "c": pa.array([dt.date(2024, 1, 1)])},
          {"x=1": [0, 2], "x=abc": [3], "x:in:20,abc,2024-01-01": [1, 3, 4],
           "x:ne:abc": [0, 1, 2, 4], "x:prefix:2": [1, 4]})
    said = run("cat", tmp_path, "_all/where/x:gt:abc/count.txt", status=1).stderr.decode()
    assert "a.parquet" in said and '"abc" is not a number' in said


def test_keys_that_are_numbers(check):
    names = ["k=01", "k=2", "k=10", "k=__HIVE_DEFAULT_PARTITION__"]
    check({f"{name}/part": None for name in names},
          {"k=1": [0], "k=01": [0], "k:gt:2": [2], "k:lt:2.5": [0, 1], "k:prefix:0": [0],
           "k:null": [3], "k:ne:2": [0, 2], "k:in:2,10": [1, 2]})


def test_keys_that_are_dates(check):
    check({f"d={day}/part": None for day in ("2024-01-09", "2024-01-31", "2024-02-01")},
          {"d:eq:2024-01": [0, 1], "d=2024-1-9": [0], "d:range:2024-01-10..2024-02": [1, 2]})


def test_keys_that_are_text(check):
    check({f"k={key}/part": None for key in ("2", "10", "a%2Fb")},
          {"k:lt:2": [1], "k=a%2Fb": [2], "k=02": []})


def test_file_and_row(check):
    check({"a": pa.array([5, 6]), "sub/b": pa.array([7, 8, 9])},
          {"_file=sub%2Fb.parquet": [2, 3, 4], "_file:prefix:a": [0, 1], "_row=1": [1, 3],
           "_row:ge:1.5": [4], "_row:null": [], "_file:ne:a.parquet/where/_row:ne:1": [2, 4]})
