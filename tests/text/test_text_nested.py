"""Nested values of random shapes come out as the JSON of what pyarrow was given."""
import csv
import io
import json
import random

import pytest

from support.needs import need_module

pa = need_module("pyarrow")

LEAVES = {pa.int64(): [0, -7, 2 ** 62], pa.string(): ["", 'a"b', "é,\n", "long " * 20],
          pa.float64(): [0.1, 1e100], pa.bool_(): [True, False]}


def random_field(rng, name, depth):
    shape = rng.choice(["list", "struct", "map", "leaf"] if depth else ["leaf"])
    if shape == "list":
        kind = pa.list_(random_field(rng, "element", depth - 1))
    elif shape == "struct":
        kind = pa.struct([random_field(rng, name, depth - 1) for name in 'ab"'[:rng.randint(1, 3)]])
    elif shape == "map":
        kind = pa.map_(rng.choice(list(LEAVES)), random_field(rng, "value", depth - 1))
    else:
        kind = rng.choice(list(LEAVES))
    return pa.field(name, kind, nullable=pa.types.is_struct(kind) or rng.random() < 0.7)


def random_value(rng, field):
    kind, count = field.type, rng.choice([0, 1, 2, 2])
    if field.nullable and rng.random() < 0.2:
        return None
    if pa.types.is_list(kind):
        return [random_value(rng, kind.value_field) for _ in range(count)]
    if pa.types.is_struct(kind):
        return {member.name: random_value(rng, member) for member in kind}
    if pa.types.is_map(kind):
        return {key: random_value(rng, kind.item_field)
                for key in rng.sample(LEAVES[kind.key_type], count)}
    return rng.choice(LEAVES[kind])


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@pytest.mark.parametrize("seed", range(20))
def test_random_shapes(write, cat, seed):
    rng = random.Random(seed)
    field = pa.field("x", pa.struct([random_field(rng, name, 5) for name in "pq"]))
    values = [random_value(rng, field) for _ in range(700)]
    source = write({"x": pa.array(values, field.type)}, data_page_size=500, write_batch_size=50)
    assert cat(source, "data.jsonl").decode() == "".join(
        compact({"x": value}) + "\n" for value in values)
    rows = csv.reader(io.StringIO(cat(source, "data.csv", "noheader").decode(), newline=""))
    assert list(rows) == [["" if value is None else compact(value)] for value in values]
    assert cat(source, "select/x.q/data.jsonl").decode() == "".join(
        compact({"x.q": value and value["q"]}) + "\n" for value in values)


def test_deep_lists(lines):
    value = 1
    for _ in range(40):
        value = [value, None]
    assert lines([value]) == [compact(value)]


def test_one_long_list_among_short_ones(lines):
    values = [[1]] * 300 + [list(range(300_000))] + [[2]] * 300
    assert lines(values) == list(map(compact, values))


def test_a_map_keeps_repeated_keys_in_order(lines):
    entries = pa.array([[(2, "a"), (1, "b"), (2, "c")]], pa.map_(pa.int32(), pa.string()))
    assert lines(entries) == ['{"2":"a","1":"b","2":"c"}']
