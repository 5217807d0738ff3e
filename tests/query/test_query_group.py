"""group/: sums at their limits, names, and errors. test_query_chains.py has the rest."""
import decimal
import json
import math
import random
import statistics
import subprocess

import pytest

from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")


@pytest.fixture
def grouped(cat, tmp_path):
    def grouped(columns, path, *options):
        pq.write_table(pa.table(columns), tmp_path / "t.parquet", row_group_size=5000)
        text = cat(tmp_path / "t.parquet", f"{path}/data.jsonl", *options)
        return [json.loads(line, parse_float=decimal.Decimal) for line in text.splitlines()]

    return grouped


@pytest.mark.parametrize("kind, values", [
    (pa.int64(), [2 ** 63 - 1] * 5), (pa.int64(), [-2 ** 63] * 5), (pa.uint64(), [2 ** 64 - 1] * 5),
    (pa.uint32(), [2 ** 32 - 1] * 5), (pa.bool_(), [True, False, True]),
    (pa.decimal128(38, 0), [10 ** 38 - 1] * 5), (pa.decimal128(38, 0), [1 - 10 ** 38] * 5 + [7]),
    (pa.decimal256(76, 0), [10 ** 75, -10 ** 75 - 1, -2 ** 64, 2 ** 128]),
])
def test_a_sum_is_exact_past_the_range_of_its_terms(grouped, kind, values):
    [row] = grouped({"v": pa.array(values + [None], kind)}, "group/v:sum,v:mean")
    assert int(row["v_sum"]) == sum(values)
    assert float(row["v_mean"]) == sum(values) / len(values)


def test_a_sum_of_over_76_digits_is_refused(run, tmp_path):
    pq.write_table(pa.table({"v": pa.array([10 ** 76 - 1] * 9, pa.decimal256(76, 0))}),
                   tmp_path / "t.parquet")
    done = run("cat", tmp_path / "t.parquet", "group/v:sum", status=1)
    assert b"v_sum would be over the limit of 76 digits" in done.stderr and not done.stdout


@pytest.mark.concurrent
@pytest.mark.parametrize("options", [("threads=1",), ("threads=4", "memory=1M")])
def test_a_sum_of_floats_of_every_size_is_rounded_once(grouped, options):
    draw = random.Random(2)
    keys = [draw.randrange(50) for _ in range(30_000)]
    values = [draw.uniform(-1, 1) * 2.0 ** draw.randint(-21 * key, 20 * key) for key in keys]
    keys, values = keys + keys[:29_000], values + [-value for value in values[:29_000]]
    rows = grouped({"k": keys, "v": values}, "group/k,v:sum,v:mean", *options)
    assert len(rows) == 50
    for row in rows:
        terms = [value for key, value in zip(keys, values) if key == row["k"]]
        assert (float(row["v_sum"]), float(row["v_mean"])) == (math.fsum(terms),
                                                               statistics.mean(terms))


def test_the_mean_of_equal_values_is_that_value(grouped):
    values = [0.1, 5e-324, 1.7976931348623157e308, -1 / 3]
    rows = grouped({"v": values * 3}, "group/v,v:mean")
    assert [float(row["v_mean"]) for row in rows] == sorted(values)


def test_infinities_and_a_mean_whose_sum_overflows(cat, tmp_path):
    pq.write_table(pa.table({"k": list("aabbccdd"), "v": [
        math.inf, 1, math.inf, -math.inf, 1.5e308, 1.5e308, -0.0, 0.0]}), tmp_path / "t.parquet")
    lines = cat(tmp_path / "t.parquet", "group/k,v:sum,v:mean,v:min,v:distinct").splitlines()
    assert [repr([float(cell) for cell in line.split(b",")[2:]]) for line in lines[1:]] == [
        "[inf, inf, 1.0, 2.0]", "[nan, nan, -inf, 2.0]", "[inf, 1.5e+308, 1.5e+308, 1.0]",
        "[0.0, 0.0, -0.0, 1.0]"]


def test_no_rows_make_no_groups_unless_there_is_no_key(grouped):
    assert grouped({"v": [1]}, "where/v=2/group/v") == []
    assert grouped({"v": [1]}, "where/v=2/group/v:sum,v:max,v:distinct") == [
        {"count": 0, "v_sum": None, "v_max": None, "v_distinct": 0}]


def test_a_name_that_is_taken_gets_an_underscore(grouped):
    assert grouped({"v": [1, 1, 2, 3]}, "group/v/group/count") == [
        {"count": 1, "count_": 2}, {"count": 2, "count_": 1}]


def test_a_group_has_a_number_and_no_file(grouped):
    assert grouped({"v": [1, 2, 2]}, "group/v/sort/v/select/v,_row,_file") == [
        {"v": 1, "_row": 1, "_file": None}, {"v": 2, "_row": 0, "_file": None}]


def test_a_shell_learns_whether_a_group_is_empty_without_making_it(mount, tmp_path):
    pq.write_table(pa.table({"v": [1, 1, 2]}), tmp_path / "t.parquet")
    root = mount(tmp_path / "t.parquet")

    def has_rows(view):
        command = ["bash", "-c", 'test -s "$0"', root / view / "data.jsonl"]
        return subprocess.run(command, timeout=60).returncode == 0

    def bytes_read():
        return json.loads((root / ".parquetfs/status.json").read_text())["bytes_read"]

    before = bytes_read()
    assert all(map(has_rows, ["group/v", "group/v/sort/v/rows/:5/select/v/sample/1",
                              "rows/:0/group/v:sum", "group/v/group/count/rows/::2"]))
    assert not has_rows("rows/:0/group/v")
    assert bytes_read() == before
    assert not any(map(has_rows, ["group/v/rows/2:", "group/v/rows/:-2", "group/v/rows/:0",
                                  "group/v/sample/0", "group/v:sum/where/count=0"]))


def test_a_group_has_every_file_of_a_view(cat, export, data):
    source, view = data / "tasks/sales", "_all/group/shop,year:max"
    for name in ["schema.txt", "schema.json", "stats.txt", "stats.json", "explain.txt", "head.txt",
                 "profile.txt", "sort/README.txt", "columns/shop/stats.txt"]:
        assert b"shop" in cat(source, f"{view}/{name}"), name
    assert cat(source, f"{view}/sort/shop/rows/0/cells/shop.txt") == b"north"
    assert b"_row=0" in cat(source, f"{view}/where/README.txt")
    assert cat(source, f"{view}/count.txt") == b"2\n"
    assert pq.read_table(export(source, view)).column_names == ["shop", "count", "year_max"]


@pytest.mark.parametrize("path, words", [
    ("text:sum", "text is string, and only numbers and booleans have a sum"),
    ("list:mean", "only numbers and booleans have a mean"),
    ("txet", 'did you mean "text"'),
    ("v:avg", 'did you mean "v:mean"'),
    ("sum(v)", 'did you mean "v:sum"'),
    ("text,count", "has a count already"),
    ("v:count", "where/v:notnull"),
    ("v:median", "select/v/profile.txt"),
    ("v:variance", "is not an aggregate"),
    ("v,v", "twice"),
    ("v:sum,v:sum", "twice"),
])
def test_a_bad_group_says_why(cat, tmp_path, path, words):
    pq.write_table(pa.table({"v": [1], "text": ["a"], "list": [[1]]}), tmp_path / "t.parquet")
    assert words in cat(tmp_path / "t.parquet", f"group/{path}/error.txt").decode()
