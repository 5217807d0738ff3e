"""REST catalogs as SOURCE, against mocks: names, versions, tokens and vended keys."""
import concurrent.futures
import copy
import itertools
import os
import subprocess
import time
import types
from pathlib import Path

import pytest

from support.mock_catalog import MockCatalog, answer, catalog_error
from support.mounts import wait_until
from support.needs import need_module
from support.servers import Mock, MockHub, MockS3, Reply

pq = need_module("pyarrow.parquet")
need_module("fastavro")
iceberg = need_module("iceberg_tables")

ID = [iceberg.field(1, "id", "long")]
COMMIT = "c" * 40
USER_KEY = "AKIAOFTHEUSER"


@pytest.fixture
def lake(tmp_path, monkeypatch):
    """A catalog whose db/t has the ids 1 and 2, in a bucket that the user's keys lead to."""
    numbers = itertools.count()
    with MockCatalog() as catalog, MockS3(tmp_path) as s3:
        def make(names, *ids, folder=None, location=None):
            folder = folder or f"bucket/{next(numbers)}"
            table = iceberg.Table(tmp_path / folder, ID, location=location or f"s3://{folder}",
                                  naming="{:05}-uuid.metadata.json", hint=False)
            table.commit(table.data_file([{"id": id} for id in ids]))
            catalog.tables[names] = copy.deepcopy(table.metadata)
            return table

        for name, value in [("ENDPOINT_URL", s3.url), ("ACCESS_KEY_ID", USER_KEY),
                            ("SECRET_ACCESS_KEY", "usersecret")]:
            monkeypatch.setenv(f"AWS_{name}", value)
        yield types.SimpleNamespace(catalog=catalog, s3=s3, make=make, source=catalog.source,
                                    table=make(("db", "t"), 1, 2), folder=tmp_path)


def ids(text):
    return [int(line) for line in text.split()[1:]]


def signers(server):
    """The ids of the keys that signed its requests; "" for none."""
    return {request.headers.get("authorization", "").partition("Credential=")[2].partition("/")[0]
            for request in server.log}


def keys(name, **more):
    return {"s3.access-key-id": name, "s3.secret-access-key": f"secret-of-{name}",
            "s3.session-token": f"session-of-{name}", **more}


def failure(run, *args, **more):
    return run(*args, status=1, **more).stderr.decode()


def test_the_version_is_the_catalogs_and_a_commit_shows(lake, mount):
    table = mount(lake.source, "ttl=0") / "db/t"
    lake.table.commit(lake.table.data_file([{"id": 3}]))  # stored, but not yet committed
    assert ids((table / "data.csv").read_text()) == [1, 2]
    assert ids((table / "versions/newest/data.csv").read_text()) == [1, 2]
    with open(table / "data.csv") as held:
        lake.catalog.tables["db", "t"] = lake.table.metadata
        assert ids((table / "data.csv").read_text()) == [1, 2, 3]
        assert ids(held.read()) == [1, 2]
    assert ids((table / "versions/-1/data.csv").read_text()) == [1, 2]
    assert len((table / "history.jsonl").read_text().splitlines()) == 2
    assert not [request for request in lake.s3.log if request.path.endswith(".json")]

    lake.make(("db", "t"), 9)  # dropped, and made again elsewhere with the same names of files
    assert ids((table / "_all/data.csv").read_text()) == [9]
    lake.make(("db", "other"), 5)
    del lake.catalog.tables["db", "t"]
    assert not (table / "data.csv").exists() and not table.exists()


def test_commands_and_one_word(lake, run, cat, export):
    assert run("ls", f"{lake.source}/db").stdout.split()[-1] == b"t"
    assert ids(run("cat", f"{lake.source}/db/t/where/id:gt:1/data.csv").stdout) == [2]
    assert ids(cat(f" {lake.source}/db/t/ ", "data.csv")) == [1, 2]
    assert b"data/00001.parquet" in cat(lake.source, "db/t/files.txt")
    assert cat(lake.source, "db/t/data/00001.parquet/count.txt") == b"2\n"
    assert pq.read_table(export(lake.source, "db/t"))["id"].to_pylist() == [1, 2]
    assert "no namespace or table db/typo" in failure(run, "cat", f"{lake.source}/db/typo/data.csv")
    assert "no catalog was found" in failure(run, "ls", f"iceberg+{lake.catalog.url}/wrong")
    assert signers(lake.s3) == {USER_KEY}


def test_verify_checks_each_table_of_a_namespace(lake, run):
    other = lake.make(("db", "inner", "u"), 3)
    lake.table.data_file([{"id": 8}])  # never committed
    assert b"OK (2 files, 3 rows" in run("verify", f"{lake.source}/db").stdout
    (other.folder / "data/00001.parquet").unlink()
    assert b"00001.parquet is missing" in run("verify", lake.source, status=1).stdout


def test_files_are_never_joined(lake, run):
    for path in "_all", "db/_all", "db/t/data/_all", "db/t/metadata/_all":
        assert "never joined" in failure(run, "cat", lake.source, f"{path}/data.csv")
    assert "never joined" in failure(run, "export", f"{lake.source}/db", lake.folder / "a.parquet")
    assert "lies within a table" in failure(run, "cat", lake.source, "db/t/data/count.txt")
    assert "a glob cannot" in failure(run, "cat", f"{lake.source}/db/*", "data.csv")
    failure(run, "cat", f"{lake.source}/db/t/data/*.parquet", "data.csv")
    for command in "ls", "verify":
        assert "does not apply" in failure(run, command, "-otable_format=none", lake.source)


@pytest.mark.parametrize("ttl", [0, 60])
def test_paged_listings_load_no_table(lake, mount, ttl):
    catalog = lake.catalog
    for number in range(20):
        catalog.tables["db", f"t{number}"] = catalog.tables["db", f"n{number}", "t"] = {}
    catalog.page_size, catalog.prefix, catalog.separator = 7, "a%7Cb/c", "::"
    catalog.defaults = {"prefix": "loses"}
    catalog.overrides = {"prefix": "a%7Cb/c", "namespace-separator": "%3A%3A"}
    root = mount(lake.source, "warehouse=s3://a b&c", "catalog_prefix=loses too", f"ttl={ttl}")
    assert catalog.log[0].query == {"warehouse": "s3://a b&c"}
    began = time.monotonic()
    listed = subprocess.run(["ls", "-l", root, root / "db"], capture_output=True, check=True)
    assert listed.stdout.count(b"\nd") == 1 + 41
    assert os.listdir(root / "db/n7") == ["t"]
    assert "Iceberg catalog" in (root / "README.txt").read_text()
    assert not lake.s3.log
    # With no ttl a listing is believed for five seconds, which a stalled machine can outlast.
    assert not catalog.loads or (ttl == 0 and time.monotonic() - began >= 5)


def test_awkward_names(lake, mount, run):
    paths = {("a/b", "c/d"): "a%2Fb/c%2Fd", ("a.b", "x.parquet"): "a.b/x.parquet",
             ("a", "b", "é +?#"): "a/b%namespace/é +?#", ("a", "b"): "a/b",
             ("a", "%2F"): "a/%252F", ("a", "b%namespace"): "a/b%25namespace",
             ("a", "_all"): "a/_all_", ("versions", "columns"): "versions/columns"}
    for number, names in enumerate(paths):
        lake.make(names, number)
    lake.catalog.tables["a", ".."] = lake.catalog.tables["a\x1fb", "t"] = {}
    root = mount(lake.source)
    for is_listed in False, True:
        for number, path in enumerate(paths.values()):
            assert ids((root / path / "data.csv").read_text()) == [number]
            parent, name = os.path.split(root / path)
            assert not is_listed or name in os.listdir(parent)
    assert "a\x1fb" not in os.listdir(root) and not (root / "a\x1fb").exists()
    assert (root / ".parquetfs/errors.log").read_text().count("no URL can ask for") == 2


def test_a_table_is_read_though_all_around_it_is_closed(lake, cat):
    lake.catalog.intercept = lambda mock, request: (
        None if request.path.endswith(("/config", "/tables/t"))
        else catalog_error(403, "ForbiddenException"))
    assert cat(lake.source, "db/t/count.txt") == b"2\n"


@pytest.mark.parametrize("status", [400, 403])
def test_tables_are_listed_where_nesting_is_declined(lake, run, status):
    lake.catalog.intercept = lambda mock, request: (
        catalog_error(status, "Declined") if "parent" in request.query else None)
    done = run("ls", lake.source, "db")
    assert done.stdout == b"t\n" and b"its namespaces are not listed" in done.stderr
    assert "no namespace or table" in failure(run, "ls", lake.source, "db/typo")


@pytest.mark.parametrize("route, reply, words", [
    ("/config", answer(200, {"overrides": {"rest.sigv4-enabled": "true"}}), "SigV4"),
    ("/config", catalog_error(404, "NoSuchWarehouseException"), "check -o warehouse"),
    ("/config", Reply(200, body=b"<html>"), "no catalog was found"),
    ("/tables/t", answer(200, {"config": {"scan-planning-mode": "server"}}), "mode=server"),
    ("/tables/t", answer(200, {"metadata": []}), "not a table's metadata"),
    ("/tables/t", catalog_error(403, "ForbiddenException"), "set ICEBERG_TOKEN"),
    ("/tables/t", answer(200, {"metadata": {"location": "hdfs://x/t"}}), "has it at hdfs://x/t")])
def test_refusals_name_their_cause(lake, run, route, reply, words):
    lake.catalog.intercept = lambda mock, request: reply if request.path.endswith(route) else None
    assert words in failure(run, "cat", lake.source, "db/t/data.csv")
    assert not lake.s3.log


def test_a_listing_that_never_ends_fails(lake, run):
    page = answer(200, {"namespaces": [["db"]], "next-page-token": "again"})
    lake.catalog.intercept = lambda mock, request: page if "pageToken" in request.query else None
    assert "does not end" in failure(run, "ls", lake.source)


def test_client_credentials_are_renewed(lake, mount, run, monkeypatch):
    catalog = lake.catalog
    catalog.tokens = set()
    assert "set ICEBERG_TOKEN" in failure(run, "ls", lake.source)
    said = failure(run, "ls", lake.source, env={"ICEBERG_CREDENTIAL": "me:wrong"})
    assert "invalid_client" in said and "wrong" not in said
    monkeypatch.setenv("ICEBERG_CREDENTIAL", ":".join(catalog.client) + "\n")
    monkeypatch.setenv("ICEBERG_SCOPE", "PRINCIPAL_ROLE:ALL")
    catalog.reset()
    root = mount(f"{lake.source}/db")
    catalog.tokens.clear()
    assert ids((root / "t/data.csv").read_text()) == [1, 2]
    assert len(catalog.issued) == 2
    assert {request.form["scope"] for request in catalog.log if request.body} == {
        "PRINCIPAL_ROLE:ALL"}


@pytest.mark.parametrize("way", ["token", "client", "header_file"])
def test_the_catalogs_secrets_go_nowhere_else(lake, run, tmp_path, way):
    catalog = lake.catalog
    catalog.tokens = {"given-token"}
    (tmp_path / "headers").write_text("Authorization: Bearer given-token\r\nX-Mine: given-token\n")
    with MockCatalog() as issuer, MockCatalog() as stranger:
        issuer.tokens, stranger.tables = catalog.tokens, catalog.tables
        catalog.overrides = {"uri": stranger.url + "/moved", "oauth2-server-uri": stranger.url}
        catalog.intercept = lambda mock, request: (
            Reply(307, {"Location": stranger.url + request.target})
            if "/tables/" in request.path else None)
        environment = {"token": {"ICEBERG_TOKEN": " given-token\n"}, "client": {
            "ICEBERG_CREDENTIAL": ":".join(issuer.client),
            "ICEBERG_TOKEN_URL": f"{issuer.url}{issuer.BASE}/v1/oauth/tokens"}}.get(way, {})
        options = [] if environment else [f"-oheader_file={tmp_path}/headers"]
        done = run("cat", *options, lake.source, "db/t/data.csv", env=environment)
        assert ids(done.stdout) == [1, 2]
        assert stranger.log and stranger.log == stranger.loads
        assert not any(request.body for request in catalog.log)
        assert "-token" not in repr(stranger.log + lake.s3.log).replace("x-amz-security-token", "")


def test_vended_keys_by_longest_prefix(lake, cat):
    lake.catalog.vend = lambda names: {"config": keys("CONFIG"), "storage-credentials": [
        {"prefix": "s3a://bucket/0/data/", "config": keys("DATA")},
        {"prefix": "s3://bucket/0/d", "config": keys("SHORTER")},
        {"prefix": "s3://bucket/0/data/other", "config": keys("OTHER")}]}
    assert ids(cat(lake.source, "db/t/data.csv")) == [1, 2]
    assert {(request.path.split("/")[3], request.headers["x-amz-security-token"])
            for request in lake.s3.log} == {("data", "session-of-DATA"),
                                            ("metadata", "session-of-CONFIG")}


def test_the_header_file_can_decline_vended_keys(lake, cat):
    lake.catalog.vend = lambda names: {"config": keys("VENDED")}
    (lake.folder / "headers").write_text("X-Iceberg-Access-Delegation: none\n")
    assert cat(lake.source, "db/t/count.txt", f"header_file={lake.folder}/headers") == b"2\n"
    assert signers(lake.s3) == {USER_KEY}


def test_minio_accepts_vended_keys(lake, cat, minio):
    minio.put_folder("bucket", lake.folder / "bucket")
    session = minio.session()
    lake.catalog.vend = lambda names: {"config": {
        "s3.endpoint": minio.url, "s3.access-key-id": session["AccessKeyId"],
        "s3.secret-access-key": session["SecretAccessKey"],
        "s3.session-token": session["SessionToken"]}}
    assert ids(cat(lake.source, "db/t/data.csv")) == [1, 2]
    assert not lake.s3.log


@pytest.mark.parametrize("is_announced", [False, True])
def test_vended_keys_are_renewed_and_never_shown(lake, mount, is_announced):
    def vend(names):
        name = f"VENDED{len(lake.catalog.loads)}"
        lake.s3.tokens.add(f"session-of-{name}")
        expiry = {"s3.session-token-expires-at-ms": str(int(time.time() * 1000))}
        return {"config": keys(name, **(expiry if is_announced else {}))}

    lake.s3.tokens, lake.catalog.vend = set(), vend
    lake.make(("db", "u"), 3)
    root = mount(lake.source)
    assert (root / "db/t/count.txt").read_text() == "2\n"
    lake.s3.tokens.clear()
    assert ids((root / "db/t/data.csv").read_text()) == [1, 2]
    assert any(request.status == 400 for request in lake.s3.log) != is_announced
    assert USER_KEY not in signers(lake.s3)

    lake.catalog.vend = lambda names: {"config": keys("VENDED-with-a-long-name")}
    with pytest.raises(PermissionError):
        (root / "db/u/data.csv").read_text()
    assert "that the catalog vends" in (root / ".parquetfs/errors.log").read_text()
    cache = Path(os.environ["XDG_CACHE_HOME"])
    files = [path for path in cache.rglob("*") if path.is_file()]
    assert files
    for path in [*files, *(root / ".parquetfs").iterdir(), root / "db/t/files.txt"]:
        assert b"VENDED" not in path.read_bytes()


def test_the_catalogs_endpoint_never_gets_the_users_keys(lake, cat):
    with MockS3(lake.folder) as theirs:
        lake.catalog.defaults = {"s3.endpoint": theirs.url}
        assert ids(cat(lake.source, "db/t/data.csv")) == [1, 2]
        assert signers(theirs) == {""} and not lake.s3.log
        theirs.reset()
        assert ids(cat(lake.source, "db/t/data.csv", f"endpoint={lake.s3.url}")) == [1, 2]
        assert signers(lake.s3) == {USER_KEY} and not theirs.log


def test_places_that_need_external_paths(lake, run, cat):
    with Mock(lake.folder) as web:
        lake.make(("db", "local"), 1, folder="a", location=f"file://{lake.folder}/a")
        lake.make(("db", "web"), 2, folder="b", location=f"{web.url}/b")
        table = lake.make(("db", "split"), 3)
        table.commit(table.data_file([{"id": 4}], name="../../other/x.parquet"))
        lake.catalog.tables["db", "split"] = table.metadata
        table.manifests[0] = table.write_manifest([(iceberg.ADDED, {
            **table.manifests[0]["live"][0], "file_path": "s3://other/x.parquet"})], 1, 2)
        table.write_list()
        lake.catalog.vend = lambda names: {"config": keys("VENDED")}
        for name, expected in ("local", [1]), ("web", [2]), ("split", [3, 4]):
            path = f"db/{name}/data.csv"
            assert "-o external_paths" in failure(run, "cat", lake.source, path)
            assert name != "web" or not web.log
            assert ids(cat(lake.source, path, "external_paths")) == expected
        assert signers(lake.s3) == {"VENDED"}


def test_a_hundred_tables_with_keys_of_their_own(lake, mount):
    for number in range(100):
        lake.catalog.tables["db", f"t{number}"] = lake.catalog.tables["db", "t"]
    lake.catalog.vend = lambda names: {"config": keys(names[-1])}
    root = mount(lake.source, "nocache")
    with open(root / "db/t/data.csv") as held:
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            texts = pool.map(lambda n: (root / f"db/t{n}/data.csv").read_text(), range(100))
            assert list(map(ids, texts)) == [[1, 2]] * 100
        assert ids(held.read()) == [1, 2]
    assert ids((root / "db/t0/data.csv").read_text()) == [1, 2]
    assert len(signers(lake.s3)) == 101
    assert len(lake.s3.sockets) < 50


def test_an_endpoint_is_for_one_service(lake, cat):
    """The Hub's endpoint must not get the keys of a bucket that a table on it leads to."""
    table = iceberg.Table(lake.folder / COMMIT / "t", ID)
    table.commit({**table.data_file([{"id": 1}, {"id": 2}]),
                  "file_path": "s3://bucket/0/data/00001.parquet"})
    with MockHub(lake.folder, {"main": COMMIT}) as hub:
        source = "hf://datasets/owner/name/t"
        assert ids(cat(source, "data.csv", "external_paths", f"endpoint={hub.url}")) == [1, 2]
        assert signers(hub) == {""} and signers(lake.s3) == {USER_KEY}
    with MockS3(lake.folder) as chosen:
        assert ids(cat(table.folder, "data.csv", "external_paths", f"endpoint={chosen.url}"))
        assert signers(chosen) == {USER_KEY}


@pytest.mark.parametrize("through", ["catalog", "external path"])
def test_a_daemon_finds_relative_settings_for_a_bucket(lake, daemon, monkeypatch, through):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_CONFIG_FILE", "config")
    (lake.folder / "config").write_text("[default]\ncredential_process = cat keys\n")
    (lake.folder / "keys").write_text('{"Version": 1, "AccessKeyId": "A", "SecretAccessKey": "s"}')
    local = iceberg.Table(lake.folder / "local", ID)
    local.commit(lake.table.data_file([{"id": 1}, {"id": 2}]))
    table = (daemon(lake.source) / "db/t" if through == "catalog"
             else daemon(local.folder, "external_paths"))
    assert ids((table / "data.csv").read_text()) == [1, 2]
    assert signers(lake.s3) == {"A"}


def test_a_file_by_its_path_follows_the_table(lake, mount):
    file = mount(lake.source, "ttl=0") / "db/t/data/00001.parquet/data.csv"
    assert ids(file.read_text()) == [1, 2]
    lake.make(("db", "t"), 9)
    wait_until(lambda: ids(file.read_text()) == [9])


@pytest.mark.parametrize("reply", [Reply(200, body=b"<html>"), catalog_error(403, "Closed")])
def test_verify_fails_on_namespaces_that_it_cannot_list(lake, run, reply):
    lake.make(("db", "inner", "u"), 3)
    lake.catalog.intercept = lambda mock, request: "parent" in request.query and reply
    assert b"OK" not in run("verify", lake.source, status=1).stdout


@pytest.mark.parametrize("route", ["/namespaces/db", "/tables/t"])
def test_throttling_is_not_taken_for_absence_or_denial(lake, cat, route):
    busy = [Reply(503), Reply(429)]
    lake.catalog.intercept = lambda mock, request: (
        catalog_error(403, "ForbiddenException") if "pageToken" in request.query
        else request.path.endswith(route) and busy and busy.pop())
    assert cat(lake.source, "db/t/count.txt") == b"2\n"
    assert not busy


def test_a_nested_namespace_in_a_closed_one(lake, cat):
    lake.make(("db", "in", "u"), 3)
    for path, open_routes in [("in%namespace", ()), ("in", ("db\x1fin",))]:
        lake.catalog.intercept = lambda mock, request: (
            not request.path.endswith(("/config", "/tables/u", *open_routes))
            and catalog_error(403, "ForbiddenException"))
        assert ids(cat(lake.source, f"db/{path}/u/data.csv")) == [3]


def test_keys_are_asked_for_after_a_redirect(lake, cat):
    lake.catalog.vend = lambda names: {"config": keys("VENDED")}
    lake.catalog.intercept = lambda mock, request: (
        request.target.endswith("/t") and Reply(307, {"Location": f"{request.target}?moved"}))
    assert ids(cat(lake.source, "db/t/data.csv")) == [1, 2]
    assert signers(lake.s3) == {"VENDED"}


def test_a_query_is_refused_and_not_shown(lake, run):
    said = failure(run, "ls", f"{lake.source}?token=hush")
    assert "no password or query" in said and "hush" not in said


def test_an_open_table_keeps_its_own_keys_when_another_takes_its_name(lake, mount):
    lake.catalog.vend = lambda names: {"config": keys("FIRST")}
    root = mount(lake.source, "ttl=0", "sizes=stream")
    with open(root / "db/t/data.csv") as held:
        lake.catalog.tables["db", "t"]["table-uuid"] = "11111111-2222-3333-4444-555555555555"
        lake.catalog.vend = lambda names: {"config": keys("SECOND", **{"s3.region": "eu-west-1"})}
        assert (root / "db/t/count.txt").read_text() == "2\n"
        lake.s3.reset()
        assert ids(held.read()) == [1, 2]
    assert signers(lake.s3) == {"FIRST"}


def test_source_ends_at_a_table_or_a_data_file(lake, run):
    (lake.table.folder / "count.txt").write_text("stray")
    assert run("cat", f"{lake.source}/db/t/count.txt").stdout == b"2\n"
    assert run("cat", f"{lake.source}/db/t/data/00001.parquet/count.txt").stdout == b"2\n"
    assert "end SOURCE at the table" in failure(run, "verify", f"{lake.source}/db/t/data")
    lake.make(("my db", "t"), 7)
    assert ids(run("cat", f"{lake.source}/my db/t/data.csv").stdout) == [7]


@pytest.mark.parametrize("variable, value", [
    ("ICEBERG_TOKEN", "hush-hush"), ("ICEBERG_CREDENTIAL", "me:hush-hush"), ("UNUSED", "")])
def test_a_short_secret_that_the_server_quotes_is_hidden(lake, run, variable, value):
    (lake.folder / "headers").write_text("" if value else "X-Key: hush-hush\n")
    lake.catalog.intercept = lambda *_: catalog_error(401, "No", "bad key hush-hush, sorry")
    said = failure(run, "ls", f"-oheader_file={lake.folder}/headers", lake.source,
                   env={variable: value})
    assert "bad key" in said and "hush" not in said


def test_verify_fails_if_a_closed_listing_then_breaks(lake, run):
    lake.make(("db", "inner", "u"), 3)
    closed = [catalog_error(403, "Closed")]
    lake.catalog.intercept = lambda mock, request: (
        "parent" in request.query and (closed.pop() if closed else Reply(200, body=b"<html>")))
    assert b"OK" not in run("verify", lake.source, status=1).stdout
