"""Seeded datasets whose files drift apart, against the rows that were put in them."""
import random

import pytest

from lakes import pa, pq, rows

TYPES = {
    "n": [pa.int8(), pa.uint8(), pa.int32(), pa.uint32(), pa.int64()],
    "s": [pa.string(), pa.dictionary(pa.int32(), pa.string())],
    "p": [pa.struct([("a", pa.int16())]), pa.struct([("b", pa.int8()), ("a", pa.int64())])],
    "l": [pa.list_(pa.int8()), pa.list_(pa.uint32())],
}
VALUES = {
    "n": lambda draw: draw.randrange(10),
    "s": lambda draw: draw.choice("xyz"),
    "p": lambda draw: {"a": draw.choice([None, 1, 2]), "b": 3},
    "l": lambda draw: draw.choices([None, 4, 5], k=draw.randrange(3)),
}
QUERIES = {
    "where/n:ge:5": lambda put: [row for row in put if (row["n"] or 0) >= 5],
    "where/s:null/rows/3:-2": lambda put: [row for row in put if row["s"] is None][3:-2],
    "where/p.a=2": lambda put: [row for row in put if row["p"] and row["p"]["a"] == 2],
    "where/p.b:notnull": lambda put: [row for row in put if row["p"] and row["p"]["b"]],
    "rows/-70:/where/k:lt:10": lambda put: [row for row in put[-70:] if int(row["k"]) < 10],
    "where/k:ne:9/where/s=x": lambda put: [r for r in put if r["k"] != "9" and r["s"] == "x"],
}


def draw_table(draw, first_id, types):
    count = draw.choice([0, 1, 30, 60])
    columns = [("id", pa.array(range(first_id, first_id + count), pa.int64()))]
    for name, kind in types.items():
        values = [VALUES[name](draw) if draw.random() < 0.8 else None for _ in range(count)]
        columns.append((name, pa.array(values, kind)))
    draw.shuffle(columns)
    return pa.table(dict(columns))


@pytest.mark.parametrize("seed", range(6))
def test_queries_and_export_give_the_rows_put_in(cat, tmp_path, seed):
    draw = random.Random(seed)
    expected = []
    for number in range(12):
        types = {name: draw.choice(kinds) for name, kinds in TYPES.items() if draw.random() < 0.7}
        if number == 11:  # So that every field exists.
            types = {name: kinds[-1] for name, kinds in TYPES.items()}
        table, key = draw_table(draw, len(expected), types), str(8 + number // 3)
        (tmp_path / f"k={key}").mkdir(exist_ok=True)
        pq.write_table(table, tmp_path / f"k={key}/part-{number}.parquet", row_group_size=25,
                       write_page_index=draw.random() < 0.5, use_dictionary=draw.random() < 0.5)
        for row in table.to_pylist():
            nested = row.get("p") and {"b": None, **row["p"]}
            expected.append({**dict.fromkeys(TYPES), **row, "p": nested, "k": key})

    assert rows(cat, tmp_path) == expected
    exported = pa.BufferReader(cat(tmp_path, "_all/data.parquet"))
    assert pq.read_table(exported).to_pylist() == expected
    for query, model in QUERIES.items():
        assert rows(cat, tmp_path, f"_all/{query}") == model(expected), query
