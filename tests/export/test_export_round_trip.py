"""Other readers find in an export what they find in its source."""
from pathlib import Path

import pytest

from exported import assert_peers_agree, assert_same, events, footer_of, pa, pq, read, save

FIXTURES = sorted(path.name for path in (Path(__file__).parent.parent / "data").glob("*.parquet"))

pytestmark = pytest.mark.filterwarnings("ignore:Extension type")


@pytest.mark.parametrize("name", FIXTURES)
@pytest.mark.parametrize("options", [(), ("page_size=40", "row_group_size=2K")], ids=["", "small"])
@pytest.mark.bulk
def test_fixture(export, cat, data, name, options):
    out = export(data / name, ".", *options)
    assert assert_peers_agree(data / name, out) > 0
    for path in ("schema.json", "data.jsonl"):
        assert cat(out, path) == cat(data / name, path)


@pytest.mark.parametrize("codec", ["zstd", "snappy", "gzip", "none"])
def test_every_codec_with_every_encoding(export, tmp_path, codec):
    source = save(tmp_path / "events.parquet", events(20_000))
    out = export(source, ".", f"codec={codec}", "page_size=8K")
    assert assert_peers_agree(source, out) == 3
    written = pq.read_metadata(out).row_group(0).column(0).compression
    assert written == {"none": "UNCOMPRESSED"}.get(codec, codec.upper())


def test_long_runs_of_nulls(export, tmp_path):
    values = {"int": 7, "float": 0.5, "text": "x", "flag": True, "list": [1]}
    columns = {}
    for name, value in values.items():
        columns[f"{name}_late"] = [None] * 2999 + [value]
        columns[f"{name}_never"] = pa.nulls(3000, pa.array([value]).type)
    columns["delta_early"] = list(range(1000)) + [None] * 2000
    columns["split_early"] = [n / 7 for n in range(1000)] + [None] * 2000
    source = save(tmp_path / "nulls.parquet", columns)
    assert assert_peers_agree(source, export(source, ".", "page_size=900")) == 3


def test_categorical_text_with_no_repeats(export, tmp_path):
    column = pa.array([f"name {n:06}" for n in range(5000)]).dictionary_encode()
    source = save(tmp_path / "categories.parquet", {"x": column})
    assert_same(read(export(source)), read(source))


def annotations(path):
    """Of each schema element. A list's logical type is left out, since an export may add it."""
    return [[element.get(n) for n in (1, 3, 6, 7, 8, 9, 10) if (n, element.get(6)) != (10, 3)]
            for element in footer_of(path)[2][1:]]


def test_annotations_and_field_ids_are_kept(export, data, tmp_path):
    def with_id(name, kind, number):
        return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})

    schema = pa.schema([with_id("a", pa.int8(), 7),
                        with_id("b", pa.list_(with_id("element", pa.string(), 9)), 8)])
    numbered = save(tmp_path / "ids.parquet", pa.table({"a": [1], "b": [["x"]]}, schema))
    names = ["types", "int96", "geometry", "variant", "variant.shredded", "nested"]
    for source in [numbered, *(data / f"{name}.parquet" for name in names)]:
        assert annotations(export(source)) == annotations(source), source


def test_created_by(export, run, data):
    version = run("-V").stdout.split()[1].decode()
    assert pq.read_metadata(export(data / "tiny.parquet")).created_by == (
        f"parquetfs version {version}")
