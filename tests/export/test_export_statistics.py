"""Bounds, counts and bloom filters are true, and readers that prune by them lose no row."""
import math
import struct
from decimal import Decimal

import pytest

from exported import chunks_of, duckdb, events, footer_of, np, pa, pl, pq, save, thrift_at
from support import false_statistics
from support.needs import need_module

NULLS, MAX, MIN, MAX_EXACT, MIN_EXACT, NANS = 3, 5, 6, 7, 8, 9  # in Statistics
NAN = math.nan


@pytest.fixture
def chunk_of(export, tmp_path):
    def chunk_of(column, *options, **writing):
        source = save(tmp_path / "x.parquet", {"x": column}, write_statistics=False, **writing)
        [chunk] = chunks_of(export(source, ".", *options))
        return chunk

    return chunk_of


def shuffled(values, kind):
    values = [*values, None] * 40
    return pa.array([values[n] for n in np.random.default_rng(4).permutation(len(values))], kind)


ORDERED = [
    shuffled([-128, 0, 127], pa.int8()),
    shuffled([1, 2**31, 2**32 - 1], pa.uint32()),
    shuffled([-2**63, -1, 2**63 - 1], pa.int64()),
    shuffled([1, 2**63, 2**64 - 1], pa.uint64()),
    shuffled([-math.inf, -1.5, 2.5], pa.float32()),
    shuffled([-1e300, 5e-324, math.inf], pa.float64()),
    shuffled(np.array([-2, -1, 0.5], np.float16), pa.float16()),
    shuffled([Decimal("-300.00"), Decimal("-0.01"), Decimal("1.28")], pa.decimal128(30, 2)),
    shuffled(["", "a", "a\0", "zebra crossing", "zebra crossings", "é"], pa.string()),
    shuffled([b"\0\1", b"\x7f\0", b"\xff\0"], pa.binary(2)),
    shuffled([False, True], pa.bool_()),
]


@pytest.mark.parametrize("column", ORDERED, ids=lambda column: str(column.type))
def test_bounds_of_chunks_and_pages_are_those_that_pyarrow_finds(chunk_of, tmp_path, column):
    def by_pyarrow(values):
        stated = footer_of(save(tmp_path / "theirs.parquet", {"x": values}))[4][0][1][0][3][12]
        return stated.get(MIN, b""), stated.get(MAX, b""), stated[NULLS]

    chunk = chunk_of(column, "page_size=16")
    assert tuple(chunk.statistics[n] for n in (MIN, MAX, NULLS)) == by_pyarrow(column)
    assert chunk.statistics[MIN_EXACT] and chunk.statistics[MAX_EXACT]
    starts = [page.first_row for page in chunk.pages]
    pages = [column[start:end] for start, end in zip(starts, [*starts[1:], len(column)])]
    index = chunk.column_index
    assert len(pages) > 5
    assert list(zip(index[2], index[3], index[5])) == [by_pyarrow(page) for page in pages]
    assert index[1] == [page.null_count == len(page) for page in pages]


@pytest.mark.parametrize("zero", [0.0, -0.0])
@pytest.mark.parametrize("form", "efd")
def test_zero_bounds_cover_both_zeros(chunk_of, form, zero):
    stated = chunk_of(pa.array(np.array([zero], form))).statistics
    assert (stated[MIN], stated[MAX]) == (struct.pack(form, -0.0), struct.pack(form, 0.0))
    assert stated[NANS] == 0


@pytest.mark.parametrize("form", "efd")
def test_nan_is_counted_and_is_never_a_bound(chunk_of, form):
    chunk = chunk_of(pa.array(np.array([NAN, 2, -NAN, 1], form)))
    assert chunk.statistics == {NULLS: 0, NANS: 2}
    bounds = [chunk.column_index[n] for n in (2, 3, 8)]
    assert bounds == [[struct.pack(form, 1)], [struct.pack(form, 2)], [2]]
    assert chunk_of(pa.array(np.array([NAN], form))).column_index is None


@pytest.mark.parametrize("value, least, greatest", [
    ("a" * 64, "a" * 64, "a" * 64),
    ("a" * 65, "a" * 64, "a" * 63 + "b"),
    ("a" * 63 + "서울", "a" * 63, "a" * 62 + "b"),
    ("a" * 63 + "\x7f!", "a" * 63 + "\x7f", "a" * 63 + "\x80"),
    ("a" * 61 + "\ud7ff!", "a" * 61 + "\ud7ff", "a" * 61 + "\ue000"),
    ("a" * 60 + "\U0010ffff!", "a" * 60 + "\U0010ffff", "a" * 59 + "b"),
    (b"\1" + b"\xff" * 70, b"\1" + b"\xff" * 63, b"\2"),
    (b"\xff" * 70, b"\xff" * 64, b"\xff" * 70),
], ids=range(8))
def test_long_bounds_are_cut_between_characters(chunk_of, value, least, greatest):
    stated = chunk_of([value]).statistics
    bounds = [stated[n].decode() if isinstance(value, str) else stated[n] for n in (MIN, MAX)]
    assert bounds == [least, greatest]
    assert (stated[MIN_EXACT], stated[MAX_EXACT]) == (least == value, greatest == value)


def test_long_bound_that_cannot_be_cut_is_left_out(chunk_of):
    chunk = chunk_of(pa.array(["1", f'"{"a" * 2000}"'], pa.json_()))
    assert (chunk.statistics, chunk.column_index) == ({NULLS: 0}, None)


@pytest.mark.parametrize("values, order", [
    (range(100), 1), (range(100, 0, -1), 2), ([*range(50), *range(50)], 0)])
def test_boundary_order(chunk_of, values, order):
    assert chunk_of(list(values), "page_size=100").column_index[4] == order


@pytest.mark.parametrize("name, physical", [("int96", 3), ("geometry", 6), ("duckdb", 7)])
def test_types_with_no_order_have_no_bounds(export, data, name, physical):
    out = export(data / f"{name}.parquet")
    footer = footer_of(out)
    leaves = [element for element in footer[2] if 1 in element]
    leaf = [element[1] for element in leaves].index(physical)
    assert footer[7] == [{1: {}}] * len(leaves)
    for chunk in chunks_of(out, leaf):
        assert (set(chunk.statistics), chunk.column_index) == ({NULLS}, None)


def counts_by_peers(path, value):
    return [pq.read_table(path, filters=[("x", "=", value)]).num_rows,
            duckdb.execute("select count(*) from read_parquet(?) where x = ?",
                           [str(path), value]).fetchone()[0],
            pl.scan_parquet(path).filter(pl.col("x") == value).collect().height]


def test_export_cures_false_statistics(export, tmp_path):
    need_module("fastparquet")
    false_statistics.write(tmp_path)
    values = {"nan": 100.5, "decimal": Decimal("5.00"), "null-count": "x", "categorical": "m"}
    for name, value in values.items():
        out = export(tmp_path / f"{name}.parquet", ".", "row_group_size=300K")
        assert counts_by_peers(out, value) == [1, 1, 1], name


@pytest.mark.parametrize("column", [
    *(column for column in ORDERED if column.type not in (pa.float16(), pa.uint64())),
    shuffled(["가" * 30 + end for end in "abc"], pa.string()),
    shuffled([0.0, -0.0, NAN, 1.0], pa.float64()),
], ids=lambda column: str(column.type))
def test_pushed_down_filters_lose_no_row(export, tmp_path, column):
    out = export(save(tmp_path / "x.parquet", {"x": column}), ".", "row_group_size=20")
    assert pq.read_metadata(out).num_row_groups > 5
    values = column.to_pylist()
    for value in {value for value in values if value is not None and value == value and value != 0}:
        assert counts_by_peers(out, value) == [values.count(value)] * 3, value


def test_peers_find_nan_among_equal_values(export, tmp_path):
    out = export(save(tmp_path / "x.parquet", {"x": [1.0, NAN, 1.0]}))
    assert pq.read_table(out, filters=[("x", "!=", 1.0)]).num_rows == 1
    assert len(duckdb.read_parquet(str(out)).filter("x > 5").fetchall()) == 1
    assert pl.scan_parquet(out).filter(pl.col("x") > 5).collect().height == 1


def excluded_by_duckdb(path, column, value):
    query = "select bloom_filter_excludes from parquet_bloom_probe(?, ?, ?) order by row_group_id"
    return [row[0] for row in duckdb.execute(query, [str(path), column, value]).fetchall()]


def test_duckdb_agrees_with_the_bloom_filters(export, tmp_path):
    names = ["id", "key", "status", "score", "late"]
    source = save(tmp_path / "events.parquet", events(12_000).select(names))
    out = export(source, ".", "bloom=" + ":".join(names), "page_size=1K", "row_group_size=40K")
    file = pq.ParquetFile(out)
    assert file.num_row_groups > 3
    for group in range(file.num_row_groups):
        for row in file.read_row_group(group).to_pylist()[::400]:
            for name in names:
                assert not excluded_by_duckdb(out, name, row[name])[group], (name, row)
    for name, absent in (("key", "k-{}x"), ("id", "-1{}"), ("status", "S{}")):
        answers = sum((excluded_by_duckdb(out, name, absent.format(n)) for n in range(40)), [])
        assert sum(answers) > 0.95 * len(answers), name


@pytest.mark.parametrize("distinct", [3, 3000, 6100, 6200])
def test_bloom_filter_is_sized_for_its_distinct_values(export, tmp_path, distinct):
    source = save(tmp_path / "x.parquet", {"x": np.arange(30_000) % distinct})
    out = export(source, ".", "bloom=x", "page_size=1K")
    [chunk] = chunks_of(out)
    content = out.read_bytes()
    header, start = thrift_at(content, chunk.metadata[14])
    assert start + header[1] == chunk.metadata[14] + chunk.metadata[15]
    assert header[1] <= max(32, distinct * 22 / 8)

    # A probe passes if it finds one bit set in each of a block's eight words.
    bits = np.unpackbits(np.frombuffer(content, np.uint8, header[1], start))
    assert bits.reshape(-1, 8, 32).mean(axis=2).prod(axis=1).mean() <= 0.01


def test_only_the_named_columns_get_bloom_filters(export, data):
    out = export(data / "sample.parquet", ".", "bloom=addr.zip:tags:id")
    filtered = [entry[3][3] for entry in footer_of(out)[4][0][1] if 14 in entry[3]]
    assert filtered == [[b"id"], [b"addr", b"zip"], [b"tags", b"list", b"element"]]
