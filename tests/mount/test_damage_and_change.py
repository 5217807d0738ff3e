"""A source that is damaged, or changes under a mount."""
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from mounted import GUESS, errno_of, errors_of, eventually, listed_size, shell, write_table
from support.needs import need_module, need_program
from support.servers import Mock, Reply


@pytest.fixture
def damaged(table, tmp_path):
    """The first page of `note` in the third row group, which starts at row 12,000."""
    content = bytearray(table.path.read_bytes())
    content[table.layout.first_data_page[2, "note"] + 500] ^= 0xFF
    path = tmp_path / "damaged.parquet"
    path.write_bytes(content)
    return path


def test_a_streamer_gets_the_good_rows_and_then_an_error(damaged, table, mount):
    done = shell("cat data.csv", mount(damaged))
    assert (done.returncode, done.stderr) == (1, b"cat: data.csv: Input/output error\n")
    assert done.stdout == table.csv(0, 12_000)


def test_an_open_that_measures_fails_and_the_mount_lives(damaged, table, mount):
    root = mount(damaged)
    assert errno_of(open, root / "data.csv") == "EIO"
    [line] = errors_of(root).splitlines()
    for words in ["damaged.parquet", "row group 2", "note", "offset"]:
        assert words in line
    assert (root / "row_groups/3/data.csv").read_bytes() == table.csv(18_000)
    assert (root / "columns/id/values.txt").read_bytes().split() == [
        b"%d" % n for n in range(24_000)]
    assert errno_of(open, root / "data.csv") == "EIO"


@pytest.mark.parametrize("options", [(), ("sizes=exact",)])
def test_a_stat_that_cannot_measure_fails_and_is_logged(options, damaged, mount):
    root = mount(damaged, *options)
    assert errno_of(os.stat, root / "data.csv") == "EIO"
    [line] = errors_of(root).splitlines()
    assert "row group 2" in line
    assert errno_of(os.stat, root / "where/missing=1/data.csv") == "EINVAL"


@pytest.mark.parametrize("sh", ["bash", "dash", "zsh -f", "busybox sh"])
@pytest.mark.parametrize("path", ["data.csv", "where/id:ge:12000/data.jsonl",
                                  "columns/note/values.txt",
                                  "where/note:ge:a/rows/13000/data.jsonl"])
@pytest.mark.parametrize("fault", ["page", "footer"])
def test_no_glob_passes_over_a_damaged_file(sh, path, fault, damaged, table, mount):
    need_program(sh.split()[0])
    shutil.copy(table.path, damaged.parent)
    if fault == "footer":
        os.truncate(damaged, 100_000)
    done = shell(f"{sh} -c 'cat *.parquet/{path}'", mount(damaged.parent))
    assert done.returncode == 1
    said = done.stderr.decode().replace("'", "")
    assert said == f"cat: damaged.parquet/{path}: Input/output error\n"


@pytest.mark.parametrize("pattern", ["*/*.jsonl", "*/row_groups/*/data.csv",
                                     "*/columns/*/values.txt"])
def test_nor_does_a_wildcard_within_a_file_that_has_no_footer(pattern, damaged, table, mount):
    shutil.copy(table.path, damaged.parent)
    os.truncate(damaged, 100_000)
    root = mount(damaged.parent)
    done = shell(f"cat {pattern}", root)
    assert done.returncode == 1 and done.stderr.startswith(b"cat: damaged.parquet/")
    assert shell("find . -path './damaged.parquet/*'", root).stdout == (
        b"./damaged.parquet/error.txt\n")
    assert sum(len(files) for _, _, files in os.walk(root / "damaged.parquet")) < 50


GLOBBERS = {
    "glob": "import glob; [open(name).read() for name in glob.glob(PATTERN, recursive=True)"
            " if os.path.isfile(name)]",
    "pathlib": "import pathlib; [path.read_text() for path in pathlib.Path().glob(PATTERN)]",
    "duckdb": "import duckdb; duckdb.read_csv(PATTERN).fetchall()",
    "polars": "import polars; polars.read_csv(PATTERN)",
    "dask": "import dask.dataframe as d; d.read_csv(PATTERN).compute()",
}


@pytest.mark.parametrize("library", GLOBBERS)
@pytest.mark.parametrize("fault, pattern", [
    ("page", "*/data.csv"), ("max_measure", "*/data.csv"), ("footer", "*/data.csv"),
    ("page", "**/*.parquet/data.csv"), ("footer", "**/*.parquet/data*.csv"),
])
@pytest.mark.bulk
def test_no_library_reads_a_glob_short(library, fault, pattern, damaged, table, mount):
    need_module(library)
    write_table(damaged.with_name("small.parquet"), rows=3)
    if fault == "footer":
        os.truncate(damaged, 100_000)
    with Mock(damaged.parent) as server:
        if fault == "max_measure":
            shutil.copy(table.path, damaged)
            root, words = mount(server.url, "max_measure=100K"), b"File too large"
        else:
            root, words = mount(damaged.parent), b"Input/output error"
        code = f"import os; PATTERN = {pattern!r}; {GLOBBERS[library]}"
        done = shell('"$PYTHON" -c "$CODE"', root, PYTHON=sys.executable, CODE=code)
    assert done.returncode == 1 and words in done.stderr
    assert "damaged.parquet" in errors_of(root)


def test_who_was_given_the_guess_gets_the_error_though_it_has_passed(table, mount):
    with Mock(table.path.parent) as server:
        file = mount(server.url) / table.path.name / "data.csv"
        assert file.parent.name in os.listdir(file.parents[1])
        assert file.with_name("schema.json").read_text()
        server.intercept = lambda *_: Reply(401)
        assert file.stat().st_size == GUESS
        server.intercept = None
        with ThreadPoolExecutor() as other_thread:
            assert errno_of(other_thread.submit(file.read_bytes).result) == "EACCES"
        assert file.stat().st_size == len(table.csv()) and file.read_bytes() == table.csv()


@pytest.mark.parametrize("script", ["du -sb .", "find . -name data.csv -size +1", "tar c . | wc",
                                    "exec stat *.parquet/data.csv"])
def test_a_walk_still_meets_the_failure(script, damaged, mount):
    said = shell(script, mount(damaged.parent)).stderr
    assert b"data.csv" in said and b"Input/output error" in said


def test_a_stat_fails_after_a_listing_of_the_files_own_directory(damaged, mount):
    root = mount(damaged)
    assert "data.csv" in os.listdir(root)
    assert errno_of((root / "data.csv").stat) == "EIO"


def test_a_damaged_file_can_still_be_listed(damaged, mount):
    assert listed_size(mount(damaged) / "data.csv") == GUESS


def test_cat_reports_damage_and_goes_on(damaged, table, run):
    done = run("cat", damaged, "data.csv", "count.txt", status=1)
    assert done.stdout == table.csv(0, 12_000) + b"24000\n"
    assert b"row group 2" in done.stderr


def replace(path, **options):
    new = write_table(path.with_suffix(".new"), **options)
    os.replace(new.path, path)
    return new


def test_a_new_open_sees_a_replaced_source_after_the_ttl(tmp_path, mount):
    old = write_table(tmp_path / "t.parquet", rows=100)
    quick, slow = mount(old.path, "ttl=50ms"), mount(old.path, "ttl=1h")
    for root in (quick, slow):
        assert (root / "data.csv").read_bytes() == old.csv()
        assert (root / "count.txt").read_bytes() == b"100\n"
    new = replace(old.path, rows=200, edition="b")
    eventually(lambda: (quick / "count.txt").read_bytes() == b"200\n", "the new version shows")
    eventually(lambda: (quick / "data.csv").read_bytes() == new.csv(), "its rows show")
    assert (slow / "count.txt").read_bytes() == b"100\n"


CHANGES = {
    "replaced": lambda path: replace(path, edition="b"),
    "rewritten": lambda path: write_table(path, edition="b"),
    "truncated": lambda path: os.truncate(path, 1000),
    "deleted": os.unlink,
}


@pytest.mark.parametrize("sizes", ["auto", "stream"])
@pytest.mark.parametrize("change", CHANGES)
def test_an_open_file_finishes_its_version_or_is_stale(change, sizes, table, tmp_path, mount):
    path = tmp_path / "t.parquet"
    path.write_bytes(table.path.read_bytes())
    root = mount(path, "ttl=0", f"sizes={sizes}")
    with open(root / "data.csv", "rb", buffering=0) as file:
        parts = [file.read(100)]
        CHANGES[change](path)
        errno_of((root / "data.csv").read_bytes)  # Another reader, who sees what is there now.
        failure = errno_of(lambda: parts.extend(iter(lambda: file.read(65536), b"")))
    got = b"".join(parts)
    assert failure in (None, "ESTALE")
    assert got == (table.csv()[:len(got)] if failure else table.csv())


def test_a_source_that_comes_back_is_read_again(tmp_path, mount):
    old = write_table(tmp_path / "t.parquet", rows=100)
    root = mount(old.path, "ttl=0")
    old.path.unlink()
    assert errno_of(open, root / "data.csv") in ("ENOENT", "ESTALE")
    new = write_table(old.path, rows=50, edition="b")
    assert (root / "data.csv").read_bytes() == new.csv()
