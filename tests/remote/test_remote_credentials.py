"""Where credentials go, and where they never do."""
import base64
import codecs
from pathlib import Path

import pytest

from support.servers import Mock, Reply

SECRET = "s3cr3t-of-the-user"
HEADERS = f"# for the lake\nAuthorization: Bearer {SECRET}\n\nX-Api-Key: {SECRET}\n"


@pytest.fixture
def header_file(tmp_path):
    path = tmp_path / "headers"
    path.write_text(HEADERS)
    return path


def redirect_to(target):
    return lambda mock, request: Reply(302, {"Location": target})


@pytest.mark.parametrize("saved", [
    HEADERS.encode(),
    codecs.BOM_UTF8 + HEADERS.replace("\n", " \r\n").encode(),
    f"  Authorization :\tBearer {SECRET}\nRange: bytes=0-\nX-Api-Key:{SECRET}".encode(),
], ids=["clean", "bom and crlf", "spaces"])
def test_a_header_file_as_people_save_it(server, url, cat, events, header_file, saved):
    header_file.write_bytes(saved)
    assert cat(url, "columns/id/column.csv", f"header_file={header_file}") == events.csv(["id"])
    sent = {(each.headers["authorization"], each.headers["x-api-key"]) for each in server.log}
    assert sent == {(f"Bearer {SECRET}", SECRET)}


def test_a_bad_header_file_is_named_but_not_quoted(server, url, refusal, header_file):
    header_file.write_text(f"A: b\n{SECRET}\n")
    said = refusal(url, f"header_file={header_file}")
    assert "line 2" in said and SECRET not in said
    assert "No such file" in refusal(url, f"header_file={header_file}.absent")
    assert server.requests == 0


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_header_file_in_utf16_is_refused(server, url, refusal, header_file, encoding):
    header_file.write_bytes(f"\ufeff{HEADERS}".encode(encoding))
    said = refusal(url, f"header_file={header_file}")
    assert f"{header_file}: it is UTF-16; save it as UTF-8" in said
    assert server.requests == 0


def test_a_password_in_the_url_is_basic_authorization(server, url, cat):
    cat(url.replace("//", "//me:p%40ss@"), "count.txt")
    pair = base64.b64encode(b"me:p@ss").decode()
    assert server.log[0].headers["authorization"] == f"Basic {pair}"


def test_headers_follow_a_redirect_within_the_origin(server, cat, header_file):
    server.intercept = lambda mock, request: (
        request.path == "/latest" and Reply(302, {"Location": "events.parquet"}))
    cat(f"{server.url}/latest", "columns/id/column.csv", f"header_file={header_file}")
    assert all(request.headers["x-api-key"] == SECRET for request in server.log)
    assert sum(request.path == "/latest" for request in server.log) == 1


@pytest.mark.parametrize("kind", ["header_file", "password", "s3"])
def test_no_credential_crosses_to_another_origin(server, bucket, site, url, cat, events,
                                                 header_file, monkeypatch, kind):
    monkeypatch.setenv("AWS_SESSION_TOKEN", SECRET)
    source = {"header_file": url, "password": url.replace("//", f"//me:{SECRET}@"),
              "s3": "s3://site/events.parquet"}[kind]
    options = [] if kind == "password" else [f"header_file={header_file}"]
    with Mock(site) as other:
        server.intercept = bucket.intercept = redirect_to(f"{other.url}/events.parquet")
        assert cat(source, "columns/id/column.csv", *options) == events.csv(["id"])
    assert "authorization" in (server.log + bucket.log)[0].headers
    assert {name for request in other.log for name in request.headers} == {
        "host", "user-agent", "accept", "accept-encoding", "range"}


def test_an_expired_redirect_is_followed_afresh(server, site, url, cat, events):
    with Mock(site) as other:
        server.intercept = lambda mock, request: Reply(
            302, {"Location": f"{other.url}/events.parquet?turn={mock.requests}"})
        other.intercept = lambda mock, request: (
            mock.requests > 1 and request.query["turn"] == "1" and Reply(403))
        assert cat(url, "columns/id/column.csv") == events.csv(["id"])
    assert 403 in [request.status for request in other.log]


def test_bad_redirects_are_refused(server, url, refusal, events):
    server.intercept = redirect_to(f"file://{events.path}")
    assert "not http or https" in refusal(url)
    server.intercept = redirect_to("/again")
    assert "more than 10 times" in refusal(url)


def test_a_presigned_query_is_sent_byte_for_byte(server, url, cat):
    query = "X-Amz-Signature=a%2fb+c&z=1&a=%7E,;:"
    cat(f"{url}?{query}", "columns/id/column.csv")
    assert {request.target for request in server.log} == {f"/events.parquet?{query}"}


def test_no_secret_is_ever_shown_or_stored(server, url, mount, header_file, cache):
    source = " " + url.replace("//", f"//me:{SECRET}@") + f"?X-Amz-Signature={SECRET}"
    root = mount(source, f"header_file={header_file}")
    (root / "columns/id/column.csv").read_bytes()
    server.intercept = lambda mock, request: Reply(
        403, body=f"<Error><Message>Bad {request.target}</Message></Error>".encode())
    with pytest.raises(OSError):
        (root / "columns/note/column.csv").read_bytes()
    assert b"signature may have expired" in (root / ".parquetfs/errors.log").read_bytes()

    stored = [path for path in cache.rglob("*") if path.is_file()]
    shown = [*(root / ".parquetfs").iterdir(), root / "stats.txt", root / "README.txt",
             root / "metadata.json", root.with_suffix(".log"), Path("/proc/mounts")]
    assert stored
    for path in stored + shown:
        assert SECRET.encode() not in bytes(path) + path.read_bytes(), path


def test_the_proxy_variables_work(server, site, url, run, events):
    with Mock(site) as proxy:
        proxy.intercept = lambda mock, request: mock.respond(
            type(request)(request.target.removeprefix(server.url), request.headers, 0))
        through = {"http_proxy": proxy.url, "no_proxy": ""}
        assert run("cat", url, "data.csv", env=through).stdout == events.csv()
        assert server.requests == 0 and proxy.log[0].target == url
        run("cat", url, "count.txt", env={**through, "no_proxy": "127.0.0.1"})
        assert server.requests == 1
