"""What people type first: no command, no PATH, SOURCE and PATH as one word, a glob, and ls -l."""
import os
import shlex
import shutil
import subprocess

import pytest

from mounted import PATIENCE, one_line, shell
from support.plain_writer import write_parquet

FILES = {"lake/k=1/a.parquet": ["a/b", "*", "c"], "lake/k=2/data.parquet": ["d"],
         "in/train-0.parquet": ["t0"], "in/train-1.parquet": ["t1"], "in/test-0.parquet": ["e0"],
         "rows/part-0": ["p"], "rows/part-1": ["q"]}
A = "lake/k=1/a.parquet"


@pytest.fixture
def here(tmp_path, monkeypatch):
    for name, values in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_parquet(tmp_path / name, {"x": values})
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("operand, source, view", [
    (A, A, "."), ("lake", "lake", "_all"), (f"{A}/where/x=c", A, "where/x=c"),
    ("lake/k=2/", "lake/k=2/", "_all")])
def test_a_source_alone_gives_its_statistics_and_head(operand, source, view, here, run, cat):
    shown = run(operand).stdout
    assert shown == cat(source, f"{view}/stats.txt") + b"\n" + cat(source, f"{view}/head.txt")


def test_a_folder_that_is_not_one_table_is_listed_with_the_reason(here, run):
    (here / "in/broken.parquet").write_bytes(b"not Parquet at all")
    done = run("in", status=1)
    assert b"train-0.parquet\n" in done.stdout and b"broken.parquet" in done.stderr


def test_splits_are_mentioned_where_there_are_some(here, run):
    assert b"_splits/" in run("in").stderr and run("lake").stderr == b""
    assert run("cat", "in/_splits/train").stdout == b"x\nt0\nt1\n"


def test_with_no_command_a_file_is_printed_and_another_directory_listed(here, run):
    assert run(f"{A}/count.txt").stdout == b"3\n"
    assert run(f"{A}/columns").stdout == b"x\n"


@pytest.mark.parametrize("operands, text", [
    (A, "x a/b * c"),
    (f"{A}/", "x a/b * c"),
    ("lake", "x,k a/b,1 *,1 c,1 d,2"),
    ("lake k=2", "x d"),
    (f"{A} where/x=c rows/0", "x c x a/b"),
    (f"{A}/rows/1: count.txt data.csv", "2 x * c"),
    (f"{A}/rows/1: /count.txt", "3"),
    (f"{A}/count.txt lake/_all/count.txt in/test-0.parquet", "3 4 x e0"),
    (f"{A}/where/x=a%2Fb/data.csv", "x a/b"),
    (f"{A}/where/x=*/data.csv", "x *"),
    (f"{A}/where/x:in:c,[?/count.txt", "1"),
    ("lake/_all/count.txt", "4"),
    ("lake//_all/where/x=*//count.txt", "1"),
    ("lake/k=2/data.parquet", "x d"),
    ("lake/k=2/data.parquet/count.txt", "1"),
    ("rows/part-0/rows/0/data.csv", "x p"),
    ("in/train-*.parquet", "x t0 t1"),
    ("in/train-*.parquet/count.txt", "2"),
    ("in/t*/where/x:in:t0,e?,[/data.csv", "x t0"),
    ("**/a.parquet/where/x=*/count.txt", "1"),
    ("lake/*/data.parquet", "x,k d,2"),
    (f"file://HERE/{A}/where/x=a%2Fb/count.txt", "1"),
    ("file://HERE/lake/_all/count.txt", "4"),
])
def test_cat(operands, text, here, run):
    words = operands.replace("HERE", str(here)).split()
    assert run("cat", *words).stdout.decode().split() == text.split()


def test_the_table_of_the_current_directory(here, run):
    assert run("cat", "_all/count.txt", cwd="lake").stdout == b"4\n"


def test_a_real_name_wins(here, run):
    shutil.copytree("in", "lake/_all")
    assert b"train-0.parquet" in run("ls", "lake/_all").stdout
    assert run("cat", "lake/_all/_all/count.txt").stdout == b"3\n"
    shutil.copy(A, "in/t*.parquet")
    assert run("cat", "in/t*.parquet/count.txt").stdout == b"3\n"
    shutil.copytree("lake/k=2", "spark.parquet")
    assert run("cat", "s*.parquet/data.parquet").stdout == b"x\nd\n"


@pytest.mark.parametrize("operand, words", [
    ("lake/gone.parquet/head.csv", "lake/gone.parquet: No such file"),
    ("lake/data.parquet", "lake/data.parquet: No such file"),
    ("head.csv", "head.csv: No such file"),
    ("lake/head.csv", "start the path with _all/head.csv"),
    (f"{A}/haed.csv", "haed.csv: no such file"),
    (f"{A}/where/y=1", "no column"),
    (f"{A}/columns", "parquetfs ls lists it"),
])
def test_a_wrong_path_is_named(operand, words, here, run):
    assert words in one_line(run("cat", operand, status=1))


@pytest.mark.parametrize("typed, offered", [
    ("cat in/train-*.parquet data.csv", "cat 'in/train-*.parquet' data.csv"),
    ("cat in/*", "cat 'in/t*.parquet'"),
    ("cat ./in/train* 'where/x=a b'", "cat './in/train-*.parquet' 'where/x=a b'"),
    ("cat lake/*/*.parquet", "cat 'lake/k=*/*a.parquet'"),
    ("cat rows/* data.csv", "cat 'rows/part-*' data.csv"),
    ("ls in/train-*", "ls 'in/train-*.parquet'"),
    ("ls lake/*", "ls 'lake/k=*'"),
    ("verify in/train-*", "verify 'in/train-*.parquet'"),
    ("export in/train-* out.csv", "export 'in/train-*.parquet' out.csv"),
    ("export in/train-* . out.csv", "export 'in/train-*.parquet' . out.csv"),
    ("export --force in/train-*", "export 'in/train-*.parquet' OUT"),
    ("export --force in/*", "export 'in/t*.parquet' OUT"),
    ("in/train-*", "'in/train-*.parquet'"),
    ("in/* mnt", "'in/t*.parquet' mnt"),
    ("lake/*", "'lake/k=*'"),
])
def test_a_glob_that_the_shell_expanded_is_shown_quoted(typed, offered, here, program):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in here.rglob("*")}

    before = contents()
    done = shell(f'"$P" {typed}', P=program)
    assert (done.returncode, done.stdout) == (2, b"")
    assert done.stderr.decode().splitlines()[0].endswith(f"one table: parquetfs {offered}")
    assert contents() == before


def test_a_pattern_that_matches_more_is_not_offered_as_it_stands(here, run):
    said = one_line(run("cat", "in/test-0.parquet", "in/train-1.parquet", status=2))
    assert "narrower than" in said


def test_the_quoted_form_keeps_odd_names_as_text_and_works(here, run):
    names = [f"it's $(x) [{letter}].parquet" for letter in "éè"]
    for name in names:
        shutil.copy(A, name)
    offered = one_line(run("cat", *names, status=2)).split("one table: ")[1]
    assert shlex.split(offered) == ["parquetfs", "cat", "it's $(x) [[]*].parquet"]
    assert run(*shlex.split(offered)[1:], "count.txt").stdout == b"6\n"


def test_a_path_of_the_tree_is_not_taken_for_a_match(here, run):
    (here / "data.csv").touch()
    shutil.copy(A, "data.parquet")
    assert run("cat", A, "data.csv", "rows/0").stdout == b"x\na/b\n*\nc\nx\na/b\n"
    assert run("cat", A, "data.parquet").stdout.startswith(b"PAR1")
    assert run("cat", ".", A).stdout == b"x\na/b\n*\nc\n"


def long_listing(run, *operands):
    lines = run("ls", "-l", *operands).stdout.decode().splitlines()
    return {name: (kind, size) for kind, size, name in (line.split(None, 2) for line in lines)}


def test_ls_l_gives_the_sizes_that_are_known_without_the_data(table, run, cat):
    found = long_listing(run, table.path)
    assert list(found) == run("ls", table.path).stdout.decode().splitlines()
    assert (found["columns"], found["data.csv"]) == (("d", "-"), ("-", "?"))
    assert found["schema.json"] == ("-", str(len(cat(table.path, "schema.json"))))
    assert long_listing(run, table.path / "count.txt") == {"count.txt": ("-", "6")}


def test_ls_l_measures_a_small_source(here, run):
    assert long_listing(run, A)["data.csv"] == ("-", str(len("x\na/b\n*\nc\n")))


@pytest.mark.parametrize("words", [["ls"], ["ls", "-l"], []])
def test_a_closed_pipe_is_no_error(words, table, program):
    theirs, ours = os.pipe()
    os.close(theirs)
    done = subprocess.run([program, *words, table.path], stdout=ours, stderr=subprocess.PIPE,
                          timeout=PATIENCE)
    os.close(ours)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_glob_of_a_directory_and_a_file_overwrites_neither(run, data, tmp_path):
    (tmp_path / "a.parquet").mkdir()
    (tmp_path / "a.parquet/0.parquet").write_bytes((data / "sample.parquet").read_bytes())
    (tmp_path / "b.parquet").write_bytes(b"kept")
    run("export", "--force", "a.parquet", "b.parquet", cwd=tmp_path, status=2)
    assert (tmp_path / "b.parquet").read_bytes() == b"kept"


@pytest.mark.parametrize("glob", ["*/data.parquet", "*/rows/1*.parquet"])
def test_a_glob_with_no_match_is_not_read_as_a_path(run, data, tmp_path, glob):
    (tmp_path / "k=1").mkdir()
    (tmp_path / "k=1/0.parquet").write_bytes((data / "sample.parquet").read_bytes())
    done = run("cat", tmp_path / glob, status=1)
    assert done.stdout == b"" and b"match" in done.stderr


@pytest.mark.parametrize("words", [["-o", "allow_other"], ["ls", "-lh"]])
def test_an_option_that_does_not_fit_is_a_fault_of_usage(run, data, words):
    assert run(*words, data / "sample.parquet", status=2).stdout == b""
