"""The options that change the text."""
import csv
import datetime
import decimal
import io

import pytest

from support.needs import need_module

pa = need_module("pyarrow")


def cells(text, delimiter=","):
    return list(csv.reader(io.StringIO(text.decode(errors="surrogateescape"), newline=""),
                           delimiter=delimiter))


@pytest.mark.parametrize("delimiter", ";|\t .-:+0Tel'\\[")
@pytest.mark.parametrize("fixture", ["sample", "nested", "duckdb", "geometry"])
def test_any_delimiter_gives_the_same_cells(cat, data, fixture, delimiter):
    text = cat(data / f"{fixture}.parquet", "data.csv", f"delimiter={delimiter}")
    assert cells(text, delimiter) == cells((data / f"expected/{fixture}.csv").read_bytes())


def test_only_cells_that_hold_the_delimiter_are_quoted(write, cat):
    source = write({"a.b": [1.5], "c": [2], "d": ["x,y"]})
    assert cat(source, "data.csv", "delimiter=.") == b'"a.b".c.d\n"1.5".2.x,y\n'


def test_noheader(write, cat):
    source = write({"a": [1], "b": [2]})
    assert cat(source, "data.csv", "noheader") == b"1,2\n"
    assert cat(source, "data.tsv", "noheader") == b"1\t2\n"


@pytest.mark.parametrize("null, expected", [
    ("NA", b's,n\nNA,0\n"NA",NA\n"",10\n'),
    ("0", b's,n\n0,"0"\nNA,0\n"",10\n'),
])
def test_a_value_that_looks_like_the_null_text_is_quoted(write, cat, null, expected):
    source = write({"s": [None, "NA", ""], "n": [0, None, 10]})
    assert cat(source, "data.csv", f"null={null}") == expected


def test_null_text_serves_single_and_nested_columns(write, cat):
    assert cat(write({"l": [None, [None]]}), "data.csv", "null=NA") == b"l\nNA\n[null]\n"


@pytest.mark.parametrize("path", ["data.tsv", "data.jsonl", "columns/fare/values.txt"])
def test_the_options_of_csv_leave_other_formats_alone(cat, data, path):
    source = data / "sample.parquet"
    assert cat(source, path, "delimiter=;", "null=NA") == cat(source, path)


def test_binary_as_hex(write, cat):
    source = write({"b": [b"a\xff", b""], "l": [[b"\0"], []], "s": ["a", "b"]})
    assert cat(source, "data.csv", "binary=hex") == b'b,l,s\n61ff,"[""00""]",a\n"",[],b\n'


def test_a_spreadsheet_gets_a_bom_and_no_formula(write, cat):
    risky = ["=1+1", "+1", "-1", "@A1", "\t=1", "\r=1", "  =1", '=A("x",1)']
    safe = ["a=1", "'", " a", ""]
    source = write({"=s": risky + safe, "b": [b"=1"] * len(risky + safe)})
    text = cat(source, "data.csv", "spreadsheet")
    assert text.startswith(b"\xef\xbb\xbf")
    assert cells(text[3:]) == [["'=s", "b"], *(["'" + value, "'=1"] for value in risky),
                               *([value, "'=1"] for value in safe)]
    assert cat(source, "data.tsv", "spreadsheet").startswith(b"\xef\xbb\xbf'=s\tb\n'=1+1\t'=1\n")
    for path in "data.jsonl", "columns/b/values.txt":
        assert cat(source, path, "spreadsheet") == cat(source, path)


def test_a_spreadsheet_still_gets_negative_numbers(write, cat):
    year_10000 = (datetime.date.max - datetime.date(1970, 1, 1)).days + 1
    source = write({"i": [-1], "f": [-1e-7], "d": [decimal.Decimal("-0.5")],
                    "infinite": [float("-inf")], "far": pa.array([year_10000], pa.date32())})
    assert cat(source, "data.csv", "spreadsheet", "noheader") == (
        b"\xef\xbb\xbf-1,-1e-07,-0.5,'-Infinity,'+10000-01-01\n")
