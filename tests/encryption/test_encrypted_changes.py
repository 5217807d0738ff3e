"""What a changed file says. tests/fuzz/test_sweep.c changes every byte of smaller ones."""
import json

import pytest

from encrypted import pa, people, write_direct

LAYOUT = {"max_rows_per_page": 1000, "write_page_index": True, "use_dictionary": False,
          "compression": "none"}


def first_chunk(cat, path, option):
    return json.loads(cat(path, "metadata.json", option))["row_groups"][0]["columns"][0]


@pytest.mark.parametrize("place, words", [
    (lambda chunk: 4 + 20, "page header"), (lambda chunk: 4 + 500, "page"),
    (lambda chunk: 4 + 2, "page header"),  # its length
    (lambda chunk: chunk["column_index_offset"] + 20, "column index"),
    (lambda chunk: chunk["offset_index_offset"], "offset index")])
def test_a_changed_module_is_named(run, cat, refusal, keys, tmp_path, place, words):
    path, option = write_direct(people(), tmp_path / "t.parquet", layout=LAYOUT), keys.file()
    content = bytearray(path.read_bytes())
    content[place(first_chunk(cat, path, option))] ^= 1
    path.write_bytes(content)
    wanted = f"the encrypted {words} fails authentication: the file was changed"
    said = refusal(path, "where/id=5/data.jsonl", option)
    assert wanted in said and "row group 0, column id" in said
    assert wanted in run("verify", "-o", option, path, status=1).stdout.decode()


def test_pages_that_change_places(cat, refusal, keys, tmp_path):
    table = pa.table({"id": range(2000)})
    path = write_direct(table, tmp_path / "t.parquet", layout={**LAYOUT, "write_statistics": False})
    content, option = path.read_bytes(), keys.file()
    half = first_chunk(cat, path, option)["meta_data"]["total_compressed_size"] // 2
    first, second = content[4:4 + half], content[4 + half:4 + 2 * half]
    assert first[:4] == second[:4]  # The lengths of their headers.
    path.write_bytes(content[:4] + second + first + content[4 + 2 * half:])
    assert "fails authentication" in refusal(path, "data.jsonl", option)


def test_a_changed_plaintext_footer(refusal, keys, tmp_path):
    path = write_direct(people(10), tmp_path / "t.parquet", plaintext_footer=True)
    path.write_bytes(path.read_bytes().replace(b"\x03pay", b"\x03tax"))
    assert "the footer's signature is wrong" in refusal(path, "schema.txt", keys.file())


def test_the_file_that_pyarrow_mislabels(refusal, keys, tmp_path):
    path = write_direct(people(10), tmp_path / "t.parquet", plaintext_footer=True,
                        encryption_algorithm="AES_GCM_CTR_V1")
    assert "which it mislabels" in refusal(path, "data.jsonl", keys.file())
