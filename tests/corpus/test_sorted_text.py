"""Every type of every writer goes through a sort's scratch file, and a group's keys, unchanged."""
import collections
import itertools
import json

import pytest


def members(text):
    """The members of each line of JSONL. Numbers stay as they are written, and names may repeat."""
    return [json.loads(line, object_pairs_hook=tuple, parse_float=str, parse_int=str)
            for line in text.splitlines()]


def as_key(value):
    """The two zeros are one key."""
    return repr(value).replace("'-0.0'", "'0.0'")


def check_sort(run, path, text):
    backwards = run("cat", path, "sort/_row:desc/data.jsonl").stdout
    assert backwards.splitlines()[::-1] == text.splitlines(), path


def check_groups(run, path, text):
    rows = members(text)
    fields = json.loads(run("cat", path, "schema.json").stdout)["fields"]
    paths = {number: f"group/{field['path']}" for number, field in enumerate(fields[:40])
             if '"variant"' not in json.dumps(field)}
    files = [f"{view}/{name}" for view in paths.values() for name in ["count.txt", "data.jsonl"]]
    lines = iter(members(run("cat", path, "count.txt", *files).stdout)[1:])
    for number, view in paths.items():
        found = collections.Counter()
        for (_, key), (_, count) in itertools.islice(lines, int(next(lines))):
            assert as_key(key) not in found or "\ufffd" in as_key(key), (path, view, key)
            found[as_key(key)] += int(count)
        assert found == collections.Counter(as_key(row[number][1]) for row in rows), (path, view)


@pytest.fixture(params=[("data", 1), ("corpus", 5)], ids=["data", "every fifth of the corpus"])
def readable(request, run):
    """Each small file that can be read, and its rows."""
    found, (folder, step) = [], request.param
    for path in sorted(request.getfixturevalue(folder).rglob("*.parquet"))[::step]:
        count = run("cat", path, "count.txt", status=None).stdout
        if path.stat().st_size < 300_000 and count and 0 < int(count) <= 2000:
            done = run("cat", path, "data.jsonl", status=None)
            if done.returncode == 0 and len(done.stdout) < 2 << 20:
                found.append((path, done.stdout))
    assert len(found) > 30
    return found


@pytest.mark.bulk
def test_rows_and_keys_keep_their_text(run, readable):
    for path, text in readable:
        check_sort(run, path, text)
        check_groups(run, path, text)
