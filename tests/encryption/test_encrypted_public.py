"""The encrypted files of Apache's parquet-testing, whose README gives their keys. Their rows are
those that Arrow's and parquet-java's tests write."""
import os
import shutil
import struct
from pathlib import Path

import pytest

from encrypted import rows_of
from support.needs import need
from support.servers import Mock

FOLDER = Path(os.environ.get("PARQUETFS_ENCRYPTED", Path(__file__).parents[3] / "shared/encrypted"))
KEYS = "\n".join([
    "kf = text:0123456789012345", "kc1 = text:1234567890123450", "kc2 = text:1234567890123451",
    "kf = text:01234567890123456789012345678901",
    *(f"kc{n} = text:1234567890123456789012345678901{n + 1}" for n in range(1, 9))])
BLOOM = "encrypt_columns_and_footer_bloom_filter.parquet.encrypted"
EXTERNAL = "external_key_material_java.parquet.encrypted"


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def check_rows(name, rows):
    if name == BLOOM:
        assert rows == [{"double_field": n + 0.5, "float_field": n + 0.25, "int32_field": n,
                         "name": f"name_{n}"} for n in range(2000)]
    elif name == EXTERNAL:
        assert rows == [{"integers": n, "strings": f"{'abcdefghij'[n % 10]}{n}"}
                        for n in range(100)]
    else:
        assert [(row["boolean_field"], row["int32_field"], row["int64_field"],
                 single(row["float_field"]), row["double_field"], row["ba_field"])
                for row in rows] == [
            (n % 2 == 0, f"00:00:00.{n:03}", [2 * n * 10 ** 12, (2 * n + 1) * 10 ** 12],
             single(n * single(1.1)), n * 1.1111111, None if n % 2 else f"parquet{n:03}")
            for n in range(50)]


@pytest.fixture
def options(keys):
    need(FOLDER.is_dir(), f"needs encrypted files at {FOLDER}, or at $PARQUETFS_ENCRYPTED")
    return keys.file(KEYS), "aad_prefix=tester"


def test_each_gives_its_rows_locally_and_over_http(cat, run, options):
    names = [str(path.relative_to(FOLDER)) for path in FOLDER.rglob("*.encrypted")]
    assert len(names) == 13
    with Mock(FOLDER) as server:
        for name in names:
            for source in (FOLDER / name, f"{server.url}/{name}"):
                check_rows(name, rows_of(cat(source, "data.jsonl", *options)))
    assert b"OK (13 files, 2,650 rows" in run("verify", "-o", ",".join(options), FOLDER).stdout


def test_those_of_one_schema_are_a_dataset(cat, options, tmp_path):
    for number, path in enumerate(FOLDER.rglob("*.encrypted")):
        if path.name not in (BLOOM, EXTERNAL):
            shutil.copy(path, tmp_path / f"{number}.parquet.encrypted")
    rows = rows_of(cat(tmp_path, "_all/data.jsonl", *options))
    assert len(rows) == 11 * 50
    for first in range(0, len(rows), 50):
        check_rows("", rows[first:first + 50])


def test_an_encrypted_bloom_filter_prunes(cat, options):
    assert b"the filter holds no wanted value" in cat(
        FOLDER / BLOOM, "where/double_field=17.25/explain.txt", *options)
    assert cat(FOLDER / BLOOM, "where/double_field=17.5/columns/name/values.txt",
               *options) == b"name_17\n"
