"""What a changed file says. tests/fuzz/test_sweep.c changes every byte of smaller ones."""
import itertools
import json

import pytest

from encrypted import data_keys, pa, people, pq, write_direct, write_wrapped
from support.servers import Mock, Reply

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
    assert "the footer's signature cannot be confirmed" in refusal(path, "schema.txt", keys.file())


def test_a_signed_footer_that_ends_early_is_refused_without_keys(cat, refusal, tmp_path):
    path = write_direct(people(10), tmp_path / "t.parquet", plaintext_footer=True)
    assert int(cat(path, "count.txt")) == 10
    content, rows_and_one_group = path.read_bytes(), b"\x16\x14\x19\x1c"
    assert content.count(rows_and_one_group) == 1
    path.write_bytes(content.replace(rows_and_one_group + b"\x19", b"\x16\x14\x19\x0c\x00"))
    assert "the footer ends early" in refusal(path, "count.txt")


def test_a_key_of_both_the_footer_and_a_column_must_fit_both(refusal, keys, tmp_path):
    path = write_wrapped(people(10), tmp_path / "t.parquet", plaintext_footer=True,
                         double_wrapping=False)
    option = keys.file(f"pii = hex:{data_keys(path)['pii']}")
    path.write_bytes(path.read_bytes().replace(b'"masterKeyID":"kf",', b'"masterKeyID":"pii",')
                     .replace(b'"kmsInstanceID":"DEFAULT"', b'"kmsInstanceID":"DEFAUL"'))
    assert "the key for pii does not fit" in refusal(path, "schema.txt", option)


def test_a_change_cannot_hide_the_key_that_signs_the_footer(run, refusal, keys, tmp_path):
    path = write_wrapped(people(10), tmp_path / "t.parquet", plaintext_footer=True,
                         double_wrapping=False)
    found = data_keys(path)
    path.write_bytes(path.read_bytes().replace(b'"kf"', b'"kg"').replace(b"\x02id", b"\x02no"))
    every_key = keys.file("\n".join(f"{name} = hex:{key}" for name, key in found.items()))
    for option in (every_key, keys.command("kg")):
        assert "signature cannot be confirmed" in refusal(path, "schema.txt", option)
        done = run("cat", "-o", option, "-o", "trust_footer", path, "select/no/data.jsonl")
        assert done.stdout.count(b"\n") == 10 and b"signature is not checked" in done.stderr
    one_name = keys.file(f"pii = hex:{found['pii']}\npii = hex:{found['kf']}")
    pq.write_table(people(10), tmp_path / "plain.parquet")
    assert "cannot be confirmed" in refusal(tmp_path, "_all/count.txt", one_name, "skip_bad_files")
    assert "kg, given as footer, does not fit" in refusal(path, "count.txt", keys.file())

    path = write_direct(people(10), path, plaintext_footer=True, aad_prefix=b"x",
                        store_aad_prefix=False)
    assert "-o aad_prefix" in refusal(path, "count.txt", keys.file())


def test_a_large_page_that_changes_after_its_tag_was_checked(run, keys, tmp_path):
    texts = [f"{n:07}" * 100 for n in range(20_000)]
    path = write_direct(pa.table({"text": texts}), tmp_path / "t.parquet", layout={
        "use_dictionary": False, "data_page_size": 2 ** 30, "compression": "none"})
    content, offset, times = path.read_bytes(), 9_000_000, itertools.count()

    def change_later(mock, request):
        reply = mock.respond(request)
        _, first, size = reply.file or (None, 0, 0)
        if not first <= offset < first + size or not next(times):
            return reply
        body = bytearray(content[first:first + size])
        body[offset - first] ^= 1
        return Reply(reply.status, reply.headers, bytes(body))

    with Mock(tmp_path) as server:
        server.intercept = change_later
        done = run("cat", "-o", keys.file(), "-o", "nocache,memory=16M", f"{server.url}/t.parquet",
                   "columns/text/values.txt", status=1)
    assert b"the file was changed" in done.stderr
    assert "\n".join(texts).encode().startswith(done.stdout)


def test_verify_says_what_it_cannot_find_under_ctr(run, keys, tmp_path):
    path = write_direct(people(10), tmp_path / "t.parquet", encryption_algorithm="AES_GCM_CTR_V1")
    assert b"have no tag" in run("verify", "-o", keys.file(), path).stderr


def test_the_file_that_pyarrow_mislabels(refusal, keys, tmp_path):
    path = write_direct(people(10), tmp_path / "t.parquet", plaintext_footer=True,
                        encryption_algorithm="AES_GCM_CTR_V1")
    assert "which it mislabels" in refusal(path, "data.jsonl", keys.file())
