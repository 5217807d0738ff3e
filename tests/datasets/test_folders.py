"""What real folders hold besides their data."""
import os
import resource
import shutil
import subprocess

import pytest

from lakes import column, pa, unprivileged, write
from support.browsing import listing, refusal, status
from support.needs import need_program


def test_litter_is_left_out_and_accounted_for(cat, tmp_path):
    data = ["a.parq", "b.PARQUET", "c.parquet/part-0.parquet", "d_000000_0", "part-0-e.c000"]
    for number, name in enumerate(data):
        write(tmp_path, name, x=[number])
    parquet = ["_metadata", "_common_metadata", "_temporary/0/f.parquet", ".staging/f.parquet",
               ".f.parquet", "f.parquet._COPYING_", "f.parquet.bak"]
    for name in parquet:
        write(tmp_path, name, x=[-1])
    other = {"_SUCCESS": "", ".a.parq.crc": "crc", "empty.parquet": "", "k_$folder$": "",
             "notes.txt": "notes", "LICENSE": "Anyone may use these data."}
    for name, text in other.items():
        (tmp_path / name).write_text(text)
    write(tmp_path, "no-rows.parquet", x=pa.array([], pa.int64()))

    assert column(cat, tmp_path, "x") == list(range(len(data)))
    left_out = cat(tmp_path, "_all/files.txt").decode().split("Left out\n")[1].splitlines()
    assert {line.split(":")[0].strip(" /") for line in left_out} == {
        name.split("/")[0] for name in [*parquet, *other]}


@pytest.mark.parametrize("bad", ["k=1/bad.parquet", "k=2/bad.parquet", "k=2/no_extension"])
@pytest.mark.parametrize("options", [[], ["schema=first"]])
def test_an_unreadable_file_fails_reads_unless_skipped(run, cat, tmp_path, bad, options):
    write(tmp_path, "k=1/good.parquet", x=[1])
    write(tmp_path, "k=3/good.parquet", x=[3])
    path = write(tmp_path, bad, x=[2])
    path.write_bytes(path.read_bytes()[:-1])
    for name in ["data.csv", "count.txt", "data.parquet", "rows/1/data.csv", "where/x=3/data.csv"]:
        assert bad in refusal(run, tmp_path, f"_all/{name}", *options), name
    assert f"  {bad}: " in cat(tmp_path, "_all/files.txt", *options).decode()
    assert column(cat, tmp_path, "x", "_all/where/k=3", *options) == [3]

    assert column(cat, tmp_path, "x", "_all", "skip_bad_files", *options) == [1, 3]
    assert cat(tmp_path, "_all/count.txt", "skip_bad_files", *options) == b"2\n"


def test_a_closed_directory_is_not_silently_missed(program, tmp_path):
    write(tmp_path, "k=1/j=1/f.parquet", x=[1])
    write(tmp_path, "k=2/j=1/f.parquet", x=[2])
    (tmp_path / "k=2").chmod(0)
    try:
        whole = unprivileged(program, "cat", tmp_path, "_all/count.txt")
        part = unprivileged(program, "cat", tmp_path, "_all/where/k=1/count.txt")
        inner = unprivileged(program, "cat", tmp_path, "_all/where/j=1/count.txt")
        named = unprivileged(program, "cat", tmp_path, "_all/where/_file:gt:k%3D2/count.txt")
    finally:
        (tmp_path / "k=2").chmod(0o700)
    for done in whole, inner, named:
        assert done.returncode == 1 and b"k=2: Permission denied" in done.stderr
    assert part.stdout == b"1\n"


@pytest.mark.parametrize("content, words", [(None, "no Parquet file"), ("", "it is empty"),
                                            ("id\n1\n", "CSV")])
def test_a_folder_with_no_data_says_so(run, cat, tmp_path, content, words):
    if content is not None:
        (tmp_path / "f.parquet").write_text(content)
    assert listing(run, tmp_path, "_all") == {"error.txt"}
    assert words in cat(tmp_path, "_all/error.txt", "skip_bad_files").decode()


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    model = write(tmp_path_factory.mktemp("model"), "f.parquet", x=[1, 2])
    for key in range(20):
        (folder / f"k={key}").mkdir()
        for number in range(30):
            shutil.copyfile(model, folder / f"k={key}/{number}.parquet")
    return folder


@pytest.mark.concurrent
def test_many_files_need_few_descriptors(run, many):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    done = run("cat", many, "_all/count.txt", "_all/data.csv", preexec_fn=limit)
    assert done.stdout == b"1200\nx,k\n" + b"".join(
        b"1,%d\n2,%d\n" % (key, key) * 30 for key in range(20))


def test_a_mount_opens_no_file_and_lists_no_all(mount, many):
    mounted = mount(many)
    assert "_all" not in os.listdir(mounted) and (mounted / "_all").is_dir()
    assert status(mounted)["requests"] == 0
    assert set(os.listdir(mounted / "_all")) == {
        "files.txt", "schema.json", "stats.txt", "head.csv", "data.csv", "data.jsonl", "columns",
        "row_groups", "where", "select", "rows", "sample", "search", "head.txt", "schema.txt",
        "profile.txt", "sort", "group", ".rgignore"}


def test_a_walk_asks_once_about_each_entry(program, tmp_path):
    """Each partition takes a stat of itself and of its file, an open, and a stat of that."""
    model = write(tmp_path, "model.parquet", x=[1])

    def calls(partitions):
        lake, trace = tmp_path / str(partitions), tmp_path / "trace"
        for key in range(partitions):
            (lake / f"a=0/b={key}").mkdir(parents=True)
            os.link(model, lake / f"a=0/b={key}/f.parquet")
        subprocess.run([need_program("strace"), "-fo", trace, "-E", "ASAN_OPTIONS=detect_leaks=0",
                        "-e", "trace=%file,%%stat", program, "ls", "-o", "schema=first", lake,
                        "_all/columns"], check=True, capture_output=True, timeout=60)
        return sum("resumed>" not in line and "(" in line for line in trace.open())

    assert 100 <= calls(200) - calls(100) <= 100 * 4 + 50
