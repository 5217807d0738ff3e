"""What a store must do, in each of the three clouds."""
import errno
import itertools
import os
import subprocess
import threading
from pathlib import Path

import pytest

from support.amazon import AmazonCloud
from support.azurite import AzureCloud
from support.browsing import listing, refusal, status
from support.mock_google import GoogleCloud
from support.needs import need_module
from support.servers import Mock, Reply
from support.small_tables import delta_table, ids_in

CLOUDS = {"s3": AmazonCloud, "gs": GoogleCloud, "az": AzureCloud}
TAIL_BYTES = 64 * 1024
AWKWARD = ["a b+c.parquet", "é日本%41&<>?#;,:@$!'()*~[].parquet", "100%.parquet", " lead.parquet",
           'quote"d=.parquet', "a%2Fb.parquet"]


@pytest.fixture(scope="module", params=CLOUDS)
def running(request, tmp_path_factory, events):
    with CLOUDS[request.param](tmp_path_factory.mktemp("cloud")) as cloud:
        cloud.put("events.parquet", events.path.read_bytes())
        yield cloud


@pytest.fixture
def cloud(running, monkeypatch):
    for name, value in running.environment.items():
        monkeypatch.setenv(name, value)
    running.server.reset()
    yield running
    running.server.intercept = running.page_size = None


@pytest.fixture(scope="module")
def sample(data):
    """400 rows."""
    return (data / "sample.parquet").read_bytes()


def test_browsing_takes_at_most_two_requests(cloud, mount):
    root = mount(cloud.source("events.parquet"))
    subprocess.run(["ls", "-lR", root], check=True, capture_output=True, timeout=60)
    assert b"60,000" in (root / "stats.txt").read_bytes()
    assert cloud.server.requests <= 2 and cloud.server.bytes_sent <= TAIL_BYTES + 1


def test_a_column_costs_its_chunks_once(cloud, cat, events):
    for most_bytes in (1.05 * events.chunk_bytes("id"), 0):
        cloud.server.reset()
        assert cat(cloud.source("events.parquet"), "columns/id/column.csv") == events.csv(["id"])
        assert cloud.server.bytes_sent - TAIL_BYTES - 1 <= most_bytes


@pytest.mark.parametrize("page_size", [1, 3])
def test_a_paged_listing_is_whole(cloud, run, cat, sample, page_size):
    names = {f"{number}.parquet" for number in range(5)}
    for key in [*names, "2/inner.parquet", "3x/inner.parquet"]:
        cloud.put(f"paged/{key}", sample)
    cloud.put("paged-too/other.parquet", sample)
    cloud.page_size = page_size
    listed = {name for name in listing(run, cloud.source("paged")) if name[0].isdigit()}
    assert listed == names | {"2", "3x"}
    assert cloud.server.requests >= 7 / page_size
    assert cat(cloud.source("paged"), "_all/count.txt") == b"2800\n"


def test_a_listing_gives_the_version_that_reads_find(cloud, cat, events):
    for number in range(3):
        cloud.put(f"warm/{number}.parquet", events.path.read_bytes())
    for tails in (3, 0):
        cloud.server.reset()
        assert cat(cloud.source("warm/"), "_all/count.txt") == b"180000\n"
        assert sum(request.bytes_sent == TAIL_BYTES for request in cloud.server.log) == tails


def test_awkward_names(cloud, run, cat, sample, sample_csv):
    for name in AWKWARD:
        cloud.put(f"odd +%é/k=v/{name}", sample)
    assert listing(run, cloud.source("odd +%é"), "k=v") >= set(AWKWARD)
    for name in AWKWARD:
        assert cat(cloud.source(f"odd +%é/k=v/{name}"), "data.csv") == sample_csv
    assert cat(cloud.source("odd +%é/"), "_all/where/k=v/count.txt") == b"2400\n"


def test_empty_objects(cloud, run, cat, sample):
    cloud.put("job/_SUCCESS", b"")
    cloud.put("job/part.parquet", sample)
    cloud.put("failed/part.parquet", b"")
    assert cat(cloud.source("job"), "_all/count.txt") == b"400\n"
    assert "empty" in refusal(run, cloud.source("failed/part.parquet"), "data.csv")


def test_a_key_that_is_missing(cloud, run):
    said = refusal(run, cloud.source("events"), "data.csv")
    assert "/events" in said and ("404" in said or "no key" in said)


def test_a_glob(cloud, cat, sample):
    for key in ["k=1/a.parquet", "k=2/a.parquet", "k=2/b.parquet", "other/a.parquet"]:
        cloud.put(f"globbed/{key}", sample)
    assert cat(cloud.source("globbed/k=*/a.parquet"), "count.txt") == b"800\n"
    assert cat(cloud.source("globbed/**/?.parquet"), "count.txt") == b"1600\n"


def test_tables_with_logs(cloud, cat, tmp_path):
    need_module("fastavro")
    iceberg = need_module("lake.iceberg_tables")
    delta_table(tmp_path / "delta")
    table = iceberg.Table(tmp_path / "iceberg", [iceberg.field(1, "id", "long")],
                          location=cloud.source("tables/iceberg"))
    dead = table.data_file([{"id": 1}, {"id": 2}])
    table.commit(dead)
    table.commit(table.data_file([{"id": 3}]), remove=[dead], operation="overwrite")
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        cloud.put(f"tables/{path.relative_to(tmp_path)}", path.read_bytes())
    for name, before in [("delta", [1, 2, 3]), ("iceberg", [1, 2])]:
        assert ids_in(cat(cloud.source(f"tables/{name}"), "data.csv")) == [3]
        assert ids_in(cat(cloud.source("tables"), f"{name}/versions/-1/data.csv")) == before


@pytest.mark.parametrize("source, path", [("moving/a.parquet", ""), ("moving/", "a.parquet/")])
@pytest.mark.parametrize("change", ["replace", "delete"])
def test_versions_never_mix(cloud, mount, cat, events, other_events, source, path, change):
    cloud.put("moving/a.parquet", events.path.read_bytes())
    root = mount(cloud.source(source))
    assert (root / path / "columns/id/column.csv").read_bytes() == events.csv(["id"])
    if change == "replace":
        cloud.put("moving/a.parquet", other_events.path.read_bytes())
    else:
        cloud.delete("moving/a.parquet")
    try:  # The kernel may look the path up again, and so find the new version.
        assert (root / path / "data.csv").read_bytes() == other_events.csv()
    except OSError as failure:
        assert failure.errno in (errno.ESTALE, errno.ENOENT)
    if change == "replace":
        assert cat(cloud.source(source), f"{path}data.csv") == other_events.csv()


def test_a_replacement_in_mid_read_is_an_error(cloud, run, events, other_events):
    cloud.put("racing.parquet", events.path.read_bytes())
    numbers = itertools.count()
    cloud.server.intercept = lambda *_: (
        next(numbers) == 2 and cloud.put("racing.parquet", other_events.path.read_bytes()))
    done = run("cat", cloud.source("racing.parquet"), "data.csv", status=1)
    assert b"has changed" in done.stderr and events.csv().startswith(done.stdout)


def test_throttling_is_waited_out(cloud, cat, events):
    numbers = itertools.count()
    cloud.server.intercept = lambda *_: next(numbers) % 3 == 0 and cloud.throttled()
    assert cat(cloud.source(""), "events.parquet/data.csv") == events.csv()
    assert next(numbers) > 3


@pytest.mark.concurrent
def test_a_token_that_expires_in_mid_read_is_replaced_once(cloud, cat, events):
    numbers, turn = itertools.count(), threading.Lock()

    def expire(*_):
        with turn:
            if next(numbers) == 3:
                cloud.expire_tokens()

    cloud.server.intercept = expire
    secrets = len(cloud.secrets)
    assert cat(cloud.source("events.parquet"), "data.csv") == events.csv()
    assert any(request.status >= 400 for request in cloud.server.log)
    assert len(cloud.secrets) == secrets + 2


def test_a_token_follows_no_redirect(cloud, cat, events):
    with Mock(events.path.parent) as elsewhere:
        cloud.server.intercept = lambda _, request: (
            request.range and Reply(307, {"Location": f"{elsewhere.url}/events.parquet"}))
        assert cat(cloud.source("events.parquet"), "data.csv") == events.csv()
    assert elsewhere.log
    assert not any(secret in repr(elsewhere.log) for secret in cloud.secrets)


def test_no_secret_is_shown_or_stored(cloud, mount, cache, events):
    root = mount(cloud.source("events.parquet"))
    assert (root / "columns/id/column.csv").read_bytes() == events.csv(["id"])
    cloud.server.intercept = lambda *_: Reply(401, body=(
        f"<Error><Code>No</Code><Message>Not {cloud.secrets[-1]}</Message></Error>").encode())
    with pytest.raises(PermissionError):
        (root / "data.csv").read_bytes()
    log = (root / ".parquetfs/errors.log").read_text()
    assert "401" in log
    seen = [log, repr(status(root)), Path("/proc/mounts").read_text(),
            *(os.fsdecode(path.read_bytes()) for path in cache.rglob("*") if path.is_file())]
    assert not [secret for secret in cloud.secrets for text in seen if secret in text]


def test_a_directory_with_brackets_is_no_pattern(cloud, cat, sample):
    for key in ["run[1]/a.parquet", "run[1]/b.parquet", "run1/a.parquet", "run2/a.parquet"]:
        cloud.put(f"brackets/{key}", sample)
    assert cat(cloud.source("brackets/run[1]/*.parquet"), "count.txt") == b"800\n"
    assert cat(cloud.source("brackets/run[2]/*.parquet"), "count.txt") == b"400\n"


@pytest.mark.parametrize("name", ["signature", "e-Signature"])
def test_a_partition_named_signature_is_no_query(cloud, cat, sample, name):
    cloud.put(f"signed/run1/{name}=a/part.parquet", sample)
    assert cat(cloud.source(f"signed/run?/{name}=a/*.parquet"), "count.txt") == b"400\n"


@pytest.mark.parametrize("path", ["", "/", "/count.txt"])
@pytest.mark.parametrize("spell", [str, str.upper])
def test_a_signature_in_source_is_refused_and_not_shown(cloud, run, path, spell):
    fields = {AzureCloud: "sig", GoogleCloud: "x-goog-signature"}
    field = spell(fields.get(type(cloud), "X-Amz-Signature"))
    said = run("cat", cloud.source(f"events.parquet{path}?a=1&{field}=hush"), status=1).stderr
    assert b"SOURCE ends in a" in said and b"hush" not in said
