"""A partition key compares by its type, however its writer spells it."""
import datetime
from decimal import Decimal
from urllib.parse import unquote

import pytest

from meant import bounds, column, pa, pd, pl, pq, rows, save
from support.needs import need_module

duckdb = need_module("duckdb")
need_module("fastparquet")


def instants(texts, unit="us", zone=None):
    return pa.array(map(datetime.datetime.fromisoformat, texts), pa.timestamp(unit, zone))


LOCAL = ["2024-01-31T00:00:00", "2024-01-31T09:00:00", "2024-01-31T09:00:00.5",
         "2024-02-01T00:00:00"]
# New York's clocks go back between the first two, so there the later one has the earlier text.
ZONED = ["2024-11-03T05:30:00Z", "2024-11-03T06:15:00Z", "2024-11-04T02:00:00Z"]
DATES = ["1999-12-31", "2024-01-31", "2024-02-01"]
FLOATS = ["-Infinity", "-10", "-2.5", "0.0000001", "2.5", "10", "1e21", "Infinity"]
DECIMALS = ["-10.25", "-9", "0", "0.00000001", "9.5", "10"]
SECONDS = [-1.5, 0, 90, 86400, 49 * 3600, 10 * 86400]

# For each kind, its values in rising order, and a literal for each that no writer need spell so.
KINDS = {
    "timestamp": (instants(LOCAL), LOCAL),
    "nanoseconds": (instants(LOCAL, "ns"), LOCAL),
    "utc": (instants(ZONED, zone="UTC"), ZONED),
    "west": (instants(ZONED, zone="America/New_York"), ZONED),
    "east": (instants(ZONED, zone="Asia/Kolkata"), ZONED),
    "date": (pa.array(map(datetime.date.fromisoformat, DATES)), DATES),
    "time": (pa.array([datetime.time(0), datetime.time(9, 30), datetime.time(10, 0, 5)]),
             ["0:00:00", "9:30:00", "10:00:05.000"]),
    "boolean": (pa.array([False, True]), ["no", "YES"]),
    "float": (pa.array(map(float, FLOATS)), FLOATS),
    "decimal": (pa.array(map(Decimal, DECIMALS), pa.decimal128(12, 9)), DECIMALS),
    "duration": (pa.array([datetime.timedelta(seconds=each) for each in SECONDS]),
                 ["-PT1.5S", "0", "90s", "P1D", "49h", "10d"]),
}

# Spark is not among the peers: these are Java's texts of the same values, with Hive's escapes.
SPARK = {
    "timestamp": ["2024-01-31 00%3A00%3A00", "2024-01-31 09%3A00%3A00",
                  "2024-01-31 09%3A00%3A00.5", "2024-02-01 00%3A00%3A00"],
    "date": DATES,
    "boolean": ["false", "true"],
    "float": ["-Infinity", "-10.0", "-2.5", "1.0E-7", "2.5", "10.0", "1.0E21", "Infinity"],
    "decimal": ["-10.250000000", "-9.000000000", "0E-9", "1.0E-8", "9.500000000", "10.000000000"],
}


def by_pandas(table, folder):
    table.to_pandas().to_parquet(folder, partition_cols=["k"])


def by_fastparquet(table, folder):
    table.to_pandas().to_parquet(folder, partition_cols=["k"], engine="fastparquet")


def by_polars(table, folder):
    pl.from_arrow(table).write_parquet(folder, partition_by="k")
    for path in folder.glob("*/*.parquet"):  # It keeps the key in the files, where that would win.
        pq.write_table(pq.ParquetFile(path).read(["n"]), path)


def by_duckdb(table, folder, query="from source"):
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        database.register("source", table)
        database.sql(f"copy ({query}) to '{folder}' (format parquet, partition_by (k))")


WRITERS = {"pandas": by_pandas, "fastparquet": by_fastparquet, "polars": by_polars,
           "duckdb": by_duckdb}
# pandas names these directories with a bare count, and Polars cannot write them.
UNWRITTEN = [("pandas", "duration"), ("polars", "duration")]


def numbered(values):
    return pa.table({"n": range(len(values)), "k": values})


def by_name(folder, names):
    for n, name in enumerate(names):
        save(folder / f"k={name}/part.parquet", {"n": [n]})
    return folder


def passing(cat, folder, test):
    return sorted(column(cat, folder, "n", f"_all/where/k{test}"))


def assert_compares_by_value(cat, folder, literals):
    texts = {pq.ParquetFile(path).read()["n"][0].as_py(): unquote(path.parent.name[2:])
             for path in folder.glob("k=*/*.parquet")}
    everything = list(range(len(literals)))
    assert {row["n"]: row["k"] for row in rows(cat, folder, "_all")} == texts
    for n, literal in enumerate(literals):
        assert passing(cat, folder, f"={literal}") == [n], texts
        assert passing(cat, folder, f"={texts[n]}") == [n], texts
        assert passing(cat, folder, f":lt:{literal}") == everything[:n], texts
    assert passing(cat, folder, f":range:{literals[1]}..{literals[-1]}") == everything[1:]
    assert bounds(cat, folder, "k", "_all") == (texts[0], texts[everything[-1]])


@pytest.mark.parametrize("writer, kind", [
    (writer, kind) for writer in WRITERS for kind in KINDS if (writer, kind) not in UNWRITTEN])
@pytest.mark.bulk
def test_as_each_library_spells_them(cat, tmp_path, writer, kind):
    values, literals = KINDS[kind]
    WRITERS[writer](numbered(values), tmp_path / "in")
    assert_compares_by_value(cat, tmp_path / "in", literals)


@pytest.mark.parametrize("kind", SPARK)
@pytest.mark.bulk
def test_as_spark_spells_them(cat, tmp_path, kind):
    assert_compares_by_value(cat, by_name(tmp_path, SPARK[kind]), KINDS[kind][1])


def test_duckdbs_intervals_with_days(cat, tmp_path):
    values = ["90 seconds", "1 day", "2 days 1 hour", "10 days"]
    by_duckdb(numbered(values), tmp_path / "in", "select n, k::interval as k from source")
    assert_compares_by_value(cat, tmp_path / "in", ["90s", "24h", "49h", "P10D"])


def test_several_writers_in_one_dataset(cat, tmp_path):
    by_name(tmp_path, ["2024-01-31T09:00:00+09:00", "2024-01-31%2001%3A00%3A00.000000Z",
                       "2024-01-30%2021%3A00%3A00-05"])
    assert_compares_by_value(cat, tmp_path, [f"2024-01-31T0{hour}:00:00" for hour in range(3)])


@pytest.mark.parametrize("writer", WRITERS)
def test_a_time_cut_short_means_its_whole_period(cat, tmp_path, writer):
    folder = tmp_path / "in"
    WRITERS[writer](numbered(instants([LOCAL[0], LOCAL[1], LOCAL[3]])), folder)
    assert passing(cat, folder, "=2024-01-31 09:00:00") == [1]
    assert passing(cat, folder, ":eq:2024-01-31") == [0, 1]
    assert passing(cat, folder, ":range:2024-01-01..2024-01-31") == [0, 1]
    assert passing(cat, folder, ":gt:2024-01-31") == [2]
    assert passing(cat, folder, ":eq:2024-02") == [2]


def test_years_and_months(cat, tmp_path):
    months, folder = pd.period_range("2023-11", periods=4, freq="M"), tmp_path / "in"
    pd.DataFrame({"n": range(4), "k": months}).to_parquet(folder, partition_cols=["k"],
                                                          engine="fastparquet")
    assert_compares_by_value(cat, folder, [str(month) for month in months])
    assert passing(cat, folder, ":eq:2024") == [2, 3]
    assert passing(cat, folder, ":le:2023") == [0, 1]


@pytest.mark.parametrize("nan", ["NaN", "nan"])
def test_nan_passes_as_it_does_in_a_column(cat, tmp_path, nan):
    by_name(tmp_path, ["2.5", "10.0", nan, "__HIVE_DEFAULT_PARTITION__"])
    assert passing(cat, tmp_path, ":gt:3") == [1]
    assert passing(cat, tmp_path, "=NAN") == [2]
    assert passing(cat, tmp_path, ":ne:10") == [0, 2]
    assert bounds(cat, tmp_path, "k", "_all") == ("2.5", "10.0")


@pytest.mark.parametrize("names, test, found", [
    (["2024-01-31 09:00:00", "latest"], ":eq:2024-01-31", []),
    (["true", "maybe"], "=yes", []),
    (["9", "1e3", "1e3x"], ":gt:2", [0]),
    (["2024-01", "2024-13"], ":eq:2024", [])])
def test_one_value_of_no_type_makes_the_key_text(cat, tmp_path, names, test, found):
    assert passing(cat, by_name(tmp_path, names), test) == found


def test_prefix_goes_by_the_directorys_text(cat, tmp_path):
    by_name(tmp_path, SPARK["timestamp"])
    assert passing(cat, tmp_path, ":prefix:2024-01-31 09") == [1, 2]


def test_a_directorys_own_text_finds_that_directory_alone(cat, tmp_path):
    by_name(tmp_path, ["2024-01-31", "2024-01-31 10:00:00"])
    assert passing(cat, tmp_path, "=2024-01-31") == [0]
    assert passing(cat, tmp_path, ":eq:2024-01-31") == [0, 1]


@pytest.mark.parametrize("names, test", [
    (["2023Q4", "2024Q1", "2024Q4"], ":eq:2024"),
    (["2024-01-30T23-59-59", "2024-01-31T00-00-00", "2024-01-31_09"], ":eq:2024-01-31"),
    (["20240130T235959Z", "20240131T000000Z", "20240131T093000Z"], ":eq:2024-01-31")])
def test_quarters_and_times_with_no_colons(cat, tmp_path, names, test):
    assert passing(cat, by_name(tmp_path, names), test) == [1, 2]
