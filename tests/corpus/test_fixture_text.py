"""Every committed fixture gives its expected text, which scripts/fixtures made from the peers."""
import json
from pathlib import Path

import pytest

from support.needs import need_module

DATA = Path(__file__).parent.parent / "data"
FIXTURES = sorted(path.name for path in DATA.glob("*.parquet"))
FORMATS = ["csv", "tsv", "jsonl"]


def expected(fixture, extension):
    return (DATA / "expected" / f"{fixture.partition('.')[0]}.{extension}").read_bytes()


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("fixture", FIXTURES)
def test_data(cat, fixture, extension):
    assert cat(DATA / fixture, f"data.{extension}") == expected(fixture, extension)


@pytest.mark.parametrize("fixture", FIXTURES)
def test_each_column_alone(run, cat, fixture):
    rows = [line.split(b"\t") for line in expected(fixture, "tsv").split(b"\n")[1:-1]]
    paths = [field["path"] for field in json.loads(cat(DATA / fixture, "schema.json"))["fields"]]
    values = run("cat", DATA / fixture, *(f"columns/{path}/values.txt" for path in paths)).stdout
    assert values == b"".join(cell + b"\n" for column in zip(*rows) for cell in column)


@pytest.mark.concurrent
def test_through_a_mount(mount):
    root = mount(DATA)
    for fixture in FIXTURES:
        for extension in FORMATS:
            path, text = root / fixture / f"data.{extension}", expected(fixture, extension)
            assert path.stat().st_size == len(text), path
            assert path.read_bytes() == text, path


def test_the_expected_text_is_what_the_script_writes(tmp_path):
    for peer in ("pyarrow", "duckdb", "polars", "fastparquet"):
        need_module(peer)
    need_module("fixtures.main").write_all(tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*.parquet")) == FIXTURES
    for path in (tmp_path / "expected").iterdir():
        assert path.read_bytes() == (DATA / "expected" / path.name).read_bytes(), path.name
