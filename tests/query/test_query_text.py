"""The tests of text, and search/, against Python's own strings."""
import datetime
import decimal
import json
import random
import re
import unicodedata
from urllib.parse import quote

import pytest

from query_runs import check_rows, read_counting
from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

WORDS = ["time", "out", "Timeout", "café", "cafe\u0301", "CAFÉ", "cafe", "Straße", "STRASSE",
         "ΟΔΟΣ", "οδος", "서울", unicodedata.normalize("NFD", "서울"), "\N{KELVIN SIGN}",
         "a/b", "50%", "", "\n"]
LAYOUTS = {
    "dictionary": {},
    "plain": {"use_dictionary": False, "data_page_size": 2000},
    "end to end": {"use_dictionary": False, "column_encoding": {"s": "DELTA_LENGTH_BYTE_ARRAY"}},
}
PNG = b"\x89PNG\r\n\x1a\n"


def fold(text):
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


MEANINGS = {
    "contains": lambda cell, text: text in cell,
    "icontains": lambda cell, text: fold(text) in fold(cell),
    "suffix": str.endswith,
}


def write(tmp_path, columns, **options):
    pq.write_table(pa.table(columns), tmp_path / "t.parquet", **options)
    return tmp_path / "t.parquet"


def passing(cells, test):
    return [row for row, cell in enumerate(cells) if cell is not None and test(cell)]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_words_and_their_opposites(run, tmp_path, layout):
    rng = random.Random(1)
    cells = [None if rng.random() < 0.1 else "".join(rng.choices(WORDS, k=rng.randrange(4)))
             for _ in range(6000)]
    source = write(tmp_path, {"s": cells, "n": [row % 3 for row in range(6000)]},
                   row_group_size=5000, **LAYOUTS[layout])
    expected = {}
    for text in [*WORDS, "timeout", "e", "k", "ss", "outtime"]:
        typed = quote(text, safe="")
        for word, holds in MEANINGS.items():
            rows = expected[f"where/s:{word}:{typed}"] = passing(cells, lambda s: holds(s, text))
            expected[f"where/s:not:{word}:{typed}"] = passing(cells, lambda s: not holds(s, text))
            expected[f"where/n=1/where/s:{word}:{typed}"] = [row for row in rows if row % 3 == 1]
        if text:
            expected[f"select/s/search/{typed}"] = expected[f"where/s:icontains:{typed}"]
    for pattern in ["^time", "t.*t$", r"^\W+$", "(?i)TIMEOUT", "^.{2}$", "caf[é]|서", "^$", r"\d%"]:
        expected[f"where/s:matches:{quote(pattern)}"] = passing(
            cells, re.compile(pattern, re.ASCII).search)
    check_rows(run, source, expected)


def test_other_types_are_tested_by_their_text(run, tmp_path):
    source = write(tmp_path, {
        "i": [17, -170, None, 3], "f": [1.5, float("nan"), float("-inf"), 1e-7],
        "d": [decimal.Decimal(text) for text in ["1.50", "2.00", "0.05", "-1.00"]],
        "t": [datetime.datetime(2024, 1, day, 9 * day % 24) for day in (1, 2, 3, 4)],
        "b": [b"a\0b", b"\xff", None, "é".encode()], "ok": [True, False, None, True]})
    check_rows(run, source, {
        "where/i:contains:17": [0, 1], "where/i:not:suffix:0": [0, 3], "where/i:matches:^-": [1],
        "where/f:icontains:nan": [1], "where/d:suffix:0": [0, 1, 3], "where/t:contains:T09": [0],
        r"where/b:contains:\x00": [0], "where/b:icontains:É": [3],
        "where/_row:matches:[13]": [1, 3],
        "search/infinity": [2], "search/1e-07": [3], "search/FALSE": [1], "search/03t03": [2],
        "search/2.00": [1], "search/null": [], "select/_row/search/2": [2]})


def test_cells_that_are_not_utf8(run, tmp_path):
    cells = [b"a\xffB", b"\xe2\x82", b"\xf0", "aéb".encode(), b"\x80\x80\xcc\x81"]
    source = write(tmp_path, {"s": pa.array(cells).view(pa.string())}, use_dictionary=False)
    check_rows(run, source, {
        "where/s:matches:(?i)^a.b$": [0, 3], "where/s:matches:^\ufffd$": [1, 2],
        "where/s:contains:%FF": [0], "search/%FFb": [0], "search/É": [3]})


@pytest.mark.parametrize("test", ["matches", "not:matches"])
@pytest.mark.parametrize("use_dictionary", [False, True])
def test_endless_backtracking_is_an_error(run, tmp_path, test, use_dictionary):
    source = write(tmp_path, {"s": ["b", "a" * 60 + "!"] * 5000}, use_dictionary=use_dictionary)
    done = run("cat", source, f"where/s:{test}:^(a+)+$/count.txt", status=1)
    assert not done.stdout and b'"^(a+)+$" backtracks too much' in done.stderr


def test_backtracking_is_counted_over_the_whole_cell(run, tmp_path):
    source = write(tmp_path, {"s": [("a" * 17 + " ") * 2000 + "!b"]})
    assert b"backtracks" in run("cat", source, "where/s:matches:(a+)+b/count.txt", status=1).stderr
    check_rows(run, source, {"where/s:matches:(a+)++b": [], "where/s:matches:^(a+ )*!": [0]})


def test_a_slash_in_a_search_is_explained(run, data):
    said = run("cat", data / "sample.parquet", "search/a/b/count.txt", status=1).stderr
    assert b'did you mean "search/a%2Fb"?' in said


def test_a_long_cell_is_within_the_limit(run, tmp_path):
    source = write(tmp_path, {"s": ["ab " * 2_000_000 + "end", "ab"]})
    check_rows(run, source, {"where/s:matches:^.*?end$": [0], "search/B END": [0]})


def test_search_finds_nested_values_but_not_names(run, tmp_path):
    source = write(tmp_path, {
        "who": [{"name": "Ann", "age": 41}, None, {"name": None, "age": 7}],
        "turns": [[{"say": 'a "b"'}], [], [None, {"say": "x"}, {"say": "ANN"}]],
        "attrs": pa.array([None, [("lang", "en")], []], pa.map_(pa.string(), pa.string()))})
    check_rows(run, source, {
        "search/ann": [0, 2], "search/41": [0], "search/lang": [1], 'search/"b"': [0],
        "search/name": [], "search/say": [], "select/turns.say/search/ann": [2],
        "select/attrs.lang/search/EN": [1], "select/attrs.lang/search/lang": []})


@pytest.mark.parametrize("name", ["variant", "variant.shredded"])
def test_search_finds_what_a_variant_shows(run, cat, data, name):
    source = data / f"{name}.parquet"
    lines = cat(source, "select/v/data.jsonl").decode().split("\n")[:-1]
    texts = {word for line in lines for word in re.findall(r"[a-z]{4,}|\d{4}", line)} - {"null"}
    assert len(texts) > 3
    check_rows(run, source, {f"select/v/search/{text}": passing(lines, lambda s: text in fold(s))
                             for text in texts})


def test_search_reads_neither_media_nor_numbers_for_a_word(run, tmp_path):
    rng = random.Random(2)
    pictures = [None, *(PNG + b"needle" + rng.randbytes(2000) for _ in range(999))]
    source = write(tmp_path, {
        "image": [{"bytes": picture, "path": "needle.png"} for picture in pictures],
        "raw": pictures, "n": [[rng.random() for _ in range(200)] for _ in range(1000)],
        "note": [b"a Needle" if row == 5 else b"hay" for row in range(1000)]},
        use_dictionary=False, max_rows_per_page=10, write_page_index=True)
    text, read = read_counting(run, source, "search/needle/count.txt")
    assert int(text) == 1 and read < source.stat().st_size / 20


def test_search_and_words_take_partition_keys(run, tmp_path):
    for number, town in enumerate(["Paris", "Oslo", "__HIVE_DEFAULT_PARTITION__"]):
        folder = tmp_path / f"town={town}" / f"month=0{number}"
        folder.mkdir(parents=True)
        write(folder, {"id": [10 * number + 5, 10 * number + 6], "s": ["paris", "x"]})
    check_rows(run, tmp_path, {
        "_all/search/PARIS": [15, 5, 6, 25], "_all/search/01": [15, 16], "_all/search/hive": [],
        "_all/where/town:not:suffix:lo": [5, 6], "_all/where/month:matches:^0[02]": [5, 6, 25, 26],
        "_all/where/month:notin:0,1": [25, 26], "_all/where/_file:contains:Oslo": [15, 16]}, "id")


def strings_of(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for element in value for text in strings_of(element)]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize("dictionary", [True, False])
def test_search_finds_what_json_escapes(run, tmp_path, dictionary):
    documents = [{"city": "Zürich"}, {"a": [{"b": ["\\", 'say "a"b']}]}, {"a": {"naïve 😀": 1}},
                 "C:\\tmp", {"a": ["é", "è"]}, {"a": {"b": "one\ttwo"}}, {"a": "Zu\u0308rich"}, {}]
    texts = pa.array(map(json.dumps, documents), pa.json_())
    source = write(tmp_path, {"j": texts, "l": pa.ListArray.from_arrays(range(9), texts)},
                   use_dictionary=dictionary, row_group_size=2)
    variants = tmp_path / "v.parquet"
    need_module("duckdb").sql(f"copy (select j::variant v from '{source}') to '{variants}'")
    decoded = ["\n".join(strings_of(document)) for document in documents]
    rows = {needle: passing(decoded, lambda s: fold(needle) in fold(s))
            for needle in ["ZÜRICH", 'a"b', "😀", "ÏVE", ":\\t", "e\tt", "éè", "è"]}
    check_rows(run, variants, {f"search/{needle}": rows[needle] for needle in rows})
    check_rows(run, source, {
        **{f"select/{name}/search/{needle}": rows[needle] for needle in rows for name in "jl"},
        "search/u00fc": [0], 'search/"city": "Z': [0], 'select/j.a/search/a"b': [1],
        'search/é", "è': [], "where/j:icontains:zürich": []})


def test_search_leaves_out_binary_media_at_any_depth(run, cat, tmp_path):
    picture, notes = PNG + b"needle", [b"hay", b"needle", b"hay"]
    source = write(tmp_path, {
        "turns": [[{"picture": picture, "note": note, "n": n}] for n, note in enumerate(notes, 70)],
        "files": pa.array([[(name, [picture])] for name in ["a", "b", "needle"]],
                          pa.map_(pa.string(), pa.list_(pa.binary())))})
    check_rows(run, source, {
        "search/needle": [1, 2], "search/72": [2], "search/PNG": [],
        "select/turns.picture/search/needle": [], "select/turns.note/search/needle": [1],
        "sort/_row:desc/rows/:2/search/needle": [2, 1]})
    assert cat(source, "group/turns/search/needle/count.txt") == b"1\n"
