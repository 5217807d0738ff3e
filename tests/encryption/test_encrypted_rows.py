"""With its keys, an encrypted file is a table like any other."""
import json

import pytest

from encrypted import KEY, pa, people, pq, rows_of, write_direct, write_wrapped
from support.needs import need_module
from support.servers import Mock

TABLE = people()
ROWS = TABLE.to_pylist()
PAGES = {"row_group_size": 1000, "max_rows_per_page": 100}
CTR = {"encryption_algorithm": "AES_GCM_CTR_V1"}


@pytest.mark.parametrize("key, how, layout", [
    (KEY, {}, PAGES),
    (KEY + KEY[:8], {"plaintext_footer": True}, {**PAGES, "write_page_index": True}),
    (KEY * 2, {"aad_prefix": b"people"}, {**PAGES, "data_page_version": "2.0"}),
    (KEY, CTR, {**PAGES, "write_page_index": True, "compression": "none"}),
    (KEY * 2, CTR, {**PAGES, "write_page_checksum": True, "data_page_version": "2.0"}),
], ids=["gcm", "signed", "prefix-v2", "ctr", "ctr-crc-v2"])
def test_pyarrow_with_one_key(run, keys, tmp_path, key, how, layout):
    path = write_direct(TABLE, tmp_path / "t.parquet", key, layout, **how)
    option = keys.file(f"footer = text:{key}")
    views = ["", "rows/1234:1240/", "where/id=2950/", "sort/id:desc/rows/:3/"]
    done = run("cat", "-o", option, path, *(view + "data.jsonl" for view in views))
    assert rows_of(done.stdout) == ROWS + ROWS[1234:1240] + [ROWS[2950]] + ROWS[:-4:-1]
    run("verify", "-o", option, path)


@pytest.mark.parametrize("name", ["gcm", "signed", "duckdb", "java_v2", "java_ctr", "java_wrapped"])
def test_the_fixtures(run, data, name):
    option, path = f"key_file={data}/encrypted/keys.txt", data / f"encrypted/tiny.{name}.parquet"
    done = run("cat", "-o", option, path, "data.tsv", "where/name=cd/count.txt")
    assert done.stdout == (data / "expected/tiny.tsv").read_bytes() + b"2\n"


def test_a_dataset_of_several_writers_and_keys(cat, keys, tmp_path, publish):
    write_wrapped(TABLE, tmp_path / "by=a/0.parquet", internal_key_material=False)
    write_wrapped(TABLE, tmp_path / "by=a/1.parquet", plaintext_footer=True, double_wrapping=False)
    (tmp_path / "by=b").mkdir()
    write_direct(TABLE, tmp_path / "by=b/0.parquet")
    pq.write_table(TABLE, tmp_path / "by=b/1.parquet")
    need_module("fixtures.encrypted").by_duckdb(
        f"FROM read_parquet('{tmp_path}/by=b/1.parquet', hive_partitioning = false)",
        tmp_path / "by=b/2.parquet", KEY[::-1])
    options = keys.file(f"footer = text:{KEY}\nfooter = text:{KEY[::-1]}"), keys.command()
    source = publish()
    assert rows_of(cat(source, "_all/select/-by/data.jsonl", *options)) == ROWS * 5
    alone = f"{source}/by=a/0.parquet"  # so its key material lies outside SOURCE
    assert rows_of(cat(alone, "data.jsonl", *options)) == ROWS


@pytest.mark.parametrize("how", [{}, CTR], ids=["gcm", "ctr"])
def test_pages_too_large_to_hold(cat, refusal, keys, tmp_path, how):
    texts = [f"{n:07}" * 50 for n in range(15_000)]
    layout = {"use_dictionary": False, "data_page_size": 2 ** 30, "compression": "none",
              "write_page_checksum": bool(how)}
    path = write_direct(pa.table({"text": texts}), tmp_path / "t.parquet", layout=layout, **how)
    with Mock(tmp_path) as server:
        for source in (path, f"{server.url}/t.parquet"):
            assert cat(source, "columns/text/values.txt", keys.file()).decode().split() == texts

    content = bytearray(path.read_bytes())
    content[5_000_000] ^= 1
    path.write_bytes(content)
    assert ("CRC" if how else "was changed") in refusal(path, "rows/0/data.jsonl", keys.file())


def test_a_lookup_and_a_seek_read_only_their_pages(cat, keys, tmp_path):
    table = people(60_000)
    path = write_direct(table, tmp_path / "t.parquet", layout={
        "max_rows_per_page": 500, "write_page_index": True, "use_dictionary": False})
    assert path.stat().st_size > 1_000_000
    with Mock(tmp_path) as server:
        for view in ("where/id=42042", "rows/42042"):
            server.reset()
            found = cat(f"{server.url}/t.parquet", f"{view}/data.jsonl", keys.file(), "nocache")
            assert rows_of(found) == table.slice(42042, 1).to_pylist()
            assert server.bytes_sent < 64 * 1024 + 30_000


def test_a_bloom_filter_of_parquet_java(cat, data):
    explained = cat(data / "encrypted/tiny.java_v2.parquet", "where/name=b/explain.txt",
                    f"key_file={data}/encrypted/keys.txt")
    assert b"the filter holds no wanted value" in explained


def test_reports_show_what_is_decrypted(cat, keys, tmp_path):
    path, option = write_wrapped(TABLE, tmp_path / "t.parquet"), keys.command()
    for number, group in enumerate(json.loads(cat(path, "metadata.json", option))["row_groups"]):
        least = min(row["ssn"] for row in ROWS[1000 * number:1000 * (number + 1)])
        assert group["columns"][1]["meta_data"]["statistics"]["min_value"] == least
    layout = cat(path, "layout.txt", option)
    assert b"magic PARE" in layout and b"unaccounted" not in layout
    assert b"1,000 rows, 11 pages" in cat(path, "row_groups/2/columns/ssn/pages.txt", option)


@pytest.mark.concurrent
def test_through_a_mount(mount, keys, tmp_path):
    write_wrapped(TABLE, *(tmp_path / f"{n}.parquet" for n in range(8)))
    root = mount(tmp_path, keys.command())
    assert rows_of((root / "_all/data.jsonl").read_bytes()) == ROWS * 8
    assert pq.read_table(root / "0.parquet/data.parquet").to_pylist() == ROWS
    assert keys.runs() == ["kf", "payroll", "pii"]
