"""The limit on a row holds however its bytes are stored."""
import struct

import pytest

from support import crafted
from support.crafted import data_page, file, leaf, levels, varint

MIB = 2 ** 20
STRING = struct.pack("<I", MIB) + b"a" * MIB
LIST = [leaf(crafted.BYTE_ARRAY, crafted.REPEATED)]


def from_a_dictionary(rows, each):
    count = rows * each
    body = levels(*[(1, 0), (each - 1, 1)] * rows) + levels((count, 1)) + b"\0" + varint(count << 1)
    pages = crafted.dictionary_page(STRING, 1) + data_page(body, count, crafted.RLE_DICTIONARY)
    return file(pages, LIST, rows, count)


def across_pages(rows, each):
    row = b"".join(data_page(levels((1, min(i, 1))) + levels((1, 1)) + STRING) for i in range(each))
    return file(row * rows, LIST, rows, rows * each)


@pytest.mark.parametrize("make", [from_a_dictionary, across_pages])
def test_it_is_of_one_row_and_not_of_several(run, tmp_path, make):
    path = tmp_path / "t.parquet"
    path.write_bytes(make(1, 10))
    for name in ["data.csv", "data.parquet"]:
        assert b"a row of" in run("cat", "-o", "max_page=8M", path, name, status=1).stderr
    path.write_bytes(make(4, 3))
    assert run("cat", "-o", "max_page=8M", path, "data.csv").stdout.count(b"a") == 12 * MIB
