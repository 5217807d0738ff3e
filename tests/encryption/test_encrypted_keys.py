"""Where keys come from, and what happens without the right ones."""
import base64
import errno
import json
import os
import re

import pytest

from encrypted import KEY, data_keys, people, rows_of, write_direct, write_wrapped
from support.servers import Mock, Reply

TABLE = people(200)
ROWS = TABLE.to_pylist()
HEX, BASE64 = KEY.encode().hex(), base64.b64encode(KEY.encode()).decode()


@pytest.fixture
def direct(tmp_path):
    return write_direct(TABLE, tmp_path / "direct.parquet")


@pytest.mark.parametrize("text", [
    f"footer=hex:{HEX}", f"\ufeff# ours\r\n\r\n  footer\t=  HEX: {HEX.upper()} \r\n",
    f"footer = base64:{BASE64}", f"footer = base64:{BASE64.rstrip('=')}",
    f"\"footer\" = 'text:{KEY}'", f"footer = hex:{KEY.encode().hex(':')}",
    f"footer = hex:{HEX}  # it's ours", f'footer = "text:{KEY}" # a "b"',
    f"a=b = hex:{HEX}\nfooter = text:{KEY[::-1]}\nfooter = text:{KEY}"])
def test_a_key_file_as_people_write_it(cat, keys, direct, text):
    assert cat(direct, "count.txt", keys.file(text)) == b"200\n"


@pytest.mark.parametrize("text, words", [
    (f"#\nfooter = {HEX}", "line 2: expected NAME = KEY"), (f"hex:{HEX}", "line 1: expected"),
    (BASE64, "line 1: expected"), (f"footer = hex:{HEX}0", "is not hex"),
    (f"footer = base64:{BASE64}!", "is not base64"), (f"footer = text:{KEY}!", "has 17 bytes"),
    ("# none", "no line"), (f"footer = text:{KEY}".encode("utf-16"), "UTF-16"),
    (f"footer = text:{KEY} # prod1", "could start a comment"),
    (f"mine = text:{KEY}", 'put the line "footer = hex:KEY"'),
    (f"footer = text:{KEY}{KEY}", "it is the wrong key")])
def test_a_bad_key_file_is_named_and_not_quoted(refusal, keys, direct, text, words):
    said = refusal(direct, "count.txt", keys.file(text))
    assert words in said and not any(key in said for key in (KEY, HEX, BASE64[:20]))


@pytest.mark.parametrize("option", ["key_file", "key_command"])
def test_a_key_typed_as_an_option_is_not_quoted(refusal, direct, option):
    for typed in (f"hex:{HEX}", f"footer=hex:{HEX}", HEX):
        said = refusal(direct, "count.txt", f"{option}={typed}")
        assert f"-o {option}: " in said and HEX not in said


def test_a_key_file_may_be_a_pipe(run, direct):
    done = run("cat", "-o", "key_file=/dev/stdin", direct, "count.txt",
               input=f"footer = hex:{HEX}".encode())
    assert done.stdout == b"200\n"


@pytest.mark.parametrize("name", ["list", "list.element", "list.list.element", "lists"])
def test_a_column_is_named_in_any_usual_way(cat, keys, data, name):
    option = keys.file(f"footer = text:the footer's key\n"
                       f"{name} = text:the key of the lists, 32 letters")
    found = cat(data / "encrypted/tiny.java_v2.parquet", "rows/0/select/list/data.jsonl", option)
    assert rows_of(found) == [{"list": [1.5]}]


def test_a_signed_file_needs_only_the_data_key_of_a_column(cat, keys, tmp_path):
    path = write_wrapped(TABLE, tmp_path / "t.parquet", double_wrapping=False,
                         plaintext_footer=True)
    key = data_keys(path)["payroll"]
    option = keys.file(f"pay = hex:{key}\npayroll = hex:{key}")
    assert rows_of(cat(path, "select/id,pay/data.jsonl", option)) == (
        TABLE.select(["id", "pay"]).to_pylist())


@pytest.mark.parametrize("signed", [False, True], ids=["encrypted", "signed"])
def test_with_some_keys_the_other_columns_fail_by_name(cat, refusal, keys, tmp_path, signed):
    path = write_wrapped(TABLE, tmp_path / "t.parquet", plaintext_footer=signed)
    option = keys.command("payroll")
    assert rows_of(cat(path, "select/-pay/data.jsonl", option)) == TABLE.drop(["pay"]).to_pylist()
    for view in ("data.jsonl", "where/pay:null/count.txt", "where/pay:gt:5/count.txt",
                 "sort/pay/rows/:1/select/id/data.jsonl", "group/pay:max/data.jsonl"):
        assert re.search("column pay: it is encrypted: the key for payroll is missing: "
                         "-o key_command: .* status 3", refusal(path, view, option))
    report = cat(path, "stats.txt", option).decode()
    assert re.search("COLUMN +KEY\nssn +pii\npay +payroll; LOCKED\ntags.element +pii\n", report)
    assert f"the footer is {'signed' if signed else 'encrypted'} with the key kf\n" in report
    columns = json.loads(cat(path, "stats.json", option))["columns"]
    assert [(column["key_ids"], column["locked_chunks"]) for column in columns] == [
        ([], 0), (["pii"], 0), (["payroll"], 1), (["pii"], 0)]


def test_with_no_keys_a_signed_footer_is_read_on_trust(run, mount, tmp_path):
    path = write_wrapped(TABLE, tmp_path / "t.parquet", plaintext_footer=True)
    root = mount(path)
    assert (root / "columns/id/values.txt").read_text().split() == [str(n) for n in range(200)]
    assert "NOT CHECKED" in (root / "stats.txt").read_text()
    with pytest.raises(OSError) as failure:
        (root / "columns/ssn/values.txt").read_bytes()
    assert failure.value.errno == errno.EACCES
    assert '"pii = hex:KEY"' in (root / ".parquetfs/errors.log").read_text()
    assert b"signature cannot be checked" in run("verify", path, status=1).stdout


@pytest.mark.parametrize("twice, runs", [(True, 3), (False, 4 * 4)], ids=["double", "single"])
def test_the_command_runs_once_a_key(run, keys, tmp_path, twice, runs):
    write_wrapped(TABLE, *(tmp_path / f"{n}.parquet" for n in range(4)), double_wrapping=twice)
    done = run("cat", "-o", keys.command(), "-o", "memory=1M", tmp_path, "_all/data.jsonl",
               "0.parquet/data.jsonl")
    assert rows_of(done.stdout) == ROWS * 5
    assert len(keys.runs()) == runs


def test_a_failed_command_is_not_run_again_and_drops_no_file(refusal, keys, tmp_path):
    write_wrapped(TABLE, *(tmp_path / f"{n}.parquet" for n in range(4)))
    write_direct(TABLE, tmp_path / "4.parquet")
    said = refusal(tmp_path, "_all/count.txt", keys.file(), keys.command("kf"), "skip_bad_files")
    assert "status 3" in said and keys.runs() == ["kf"]


def test_the_command_reads_the_metadata_and_no_shell_does(cat, refusal, keys, tmp_path, data,
                                                          direct):
    hostile = tmp_path / "t.parquet"  # No tag covers the id of an encrypted footer's key.
    original = (data / "encrypted/tiny.java_wrapped.parquet").read_bytes()
    at = original.rindex(b'{"', 0, original.index(b'"kmsInstanceURL"') + 2)
    hostile.write_bytes(original[:at] + b"$(touch x)" + original[at + 10:])
    script = ("import sys\nopen(sys.argv[0][:-2] + 'log', 'a').write(sys.stdin.read()[:10] + '\\n')"
              f"\nprint('text:{KEY}')")
    assert cat(direct, "count.txt", keys.command(script=script)) == b"200\n"
    assert "the wrong key" in refusal(hostile, "count.txt", keys.command(script=script))
    assert (keys.folder / "unwrap.log").read_text() == "footer\n$(touch x)\n"


@pytest.mark.parametrize("script, words", [
    (f"print('{HEX}')", "must start with hex:"), ("", "printed nothing"),
    ("import time; time.sleep(60)", "in time")])
def test_a_command_that_gives_no_key(refusal, keys, direct, script, words):
    timeout = "timeout=1" if "sleep" in script else "timeout=60"
    said = refusal(direct, "count.txt", keys.command(script=script), timeout)
    assert words in said and HEX not in said


def test_a_mount_in_the_background_runs_a_relative_command(daemon, tmp_path):
    (tmp_path / "source").mkdir()
    write_direct(TABLE, tmp_path / "source/t.parquet")
    (tmp_path / "key").write_text(f"text:{KEY}\n")
    root = daemon("source", "key_command=cat key")
    assert (root / "t.parquet/count.txt").read_text() == "200\n"


def test_completion_runs_no_command(run, tmp_path, direct):
    run("--complete", "cat", "-o", f"key_command=touch {tmp_path}/ran", direct, "co", status=None)
    assert not os.path.exists(tmp_path / "ran")


def test_missing_key_material_is_named(refusal, keys, tmp_path):
    path = write_wrapped(TABLE, tmp_path / "t.parquet", internal_key_material=False)
    (tmp_path / "_KEY_MATERIAL_FOR_t.parquet.json").unlink()
    assert "_KEY_MATERIAL_FOR_t.parquet.json: No such file" in refusal(
        path, "count.txt", keys.command())
    assert not (keys.folder / "unwrap.log").exists()


def test_key_material_beside_a_name_like_a_glob(cat, keys, tmp_path):
    path = write_wrapped(TABLE, tmp_path / "a[1]/t[1].parquet", internal_key_material=False)
    assert cat(path, "count.txt", keys.command()) == b"200\n"


def test_key_material_that_is_refused_drops_no_file(cat, refusal, keys, tmp_path):
    write_wrapped(TABLE, tmp_path / "0.parquet", tmp_path / "1.parquet",
                  internal_key_material=False)
    write_wrapped(TABLE, tmp_path / "signed/1.parquet", internal_key_material=False,
                  plaintext_footer=True)
    with Mock(tmp_path) as server:
        server.intercept = lambda mock, request: (
            Reply(401) if "_FOR_1" in request.path else mock.respond(request))
        assert "401" in refusal(server.url, "_all/count.txt", keys.command(), "skip_bad_files")
        assert cat(f"{server.url}/signed/1.parquet", "count.txt") == b"200\n"


def test_aad_prefixes(cat, refusal, keys, tmp_path):
    stored = write_direct(TABLE, tmp_path / "stored.parquet", aad_prefix=b"people")
    left_out = write_direct(TABLE, tmp_path / "left.parquet", aad_prefix=b"\0people",
                            store_aad_prefix=False)
    option = keys.file()
    assert cat(stored, "count.txt", option, "aad_prefix=people") == b"200\n"
    assert "its AAD prefix is people" in refusal(stored, "count.txt", option, "aad_prefix=pets")
    assert cat(left_out, "count.txt", option, f"aad_prefix=hex:00{b'people'.hex()}") == b"200\n"
    assert "give that with -o aad_prefix" in refusal(left_out, "count.txt", option)
    assert "wrong -o aad_prefix" in refusal(left_out, "count.txt", option, "aad_prefix=people")
