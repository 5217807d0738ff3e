"""rows/ with a list or a step, and sample/: which rows they give, and what they read."""
import collections
import itertools
import json
import os
import random

import pytest

from query_runs import check_rows, read_counting, rows_of
from support.needs import need_module
from support.servers import Mock

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

ROWS = 120_000
TESTS = {"third:eq:0": lambda n: n % 3 == 0, "rare:eq:true": lambda n: n % 997 == 0,
         "id:range:30000..90000": lambda n: 30_000 <= n <= 90_000}


def table_of(ids):
    return pa.table({"id": ids, "third": [n % 3 for n in ids], "rare": [n % 997 == 0 for n in ids]})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The same rows in one row group, and in files of uneven sizes, of which one is empty."""
    path = tmp_path_factory.mktemp("masks")
    table = table_of(range(ROWS))
    pq.write_table(table, path / "one.parquet", data_page_size=4096, write_page_index=True)
    (path / "many").mkdir()
    for number, (first, end) in enumerate(itertools.pairwise([0, 7, 7, 50_000, 50_300, ROWS])):
        pq.write_table(table[first:end], path / f"many/{number}.parquet", row_group_size=9000)
    return path


def draw_step(rng, rows):
    def position():
        return rng.randint(-len(rows) - 2, len(rows) + 2)

    kind = rng.choice(["where", "list", "step", "step", "slice"])
    if kind == "where":
        text = rng.choice(list(TESTS))
        return f"where/{text}", list(filter(TESTS[text], rows))
    if kind == "list":
        named = [position() for _ in range(rng.randint(2, 20))]
        named = rng.choice([named, named * 2, [abs(n) for n in named], [-abs(n) for n in named]])
        kept = {rows[n] for n in named if -len(rows) <= n < len(rows)}
        return "rows/" + ",".join(f"{n:+}" for n in named), sorted(kept)
    parts = [rng.choice([None, None, position()]) for _ in "ab"]
    parts.append(rng.choice([1, 2, 3, 11, 90, 5000]) if kind == "step" else None)
    return "rows/" + ":".join("" if n is None else str(n) for n in parts), rows[slice(*parts)]


@pytest.mark.parametrize("source, root", [("one.parquet", "."), ("many", "_all")])
def test_lists_and_steps_chain_as_in_python(run, folder, source, root):
    rng, expected = random.Random(source), {}
    for _ in range(120):
        path, rows = root, list(range(ROWS))
        for _ in range(rng.randint(1, 4)):
            step, rows = draw_step(rng, rows)
            path += f"/{step}"
        expected[path] = rows
    check_rows(run, folder / source, expected, "id")
    counts = run("cat", folder / source, *(f"{path}/count.txt" for path in expected)).stdout
    assert list(map(int, counts.split())) == [len(rows) for rows in expected.values()]
    assert sum(map(bool, expected.values())) > 70


@pytest.mark.parametrize("size", [0, 1, 1000, 39_999, 40_000, 10 ** 30])
def test_a_sample_depends_only_on_the_views_rows(run, folder, size):
    view = f"where/third:eq:0/sample/{size}"
    [rows] = rows_of(run, folder / "one.parquet", [view], "id")
    assert len(rows) == min(size, ROWS // 3) and rows == sorted(set(rows))
    assert all(row % 3 == 0 for row in rows)
    for options in [["threads=1", "noprune"], ["threads=5", "memory=16M"], ["schema=first"]]:
        views = [f"_all/{view}:0", f"_all/rows/::3/sample/{size}", f"_all/{view}/rows/3:-2:2",
                 f"_all/{view}/where/id:ge:50100/rows/1:"]
        assert rows_of(run, folder / "many", views, "id", options) == [
            rows, rows, rows[3:-2:2], [row for row in rows if row >= 50_100][1:]]


def test_a_seed_gives_the_same_rows_in_every_release(run, folder):
    views = ["sample/4", "sample/4:7"]
    assert rows_of(run, folder / "one.parquet", views, "id") == [
        [7653, 14989, 32689, 66860], [15925, 63266, 73492, 75578]]


def chi_square(counts, cells):
    """In standard deviations from what chance gives."""
    mean = sum(counts.values()) / len(cells)
    total = sum((counts[cell] - mean) ** 2 / mean for cell in cells)
    return (total - (len(cells) - 1)) / (2 * (len(cells) - 1)) ** 0.5


def test_every_set_of_rows_is_equally_likely(run, folder):
    views = [f"rows/:7/sample/4:{seed}/sample/2:{seed}" for seed in range(2000)]
    pairs = collections.Counter(map(tuple, rows_of(run, folder / "one.parquet", views, "id")))
    assert abs(chi_square(pairs, list(itertools.combinations(range(7), 2)))) < 3.5


@pytest.mark.parametrize("size", [40, 3000])
def test_a_sample_is_neither_clumped_nor_too_even(run, folder, size):
    views = [f"sample/{size}:{seed}" for seed in range(400)]
    samples = rows_of(run, folder / "one.parquet", views, "id")
    hundreds = collections.Counter(row // 100 for rows in samples for row in rows)
    assert abs(chi_square(hundreds, range(ROWS // 100))) < 3.5
    spread = sum((sum(row < ROWS / 2 for row in rows) - size / 2) ** 2 for rows in samples)
    assert 0.8 < spread / len(samples) / (size / 4 * (1 - size / ROWS)) < 1.2


def test_matches_beyond_the_memory_budget_go_to_disk(run, cat, tmp_path):
    """A bit for each of these rows is more than -o memory keeps of them."""
    rows, source = 4_000_000, tmp_path / "long.parquet"
    pq.write_table(pa.table({"kept": pa.concat_arrays([pa.array([True, False] * 500)] * 4000)}),
                   source)
    path = "where/kept:eq:true/rows/5::99999/columns/_row/values.txt"
    assert list(map(int, cat(source, path, "memory=16M").split())) == list(range(10, rows, 199_998))
    refused = run("cat", "-o", "memory=16M,nocache", source, path, status=1,
                  env={"TMPDIR": tmp_path / "missing"})
    assert b"missing" in refused.stderr


@pytest.fixture(scope="module", params=[True, False], ids=["indexed", "unindexed"])
def paged(request, tmp_path_factory):
    """Ten row groups, each of ten pages of 100 KB."""
    path = tmp_path_factory.mktemp("paged") / "paged.parquet"
    draw = random.Random(1)
    pq.write_table(pa.table({"body": [draw.randbytes(500).hex() for _ in range(10_000)]}), path,
                   row_group_size=1000, write_batch_size=100, data_page_size=1, compression="none",
                   use_dictionary=False, write_statistics=False, write_page_index=request.param)
    return path


@pytest.mark.parametrize("view", ["sample/8", "rows/5,950,-1", "rows/::1450"])
def test_only_the_pages_of_its_rows_are_read(run, cat, paged, view):
    [rows] = rows_of(run, paged, [view])
    text, read = read_counting(run, paged, f"{view}/data.csv", "nocache")
    assert text.split()[1:] == [cat(paged, f"rows/{row}/data.csv").split()[1] for row in rows]
    assert read < 1.2 * 100_400 * len({row // 100 for row in rows})

    # With no index, a remote chunk is fetched from its start.
    is_indexed = pq.read_metadata(paged).row_group(0).column(0).has_offset_index
    last_rows = {row // 1000: row for row in rows}.values()
    pages = len(rows) if is_indexed else sum(row % 1000 // 100 + 2 for row in last_rows)
    with Mock(paged.parent) as server:
        assert cat(f"{server.url}/{paged.name}", f"{view}/data.csv", "nocache") == text
        assert server.bytes_sent < 100_400 * (pages + 3)


def test_a_listing_reads_no_page(mount, paged):
    mounted = mount(paged)

    def bytes_read():
        return json.loads((mounted / ".parquetfs/status.json").read_text())["bytes_read"]

    assert (mounted / "sample/5/count.txt").read_text() == "5\n"
    before = bytes_read()
    for view in ["sample", "sample/1", "rows/::2", "where/body:ge:8/sample/1",
                 "where/body:ge:8/rows/::2/rows/0"]:
        assert os.system(f"timeout 60 ls -l {mounted}/{view} > /dev/null") == 0
    assert bytes_read() == before


def test_files_are_the_cells_of_the_masks_rows(mount, run, paged):
    bodies = pq.read_table(paged)["body"].to_pylist()
    [rows] = rows_of(run, paged, ["sample/20"])
    files = sorted((mount(paged) / "sample/20/columns/body/files").iterdir())
    assert [file.read_text() for file in files] == [bodies[row] for row in rows]


@pytest.mark.parametrize("view, words", [
    ("rows/::0", "must be 1 or more"), ("rows/::-1", "must be 1 or more"),
    ("rows/1,,2", "not a position"), ("rows/1,5:9", "not a position"),
    ("rows/1:2:3:4", "not a position"), ("rows/1,000", "no commas"),
    ("sample/10%", "not a number of rows"), ("sample/-1", "not a number of rows"),
    ("sample/5:", "not a number of rows"), ("sample/5:" + "9" * 19, "over 18 digits")])
def test_a_bad_step_says_why(cat, folder, view, words):
    assert words in cat(folder / "one.parquet", f"{view}/error.txt").decode()
