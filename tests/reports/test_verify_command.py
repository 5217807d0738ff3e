"""parquetfs verify, on files that real writers made."""
import re
import shutil

import pytest

from support import false_statistics
from support.needs import need_module
from support.servers import Mock

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")


def faults(run, source, *options):
    return run("verify", *options, source, status=1).stdout.decode().splitlines()


def damage_chunks(source, target, places):
    """Changes the last byte of some chunks, given as (row group, leaf)."""
    content, footer = bytearray(source.read_bytes()), pq.read_metadata(source)
    for group, leaf in places:
        chunk = footer.row_group(group).column(leaf)
        content[chunk.dictionary_page_offset + chunk.total_compressed_size - 1] ^= 1
    target.write_bytes(content)


def test_sound_files_pass(run, data):
    files = list(data.rglob("*.parquet"))
    encrypted = list(data.glob("encrypted/tiny.*.parquet"))
    rows, = need_module("duckdb").execute(
        "select sum(num_rows) from parquet_file_metadata(?)",
        [[str(path) for path in files if path not in encrypted]]).fetchone()
    rows += 6 * len(encrypted)
    done = run("verify", "-o", f"key_file={data}/encrypted/keys.txt", data)
    assert done.stdout.decode().startswith(f"{data}: OK ({len(files)} files, {rows:,} rows, ")
    assert done.stderr.count(b"\n") == 1 and b"AES_GCM_CTR_V1" in done.stderr


def test_false_statistics_are_found(run, tmp_path):
    for module in ("polars", "fastparquet", "pandas"):
        need_module(module)
    false_statistics.write(tmp_path)
    for name, words in {
        "nan.parquet": "but the least value is 0.5",
        "decimal.parquet": "but the greatest value is",
        "null-count.parquet": "the footer counts 2 nulls, but the data has 1",
        "categorical.parquet": 'the min is "z", but the least value is "a"',
    }.items():
        assert any(words in line for line in faults(run, tmp_path / name)), name


@pytest.mark.concurrent
@pytest.mark.parametrize("options", ["threads=1", "threads=8", "memory=1M"])
def test_faults_come_in_the_files_order(run, data, tmp_path, options):
    damage_chunks(data / "sample.parquet", tmp_path / "t.parquet", [(3, 0), (0, 5), (0, 1)])
    pattern = r"t\.parquet: row group (\d), column (\S+): page at offset \d+: the page's CRC"
    lines = faults(run, tmp_path / "t.parquet", "-o", options)
    assert [re.search(pattern, line).groups() for line in lines] == [
        ("0", "ts"), ("0", "addr.city"), ("3", "id")]


def test_a_value_changed_after_writing_is_found_without_a_crc(run, tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"x": ["apple", "mango", "peach"]}), path, compression="none",
                   bloom_filter_options={"x": {"ndv": 1000}})
    path.write_bytes(path.read_bytes().replace(b"mango", b"m\x1bngo"))
    assert faults(run, path) == [f"{path}: row group 0, column x: the bloom filter denies 1 value "
                                 'that the data has, such as "m\\u001bngo"']


def test_a_directory_is_checked_to_its_end(run, data, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a\x1b.parquet").write_text("id,name\n1,not Parquet\n")
    shutil.copy(data / "tiny.parquet", tmp_path / "b.parquet")
    shutil.copy(data / "tiny.parquet", tmp_path / "_hidden.parquet")
    damage_chunks(data / "tiny.parquet", tmp_path / "sub/c.parquet", [(0, 0)])
    done = run("verify", tmp_path, status=1)
    assert [line.split(": ")[0] for line in done.stdout.decode().splitlines()] == [
        f"{tmp_path}/a\\x1B.parquet", f"{tmp_path}/sub/c.parquet"]
    assert b"_hidden.parquet is not checked" in done.stderr
    assert done.stderr.endswith(b"2 faults in 2 of 3 files\n")


def test_nothing_to_check_is_no_success(run, tmp_path):
    assert b"no Parquet file" in run("verify", tmp_path, status=1).stderr
    assert b"missing" in run("verify", tmp_path / "missing", status=1).stderr


def test_a_remote_file_gives_the_same_faults(run, data, tmp_path):
    damage_chunks(data / "sample.parquet", tmp_path / "t.parquet", [(1, 2), (2, 7)])
    with Mock(tmp_path) as server:
        remote = faults(run, f"{server.url}/t.parquet")
    local = faults(run, tmp_path / "t.parquet")
    assert len(local) == 2
    assert [line.split("t.parquet")[1] for line in remote] == [
        line.split("t.parquet")[1] for line in local]
