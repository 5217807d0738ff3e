"""stats.json and stats.txt in every kind of view, against pyarrow's metadata and the data."""
import datetime
import decimal
import json
import resource
import unicodedata

import pytest

from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")


@pytest.fixture
def stats(cat):
    def stats(source, view=".", *options):
        text = cat(source, f"{view}/stats.json", *options)
        report = json.loads(text, parse_float=decimal.Decimal)
        return report, {column["name"]: column for column in report["columns"]}

    return stats


def write(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return path


def pick(record, keys):
    return tuple(record[key] for key in keys.split())


def cells(text):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


@pytest.mark.parametrize("view, groups", [(".", range(4)), ("row_groups/2", [2])])
def test_the_figures_are_the_footers_added_up(stats, data, view, groups):
    path = data / "sample.parquet"
    footer = pq.read_metadata(path)
    report, _ = stats(path, view)
    assert pick(report, "describes rows row_groups file_bytes created_by") == (
        "view", 100 * len(groups), len(groups), path.stat().st_size, [footer.created_by])
    assert len(report["columns"]) == footer.num_columns
    for leaf, column in enumerate(report["columns"]):
        chunks = [footer.row_group(group).column(leaf) for group in groups]
        assert pick(column, "compressed_bytes uncompressed_bytes values nulls codecs") == (
            sum(c.total_compressed_size for c in chunks),
            sum(c.total_uncompressed_size for c in chunks), sum(c.num_values for c in chunks),
            sum(c.statistics.null_count for c in chunks), [chunks[0].compression])
        assert set(column["encodings"]) == {name for c in chunks for name in c.encodings}
        if column["type"] in ("int64", "string"):
            assert pick(column, "min max") == (min(c.statistics.min for c in chunks),
                                               max(c.statistics.max for c in chunks))


def test_bounds_merge_by_value_and_print_as_values(stats, tmp_path):
    path = write(tmp_path / "t.parquet", {
        "unsigned": pa.array([2 ** 64 - 1, 1, 2 ** 63], pa.uint64()),
        "price": pa.array([decimal.Decimal(s) for s in ("1.50", "-300.25", "0.00")]),
        "day": [datetime.date(2024, 1, 31), None, datetime.date(1969, 12, 31)],
        "real": [float("-inf"), 0.1, -2.0],
        "none": pa.array([None] * 3, pa.int8()),
    }, row_group_size=1)
    _, columns = stats(path)
    assert {name: pick(column, "min max max_kind") for name, column in columns.items()} == {
        "unsigned": (1, 2 ** 64 - 1, "exact"),
        "price": (decimal.Decimal("-300.25"), decimal.Decimal("1.50"), "exact"),
        "day": ("1969-12-31", "2024-01-31", "exact"),
        "real": ("-Infinity", decimal.Decimal("0.1"), "exact"),
        "none": (None, None, "no_values"),
    }


def test_duckdbs_enum_bounds_are_not_called_exact(stats, tmp_path):
    need_module("duckdb").execute(
        "COPY (SELECT 'm'::ENUM('a', 'm', 'z') AS x) TO ?", [str(tmp_path / "t.parquet")])
    assert pick(stats(tmp_path / "t.parquet")[1]["x"], "min min_kind max_kind") == (
        "a", "unconfirmed", "unconfirmed")


def test_what_makes_a_lookup_quick_is_flagged(stats, cat, tmp_path):
    path = write(tmp_path / "t.parquet", {
        "up": [1, 2, 2, 3], "down": list("dcba"), "overlapping": [1, 3, 2, 4], "same": [5] * 4,
    }, row_group_size=2, write_page_index=True, bloom_filter_options={"down": {"ndv": 2}})
    _, columns = stats(path)
    assert [pick(c, "sorted page_indexes bloom_filters") for c in columns.values()] == [
        ("ascending", 2, 0), ("descending", 2, 2), (None, 2, 0), (None, 2, 0)]
    line = next(line for line in cat(path, "stats.txt").decode().splitlines() if "down" in line)
    assert line.endswith("  sorted index bloom")


@pytest.mark.parametrize("query", ["where/id=7", "rows/:3"])
def test_under_a_query_they_say_that_they_describe_the_source(stats, cat, data, query):
    report, columns = stats(data / "sample.parquet", f"{query}/select/id")
    assert pick(report, "describes rows") == ("source", 400)
    assert [pick(c, "name min max") for c in columns.values()] == [("id", 0, 399)]
    assert b"describe the source" in cat(data / "sample.parquet", f"{query}/stats.txt")
    assert b"describe the source" not in cat(data / "sample.parquet", "select/id/stats.txt")


def test_a_dataset_merges_by_name_and_unknown_wins(stats, tmp_path):
    write(tmp_path / "n=9/a.parquet", {
        "wide": pa.array([-7, 8], pa.int8()), "clash": [1, 2], "blind": [1, 2],
        "point": [{"x": 1}, {"x": 2}]})
    write(tmp_path / "n=10/b.parquet", {
        "added": ["z"], "blind": [3], "clash": ["one"], "wide": [2 ** 40],
        "point": [{"y": 5, "x": 0}]}, write_statistics=["added", "clash", "wide", "point.x"])
    report, columns = stats(tmp_path, "_all")
    assert pick(report, "files rows") == (2, 3)
    assert {name: pick(c, "type min max max_kind nulls") for name, c in columns.items()} == {
        "wide": ("int64", -7, 2 ** 40, "exact", 0),
        "clash": ("mixed", None, None, "mixed_types", 0),
        "blind": ("int64", None, None, "absent", None),
        "point.x": ("int64", 0, 2, "exact", 0),
        "point.y": ("int64", None, None, "absent", None),
        "added": ("string", "z", "z", "exact", 2),
        "n": ("string", "9", "10", "exact", 0),
    }
    _, columns = stats(tmp_path, "_all/row_groups/1/select/n,_row,_file")
    assert [c["max"] for c in columns.values()] == ["10", 0, "n=10/b.parquet"]


def test_one_distrusted_file_puts_the_whole_in_doubt(stats, tmp_path):
    write(tmp_path / "a.parquet", {"x": [1.5]})
    need_module("polars").DataFrame({"x": [2.5]}).write_parquet(tmp_path / "b.parquet")
    report, columns = stats(tmp_path, "_all")
    assert len(report["created_by"]) == 2
    assert pick(columns["x"], "min min_kind nulls") == (None, "distrusted", None)


def test_a_file_that_is_skipped_is_counted(stats, tmp_path):
    write(tmp_path / "a.parquet", {"x": [1]})
    (tmp_path / "b.parquet").write_text("not Parquet at all")
    assert pick(stats(tmp_path, "_all", "skip_bad_files")[0], "files skipped_files") == (1, 1)


def test_a_dataset_is_not_held_open(run, tmp_path):
    content = write(tmp_path / "0.parquet", {"x": [1]}).read_bytes()
    for number in range(1, 400):
        (tmp_path / f"{number}.parquet").write_bytes(content)
    done = run("cat", tmp_path, "_all/stats.json",
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    assert json.loads(done.stdout)["rows"] == 400


@pytest.mark.parametrize("count", [3, 300])
@pytest.mark.parametrize("report", ["stats.txt", "layout.txt"])
def test_a_report_fits_80_columns_and_cannot_drive_a_terminal(cat, tmp_path, report, count):
    names = ["서울특별시", "\x1b[2J\u202e\x9b", "a_rather_long_name_" * 3]
    names += [f"column_{number}" for number in range(count - len(names))]
    moment = datetime.datetime(2024, 1, 31, tzinfo=datetime.timezone.utc)
    values = [["\x07" + "값" * 200], pa.array([moment], pa.timestamp("ns", "UTC"))]
    path = write(tmp_path / "t.parquet", {name: values[i % 2] for i, name in enumerate(names)})
    lines = cat(path, report).decode().split("\n")
    assert max(map(cells, lines)) <= 80
    assert all(line.isprintable() and line == line.rstrip() for line in lines)
    assert all(any(name in line for line in lines) for name in names if name.isprintable())


def test_wide_characters_keep_the_columns_straight(cat, tmp_path):
    path = write(tmp_path / "t.parquet", {"서울": [1], "abc": [2], "🙂é": [3]})
    lines = [line for line in cat(path, "stats.txt").decode().splitlines() if "int64" in line]
    assert [cells(line[:line.index("int64")]) for line in lines] == [len("COLUMN  ")] * 3


def test_long_names_wrap_before_rows_break(cat, tmp_path):
    columns = {f"{'n' * (5 + i % 30)}{i}": pa.array([i], pa.timestamp("us", "UTC") if i % 4 == 0
                                                    else pa.int64()) for i in range(300)}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet", write_page_index=True)
    lines = cat(tmp_path / "t.parquet", "stats.txt").decode().splitlines()
    assert sum("timestamp(us,utc)" in line and "index" in line for line in lines) == 75
    assert sum(line.count("1970-01-01T") == 2 for line in lines) == 75
