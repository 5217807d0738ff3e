"""Each level skips on its own, as the bytes read prove; and false metadata loses no row."""
import random

import pytest

from query_runs import check_rows, read_counting
from support import false_statistics
from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

ROWS, GROUPS = 100_000, 5
GROUP_ROWS = ROWS // GROUPS
BARE = {"write_statistics": False, "use_dictionary": False}


@pytest.fixture(scope="module")
def table():
    rng = random.Random(1)
    return pa.table({
        "id": range(ROWS),
        "key": [f"K-{n}" for n in rng.sample(range(ROWS), ROWS)],
        "kind": [f"{2 * rng.randrange(100) + (row == 50_000):03}" for row in range(ROWS)],
        "sparse": [None if row == 70_000 else rng.random() for row in range(ROWS)],
    })


@pytest.fixture
def write(table, tmp_path):
    def write(**options):
        path = tmp_path / "table.parquet"
        pq.write_table(table, path, **{"row_group_size": GROUP_ROWS, "compression": "none",
                                       "max_rows_per_page": 1000, **options})
        return path

    return write


def chunk_bytes(path, name, group=0):
    file = pq.ParquetFile(path)
    chunk = file.metadata.row_group(group).column(file.schema.names.index(name))
    return chunk.total_compressed_size


def count(run, path, test, *options):
    text, read = read_counting(run, path, f"where/{test}/count.txt", *options)
    return int(text), read


def assert_reads_one_chunk(run, path, name, test):
    """And that without pruning it reads them all."""
    chunk = chunk_bytes(path, name)
    rows, read = count(run, path, test)
    assert rows == 1 and read < 1.3 * chunk
    rows, read = count(run, path, test, "noprune")
    assert rows == 1 and read > (GROUPS - 0.5) * chunk


def test_statistics(run, write):
    path = write(use_dictionary=False)
    assert_reads_one_chunk(run, path, "id", "id=50000")
    assert count(run, path, f"id:ge:{ROWS}") == (0, 0)


def test_null_counts(run, write):
    path = write(use_dictionary=False)
    assert_reads_one_chunk(run, path, "sparse", "sparse:null")
    assert count(run, path, "id:null") == (0, 0)


def test_row_numbers_need_no_data(run, write):
    assert count(run, write(**BARE), "_row:range:19990..20009") == (20, 0)


def test_bloom_filters_of_pyarrow(run, write):
    path = write(**BARE, bloom_filter_options={"key": {"ndv": GROUP_ROWS, "fpp": 0.001}})
    assert_reads_one_chunk(run, path, "key", "key=K-4242")
    assert count(run, path, "key=absent") == (0, GROUPS * (32 + 32))
    assert count(run, path, "key:in:absent,gone") == (0, GROUPS * (32 + 2 * 32))


def test_bloom_filters_of_duckdb(run, table, tmp_path):
    path = tmp_path / "duckdb.parquet"
    need_module("duckdb").from_arrow(table).to_parquet(str(path), row_group_size=GROUP_ROWS)
    rows, read = count(run, path, f"kind={table['kind'][50_000]}")
    assert rows == 1 and read < 1.3 * chunk_bytes(path, "kind")
    assert count(run, path, "kind=100x") == (0, pq.read_metadata(path).num_row_groups * (32 + 32))


@pytest.mark.parametrize("name", ["stats", "with_length"])
def test_bloom_filters_of_the_corpus(run, corpus, name):
    """The first is parquet-mr's, and does not state its length."""
    path = corpus / f"parquet-testing/data_index_bloom_encoding_{name}.parquet"
    values = pq.read_table(path)["String"].to_pylist()
    assert min(values) < "absent" < max(values)
    assert count(run, path, "String=absent") == (0, 32 + 32)
    check_rows(run, path, {f"where/String={value}": [row] for row, value in enumerate(values)})


def test_bloom_filters_of_parquetjs_are_not_believed(run, corpus):
    path = corpus / "wild/parquetjs/fruits-bloomfilter.parquet"
    quantities = pq.read_table(path, columns=["quantity"])["quantity"].to_pylist()
    wanted = next(filter(None, quantities))
    assert count(run, path, f"quantity={wanted}")[0] == quantities.count(wanted)


def test_dictionary(run, table, tmp_path):
    path, kinds = tmp_path / "kinds.parquet", table["kind"].to_pylist()
    pq.write_table(pa.table({"kind": kinds * (GROUPS - 1) + kinds[1:] + ["rare"]}), path,
                   row_group_size=ROWS, compression="none", write_statistics=False)
    assert_reads_one_chunk(run, path, "kind", "kind=rare")
    rows, read = count(run, path, "kind=absent")
    assert rows == 0 and read < 0.1 * chunk_bytes(path, "kind")


def test_a_dictionary_that_was_given_up_is_not_asked(run, write, table):
    path = write(write_statistics=False, dictionary_pagesize_limit=1000)
    check_rows(run, path, {f"where/key={table['key'][GROUP_ROWS - 1]}": [GROUP_ROWS - 1]})


def test_page_index(run, write, table):
    path = write(row_group_size=ROWS, use_dictionary=False, write_page_index=True)
    text, read = read_counting(run, path, "where/id=54321/select/id,key/data.csv")
    assert text.decode() == f"id,key\n54321,{table['key'][54321]}\n"
    assert read < 0.02 * (chunk_bytes(path, "id") + chunk_bytes(path, "key"))
    assert count(run, path, "sparse:null")[1] < 0.02 * chunk_bytes(path, "sparse")


def test_other_columns_are_read_only_where_a_row_matches(run, write, table):
    """With no index at all, the pages before the match are passed by their headers."""
    path = write(**BARE, row_group_size=ROWS)
    text, read = read_counting(run, path, "where/id=54321/select/key/data.csv")
    assert text.decode() == f"key\n{table['key'][54321]}\n"
    assert read < chunk_bytes(path, "id") + 0.1 * chunk_bytes(path, "key")


def test_page_bounds_stand_in_for_those_of_polars(run, tmp_path):
    path = tmp_path / "polars.parquet"
    frame = need_module("polars").DataFrame({"x": [row + 0.5 for row in range(ROWS)]})
    frame.write_parquet(path, row_group_size=GROUP_ROWS, compression="uncompressed")
    assert_reads_one_chunk(run, path, "x", "x=50000.5")


@pytest.fixture(scope="module")
def false_files(tmp_path_factory):
    for name in ("polars", "fastparquet", "pandas"):
        need_module(name)
    folder = tmp_path_factory.mktemp("false")
    false_statistics.write(folder)
    return folder


@pytest.mark.parametrize("name, test", false_statistics.FILTERS.items())
def test_false_statistics_lose_no_row(cat, false_files, name, test):
    assert cat(false_files / name, f"where/{test}/data.csv").decode() == f"x\n{test[2:]}\n"
    said = cat(false_files / name, f"where/{test}/explain.txt").decode()
    assert "the statistics are not believed, because" in " ".join(said.split())


@pytest.mark.filterwarnings("ignore::DeprecationWarning:fastparquet")
def test_a_nat_outside_the_bounds_of_fastparquet_is_found(run, tmp_path):
    need_module("fastparquet")
    pandas, path = need_module("pandas"), tmp_path / "nat.parquet"
    frame = pandas.DataFrame({"ts": pandas.to_datetime(["2024-01-01", None, "2024-01-02"])})
    frame.to_parquet(path, engine="fastparquet", has_nulls=False, stats=True)
    assert pq.read_table(path)["ts"].cast("int64")[1].as_py() == -2 ** 63
    check_rows(run, path, {"where/ts:lt:2000": [1]})


@pytest.mark.parametrize("filler", [0x00, 0xFF, 0x19])
def test_damaged_filters_and_indexes_fail_no_read(run, write, table, filler):
    path = write(write_page_index=True, bloom_filter_options={"key": {"ndv": GROUP_ROWS}})
    metadata, stored = pq.read_metadata(path), bytearray(path.read_bytes())
    last = metadata.row_group(GROUPS - 1).column(table.num_columns - 1)
    start = last.dictionary_page_offset + last.total_compressed_size
    end = len(stored) - 8 - metadata.serialized_size
    assert end - start > GROUPS * GROUP_ROWS // 2  # The filters are here, with the indexes.
    stored[start:end] = bytes([filler]) * (end - start)
    path.write_bytes(stored)
    check_rows(run, path, {f"where/key={table['key'][777]}": [777], "where/id=777": [777]}, "id")


@pytest.mark.parametrize("misnumbered", [[50], range(10, 100)], ids=["one page", "most pages"])
def test_a_misnumbered_offset_index_loses_no_row(run, table, tmp_path, misnumbered):
    def first_row_field(row):
        return bytes([0x16, 2 * row & 0x7F | 0x80, 2 * row >> 7 & 0x7F | 0x80, 2 * row >> 14, 0])

    path = tmp_path / "ids.parquet"
    pq.write_table(table.select(["id"]), path, max_rows_per_page=1000, write_page_index=True,
                   use_dictionary=False)
    stored = path.read_bytes()
    for page in misnumbered:
        before, found, after = stored.rpartition(first_row_field(1000 * page))
        assert found
        stored = before + first_row_field(1000 * page + 7) + after
    path.write_bytes(stored)
    check_rows(run, path, {"where/id=50003": [50003], "where/id=49999": [49999]})
