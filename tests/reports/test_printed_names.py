"""schema.txt, and that the names which reports print work in paths."""
import json
import re

import pytest

from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

NAMES = ["a.b", "x/y", "k=v", "a,b", "t:z", "50%", "%41", "-n", "", "twin", "twin", " lead",
         "trail ", "two  gaps", "one gap", "new\nline", "\u202eflip", "\ufeffid", "서울", "a>b",
         "..", "*"]


def test_a_line_for_each_leaf(cat, tmp_path):
    def required(name, kind):
        return pa.field(name, kind, nullable=False)

    schema = pa.schema([
        required("id", pa.int64()),
        pa.field("addr", pa.struct([required("zip", pa.int32())])),
        required("grid", pa.list_(required("item", pa.list_(required("item", pa.float32()))))),
        pa.field("chat", pa.list_(pa.struct([("role", pa.string()),
                                             ("by", pa.struct([("id", pa.int8())]))]))),
        required("attrs", pa.map_(pa.string(), pa.date32())),
        pa.field("ts", pa.timestamp("ms", "Asia/Seoul"))])
    pq.write_table(schema.empty_table(), tmp_path / "t.parquet")
    assert cat(tmp_path / "t.parquet", "schema.txt").decode().splitlines() == [
        "id           int64              not null",
        "addr.zip     int32              nullable",
        "grid         list<list<float>>  not null",
        "chat.role    list<string>       nullable",
        "chat.by.id   list<int8>         nullable",
        "attrs.key    map<string, …>     not null",
        "attrs.value  map<…, date>       nullable",
        "ts           timestamp(ms,utc)  nullable  time zone Asia/Seoul"]


@pytest.mark.parametrize("report, pattern", [
    ("schema.txt", r"^(.+?)  +int64"), ("stats.txt", r"^(.+?)  +int64"),
    ("head.txt", r"^(.+?)  +\d+$"), ("layout.txt", r"chunk of (.+)$")])
def test_each_name_works_as_it_stands(run, cat, tmp_path, report, pattern):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table([[n] for n in range(len(NAMES))], names=NAMES), path)
    names = re.findall(pattern, cat(path, report).decode(), re.MULTILINE)
    assert len(names) == len(NAMES)
    for number, name in enumerate(names):
        done = run("cat", path, f"columns/{name}/values.txt", f"where/{name}={number}/count.txt",
                   f"select/{name}/data.jsonl")
        value, count, record = done.stdout.decode().split("\n")[:3]
        assert (int(value), count, *json.loads(record).values()) == (number, "1", number), name


@pytest.mark.parametrize("report", ["schema.txt", "stats.txt"])
def test_a_nested_leaf_is_named_by_what_can_be_selected(run, cat, data, report):
    path = data / "nested.parquet"
    text = cat(path, report).decode()
    table = text.split("\n\n")[1].splitlines()[1:] if report == "stats.txt" else text.splitlines()
    names = {line.split()[0] for line in table if not line.startswith(" ")}
    assert {"map.key", "map.value", "struct.point.x"} <= names
    run("cat", path, *(f"select/{name}/head.csv" for name in names))
    for name in names:
        assert cat(path, f"columns/{name}/data.csv") == cat(path, f"select/{name}/data.csv")
    assert cat(path, "columns/struct/columns/struct.point.x/data.csv") == cat(
        path, "select/struct.point.x/data.csv")


def test_each_nested_name_is_its_own_leaf(cat, tmp_path):
    def numbers(value):
        return [n for part in value for n in numbers(part)] if isinstance(value, list) else [value]

    inner = pa.struct([("element", pa.int64()), ("a.b", pa.list_(pa.list_(pa.int64()))),
                       ("key", pa.map_(pa.int64(), pa.struct([("value", pa.int64())])))])
    rows = [[[{"element": 0, "a.b": [[1]], "key": [(2, {"value": 3})]}]]]
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"l": pa.array(rows, pa.list_(pa.list_(inner)))}), path)
    printed = [[column["path"] for column in json.loads(cat(path, "stats.json"))["columns"]],
               re.findall(r"chunk of (.+)$", cat(path, "layout.txt").decode(), re.MULTILINE),
               *(re.findall(r"^l\.\S+", cat(path, report).decode(), re.MULTILINE)[:4]
                 for report in ["schema.txt", "stats.txt"])]
    for names in printed:
        assert len(names) == 4
        for number, name in enumerate(names):
            for directory in ["select", "columns"]:
                record = json.loads(cat(path, f"{directory}/{name}/data.jsonl"))
                assert numbers(list(record.values())) == [number], name
            assert cat(path, f"where/{name}={number}/count.txt") == b"1\n", name
