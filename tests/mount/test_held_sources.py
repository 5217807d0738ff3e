"""A source whose name, mode or links change during a read, with or without its bytes."""
import mmap
import os
import shutil
import subprocess
import time

import pytest

from mounted import PATIENCE, errno_of, eventually, shell, status_of, write_table
from support.needs import need_program


@pytest.fixture(scope="module")
def long_table(tmp_path_factory):
    """Far longer than a reader's lead, and with no checksum to give a changed byte away."""
    return write_table(tmp_path_factory.mktemp("long") / "t.parquet", rows=300_000,
                       codec="none", checksums=False)


@pytest.fixture
def path(long_table, tmp_path):
    (tmp_path / "source").mkdir()
    return shutil.copy(long_table.path, tmp_path / "source/t.parquet")


HARMLESS = {
    "chmod": "chmod 400 t.parquet",
    "chmod to the same mode": "chmod -R u+r .",
    "ln": "ln t.parquet ../link",
    "ln and rm": "ln t.parquet ../link && rm ../link",
    "mv": "mv t.parquet ../moved",
    "mv of the folder": "mv ../source ../moved",
    "rm": "rm t.parquet",
}


def read_around(command, action):
    """Runs a command that prints a table, and acts once it has begun."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          bufsize=0) as reader:
        first = reader.stdout.read(100)
        action()
        rest, said = reader.communicate(timeout=PATIENCE)
    return reader.returncode, first + rest, said


def change_by(script, path):
    def change():
        assert shell(script, path.parent).returncode == 0
    return change


@pytest.mark.parametrize("table", ["t.parquet", "_all"])
@pytest.mark.parametrize("change", HARMLESS)
@pytest.mark.bulk
def test_a_streamer_reads_on(change, table, long_table, path, mount):
    command = ["cat", mount(path.parent) / table / "data.csv"]
    assert read_around(command, change_by(HARMLESS[change], path)) == (0, long_table.csv(), b"")


@pytest.mark.parametrize("change", HARMLESS)
def test_the_cat_command_reads_on(change, long_table, path, program):
    command = [program, "cat", path, "data.csv"]
    assert read_around(command, change_by(HARMLESS[change], path)) == (0, long_table.csv(), b"")


@pytest.mark.concurrent
@pytest.mark.parametrize("change", ["chmod", "mv"])
def test_a_measured_file_seeks_on(change, long_table, path, mount):
    with open(mount(path) / "data.csv", "rb") as file:
        change_by(HARMLESS[change], path)()
        assert os.pread(file.fileno(), 99, 9_000_000) == long_table.csv()[9_000_000:9_000_099]


def test_a_file_of_a_dataset_that_is_not_yet_reached(long_table, table, path, mount):
    shutil.copy(table.path, path.with_name("u.parquet"))
    command = ["cat", mount(path.parent) / "_all/data.csv"]
    assert read_around(command, change_by("chmod 400 u.parquet && mv u.parquet ..", path)) == (
        0, long_table.csv() + b"".join(table.lines), b"")


@pytest.mark.parametrize("command", ["export", "verify"])
@pytest.mark.bulk
def test_a_command_outlasts_a_chmod(command, path, program, cat, long_table, tmp_path):
    """strace slows each read, so that the chmod comes after the first and before the last."""
    out, trace = tmp_path / "out.parquet", tmp_path / "trace"
    trace.touch()
    slowly = [need_program("strace"), "-fo", trace, "-P", path, "-E", "ASAN_OPTIONS=detect_leaks=0",
              "-e", "trace=pread64", "-e", "inject=pread64:delay_enter=2ms"]
    operands = [".", out] if command == "export" else []
    with subprocess.Popen([*slowly, program, command, path, *operands]) as process:
        eventually(lambda: trace.read_text().count("pread64(") > 3, "it reads")
        while process.poll() is None:
            path.chmod(0o400)
            time.sleep(0.01)
    assert process.returncode == 0
    assert command == "verify" or cat(out, "data.csv") == long_table.csv()


def test_a_stat_outlasts_a_chmod(long_table, path, mount):
    for number in range(20):
        shutil.copy(path, path.with_name(f"{number}.parquet"))
    file = mount(path.parent) / "_all/data.jsonl"
    last = path.with_name("19.parquet")
    with subprocess.Popen(["stat", "-c", "%s", file], stdout=subprocess.PIPE) as stat:
        eventually(lambda: status_of(file.parents[1])["scans"], "it measures")
        while stat.poll() is None:
            last.chmod(0o400)
            time.sleep(0.005)
        assert stat.returncode == 0 and int(stat.stdout.read()) > 20 * len(long_table.csv())


def test_more_files_than_the_usual_soft_limit_allows(long_table, path, program):
    (path.parent / "z").mkdir()
    for number in range(400):
        write_table(path.parent / f"z/{number}.parquet", rows=1)
    command = ["prlimit", "--nofile=1024:8192", program, "cat", path.parent, "_all/data.csv"]
    status, text, _ = read_around(command, change_by("mv z ..", path))
    assert status == 0 and text.count(b"\n") == long_table.csv().count(b"\n") + 400


def test_an_open_just_after_a_chmod(long_table, path, mount):
    root = mount(path, "ttl=1h")
    assert shell("head -n 2 data.csv", root).stdout == long_table.csv(0, 1)
    path.chmod(0o400)
    assert shell("cat data.csv", root).stdout == long_table.csv()


@pytest.mark.parametrize("how", ["write", "another link", "mapping", "mapping that stays open"])
@pytest.mark.parametrize("then", ["true", HARMLESS["chmod"], HARMLESS["mv"], HARMLESS["rm"]])
def test_a_rewrite_of_the_same_size_and_mtime_is_noticed(how, then, long_table, path, mount):
    os.link(path, path.parent.parent / "other")
    before, offset = path.stat(), path.read_bytes().rindex(b"a note", 0, -100_000)
    with open(mount(path) / "data.csv", "rb", buffering=0) as file:
        with open(path.parent.parent / "other" if how == "another link" else path, "r+b") as source:
            mapping = mmap.mmap(source.fileno(), 0)
            if how.startswith("mapping"):
                mapping[offset] = ord("b")
            else:
                os.pwrite(source.fileno(), b"b", offset)
        if how != "mapping that stays open":
            mapping.close()
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        change_by(then, path)()
        assert errno_of(file.readall) == "ESTALE"
