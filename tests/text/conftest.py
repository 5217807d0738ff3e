import pytest

from support.needs import need_module


@pytest.fixture
def write(tmp_path):
    """Writes a dict of columns with pyarrow, and gives the file."""
    pa, pq = need_module("pyarrow"), need_module("pyarrow.parquet")

    def write(columns, **options):
        pq.write_table(pa.table(columns), tmp_path / "table.parquet", **options)
        return tmp_path / "table.parquet"

    return write


@pytest.fixture
def lines(write, cat):
    """The lines of values.txt, for one array."""
    def lines(array, **options):
        return cat(write({"x": array}, **options), "columns/x/values.txt").decode().splitlines()

    return lines
