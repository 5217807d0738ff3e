"""Operators chain left to right, in any order and in every view, as they do on a Python list."""
import json
import random

import pytest

from support.needs import need_module

pq = need_module("pyarrow.parquet")

TESTS = {
    "status=OK": lambda row: row["status"] == "OK",
    "status:in:FAIL,RETRY": lambda row: row["status"] != "OK",
    "fare:ge:15": lambda row: row["fare"] is not None and row["fare"] >= 15,
    "fare:null": lambda row: row["fare"] is None,
    "id:range:40..330": lambda row: 40 <= row["id"] <= 330,
    "id:ne:250": lambda row: row["id"] != 250,
    "_row:lt:222": lambda row: row["_row"] < 222,
    "_row:in:3,99,100,399": lambda row: row["_row"] in (3, 99, 100, 399),
    "message_id:prefix:M-1": lambda row: row["message_id"].startswith("M-1"),
    "addr.city:ne:Lisbon": lambda row: row["addr.city"] != "Lisbon",
}
COLUMNS = ["id", "status", "fare", "tags", "addr", "addr.city", "_row"]
GROUP_ROWS = 100


def draw_chain(rng, rows):
    """A path to a view, its rows, and its columns."""
    steps, names, in_group = [], None, False
    for _ in range(rng.randint(1, 5)):
        kind = rng.choice(["where", "where", "rows", "rows", "select", "row_groups", "columns"])
        if kind == "where":
            text = rng.choice(list(TESTS))
            rows = list(filter(TESTS[text], rows))
        elif kind == "rows" and rng.random() < 0.15 and rows:
            text = rng.randrange(-len(rows), len(rows))
            rows = [rows[text]]
        elif kind == "rows":
            ends = [rng.choice([None, rng.randint(-len(rows) - 2, len(rows) + 2)]) for _ in "ab"]
            text = ":".join("" if end is None else str(end) for end in ends)
            rows = rows[slice(*ends)]
        elif kind == "select":
            names = rng.sample(COLUMNS, rng.randint(1, 3))
            text = ",".join(names)
        elif kind == "row_groups" and not in_group:
            in_group, text = True, rng.randrange(4)
            rows = [row for row in rows if row["_row"] // GROUP_ROWS == text]
        elif kind == "columns" and names is None:
            text = rng.choice(COLUMNS[:4])
            names = [text]
        else:
            continue
        steps.append(f"{kind}/{text}")
    if names is None:
        names = ["id"]
        steps.append("select/id")
    return "/".join(steps), [{name: row[name] for name in names} for row in rows]


@pytest.mark.parametrize("options", [[], ["-o", "noprune"], ["-o", "threads=1"]], ids=str)
def test_chains(run, data, options):
    source = data / "sample.parquet"
    rows = [{**row, "_row": number, "addr.city": row["addr"]["city"]}
            for number, row in enumerate(pq.read_table(source).to_pylist())]
    rng = random.Random(str(options))
    chains = [draw_chain(rng, rows) for _ in range(300)]
    paths = [f"{path}/{name}" for path, _ in chains for name in ("count.txt", "data.jsonl")]
    lines = map(json.loads, run("cat", *options, source, *paths).stdout.splitlines())
    for path, expected in chains:
        assert next(lines) == len(expected), path
        found = [next(lines) for _ in expected]
        assert [list(row.items()) for row in found] == [list(row.items()) for row in expected], path
    assert next(lines, None) is None
    assert sum(bool(expected) for _, expected in chains) > 150


def test_structs_are_null_at_every_depth(run, data):
    source = data / "nested.parquet"
    structs = pq.read_table(source)["struct"].to_pylist()
    points = [struct and struct["point"] for struct in structs]
    xs = [point and point["x"] for point in points]
    for name, values in (("struct", structs), ("struct.point", points), ("struct.point.x", xs)):
        for word in ("null", "notnull"):
            expected = [row for row, value in enumerate(values)
                        if (value is None) == (word == "null")]
            found = run("cat", source, f"where/{name}:{word}/columns/id/values.txt").stdout
            assert list(map(int, found.split())) == expected != []

    path = "where/struct:notnull/where/struct.day:null/columns/id/values.txt"
    assert list(map(int, run("cat", source, path).stdout.split())) == [
        row for row, struct in enumerate(structs) if struct and struct["day"] is None] != []


def test_no_match_gives_a_header_and_a_count_of_zero(cat, data):
    view = "where/id=-1/select/id,status"
    assert cat(data / "sample.parquet", f"{view}/data.csv") == b"id,status\n"
    assert cat(data / "sample.parquet", f"{view}/count.txt") == b"0\n"
    assert cat(data / "empty.parquet", "where/id=1/count.txt") == b"0\n"
