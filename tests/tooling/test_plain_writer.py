"""The tests' own writer is held against pyarrow, so that it and parquetfs cannot share an error."""
import pytest

from support.needs import need_module
from support.plain_writer import write_parquet

ROWS = 1000
COLUMNS = {
    "number": [(n - 500) * 2**40 for n in range(ROWS)],
    "flag": [None if n % 11 == 0 else n % 3 == 0 for n in range(ROWS)],
    "text": [("é", "", None, "z")[n * n % 7 % 4] for n in range(ROWS)],
    "bytes": [bytes([n % 256]) * (n % 5) for n in range(ROWS)],
    "nothing": [None] * ROWS,
}


@pytest.mark.parametrize("options", [
    {}, {"codec": "none", "checksums": False, "statistics": False},
    {"row_group_rows": 300, "page_rows": 70, "dictionary": ["text", "nothing"]},
], ids=["defaults", "bare", "pieces"])
def test_pyarrow_finds_what_was_written(options, tmp_path):
    path = tmp_path / "t.parquet"
    layout = write_parquet(path, COLUMNS, **options)
    file = need_module("pyarrow.parquet").ParquetFile(path, page_checksum_verification=True)
    assert file.read().to_pydict() == COLUMNS
    assert file.metadata.serialized_size == layout.footer_bytes

    size = options.get("row_group_rows", ROWS)
    for number, start in enumerate(range(0, ROWS, size)):
        for index, (name, values) in enumerate(COLUMNS.items()):
            chunk, rows = file.metadata.row_group(number).column(index), values[start:start + size]
            assert chunk.data_page_offset == layout.first_data_page[number, name]
            assert chunk.has_dictionary_page == (name in options.get("dictionary", []))
            assert chunk.is_stats_set == options.get("statistics", True)
            if found := chunk.statistics:
                known = [value for value in rows if value is not None]
                assert (found.min, found.max, found.null_count) == (
                    min(known, default=None), max(known, default=None), rows.count(None))
