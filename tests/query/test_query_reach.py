"""select/ with names that reach into lists, maps, Variants and JSON text, and with a minus."""
import csv
import io
import json
import random

import pytest

from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")
duckdb = need_module("duckdb")

STRING, INT = pa.string(), pa.int64()
POINT = pa.struct([("x", INT), ("tags", pa.list_(STRING))])
SCHEMA = pa.schema([
    ("id", INT),
    ("chat", pa.list_(pa.struct([("role", STRING), ("by", POINT), ("calls", pa.list_(POINT)),
                                 ("meta", pa.map_(STRING, INT))]))),
    ("attrs", pa.map_(STRING, STRING)),
    ("points", pa.map_(pa.int32(), POINT)),
    ("deep", pa.map_(STRING, pa.map_(STRING, pa.list_(INT)))),
    ("box", pa.struct([("n", INT), ("items", pa.list_(POINT))]))])
KEYS = ["a", "b", "key", "value", "http.method", "x/y"]

# Each name, and DuckDB's expression for it.
NAMES = {
    "chat.role": "[m.role for m in chat]",
    "chat.element.role": "[m.role for m in chat]",
    "chat.by": "[m.by for m in chat]",
    "chat.by.tags": "[m.by.tags for m in chat]",
    "chat.calls.x": "[[c.x for c in m.calls] for m in chat]",
    "chat.calls.tags.element": "[[c.tags for c in m.calls] for m in chat]",
    "chat.meta.a": "[m.meta['a'] for m in chat]",
    "chat.meta.key": "[map_keys(m.meta) for m in chat]",
    "attrs.a": "attrs['a']",
    "attrs.none": "attrs['none']",
    "attrs.http.method": "attrs['http.method']",
    "attrs.x%2Fy": "attrs['x/y']",
    "attrs.key": "map_keys(attrs)",
    "attrs.value": "map_values(attrs)",
    "attrs.%6Bey": "attrs['key']",
    "attrs.%76alue": "attrs['value']",
    "points.02": "points[2]",
    "points.1.tags": "points[1].tags",
    "points.value.x": "[p.x for p in map_values(points)]",
    "deep.a.b": "deep['a']['b']",
    "deep.a.b.element": "deep['a']['b']",
    "deep.b.key": "map_keys(deep['b'])",
    "deep.value.a": "[m['a'] for m in map_values(deep)]",
    "box.items.x": "[p.x for p in box.items]",
}


def value_of(kind, rng):
    if rng.random() < 0.15:
        return None
    if pa.types.is_map(kind):
        keys = rng.sample(KEYS if kind.key_type == STRING else range(4), rng.randrange(5))
        return [(key, value_of(kind.item_type, rng)) for key in keys]
    if pa.types.is_list(kind):
        return [value_of(kind.value_type, rng) for _ in range(rng.randrange(4))]
    if pa.types.is_struct(kind):
        return {field.name: value_of(field.type, rng) for field in kind}
    return rng.choice(["user", "tool", "", "é,\""]) if kind == STRING else rng.randrange(9)


@pytest.fixture(scope="module", params=[True, False], ids=["dictionary", "plain"])
def nested(request, tmp_path_factory):
    rng = random.Random(7)
    rows = [{**{field.name: value_of(field.type, rng) for field in SCHEMA}, "id": n % 7}
            for n in range(1500)]
    path = tmp_path_factory.mktemp("reach") / "t.parquet"
    pq.write_table(pa.Table.from_pylist(rows, SCHEMA), path, use_dictionary=request.param,
                   row_group_size=1200, data_page_size=2000, write_batch_size=100)
    return path


def values(text):
    return [value for line in text.splitlines() for value in json.loads(line).values()]


def answers(sql):
    return [row[0] for row in duckdb.connect().sql(sql).fetchall()]


def write(path, **columns):
    pq.write_table(pa.table(columns), path)
    return path


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.bulk
def test_values_and_export(cat, export, nested, name):
    expected = answers(f"select {NAMES[name]} from '{nested}'")
    assert values(cat(nested, f"select/{name}/data.jsonl")) == expected
    assert values(cat(nested, f"where/id=3/columns/{name}/data.jsonl")) == expected[3::7]
    assert pq.read_table(export(nested, f"select/{name}"))[0].to_pylist() == expected


def test_every_file_of_the_view(run, cat, nested):
    view = "select/chat.calls.x,attrs.a,points.1,id"
    lines = cat(nested, f"{view}/schema.txt").decode().splitlines()
    assert [line.split()[:2] for line in lines] == [
        ["chat.calls.x", "list<list<int64>>"], ["attrs.a", "string"], ["points.1.x", "int64"],
        ["points.1.tags", "list<string>"], ["id", "int64"]]
    assert run("ls", nested, f"{view}/columns").stdout.replace(b"/", b"").split() == [
        b"chat.calls.x", b"attrs.a", b"points.1", b"id"]
    run("cat", nested, *(f"{view}/{name}" for name in ["head.txt", "stats.txt", "schema.json"]),
        "row_groups/0/columns/attrs.a/pages.txt")
    assert cat(nested, f"{view}/columns/points.1/columns/x/values.txt") == cat(
        nested, "columns/points.1.x/values.txt")

    texts = answers(f"select attrs['a'] from '{nested}'")
    assert cat(nested, f"{view}/rows/{texts.index('tool')}/cells/attrs.a.txt") == b"tool"
    assert cat(nested, f"columns/attrs.a/files/{texts.index('user')}.txt") == b"user"


def test_the_statistics_of_a_map_are_not_those_of_one_key(cat, nested):
    listed, looked_up = json.loads(cat(nested, "select/chat.role,attrs.a/stats.json"))["columns"]
    assert (listed["path"], listed["min"]) == ("chat.role", "")
    assert (looked_up["path"], looked_up["min"], looked_up["max"]) == ("attrs.a", None, None)


def test_only_the_leaves_on_the_way_are_read(cat, nested, tmp_path):
    damaged = bytearray(nested.read_bytes())
    footer = pq.read_metadata(nested)
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            if not chunk.path_in_schema.endswith((".role", "points.key_value.key", "value.x")):
                start = chunk.dictionary_page_offset or chunk.data_page_offset
                size = chunk.total_compressed_size
                damaged[start:start + size] = b"\xff" * size
    (tmp_path / "t.parquet").write_bytes(damaged)
    view = "select/chat.role,points.1.x/data.csv"
    assert cat(tmp_path / "t.parquet", view) == cat(nested, view)


def test_the_last_of_a_repeated_key_counts(cat, tmp_path):
    maps = pa.array([[("a", 1), ("b", 2), ("a", 3)]], pa.map_(STRING, INT))
    assert values(cat(write(tmp_path / "t.parquet", m=maps), "select/m.a/data.jsonl")) == [3]


def test_an_export_keeps_what_the_values_mean(export, tmp_path):
    zoned, pair = pa.timestamp("ms", "Asia/Seoul"), pa.list_(INT, 2)
    path = write(tmp_path / "t.parquet",
                 log=pa.array([[{"at": 1}], []], pa.list_(pa.struct([("at", zoned)]))),
                 pairs=pa.array([[("a", [1, 2])], []], pa.map_(STRING, pair)))
    table = pq.read_table(export(path, "select/log.at,pairs.a"))
    assert table["log.at"].type.value_type == zoned
    assert table["pairs.a"].to_pylist() == [[1, 2], None]  # pyarrow has no null of a fixed size


def test_files_that_lack_or_widen_the_leaf(cat, export, tmp_path):
    def chat(rows, *fields):
        return pa.array(rows, pa.list_(pa.struct(fields)))

    write(tmp_path / "0.parquet", id=[0, 1], chat=chat([[{"n": 1}, None], []], ("n", pa.int32())),
          m=pa.array([[(1, 5)], []], pa.map_(pa.int8(), pa.int16())))
    write(tmp_path / "1.parquet", id=[2, 3, 4],
          chat=chat([[{"o": [1, 2]}, {}], None, []], ("o", pa.list_(INT))))
    write(tmp_path / "2.parquet", id=[5], chat=chat([[{"n": 2**40}]], ("n", INT)),
          m=pa.array([[(1, 2**40), (300, 7)]], pa.map_(INT, INT)))
    write(tmp_path / "3.parquet", id=[6])
    for name, expected in {"chat.n": [[1, None], [], [None, None], None, [], [2**40], None],
                           "m.1": [5, None, None, None, None, 2**40, None],
                           "m.300": [None] * 5 + [7, None]}.items():
        assert values(cat(tmp_path, f"_all/select/{name}/data.jsonl")) == expected
        assert pq.read_table(export(tmp_path, f"_all/select/{name}"))[0].to_pylist() == expected
        assert cat(tmp_path, f"_all/select/{name}/head.txt").split()[0] == name.encode()


def member(value, names):
    if not names:
        return value
    if isinstance(value, list):
        return [member(element, names) for element in value]
    return member(value.get(names[0]), names[1:]) if isinstance(value, dict) else None


def document(rng, depth=0):
    kind = rng.choice([0, 0, 1, 3] if depth < 4 else [3]) if depth else rng.choice([0, 0, 0, 1])
    if kind == 0:
        return {key: document(rng, depth + 1) for key in rng.sample("abé", rng.randrange(4))}
    if kind == 1:
        return [document(rng, depth + 1) for _ in range(rng.randrange(3))]
    return rng.choice([None, True, False, 7, -2**62, 0.25, "", "7", "a\"\\\n😀é", "x" * 70])


PATHS = ["a", "a.b", "é.a.b", "none"]


@pytest.mark.parametrize("kind", [STRING, pa.json_()], ids=str)
def test_members_of_json_text(cat, export, tmp_path, kind):
    rng = random.Random(3)
    documents = [document(rng) for _ in range(1500)]
    texts = [json.dumps(each, ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 1]))
             for each in documents]
    path = write(tmp_path / "t.parquet", doc=pa.array(texts, kind),
                 docs=[[text, None] for text in texts])
    for name in PATHS:
        expected = [member(each, name.split(".")) for each in documents]
        assert values(cat(path, f"select/doc.{name}/data.jsonl")) == expected
        assert values(cat(path, f"select/docs.{name}/data.jsonl")) == [[v, None] for v in expected]
        column = pq.read_table(export(path, f"select/doc.{name}"))[0]
        assert column.type == pa.json_()
        assert [text and json.loads(text) for text in column.to_pylist()] == expected


def test_the_text_of_a_member(cat, tmp_path):
    cells = {'{"a": "x,\\u00e9"}': "x,é", '{"a": 1.50}': "1.50", '{"a": 1, "a": 2}': "2",
             '{"a": 123456789012345678901234567890}': "123456789012345678901234567890",
             '{"\\u0061": {"b" : [1, "\\/"]}}': '{"b":[1,"/"]}', '{"a": NaN}': "NaN",
             '{"a": "\\ud83d"}': "\ufffd", '{"a": null}': "", '{"a": 1': "", '{"a": 1} x': "",
             '{"a": 01}': "", "{'a': 1}": "", '{"a": 1,}': "", "a": "", "": "", None: ""}
    text = cat(write(tmp_path / "t.parquet", doc=list(cells)), "select/doc.a/data.csv").decode()
    assert [row[0] for row in csv.reader(io.StringIO(text))] == ["doc.a", *cells.values()]


def test_members_sort_and_group_by_value(cat, tmp_path):
    numbers = [10, 9, -1.5, -1, 0.001, 1e30, -1e-7, 0, 2**53 + 1, 2**53, -2**53 - 1, -2**53, 120.5]
    strings = ["b", "a b", "a", "é", "10"]
    members = [None, *strings, *numbers, 9]
    path = write(tmp_path / "t.parquet", doc=[json.dumps({"a": each}) for each in members])
    rising = sorted([*numbers, 9]) + sorted(strings)
    assert values(cat(path, "sort/doc.a/select/doc.a/data.jsonl")) == [*rising, None]
    assert values(cat(path, "select/doc.a/sort/doc.a:desc/data.jsonl")) == [*rising[::-1], None]
    for test, groups in {"eq:9": [9, 2], "eq:é": ["é", 1], "range:100..200": [120.5, 1]}.items():
        assert values(cat(path, f"group/doc.a/where/doc.a:{test}/data.jsonl")) == groups


def test_json_that_is_nested_too_deep(run, tmp_path):
    path = write(tmp_path / "t.parquet", doc=["[" * 100000])
    assert b"more than 1000 deep" in run("cat", path, "select/doc.a/data.csv", status=1).stderr


@pytest.mark.parametrize("shredding", [
    None, "INTEGER", "STRUCT(b VARCHAR)", "STRUCT(a STRUCT(b BIGINT), é VARCHAR)",
    "STRUCT(a STRUCT(b VARCHAR)[])", "STRUCT(a BOOLEAN)[]"])
def test_members_of_a_variant(cat, tmp_path, shredding):
    rng = random.Random(5)
    documents = [document(rng) for _ in range(500)]
    source, path = tmp_path / "text.parquet", tmp_path / "t.parquet"
    write(source, doc=[json.dumps(each) for each in documents])
    option = f"(shredding {{v: '{shredding}'}})" if shredding else ""
    duckdb.connect().sql(f"copy (select doc::json::variant v from '{source}') to '{path}' {option}")
    assert values(cat(path, "data.jsonl")) == documents
    for name in PATHS:
        assert values(cat(path, f"select/v.{name}/data.jsonl")) == [
            member(each, name.split(".")) for each in documents]


@pytest.mark.parametrize("column, name, value", [
    (pa.array([{"b": 1}]), "a.b", 1),
    (pa.array([[{"b": 1}]]), "a.b", [1]),
    (pa.array([{"b": [{"c": 1}]}]), "a.b.c", [1]),
    (pa.array([[(1, 2)]], pa.map_(INT, INT)), "a.key", [1]),
    (pa.array([[(2, {"c": 1})]], pa.map_(INT, pa.struct([("c", INT)]))), "a.value.c", [1])])
def test_a_printed_name_is_not_taken_by_a_column_with_dots(cat, tmp_path, column, name, value):
    path, escaped = write(tmp_path / "t.parquet", a=column, **{name: [7]}), name.replace(".", "%2E")
    assert {name, escaped} <= set(cat(path, "schema.txt").decode().split())
    for typed, whole, part in [(name, value, 1), (escaped, 7, 7)]:
        assert values(cat(path, f"select/{typed}/data.jsonl")) == [whole]
        assert cat(path, f"where/{typed}={part}/count.txt") == b"1\n"
        assert values(cat(path, f"select/{name},{escaped}/select/{typed}/data.jsonl")) == [whole]


def test_a_real_column_comes_before_a_key(cat, tmp_path):
    path = write(tmp_path / "t.parquet", **{"a.b": [7]},
                 a=pa.array([[("b", 1), ("c", 2)]], pa.map_(STRING, INT)))
    assert values(cat(path, "select/a.b,a.c/data.jsonl")) == [7, 2]


def test_a_real_column_comes_before_a_member(run, cat, tmp_path):
    path = write(tmp_path / "t.parquet", **{"user": ['{"name": "a", "id": 1}'], "user.name": ["b"],
                                            "-n": [2], "n": [3]})
    assert values(cat(path, "select/user.name,user.id,-n/data.jsonl")) == ["b", 1, 2]
    assert b'did you mean "user%2Ename"?' in run(
        "cat", path, "select/user.nmae/data.csv", status=1).stderr


@pytest.mark.parametrize("view, header", [
    ("select/-chat,-deep", "id,attrs,points,box"),
    ("select/id,attrs.a,box/select/-id", "attrs.a,box"),
    ("select/attrs.a,id,attrs.b/select/-attrs.b", "attrs.a,id"),
    ("select/attrs.a,id/select/-attrs", "id"),
    ("select/id,box/select/-box.items", "id,box.n"),
    ("select/points.1, -points.1.x,id", "points.1.tags,id")])
def test_every_column_but_some(cat, nested, view, header):
    assert cat(nested, f"{view}/data.csv") == cat(nested, f"select/{header}/data.csv")


@pytest.mark.parametrize("view, words", [
    ("select/chat.rloe", 'did you mean "chat.role"?'),
    ("select/role", 'did you mean "chat.role"?'),
    ("select/atrs.lang", 'did you mean "attrs.lang"?'),
    ("select/id.x", 'no column is named "id.x"'),
    ("select/attrs.", 'no column is named "attrs."'),
    ("select/points.one", '"one"'),
    ("select/attrs.a[0]", "write it as %5B"),
    ("select/attrs.a,attrs.%61", "twice"),
    ("select/-caht", 'did you mean "chat"?'),
    ("select/-chat.role", "leave out chat only as a whole"),
    ("select/id,-box", "not among its columns"),
    ("select/id/select/-id", "every column")])
def test_what_is_refused(cat, nested, view, words):
    assert words in cat(nested, f"{view}/error.txt").decode()
