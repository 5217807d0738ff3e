"""What one run leaves in the disk cache, and what the next makes of it."""
import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

from support.plain_writer import write_parquet
from support.servers import Mock

ROWS = 60_000
OPTION_TABLE = Path(__file__).resolve().parents[2] / "fs/cli/option_table.c"

# Each changes the text of the dataset below.
CHANGING = ["delimiter=space", "noheader", "null=NULL", "binary=hex", "spreadsheet", "noprune",
            "schema=first", "types=stored"]
# These have no bearing on text, but for skip_bad_files, max_page, table_format and external_paths,
# and those of keys, which turn errors into rows.
OTHERS = """sizes streamers listers max_measure ttl allow_other allow_root auto_unmount uid gid
    fsname debug memory max_page threads cache_dir cache_size nocache skip_bad_files timeout
    header_file ca_file endpoint region profile no_sign_request codec row_group_size page_size
    bloom table_format external_paths share_machine_role warehouse catalog_prefix key_file
    key_command aad_prefix trust_footer decrypt""".split()


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """The second row group of a.parquet claims, falsely, that its greatest id is 20,000."""
    folder = tmp_path_factory.mktemp("dataset")
    table = {"id": range(ROWS), "text": ["=a b", None] * (ROWS // 2), "bytes": [b"\1z"] * ROWS}
    write_parquet(folder / "a.parquet", table, row_group_rows=ROWS // 3, codec="none")
    index = (b'{"columns": [], "index_columns": '
             b'[{"kind": "range", "name": "n", "start": 0, "stop": 1, "step": 1}]}')
    write_parquet(folder / "b.parquet", {"id": [ROWS], "more": [1]}, pairs=[(b"pandas", index)])
    content = (folder / "a.parquet").read_bytes()
    start = len(content) - 8 - struct.unpack("<I", content[-8:-4])[0]
    footer = content[start:].replace(struct.pack("<q", 39_999), struct.pack("<q", 20_000))
    (folder / "a.parquet").write_bytes(content[:start] + footer)
    return folder


def cached_files():
    return list(Path(os.environ["XDG_CACHE_HOME"]).glob("parquetfs/*/*/*"))


def test_every_option_has_been_considered():
    """A new option that can change a byte belongs in pq_rules_of(), and in CHANGING."""
    names = re.findall(r'^    \{"(\w+)", \w+, AT\(', OPTION_TABLE.read_text(), re.MULTILINE)
    assert sorted(names) == sorted(OTHERS + [option.split("=")[0] for option in CHANGING])


@pytest.mark.parametrize("option", CHANGING)
def test_an_index_made_under_other_options_is_not_used(option, dataset, cat, mount):
    path = "_all/where/id:ge:30000/data.csv"
    usual, changed = cat(dataset, path, "nocache"), cat(dataset, path, "nocache", option)
    assert usual != changed
    assert cat(dataset, path) == usual and len(cached_files()) == 1
    assert cat(dataset, path, option) == changed
    assert (mount(dataset, option) / path).stat().st_size == len(changed)
    assert cat(dataset, path) == usual


def test_noprune_finds_the_rows_that_an_earlier_read_pruned(dataset, cat):
    path = "a.parquet/where/id:ge:30000/columns/id/values.txt"
    assert len(cat(dataset, path).split()) == 20_000
    assert cat(dataset, path, "noprune").split() == [b"%d" % n for n in range(30_000, ROWS)]


@pytest.mark.parametrize("remote", [False, True], ids=["local", "remote"])
def test_lookups_leave_no_file_each(remote, run, tmp_path):
    keys = [f"k{n * 7919 % ROWS}" for n in range(ROWS)]
    write_parquet(tmp_path / "plain.parquet", {"id": range(ROWS), "key": keys})
    source = tmp_path / "indexed.parquet"
    run("export", "-o", "bloom=key", tmp_path / "plain.parquet", ".", source)
    paths = [f"where/key=k{n}/data.jsonl" for n in range(0, ROWS, 100)]
    with Mock(tmp_path) as server:
        done = run("cat", f"{server.url}/{source.name}" if remote else source, *paths)
    assert done.stdout.count(b"\n") == len(paths)
    assert len(cached_files()) < 30


def test_the_cache_takes_no_more_blocks_than_its_size(cat, data, tmp_path):
    for number in range(300):
        (tmp_path / f"{number}.parquet").write_bytes((data / "tiny.parquet").read_bytes())
    with Mock(tmp_path) as server:
        cat(f"{server.url}/", "_all/count.txt", "cache_size=512K")
    cache = Path(os.environ["XDG_CACHE_HOME"]) / "parquetfs/v1"
    used = int(subprocess.run(["du", "-sk", cache], capture_output=True).stdout.split()[0])
    assert 128 < used <= 512 * 9 / 8  # Writers may overdraw by an eighth during another's sweep.
