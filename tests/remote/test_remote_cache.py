"""The disk cache may cost speed, and nothing else."""
import concurrent.futures
import os
import subprocess

import pytest

from support.servers import Reply


def cached_files(cache):
    return list(cache.glob("*/*/*"))


def test_damage_is_fetched_again(server, url, cat, cache, events):
    cat(url, "data.csv")
    assert cache.stat().st_mode & 0o777 == 0o700
    for number, path in enumerate(cached_files(cache)):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content[:100] if number % 2 else content)
    server.reset()
    assert cat(url, "data.csv") == events.csv()
    assert server.bytes_sent > 0.9 * events.path.stat().st_size


def test_nocache_writes_nothing(url, cat, cache):
    cat(url, "data.csv", "nocache")
    assert not cache.exists()


def test_a_cache_that_cannot_be_made_is_done_without(url, cat, events):
    assert cat(url, "data.csv", f"cache_dir={events.path}/cache") == events.csv()


@pytest.mark.concurrent
def test_several_processes_share_a_small_cache(url, cat, cache, events):
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        texts = list(pool.map(lambda _: cat(url, "data.csv", "cache_size=1M"), range(3)))
    assert texts == [events.csv()] * 3
    assert 0 < sum(path.stat().st_size for path in cached_files(cache)) < 2 * 2**20


def test_the_cache_is_good_after_sigkill(url, program, cat, cache, events):
    with subprocess.Popen([program, "cat", url, "data.csv"], stdout=subprocess.PIPE) as reader:
        reader.stdout.read(1_000_000)
        reader.kill()
    assert cached_files(cache)
    assert cat(url, "data.csv") == events.csv()


def test_a_rewrite_that_keeps_the_validators_is_seen(site, url, cat, events, other_events):
    assert cat(url, "data.csv") == events.csv()
    path = site / "events.parquet"
    before = path.stat()
    path.write_bytes(other_events.path.read_bytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert cat(url, "data.csv") == other_events.csv()


def test_nothing_is_reused_from_a_server_with_no_validators(server, url, cat, events):
    def strip(mock, request):
        reply = mock.respond(request)
        return Reply(206, {"Content-Range": reply.headers["Content-Range"]}, file=reply.file)

    server.intercept = strip
    for _ in range(2):
        server.reset()
        assert cat(url, "columns/id/column.csv") == events.csv(["id"])
        assert server.bytes_sent > events.chunk_bytes("id")


def test_a_url_signed_afresh_is_warm_and_another_query_is_not(server, url, cat):
    def requests_for(query):
        server.reset()
        cat(f"{url}?{query}", "columns/id/column.csv")
        return server.requests

    assert requests_for("X-Amz-Signature=1") > 1
    assert requests_for("X-Amz-Signature=2") == 1
    assert requests_for("file=1") > 1
    assert requests_for("file=2") > 1
