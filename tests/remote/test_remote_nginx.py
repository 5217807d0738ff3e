"""A real web server: indexes, odd names and TLS."""
import os
import shutil
from pathlib import Path

import pytest

from support.servers import Mock, Nginx, Reply

NAMES = ["a b+c&d=é 日本.parquet", "100%25 <q>?#'\".parquet", "x:" + "long" * 20 + ".parquet"]


@pytest.fixture(scope="module")
def nginx(tmp_path_factory, data, events):
    root = tmp_path_factory.mktemp("www")
    (root / "k=v w").mkdir()
    for name in NAMES:
        shutil.copy(data / "sample.parquet", root / "k=v w" / name)
    shutil.copy(events.path, root)
    shutil.copy(data / "sample.parquet", root / "5%.parquet")
    os.utime(root / "events.parquet", (1706702400, 1706702400))
    with Nginx(root, tmp_path_factory.mktemp("nginx")) as server:
        yield server


@pytest.mark.parametrize("kind", ["html", "json", "xml"])
@pytest.mark.parametrize("slash", ["", "/"])
def test_indexes(nginx, run, cat, sample_csv, kind, slash):
    source = f"{nginx.url}/{kind}{slash}"
    assert set(NAMES) <= set(run("ls", source, "k=v w").stdout.decode().splitlines())
    for name in NAMES:
        assert cat(source, f"k=v w/{name}/data.csv") == sample_csv
    assert cat(f"{nginx.url}/{kind}/k=v w{slash}", "_all/count.txt") == b"1200\n"


@pytest.mark.parametrize("typed", [
    "{}/html/k=v w/a b+c&d=é 日本.parquet",
    "{}/html/k%3Dv%20w/a%20b%2Bc%26d%3D%C3%A9%20%E6%97%A5%E6%9C%AC.parquet#part",
    " {}/html/k=v w/a b+c&d=é 日本.parquet?download=true\r\n",
    "{}/html/5%.parquet",
])
def test_a_url_works_as_typed_or_pasted(nginx, cat, sample_csv, typed):
    assert cat(typed.format(nginx.url.upper()), "data.csv") == sample_csv


def test_mtime_is_the_servers(nginx, mount):
    assert (mount(f"{nginx.url}/html/events.parquet") / "data.csv").stat().st_mtime == 1706702400


def test_tls_is_verified(nginx, cat, refusal, events):
    url = f"{nginx.secure_url}/html/events.parquet"
    assert cat(url, "data.csv", f"ca_file={nginx.ca_file}") == events.csv()
    said = refusal(url)
    assert "certificate" in said and "ca_file" in said
    assert "No such file" in refusal(url, f"ca_file={nginx.ca_file}.absent")
    assert "no PEM certificate" in refusal(url, f"ca_file={events.path}")


def test_a_redirect_may_add_tls_but_not_drop_it(nginx, cat, refusal):
    trust = f"ca_file={nginx.ca_file}"
    assert cat(f"{nginx.url}/secure/html/events.parquet", "count.txt", trust) == b"60000\n"
    assert "from https to http" in refusal(f"{nginx.secure_url}/plain/html/events.parquet", trust)


def test_tls_through_a_proxy(nginx, cat, refusal, events, tmp_path, monkeypatch):
    url = f"{nginx.secure_url}/html/events.parquet"
    (tmp_path / "headers").write_text("X-Api-Key: for-the-server")
    options = [f"ca_file={nginx.ca_file}", f"header_file={tmp_path}/headers"]
    with Mock(tmp_path) as proxy:
        monkeypatch.delenv("no_proxy")
        monkeypatch.setenv("https_proxy", proxy.url.replace("//", "//me:for-the-proxy@"))
        proxy.intercept = lambda mock, request: Reply(200, tunnel=nginx.secure_port)
        assert cat(url, "columns/id/column.csv", *options) == events.csv(["id"])
        assert {(each.method, "proxy-authorization" in each.headers, "x-api-key" in each.headers)
                for each in proxy.log} == {("CONNECT", True, False)}
        proxy.intercept = lambda mock, request: Reply(407)
        assert "the proxy answered 407" in refusal(url, *options)

        for mistyped in ["htp://me:for-the-proxy@", "http://me:for-the-proxy@@ "]:
            monkeypatch.setenv("https_proxy", proxy.url.replace("http://", mistyped))
            said = refusal(url, *options)
            assert "proxy's URL is malformed" in said and "for-the-proxy" not in said


def test_a_setting_may_start_with_a_tilde(nginx, run, tmp_path):
    home = Path(os.environ["HOME"])
    shutil.copy(nginx.ca_file, home / "ca.pem")
    (home / "headers").write_text("A: b")
    done = run("cat", "-o", "ca_file=~/ca.pem,header_file=~/headers,cache_dir=~/kept",
               f"{nginx.secure_url}/html/events.parquet", "count.txt", cwd=tmp_path)
    assert done.stdout == b"60000\n"
    assert (home / "kept").is_dir() and not list(tmp_path.iterdir())


def test_a_file_url_is_a_path(nginx, cat, sample_csv):
    assert cat((nginx.root / "k=v w" / NAMES[1]).as_uri(), "data.csv") == sample_csv


def test_other_schemes_and_bad_urls_are_named(refusal):
    assert "ftp:// is not supported" in refusal("ftp://127.0.0.1/key")
    assert "not a valid URL" in refusal("http://127.0.0.1:port/a")
