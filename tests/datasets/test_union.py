"""Files whose schemas differ."""
import datetime
from decimal import Decimal

import pytest

import lakes
from lakes import column, fields, pa, rows, write
from support.browsing import listing, refusal


def two_files(folder, first, second):
    write(folder, "1.parquet", id=range(len(first)), v=first)
    write(folder, "2.parquet", id=range(10, 10 + len(second)), v=second)


def exported(cat, folder):
    return lakes.pq.read_table(pa.BufferReader(cat(folder, "_all/data.parquet")))


def test_columns_go_by_name(cat, tmp_path):
    write(tmp_path, "1.parquet", id=[1], a=["one"])
    write(tmp_path, "2.parquet", b=[2.5], id=[2])
    write(tmp_path, "3.parquet", a=["three"], b=[None], id=[3])
    assert rows(cat, tmp_path) == lakes.rows_by_duckdb(tmp_path)
    assert cat(tmp_path, "_all/data.csv") == b"id,a,b\n1,one,\n2,,2.5\n3,three,\n"
    assert column(cat, tmp_path, "id", "_all/where/id=2") == [2]
    assert column(cat, tmp_path, "id", "_all/where/b:null") == [1, 3]
    assert column(cat, tmp_path, "id", "_all/where/a:ne:one") == [3]
    assert exported(cat, tmp_path).to_pylist() == rows(cat, tmp_path)


def test_a_required_column_that_a_file_lacks_is_nullable(cat, tmp_path):
    for name, columns in [("1.parquet", ["id", "a"]), ("2.parquet", ["id"])]:
        schema = pa.schema([pa.field(each, pa.int64(), nullable=False) for each in columns])
        lakes.pq.write_table(pa.table([[1]] * len(columns), schema=schema), tmp_path / name)
    assert [field["nullable"] for field in fields(cat, tmp_path).values()] == [False, True]


NOON = datetime.datetime(2024, 1, 31, 12)


@pytest.mark.parametrize("first, second, united, name, text", [
    (pa.array([-128], pa.int8()), pa.array([2**40]), pa.int64(), "int64", ["-128", str(2**40)]),
    (pa.array([2**32 - 1], pa.uint32()), pa.array([-1], pa.int32()), pa.int64(), "int64",
     [str(2**32 - 1), "-1"]),
    (pa.array([2**64 - 1], pa.uint64()), pa.array([-1]), pa.decimal128(20), "decimal(20,0)",
     [str(2**64 - 1), "-1"]),
    (pa.array([0.1], pa.float32()), pa.array([0.3]), pa.float64(), "double",
     ["0.10000000149011612", "0.3"]),
    (pa.array([7], pa.int32()), pa.array([0.5]), pa.float64(), "double", ["7.0", "0.5"]),
    (pa.array([Decimal("-123.4")]), pa.array([Decimal("1.234")]), pa.decimal128(6, 3),
     "decimal(6,3)", ["-123.400", "1.234"]),
    (pa.array([NOON], pa.timestamp("ms")), pa.array([NOON.replace(microsecond=1)]),
     pa.timestamp("us"), "timestamp(us)",
     ["2024-01-31T12:00:00.000000", "2024-01-31T12:00:00.000001"]),
])
def test_types_widen(cat, tmp_path, first, second, united, name, text):
    two_files(tmp_path, first, second)
    assert fields(cat, tmp_path)["v"]["type"] == name
    assert cat(tmp_path, "_all/columns/v/values.txt").decode().split() == text
    for value, found in zip(text, [0, 10]):
        assert column(cat, tmp_path, "id", f"_all/where/v={value}") == [found]
    assert exported(cat, tmp_path)["v"] == pa.chunked_array(
        [first.cast(united), second.cast(united)])


@pytest.mark.parametrize("first, second", [
    ([2**53 + 1], [0.5]), ([1], ["one"]), ([[1]], [2]), ([{"a": 1}], ["a"]), ([[1]], [["one"]])])
def test_other_conflicts_print_each_files_own_text(run, cat, tmp_path, first, second):
    two_files(tmp_path, first, second)
    assert column(cat, tmp_path, "v") == first + second
    assert b"mixed" in cat(tmp_path, "_all/columns/v/schema.json")
    assert b"each file prints its own text" in cat(tmp_path, "_all/files.txt")
    assert "column v" in refusal(run, tmp_path, "_all/data.parquet")


@pytest.mark.parametrize("far, statistics, mixed", [
    ("2262-04-11", True, False), ("2262-04-12", True, True), ("1677-09-21", True, True),
    ("9999-12-31", False, True), (None, True, False)])
def test_timestamps_widen_to_nanoseconds_only_if_they_fit(cat, tmp_path, far, statistics, mixed):
    write(tmp_path, "1.parquet", s=pa.array([{"v": NOON}], pa.struct([("v", pa.timestamp("ns"))])))
    coarse = [{"v": NOON}, {"v": far and datetime.datetime.fromisoformat(far)}]
    write(tmp_path, "2.parquet", s=coarse[:1])
    lakes.pq.write_table(pa.table({"s": coarse}), tmp_path / "3.parquet", row_group_size=1,
                         write_statistics=statistics)
    assert (b"mixed" in cat(tmp_path, "_all/schema.json")) == mixed
    text = far and f"{far}T00:00:00." + "0" * (6 if mixed else 9)
    query = f"_all/where/s.v:eq:{far}" if far else "_all/where/s.v:null"
    for options in [], ["schema=first"]:
        assert column(cat, tmp_path, "s.v", "_all", *options)[-1] == text
        assert column(cat, tmp_path, "s.v", query, *options) == [text]


def test_a_filter_on_a_mixed_column_uses_each_files_type(cat, tmp_path):
    two_files(tmp_path, [7, 8], ["7", "eight"])
    assert column(cat, tmp_path, "id", "_all/where/v=7") == [0, 10]
    assert column(cat, tmp_path, "id", "_all/where/v=eight") == [11]


@pytest.mark.parametrize("first, second", [
    ([{"a": 1}, None], [{"b": "x", "a": 2}, {"b": None, "a": None}]),
    ([{"a": 1}, None], [{"b": "x"}, None]),
    ([[{"a": 1}, None], [], None], [[{"b": [2.5]}]]),
    ([{"in": {"a": 1}}, {"in": None}], [{"in": {"b": 2}, "c": 3}]),
    ([None], ["text"]),
    ([None], [{"a": [1]}]),
    ([[], [None], None], [[1, 2]]),
    ([[], [None], None], [[{"a": 1}]]),
    ([{"a": None}, None], [{"a": 1}]),
])
@pytest.mark.parametrize("swapped", [False, True])
def test_nested_fields_unite_by_name(cat, tmp_path, first, second, swapped):
    if swapped:
        first, second = second, first
    two_files(tmp_path, first, second)
    expected = pa.array(first + second).to_pylist()  # pyarrow infers the union from the values.
    assert column(cat, tmp_path, "v") == expected
    assert b"mixed" not in cat(tmp_path, "_all/schema.json")
    assert exported(cat, tmp_path)["v"].to_pylist() == expected


def test_a_nested_field_that_a_file_lacks_is_null(cat, tmp_path):
    two_files(tmp_path, [{"a": 1}], [{"a": 2, "b": 3}])
    assert cat(tmp_path, "_all/columns/v/columns/b/values.txt") == b"\\N\n3\n"
    assert column(cat, tmp_path, "id", "_all/where/v.b:null") == [0]


def test_map_values_widen(cat, tmp_path):
    two_files(tmp_path, pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int16())),
              pa.array([[("b", 0.5)]], pa.map_(pa.string(), pa.float32())))
    assert cat(tmp_path, "_all/columns/v/values.txt") == b'{"a":1.0}\n{"b":0.5}\n'


def test_repeated_names_and_case_stay_apart(cat, tmp_path):
    lakes.pq.write_table(pa.table([[1], [2]], names=["a", "a"]), tmp_path / "1.parquet")
    lakes.pq.write_table(pa.table([[3], [4]], names=["A", "a"]), tmp_path / "2.parquet")
    assert cat(tmp_path, "_all/data.csv") == b"a,a,A\n1,2,\n4,,3\n"
    assert b"A: differs from a only in case" in cat(tmp_path, "_all/files.txt")


def test_files_that_share_no_column_are_not_one_table(run, cat, tmp_path):
    write(tmp_path, "k=1/both.parquet", order=[1], customer=[1])
    write(tmp_path, "k=1/customers.parquet", customer=[1])
    write(tmp_path, "k=1/orders.parquet", order=[1])
    assert listing(run, tmp_path, "_all") == {"error.txt"}
    assert b"k=1/customers.parquet and k=1/orders.parquet" in cat(tmp_path, "_all/error.txt")


def test_a_file_with_no_rows_is_no_stranger(cat, tmp_path):
    write(tmp_path, "1.parquet", other=pa.array([], pa.int8()))
    write(tmp_path, "2.parquet", id=[1])
    assert column(cat, tmp_path, "id") == [1]


def test_schema_first_takes_the_first_files_columns(run, cat, tmp_path):
    write(tmp_path, "1.parquet", id=[1], a=[1.5], s=[{"x": 1}])
    write(tmp_path, "2.parquet", extra=[0], a=pa.array([2], pa.int8()), id=["two"], s=[{"y": 2}])
    write(tmp_path, "3.parquet", id=[3])
    assert cat(tmp_path, "_all/data.jsonl", "schema=first").decode().split() == [
        '{"id":1,"a":1.5,"s":{"x":1}}', '{"id":"two","a":2.0,"s":{"y":2}}',
        '{"id":3,"a":null,"s":null}']
    assert cat(tmp_path, "_all/count.txt", "schema=first") == b"3\n"

    write(tmp_path, "4.parquet", stranger=[4])
    assert "4.parquet: it shares no column" in refusal(run, tmp_path, "_all/data.csv",
                                                       "schema=first")


def test_files_txt_tells_the_differences(cat, tmp_path):
    write(tmp_path, "k=a%20b/1.parquet", id=pa.array([1, 2, 3], pa.int32()), s=[{"x": 1}] * 3)
    write(tmp_path, "k=c/2.parquet", id=[4], s=[{"x": 1, "y": 2}])
    lines = cat(tmp_path, "_all/files.txt").decode().splitlines()
    assert lines[0].startswith("2 files, 4 rows")
    assert [(line.split()[0], line.split("  ")[-1]) for line in lines[3:5]] == [
        ("3", "k=a b"), ("1", "k=c")]
    assert lines[-2:] == [
        "  id: int32 in 1 file (k=a%20b/1.parquet); int64 in 1 file (k=c/2.parquet); read as int64",
        "  s.y: missing in 1 file (k=a%20b/1.parquet); int64 in 1 file (k=c/2.parquet); "
        "read as int64"]
