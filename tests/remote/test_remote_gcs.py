"""What is peculiar to Google Cloud Storage's objects, listings and refusals."""
import errno
import gzip
import itertools
import os

import pytest

from support.browsing import listing, refusal
from support.mock_google import GoogleCloud, json_reply, storage_error


@pytest.fixture
def cloud(tmp_path, monkeypatch, data):
    with GoogleCloud(tmp_path) as cloud:
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        cloud.put("d/a.parquet", (data / "sample.parquet").read_bytes())
        yield cloud


def copy(cloud, key, **more):
    cloud.put(key, cloud.server.objects["d/a.parquet"].content, **more)


@pytest.mark.parametrize("source", ["gcs://lake/d/a.parquet", " GS://lake/d/a.parquet\n"])
def test_a_small_file_takes_one_request(cloud, cat, sample_csv, source):
    assert cat(source, "data.csv") == sample_csv
    assert [request.target for request in cloud.server.log] == [
        "/download/storage/v1/b/lake/o/d%2Fa.parquet?alt=media"]


@pytest.mark.parametrize("source, path", [("e/a.parquet", ""), ("e/", "a.parquet/")])
def test_new_metadata_is_not_a_new_version(cloud, cat, events, source, path):
    def retag(server, _):
        server.objects["e/a.parquet"].metageneration += 1

    cloud.put("e/a.parquet", events.path.read_bytes())
    cloud.server.intercept = retag
    assert cat(cloud.source(source), f"{path}columns/id/column.csv") == events.csv(["id"])


@pytest.mark.parametrize("transforms", [True, False])
@pytest.mark.parametrize("source, path", [("d/z.parquet", ""), ("d/", "z.parquet/")])
def test_an_object_stored_with_gzip_is_refused(cloud, run, transforms, source, path):
    packed = gzip.compress(cloud.server.objects["d/a.parquet"].content)
    cloud.put("d/z.parquet", packed, encoding="gzip", transforms=transforms)
    assert "Content-Encoding: gzip" in refusal(run, cloud.source(source), f"{path}data.csv")


def test_such_an_object_costs_its_neighbours_nothing(cloud, mount, events):
    cloud.put("d/z.parquet", gzip.compress(events.path.read_bytes(), 0), encoding="gzip")
    cloud.put("d/e.parquet", events.path.read_bytes())
    root = mount(cloud.source("d"))
    with pytest.raises(OSError) as failure:
        (root / "z.parquet/data.csv").read_bytes()
    assert failure.value.errno == errno.EIO
    assert (root / "e.parquet/columns/id/column.csv").read_bytes() == events.csv(["id"])
    assert all(request.range for request in cloud.server.log if "alt" in request.query)


@pytest.mark.parametrize("refuses_suffix", [False, True])
def test_an_empty_object(cloud, run, refuses_suffix):
    cloud.put("empty.parquet", b"")
    cloud.server.intercept = lambda server, request: (
        refuses_suffix and request.range and server.respond(request.asking("0-0")))
    assert "is empty" in refusal(run, cloud.source("empty.parquet"), "data.csv")


def test_markers_and_folders(cloud, run, cat):
    for marker in ["d/", "d/marked/", "d/full/", "d/full"]:
        cloud.put(marker, b"")
    copy(cloud, "d/full/b.parquet")
    cloud.server.folders = ["d/", "d/full/", "d/hollow/"]
    names = {name for name in listing(run, cloud.source("d")) if name[0].islower()}
    assert names == {"a.parquet", "marked", "full"}
    assert cat(cloud.source("d"), "_all/count.txt") == b"800\n"
    assert "b.parquet" in listing(run, cloud.source("d/full"))
    assert "a.parquet" not in listing(run, cloud.source("d/marked"))


def test_a_page_with_no_entries_is_not_the_last(cloud, cat):
    cloud.server.intercept = lambda _, request: (
        request.query.get("prefix") == "d/" and "pageToken" not in request.query
        and json_reply(200, {"kind": "storage#objects", "nextPageToken": "++//"}))
    assert cat(cloud.source("d/"), "_all/count.txt") == b"400\n"


@pytest.mark.parametrize("key", ["", "d/", "d/a.parquet", "d/*.parquet"])
def test_a_missing_bucket_is_named(cloud, run, key):
    assert "(NoSuchBucket)" in refusal(run, f"gs://pond/{key}", "data.csv")


def test_a_missing_object_is_not_a_missing_bucket(cloud, run):
    said = refusal(run, cloud.source("specified bucket does not exist"), "data.csv")
    assert "404 Not Found: No such object" in said


def test_a_bucket_that_has_gone_is_not_an_empty_directory(cloud, mount):
    copy(cloud, "d/e/b.parquet")
    root = mount(cloud.source("d"))
    assert "e" in os.listdir(root)
    cloud.server.intercept = lambda _, request: storage_error(
        404, "notFound", "The specified bucket does not exist.", request)
    with pytest.raises(OSError) as failure:
        os.listdir(root / "e")
    assert failure.value.errno == errno.EIO


@pytest.mark.parametrize("key, path", [("d/a.parquet", "count.txt"), ("d/", "_all/count.txt")])
def test_a_requester_pays(cloud, run, cat, monkeypatch, key, path):
    cloud.server.requester_pays = True
    said = refusal(run, cloud.source(key), path)
    assert "requester pays bucket" in said and "GOOGLE_CLOUD_QUOTA_PROJECT" in said
    monkeypatch.setenv("GOOGLE_CLOUD_QUOTA_PROJECT", " payer ")
    assert cat(cloud.source(key), path) == b"400\n"
    assert cloud.server.log[-1].headers["x-goog-user-project"] == "payer"


def test_a_403_asks_for_no_other_token(cloud, run):
    cloud.server.readers = []
    said = refusal(run, cloud.source("d/a.parquet"), "data.csv")
    assert "403" in said and "came from GOOGLE_APPLICATION_CREDENTIALS" in said
    assert cloud.issuer.requests == 1


def test_only_a_403_can_be_one_files_fault(cloud, run, cat):
    copy(cloud, "d/b.parquet", is_denied=True)
    assert "403" in refusal(run, cloud.source("d"), "_all/count.txt")
    assert cat(cloud.source("d"), "_all/count.txt", "skip_bad_files") == b"400\n"
    cloud.server.intercept = lambda _, request: request.path.endswith("b.parquet") and (
        storage_error(401, "authError", "Invalid Credentials", request))
    assert "401" in refusal(run, cloud.source("d"), "_all/count.txt", "skip_bad_files")


@pytest.mark.parametrize("status, reason, message", [
    (403, "rateLimitExceeded", "Rate Limit Exceeded"),
    (403, "userRateLimitExceeded", "User Rate Limit Exceeded"),
    (429, "rateLimitExceeded", "The project exceeded the rate limit.")])
def test_a_rate_limit_is_waited_out_and_skips_no_file(cloud, cat, status, reason, message):
    copy(cloud, "d/b.parquet")
    counts = {}
    cloud.server.intercept = lambda _, request: (
        next(counts.setdefault(request.path, itertools.count())) == 0
        and storage_error(status, reason, message, request))
    assert cat(cloud.source("d/"), "_all/count.txt", "skip_bad_files") == b"800\n"
    assert sum(request.status == status for request in cloud.server.log) == 3


def test_the_option_beats_gclouds_endpoint(cloud, cat, monkeypatch):
    monkeypatch.setenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE", cloud.issuer.url)
    assert cat(cloud.source("d"), "_all/count.txt", f"endpoint={cloud.server.url}/") == b"400\n"
