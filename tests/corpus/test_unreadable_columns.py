"""A column that cannot be read says why, and costs the file nothing else."""
import pytest

from support import crafted
from support.crafted import file, leaf

DECIMAL = {6: 5, 8: 9}


@pytest.mark.parametrize("column, words", [
    (leaf(crafted.FIXED), b"no length"),
    ({**leaf(crafted.FIXED), **DECIMAL, 2: 0}, b"no length"),
    ({**leaf(), **DECIMAL, 7: 20_001}, b"scale of 20001 is outside the limits"),
    ({**leaf(), **DECIMAL, 7: 2 ** 31 - 1}, b"outside the limits"),
])
def test_its_values_are_refused_and_its_anatomy_is_shown(run, tmp_path, column, words):
    path = tmp_path / "t.parquet"
    path.write_bytes(file(schema=[column]))
    for name in ["data.csv", "data.jsonl"]:
        assert words in run("cat", path, name, status=1).stderr
    assert run("cat", path, "count.txt").stdout == b"1\n"
    run("cat", path, "schema.json", "stats.txt", "stats.json", "layout.txt", "metadata.json")
