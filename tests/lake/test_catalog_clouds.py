"""Tables whose files are in Google's storage or Azure's, through a catalog or an external path."""
import pytest

from support.azurite import ACCOUNT, KEYS, AzureCloud, account_sas
from support.mock_catalog import MockCatalog
from support.mock_google import GoogleCloud
from support.needs import need_module
from support.servers import Mock

need_module("pyarrow")
need_module("fastavro")
iceberg = need_module("iceberg_tables")

ROWS = b"id\n1\n2\n"


@pytest.fixture(params=[GoogleCloud, AzureCloud])
def cloud(request, tmp_path, monkeypatch):
    """Its `table` is stored at t/, and the user's own credentials can read it."""
    with request.param(tmp_path) as cloud:
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        table = cloud.table = iceberg.Table(tmp_path / "t", [iceberg.field(1, "id", "long")],
                                            location=cloud.source("t"))
        cloud.entry = table.data_file([{"id": 1}, {"id": 2}])
        table.commit(cloud.entry)
        for path in table.folder.glob("*/*"):
            cloud.put(str(path.relative_to(tmp_path)), path.read_bytes())
        yield cloud


def vended_settings(cloud):
    if isinstance(cloud, GoogleCloud):
        return [{"gcs.oauth2.token": cloud.issuer.token("user@example.org")}]
    return [{"adls.sas-token": account_sas()},
            {"adls.account-name": ACCOUNT, "adls.account-key": KEYS[ACCOUNT]}]


def test_vended_keys_come_before_the_users(cloud, cat):
    with MockCatalog() as catalog:
        catalog.tables["db", "t"] = cloud.table.metadata
        for settings in vended_settings(cloud):
            catalog.vend = lambda names: {"config": settings}
            assert cat(catalog.source, "db/t/data.csv", "nocache") == ROWS
        assert not cloud.issuer.log
        catalog.vend = lambda names: {}
        assert cat(catalog.source, "db/t/data.csv", "nocache") == ROWS
        assert cloud.issuer.log


def test_the_endpoint_of_s3_gets_no_other_clouds_token(cloud, cat, tmp_path):
    local = iceberg.Table(tmp_path / "local", cloud.table.columns)
    local.commit(cloud.entry)
    with Mock(tmp_path) as s3, MockCatalog() as catalog:
        catalog.tables["db", "t"] = cloud.table.metadata
        assert cat(local.folder, "data.csv", "external_paths", f"endpoint={s3.url}") == ROWS
        assert cat(catalog.source, "db/t/data.csv", f"endpoint={s3.url}") == ROWS
        assert not s3.log
