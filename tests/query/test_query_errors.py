"""A bad query says why, and offers what was probably meant."""
import errno
import os

import pytest

SAMPLE = {
    "stauts=OK": 'no column is named "stauts"; did you mean "status"?',
    "ID=1": 'did you mean "id"?',
    "city=Lisbon": 'did you mean "addr.city"?',
    "addr.cty=Lisbon": 'did you mean "addr.city"?',
    "_rwo=1": 'did you mean "_row"?',
    "qqqqqqq=1": "the columns are id, ts, message_id, status, fare, addr, tags",
    "status": "has no test; write NAME=VALUE",
    "fare>50": 'did you mean "fare:gt:50"?',
    "fare >= 50": 'did you mean "fare:ge:50"?',
    "status!=OK": 'did you mean "status:ne:OK"?',
    "fare:gte:50": '"gte" is not a test; did you mean "ge"?',
    "fare:rnage:1..2": 'did you mean "range"?',
    "status:FAILED": '"FAILED" is not a test; write NAME=VALUE',
    "fare:ge": "ge needs a value",
    "fare:null:1": "null takes no value",
    "fare:range:1": "a range has two ends",
    "fare:range:1..": "a range has two ends",
    "fare:range:1...2": "can be split in two ways",
    "status = OK": "spaces count in a value of status",
    "id=abc": 'id is int64, and "abc" is not a number',
    "id=0x10": "is not a number",
    "id=1,2": "for several values, write id:in:A,B",
    "id=1..2": "for a range, write id:range:",
    "id==1": "write one =, not two",
    "id:in:1,x": '"x" is not a number',
    "fare=": "write fare:null",
    "fare=NA": "write fare:null",
    "fare=\\N": "write fare:null",
    "id=1,status=OK": "for a second test, go on with /where/ again",
    "fare=NULL": "write fare:null",
    "fare:gt:NaN": "NaN is neither less nor more",
    "ts=2024-01-31": "write ts:eq:2024-01-31",
    "ts=2024-01-31T12:00": "is a whole period",
    "ts:eq:2023-02-29": "is not a timestamp such as",
    "ts:ge:2024-01-31T24:00": "is not a timestamp",
    "ts:ge:1704067200": "is not a timestamp",
    "ts:ge:31.01.2024": "is not a timestamp",
    "addr=x": "addr is a struct; test one of its fields, such as addr.city",
    "id:has:1": "id is int64, and has takes a list, a map",
    "status:matches:(OK": '"(OK" is not a regular expression: missing closing parenthesis, at',
    "status:matches:*K": "quantifier does not follow a repeatable item, at offset 0",
    "status:matches:%FF": "UTF-8 error",
    "status:matches:\\C": "is not a regular expression",
    "status:regex:O.": 'did you mean "matches"?',
    "status:like:O%": 'did you mean "contains"?',
    "status:ilike:ok": 'did you mean "icontains"?',
    "status:endswith:K": 'did you mean "suffix"?',
    "status:notcontains:K": 'did you mean "not:contains"?',
    "status:not:OK": '"OK" is not a test',
    "status:not": "not needs a test after it",
    "status:contains": "contains needs a value",
    "id:notin:1,x": "id is int64",
}
CASES = [
    *(("sample", test, words) for test, words in SAMPLE.items()),
    ("nested", "map=x", "map is a map"),
    ("types", "ts_ms=2024-01-31T12:00:00Z", "has a time zone, and the column has none"),
    ("types", "bool=maybe", "is neither true nor false"),
    ("types", "uuid=0011", "is not 32 hex digits"),
    ("types", "time_ms:eq:25:00", "is not a time"),
    ("types", "date=2024-01", "write date:eq:2024-01"),
    ("duckdb", "interval:lt:P1D", "have no order"),
    ("duckdb", "interval=1 day", "is not an interval"),
    ("geometry", "g:gt:POINT (1 2)", "have no order"),
]


@pytest.mark.parametrize("name, test, words", CASES, ids=[case[1] for case in CASES])
def test_refusal_names_the_cause(run, data, name, test, words):
    done = run("cat", data / f"{name}.parquet", f"where/{test}/data.csv", status=1)
    assert words in done.stderr.decode() and done.stdout == b""


def test_a_bad_query_is_a_directory_with_only_its_error(mount, data):
    query = mount(data / "sample.parquet") / "where/stauts=OK"
    assert os.listdir(query) == ["error.txt"]
    assert 'did you mean "status"?' in (query / "error.txt").read_text()
    with pytest.raises(OSError) as refusal:
        (query / "data.csv").read_bytes()
    assert refusal.value.errno == errno.EINVAL


@pytest.mark.parametrize("path", ["where/id=%1B[31m/error.txt", "where/status=%1B[31m/explain.txt"])
def test_a_value_cannot_drive_the_terminal(cat, data, path):
    text = cat(data / "sample.parquet", path)
    assert b"\x1b" not in text and b"\\x1B[31m" in text
