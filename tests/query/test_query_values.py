"""Values as people type them, and those that a column cannot hold."""
import datetime as dt
import math
import uuid
from decimal import Decimal

import pytest

from query_runs import check_rows, rows_of
from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

MOMENTS = [dt.datetime(2023, 12, 31, 23, 59, 59, 999000), dt.datetime(2024, 1, 1),
           dt.datetime(2024, 1, 31, 12, 30, 0, 500000),
           dt.datetime(2024, 1, 31, 23, 59, 59, 999000), dt.datetime(2024, 2, 1), None]
KEY = "00112233-4455-6677-8899-aabbccddeeff"
COLUMNS = {
    "age": pa.array([-128, -1, 0, 2, 127, None], pa.int8()),
    "big": pa.array([0, 2 ** 53, 2 ** 53 + 1, 2 ** 63, 2 ** 64 - 1, None], pa.uint64()),
    "f": pa.array([0.1, -0.0, 0.0, math.nan, math.inf, None], pa.float32()),
    "price": pa.array([*map(Decimal, ["-0.01", "0.00", "12.50", "12.51", "999.99"]), None]),
    "ok": pa.array([True, False, True, False, False, None]),
    "utc": pa.array(MOMENTS, pa.timestamp("ms", "UTC")),
    "local": pa.array(MOMENTS, pa.timestamp("us")),
    "day": pa.array([moment and moment.date() for moment in MOMENTS]),
    "at": pa.array([moment and moment.time() for moment in MOMENTS]),
    "text": pa.array(["KOREA, REPUBLIC OF", "", "a/b", "50%", " x=1:2", None]),
    "raw": pa.array([b"\\", b"\xff\0", b"%41", b"A", b"", None]),
    "key": pa.array([uuid.UUID(KEY).bytes, *(bytes([n]) * 16 for n in (1, 15, 16, 255)), None],
                    pa.uuid()),
    "a.b": pa.array(range(6)),
}
ALL = [0, 1, 2, 3, 4]
CASES = {
    "integers": {
        "age=2": [3], "age=+2": [3], "age=002": [3], "age=2.0": [3], "age= 2 ": [3], "age=2\r": [3],
        "age = 2": [3], "age=20e-1": [3], "age=-0": [2], "age:GE:2": [3, 4], "age:in:2, -1": [1, 3],
        "age=1.5": [], "age:ne:1.5": ALL, "age:gt:1.5": [3, 4], "age:le:-0.5": [0, 1],
        "age:lt:1000": ALL, "age=258": [], "age:gt:-1e999999999999999999999": ALL,
        "age:lt:inf": ALL, "age=NaN": [], "age:ne:NaN": ALL, "age:range:2..-1": [],
        "age:range:-1.5..0.5": [1, 2], "age:prefix:-1": [0, 1],
        "big=9007199254740993": [2], "big:gt:-1": ALL, "big=-1": [],
        "big:ge:9223372036854775808": [3, 4], "big=18446744073709551616": [],
    },
    "floats": {
        "f=0.1": [0], "f=.1": [0], "f:le:0.1": [0, 1, 2], "f=0": [1, 2], "f=-0.0": [1, 2],
        "f:lt:0": [], "f=NaN": [3], "f=nan": [3], "f:ne:NaN": [0, 1, 2, 4], "f:ne:0": [0, 3, 4],
        "f:gt:0": [0, 4], "f:in:NaN,0.1": [0, 3], "f=inf": [4], "f=1e39": [], "f:gt:1e39": [4],
        "f:lt:1e999": [0, 1, 2], "f=1e-60": [], "f:lt:1e-60": [1, 2], "f:gt:-1e-999": [0, 1, 2, 4],
    },
    "decimals": {
        "price=12.5": [2], "price=12.500": [2], "price=12.505": [], "price:gt:12.505": [3, 4],
        "price:lt:-0.001": [0], "price:le:-0.011": [], "price:lt:1e40": ALL, "price=1.251E1": [3],
    },
    "booleans": {"ok=true": [0, 2], "ok=True": [0, 2], "ok=0": [1, 3, 4], "ok:ne:FALSE": [0, 2]},
    "timestamps": {
        "utc=2024-01-31T12:30:00.500Z": [2], "utc=2024-01-31 12:30:00.5": [2],
        "utc=2024-01-31T14:30:00.5+02:00": [2], "utc=2024-01-31 07:30:00.5 -0500": [2],
        "utc=2024-01-31 12:30:00.5+00": [2], "utc=2024-01-31 12:30:00.5 UTC": [2],
        "utc=2024-01-31T12:30:00": [], "utc=2024-01-31T12:30:00.5001": [],
        "utc:gt:2024-01-31T12:30:00.4999999999999": [2, 3, 4],
        "utc:ge:2024-01-31T12:30:00.5000000000001": [3, 4], "local=2024-01-01t00:00:00": [1],
    },
    "periods": {
        "utc:eq:2024": [1, 2, 3, 4], "utc:eq:2024-01": [1, 2, 3], "utc:eq:2024-1-31": [2, 3],
        "utc:eq:2024-01-31T12": [2], "utc:eq:2024-01-31 12:30": [2], "utc:ne:2024-01": [0, 4],
        "utc:range:2024-01-01..2024-01-31": [1, 2, 3], "utc:le:2024-01-31": [0, 1, 2, 3],
        "utc:lt:2024-01-31": [0, 1], "utc:gt:2024-01": [4], "utc:ge:2024-01": [1, 2, 3, 4],
        "utc:in:2023-12,2024-02": [0, 4], "utc:eq:2024-02-01+09:00": [3, 4],
        "local:prefix:2024-01-31 2": [3], "day=2024-01-31": [2, 3], "day:eq:2024-01": [1, 2, 3],
        "day=2024-01-31 00:00:00": [2, 3], "day:gt:2024-01-01T12:00": [2, 3, 4],
        "at=12:30:00.5": [2], "at:eq:23:59": [0, 3], "at:lt:9:00": [1, 4],
    },
    "text": {
        "text=KOREA, REPUBLIC OF": [0], "text:in:KOREA%2C REPUBLIC OF,50%": [0, 3], "text=": [1],
        "text=a%2Fb": [2], "text=a%2fb": [2], "text=50%25": [3], "text= x=1:2": [4],
        "text:eq: x=1:2": [4], "text=x=1:2": [], "text=korea, republic of": [], "text:prefix:": ALL,
        "text=null": [], "text:null": [5], "text:ne:": [0, 2, 3, 4], "text:range:..5": [1, 4],
        "raw=\\x5C": [0], "raw=\\": [0], "raw=\\xff\\x00": [1], "raw=%FF%00": [1], "raw=%2541": [2],
        "raw:prefix:\\xFF": [1], "a%2Eb=1": [1], "a.b=1": [1],
    },
    "uuids": {
        f"key={KEY}": [0], f"key={KEY.upper()}": [0], f"key={KEY.replace('-', '')}": [0],
        f"key={{{KEY}}}": [0], "key:prefix:0": [0, 1, 2], "key:prefix:FFF": [4],
        "key:prefix:00112233-4": [0],
    },
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A row group for each row, so that every case also passes through statistics and filters."""
    path = tmp_path_factory.mktemp("values") / "values.parquet"
    filters = {name: {"ndv": 4} for name in COLUMNS if name not in ("ok", "a.b")}
    pq.write_table(pa.table(COLUMNS), path, row_group_size=1, bloom_filter_options=filters)
    return path


@pytest.mark.parametrize("topic", CASES)
def test_values(run, source, topic):
    check_rows(run, source, {f"where/{test}": rows for test, rows in CASES[topic].items()})


def test_binary_is_typed_as_its_cells_are_shown(run, cat, source):
    expected = {f"where/raw={value.hex()}": [row]
                for row, value in enumerate(COLUMNS["raw"].to_pylist()[:-1])}
    expected |= {"where/raw=0xFF00": [1], "where/raw:prefix:f": [1], "where/raw:gt:41": [0, 1],
                 "where/raw:in:41, 5c": [0, 3], "where/text=50%": [3]}
    assert rows_of(run, source, expected, options=["binary=hex"]) == list(expected.values())
    assert b"not pairs of hex digits" in cat(source, "where/raw=A/error.txt", "binary=hex")
    assert b"cat raw=5c/data.csv" in cat(source, "select/raw/where/README.txt", "binary=hex")


def test_intervals(run, data):
    check_rows(run, data / "duckdb.parquet", {
        "where/interval=P14M3DT4.005S": [0], "where/interval=P1Y2M3DT4.005S": [0],
        "where/interval=PT25H": [2], "where/interval:in:P0D,pt1500m": [1, 2],
        "where/interval=P1DT1H": [],
    })


def test_a_real_column_hides_row(run, tmp_path):
    path = tmp_path / "row.parquet"
    pq.write_table(pa.table({"id": [0, 1, 2], "_row": [2, 1, 0]}), path)
    check_rows(run, path, {"where/_row=0": [2]}, column="id")
