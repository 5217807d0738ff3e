"""Awkward text survives each format, as Python's own readers and writers judge it."""
import csv
import io
import json
import random
import re

import pytest

from support.needs import need_module

pa = need_module("pyarrow")

PIECES = [b",", b'"', b"\r", b"\n", b"\t", b"\\", b"\\N", b"\x1b", b"\x7f", b" ", b"word" * 9,
          *(letter.encode() for letter in "é서😀\u2028")]
BROKEN = [b"\xff", b"\x80", b"\xe1\x80", b"\xed\xa0\x80", b"\xf0\x9f\x98", b"\xc0\xaf", b"\0"]


def texts(pieces):
    rng = random.Random(1)
    some = [b"".join(rng.choices(pieces, k=rng.choice([0, 1, 2, 5, 40]))) for _ in range(500)]
    return rng.choices([*some, None], k=4000) + [None, b"".join(rng.choices(pieces, k=9000))]


def strings(values):
    return pa.array(values, pa.binary()).view(pa.string())


@pytest.fixture(params=[True, False], ids=["dictionary", "plain"])
def options(request):
    return {"use_dictionary": request.param}


def test_csv_reads_back_and_quotes_no_more_than_python(write, cat, options):
    values = [value.decode() for value in texts(PIECES) if value]
    text = cat(write({"a": values, 'b,"': values[::-1]}, **options), "data.csv").decode()
    rows = [["a", 'b,"'], *map(list, zip(values, values[::-1]))]
    assert list(csv.reader(io.StringIO(text, newline=""))) == rows

    def line(row):
        out = io.StringIO()
        csv.writer(out).writerow(row)
        return out.getvalue().removesuffix("\r\n") + "\n"

    assert text == "".join(map(line, rows))


def test_csv_tells_null_from_empty_unless_a_line_would_be_blank(write, cat):
    source = write({"a": ["", None], "b": [None, 1]})
    assert cat(source, "data.csv") == b'a,b\n"",\n,1\n'
    assert cat(source, "columns/b/column.csv") == b'b\n""\n1\n'


def test_jsonl_is_what_python_writes(write, cat, options):
    values = texts(PIECES + BROKEN)
    rows = [{'"\n': value if value is None else value.decode(errors="replace")} for value in values]
    assert cat(write({'"\n': strings(values)}, **options), "data.jsonl").decode() == "".join(
        json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)


def read_line(line):
    letters = {b"t": b"\t", b"r": b"\r", b"n": b"\n", b"\\": b"\\"}
    assert not re.search(b"[\t\r]", line)
    return None if line == b"\\N" else re.sub(rb"\\(.)", lambda match: letters[match[1]], line)


def test_values_txt_has_one_line_a_row_and_loses_no_byte(write, cat, options):
    values = texts(PIECES + BROKEN)
    text = cat(write({"x": strings(values)}, **options), "columns/x/values.txt")
    assert list(map(read_line, text.split(b"\n")[:-1])) == values


def test_binary_is_printable_and_loses_no_byte(write, cat, options):
    values = [value for value in texts(PIECES + BROKEN) if value is not None]
    text = cat(write({"x": values}, **options), "data.jsonl")
    shown = [json.loads(line)["x"].encode() for line in text.split(b"\n")[:-1]]
    assert not re.search(b"[\0-\x1f\x7f]", b"".join(shown))
    assert "서".encode() in shown
    assert [re.sub(rb"\\x([0-9A-F]{2})", lambda match: bytes([int(match[1], 16)]), value)
            for value in shown] == values


def test_a_row_over_the_limit_ends_the_file_with_an_error(write, run):
    source = write({"x": ["fits", "\0" * 400_000, "not reached"]})
    done = run("cat", "-o", "max_page=1M", source, "data.jsonl", status=1)
    assert done.stdout == b'{"x":"fits"}\n'
    assert b"row 1: column x" in done.stderr and b"max_page" in done.stderr
