"""A value that was typed as in another language is taken literally, and if no row has it, a hint
says what was probably meant."""
import random
import re
import subprocess
import unicodedata
from urllib.parse import quote

import pytest

from query_runs import read_in_all
from support.plain_writer import write_parquet
from support.servers import Mock

MALAGA, TYPED_MALAGA = (unicodedata.normalize(form, "Málaga") for form in ["NFD", "NFC"])
CADIZ, TYPED_CADIZ = (unicodedata.normalize(form, "Cádiz") for form in ["NFC", "NFD"])
TABLE = {
    "id": [0, 1, 2, 3, 4],
    "status": ["OK", "FAIL", "RETRY", "FAIL", "OK"],
    "town": [MALAGA, CADIZ, "KOREA, REPUBLIC OF", f"{MALAGA}, Spain", "Paris"],
    "odd": ["*", "'x'", " y", "a AND id=1", "=z"],
    "path": ["01/31/2024", "https://a/b", "/usr/bin", "a", "b/data.parquet"],
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("hints") / "t.parquet"
    write_parquet(path, TABLE)
    return path


def suggestion(said):
    found = re.search(r'did you mean "(.*)"\?$', said, re.MULTILINE)
    return found and found[1]


def ask(run, source, view):
    """The view's ids, and what was said."""
    done = run("cat", source, f"{view}/columns/id/values.txt")
    return list(map(int, done.stdout.split())), done.stderr.decode()


# The test, the rows that it gives, the test that was meant, and that one's rows.
MEANT = [
    *((f"status={value}", [], "status=FAIL", [1, 3]) for value in [
        "=FAIL", "==FAIL", "= 'FAIL'", "'FAIL'", '"FAIL"', "“FAIL”", "‘FAIL’", "`FAIL`", "FAIL ",
        " FAIL", "FAIL\r", "FAIL\N{NO-BREAK SPACE}", "FAIL,", "['FAIL']"]),
    *((f"status{test}", [], "status:in:FAIL,RETRY", [1, 2, 3]) for test in [
        "=FAIL,RETRY", ":eq:FAIL, RETRY", "=FAIL|RETRY", "=FAIL or RETRY", "='FAIL','RETRY'",
        "=['FAIL', 'RETRY']", "='FAIL,RETRY'", "=FAIL OR status=RETRY", ":in:(FAIL,RETRY)",
        "=='FAIL' || status=='RETRY'", ":in:[FAIL,RETRY]", ":in:('FAIL', 'RETRY')",
        ":in:FAIL;RETRY"]),
    *((f"status=FAIL{join}id=3", [], "status=FAIL/where/id=3", [3])
      for join in [" AND ", " and ", "&&", " && ", "&", ",", " "]),
    ("status='FAIL' AND id >= 2 AND town != 'Paris'", [],
     "status=FAIL/where/id:ge:2/where/town:ne:Paris", [3]),
    ("status:in:OK,FAIL AND id in (0, 1)", [0, 4], "status:in:OK,FAIL/where/id:in:0,1", [0, 1]),
    ("status=OK AND town is not null", [], "status=OK/where/town:notnull", [0, 4]),
    ("status:in:OK, FAIL", [0, 4], "status:in:OK,FAIL", [0, 1, 3, 4]),
    ("status:ne:'FAIL'", [0, 1, 2, 3, 4], "status:ne:FAIL", [0, 2, 4]),
    ("status:ne:OK,FAIL", [0, 1, 2, 3, 4], "status:ne:OK/where/status:ne:FAIL", [2]),
    ("status:ge:'OK'", [0, 1, 2, 3, 4], "status:ge:OK", [0, 2, 4]),
    ("status:range:'F'..'G'", [], "status:range:F..G", [1, 3]),
    *((f"status{test}", [], "status:prefix:FA", [1, 3])
      for test in ["=FA*", "=FA%", "='FA%'", "=FA.*", ":prefix:FA*", ":prefix:'FA'"]),
    *((f"status{test}", [], "status:contains:AI", [1, 3])
      for test in ["=*AI*", "=%AI%", ":contains:*AI*", ":prefix:*AI", ":contains:'AI'"]),
    *((f"status={value}", [], "status:suffix:FAIL", [1, 3]) for value in ["%FAIL", "*FAIL"]),
    ("status=FAIL OR id=2", [], "status:eq:FAIL/or/id:eq:2", [1, 2, 3]),
    ("status:notin:OK, FAIL", [1, 2, 3], "status:notin:OK,FAIL", [2]),
    ("status=*", [], "status:notnull", [0, 1, 2, 3, 4]),
    (f"town={TYPED_MALAGA}", [], "town=Ma%CC%81laga", [0]),
    (f"town={quote(TYPED_MALAGA)}", [], "town=Ma%CC%81laga", [0]),
    (f"town='{TYPED_MALAGA}'", [], "town=Ma%CC%81laga", [0]),
    (f"town={TYPED_MALAGA}, Spain", [], "town=Ma%CC%81laga, Spain", [3]),
    (f"town:prefix:{TYPED_MALAGA}", [], "town:prefix:Ma%CC%81laga", [0, 3]),
    (f"town:in:Paris,{TYPED_CADIZ}", [4], "town:in:Paris,C%C3%A1diz", [1, 4]),
    (f"town:in:Paris, X,{TYPED_CADIZ}", [4], "town:in:Paris,X,C%C3%A1diz", [1, 4]),
    ("town='KOREA, REPUBLIC OF'", [], "town=KOREA, REPUBLIC OF", [2]),
    ("town:in:KOREA, REPUBLIC OF,Paris", [4], "town:in:KOREA%2C REPUBLIC OF,Paris", [2, 4]),
    ("odd:in:'x', y,'=z'", [1, 2], "odd:in:'x', y,=z", [1, 2, 4]),
    ("_file='t.parquet'", [], "_file=t.parquet", [0, 1, 2, 3, 4]),
]


@pytest.mark.parametrize("test, rows, meant, meant_rows", MEANT, ids=[case[0] for case in MEANT])
def test_the_hint_gives_a_path_that_works(run, source, test, rows, meant, meant_rows):
    found, said = ask(run, source, f"where/{test}")
    assert (found, suggestion(said), said.count("\n")) == (rows, f"where/{meant}", 1)
    assert ask(run, source, f"where/{meant}") == (meant_rows, "")


@pytest.mark.parametrize("test, words", [
    ("status=F*L", "no wildcards"),
    ("status:ne:FA*", "no wildcards"),
    ("status=FAIL OR id=2 AND id=3", "/or/"),
    ("status=FAIL AND id=2 OR town=Paris", "/or/"),
    ("status=FAIL AND nothing=2", "/where/ again"),
    ("status=FAIL AND id=x", "/where/ again"),
])
def test_no_path_is_offered_where_none_would_work(run, source, test, words):
    said = ask(run, source, f"where/{test}")[1]
    assert words in said and not suggestion(said)


@pytest.mark.parametrize("view", [
    "where/town=KOREA, REPUBLIC OF", "where/odd=*", "where/odd:ne:'x'", "where/odd:in:*, y",
    "where/odd=a AND id=1", "where/odd==z", f"where/town={MALAGA}", "where/odd=*/where/id=4",
    "where/id=4/where/odd=*", "rows/1:/where/odd=*", "where/odd=*/rows/5:", "where/status=NONE",
    "where/town=Zürich", "where/town=Tom and Jerry", "where/status=%27FAIL%27", "where/id:in:7, 8",
])
def test_a_value_that_a_row_has_or_that_is_only_absent_gets_no_hint(run, source, view):
    assert ask(run, source, view)[1] == ""


@pytest.mark.parametrize("test, words", [
    ("id='1'", "leave out the quotes"), ("id:in:(1,2)", "leave out the brackets"),
    ("id=1 AND id>0", "/where/ again"), ("id=1 OR id=2", "id:in:A,B")])
def test_a_column_that_refuses_the_value_gives_the_hint_in_its_error(run, source, test, words):
    assert words in run("cat", source, f"where/{test}/count.txt", status=1).stderr.decode()


@pytest.mark.parametrize("view, meant", [
    ("where/status.length:gt:2", None), ("where/id=9/select/id,status.x", None),
    ("where/id:eq:9/or/status.x:eq:1", None), ("where/status.x=1/select/id,status.y", None),
    ("where/status:has:AI", "where/status:contains:AI"),
    ("where/status:not:has:AI", "where/status:not:contains:AI")])
def test_text_that_is_never_json_has_nothing_within_it(run, source, view, meant):
    rows, said = ask(run, source, view)
    assert (rows, suggestion(said), said.count("no value of status is a JSON")) == ([], meant, 1)


@pytest.mark.parametrize("document", ['{"a": 1}', ' [{"a": 1}]'])
def test_a_member_that_is_only_absent_gets_no_hint(run, tmp_path, document):
    write_parquet(tmp_path / "t.parquet", {"id": [0, 1], "doc": ["plain", document]})
    for view in ["where/doc.b=1", "where/doc:has:b"]:
        assert ask(run, tmp_path / "t.parquet", view) == ([], "")


def test_a_partition_key_gets_hints(run, tmp_path):
    for number, key in enumerate(["a", "b,c"]):
        (tmp_path / f"k={key}").mkdir()
        write_parquet(tmp_path / f"k={key}/f.parquet", {"id": [number]})
    assert suggestion(ask(run, tmp_path, "_all/where/k='a'")[1]) == "where/k=a"
    assert ask(run, tmp_path, "_all/where/k=b,c") == ([1], "")


def test_every_way_to_read_gives_the_hint(run, cat, source, tmp_path):
    view = "where/status='FAIL'"
    for name in ["count.txt", "head.csv", "data.jsonl", "data.parquet"]:
        said = run("cat", source, f"{view}/{name}", f"{view}/select/id/{name}").stderr.decode()
        assert said.count("\n") == 1 and suggestion(said) == "where/status=FAIL"
    said = run("export", source, view, tmp_path / "out.parquet").stderr.decode()
    assert suggestion(said) == "where/status=FAIL"
    assert cat(source, f"{view}/explain.txt").endswith(b"\n      where/status=FAIL\n")
    assert b"Hint" not in cat(source, "where/odd='x'/explain.txt")


def test_a_hint_cannot_drive_the_terminal(run, source):
    done = run("cat", source, b"where/status='\x1b[2J\xff\n'/explain.txt")
    for text in done.stdout, done.stderr:
        assert b"\x1b" not in text and b"\xff" not in text and b"status=%1B[2J%FF%0A" in text


def log_of(root):
    return (root / ".parquetfs/errors.log").read_text()


def test_a_mount_logs_a_hint_once(mount, source):
    root = mount(source.parent)
    for name in ["count.txt", "data.csv", "count.txt"]:
        for test in ["status==FAIL", "status:in:OK, FAIL", "odd=*"]:
            (root / f"t.parquet/where/{test}/{name}").read_bytes()
    first, second = log_of(root).splitlines()
    assert "t.parquet: " in first and suggestion(first) == "where/status=FAIL"
    assert suggestion(second) == "where/status:in:OK,FAIL"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """20 MB in which nothing can be pruned, and only the last row is odd."""
    draw = random.Random(1)
    body = [draw.randbytes(100).hex() for _ in range(100_000)] + ["a, b"]
    path = tmp_path_factory.mktemp("served") / "large.parquet"
    write_parquet(path, {"body": body}, row_group_rows=500, statistics=False, codec="none")
    return path


@pytest.fixture
def server(large):
    with Mock(large.parent) as mock:
        yield mock


def test_an_ordinary_filter_reads_its_column_once(run, large):
    assert read_in_all(run, large, "where/body=no such/count.txt")[1] < 1.1 * large.stat().st_size


# A filter over the whole table asks for 8 MiB ahead, of which any part may come before the exit.
@pytest.mark.parametrize("view, share", [("where/body:ne:'x'", 1 / 2),
                                         ("rows/:10/where/body=*x*", 1 / 5)])
def test_the_head_of_a_remote_table_stays_cheap(run, server, large, view, share):
    run("cat", f"{server.url}/{large.name}", f"{view}/head.csv")
    assert server.bytes_sent < large.stat().st_size * share


def test_a_search_that_is_cut_short_says_nothing(run, server, large):
    source = f"{server.url}/{large.name}"
    assert run("cat", source, "where/body:ne:a, b/head.csv").stderr == b""
    assert run("cat", "-o", "max_measure=1M", source, "where/body='x'/count.txt").stderr == b""


@pytest.mark.parametrize("name", ["count.txt", "head.csv", "data.jsonl"])
def test_a_long_scan_gets_its_hint_and_so_does_its_kept_result(run, server, large, name):
    for _ in range(2):
        said = run("cat", f"{server.url}/{large.name}", f"where/body='x'/{name}").stderr
        assert suggestion(said.decode()) == "where/body=x"


@pytest.mark.parametrize("reader", ["cat", "stat", "sort"])
def test_a_long_scan_on_a_mount_gets_its_hint(mount, server, large, reader):
    root = mount(f"{server.url}/{large.name}")
    for value in ["'x'", "a, b", "'y'"]:
        subprocess.run([reader, root / f"where/body={value}/data.csv"], check=True, timeout=120,
                       stdout=subprocess.DEVNULL)
    assert list(map(suggestion, log_of(root).splitlines())) == ["where/body=x", "where/body=y"]


@pytest.mark.parametrize("test, meant, rows", [
    ("path=01/31/2024", "path=01%2F31%2F2024", [0]),
    ("path=https://a/b", "path=https:%2F%2Fa%2Fb", [1]),
    ("path:in:a,/usr/bin", "path:in:a,%2Fusr%2Fbin", [2, 3]),
    ("status=FAIL/id=3", "status=FAIL/where/id=3", [3]),
])
def test_a_slash_in_a_value_is_explained(run, source, tmp_path, test, meant, rows):
    for arguments in [("cat", source, f"where/{test}/count.txt"),
                      ("export", source, f"where/{test}", tmp_path / "out.parquet")]:
        assert suggestion(run(*arguments, status=1).stderr.decode()) == f"where/{meant}"
    assert ask(run, source, f"where/{meant}") == (rows, "")


def test_a_value_may_hold_the_name_of_a_file_of_ours(run, source):
    said = run("cat", source, "where/path=b/data.parquet/count.txt", status=1).stderr.decode()
    assert suggestion(said) == "where/path=b%2Fdata.parquet"


@pytest.mark.parametrize("test, meant", [
    ("date=2024/01/31", "date=2024-01-31"), ("date:ge:2024/01/31", "date:ge:2024-01-31"),
    ("ts_ms=2024/01/31", "ts_ms:eq:2024-01-31"), ("date=01/31/2024", None)])
def test_a_date_with_slashes_is_not_taken_for_its_year(run, data, test, meant):
    said = run("cat", data / "types.parquet", f"where/{test}/count.txt", status=1).stderr.decode()
    assert "%2F" in said and "period" not in said
    assert suggestion(said) == (meant and f"where/{meant}")


@pytest.mark.parametrize("path", ["where/status=OK/data.cvs", "where/status=OK/data.csv.gz",
                                  "where/id=1/other", "where/stauts=OK/31/count.txt",
                                  "where/status=OK/colums/id/values.txt"])
def test_another_mistake_is_not_blamed_on_a_slash(run, source, path):
    assert b"%2F" not in run("cat", source, path, status=1).stderr


def test_a_mount_logs_a_slash_in_a_value(mount, data):
    root = mount(data / "types.parquet")
    for name in [".git", "HEAD", "_delta_log", "data.csv.gz"]:
        assert not (root / "where/string=a" / name).exists()
    assert log_of(root) == ""
    for test in ["date=2024/01/31", "string=a/b"] * 2:
        assert not (root / f"where/{test}/count.txt").exists()
    lines = log_of(root).splitlines()
    assert len(lines) == 2 and all("%2F" in line and ":eq:" not in line for line in lines)
    assert "%2F" in (root / "where/date=2024/error.txt").read_text()


PAGE = "<!DOCTYPE html>\n<html><body>Sign in</body></html>\n"


@pytest.mark.parametrize("content, words", [
    *((text.encode(), "HTML") for text in [
        PAGE, f"\n\n\n{PAGE}", f"\N{BYTE ORDER MARK}\r\n\t<!-- x -->{PAGE}", " \n" * 1000 + PAGE]),
    (f"\n{PAGE}".encode("utf-16"), "HTML"),
    (f"id,page\n1,{PAGE}".encode(), "CSV or JSON"),
    ("id,name\n".encode("utf-16"), "UTF-16"),
], ids=range(7))
def test_a_web_page_is_called_one(run, tmp_path, content, words):
    (tmp_path / "in.parquet").write_bytes(content)
    assert words in run("cat", tmp_path / "in.parquet", "count.txt", status=1).stderr.decode()
