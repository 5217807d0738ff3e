"""profile.json and profile.txt, against figures that Python works out from pyarrow's rows."""
import collections
import datetime
import errno
import hashlib
import json
import math
import os
import random
import re
import statistics
import subprocess
import unicodedata
from decimal import Decimal
from fractions import Fraction

import pytest

from support.needs import need_module
from support.servers import Mock

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

PERCENTS = [1, 25, 50, 75, 99]
START = datetime.datetime(2023, 11, 14)


def draw_columns(rng):
    words = ["", "a", "a\0", "b", "서울", "café", "\x1b[31m", "x" * 300]
    return {
        "id": (pa.int64(), lambda: rng.getrandbits(63) - 2 ** 62),
        "close": (pa.uint64(), lambda: 2 ** 64 - 1 - rng.randrange(50)),
        "tiny": (pa.int8(), lambda: rng.randrange(-128, 128)),
        "tail": (pa.int64(), lambda: int(rng.paretovariate(0.7))),
        "real": (pa.float64(), lambda: 1e9 + round(rng.gauss(0, 1), 3)),
        "huge": (pa.float64(), lambda: rng.uniform(-1, 1) * 1.7e308),
        "price": (pa.decimal128(9, 2), lambda: Decimal(rng.randrange(-9999, 9999)).scaleb(-2)),
        "wide": (pa.decimal256(60, 0), lambda: Decimal(-2 ** 128 + rng.randrange(-40, 40))),
        "flag": (pa.bool_(), lambda: rng.random() < 0.3),
        "day": (pa.date32(), lambda: START.date() + datetime.timedelta(rng.randrange(700))),
        "at": (pa.timestamp("us"), lambda: START + datetime.timedelta(rng.random())),
        "word": (pa.string(), lambda: rng.choice(words)),
        "text": (pa.string(), lambda: "".join(rng.choices(words[:7], k=9))),
        "numbers": (pa.list_(pa.int32()), lambda: rng.choices([9, 10, -1], k=rng.randrange(4))),
        "nothing": (pa.int32(), lambda: None),
    }


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    rng = random.Random(1)
    table = pa.table({
        name: pa.array([None if rng.random() < 0.05 else draw() for _ in range(30_000)], kind)
        for name, (kind, draw) in draw_columns(rng).items()})
    path = tmp_path_factory.mktemp("profile") / "varied.parquet"
    pq.write_table(table, path, row_group_size=7000)
    return path, table


def profile_of(cat, source, view=".", *options):
    return json.loads(cat(source, f"{view}/profile.json", *options), parse_float=Decimal)


def columns_of(cat, source, view=".", *options):
    return {column["name"]: column for column in profile_of(cat, source, view, *options)["columns"]}


def as_in_json(value):
    if isinstance(value, datetime.datetime):
        return value.isoformat(timespec="microseconds")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, float):
        return Decimal(repr(value))
    return list(value) if isinstance(value, tuple) else value


def check_spread(found, values):
    values = sorted(values)
    at = {f"p{percent}": values[-(-len(values) * percent // 100) - 1] for percent in PERCENTS}
    assert (found["min"], found["max"]) == (as_in_json(values[0]), as_in_json(values[-1]))
    assert found["quantiles"] == {name: as_in_json(value) for name, value in at.items()}
    if type(values[0]) in (int, float, Decimal):
        exact = list(map(Fraction, values))
        assert float(found["mean"]) == pytest.approx(float(statistics.mean(exact)), 4e-16, 0)
        assert float(found["stddev"]) == pytest.approx(statistics.stdev(exact), 4e-16, 0)
    else:
        assert "mean" not in found


def check_column(found, cells):
    values = [tuple(cell) if isinstance(cell, list) else cell for cell in cells if cell is not None]
    counts = collections.Counter(values)
    assert (found["nulls"], found["distinct"]) == (len(cells) - len(values), len(counts))
    assert found["top"] == [{"value": as_in_json(value), "count": count} for value, count
                            in sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]]
    if values and not isinstance(values[0], tuple):
        check_spread(found, values)
    else:
        assert found["min"] is found["max"] is found.get("mean") is None
    if values and isinstance(values[0], (str, tuple)):
        check_spread(found["lengths"], map(len, values))


@pytest.mark.parametrize("view, keep", [
    (".", lambda rows: rows), ("rows/5::7", lambda rows: rows[5::7]),
    ("where/tiny:gt:100/rows/:101",
     lambda rows: [row for row in rows if (row["tiny"] or 0) > 100][:101])])
def test_every_figure_is_exact(cat, varied, view, keep):
    path, table = varied
    rows, found = keep(table.to_pylist()), profile_of(cat, path, view)
    assert found["rows"] == len(rows)
    assert [column["name"] for column in found["columns"]] == table.column_names
    for column in found["columns"]:
        check_column(column, [row[column["name"]] for row in rows])


@pytest.mark.parametrize("name", ["profile.json", "profile.txt"])
def test_the_bytes_do_not_depend_on_threads_or_memory(cat, varied, name):
    texts = {cat(varied[0], name, *options)
             for options in [["threads=1"], ["threads=7"], ["threads=3", "memory=16M"]]}
    assert len(texts) == 1


def test_it_spills_and_says_if_it_cannot(run, varied, tmp_path):
    done = run("cat", "-o", "memory=16M,nocache", varied[0], "profile.txt", status=1,
               env={"TMPDIR": tmp_path / "missing"})
    assert b"missing" in done.stderr and not done.stdout


def bars_of(text, name):
    """The start and the count of each bin of a column's histogram."""
    section = text.split(f"── {name}  ")[1].split("\n──")[0]
    chart = re.split(r"FROM.*ROWS\n", section)[1].split("\n\n")[0]
    return [(line.split()[0], int(line.split()[1].replace(",", ""))) for line in chart.splitlines()]


@pytest.mark.parametrize("name, parse", [
    ("id", int), ("close", int), ("tiny", int), ("tail", int), ("real", float), ("huge", float),
    ("price", Decimal), ("day", lambda text: datetime.date.fromisoformat(text + "-01")),
    ("at", datetime.datetime.fromisoformat)])
def test_a_bin_counts_the_values_from_its_start(cat, varied, name, parse):
    path, table = varied
    bars = bars_of(cat(path, f"select/{name}/profile.txt").decode(), name)
    values = table[name].drop_null().to_pylist()
    assert 5 <= len(bars) <= 14 and max(count for _, count in bars) < 0.85 * len(values)
    for number, (start, _) in enumerate(bars):
        expected = sum(value >= parse(start) for value in values)
        assert sum(count for _, count in bars[number:]) == expected
    assert sum(count for _, count in bars) == len(values)


def test_the_text_is_fit_for_a_terminal(cat, varied, data):
    for source in [varied[0], *data.glob("*.parquet"), *data.glob("meant/*.parquet")]:
        for line in cat(source, "profile.txt").decode().splitlines():
            cells = sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line)
            assert cells <= 80 and not re.search(r"[\0-\x1f\x7f-\x9f]| $", line), (source, line)


def test_counts_and_values_agree_with_json_lines(cat, data):
    """For every type that the fixtures have, Variants and maps among them."""
    def check(column, cells):
        counts = collections.Counter(json.dumps(cell) for cell in cells)
        assert column["nulls"] == counts.pop("null", 0), column["path"]
        counts.update({"0.0": counts.pop("-0.0")} if "-0.0" in counts else {})
        assert column["distinct"] == len(counts), column["path"]
        assert [top["count"] for top in column["top"]] == [n for _, n in counts.most_common(10)]
        assert all(counts[json.dumps(top["value"])] == top["count"] for top in column["top"])
        for field in column.get("fields", []):
            check(field, [cell and cell[field["name"]] for cell in cells])

    for name in ["types", "nested", "variant", "variant.shredded", "geometry", "int96", "sample"]:
        source = data / f"{name}.parquet"
        rows = [json.loads(line) for line in cat(source, "data.jsonl").splitlines()]
        for column in json.loads(cat(source, "profile.json"))["columns"]:
            check(column, [row[column["name"]] for row in rows])


def written(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return path


def test_numbers_that_are_not_finite(cat, tmp_path):
    source = written(tmp_path / "t.parquet", nan=[math.nan, -math.nan, 0.0, -0.0],
                     inf=[math.inf, 1.0, 2.0, None], one=[None, None, None, 5])
    nan, inf, one = columns_of(cat, source).values()
    spelled = json.loads(cat(source, "rows/0/data.jsonl"))
    assert (nan["distinct"], nan["min"]) == (2, 0)
    assert nan["max"] == nan["mean"] == nan["stddev"] == inf["stddev"] == spelled["nan"]
    assert inf["max"] == inf["mean"] == spelled["inf"]
    assert (one["mean"], one["stddev"]) == (5, None)


def test_a_view_with_no_rows(cat, varied):
    found = profile_of(cat, varied[0], "rows/:0/select/id")
    assert found["rows"] == 0 and found["columns"][0]["top"] == []
    assert set(found["columns"][0]["quantiles"].values()) == {None}
    assert cat(varied[0], "rows/:0/select/id/profile.txt") == b"0 rows, 1 column\n"


def test_a_datasets_odd_columns(cat, tmp_path):
    written(tmp_path / "n=9/a.parquet", mixed=[1, 1, 2], merged=[1, 2, 3], big=[1, 2, 2 ** 53 + 1],
            wider=pa.array([1, 2, 3], pa.int8()))
    written(tmp_path / "n=10/a.parquet", mixed=["1", None], merged=[0.5, 3.0], big=[0.5, 0.5],
            wider=[1000, 3], extra=[[1], []])
    found = columns_of(cat, tmp_path, "_all/select/-big")
    assert (found["n"]["min"], found["n"]["max"]) == ("9", "10")
    assert [tuple(top.values()) for top in found["mixed"]["top"]] == [(1, 2), ("1", 1), (2, 1)]
    assert (found["mixed"]["nulls"], found["mixed"]["min"]) == (1, None)
    assert (found["merged"]["distinct"], found["merged"]["mean"]) == (4, Decimal("1.9"))
    assert (found["extra"]["nulls"], found["extra"]["lengths"]["mean"]) == (3, Decimal("0.5"))
    check_column(found["wider"], [1, 2, 3, 1000, 3])

    # No double is 2^53 + 1, so the column is profiled as it is written.
    found = columns_of(cat, tmp_path, "_all")
    assert 2 ** 53 + 1 in [top["value"] for top in found["big"]["top"]]
    check_column(found["wider"], [1, 2, 3, 1000, 3])


def test_what_the_writer_meant(cat, tmp_path):
    features = {"info": {"features": {"label": {"_type": "ClassLabel", "names": ["cat", "dog"]}}}}
    size = pa.DictionaryArray.from_arrays([0, 1, 2], ["small", "medium", "large"], ordered=True)
    table = pa.table({"label": [1, 1, 0], "size": size},
                     metadata={"huggingface": json.dumps(features)})
    pq.write_table(table, tmp_path / "t.parquet")
    label, size = columns_of(cat, tmp_path / "t.parquet").values()
    assert (size["min"], size["quantiles"]["p50"], size["max"]) == ("small", "medium", "large")
    assert label["top"][0] == {"value": 1, "count": 2}
    assert re.search(r"1 \(dog\) +2 ", cat(tmp_path / "t.parquet", "profile.txt").decode())


@pytest.mark.parametrize("options", [[], ["binary=hex"]])
def test_media_is_known_by_its_digest(cat, tmp_path, options):
    pictures = [b"\x89PNG\r\n\x1a\n" + bytes(99_991) + bytes([n]) for n in [1, 2, 2, 3]]
    cells = [{"bytes": picture, "path": None} for picture in pictures]
    source = written(tmp_path / "t.parquet", image=cells, album=[[cell] for cell in cells])
    assert len(cat(source, "profile.json", *options)) < 5000
    image, album = columns_of(cat, source, ".", *options).values()
    digest = f"<PNG 100 KB sha256:{hashlib.sha256(pictures[1]).hexdigest()}>"
    assert image["fields"][0]["top"][0] == {"value": digest, "count": 2}
    assert album["top"][0] == {"value": [{"bytes": digest, "path": None}], "count": 2}
    assert (image["distinct"], image["fields"][0]["min"]) == (3, None)


def test_many_columns_in_little_memory(cat, tmp_path):
    columns = {f"c{n}": [f"{n + row % 3:0200}" for row in range(20)] for n in range(700)}
    found = columns_of(cat, written(tmp_path / "t.parquet", **columns), ".", "memory=16M")
    for name in ["c0", "c350", "c699"]:
        check_column(found[name], columns[name])


def test_a_listing_does_not_make_it(mount, data, cat):
    mounted = mount(data / "sample.parquet")
    listed = subprocess.run(["ls", "-l", mounted], capture_output=True, text=True, timeout=120)
    assert re.search(r" 4096 .* profile.txt", listed.stdout) and "profile.json" not in listed.stdout
    size = os.stat(mounted / "profile.txt").st_size
    assert size == len(cat(data / "sample.parquet", "profile.txt"))


def test_max_measure_bounds_it_for_every_reader(mount, run, cat, varied):
    path = varied[0]
    with Mock(path.parent) as server:
        url = f"{server.url}/{path.name}"
        refused = run("cat", "-o", "max_measure=400K", url, "profile.txt", status=1)
        assert re.search(rb"a profile.*select/.*max_measure", refused.stderr)
        mounted = mount(url, "max_measure=400K")
        with pytest.raises(OSError) as caught:
            open(mounted / "profile.json")
        assert caught.value.errno == errno.EFBIG and server.bytes_sent < 400 << 10
        view = "select/tiny/profile.txt"
        assert (mounted / view).read_bytes() == cat(path, view)

        before = server.bytes_sent
        assert cat(url, "profile.json", "nocache") == cat(path, "profile.json")
        assert server.bytes_sent - before < 1.2 * path.stat().st_size
