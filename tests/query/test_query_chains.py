"""Operators chain left to right, in any order and in every view, and give what DuckDB gives.

PARQUETFS_SEEDS=100:200 runs those seeds, in place of the one that CI has time for."""
import os
import random
import re
from itertools import zip_longest
from typing import Callable, NamedTuple

import pytest

import chain_sources as sources
from chain_model import cells_of, connect, draw_chain, formats
from support.mounts import option_arguments
from support.needs import need_module

pq = need_module("pyarrow.parquet")

SEEDS = range(*map(int, os.environ.get("PARQUETFS_SEEDS", "0:1").split(":")))
CHAINS = {sources.flat: 70, sources.nested: 60, sources.variant: 20, sources.dataset: 60,
          sources.large: 8}
TINY_MEMORY = "memory=1M"
CONFIGURATIONS = [["threads=2"], ["threads=1", "noprune"], ["threads=5", TINY_MEMORY],
                  ["threads=1", TINY_MEMORY]]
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
    for view, first, *others in zip(views, *answers, strict=True):
        wanted = formats.jsonl(view.table) + b"%d\n" % len(view.table.columns[0])
        faults += difference(view.path, view.comparable(first), view.comparable(wanted))
        for options, text in zip(CONFIGURATIONS[1:], others):
            faults += difference(f"{view.path} {options}", text, first)
    for view in views[::4]:
        faults += differences_in_other_files(cat, source.path, view)
    if faults:
        pytest.fail("\n".join([f"In {source.path}:", *faults]), pytrace=False)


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
