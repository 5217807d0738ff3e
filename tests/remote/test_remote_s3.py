"""What MinIO cannot show: AWS's redirects, long listings and hostile keys."""
import shutil
import subprocess

import pytest

from support.mock_services import s3_error
from support.servers import Reply


def test_the_region_is_discovered_once(bucket, cat, events):
    bucket.region = "ap-south-1"
    assert cat("s3://site/events.parquet", "data.csv") == events.csv()
    assert [request.status for request in bucket.log].count(301) == 1


@pytest.mark.parametrize("moved", [s3_error(301, "PermanentRedirect"), Reply(301),
                                   s3_error(400, "IllegalLocationConstraintException")])
def test_the_bucket_is_asked_when_a_redirect_names_no_region(bucket, cat, moved):
    bucket.region = "af-south-1"
    bucket.intercept = lambda mock, request: (
        request.method == "GET" and "af-south-1" not in request.headers["authorization"] and moved)
    assert cat("s3://site/events.parquet", "count.txt") == b"60000\n"
    assert [(request.method, request.status) for request in bucket.log] == [
        ("GET", moved.status), ("HEAD", 301), ("GET", 206)]


def test_the_global_region_signs_for_us_east_1(bucket, cat):
    assert cat("s3://site/events.parquet", "count.txt", "region=aws-global") == b"60000\n"
    assert "/us-east-1/s3/" in bucket.log[0].headers["authorization"]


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
    assert [request.range for request in bucket.log if request.path != "/site/"] == ["0-0"]


def test_a_dataset_is_warm_in_the_next_run(bucket, site, cat):
    (site / "parts").mkdir()
    for number in range(10):
        shutil.copy(site / "events.parquet", site / f"parts/{number}.parquet")
    for expected in (10, 0):
        bucket.reset()
        assert cat("s3://site/parts/", "_all/count.txt") == b"600000\n"
        assert sum(request.range not in ("", "0-0") for request in bucket.log) == expected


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
    assert b"not all is listed" in done.stderr


def test_a_listing_that_never_ends_is_an_error(bucket, run):
    bucket.intercept = lambda mock, request: Reply(200, body=(
        b"<ListBucketResult><IsTruncated>true</IsTruncated>"
        b"<NextContinuationToken>same</NextContinuationToken></ListBucketResult>"))
    assert b"repeats a page" in run("ls", "s3://site", status=1).stderr


def test_a_key_is_readable_without_the_right_to_list(bucket, cat, events):
    bucket.intercept = lambda mock, request: request.query and s3_error(403, "AccessDenied")
    assert cat("s3://site/events.parquet", "data.csv") == events.csv()
