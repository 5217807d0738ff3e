"""The examples in where/, select/ and rows/, and queries that are wrong."""
import errno
import os
import re
import subprocess

import pytest

from support.browsing import listing, refusal


def examples(cat, source, folder):
    commands = re.findall(r"^  cat (\S+)", cat(source, f"{folder}/README.txt").decode(), re.M)
    assert len(commands) >= 3
    return [f"{folder}/{path}" for path in commands]


@pytest.mark.parametrize("name", ["sample", "types", "names", "nested", "variant", "geometry",
                                  "int96", "duckdb", "empty", "tiny.bare"])
def test_examples_work_and_find_rows(run, cat, data, name):
    source = data / f"{name}.parquet"
    for folder in ["where", "select", "rows", "sample", "search"]:
        run("cat", source, *examples(cat, source, folder))
    first = examples(cat, source, "where")[0]
    assert (int(cat(source, first.replace("data.csv", "count.txt"))) > 0) == (name != "empty")


@pytest.mark.parametrize("view, start", [
    (".", "id=0/"), ("row_groups/2", "id=200/"), ("select/fare,status", "fare="),
    ("columns/addr", "addr.city=")])
def test_examples_come_from_the_view(cat, data, view, start):
    source = data / "sample.parquet"
    first = examples(cat, source, f"{view}/where")[0]
    assert first.startswith(f"{view}/where/{start}")
    assert int(cat(source, first.replace("data.csv", "count.txt"))) > 0


def test_examples_can_be_pasted_into_a_shell(mount, data):
    mounted = mount(data / "names.parquet")
    for name in os.listdir(mounted / "columns"):
        for folder in ["where", "select", "rows", "sample", "search"]:
            inside = mounted / "columns" / name / folder
            lines = re.findall(r"^  cat .*", (inside / "README.txt").read_text(), re.M)
            done = subprocess.run(["sh", "-ec", lines[0]], cwd=inside, capture_output=True,
                                  timeout=60)
            assert done.stdout and not done.stderr, lines[0]


@pytest.mark.parametrize("query, words", [
    ("where/stauts=OK", "status"), ("where/id=abc", "abc"), ("where/addr=x", "struct"),
    ("select/id,fair", "fare"), ("rows/1:x", "1:x")])
def test_a_bad_query_says_why(run, cat, data, query, words):
    source = data / "sample.parquet"
    assert listing(run, source, query) == {"error.txt"}
    reason = cat(source, f"{query}/error.txt").decode().strip()
    assert words in reason
    assert reason in refusal(run, source, f"{query}/data.csv")
    assert reason in refusal(run, source, f"{query}/rows/:5/count.txt")


@pytest.mark.parametrize("below", ["data.csv", "count.txt", "data.parquet", "select/id/data.jsonl",
                                   "columns/id/values.txt", "row_groups/0/head.csv"])
def test_the_files_of_a_bad_query_give_einval(mount, data, below):
    mounted = mount(data / "sample.parquet")
    path = mounted / "where/stauts=OK" / below
    with pytest.raises(OSError) as caught:
        path.read_bytes()
    assert caught.value.errno == errno.EINVAL
    assert os.listdir(path.parent) == ["error.txt"]
    assert "stauts" in (path.parent / "error.txt").read_text()
    assert "stauts" in (mounted / ".parquetfs/errors.log").read_text()


def test_nothing_of_a_chunk_resolves_in_a_bad_query(mount, data):
    bad = mount(data / "sample.parquet") / "where/stauts=OK/row_groups/0/columns/status"
    assert bad.is_dir() and not (bad / "dictionary.csv").exists()
