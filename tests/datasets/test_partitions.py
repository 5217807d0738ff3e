"""Hive partitions, held against the peers."""
import pytest

import lakes
from lakes import column, rows, unordered, write
from support.browsing import listing, status_after


@pytest.fixture(scope="module", params=lakes.WRITERS)
def written(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake") / "orders"
    lakes.WRITERS[request.param](lakes.orders(), folder)
    return request.param, folder


def test_rows_are_those_that_were_written(cat, written):
    writer, folder = written
    as_stored = int if writer == "polars" else str  # Polars keeps the keys in the files too.
    expected = [{**row, "month": as_stored(row["month"])} for row in lakes.orders().to_pylist()]
    found = rows(cat, folder)
    assert unordered(found) == unordered(expected)
    assert list(found[0]) == ["id", "note", "city", "month"]
    assert unordered(found) == unordered(lakes.rows_by_duckdb(folder, hive=writer != "polars"))


def test_every_value_can_be_looked_up(cat, written):
    _, folder = written
    orders = lakes.orders().to_pylist()
    for city in lakes.AWKWARD:
        test = ":null" if city is None else "=" + city.replace("%", "%25").replace("/", "%2F")
        assert sorted(column(cat, folder, "id", f"_all/where/city{test}")) == [
            row["id"] for row in orders if row["city"] == city]
    assert sorted(column(cat, folder, "id", "_all/where/month:ge:9")) == [
        row["id"] for row in orders if row["month"] >= 9]


def test_a_dataset_can_be_written_as_one_file(cat, written):
    _, folder = written
    compacted = lakes.pq.read_table(lakes.pa.BufferReader(cat(folder, "_all/data.parquet")))
    assert compacted.to_pylist() == rows(cat, folder)


@pytest.mark.parametrize("name, keys", [
    ("spark-two-levels", ["cat", "catnum"]), ("baz.parquet", []),
    ("different-order", ["date", "part"]), ("mismatching-count", ["date", "part"])])
def test_real_datasets_agree_with_pyarrow(cat, corpus, name, keys):
    folder = corpus / "datasets" / name
    expected = lakes.rows_by_pyarrow(folder, *keys)
    assert expected and unordered(rows(cat, folder)) == unordered(expected)


@pytest.mark.parametrize("name, hive", [
    ("spark-two-levels", True), ("evolving-schema", True), ("hive-col-also-in-file", False)])
def test_real_datasets_agree_with_duckdb(cat, corpus, name, hive):
    folder = corpus / "datasets" / name
    expected = lakes.rows_by_duckdb(folder, hive)
    assert expected and unordered(rows(cat, folder)) == unordered(expected)


def test_a_key_that_only_some_files_hold_agrees_with_duckdb(cat, corpus):
    folder = corpus / "datasets/union-by-name"
    found = [{**row, "x": str(row["x"])} for row in rows(cat, folder)]
    assert unordered(found) == unordered(lakes.rows_by_duckdb(folder))


def test_hives_files_with_no_extension_agree_with_pyarrow(cat, corpus):
    folder = corpus / "datasets/hive-no-extension"
    assert column(cat, folder, "date_test") == [
        row["date_test"].strftime("%Y-%m-%dT%H:%M:%S.%f000")
        for row in lakes.rows_by_pyarrow(folder)]


def test_text_is_kept_and_compares_by_value(cat, tmp_path):
    for path in ["n=10/d=2024-02-01", "n=01/d=2023-12-31", "n=9/d=2024-01-15"]:
        write(tmp_path, f"{path}/f.parquet", x=[0])
    assert column(cat, tmp_path, "n") == ["01", "9", "10"]
    assert column(cat, tmp_path, "n", "_all/where/n=1") == ["01"]
    assert column(cat, tmp_path, "n", "_all/where/n:gt:2") == ["9", "10"]
    assert column(cat, tmp_path, "n", "_all/where/d:lt:2024-02-01") == ["01", "9"]

    write(tmp_path, "n=many/d=2024-03-01/f.parquet", x=[0])
    assert column(cat, tmp_path, "n", "_all/where/n:gt:2") == ["9", "many"]


@pytest.mark.parametrize("values, test, found", [
    (["+5", "-0", "-10", "007"], "k:ge:0", ["+5", "-0", "007"]),
    (["1.50", "02.5", "10"], "k:in:1.5,10.0", ["1.50", "10"]),
    (["9", "1" + "0" * 30], "k:gt:10", ["1" + "0" * 30]),
    (["10", "11", "21"], "k:prefix:1", ["10", "11"])])
def test_numbers_compare_however_they_are_spelled(cat, tmp_path, values, test, found):
    for value in values:
        write(tmp_path, f"k={value}/f.parquet", x=[0])
    assert column(cat, tmp_path, "k", f"_all/where/{test}") == found


def test_only_the_hive_marker_is_null(cat, tmp_path):
    for name in ["k=", "k=NULL", "k=__HIVE_DEFAULT_PARTITION__", "plain"]:
        write(tmp_path, f"{name}/f.parquet", x=[0])
    assert column(cat, tmp_path, "k") == ["", "NULL", None, None]


def test_only_directories_below_count(cat, tmp_path):
    write(tmp_path, "_up=1/k=2/_down=3/name=4.parquet", x=[0])
    expected = [{"x": 0, "_down": "3"}]
    assert rows(cat, tmp_path / "_up=1/k=2") == rows(cat, tmp_path, "_up=1/k=2/_all") == expected


def test_a_files_own_column_wins(cat, tmp_path):
    write(tmp_path, "k=1/f.parquet", x=[0, 1], k=[1, 20])
    write(tmp_path, "k=3/f.parquet", x=[2])
    assert column(cat, tmp_path, "k") == [1, 20, "3"]
    assert column(cat, tmp_path, "x", "_all/where/k=20") == [1]
    assert column(cat, tmp_path, "x", "_all/where/k:lt:10") == [0, 2]
    assert b"k: both a partition key and in files" in cat(tmp_path, "_all/files.txt")


def test_files_and_row_groups_come_in_natural_order(run, cat, tmp_path):
    names = ["day=2/part-9.parquet", "day=2/part-10.parquet", "day=10/part-1.parquet"]
    for number, name in enumerate(names):
        path = write(tmp_path, name, x=[0])
        table = lakes.pa.table({"x": [2 * number, 2 * number + 1]})
        lakes.pq.write_table(table, path, row_group_size=1)
    assert rows(cat, tmp_path, "_all/select/_file,_row") == [
        {"_file": name, "_row": row} for name in names for row in (0, 1)]
    assert listing(run, tmp_path, "_all/row_groups") == {f"0{n}" for n in range(6)}
    assert column(cat, tmp_path, "x", "_all/row_groups/03") == [3]
    assert column(cat, tmp_path, "x", "_all/rows/1:-1") == [1, 2, 3, 4]


@pytest.fixture(scope="module")
def forty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forty")
    for number in range(40):
        write(folder, f"k={number // 4}/{number}.parquet", x=[number] * 30)
    return folder, (folder / "k=0/0.parquet").stat().st_size


@pytest.mark.parametrize("test, files", [("k=7", 4), ("_file=k=7%2F29.parquet", 1)])
def test_a_filter_on_the_path_reads_no_other_file(run, forty, test, files):
    folder, size = forty
    footers = status_after(run, folder, "_all/count.txt")[1]["bytes_read"]
    text, after = status_after(run, folder, f"_all/where/{test}/data.csv")
    assert text.count(b"\n") == 1 + 30 * files
    assert 0 < after["bytes_read"] - footers <= files * size


@pytest.mark.parametrize("path, files", [
    ("schema.json", 1), ("head.csv", 1), ("where/k=7/data.csv", 5), ("where/k=7/count.txt", 5)])
def test_schema_first_opens_only_what_it_reads(run, cat, forty, path, files):
    folder, size = forty
    text, after = status_after(run, folder, f"_all/{path}", "schema=first")
    assert text == cat(folder, f"_all/{path}")
    assert after["bytes_read"] <= files * size


@pytest.mark.parametrize("options", [[], ["schema=first"]])
def test_a_directory_that_stands_in_for_a_number_compares_as_one(cat, tmp_path, options):
    write(tmp_path, "k=1/f.parquet", x=[1], k=[5])
    write(tmp_path, "k=2/f.parquet", x=[2])
    write(tmp_path, "k=10/f.parquet", x=[3])
    assert column(cat, tmp_path, "x", "_all/where/k:gt:3", *options) == [1, 3]
