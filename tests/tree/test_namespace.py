"""What is listed where, and what resolves without being listed."""
import csv
import io
import json
import os

import pytest

from support.browsing import listing, refusal, status_after

TABLE = {"schema.json", "stats.txt", "head.csv", "data.csv", "data.jsonl", "columns", "row_groups",
         "metadata.json", "layout.txt", "where", "select", "rows", "head.txt", "schema.txt",
         "sample", "search", "sort", "group", "profile.txt", ".rgignore"}
COLUMN = {"column.csv", "values.txt", "schema.json", "stats.txt"}
CHUNK = {"column.csv", "schema.json", "stats.txt", "pages.txt"}
QUERY = {"explain.txt", "count.txt", "schema.json", "head.csv", "data.csv", "data.jsonl", "columns",
         "head.txt", "schema.txt", "profile.txt", ".rgignore"}
EVERYWHERE = ["schema.json", "stats.txt", "stats.json", "count.txt", "head.csv", "data.csv",
              "data.tsv", "data.jsonl", "data.parquet", "where/README.txt", "select/README.txt",
              "rows/README.txt", "head.txt", "schema.txt", "profile.txt", "profile.json",
              ".rgignore", "sort/README.txt", "group/README.txt"]


@pytest.fixture
def sample(data):
    return data / "sample.parquet"


@pytest.fixture
def rows(data):
    return list(csv.DictReader(io.StringIO((data / "expected/sample.csv").read_text())))


@pytest.mark.parametrize("path, names", [
    (".", TABLE | {"README.txt", ".parquetfs"}),
    (".parquetfs", {"status.json", "errors.log"}),
    ("columns", {"id", "ts", "message_id", "status", "fare", "addr", "tags"}),
    ("columns/fare", COLUMN),
    ("columns/tags", COLUMN),
    ("columns/addr", COLUMN | {"columns"}),
    ("columns/addr/columns", {"city", "zip"}),
    ("row_groups", {"00", "01", "02", "03"}),
    ("row_groups/01", {"schema.json", "stats.txt", "data.csv", "columns"}),
    ("row_groups/01/columns/status", CHUNK | {"dictionary.csv"}),
    ("row_groups/01/columns/addr", CHUNK | {"columns"}),
    ("columns/status/row_groups/1", CHUNK | {"dictionary.csv"}),
    ("where", {"README.txt"}),
    ("select", {"README.txt"}),
    ("rows", {"README.txt"}),
    ("where/status=OK", QUERY),
    ("where/id=399/row_groups", {"00", "01", "02", "03"}),
    ("select/id,addr.city/columns", {"id", "addr.city"}),
    ("columns/fare/rows/:5", QUERY - {"columns"}),
])
def test_listing(run, sample, path, names):
    assert listing(run, sample, path) == names


def test_a_chunk_with_no_dictionary_has_no_such_file(run, data):
    source = data / "encodings.plain_v1.parquet"
    chunk = "row_groups/0/columns/" + min(listing(run, source, "columns"))
    assert listing(run, source, chunk) == CHUNK
    assert "no such file" in refusal(run, source, chunk + "/dictionary.csv")


@pytest.mark.parametrize("view", [".", "columns/fare", "columns/addr/columns/zip", "row_groups/2",
                                  "row_groups/2/columns/tags", "where/status=OK/select/id/rows/3:"])
def test_every_view_has_the_same_files(cat, sample, view):
    for name in EVERYWHERE:
        assert cat(sample, f"{view}/{name}"), name


@pytest.mark.parametrize("path", [
    "column.csv", "values.txt", "pages.txt", "explain.txt", "error.txt", "files.txt", "_all",
    "columns/nothing", "columns/fare/columns", "columns/tags/columns", "columns/fare/pages.txt",
    "columns/fare/metadata.json", "columns/fare/select/id/values.txt", "select/id/columns/fare",
    "row_groups/4", "row_groups/-1", "row_groups/1x", "row_groups/18446744073709551616",
    "row_groups/0/row_groups", "row_groups/0/rows/:5/row_groups", "row_groups/0/layout.txt",
    "rows/:5/README.txt", "rows/:5/.parquetfs", "where/.git", "data.csv/x",
])
def test_what_does_not_resolve(run, sample, path):
    assert path in run("ls", sample, path, status=1).stderr.decode()


def test_a_mistyped_column_is_offered_the_nearest(run, sample):
    assert "status" in refusal(run, sample, "columns/stauts/values.txt")


def test_head_is_twenty_rows(cat, sample, data):
    lines = (data / "expected/sample.csv").read_bytes().splitlines(keepends=True)
    assert cat(sample, "head.csv") == b"".join(lines[:21])
    assert cat(sample, "rows/-3:/head.csv") == b"".join(lines[:1] + lines[-3:])


def test_row_groups_take_any_zeros_and_keep_their_numbers(cat, sample, rows):
    for name in ["2", "02", "0" * 40 + "2"]:
        assert cat(sample, f"row_groups/{name}/columns/id/values.txt").split() == [
            row["id"].encode() for row in rows[200:300]]
    passed = sum(row["status"] == "OK" for row in rows[300:])
    assert cat(sample, "where/status=OK/row_groups/3/count.txt") == b"%d\n" % passed


def test_a_column_stays_a_column_under_a_filter(cat, sample, rows):
    assert cat(sample, "columns/message_id/where/id:lt:3/values.txt").decode().split() == [
        row["message_id"] for row in rows[:3]]


def test_hidden_columns_resolve_by_name(cat, sample):
    assert cat(sample, "rows/-2:/columns/_row/values.txt") == b"398\n399\n"
    assert cat(sample, "rows/0/columns/_file/values.txt") == b"sample.parquet\n"


def test_every_listed_column_opens_and_can_be_selected(run, cat, data):
    source = data / "names.parquet"
    record = json.loads((data / "expected/names.jsonl").read_text().splitlines()[0])
    values = set()
    for name in listing(run, source, "columns"):
        (key, value), = json.loads(cat(source, f"select/{name}/rows/0/data.jsonl")).items()
        assert record[key] == value == int(cat(source, f"columns/{name}/rows/0/values.txt"))
        values.add(value)
    assert values == set(record.values())


def test_status_has_its_documented_keys(run, sample, data):
    text, figures = status_after(run, sample, "data.csv", "memory=64M")
    page = (data.parent.parent / "docs/tree.md").read_text()
    assert [key for key in figures if f"`{key}`" not in page] == []
    assert text == (data / "expected/sample.csv").read_bytes()
    assert figures["source"] == str(sample) and figures["memory_limit_bytes"] == 64 << 20
    assert figures["bytes_read"] > sample.stat().st_size / 2 and figures["requests"] > 1


def test_mtime_is_the_sources(mount, sample):
    mounted = mount(sample)
    for path in [".", "data.csv", "columns/fare", ".rgignore", "where/id=1/count.txt"]:
        assert os.stat(mounted / path).st_mtime_ns == sample.stat().st_mtime_ns, path
