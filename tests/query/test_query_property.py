"""Predicates drawn from the data find exactly the rows that a full read, then filtered, finds."""
import random
from decimal import Decimal
from itertools import islice

import pytest

import query_model as model
from query_runs import check_rows
from support.needs import need_module

np = need_module("numpy")
pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

POOL = 48
UNFIT = {"large_string_map.brotli.parquet"}  # Two rows that hold two gigabytes.


def pools(rng):
    """For every type, values in rising order that reach both signs and both ends."""
    def integers(low, high):
        drawn = {rng.randint(low, high) >> rng.randrange(high.bit_length()) for _ in range(POOL)}
        return sorted(drawn | {low, high, 0})

    def floats(kind):
        values = [rng.uniform(-1, 1) * 10 ** rng.randint(-3, 3) for _ in range(POOL)]
        values = sorted([*values, -np.inf, -0.0, 0.0, 0.1, np.inf])
        values.insert(POOL // 4, np.nan)
        return pa.array(np.array([*values, -np.nan], kind))

    def decimals(kind):
        most = 10 ** kind.precision - 1
        return pa.array([Decimal(f"{n}e-{kind.scale}") for n in integers(-most, most)], kind)

    def runs(alphabet, size=None):
        return sorted({b"".join(rng.choices(alphabet, k=size or rng.randrange(5)))
                       for _ in range(POOL)})

    letters = [letter.encode() for letter in ("a", "b", "Z", " ", "é", "서", ",", "/", "%", ".")]
    octets = [b"\0", b"a", b"\\", b"\x7f", b"\x80", b"\xff"]
    limits = {name: np.iinfo(name) for bits in (8, 16, 32, 64)
              for name in (f"int{bits}", f"uint{bits}")}
    return {
        "bool": pa.array([False, True]),
        **{name: pa.array(integers(int(ends.min), int(ends.max)), name)
           for name, ends in limits.items()},
        **{name: floats(name) for name in ("float16", "float32", "float64")},
        "decimal4": decimals(pa.decimal128(4, 2)),
        "decimal18": decimals(pa.decimal128(18, 3)),
        "decimal38": decimals(pa.decimal128(38, 10)),
        "decimal60": decimals(pa.decimal256(60, 5)),
        "date": pa.array(integers(-700_000, 2_000_000), pa.date32()),
        "time_ms": pa.array(integers(0, 86399_999), pa.time32("ms")),
        "time_ns": pa.array(integers(0, 86399_999_999_999), pa.time64("ns")),
        "ts_ms": pa.array(integers(-10 ** 12, 10 ** 12), pa.timestamp("ms")),
        "ts_utc": pa.array(integers(-10 ** 15, 10 ** 15), pa.timestamp("us", "UTC")),
        "ts_ns": pa.array(integers(-10 ** 18, 10 ** 18), pa.timestamp("ns")),
        "string": pa.array(runs(letters), pa.string()),
        "long": pa.array([b"x" * 70 + run for run in runs(letters[:3])], pa.string()),
        "binary": pa.array(runs(octets), pa.binary()),
        "fixed": pa.array(runs(octets, 3), pa.binary(3)),
        "uuid": pa.array(runs(octets, 16), pa.uuid()),
    }


def clustered(rng, rows):
    """Columns that drift through their pools, so that every level has something to rule out."""
    def column(pool):
        gap = rng.randrange(rows)
        picks = [None if gap <= row < gap + rows // 4 or row < rows // 3 and rng.random() < 0.1
                 else min(len(pool) - 1, row * len(pool) // rows + rng.choice([0, 0, 0, 2]))
                 for row in range(rows)]
        return pool.take(pa.array(picks, pa.int32()))

    return pa.table({name: column(pool) for name, pool in pools(rng).items()})


def by_pyarrow(bloom=False, **options):
    def write(rng, path):
        table = clustered(rng, 480)
        filters = {name: {"ndv": POOL} for name in table.column_names if bloom and name != "bool"}
        pq.write_table(table, path, row_group_size=80, max_rows_per_page=rng.choice([7, 10]),
                       bloom_filter_options=filters or None, **options)
    return write


def by_duckdb(rng, path):
    table = clustered(rng, 4500).drop_columns(["float16", "decimal60"])
    need_module("duckdb").from_arrow(table).to_parquet(str(path), row_group_size=2048)


def by_polars(rng, path):
    table = clustered(rng, 480).drop_columns(["float16", "decimal60", "uuid"])
    need_module("polars").from_arrow(table).write_parquet(path, row_group_size=120,
                                                          data_page_size=100)


def by_fastparquet(rng, path):
    need_module("fastparquet")
    names = ["bool", "int8", "uint32", "uint64", "float32", "float64", "ts_ns", "string"]
    frame = clustered(rng, 480).select(names).drop_null().to_pandas().astype({"string": object})
    for name in ("int8", "string"):
        values = list(frame[name].unique())
        frame[f"{name}_category"] = need_module("pandas").Categorical(
            frame[name], need_module("pandas").Index(rng.sample(values, len(values)),
                                                     dtype=frame[name].dtype))
    frame.to_parquet(path, engine="fastparquet", stats=True, row_group_offsets=20)


WRITERS = {
    "everything": by_pyarrow(bloom=True, write_page_index=True),
    "bloom_alone": by_pyarrow(bloom=True, write_statistics=False, use_dictionary=False),
    "dictionary_alone": by_pyarrow(write_statistics=False),
    "integer_decimals": by_pyarrow(bloom=True, store_decimal_as_integer=True, use_dictionary=False,
                                   data_page_version="2.0", write_page_index=True),
    "int96": by_pyarrow(use_deprecated_int96_timestamps=True, dictionary_pagesize_limit=30,
                        write_batch_size=5, write_page_index=True),
    "duckdb": by_duckdb,
    "polars": by_polars,
    "fastparquet": by_fastparquet,
}


def check_file(run, path, columns, each, **how):
    expected = dict(model.queries(random.Random(path.name), columns, each))
    check_rows(run, path, expected, **how)
    return expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning:fastparquet")
@pytest.mark.parametrize("writer", WRITERS)
def test_generated_files(run, tmp_path, writer):
    path = tmp_path / f"{writer}.parquet"
    WRITERS[writer](random.Random(writer), path)
    expected = check_file(run, path, list(model.columns_of(path)), each=30)
    assert 0.3 < sum(map(bool, expected.values())) / len(expected) < 0.95


@pytest.mark.parametrize("name", [
    "types", "types.plain_v2", "int96", "duckdb", "geometry", "names", "sample", "pages.indexed",
    "pages.bare", "pages.duckdb", "pages.polars", "encodings.fallback_v2", "encodings.delta_v1",
])
def test_fixtures(run, data, name):
    path = data / f"{name}.parquet"
    assert any(check_file(run, path, list(model.columns_of(path)), each=25).values())


def corpus_columns(run, path):
    """The columns of a small file that both we and pyarrow read."""
    try:
        metadata = pq.read_metadata(path)
        flat = any(leaf.path == leaf.name for leaf in metadata.schema)
        small = path.stat().st_size < 450_000 and metadata.num_rows * metadata.num_columns <= 1e5
        if path.name in UNFIT or not (flat and small):
            return []
        columns = list(islice(model.columns_of(path), 16))
    except (pa.ArrowException, OSError, ValueError, TypeError, LookupError):
        return []
    readable = columns and run("cat", path, "data.csv", status=None).returncode == 0
    return columns if readable else []


@pytest.mark.parametrize("suite", ["parquet-testing", "wild"])
@pytest.mark.bulk
def test_corpus(run, corpus, suite):
    checked = 0
    for path in sorted((corpus / suite).rglob("*.parquet")):
        columns = corpus_columns(run, path)
        if columns:
            checked += bool(check_file(run, path, columns, each=8, also_unpruned=False))
    assert checked >= 40
