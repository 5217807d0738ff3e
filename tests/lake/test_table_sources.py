"""Finding a table in each kind of store, and where the paths in its log may lead."""
import json
import os
import re
import shutil

import pytest

from support.browsing import listing, refusal
from support.mock_http import Mock, Reply, index_reply
from support.needs import need_module
from support.servers import Nginx
from support.small_tables import DEAD, add, batch, commit, delta_table, ids_in, write_ids

need_module("pyarrow")
need_module("fastavro")
iceberg = need_module("iceberg_tables")

SPARK_NAME = "part-0-0c6d1f0e-7a52-4d0b-9d3e-5b1f6f1c2a90.parquet"
ID = [iceberg.field(1, "id", "long")]


def iceberg_table(folder, **settings):
    """Its snapshots have the ids 1 and 2, and then 3."""
    table = iceberg.Table(folder, ID, **{"location": "s3://gone/t", **settings})
    dead = table.data_file([{"id": 1}, {"id": 2}])
    table.commit(dead)
    table.commit(table.data_file([{"id": 3}]), remove=[dead], operation="overwrite")
    return table


def fill(folder):
    delta_table(folder / "delta")
    iceberg_table(folder / "iceberg")
    for number, name in enumerate(["dead.parquet", "live.parquet"]):
        write_ids(folder / "spark" / name, [number + 2])
    batch(folder / "spark", 0)
    batch(folder / "spark", 1, ["live.parquet"])
    return folder


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("lake"))


@pytest.fixture(scope="module")
def nginx(lake, tmp_path_factory):
    with Nginx(lake, tmp_path_factory.mktemp("nginx")) as server:
        yield server


def test_tables_in_each_store(mount, publish, tmp_path):
    fill(tmp_path)
    root = mount(publish())
    assert ids_in((root / "delta/data.csv").read_bytes()) == [3]
    assert os.listdir(root / "iceberg/data") == os.listdir(root / "delta/k=a") == ["error.txt"]
    for name in "delta", "iceberg", "spark":
        assert {"data.csv", "history.txt"} <= set(os.listdir(root / name))
        assert ids_in((root / name / "_all/data.csv").read_bytes()) == [3]
    assert "tables with logs" in (root / "README.txt").read_text()


@pytest.mark.parametrize("name", ["delta", "iceberg", "spark"])
@pytest.mark.parametrize("index, slash", [("html", ""), ("unlisted", ""), ("unlisted", "/")])
def test_nginx_with_and_without_an_index(run, nginx, name, index, slash):
    url = f"{nginx.url}/{index}/{name}{slash}"
    assert {"data.csv", "versions"} <= listing(run, url)
    assert ids_in(run("cat", f"{url.rstrip('/')}/versions/newest/data.csv").stdout) == [3]


@pytest.mark.parametrize("answer", [Reply(404), Reply(403), Reply(200, {}, b"")],
                         ids=["absent", "denied", "blank"])
@pytest.mark.parametrize("name", ["delta", "iceberg", "spark"])
def test_a_server_that_has_only_files(run, lake, name, answer):
    def only_files(_, request):
        path = lake / request.path[1:]
        if not path.is_file():
            return answer if path.is_dir() or answer.status == 403 else Reply(404)

    with Mock(lake) as server:
        server.intercept = only_files
        assert ids_in(run("cat", f"{server.url}/{name}/").stdout) == [3]


def hide_logs(mock, request):
    folder = mock.locate(request.path)
    if request.path.endswith("/") and folder.is_dir():
        page = re.sub(rb'<a href="_[^"]*"', b"<b", index_reply(folder).body)
        return Reply(200, {"Content-Type": "text/html"}, page)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("table", ["delta", "spark"])
def test_a_hidden_log_that_is_throttled_is_not_taken_for_none(run, lake, table, status):
    with Mock(lake) as server:
        server.intercept = lambda mock, request: (
            Reply(status, {"Retry-After": "3600"}) if re.match(rf"/{table}/_\w+/.", request.path)
            else hide_logs(mock, request))
        assert str(status) in refusal(run, f"{server.url}/{table}/", "_all/data.csv")


@pytest.mark.parametrize("status", [400, 401, 403, 501, 507])
@pytest.mark.parametrize("table", ["delta", "spark"])
def test_a_hidden_log_that_fails_is_not_taken_for_none(run, lake, table, status):
    with Mock(lake) as server:
        server.intercept = lambda mock, request: (
            Reply(status) if re.match(rf"/{table}/_{table}", request.path)
            else hide_logs(mock, request))
        assert str(status) in refusal(run, f"{server.url}/{table}/", "_all/data.csv")


@pytest.mark.parametrize("denied", [r"\.json$", r"/_[^/]*$", r"\.json$|/_[^/]*$", r"/[^./]+$"])
def test_files_that_are_denied_by_name_make_no_table(run, cat, tmp_path, denied):
    write_ids(tmp_path / SPARK_NAME, [1])
    with Mock(tmp_path) as server:
        server.intercept = lambda _, request: re.search(denied, request.path) and Reply(403)
        assert SPARK_NAME in listing(run, server.url)
        assert ids_in(cat(server.url, "_all/data.csv")) == [1]


def test_a_hidden_log_whose_files_are_denied_by_name_is_found_by_its_index(run, lake):
    with Mock(lake) as server:
        server.intercept = lambda mock, request: (
            Reply(403) if request.path.endswith(".json") else hide_logs(mock, request))
        assert "403" in refusal(run, f"{server.url}/delta/", "_all/data.csv")


def test_a_page_of_links_for_any_path_is_no_stream(run, tmp_path):
    write_ids(tmp_path / SPARK_NAME, [1])
    page = Reply(200, {"Content-Type": "text/html"}, b'<html><a href="2024/">2024</a></html>')
    with Mock(tmp_path) as server:
        server.intercept = lambda mock, request: not mock.locate(request.path).exists() and page
        assert SPARK_NAME in listing(run, server.url)


def test_a_listed_log_that_is_denied_hides_its_files(run, lake):
    with Mock(lake) as server:
        server.intercept = lambda _, request: "/_" in request.path and Reply(403)
        assert "k=a" not in listing(run, f"{server.url}/delta/")
        assert "403" in refusal(run, f"{server.url}/delta/", "data.csv")


def test_a_hidden_stream_that_has_lost_its_first_batch(cat, tmp_path):
    fill(tmp_path)
    (tmp_path / "spark/_spark_metadata/0").unlink()
    (tmp_path / "spark/_spark_metadata/1").rename(tmp_path / "spark/_spark_metadata/1.compact")
    with Mock(tmp_path) as server:
        server.intercept = hide_logs
        assert ids_in(cat(server.url, "spark/_all/data.csv")) == [3]


def test_a_mounted_table_stays_one_until_its_log_is_gone(mount, tmp_path):
    iceberg_table(tmp_path / "t")
    page = Reply(200, {"Content-Type": "text/html"}, b"<html>Back soon</html>")
    with Mock(tmp_path) as server:
        count = mount(server.url, "ttl=0") / "t/_all/count.txt"
        assert count.read_text() == "1\n"
        server.intercept = lambda _, request: "/metadata/" in request.path and page
        with pytest.raises(OSError):
            count.read_text()
        server.intercept = lambda _, request: None
        shutil.rmtree(tmp_path / "t/metadata")
        assert count.read_text() == "3\n"


def test_a_mounted_table_with_no_usual_file_stays_one_while_denied(mount, tmp_path):
    iceberg_table(tmp_path / "t", naming="{:05}-a.metadata.json", hint=False)
    with Mock(tmp_path) as server:
        table = mount(server.url, "ttl=0") / "t"
        assert "versions" in os.listdir(table)
        server.intercept = lambda _, request: request.path == "/t/metadata/" and Reply(403)
        assert "error.txt" in os.listdir(table)
        assert not [name for name in os.listdir(table / "data") if name.endswith(".parquet")]


def test_a_log_with_a_page_for_every_commit_is_refused_at_once(run, lake):
    page = Reply(200, {"Content-Type": "text/html"}, b"<html>Welcome</html>")
    with Mock(lake) as server:
        server.intercept = lambda mock, request: not mock.locate(request.path).exists() and page
        assert "cannot exist" in refusal(run, f"{server.url}/delta/", "count.txt")
        assert len(server.log) < 100


def test_a_server_that_hides_the_log(run, cat, lake):
    with Mock(lake) as server:
        server.intercept = hide_logs
        for path in "delta/data.csv", "delta/_all/data.csv", "spark/_all/data.csv":
            assert ids_in(cat(server.url, path)) == [3]
        assert listing(run, server.url, "delta/k=a") == {"error.txt"}
        assert "Delta Lake" in refusal(run, f"{server.url}/d*/*/*.parquet", "data.csv")


def test_a_page_for_every_path_is_no_log(cat, tmp_path):
    write_ids(tmp_path / "a.parquet", [1])
    page = Reply(200, {"Content-Type": "text/html"}, b"<html>Welcome</html>")
    with Mock(tmp_path) as server:
        server.intercept = lambda _, request: page if request.path.startswith("/_") else None
        assert ids_in(cat(server.url, "_all/data.csv")) == [1]


def test_a_long_listing_asks_for_no_data_file(run, lake):
    with Mock(lake) as server:
        run("ls", "-l", server.url)
        assert {request.path for request in server.log} == {"/"}
        run("ls", "-l", server.url, "delta")
        run("cat", f"{server.url}/delta/", "README.txt", "count.txt", "files.txt")
        assert not [request.path for request in server.log if "k=a" in request.path]


@pytest.mark.parametrize("naming", ["{:05}-x y.metadata.json", "{:05}-x.metadata.json.gz"])
@pytest.mark.bulk
def test_a_metadata_file_as_source(run, cat, publish, tmp_path, naming):
    table = iceberg_table(tmp_path / "t", naming=naming, hint=False)
    folder = f"{publish()}/t"
    assert listing(run, folder, "_all") == {"error.txt", "history.txt", "history.jsonl", "versions"}
    assert "versions/newest/" in refusal(run, folder, "data.csv")
    older = f"{folder}/metadata/{naming.format(table.number - 1)}"
    assert ids_in(run("cat", f"{older}/data.csv").stdout) == [1, 2]
    assert json.loads(cat(older, "history.jsonl"))["version"] == iceberg.FIRST_SNAPSHOT
    assert naming.format(9) in refusal(run, f"{folder}/metadata/{naming.format(9)}", "data.csv")


def test_a_metadata_file_in_the_working_directory(run, lake):
    name = max((lake / "iceberg/metadata").glob("v*.json")).name
    assert ids_in(run("cat", name, cwd=lake / "iceberg/metadata").stdout) == [3]


@pytest.mark.parametrize("location, spellings", [
    ("s3a://b/t/", ["s3://b/t", "s3n://b//t/", "S3://b/t/x/.."]),
    ("hdfs://host:8020/t", ["/t", "hdfs:///t", "hdfs:/t"]),
    ("/gone/t", ["file:/gone/t", "file:///gone/t", "file://localhost/gone/t", "hdfs://h/gone/t"]),
    ("./old/t", ["old/t", "./old/./t", "file://old/t", "."]),
    ("s3://b/t", ["{folder}", "file://{folder}/../t", "../t"])])
def test_the_spellings_of_one_place(cat, tmp_path, location, spellings):
    table = iceberg.Table(tmp_path / "t", ID, location=location)
    files = [table.data_file([{"id": n}], name=f"{n}%20.parquet") for n in range(len(spellings))]
    for number, (file, spelling) in enumerate(zip(files, spellings)):
        file["file_path"] = f"{spelling.format(folder=table.folder)}/{number}%20.parquet"
    table.commit(*files)
    (tmp_path / "link").symlink_to("t")
    assert cat(tmp_path / "link", "columns/_file/values.txt").decode().split() == [
        f"{number}%20.parquet" for number in range(len(spellings))]


@pytest.mark.parametrize("path", [
    "../t2/a.parquet", "k=a/../../t2/a.parquet", "{top}/t2/a.parquet",
    "file://{top}/t/../t2/a.parquet"])
def test_a_path_outside_is_followed_only_when_asked(run, cat, tmp_path, path):
    write_ids(tmp_path / "t2/a.parquet", [5])
    commit(tmp_path / "t", add(path.format(top=tmp_path), 1))
    for source, below in (tmp_path / "t", "."), (tmp_path, "t"):
        words = refusal(run, source, f"{below}/data.csv")
        assert f"{tmp_path}/t2/a.parquet" in words and "-o external_paths" in words
    assert ids_in(cat(tmp_path / "t", "data.csv", "external_paths")) == [5]


def test_an_external_file_is_read_and_never_overwritten(run, mount, tmp_path):
    write_ids(tmp_path / "a.parquet", [5])
    commit(tmp_path / "t", add(tmp_path / "a.parquet", 1))
    done = run("export", "-o", "external_paths", "--force", tmp_path / "t", tmp_path / "a.parquet",
               status=1)
    assert b"never overwritten" in done.stderr
    assert ids_in((mount(tmp_path / "t", "external_paths") / "data.csv").read_bytes()) == [5]


def test_headers_go_only_to_the_host_of_the_source(run, cat, tmp_path):
    (tmp_path / "headers").write_text("X-Key: secret\n")
    write_ids(tmp_path / "a b.parquet", [1])
    with Mock(tmp_path) as home, Mock(tmp_path) as other:
        commit(tmp_path / "t", *(add(f"{server.url}/a b.parquet", 1) for server in (home, other)))
        options = [f"header_file={tmp_path}/headers"]
        assert "external_paths" in refusal(run, f"{home.url}/t/", "data.csv", *options)
        assert not other.log
        assert ids_in(cat(f"{home.url}/t/", "data.csv", "external_paths", *options)) == [1, 1]
        assert all("x-key" in request.headers for request in home.log)
        assert other.log and not any("x-key" in request.headers for request in other.log)


def test_a_path_in_a_bucket(cat, minio, tmp_path):
    delta_table(tmp_path / "original")
    minio.put_folder("far/original", tmp_path / "original")
    shutil.rmtree(tmp_path / "original")
    commit(tmp_path / "clone", add(f"s3a://far/original/{DEAD}", 2))
    assert ids_in(cat(tmp_path / "clone", "data.csv", "external_paths")) == [1, 2]


def test_a_service_that_we_lack_is_named(run, tmp_path):
    commit(tmp_path, add("hdfs://gone/a.parquet", 1))
    assert "hdfs://gone/a.parquet" in refusal(run, tmp_path, "data.csv", "external_paths")


@pytest.mark.parametrize("status, body", [(200, b'{"error":"not found"}'), (200, b"Not found"),
                                          (400, b"")])
def test_odd_answers_for_missing_names_make_no_table(tmp_path, run, status, body):
    write_ids(tmp_path / SPARK_NAME, [1])
    with Mock(tmp_path) as server:
        server.intercept = lambda mock, request: (
            None if mock.locate(request.path).exists() else Reply(status, body=body))
        assert SPARK_NAME in run("ls", server.url).stdout.decode()
        assert ids_in(run("cat", server.url, "_all/data.csv").stdout) == [1]


def test_a_metadata_file_elsewhere_does_not_open_the_folders_above_it(tmp_path, run):
    table = iceberg_table(tmp_path)
    (tmp_path / "downloads").mkdir()
    moved = shutil.copy(table.save(), tmp_path / "downloads")
    assert b"not in a folder named metadata" in run("cat", moved, "data.csv", status=1).stderr
    assert ids_in(run("cat", "-o", "external_paths", moved, "data.csv").stdout) == [3]
