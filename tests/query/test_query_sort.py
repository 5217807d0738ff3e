"""sort/: what it reads, what it keeps, and what it says. test_query_chains.py has its order."""
import json
import math
import random
import subprocess

import pytest

from query_runs import check_rows, read_counting
from support.needs import need, need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

ROWS = 200_000


@pytest.fixture(scope="module")
def table():
    draw = random.Random(1)
    return pa.table({"id": range(ROWS),
                     "name": [f"n{row:06}" for row in range(ROWS)],
                     "tie": [draw.randrange(1000) for _ in range(ROWS)],
                     "x": [math.nan if row == 777 else row / 2 for row in range(ROWS)],
                     "body": [draw.randbytes(20).hex() for _ in range(ROWS)]})


@pytest.fixture(scope="module", params=[10_000, ROWS], ids=["row groups", "pages"])
def source(request, table, tmp_path_factory):
    path = tmp_path_factory.mktemp("sort") / "t.parquet"
    pq.write_table(table, path, row_group_size=request.param, write_page_index=True,
                   use_dictionary=False, compression="none", max_rows_per_page=1000)
    return path


def test_the_first_rows_of_a_sort_skip_what_cannot_hold_them(run, source):
    for key, first in [("id:desc", ROWS - 1), ("id", 0), ("name:desc", ROWS - 1), ("x", 0)]:
        text, read = read_counting(run, source, f"sort/{key}/rows/:5/data.csv")
        assert text.splitlines()[1].startswith(b"%d," % first)
        assert read < ROWS * 8 / 4, key  # A quarter of the narrowest key's column.


def test_later_rows_that_only_tie_are_skipped(run, tmp_path):
    values = [1, 2] * (ROWS // 2)
    pq.write_table(pa.table({"v": values, "w": values[1:] + [0]}), tmp_path / "t.parquet",
                   row_group_size=10_000, use_dictionary=False, compression="none")
    check_rows(run, tmp_path / "t.parquet", {"sort/v/rows/:3": [0, 2, 4],
                                             "sort/w/rows/:3": [ROWS - 1, 1, 3],
                                             "sort/v:desc,w/rows/:2": [ROWS - 1, 1]})
    assert read_counting(run, tmp_path / "t.parquet", "sort/v/rows/:3/select/v")[1] < ROWS * 8 / 4


def test_the_other_columns_are_read_only_for_the_rows_that_are_kept(run, source):
    assert read_counting(run, source, "sort/tie/rows/:5/data.csv")[1] < source.stat().st_size / 5


def test_a_nan_that_no_bound_shows_is_still_the_greatest(run, source):
    check_rows(run, source, {"sort/x:desc/rows/:3": [777, ROWS - 1, ROWS - 2],
                             "where/id:lt:500/sort/x:desc/rows/1:3": [498, 497],
                             "sort/id:desc/rows/:9/rows/2:/rows/::6": [ROWS - 3, ROWS - 9]})


@pytest.mark.concurrent
@pytest.mark.parametrize("options", [(), ("memory=1M", "threads=3")])
def test_a_sort_is_stable_in_memory_and_on_disk(cat, table, source, options):
    expected = table.sort_by("tie")["id"].to_pylist()
    for view, rows in [("", expected), ("rows/:50000/", expected[:50_000])]:
        text = cat(source, f"sort/tie/{view}select/id,body/data.tsv", *options)
        assert [int(line.split(b"\t")[0]) for line in text.splitlines()[1:]] == rows


def test_a_count_or_a_group_of_a_sort_does_not_sort(run, source):
    assert read_counting(run, source, "sort/body/rows/5:/count.txt") == (b"%d\n" % (ROWS - 5), 0)
    assert (read_counting(run, source, "sort/body/group/tie")
            == read_counting(run, source, "group/tie"))


def test_a_mount_seeks_in_a_sort_and_makes_it_once(mount, cat, source):
    root, expected = mount(source), cat(source, "sort/tie:desc/data.csv")
    with open(root / "sort/tie:desc/data.csv", "rb") as file:
        for offset in [len(expected) - 100, 5, len(expected) // 2]:
            file.seek(offset)
            assert file.read(100) == expected[offset:offset + 100]
    assert (root / "sort/tie:desc/data.csv").read_bytes() == expected
    status = json.loads((root / ".parquetfs/status.json").read_text())
    assert status["bytes_read"] < 1.2 * source.stat().st_size


def test_listing_starts_no_sort_or_group_even_of_a_small_file(mount, data):
    root = mount(data / "sample.parquet")
    name = json.loads((root / "schema.json").read_text())["fields"][0]["path"]
    before = json.loads((root / ".parquetfs/status.json").read_text())["bytes_read"]
    views = [root / operator / name / rest for operator in ["sort", "group"]
             for rest in ["", "..", "rows/0", "columns", f"columns/{name}"]]
    subprocess.run(["ls", "-l", *views], check=True, capture_output=True, timeout=60)
    assert json.loads((root / ".parquetfs/status.json").read_text())["bytes_read"] == before


def test_cells_follow_the_order(mount, source, table):
    view = mount(source) / "sort/id:desc"
    assert (view / "rows/1/cells/name.txt").read_text() == f"n{ROWS - 2:06}"
    files = sorted((view / "rows/:3/columns/body/files").iterdir())
    assert [file.read_text() for file in files] == table["body"].to_pylist()[:-4:-1]


def test_a_cell_of_a_sort_says_where_its_row_came_from(cat, source):
    assert cat(source, "sort/id:desc/rows/1/cells/_row.txt") == b"%d" % (ROWS - 2)
    assert cat(source, "sort/id:desc/rows/1/select/x/cells/_file.txt") == b"t.parquet"
    assert cat(source, "group/tie/sort/tie/rows/7/cells/tie.txt") == b"7"


@pytest.mark.parametrize("rest", ["rows/1:/count.txt", "sample/9/select/id/data.csv",
                                  "rows/:9/select/id/data.csv", "group/id:sum/data.csv"])
def test_searches_of_other_columns_are_not_taken_for_each_other(run, tmp_path, rest):
    source = tmp_path / "t.parquet"
    pq.write_table(pa.table({"id": range(4), "a": list("xx--"), "b": list("-xxx")}), source)
    paths = [f"sort/id/select/{name}/search/x/{rest}" for name in "ab"]
    apart = [run("cat", source, path).stdout for path in paths]
    assert apart[0] != apart[1]
    assert run("cat", source, *paths).stdout == b"".join(apart)


@pytest.mark.parametrize("view", ["sort/body", "group/body", "group/body:distinct"])
def test_a_full_disk_is_named(program, source, tmp_path, view):
    need(subprocess.run(["unshare", "-m", "true"]).returncode == 0, "needs a mount namespace")
    script = ('mount -t tmpfs -o size=1m none "$1" && '
              'TMPDIR=$1 exec "$0" cat -o nocache,memory=4M "$2" "$3"')
    done = subprocess.run(["unshare", "-m", "sh", "-c", script, program, tmp_path, source, view],
                          capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"No space left" in done.stderr and b"TMPDIR" in done.stderr


@pytest.mark.parametrize("view, expected", [
    ("sort/tie:desc,name/rows/:30000", [(2, True), (1, False)]),
    ("sort/tie,name,id/select/id,tie", [(1, False)]),
    ("sort/tie/select/id", []),
    ("group/tie/sort/count/where/tie:lt:9", [(1, False)]),
    ("sort/tie/group/tie", []),
])
def test_an_export_records_the_keys_that_it_has(export, source, view, expected):
    metadata = pq.read_metadata(export(source, view, "row_group_size=500K"))
    for number in range(metadata.num_row_groups):
        assert metadata.row_group(number).sorting_columns == tuple(
            pq.SortingColumn(leaf, descending, False) for leaf, descending in expected)


def test_partition_keys_order_as_what_they_spell(cat, export, tmp_path):
    for month in ["9", "10", "2", "__HIVE_DEFAULT_PARTITION__"]:
        (tmp_path / f"month={month}").mkdir()
        pq.write_table(pa.table({"v": [1, 2]}), tmp_path / f"month={month}/f.parquet")
    for view, expected in [("sort/month:desc,v/select/month", "10 10 9 9 2 2 - -"),
                           ("sort/v/rows/:4/where/month:gt:3/select/month", "9 10"),
                           ("group/month/select/month", "2 9 10 -"),
                           ("group/month/where/month:ge:9/sort/month:desc/select/month", "10 9"),
                           ("group/month:max/select/month_max", "10"),
                           ("sort/v:desc/rows/0/select/_file", "month=2/f.parquet")]:
        text = cat(tmp_path, f"_all/{view}/data.csv", "noheader", "null=-")
        assert text.decode().split() == expected.split(), view
    assert not pq.read_metadata(export(tmp_path, "_all/sort/month")).row_group(0).sorting_columns


@pytest.mark.parametrize("key, best, other", [("m", "01", "1"), ("m:desc", "1", "01")])
def test_the_first_rows_of_a_sort_tell_a_keys_spellings_apart(cat, tmp_path, key, best, other):
    for folder, ids, group_rows in [(f"a/m={best}", range(16), 1),
                                    (f"b/m={other}", range(100, 200), 100),
                                    (f"c/m={best}", range(200, 240), 1)]:
        (tmp_path / folder).mkdir(parents=True)
        pq.write_table(pa.table({"id": ids}), tmp_path / folder / "f.parquet",
                       row_group_size=group_rows)
    text = cat(tmp_path, f"_all/sort/{key}/rows/:50/select/id/data.csv", "noheader")
    assert [int(line) for line in text.split()] == [*range(16), *range(200, 234)]


def test_a_sorted_frame_keeps_its_index(export, tmp_path):
    pd = need_module("pandas")
    frame = pd.DataFrame({"v": [3, 1, 2], "wait": pd.to_timedelta([1, 2, 3], "s")})
    frame.rename_axis("n").to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(export(tmp_path / "t.parquet", "sort/v")),
                                  frame.rename_axis("n").sort_values("v"), check_index_type=False)


@pytest.mark.parametrize("path, words", [
    ("sort/nmae", 'did you mean "name"'),
    ("sort/id desc", 'did you mean "id:desc"'),
    ("sort/-id", 'did you mean "id:desc"'),
    ("sort/id:down", "id:asc or id:desc"),
    ("sort/id,", "lacks a name"),
    ("sort/id,id:desc", "twice"),
])
def test_a_bad_sort_says_why(cat, source, path, words):
    assert words in cat(source, f"{path}/error.txt").decode()


@pytest.mark.parametrize("path, words", [
    ("order/id", "sort/NAME/"), ("where/id=1/ORDER BY/id/desc", "sort/NAME/"),
    ("where/id:order:desc", "sort/"), ("groupby/id", "group/NAME/"), ("limit/5", "rows/:N/"),
    ("where/id=1/and/x=2", "where/TEST/"), ("regex/a.b", ":matches:"), ("like/a", ":contains:"),
    ("search/name=n1", '"where/name=n1", or for the text, "search/name%3Dn1"'),
])
def test_another_languages_operator_gets_the_right_word(mount, run, source, path, words):
    assert words in (mount(source) / path / "error.txt").read_text()
    assert words in run("cat", source, f"{path}/data.csv", status=1).stderr.decode()


def test_row_groups_can_be_chosen_until_a_slice_has_mixed_them(run, cat, source):
    assert (cat(source, "sort/tie/row_groups/0/head.csv")
            == cat(source, "row_groups/0/sort/tie/head.csv"))
    run("cat", source, "sort/tie/rows/:9/row_groups/0/head.csv", status=1)


def test_explain_tells_of_each_step_in_turn(cat, source):
    text = cat(source, "sort/tie:desc/where/id:lt:9/rows/:3/where/x=1/explain.txt").decode()
    places = [text.index(words) for words in ["Rows where id is less", "Sorted by tie (falling)",
                                              "the first 3", "Of those, rows where x is"]]
    assert places == sorted(places)
