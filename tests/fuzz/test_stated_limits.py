"""A file that claims too much is refused by name, and the claim costs neither memory nor time."""
import os
import re
import resource
import struct

import pytest

from support import crafted
from support.crafted import data_page, file, group, leaf, levels, varint

MIB = 2 ** 20
HUGE = 2 ** 31 - 1
SEVEN = struct.pack("<i", 7)
COMMANDS = ["cat FILE data.csv", "cat FILE data.jsonl", "cat FILE rows/-1:/data.csv",
            "cat FILE data.parquet", "verify FILE"]


def cap_process():
    for limit, value in [(resource.RLIMIT_DATA, 192 * MIB), (resource.RLIMIT_STACK, 2 * MIB),
                         (resource.RLIMIT_CPU, 1)]:
        resource.setrlimit(limit, (value, value))


@pytest.fixture
def capped(run, program, tmp_path):
    """Runs a command on a file, with less memory than any claim here, and a second of CPU."""
    # A sanitizer maps terabytes for itself, so it has to enforce the cap on its own.
    if b"__asan_init" in program.read_bytes():
        cap = {"env": {"ASAN_OPTIONS": os.environ["ASAN_OPTIONS"]
                       + ":max_allocation_size_mb=192:allocator_may_return_null=1"}}
    else:
        cap = {"preexec_fn": cap_process}

    def capped(command, contents, status):
        path = tmp_path / "f"
        if contents is not None:
            path.write_bytes(contents)
        done = run(*command.replace("FILE", path.name).split(), status=status, cwd=tmp_path, **cap)
        return (done.stdout + done.stderr).decode(errors="replace")

    return capped


def delta_header(values):
    return varint(128) + varint(4) + varint(values) + varint(0)


CLAIMS = {
    "2^62 rows": (file(rows=2 ** 62), "rows|values"),
    "rows past 2^63 in all": (file(rows=2 ** 62, groups=3), "rows"),
    **{f"a {codec} page of 2 GB": (file(data_page(SEVEN, uncompressed=HUGE), codec=codec),
                                   "max_page")
       for codec in crafted.CODECS if codec != "none"},
    "a page of 2^31 values": (file(data_page(SEVEN, HUGE), rows=HUGE), "ends before"),
    "a dictionary of 2^31 strings": (
        file(crafted.dictionary_page(bytes(4), HUGE)
             + data_page(b"\1\2\0", encoding=crafted.RLE_DICTIONARY), [leaf(crafted.BYTE_ARRAY)]),
        "dictionary"),
    "a string of 2 GB": (file(data_page(struct.pack("<I", HUGE)), [leaf(crafted.BYTE_ARRAY)]),
                         "ends before"),
    "2^31 string lengths": (
        file(data_page(delta_header(HUGE), HUGE, crafted.DELTA_LENGTH_BYTE_ARRAY),
             [leaf(crafted.BYTE_ARRAY)], rows=HUGE), "delta"),
    "values 2 GB wide": (file(schema=[leaf(crafted.FIXED, width=HUGE)]), "too short"),
    "2^31 children": (file(schema=[group(HUGE), leaf()]), "schema"),
    "2^31 fields": (crafted.wrap(b"", b"\x15\x02\x19\xFC" + varint(HUGE) + bytes(9)), "footer"),
    "a footer longer than its file": (b"PAR1" + bytes(9) + struct.pack("<I", 200 * MIB) + b"PAR1",
                                      "footer"),
    "fields 101 deep": (file(schema=[group()] * 100 + [leaf()]), r"\b100\b"),
    "fields 100,000 deep": (file(schema=[group()] * 100_000 + [leaf()]), r"\b100\b"),
    "Thrift 100,000 deep": (crafted.wrap(b"", b"\xFC" * 100_000), "deep|nest"),
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("claim", CLAIMS)
def test_a_false_claim_is_refused(capped, claim, command):
    contents, words = CLAIMS[claim]
    said = capped(command, contents, status=1)
    assert re.search(words, said, re.IGNORECASE), said
    assert "memory" not in said


def test_the_crafted_file_is_sound_until_it_claims_something(capped):
    assert capped("cat FILE data.csv", file(), status=0) == "x\n7\n"


def test_fields_100_deep_are_read(capped):
    said = capped("cat FILE data.jsonl", file(schema=[group()] * 99 + [leaf()]), status=0)
    assert said == '{"g":' * 99 + '{"x":7' + "}" * 100 + "\n"


def test_2_to_the_62_rows_cost_nothing_to_browse(capped):
    assert capped("cat FILE count.txt", file(rows=2 ** 62), status=0) == f"{2 ** 62}\n"
    assert "data.csv" in capped("ls FILE", None, status=0)
    capped("cat FILE stats.txt schema.json layout.txt metadata.json", None, status=0)


def test_a_footer_over_256_mib_is_refused_unread(capped, tmp_path):
    size = 256 * MIB + 1
    with (tmp_path / "f").open("wb") as sparse:
        sparse.write(b"PAR1")
        sparse.seek(4 + size)
        sparse.write(struct.pack("<I", size) + b"PAR1")
    assert "256 MiB" in capped("cat FILE schema.json", None, status=1)


def test_max_page_bounds_a_page(capped):
    rows = MIB // 2
    contents = file(data_page(bytes(4 * rows), rows), rows=rows)
    assert "max_page" in capped("cat -o max_page=1M FILE rows/0/data.csv", contents, status=1)
    assert capped("cat -o max_page=3M FILE rows/0/data.csv", None, status=0) == "x\n0\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_max_page_bounds_a_row_that_a_few_bytes_describe(capped, command):
    """One list of two billion zeros, as runs of levels and of a dictionary's index."""
    body = levels((1, 0), (HUGE - 1, 1)) + levels((HUGE, 1)) + b"\0" + varint(HUGE << 1)
    pages = crafted.dictionary_page(bytes(4), 1) + data_page(body, HUGE, crafted.RLE_DICTIONARY)
    contents = file(pages, [leaf(repetition=crafted.REPEATED)], values=HUGE)
    assert "max_page" in capped(command.replace("FILE", "-o max_page=1M FILE"), contents, status=1)
