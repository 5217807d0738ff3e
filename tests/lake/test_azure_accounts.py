"""Two Azure accounts have a container of one name, with the same paths and different rows."""
import types

import pytest

from support.azurite import ACCOUNT, KEYS, OTHER_ACCOUNT, account_sas, shared_azurite
from support.mock_catalog import MockCatalog
from support.needs import need_module
from support.relay import Relay
from support.small_tables import add, commit, ids_in, write_ids

need_module("pyarrow")
need_module("fastavro")
iceberg = need_module("iceberg_tables")

IDS = {ACCOUNT: [1], OTHER_ACCOUNT: [2]}
HOST = f"{OTHER_ACCOUNT}.dfs.core.windows.net"
SAS = account_sas(OTHER_ACCOUNT)


def add_url(url):
    return {"add": {**add("x", 1)["add"], "path": url}}


@pytest.fixture
def azure(monkeypatch):
    """The user has keys for both, and ACCOUNT is the default."""
    azurite = shared_azurite()
    container = azurite.make_container(azurite.make_container(), account=OTHER_ACCOUNT)

    def upload(folder, account):
        for path in filter(lambda path: path.is_file(), folder.rglob("*")):
            azurite.put(f"{container}/{path.relative_to(folder)}", path.read_bytes(),
                        account=account)

    with Relay(azurite.url) as relay:
        monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", f"AccountName={ACCOUNT};AccountKey="
                           f"{KEYS[ACCOUNT]};BlobEndpoint={relay.url}/{ACCOUNT}")
        monkeypatch.setenv("AZURE_STORAGE_ACCOUNT", OTHER_ACCOUNT)
        monkeypatch.setenv("AZURE_STORAGE_KEY", KEYS[OTHER_ACCOUNT])
        monkeypatch.setenv("AZURE_STORAGE_SERVICE_ENDPOINT", f"{relay.url}/{OTHER_ACCOUNT}")
        yield types.SimpleNamespace(container=container, upload=upload, log=relay.log)


@pytest.fixture
def catalog_at(azure, tmp_path):
    """Gives a catalog whose db.t is at this location. Each account has a table at t/."""
    def catalog_at(location, file_path=None):
        for account, ids in IDS.items():
            table = iceberg.Table(tmp_path / account / "t", [iceberg.field(1, "id", "long")],
                                  location=location)
            entry = table.data_file([{"id": id} for id in ids])
            write_ids(tmp_path / account / "o/x.parquet", ids)
            table.commit({**entry, "file_path": file_path or entry["file_path"]})
            azure.upload(tmp_path / account, account)
        catalog.tables["db", "t"] = catalog.tables["db", "plain"] = table.metadata
        return catalog

    with MockCatalog() as catalog:
        yield catalog_at


@pytest.mark.parametrize("settings", [
    {"adls.account-name": OTHER_ACCOUNT},
    {"adls.account-name": OTHER_ACCOUNT, "adls.account-key": KEYS[OTHER_ACCOUNT]},
    {"adls.account-name": OTHER_ACCOUNT, "adls.sas-token": SAS},
    {"adls.auth.shared-key.account.name": OTHER_ACCOUNT},
    {f"adls.sas-token.{HOST}": SAS, f"adls.sas-token.{OTHER_ACCOUNT}": SAS},
    {"adls.connection-string": f"AccountName={OTHER_ACCOUNT};AccountKey={KEYS[OTHER_ACCOUNT]}"},
], ids=" ".join)
def test_a_location_with_no_account_is_in_the_catalogs(azure, catalog_at, run, settings):
    catalog = catalog_at(f"abfss://{azure.container}/t")
    catalog.vend = lambda names: {"config": settings if names[-1] == "t" else {}}
    done = run("cat", catalog.source, "db/plain/data.csv", "db/t/data.csv",
               "db/t/data/00001.parquet/data.csv")
    assert done.stdout == b"id\n1\nid\n2\nid\n2\n"


@pytest.mark.parametrize("settings, cause", [
    ({f"adls.sas-token.{name}": SAS for name in IDS}, "names both"),
    ({"adls.account-name": f"{OTHER_ACCOUNT}/x"}, "letters and digits"),
    ({"adls.connection-string": f"BlobEndpoint=http://127.0.0.1:1;SharedAccessSignature={SAS}"},
     "no AccountName")])
def test_a_catalog_that_is_unclear_about_the_account_is_refused(azure, catalog_at, run, settings,
                                                                cause):
    catalog = catalog_at(f"az://{azure.container}/t")
    catalog.vend = lambda names: {"config": settings}
    said = run("cat", catalog.source, "db/t/data.csv", status=1).stderr.decode()
    assert "names no Azure account" in said and cause in said and not azure.log


@pytest.mark.parametrize("form", [
    f"abfss://{{}}@{HOST}/t", f"wasbs://{{}}@{HOST.replace('.dfs.', '.blob.')}/t",
    f"abfss://{HOST}/{{}}/t"])
def test_the_keys_of_a_prefix_are_used_in_any_spelling(azure, catalog_at, run, form):
    location = form.format(azure.container)
    catalog = catalog_at(location)
    catalog.vend = lambda names: {"storage-credentials": [
        {"prefix": location, "config": {f"adls.sas-token.{OTHER_ACCOUNT}": SAS}}]}
    done = run("cat", catalog.source, "db/t/data.csv", "db/t/data/00001.parquet/data.csv")
    assert done.stdout == b"id\n2\n" * 2
    assert all("sig" in request.query for request in azure.log)


@pytest.mark.parametrize("prefix", ["abfss://{}/t", f"abfss://{{}}@{HOST}/t"])
@pytest.mark.parametrize("file, ids", [
    ("abfss://{}/o/x.parquet", [2]),
    (f"abfss://{{}}@{ACCOUNT}.dfs.core.windows.net/t/data/00001.parquet", [1])])
def test_the_account_of_a_prefix_is_the_whole_tables(azure, catalog_at, cat, prefix, file, ids):
    catalog = catalog_at(f"abfss://{azure.container}/t", file.format(azure.container))
    catalog.vend = lambda names: {"storage-credentials": [
        {"prefix": prefix.format(azure.container), "config": {f"adls.sas-token.{HOST}": SAS}}]}
    assert ids_in(cat(catalog.source, "db/t/data.csv", "external_paths")) == ids


def test_prefixes_below_the_location_name_its_account(azure, catalog_at, cat):
    catalog = catalog_at(f"abfss://{azure.container}/t")
    catalog.vend = lambda names: {"storage-credentials": [
        {"prefix": f"abfss://{azure.container}/t/{folder}",
         "config": {"adls.account-name": OTHER_ACCOUNT, "adls.sas-token": SAS}}
        for folder in ("data", "metadata")]}
    assert ids_in(cat(catalog.source, "db/t/data.csv")) == [2]


@pytest.mark.parametrize("folder, ids", [("o", [2]), ("elsewhere", [1])])
def test_an_external_path_takes_the_account_of_its_prefix(azure, catalog_at, cat, folder, ids):
    catalog = catalog_at(f"abfss://{azure.container}@{ACCOUNT}.dfs.core.windows.net/t",
                         f"az://{azure.container}/o/x.parquet")
    catalog.vend = lambda names: {"storage-credentials": [
        {"prefix": f"az://{azure.container}/{folder}", "config": {f"adls.sas-token.{HOST}": SAS}}]}
    assert ids_in(cat(catalog.source, "db/t/data.csv", "external_paths")) == ids


def test_renewed_keys_do_not_go_to_the_account_of_the_old_ones(azure, catalog_at, run):
    def vend(names):
        """Keys come expired. Once the table is being read, they are for another account."""
        account = ACCOUNT if azure.log else OTHER_ACCOUNT
        return {"storage-credentials": [{"prefix": f"az://{azure.container}/o", "config": {
            f"adls.sas-token.{account}": f"sig=of-{account}",
            f"adls.sas-token-expires-at-ms.{account}": "1000"}}]}

    catalog = catalog_at(f"abfss://{azure.container}@{ACCOUNT}.dfs.core.windows.net/t",
                         f"az://{azure.container}/o/x.parquet")
    catalog.vend = vend
    said = run("cat", "-o", "external_paths", f"{catalog.source}/db/t/data.csv", status=1).stderr
    assert not any("sig=of-" in sent.target for sent in azure.log)
    assert b"the catalog now puts it in" in said


@pytest.mark.parametrize("form", ["az://{}/o/x.parquet", "../o/x.parquet"])
def test_an_external_path_with_no_account_is_in_the_tables(azure, cat, tmp_path, form):
    for account, ids in IDS.items():
        write_ids(tmp_path / account / "o/x.parquet", ids)
        commit(tmp_path / account / "t", add(form.format(azure.container), 1))
        azure.upload(tmp_path / account, account)
    (tmp_path / "headers").write_text("X-Mine: hush\n")
    options = ["external_paths", "nocache", f"header_file={tmp_path}/headers"]
    assert ids_in(cat(f"abfss://{azure.container}@{HOST}/t", "data.csv", *options)) == [2]
    assert ids_in(cat(f"az://{azure.container}/t", "data.csv", *options)) == [1]
    assert all("x-mine" in request.headers for request in azure.log)


@pytest.mark.parametrize("label", ["-secondary", ".privatelink"])
def test_a_table_on_another_of_its_hosts_has_its_own_files(azure, cat, tmp_path, label):
    write_ids(tmp_path / "t/x.parquet", [2])
    commit(tmp_path / "t", add_url(f"abfss://{azure.container}@{HOST}/t/x.parquet"))
    azure.upload(tmp_path, OTHER_ACCOUNT)
    source = f"abfss://{azure.container}@{HOST.replace('.dfs', f'{label}.dfs')}/t"
    assert ids_in(cat(source, "data.csv")) == [2]


def test_an_account_of_the_same_name_in_another_cloud_is_outside(azure, run, tmp_path):
    abroad = f"abfss://{azure.container}@{OTHER_ACCOUNT}.dfs.core.chinacloudapi.cn/t/x.parquet"
    write_ids(tmp_path / "t/x.parquet", [2])
    commit(tmp_path / "t", add_url(abroad))
    azure.upload(tmp_path, OTHER_ACCOUNT)
    done = run("cat", f"abfss://{azure.container}@{HOST}/t", "data.csv", status=1)
    assert b"outside the table" in done.stderr
