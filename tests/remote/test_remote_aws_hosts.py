"""Access points and directory buckets, whose names go in the host's. botocore checks signatures."""
import shutil

import pytest

from support.mock_aws import HostedS3, MockAws, scope_of
from support.mock_services import s3_error
from support.needs import need_module
from support.servers import Reply

POINT = "s3://arn:aws:s3:eu-west-3:123456789012:accesspoint"
EXPRESS = "s3://fast--usw2-az1--x-s3"


@pytest.fixture(scope="module")
def issuers():
    with MockAws() as aws:
        yield aws


@pytest.fixture
def s3(issuers, site, monkeypatch):
    """The files of `site` are in both, and the keys are a container's."""
    (site / "k=1").mkdir()
    for number in range(3):
        shutil.copy(site / "sample.parquet", site / f"k=1/{number} +.parquet")
    for name in ("rows-123456789012", EXPRESS.removeprefix("s3://")):
        (site.parent / name).symlink_to(site)
    issuers.reset()
    with HostedS3(site.parent, issuers) as mock:
        variables = {**issuers.environment, **issuers.in_container, "http_proxy": mock.url,
                     "AWS_ENDPOINT_URL": "http://s3.test", "AWS_REGION": "us-west-2"}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield mock


def assert_signed_as_botocore_signs(request, aws):
    key_id, region, service = scope_of(request)
    secret, = (keys["SecretAccessKey"] for keys in aws.issued if keys["AccessKeyId"] == key_id)
    signer = need_module("botocore.auth").S3SigV4Auth(
        need_module("botocore.credentials").Credentials(key_id, secret), service, region)
    theirs = need_module("botocore.awsrequest").AWSRequest(request.method, request.target, {
        name: value for name, value in request.headers.items() if name.startswith("x-amz-")})
    theirs.context["timestamp"] = request.headers["x-amz-date"]
    text = signer.string_to_sign(theirs, signer.canonical_request(theirs))
    assert request.headers["authorization"].endswith(f"={signer.signature(text, theirs)}")


@pytest.mark.parametrize("separator", "/:")
def test_an_access_point_stands_wherever_a_bucket_does(s3, run, cat, separator):
    source = f"{POINT}{separator}rows"  # which is also a name in our tree
    assert b"events.parquet" in run("ls", source).stdout
    assert run("cat", f"{source}/events.parquet/count.txt").stdout == b"60000\n"
    assert run("cat", f"{source}/k=1/_all/count.txt").stdout == b"1200\n"
    assert cat(f"{source}/k=1/[01]*.parquet", "where/k=1/count.txt") == b"800\n"
    assert {scope_of(request)[1:] for request in s3.log} == {("eu-west-3", "s3")}
    assert_signed_as_botocore_signs(s3.log[-1], s3.aws)


def test_an_access_point_mounts(s3, mount, events):
    root = mount(f"{POINT}/rows/events.parquet")
    assert (root / "columns/id/column.csv").read_bytes() == events.csv(["id"])


def test_a_directory_bucket_is_read_in_one_session(s3, cat):
    s3.page_size = 2
    assert cat(f"{EXPRESS}/k=1", "_all/count.txt") == b"1200\n"
    assert [s3.aws.origin(scope_of(request)[0]) for request in s3.log] == [
        "container < None"] + ["session < container < None"] * (s3.requests - 1)
    for request in s3.log:
        assert scope_of(request)[1:] == ("us-west-2", "s3express")
        assert_signed_as_botocore_signs(request, s3.aws)


def test_a_prefix_that_only_an_unfinished_upload_has_is_no_fault(s3, cat):
    s3.extra_keys = ["k=1/upload/part"]
    s3.intercept = lambda mock, request: "upload" in request.target and Reply(
        200, body=b"<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>")
    assert cat(f"{EXPRESS}/k=1/", "_all/count.txt") == b"1200\n"
    assert any("upload" in request.target for request in s3.log)


@pytest.mark.parametrize("base_expires", [False, True])
def test_a_session_is_renewed(s3, mount, events, base_expires):
    s3.tokens = s3.aws.tokens
    root = mount(f"{EXPRESS}/events.parquet")
    s3.sessions.clear()
    if base_expires:
        s3.tokens.clear()
    assert (root / "columns/id/column.csv").read_bytes() == events.csv(["id"])
    assert len(s3.sessions) == 1 and s3.aws.container.requests == 1 + base_expires


def test_sessions_can_be_turned_off(s3, cat, monkeypatch):
    monkeypatch.setenv("AWS_S3_DISABLE_EXPRESS_SESSION_AUTH", "true")
    s3.tokens = s3.aws.tokens
    assert cat(f"{EXPRESS}/events.parquet", "count.txt") == b"60000\n"
    assert not s3.sessions


def test_a_session_that_is_denied_says_what_it_needs(s3, refusal, monkeypatch):
    s3.intercept = lambda mock, request: s3_error(403, "AccessDenied")
    said = refusal(f"{EXPRESS}/events.parquet")
    assert "s3express:CreateSession" in said and "the container's role" in said
    monkeypatch.delenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")
    assert "no AWS credentials were found" in refusal(f"{EXPRESS}/events.parquet")
