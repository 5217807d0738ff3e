"""Tests inside lists, maps, JSON text and Variants."""
import json
import random
import struct

import pytest

from query_runs import check_rows, read_counting
from support import crafted
from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

ROWS = 40_000


def write(path, columns, **options):
    path.parent.mkdir(exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return path


def test_a_row_passes_if_any_element_does(run, tmp_path):
    user, tool = {"role": "user", "n": [1, 2]}, {"role": "tool", "n": []}
    source = write(tmp_path / "t.parquet", {
        "m": [[user, tool], [user], [], None, [None], [{"role": None, "n": None}, tool]],
        "tags": [["a", "b"], ["b"], [], None, [None], [None, "a"]]})
    check_rows(run, source, {f"where/{test}": rows for test, rows in {
        "m.role=tool": [0, 5], "m.role:ne:tool": [0, 1], "m.role:not:eq:tool": [1, 2, 4],
        "m.role=user/where/m.role=tool": [0], "m.role:has:user": [0, 1], "m.n:gt:1": [0, 1],
        "m.role:contains:oo": [0, 5], "m.role:not:contains:oo": [1, 2, 4],
        "m.role:null": [4, 5], "m.role:notnull": [0, 1, 5], "m.role:not:null": [0, 1, 2],
        "m.n:null": [4, 5], "m.n:notnull": [0, 1, 5], "m:null": [3], "m:not:null": [0, 1, 2, 4, 5],
        "tags:has:a": [0, 5], "tags:not:has:a": [1, 2, 4], "tags:notin:a": [0, 1], "tags=b": [0, 1],
        "tags:null": [3], "tags.element:null": [4, 5], "tags:has:a/or/tags:null": [0, 3, 5],
    }.items()})


def test_maps(run, tmp_path):
    cells = [[("lang", "en"), ("to", "fr")], [("lang", "fr")], [("to", "en")], [("lang", None)], [],
             None]
    source = write(tmp_path / "t.parquet",
                   {"attrs": pa.array(cells, pa.map_(pa.string(), pa.string()))})
    check_rows(run, source, {f"where/attrs{test}": rows for test, rows in {
        ".lang=en": [0], ".lang:ne:en": [1], ".lang:not:eq:en": [1], ".lang:null": [2, 3, 4, 5],
        ".lang:not:suffix:r": [0], ":has:lang": [0, 1, 3], ":not:has:lang": [2, 4], ":null": [5],
        ".value=en": [0, 2], ".key:prefix:t": [0, 2]}.items()})


def test_json_values_have_their_own_types(run, tmp_path):
    values = [5, 5.0, "5", 12.5, "abc", True, None, [1, 7], [], {"k": 1}, 1]
    cells = [*(json.dumps({"n": value}) for value in values), "{}", "no json", None, '["n"]']
    source = write(tmp_path / "t.parquet", {"doc": cells})
    check_rows(run, source, {f"where/doc{test}": rows for test, rows in {
        ".n=5": [0, 1, 2], ".n=1": [7, 10], ".n=true": [5], ".n:gt:6": [3, 7], ".n:ge:a": [4],
        ".n:ne:5": [3, 4, 5, 7, 9, 10], ".n:not:eq:1": [0, 1, 2, 3, 4, 5, 8, 9, 14],
        ".n:contains:2": [3], ".n:has:7": [7], ".n:has:k": [9], ".n.k=1": [9],
        ".n:null": [6, 11, 12, 13, 14], ":has:n": [*range(11), 14]}.items()})


def test_an_array_on_the_way_is_tested_as_a_list_is(run, tmp_path):
    cells = [[{"k": 1}, {"k": None}], [], [{"k": 2}], [{"k": None}]]
    source = write(tmp_path / "t.parquet", {"list": cells, "doc": list(map(json.dumps, cells))})
    check_rows(run, source, {f"where/{name}.k:{test}": rows for test, rows in {
        "null": [0, 3], "notnull": [0, 2], "not:null": [1, 2], "not:notnull": [1, 3],
        "not:eq:1": [1, 2, 3], "not:prefix:2": [0, 1, 3], "ne:1": [2],
    }.items() for name in ["list", "doc"]})


def test_has_goes_through_an_array_as_through_a_list(run, tmp_path):
    items = [[{"sku": "A", "tags": ["x"]}, {}, {"sku": "B"}], [{"sku": "Z", "tags": [None]}], [],
             [{}], None]
    source = write(tmp_path / "t.parquet", {
        "real": [{"items": row} for row in items],
        "doc": [json.dumps({"items": row}) for row in items],
        "texts": [{"items": row and list(map(json.dumps, row))} for row in items]})
    variants = tmp_path / "v.parquet"
    need_module("duckdb").sql(f"copy (select doc::json::variant v from '{source}') to '{variants}'")
    for path, name in [(source, "real"), (source, "doc"), (source, "texts"), (variants, "v")]:
        check_rows(run, path, {f"where/{name}.items.{test}": rows for test, rows in {
            "sku:has:A": [0], "sku:has:B": [0], "sku:not:has:Z": [0, 2, 3], "tags:has:x": [0],
            "tags:not:has:x": [1, 2, 3]}.items()})


def test_has_finds_keys_past_an_array_but_no_lone_value(run, tmp_path):
    source = write(tmp_path / "t.parquet", {"doc": [
        '[{"a": {"k": 1}}]', '{"a": "k"}', '[{"a": "k"}]', '{"a": [null]}', '{"a": null}']})
    check_rows(run, source, {"where/doc.a:has:k": [0, 2], "where/doc.a:not:has:k": [3],
                             "where/doc.a:not:eq:k": [0, 3]})


def test_the_text_of_a_json_number_is_as_it_is_shown(run, tmp_path):
    numbers = ["12.50", "1E3", "0.12345678901234567890123", "-0", "1e400", "12.5"]
    source = write(tmp_path / "t.parquet", {"doc": [f'{{"n": {text}}}' for text in numbers]})
    check_rows(run, source, {
        "where/doc.n:suffix:50": [0], "where/doc.n:contains:000": [], "where/doc.n:prefix:-": [3],
        "where/doc.n:matches:^1E3$": [1], "where/doc.n:not:suffix:123": [0, 1, 3, 4, 5],
        "select/doc.n/search/inf": [], "select/doc.n/search/1e": [1, 4],
        "where/doc.n=12.5": [0, 5]})


def test_a_decimal_in_a_variant_is_searched_as_it_is_shown(run, tmp_path):
    source = tmp_path / "t.parquet"
    need_module("duckdb").sql(f"""copy (select x::decimal(9, 2)::variant as v
                                        from (values (12.5), (12.51)) t(x)) to '{source}'""")
    check_rows(run, source, {"search/12.50": [0], "where/v:suffix:0": [0]})


def test_a_long_document_that_a_dictionary_repeats_is_not_copied_for_each_row(run, cat, tmp_path):
    documents = [json.dumps({"a": ["line\n" * 10_000, n]}) for n in range(3)]
    source = write(tmp_path / "t.parquet", {
        "docs": pa.array([[documents[row % 3], None, documents[row % 2]] for row in range(600)])})
    for test, count in {"docs.a=2": 200, "docs.a:not:eq:0": 200, "docs.a:prefix:line": 600}.items():
        assert int(run("cat", "-omax_page=8M", source, f"where/{test}/count.txt").stdout) == count
    shown = cat(source, "rows/:3/select/docs.a/data.jsonl").splitlines()
    assert [[a and a[1] for a in json.loads(line)["docs.a"]] for line in shown] == [
        [0, None, 0], [1, None, 1], [2, None, 0]]


def test_nor_is_a_long_member_of_a_variant(run, tmp_path):
    source = tmp_path / "t.parquet"
    need_module("duckdb").sql(f"""copy (select {{'a': repeat('x', 20000) || i % 3}}::variant v
                                        from range(900) t(i)) to '{source}'""")
    assert run("cat", "-omax_page=8M", source, "where/v.a:suffix:2/count.txt").stdout == b"300\n"


def test_a_variant_where_other_files_have_a_struct_is_not_taken_for_null(run, tmp_path):
    write(tmp_path / "a.parquet", {"s": [{"a": 1}]})
    need_module("duckdb").sql(f"copy (select {{'a': 1}}::variant s) to '{tmp_path}/b.parquet'")
    for path in ["where/s.a=1/count.txt", "select/s.a/data.csv"]:
        said = run("cat", tmp_path, f"_all/{path}", status=1).stderr
        assert b"b.parquet: s is of type variant here, so s.a does not" in said


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("other", [
    ['{"a": 1}'], [[{"a": 1}]], pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8()))],
    ids=["text", "list", "map"])
def test_nor_is_anything_else_that_a_name_leads_into(run, tmp_path, order, other):
    write(tmp_path / f"{order[0]}.parquet", {"s": [{"a": 1}]})
    write(tmp_path / f"{order[1]}.parquet", {"s": other})
    for path in ["where/s.a=1/count.txt", "select/s.a/data.csv"]:
        assert b"b.parquet: s is of type" in run("cat", tmp_path, f"_all/{path}", status=1).stderr
    assert run("cat", tmp_path, "_all/search/1/count.txt").stdout == b"2\n"


def test_files_that_lack_or_widen_the_leaf(run, tmp_path):
    def lists(kind):
        return pa.list_(pa.struct([("n", kind)]))

    write(tmp_path / "a.parquet", {"id": [0, 1], "m": pa.array([[{"n": 7}], []], lists(pa.int8()))})
    write(tmp_path / "b.parquet", {"id": [2], "m": pa.array([[{"n": 700}]], lists(pa.int64()))})
    write(tmp_path / "c.parquet", {"id": [3, 4], "m": [[{"other": "x"}], None]})
    write(tmp_path / "d.parquet", {"id": [5]})
    check_rows(run, tmp_path, {f"_all/where/m{test}": rows for test, rows in {
        ".n:lt:1000": [0, 2], ".n:not:eq:7": [1, 2, 3], ".n:null": [3], ".n:prefix:7": [0, 2],
        ":null": [4, 5], ".n:not:null": [0, 1, 2]}.items()}, "id")


@pytest.fixture(scope="module")
def events():
    rng = random.Random(1)
    keys = rng.sample(range(3 * ROWS), 3 * ROWS)
    return [[{"at": 3 * row + n, "key": f"K-{keys[3 * row + n]}"} for n in range(row % 4)]
            for row in range(ROWS)]


def share_read(run, source, test):
    text, read = read_counting(run, source, f"where/{test}/count.txt")
    assert int(text) == 1
    return read / read_counting(run, source, f"where/{test}/count.txt", "noprune")[1]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("layout", [{"row_group_size": 2000}, {"write_page_index": True}], ids=str)
def test_bounds_of_a_repeated_leaf_prune(run, tmp_path, events, layout, version):
    attrs = pa.array([[("at", row)] for row in range(ROWS)], pa.map_(pa.string(), pa.int64()))
    source = write(tmp_path / "t.parquet", {"e": events, "attrs": attrs}, use_dictionary=False,
                   compression="none", max_rows_per_page=500, data_page_version=version, **layout)
    check_rows(run, source, {f"where/e.at={3 * row}": [row] for row in (1, 499, 501, ROWS - 1)})
    assert share_read(run, source, f"e.at={3 * 20_001}") < 0.1
    assert share_read(run, source, "attrs.at=20001") < 0.15


def test_a_bloom_filter_of_a_repeated_leaf_prunes(run, tmp_path, events):
    keys = [[event["key"] for event in row] for row in events]
    source = write(tmp_path / "t.parquet", {"keys": keys}, use_dictionary=False,
                   row_group_size=2000, write_statistics=False,
                   bloom_filter_options={"keys.list.element": {"ndv": 4000, "fpp": 0.001}})
    assert share_read(run, source, f"keys:has:{keys[20_003][2]}") < 0.15


@pytest.mark.parametrize("layout", [{}, {"write_page_index": True, "max_rows_per_page": 2}])
def test_as_many_nulls_as_rows_do_not_rule_a_list_out(run, tmp_path, layout):
    source = write(tmp_path / "t.parquet", {"l": [[None, None, 1], [2]] * 2}, **layout)
    check_rows(run, source, {"where/l:has:1": [0, 2], "where/l:not:has:9": [0, 1, 2, 3]})


@pytest.mark.parametrize("writer", [b"parquet-go version 18.4.0", b"hyparquet"])
def test_a_row_that_runs_on_into_an_indexed_page_is_found(run, tmp_path, writer):
    """The rows are [1, 2], [3, 4] and [5, 6], and the second page starts with the 4."""
    pages = [crafted.data_page(crafted.levels(*((1, level) for level in repetitions))
                               + crafted.levels((3, 1)) + struct.pack("<3i", *values), 3)
             for repetitions, values in [((0, 1, 0), (1, 2, 3)), ((1, 0, 1), (4, 5, 6))]]
    source = tmp_path / "t.parquet"
    source.write_bytes(crafted.file(
        b"".join(pages), [crafted.leaf(repetition=crafted.REPEATED)], rows=3, values=6,
        writer=writer, index=[(len(pages[0]), 0, 1, 3), (len(pages[1]), 2, 4, 6)]))
    check_rows(run, source, {f"where/x:has:{n}": [(n - 1) // 2] for n in range(1, 7)})


def test_a_shredded_member_prunes_unless_values_stray(run, cat, tmp_path):
    duckdb = need_module("duckdb")
    source = tmp_path / "t.parquet"
    duckdb.sql(f"""copy (select case when i = 9000 then {{'n': '77'}}::variant
                                     else {{'n': i}}::variant end as v from range(10240) t(i))
                   to '{source}' (row_group_size 2048, shredding {{v: 'STRUCT(n BIGINT)'}})""")
    check_rows(run, source, {"where/v.n=77": [77, 9000], "where/v.n:gt:10238": [10239]})
    plan = " ".join(cat(source, "where/v.n=77/explain.txt").decode().split())
    assert "ruled out 3 of 5 row groups" in plan and "outside the shredded column" in plan
