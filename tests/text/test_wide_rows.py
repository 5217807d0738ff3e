"""Rows of many columns, which are rendered in bands, from small chunks that are read together."""
import csv
import io
import json
import random

import pytest

from support.browsing import status_after
from support.needs import need_module

pa, pq = need_module("pyarrow"), need_module("pyarrow.parquet")

ROWS = 700


def write_wide(path, columns):
    rng = random.Random(columns)
    kinds = [lambda: rng.randrange(1000), lambda: rng.randrange(-2 ** 63, 2 ** 63), rng.random,
             lambda: rng.choice(['a,"b"', "é", "two\nlines", "long " * rng.randrange(1, 60)]),
             lambda: [rng.randrange(9) for _ in range(rng.randrange(4))]]
    rows = [{f"c{i}": kinds[i % 5]() if rng.random() < 0.9 else None for i in range(columns)}
            for _ in range(ROWS)]
    pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=300)
    return rows


def as_field(value):
    return "" if value is None else str(value).replace(" ", "" if type(value) is list else " ")


@pytest.mark.parametrize("columns", [32, 33, 64, 65, 203])
def test_every_cell_is_in_its_place(columns, tmp_path, mount):
    rows = write_wide(tmp_path / "wide.parquet", columns)
    root = mount(tmp_path / "wide.parquet")
    sizes = {name: (root / name).stat().st_size for name in ("data.csv", "data.jsonl")}
    texts = {name: (root / name).read_bytes() for name in sizes}
    assert sizes == {name: len(text) for name, text in texts.items()}
    assert [json.loads(line) for line in texts["data.jsonl"].splitlines()] == rows
    assert list(csv.reader(io.StringIO(texts["data.csv"].decode(), newline=""))) == [
        list(rows[0]), *([as_field(value) for value in row.values()] for row in rows)]


def test_only_the_chosen_chunks_are_read(tmp_path, run):
    path, chosen = tmp_path / "wide.parquet", [3, 4, 5, 7, 40, 41]
    write_wide(path, 65)
    footer = pq.read_metadata(path)
    stored = sum(footer.row_group(group).column(column).total_compressed_size
                 for group in range(footer.num_row_groups) for column in chosen)
    view = "select/" + ",".join(f"c{column}" for column in chosen)
    before, after = (status_after(run, path, name)[1]["bytes_read"]
                     for name in ("count.txt", f"{view}/data.csv"))
    assert after - before == stored
