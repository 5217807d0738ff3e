"""skip_bad_files skips a file that is at fault, and never one that the caller cannot get."""
import errno
import shutil

import pytest

from support import browsing
from support.mock_http import ignore_range
from support.mock_services import s3_error
from support.mounts import wait_until
from support.servers import Reply

SKIP = "skip_bad_files"
COUNT = "_all/count.txt"
HTML = {"Content-Type": "text/html; charset=utf-8"}
LOGIN = b'<html><form><input type="password"></form><a href="forgot">Forgot it?</a></html>'


@pytest.fixture(autouse=True)
def lake(site):
    """Three partitions, each with one file of 400 rows."""
    for name in "abc":
        (site / f"lake/k={name}").mkdir(parents=True)
        shutil.copy(site / "sample.parquet", site / f"lake/k={name}/part.parquet")
    return site / "lake"


def asks_for_file(request):
    return request.path.endswith("k=b/part.parquet")


def asks_for_listing(request):
    return request.query.get("prefix", request.path).endswith("k=b/")


STEPS = pytest.mark.parametrize("step", [asks_for_file, asks_for_listing])


@STEPS
@pytest.mark.parametrize("status, code", [
    (403, "InvalidAccessKeyId"), (403, "RequestTimeTooSkewed"), (403, "SignatureDoesNotMatch"),
    (403, "AllAccessDisabled"), (403, "QuotaExceeded"), (400, "ExpiredToken"),
    (401, "Unauthorized"), (407, "Proxy"), (404, "NoSuchBucket"),
])
def test_a_fault_that_s3_names(bucket, refusal, step, status, code):
    bucket.intercept = lambda mock, request: step(request) and s3_error(status, code)
    said = refusal("s3://site/lake/", SKIP, path=COUNT)
    assert code in said and SKIP not in said


@STEPS
@pytest.mark.parametrize("reply, words", [
    (Reply(401), "401"),
    (Reply(407), "407"),
    (Reply(302, {"Location": "/login"}), "page"),
    (Reply(302, {"Location": "/login/"}), "such as a login"),
    (Reply(200, HTML, LOGIN), "such as a login"),
    (Reply(200, HTML, b'<form action="/sso"><button>Sign in</button></form>'), "such as a login"),
    (Reply(200, {"Content-Encoding": "gzip"}, b"\x1f\x8b"), "the server"),
], ids=["401", "407", "login", "login/", "portal", "sso", "gzip"])
def test_a_fault_of_a_web_server(server, refusal, step, reply, words):
    server.intercept = lambda mock, request: (
        Reply(200, HTML, LOGIN) if request.path.startswith("/login") else step(request) and reply)
    said = refusal(f"{server.url}/lake/", SKIP, path=COUNT)
    assert words in said and "k=b" in said


@pytest.mark.parametrize("reply", [Reply(302, {"Location": "/login"}), Reply(200, HTML, LOGIN)])
def test_a_login_is_not_a_file_that_is_no_parquet(server, lake, refusal, reply):
    (lake / "k=b/part.parquet").rename(lake / "k=b/000000_0")
    server.intercept = lambda mock, request: {
        "/login": Reply(200, HTML, LOGIN), "/lake/k=b/000000_0": reply}.get(request.path)
    assert "such as a login" in refusal(f"{server.url}/lake/", path=COUNT)


def test_a_page_among_the_files_is_no_login(server, lake, cat):
    (lake / "help.view").write_text("<html>Help</html>")
    server.intercept = lambda mock, request: (
        request.path.endswith(".view") and Reply(200, HTML, b"<html>Help</html>"))
    assert cat(f"{server.url}/lake/", COUNT) == b"1200\n"


def test_a_directory_that_is_listed_and_missing(server, refusal):
    server.intercept = lambda mock, request: asks_for_listing(request) and Reply(404)
    assert "k=b: it is listed, but does not exist" in refusal(f"{server.url}/lake/", path=COUNT)


def test_a_token_with_a_slash_is_not_quoted(server, refusal):
    token = "AbCdEfGhIjKlMnOp/QrStUvWxYz0123456789"
    server.intercept = lambda *_: Reply(401, {"X-Error-Message": f"Bad token {token} given"})
    assert "Bad token ... given" in refusal(f"{server.url}/lake/", path=COUNT)


def test_parquet_that_is_labelled_html_is_read(server, cat):
    def mislabel(mock, request):
        reply = mock.respond(request)
        reply.headers.update(HTML)
        return reply

    server.intercept = mislabel
    assert cat(f"{server.url}/lake/", COUNT) == b"1200\n"


def test_a_server_with_no_ranges_and_no_cache(server, site, lake, refusal):
    shutil.copy(site / "events.parquet", lake / "k=b")
    server.intercept = ignore_range
    assert "ignores Range" in refusal(f"{server.url}/lake/", SKIP, "nocache", path=COUNT)


def test_keys_that_cannot_be_renewed(bucket, refusal, tmp_path, monkeypatch):
    config = tmp_path / "config"
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(config))
    config.write_text("[default]\naws_access_key_id = id\naws_secret_access_key = secret\n")

    def lapse(mock, request):
        if asks_for_file(request):
            config.write_text("[default]\nrole_arn = arn:aws:iam::1:role/r\n")
            return s3_error(400, "ExpiredToken")

    bucket.intercept = lapse
    assert "role_arn" in refusal("s3://site/lake/", SKIP, path=COUNT)


@pytest.fixture(params=["s3", "web"])
def service(request):
    """A mock, the lake's URL on it, and a 403 that does not say whom it is about."""
    if request.param == "s3":
        return request.getfixturevalue("bucket"), "s3://site/lake/", s3_error(403, "AccessDenied")
    server = request.getfixturevalue("server")
    return server, f"{server.url}/lake/", Reply(403)


@STEPS
def test_one_private_file_or_directory_is_skipped(service, cat, refusal, step):
    mock, source, denial = service
    mock.intercept = lambda mock, request: step(request) and denial
    assert SKIP in refusal(source, path=COUNT)
    assert cat(source, COUNT, SKIP) == b"800\n"


def test_a_private_file_of_another_kind_is_skipped(service, lake, cat):
    mock, source, denial = service
    (lake / "LICENSE").write_text("All rights are reserved.")
    mock.intercept = lambda mock, request: request.path.endswith("LICENSE") and denial
    assert cat(source, COUNT, SKIP) == b"1200\n"


def test_an_archived_file_needs_no_witness(bucket, lake, cat):
    for number in range(200):
        shutil.copy(lake / "k=c/part.parquet", lake / f"k=a/{number}.parquet")
    bucket.intercept = lambda mock, request: (
        request.path.endswith(".parquet") and not asks_for_file(request)
        and s3_error(403, "InvalidObjectState"))
    assert cat("s3://site/lake/", COUNT, SKIP) == b"400\n"


def test_most_files_may_be_private(service, lake, cat):
    mock, source, denial = service
    for number in range(40):
        shutil.copy(lake / "k=c/part.parquet", lake / f"k={'ac'[number >= 30]}/{number}.parquet")
    mock.intercept = lambda mock, request: (
        "k=a" in request.path and request.path.endswith(".parquet") and denial)
    assert cat(source, COUNT, SKIP) == b"4800\n"


def test_rights_that_lapse_are_not_private_files(service, lake, cat, refusal):
    """The other files are in the cache, and listings and the README stay public."""
    mock, source, denial = service
    (lake / "README.md").write_text("Ask for access.")
    assert cat(source, COUNT, SKIP) == b"1200\n"
    shutil.copy(lake / "k=b/part.parquet", lake / "k=b/new.parquet")
    mock.intercept = lambda mock, request: request.path.endswith(".parquet") and denial
    said = refusal(source, SKIP, path=COUNT)
    assert "403" in said and "no file of the dataset" not in said


def test_rights_that_lapse_are_not_private_directories(service, refusal):
    mock, source, denial = service
    mock.intercept = lambda mock, request: any(map(asks_for_listing, mock.log)) and denial
    said = refusal(source, SKIP, path=COUNT)
    assert "403" in said and "no file of the dataset" not in said


@pytest.mark.parametrize("status", [401, 403])
def test_a_login_above_the_source_is_no_fault(server, cat, status):
    server.intercept = lambda mock, request: not request.path.startswith("/lake/") and Reply(status)
    assert cat(f"{server.url}/lake/", COUNT) == b"1200\n"
    assert sum(request.path == "/lake/" for request in server.log) <= 3


def assert_refused(path):
    with pytest.raises(OSError) as failure:
        path.read_bytes()
    assert failure.value.errno == errno.EACCES


@pytest.mark.parametrize("options", [[], [SKIP]])
def test_a_mount_forgets_a_refused_footer(bucket, mount, options):
    root = mount("s3://site/lake/", *options)
    bucket.intercept = lambda mock, request: (
        asks_for_file(request) and s3_error(403, "RequestTimeTooSkewed"))
    assert_refused(root / COUNT)
    bucket.intercept = None
    assert (root / COUNT).read_bytes() == b"1200\n"


@pytest.mark.parametrize("reply", [
    s3_error(400, "ExpiredToken"), Reply(302, {"Location": "/login"})], ids=["token", "login"])
def test_a_mount_forgets_refused_data(bucket, mount, events, reply):
    column = mount("s3://site/events.parquet", SKIP) / "columns/id/column.csv"
    bucket.intercept = lambda mock, request: (
        Reply(200, HTML, LOGIN) if request.path == "/login" else reply)
    assert_refused(column)
    # Until the failed scan has wound down, a new one may share its refused requests.
    wait_until(lambda: browsing.status(column.parents[2])["scans"] == 0)
    bucket.intercept = lambda mock, request: request.path == "/login" and Reply(200, HTML, LOGIN)
    assert column.read_bytes() == events.csv(["id"])


def test_verify_does_not_call_a_refused_file_faulty(bucket, run):
    bucket.intercept = lambda mock, request: (
        asks_for_file(request) and s3_error(403, "InvalidAccessKeyId"))
    done = run("verify", "s3://site/lake/", status=1)
    assert b"InvalidAccessKeyId" in done.stderr and b"InvalidAccessKeyId" not in done.stdout


@STEPS
def test_a_denial_that_ends_at_once_drops_nothing(bucket, run, step):
    denials = [s3_error(403, "AccessDenied")]
    bucket.intercept = lambda _, request: (
        step(request) and request.range != "0-0" and denials and denials.pop())
    done = run("cat", "-o", SKIP, "s3://site/lake/", COUNT, status=None)
    assert not denials and done.stdout == (b"" if done.returncode else b"1200\n")


@pytest.mark.parametrize("options", [[], [SKIP]])
def test_a_file_rejoins_its_dataset_once_it_can_be_read(bucket, mount, options):
    bucket.intercept = lambda _, request: (
        asks_for_file(request) and s3_error(403, "InvalidObjectState"))
    count = mount("s3://site/lake/", "ttl=0", *options) / COUNT
    if options:
        assert count.read_bytes() == b"800\n"
    else:
        with pytest.raises(PermissionError):
            count.read_bytes()
    bucket.intercept = None
    assert count.read_bytes() == b"1200\n"


def test_a_dataset_asks_again_only_for_its_own_denied_files(bucket, mount):
    bucket.intercept = lambda _, request: (
        asks_for_file(request) and s3_error(403, "InvalidObjectState"))
    root = mount("s3://site/lake/", "ttl=0", SKIP)
    assert (root / COUNT).read_bytes() == b"800\n"
    bucket.reset()
    assert (root / "k=a" / COUNT).read_bytes() == b"400\n"
    assert bucket.log and not any(map(asks_for_file, bucket.log))
