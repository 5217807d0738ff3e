"""Pages of many megabytes, decompressed piece by piece, give the rows that were written."""
import json
import random

import pytest

from support.browsing import status_after
from support.needs import need_module

pa, pq = need_module("pyarrow"), need_module("pyarrow.parquet")

ROWS = 6000
ONE_PAGE = dict(use_dictionary=False, data_page_size=2 ** 30, max_rows_per_page=ROWS)


@pytest.fixture(scope="module")
def rows():
    """Each column has over 4 MiB: with nulls, empty values, and a value longer than a piece."""
    rng = random.Random(13)

    def text(row):
        size = 700_000 if row == 2000 else rng.choice([0, 3, 900, 3000])
        return None if row % 7 == 0 else (f"{row} {rng.random()} " * size)[:size]

    return [{"id": row, "text": text(row),
             "numbers": None if row % 11 == 0 else [row * i for i in range(rng.randrange(240))],
             "words": [text(row + i) for i in range(row % 3)]} for row in range(ROWS)]


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def check_reads(cat, path, rows, *options):
    assert parsed(cat(path, "data.jsonl", *options)) == rows
    assert parsed(cat(path, "rows/4321:4400/data.jsonl", *options)) == rows[4321:4400]
    assert parsed(cat(path, "where/id:in:5,2000,5999/data.jsonl", *options)) == [
        rows[5], rows[2000], rows[5999]]
    assert int(cat(path, "where/text:null/count.txt", *options)) == len(rows[::7])


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_every_codec(codec, version, rows, tmp_path, cat, run):
    path = tmp_path / "large.parquet"
    level = {"compression_level": 1} if codec in ("gzip", "brotli") else {}
    v2 = version == "2.0"
    pq.write_table(pa.Table.from_pylist(rows), path, compression=codec, data_page_version=version,
                   write_page_checksum=v2, write_page_index=v2, **ONE_PAGE, **level)
    check_reads(cat, path, rows)
    run("verify", path)


@pytest.mark.concurrent
@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"])
def test_every_encoding_on_many_threads(encoding, rows, tmp_path, cat, run):
    path, copy = tmp_path / "large.parquet", tmp_path / "copy.parquet"
    pq.write_table(pa.Table.from_pylist(rows), path, **ONE_PAGE,
                   column_encoding={"text": encoding, "words.list.element": encoding})
    check_reads(cat, path, rows, "threads=6")
    run("export", path, ".", copy)
    assert pq.read_table(copy).equals(pq.read_table(path))


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_the_first_rows_of_duckdbs_page_come_at_once(version, tmp_path, run):
    path = tmp_path / "duckdb.parquet"
    need_module("duckdb").sql(
        f"COPY (SELECT repeat(md5(i::VARCHAR), 32) AS text FROM range(60000) t(i)) TO '{path}'"
        f" (PARQUET_VERSION {version})")
    text, status = status_after(run, path, "rows/:10/data.csv")
    assert text.decode().split()[1:] == pq.read_table(path)["text"][:10].to_pylist()
    assert status["bytes_read"] < path.stat().st_size / 5


def test_no_row_comes_from_a_page_that_gzips_own_checksum_refuses(tmp_path, run):
    """Noise is stored as it is, so that nothing but the checksum can show a changed byte."""
    path, values = tmp_path / "gzip.parquet", [random.Random(row).randbytes(1000)
                                               for row in range(ROWS)]
    pq.write_table(pa.table({"x": values}), path, compression="gzip", **ONE_PAGE)
    contents = bytearray(path.read_bytes())
    contents[contents.index(values[3]) + 500] ^= 1
    path.write_bytes(contents)
    done = run("cat", path, "columns/x/rows/:10/values.txt", status=1)
    assert done.stdout == b"" and b"GZIP data" in done.stderr
