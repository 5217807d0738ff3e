"""What MinIO cannot show: AWS's redirects, tokens that expire, long listings and hostile keys."""
import datetime
import json
import shutil
import subprocess
import time

import pytest

from support.mock_services import s3_error
from support.servers import Reply


@pytest.fixture
def config(bucket, tmp_path, monkeypatch):
    """The path of the config file, with no keys in the environment."""
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    return tmp_path / "config"


def issue(config, token, **more):
    """Makes a credential_process that gives this token, and notes each run in the file `runs`."""
    keys = {"Version": 1, "AccessKeyId": "id", "SecretAccessKey": "secret", "SessionToken": token}
    (config.parent / "keys").write_text(json.dumps({**keys, **more}))
    config.write_text("[default]\ncredential_process = "
                      f"sh -c 'cd {config.parent}; echo >> runs; cat keys'\n")


def test_the_region_is_discovered_once(bucket, cat, events):
    bucket.region = "ap-south-1"
    assert cat("s3://site/events.parquet", "data.csv") == events.csv()
    assert [request.status for request in bucket.log].count(301) == 1


def test_a_region_that_is_not_a_name_is_not_believed(bucket, refusal):
    bucket.region = "x.test/"
    assert "301" in refusal("s3://site/events.parquet")
    assert bucket.requests == 1


def test_a_paged_listing_gives_all_that_a_long_listing_needs(bucket, site, mount):
    bucket.page_size = 4
    for number in range(20):
        shutil.copy(site / "sample.parquet", site / f"{number}.parquet")
    listed = subprocess.run(["ls", "-l", mount("s3://site")], capture_output=True, timeout=60)
    assert listed.stdout.count(b".parquet\n") == 22
    assert {request.path for request in bucket.log} == {"/site/"}


def test_a_dataset_is_warm_in_the_next_run(bucket, site, cat):
    (site / "parts").mkdir()
    for number in range(10):
        shutil.copy(site / "events.parquet", site / f"parts/{number}.parquet")
    for expected in (10, 0):
        bucket.reset()
        assert cat("s3://site/parts/", "_all/count.txt") == b"600000\n"
        assert sum(bool(request.range) for request in bucket.log) == expected


def test_one_request_in_five_fails(bucket, cat, events):
    bucket.page_size = 1
    bucket.fail_every(5)
    assert cat("s3://site", "events.parquet/data.csv", "memory=16M") == events.csv()


def test_hostile_keys_are_left_out_with_a_warning(bucket, run):
    bucket.extra_keys = ["../up.parquet", "/root.parquet", "./here.parquet", "nul\0.parquet",
                         "long" * 300 + ".parquet"]
    done = run("ls", "s3://site")
    assert [name for name in done.stdout.split() if name.endswith((b".parquet", b".."))] == [
        b"events.parquet", b"sample.parquet"]
    assert b"left out 5" in done.stderr


def test_a_listing_that_never_ends_is_an_error(bucket, run):
    bucket.intercept = lambda mock, request: Reply(200, body=(
        b"<ListBucketResult><IsTruncated>true</IsTruncated>"
        b"<NextContinuationToken>same</NextContinuationToken></ListBucketResult>"))
    assert b"repeats a page" in run("ls", "s3://site", status=1).stderr


def test_a_key_is_readable_without_the_right_to_list(bucket, cat, events):
    bucket.intercept = lambda mock, request: request.query and s3_error(403, "AccessDenied")
    assert cat("s3://site/events.parquet", "data.csv") == events.csv()


@pytest.mark.concurrent
def test_a_refused_token_is_replaced_once(bucket, config, mount, events):
    bucket.tokens = {"first"}
    issue(config, "first")
    root = mount("s3://site/events.parquet")
    bucket.tokens = {"second"}
    issue(config, "second")
    assert (root / "data.csv").read_bytes() == events.csv()
    assert (config.parent / "runs").read_text() == "\n\n"


def test_a_token_that_is_due_is_replaced_without_a_refusal(bucket, config, mount, events):
    expiry = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(seconds=4)
    issue(config, "first", Expiration=expiry.isoformat())
    root = mount("s3://site/events.parquet")
    issue(config, "second")
    time.sleep(max(expiry.timestamp() - time.time(), 0))
    bucket.reset()
    assert (root / "columns/id/column.csv").read_bytes() == events.csv(["id"])
    assert {request.headers["x-amz-security-token"] for request in bucket.log} == {"second"}


def test_an_expired_token_is_named_but_not_shown(bucket, refusal, monkeypatch):
    bucket.tokens = set()
    monkeypatch.setenv("AWS_SESSION_TOKEN", "a-token-that-has-had-its-day")
    said = refusal("s3://site/events.parquet")
    assert "ExpiredToken" in said and "had-its-day" not in said


@pytest.mark.parametrize("setting, words", [
    ("sso_session = mine", "export-credentials --profile default"),
    ("role_arn = arn:aws:iam::1:role/r", "role_arn"),
    ("credential_process = false", "exited with status 1"),
    ("credential_process = echo s3cr3t", "not JSON"),
    ("aws_access_key_id = s3cr3t", "no secret access key"),
])
def test_a_profile_that_cannot_be_used_says_why(bucket, config, refusal, cat, setting, words):
    config.write_text(f"[default]\n{setting}\n")
    said = refusal("s3://site/events.parquet")
    assert words in said and "s3cr3t" not in said and bucket.requests == 0
    assert cat("s3://site/events.parquet", "count.txt", "no_sign_request") == b"60000\n"


def test_no_credentials_are_sought_on_the_network(bucket, server, config, cat, monkeypatch):
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.url)
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", server.url)
    assert cat("s3://site/events.parquet", "count.txt") == b"60000\n"
    assert server.requests == 0 and "authorization" not in bucket.log[0].headers
