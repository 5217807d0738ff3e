"""Operators chain left to right, in any order and in every view, and give what DuckDB gives.

PARQUETFS_SEEDS=100:200 runs those seeds, in place of the one that CI has time for."""
import json
import os
import random
import re
import resource
from itertools import zip_longest
from typing import Callable, NamedTuple

import pytest

import chain_sources as sources
from chain_model import cells_of, connect, draw_chain, formats, unsigned_zeros
from support.mock_http import Mock
from support.mounts import option_arguments
from support.needs import need_module

pq = need_module("pyarrow.parquet")

SEEDS = range(*map(int, os.environ.get("PARQUETFS_SEEDS", "0:1").split(":")))
CHAINS = {sources.flat: 70, sources.nested: 60, sources.variant: 20, sources.flat_dataset: 60,
          sources.nested_dataset: 40, sources.large: 10}
TINY_MEMORY = "memory=1M"
CONFIGURATIONS = [["threads=2"], ["threads=1", "noprune"], ["threads=5", TINY_MEMORY],
                  ["threads=1", TINY_MEMORY]]  # and the defaults, over HTTP
HEAD_ROWS = 20


class View(NamedTuple):
    path: str
    fields: list
    table: formats.Table
    comparable: Callable[[bytes], bytes]


def texts_of(run, source, views, options):
    """Each view's data.jsonl and count.txt. One process gives them all, as a mount would, so a
    result that it kept for one view must not serve another."""
    paths = [f"{view.path}/{name}" for view in views for name in ("data.jsonl", "count.txt")]
    done = run("cat", *option_arguments(["nocache", *options]), source, *paths, status=None)
    if done.returncode:
        assert len(views) > 1, f"{source} {paths[0]} {options}: {done.stderr.decode()}"
        for view in views:
            texts_of(run, source, [view], options)
        pytest.fail(f"{source} {options}, only in one process: {done.stderr.decode()}")
    return re.findall(rb"(?:\{.*\n)*\d+\n", done.stdout)


def difference(what, found, wanted):
    for number, (ours, theirs) in enumerate(zip_longest(found.split(b"\n"), wanted.split(b"\n"))):
        if ours != theirs:
            return [f"{what}, line {number + 1}:\n  found  {ours}\n  wanted {theirs}"]
    return []


def differences_in_other_files(cat, source, view):
    exported = cells_of(cat(source, f"{view.path}/data.parquet", "nocache"), view.fields)
    head = view.table._replace(columns=[cells[:HEAD_ROWS] for cells in view.table.columns])
    texts = {"data.parquet": (formats.csv(exported), formats.csv(view.table)),
             "head.csv": (cat(source, f"{view.path}/head.csv", "nocache"), formats.csv(head))}
    for name, pair in texts.items():
        yield from difference(f"{view.path}/{name}", *map(view.comparable, pair))

    columns = json.loads(cat(source, f"{view.path}/profile.json", "nocache"))["columns"]
    for column, cells in zip(columns, view.table.columns, strict=True):
        distinct = {unsigned_zeros(cell.json) for cell in cells if cell}
        if (column["nulls"], column["distinct"]) != (cells.count(None), len(distinct)):
            yield f"{view.path}/profile.json: {column}, not {cells.count(None)} and {len(distinct)}"


@pytest.mark.parametrize("write", CHAINS, ids=lambda write: write.__name__)
@pytest.mark.parametrize("seed", SEEDS)
def test_chains(run, cat, tmp_path, write, seed):
    rng, db, views, faults = random.Random(f"{write.__name__} {seed}"), connect(), [], []
    source = write(rng, db, tmp_path)
    for _ in range(CHAINS[write]):
        chain = draw_chain(rng, db, source, lambda path: cat(source.path, path, "nocache"))
        views.append(View(chain.path, chain.shown, chain.table(), chain.comparable))
    assert sum(bool(view.table.columns[0]) for view in views) > len(views) / 4

    answers = [texts_of(run, source.path, views, options) for options in CONFIGURATIONS]
    with Mock(tmp_path) as server:
        url = f"{server.url}/{source.path.name if source.path.is_file() else ''}"
        answers.append(texts_of(run, url, views, []))
    for view, first, *others in zip(views, *answers, strict=True):
        wanted = formats.jsonl(view.table) + b"%d\n" % len(view.table.columns[0])
        faults += difference(view.path, view.comparable(first), view.comparable(wanted))
        for options, text in zip([*CONFIGURATIONS[1:], "HTTP"], others):
            faults += difference(f"{view.path} {options}", text, first)
    for view in views[::4]:
        faults += differences_in_other_files(cat, source.path, view)
    if faults:
        pytest.fail("\n".join([f"In {source.path}:", *faults]), pytrace=False)


@pytest.mark.parametrize("view", ["sort/key/select/id", "group/key:distinct"])
def test_the_tiny_memory_spills(run, tmp_path, view):
    """Only then is a file written that is larger than the result."""
    def cat_with_small_files(memory):
        return run("cat", "-o", f"nocache,threads=1,{memory}", path, f"{view}/data.csv",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2 ** 19,) * 2),
                   status=None)

    path = sources.large(random.Random(0), connect(), tmp_path).path
    assert cat_with_small_files("memory=256M").returncode == 0
    assert b"File too large" in cat_with_small_files(TINY_MEMORY).stderr


def test_a_sort_does_not_change_which_rows_a_sample_takes(cat, data):
    source = data / "sample.parquet"
    assert (cat(source, "sort/fare:desc/sample/30:5/data.csv")
            == cat(source, "sample/30:5/sort/fare:desc/data.csv"))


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
