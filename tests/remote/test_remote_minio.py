"""A real S3 server, which verifies every signature."""
import json

import pytest

from support.mock_aws import write_aws_file
from support.relay import Relay
from support.servers import Minio

KEYS = ["k=v/a b+c.parquet", "k=v/é日本%41&<>?#;,:@$!'()*~[].parquet"]


@pytest.fixture(scope="module")
def running(tmp_path_factory, data, events):
    with Minio(tmp_path_factory.mktemp("minio"), region="eu-west-1") as server:
        sample = (data / "sample.parquet").read_bytes()
        for key in KEYS:
            server.put(f"lake/odd/{key}", sample)
        server.put("lake/odd/_SUCCESS", b"")
        server.put("lake/events.parquet", events.path.read_bytes())
        server.put("open/sample.parquet", sample)
        server.make_public("open")
        yield server


@pytest.fixture(autouse=True)
def minio(running, monkeypatch):
    """The endpoint is set, but neither the keys nor the region."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", running.url)
    return running


@pytest.fixture
def signed(minio, monkeypatch):
    for name, value in minio.environment.items():
        monkeypatch.setenv(name, value)


def test_a_key_in_a_region_that_must_be_discovered(signed, cat, events):
    assert cat("s3://lake/events.parquet", "data.csv") == events.csv()


def test_a_listed_key_has_the_version_that_reads_find(signed, cat, events):
    assert cat("s3://lake", "events.parquet/data.csv") == events.csv()


@pytest.mark.parametrize("slash", ["", "/"])
def test_odd_keys(signed, run, cat, sample_csv, slash):
    listed = run("ls", f"s3://lake/odd{slash}", "k=v").stdout.decode().splitlines()
    for key in KEYS:
        assert key.partition("/")[2] in listed
        assert cat(f"s3://lake/odd/{key}", "data.csv") == sample_csv
    assert cat(f"s3://lake/odd{slash}", "_all/where/k=v/count.txt") == b"800\n"


@pytest.mark.parametrize("source, words", [
    ("s3://lake/absent.parquet", "NoSuchKey"),
    ("s3://lake/absent/", "no key in the bucket"),
    ("s3://lake/absent-*.parquet", "match"),
    ("s3://absent/a.parquet", "NoSuchBucket"),
    ("s3://lake/odd/_SUCCESS", "it is empty"),
])
def test_what_is_missing_is_named(signed, refusal, source, words):
    said = refusal(source)
    assert words in said and source.rstrip("/") in said


def test_a_presigned_url(minio, cat, refusal, events, sample_csv):
    assert cat(minio.presign("lake/events.parquet"), "columns/id/column.csv") == events.csv(["id"])
    assert cat(minio.presign(f"lake/odd/{KEYS[1]}"), "data.csv") == sample_csv
    said = refusal(minio.presign("lake/events.parquet", age_seconds=700))
    assert "Request has expired" in said and "X-Amz" not in said


def test_a_wrong_secret_is_named_but_not_shown(signed, refusal, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    said = refusal("s3://lake/events.parquet")
    assert "SignatureDoesNotMatch" in said and "mistyped" not in said


def test_without_keys_requests_go_unsigned(cat, refusal, sample_csv, monkeypatch):
    assert cat("s3://open", "sample.parquet/data.csv") == sample_csv
    assert "no AWS credentials were found" in refusal("s3://lake/events.parquet")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "unknown")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "unknown")
    assert "InvalidAccessKeyId" in refusal("s3://open/sample.parquet")
    assert cat("s3://open/sample.parquet", "data.csv", "no_sign_request") == sample_csv


def test_a_session_in_a_file_saved_on_windows(minio, cat, monkeypatch):
    session = minio.session()
    write_aws_file("credentials", (
        f"\ufeff[work]\r\naws_access_key_id = {session['AccessKeyId']} ; mine \r\n"
        f"aws_secret_access_key: {session['SecretAccessKey']}\r\n"
        f"aws_session_token = {session['SessionToken']}\r\n"))
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert cat("s3://lake/events.parquet", "count.txt") == b"60000\n"


def test_the_environment_beats_the_variable_but_not_the_option(minio, cat, refusal, monkeypatch):
    write_aws_file("config", f"[profile work]\naws_access_key_id = {minio.KEY}\n"
                             f"aws_secret_access_key = {minio.SECRET}\n")
    monkeypatch.setenv("AWS_PROFILE", "work")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "unknown")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "unknown")
    assert "InvalidAccessKeyId" in refusal("s3://lake/events.parquet")
    assert cat("s3://lake/events.parquet", "count.txt", "profile=work") == b"60000\n"


def test_credential_process(minio, cat, events, tmp_path):
    session = minio.session()
    (tmp_path / "my keys").write_text(json.dumps({"Version": 1, **session}))
    write_aws_file("config", f'[default]\ncredential_process = cat "{tmp_path}/my keys"\n')
    assert cat("s3://lake/events.parquet", "data.csv") == events.csv()


def test_an_assumed_role(minio, cat, refusal, events):
    def configure(secret):
        write_aws_file("config", (
            "[default]\nrole_arn = arn:aws:iam::123456789012:role/reader\nsource_profile = base\n"
            "external_id = a b+c\nduration_seconds = 900\nregion = eu-west-1\n[profile base]\n"
            f"aws_access_key_id = {minio.KEY}\naws_secret_access_key = {secret}\n"))

    configure(minio.SECRET)
    with Relay(minio.url) as relay:
        assert cat("s3://lake/events.parquet", "data.csv", f"endpoint={relay.url}") == events.csv()
    assert relay.log and all("x-amz-security-token" in request.headers for request in relay.log)
    configure("mistyped")
    said = refusal("s3://lake/events.parquet")
    assert "cannot assume" in said and "403" in said and "mistyped" not in said


def test_amz_headers_of_the_user_are_signed(signed, cat, tmp_path):
    (tmp_path / "headers").write_text("X-Amz-Request-Payer:  requester\nX-Amz-Meta-A: b   c\n")
    assert cat("s3://lake/events.parquet", "count.txt", f"header_file={tmp_path}/headers") == (
        b"60000\n")
