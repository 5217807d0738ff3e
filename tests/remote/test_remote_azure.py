"""Reading from Azure: Azurite, and a mock for what only a hierarchical namespace does."""
import subprocess
from pathlib import Path

import pytest

from support.azurite import (ACCOUNT, KEYS, OTHER_ACCOUNT, account_sas, shared_azurite,
                             storage_error)
from support.mock_http import Mock, Reply
from support.needs import need_module
from support.relay import Relay
from support.small_tables import DEAD, LIVE, commit, ids_in

HOST = f"{ACCOUNT}.dfs.core.windows.net"


@pytest.fixture(scope="module")
def azurite():
    return shared_azurite()


@pytest.fixture(scope="module")
def sample(data):
    return (data / "sample.parquet").read_bytes()


@pytest.fixture
def relay(azurite, monkeypatch):
    with Relay(azurite.url) as server:
        monkeypatch.setenv("AZURE_STORAGE_SERVICE_ENDPOINT", f"{server.url}/{ACCOUNT}")
        monkeypatch.setenv("AZURE_STORAGE_KEY", KEYS[ACCOUNT])
        yield server


@pytest.fixture
def container(azurite, relay, sample):
    name = azurite.make_container()
    azurite.put(f"{name}/d/a.parquet", sample)
    return name


def ls(path):
    return subprocess.run(["ls", path], check=True, capture_output=True, text=True,
                          timeout=60).stdout.splitlines()


@pytest.mark.parametrize("form", [
    "az://{}", "azure://{}", "abfs://{}", f"abfss://{{}}@{HOST}", f"abfs://{{}}@{ACCOUNT}",
    f" ABFSS://{{}}@{HOST.upper()}", f"wasbs://{{}}@{ACCOUNT}.blob.core.windows.net",
    f"wasb://{{}}@{ACCOUNT}.blob.core.chinacloudapi.cn", f"abfss://{HOST}/{{}}"])
def test_each_spelling_reads_the_blob(cat, container, relay, sample_csv, form):
    source = form.format(container) + "/d/a.parquet"
    assert cat(source, "data.csv", f"endpoint={relay.url}/{ACCOUNT}/") == sample_csv


def test_browsing_costs_two_requests_and_no_suffix_range(cat, azurite, container, relay, events):
    azurite.put(f"{container}/events.parquet", events.path.read_bytes())
    assert cat(f"az://{container}/events.parquet", "count.txt") == b"60000\n"
    size = events.path.stat().st_size
    assert [request.range for request in relay.log] == ["0-0", f"{size - 2**16}-{size - 1}"]
    assert cat(f"az://{container}/events.parquet", "data.csv") == events.csv()


@pytest.mark.parametrize("secret", ["AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN"])
def test_awkward_names_are_signed_and_listed(cat, azurite, container, relay, sample, sample_csv,
                                             monkeypatch, secret):
    monkeypatch.delenv("AZURE_STORAGE_KEY")
    monkeypatch.setenv(secret, KEYS[ACCOUNT] if "KEY" in secret else account_sas())
    name = "a b+c%20&é;#,(日)'<:@$"
    azurite.put(f"{container}/{name}/{name}.parquet", sample)
    assert cat(f"az://{container}/{name}/{name}.parquet", "data.csv", "nocache") == sample_csv
    assert cat(f"az://{container}/{name}", "_all/data.csv", "nocache") == sample_csv
    assert cat(f"az://{container}/a?b*/*.parquet", "data.csv", "nocache") == sample_csv


def test_a_header_file_is_signed_too(cat, container, relay, sample_csv, tmp_path):
    (tmp_path / "headers").write_text("X-MS-Client-Request-Id: mine\nx-ms-version: 2020-10-02\n"
                                      "Content-Language: en\n")
    source = f"az://{container}/d/a.parquet"
    assert cat(source, "data.csv", f"header_file={tmp_path}/headers") == sample_csv
    assert {request.headers["x-ms-version"] for request in relay.log} == {"2020-10-02"}


def test_a_listed_tag_is_that_of_replies(cat, azurite, container, relay, sample):
    azurite.put(f"{container}/d/b.parquet", sample)
    first = cat(f"az://{container}/d/", "_all/data.csv")
    relay.reset()
    assert cat(f"az://{container}/d/", "_all/data.csv") == first
    # One byte of one file compares the tags. All else comes from the cache.
    assert [request.range for request in relay.log if request.range] == ["0-0"]


def test_accounts_do_not_share_a_cache(cat, azurite, relay):
    """Even with the same name, size and tag."""
    def one_tag(mock, request):
        reply = mock.respond(request)
        reply.headers = {name: '"0x1"' if name.lower() == "etag" else value
                         for name, value in reply.headers.items()}
        return reply

    relay.intercept = one_tag
    name = azurite.make_container(access="container")
    azurite.make_container(name, access="container", account=OTHER_ACCOUNT)
    for account in (ACCOUNT, OTHER_ACCOUNT):
        text = f"who\n{account[:4]}\n".encode()
        azurite.put(f"{name}/a.parquet", padded_file(account[:4]), account=account)
        options = f"endpoint={relay.url}/{account}", "no_sign_request"
        assert cat(f"az://{name}/a.parquet", "columns/who/data.csv", *options) == text


def padded_file(who):
    """The value lies before the tail, so that it is fetched or taken from the cache."""
    arrow, parquet = need_module("pyarrow"), need_module("pyarrow.parquet")
    out = arrow.BufferOutputStream()
    parquet.write_table(arrow.table({"who": [who], "pad": ["x" * 2**17]}), out, compression="none",
                        write_statistics=False)
    return out.getvalue().to_pybytes()


def test_snapshots_and_deleted_blobs_are_not_rows(cat, azurite, container, sample, sample_csv):
    azurite.send("PUT", f"{container}/d/a.parquet", {"comp": "snapshot"})
    azurite.put(f"{container}/d/b.parquet", sample)
    azurite.send("DELETE", f"{container}/d/b.parquet")
    assert cat(f"az://{container}/d", "_all/data.csv") == sample_csv


def test_an_archived_blob_fails_unless_skipped(cat, refusal, azurite, container, sample,
                                               sample_csv):
    azurite.put(f"{container}/d/b.parquet", sample)
    azurite.send("PUT", f"{container}/d/b.parquet", {"comp": "tier"},
                 headers={"x-ms-access-tier": "Archive"})
    said = refusal(f"az://{container}/d", path="_all/data.csv")
    assert "b.parquet" in said and "BlobArchived" in said and "key" not in said
    assert cat(f"az://{container}/d", "_all/data.csv", "skip_bad_files") == sample_csv


def test_what_is_missing_is_named(refusal, container):
    assert "ContainerNotFound" in refusal("az://no-such-container/a.parquet")
    said = refusal(f"abfss://{container}@{HOST}/d/b.parquet")
    assert f"abfss://{container}@{HOST}/d/b.parquet" in said and "404" in said


def test_a_marked_blob_is_a_directory(mount, cat, azurite, container, sample_csv):
    for name in ("d", "d/empty"):
        azurite.put(f"{container}/{name}", b"", {"hdi_isfolder": "true"})
    root = mount(f"abfss://{container}@{HOST}/d")
    assert {"a.parquet", "empty"} <= set(ls(root)) and (root / "empty").is_dir()
    assert ls(root / "empty") == []
    assert (root / "_all/data.csv").read_bytes() == sample_csv
    assert f"abfss://{container}@{HOST}/d " in Path("/proc/mounts").read_text()
    for source in ("d/empty", "d/empty/"):
        assert ls(mount(f"az://{container}/{source}")) == ["README.txt"]


class Namespace(Mock):
    """A container with d/a.parquet and the directory d/empty, as Azure serves it: in pages that
    may be empty, and with a bare 416 for a range of an empty blob."""
    DIRECTORY = ("<Properties><Etag>0x2</Etag><ResourceType>directory</ResourceType>"
                 "<Content-Length>0</Content-Length></Properties>")

    def __init__(self, root):
        super().__init__(root)
        size = (self.root / "sample.parquet").stat().st_size
        self.pages = {
            "": [f"<BlobPrefix><Name>d/</Name>{self.DIRECTORY}</BlobPrefix>"],
            "d/": ["", f"<Blob><Name>d/empty</Name>{self.DIRECTORY}</Blob>", "",
                   '<Blob><Name Encoded="true">d%2Fa%EF%BF%BF.parquet</Name><Properties>'
                   f"<Etag>0x1</Etag><Content-Length>{size}</Content-Length></Properties></Blob>"],
            "gone/": ["", ""],
        }

    def respond(self, request):
        key = request.path.removeprefix("/lake/")
        if request.query.get("comp") == "list":
            pages = self.pages.get(request.query.get("prefix", ""), [""])
            number = int(request.query.get("marker", "2!0=").strip("=")[2:])
            marker = f"2!{number + 1}=" if number + 1 < len(pages) else ""
            return Reply(200, body=f"\ufeff<EnumerationResults><Blobs>{pages[number]}</Blobs>"
                         f"<NextMarker>{marker}</NextMarker></EnumerationResults>".encode())
        if key in ("d", "d/empty"):
            return (storage_error(416, "InvalidRange", "The range is invalid.") if request.range
                    else Reply(200, {"ETag": '"0x2"', "x-ms-resource-type": "directory"}))
        if key != "d/a\uffff.parquet":
            return storage_error(404, "BlobNotFound", "The specified blob does not exist.")
        reply = super().respond(type(request)("/sample.parquet", request.headers, 0))
        reply.headers["ETag"] = '"0x1"'
        return reply


@pytest.fixture
def namespace(data, monkeypatch):
    with Namespace(data) as server:
        monkeypatch.setenv("AZURE_STORAGE_SERVICE_ENDPOINT", server.url)
        monkeypatch.setenv("AZURE_STORAGE_SAS_TOKEN", account_sas())
        yield server


def test_a_hierarchical_namespace_lists_rightly(mount, namespace, sample_csv):
    root = mount("az://lake/d")
    assert {"a\uffff.parquet", "empty"} <= set(ls(root))
    assert (root / "_all/data.csv").read_bytes() == sample_csv
    assert ls(root / "empty") == []
    assert ls(mount("az://lake/d/empty")) == ["README.txt"]


@pytest.mark.parametrize("source", ["az://lake/gone", "az://lake/gone/"])
def test_empty_pages_make_no_directory(run, namespace, source):
    said = run("cat", source, ".parquetfs/status.json", status=None)
    assert said.returncode and (b"BlobNotFound" in said.stderr or b"no key" in said.stderr)


@pytest.mark.parametrize("status, code", [
    (401, "NoAuthenticationInformation"), (404, "ResourceNotFound"),
    (409, "PublicAccessNotPermitted")])
@pytest.mark.parametrize("source", ["az://lake/d/a.parquet", "az://lake/d/"])
def test_each_way_to_refuse_a_stranger_gets_advice(refusal, namespace, source, status, code):
    namespace.intercept = lambda mock, request: storage_error(status, code, "No.")
    said = refusal(source, "no_sign_request")
    assert code in said and "unsigned" in said


SPELLINGS = ["az://{}", f"wasbs://{{}}@{ACCOUNT}.blob.core.windows.net", f"abfs://{{}}@{ACCOUNT}",
             f"abfss://{ACCOUNT}.dfs.core.windows.net/{{}}"]


@pytest.mark.parametrize("in_log", [*SPELLINGS, "abfss://{}@other.dfs.core.windows.net"])
def test_a_delta_log_may_spell_its_place_freely(run, azurite, container, relay, tmp_path, in_log):
    commit(tmp_path / "t", files={DEAD: [1, 2], LIVE: [3]})
    commit(tmp_path / "t", remove=[f"{in_log.format(container)}/t/{DEAD}"])
    for path in (tmp_path / "t").glob("*/*"):
        azurite.put(f"{container}/{path.relative_to(tmp_path)}", path.read_bytes())
    for source in SPELLINGS[:2]:
        done = run("cat", f"{source.format(container)}/t", "data.csv", status=None)
        if in_log in SPELLINGS:
            assert ids_in(done.stdout) == [3]
        else:
            assert not done.stdout and b"from another place" in done.stderr
