"""Which credential goes to Azure, and where it must not go. Azurite checks keys and SASs."""
import dataclasses
import json
import os
import time
import urllib.parse
from pathlib import Path

import pytest

from support.azurite import (ACCOUNT, EMULATOR_ACCOUNT, KEYS, OTHER_ACCOUNT, MockIssuer, TokenGate,
                             account_sas, shared_azurite, storage_error)
from support.mock_http import Mock, Reply
from support.needs import need

KEY, SAS = KEYS[ACCOUNT], account_sas()
SIGNATURE = SAS.partition("sig=")[2]


class World:
    """A private container, the servers around it, and an az command that is logged out."""

    def __init__(self, gate, container, folder, monkeypatch):
        self.gate, self.issuer, self.folder, self.patch = gate, gate.issuer, folder, monkeypatch
        self.container, self.source = container, f"az://{container}/a.parquet"
        self.endpoint = f"{gate.url}/{ACCOUNT}"
        self.set(AZURE_STORAGE_SERVICE_ENDPOINT=self.endpoint,
                 PATH=f"{folder}:{os.environ['PATH']}")
        self.az("exit 1")

    def set(self, **variables):
        for name, value in variables.items():
            self.patch.setenv(name, str(value))

    def az(self, script):
        (self.folder / "az").write_text(f'#!/bin/sh\necho "$@" >>{self.folder}/calls\n{script}\n')
        (self.folder / "az").chmod(0o755)

    def log_in(self):
        answer = {"accessToken": self.issuer.new_token(), "expires_on": int(time.time()) + 3600}
        self.az(f"echo '{json.dumps(answer)}'")

    def configure(self, text):
        path = Path(os.environ["HOME"]) / ".azure/config"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())

    def used(self):
        """The kinds of credential that storage has seen."""
        return {"SAS" if "sig" in request.query
                else request.headers.get("authorization", "none").split()[0]
                for request in self.gate.log}


@pytest.fixture(scope="module")
def container(data):
    azurite, content = shared_azurite(), (data / "sample.parquet").read_bytes()
    name = azurite.make_container()
    for account in (OTHER_ACCOUNT, EMULATOR_ACCOUNT):
        azurite.make_container(name, account=account)
    for account in KEYS:
        azurite.put(f"{name}/a.parquet", content, account=account)
    return name


@pytest.fixture
def world(container, tmp_path, monkeypatch):
    with MockIssuer() as issuer, TokenGate(shared_azurite(), issuer) as gate:
        yield World(gate, container, tmp_path, monkeypatch)


@pytest.fixture
def read(world, cat, sample_csv):
    def read(*options, source=None):
        """Reads the blob, and says with which kinds of credential."""
        world.gate.reset()
        assert cat(source or world.source, "data.csv", *options) == sample_csv
        return world.used()

    return read


def test_each_credential_beats_those_after_it(world, read):
    issuer = world.issuer
    world.log_in()
    assert read() == {"Bearer"} and not issuer.log
    assert (world.folder / "calls").read_text() == (
        "account get-access-token --output json --resource https://storage.azure.com\n")
    world.set(AZURE_POD_IDENTITY_AUTHORITY_HOST=issuer.url)
    assert read() == {"Bearer"} and issuer.log[-1].path.startswith("/metadata/")
    (world.folder / "jwt").write_text(f"{issuer.ASSERTION}\r\n")
    world.set(**issuer.application(AZURE_FEDERATED_TOKEN_FILE=world.folder / "jwt"))
    assert read() == {"Bearer"} and "client_assertion" in issuer.log[-1].form
    world.set(AZURE_CLIENT_SECRET=f" {issuer.SECRET}\n")
    assert read() == {"Bearer"} and "client_secret" in issuer.log[-1].form
    world.configure(f"[core]\nkey = no\n[storage]\nkey = {KEY}\n")
    assert read() == {"SharedKey"}
    world.set(AZURE_STORAGE_SAS_TOKEN=f"?{SAS}\n")
    assert read() == {"SAS"}
    world.set(AZURE_STORAGE_KEY=f"{KEY} ")
    assert read() == {"SharedKey"}
    world.set(AZURE_STORAGE_CONNECTION_STRING=f"BlobEndpoint={world.endpoint}/;"
              f"SharedAccessSignature=?{SAS};")
    assert read() == {"SAS"}
    assert issuer.requests == 3 and (world.folder / "calls").read_text().count("\n") == 1
    world.set(AZURE_STORAGE_AUTH_MODE="login")
    assert read() == {"Bearer"}


def test_connection_strings(world, read):
    world.set(AZURE_STORAGE_CONNECTION_STRING=f"DefaultEndpointsProtocol=http;AccountName={ACCOUNT}"
              f"; accountkey={KEY};BlobEndpoint={world.endpoint};QueueEndpoint=http://127.0.0.1:1")
    world.patch.delenv("AZURE_STORAGE_SERVICE_ENDPOINT")
    assert read() == {"SharedKey"}
    world.set(AZURE_STORAGE_CONNECTION_STRING="UseDevelopmentStorage=true;"
              f"DevelopmentStorageProxyUri={world.gate.url}")
    assert read() == {"SharedKey"} and EMULATOR_ACCOUNT in world.gate.log[0].path


def test_a_sas_in_the_config_is_read_again_when_refused(world, mount, sample_csv):
    def use(sas):
        world.configure(f"[storage]\naccount = {ACCOUNT}\nsas_token = {sas.replace('%', '%%')}\n")

    def expire_the_first(mock, request):
        if request.query["sp"] == "rl":
            return storage_error(403, "AuthenticationFailed", "Signature not valid.")

    use(SAS)
    root = mount(f"az://{world.container}")
    use(account_sas(permissions="rwl"))
    world.gate.intercept = expire_the_first
    assert (root / "a.parquet/data.csv").read_bytes() == sample_csv
    assert {request.query["sp"] for request in world.gate.log} == {"rl", "rwl"}


@pytest.mark.parametrize("access, key, path", [
    ("container", "", "_all/data.csv"), ("blob", "a.parquet", "data.csv")])
def test_a_public_container_needs_nothing(world, cat, data, sample_csv, access, key, path):
    name = shared_azurite().make_container(access=access)
    shared_azurite().put(f"{name}/a.parquet", (data / "sample.parquet").read_bytes())
    assert cat(f"az://{name}/{key}", path) == sample_csv
    world.set(PATH="/nonexistent")
    assert cat(f"az://{name}/{key}", path) == sample_csv
    world.set(AZURE_STORAGE_KEY=KEY)
    assert cat(f"az://{name}/{key}", path, "no_sign_request") == sample_csv
    assert world.used() == {"none"}


@pytest.mark.parametrize("variables", [
    {"AZURE_STORAGE_ACCOUNT": ACCOUNT, "AZURE_STORAGE_KEY": KEY},
    {"AZURE_STORAGE_SAS_TOKEN": SAS},  # The endpoint beside it names the account.
    {"AZURE_STORAGE_CONNECTION_STRING": f"AccountName={ACCOUNT};SharedAccessSignature={SAS}"}])
@pytest.mark.parametrize("form", ["az://{}", f"abfss://{{}}@{OTHER_ACCOUNT}.dfs.core.windows.net"])
def test_a_secret_is_not_used_for_another_account(world, refusal, variables, form):
    world.set(**variables)
    said = refusal(form.format(world.container) + "/a.parquet",
                   f"endpoint={world.gate.url}/{OTHER_ACCOUNT}")
    assert "is for another account" in said and world.used() == {"none"}


def test_a_host_that_is_not_azures_gets_nothing(world, refusal):
    """The name is a loopback one, and a proxy would see any request for it."""
    world.patch.delenv("AZURE_STORAGE_SERVICE_ENDPOINT")
    world.set(https_proxy=world.gate.url, AZURE_STORAGE_SAS_TOKEN=SAS,
              **world.issuer.application(AZURE_CLIENT_SECRET=world.issuer.SECRET))
    world.gate.intercept = lambda mock, request: Reply(403)
    assert "not one of Azure Storage's" in refusal(f"abfss://c@{ACCOUNT}.localhost/a.parquet")
    assert not world.gate.log and not world.issuer.log


@pytest.mark.parametrize("kind", ["SharedKey", "SAS", "Bearer"])
def test_a_redirect_takes_no_credential_along(world, read, data, kind):
    world.set(**{"SharedKey": {"AZURE_STORAGE_KEY": KEY}, "SAS": {"AZURE_STORAGE_SAS_TOKEN": SAS},
                 "Bearer": {}}[kind])
    world.log_in()
    with Mock(data) as other:
        moved = Reply(307, {"Location": f"{other.url}/sample.parquet"})
        world.gate.intercept = lambda mock, request: moved
        assert read() == {kind}
        assert other.log and not any(r.query or "authorization" in r.headers for r in other.log)


@pytest.mark.parametrize("tail", ["/a.parquet?", "?", "/*.parquet?", "/d/?x=/&"])
def test_a_sas_in_source_is_refused_and_not_shown(world, run, tmp_path, tail):
    source = f"az://{world.container}{tail}{SAS}"
    for arguments in (["cat", source, "data.csv"], ["verify", source], [source, tmp_path / "mnt"]):
        done = run(*arguments, status=None)
        said = (done.stdout + done.stderr).decode()
        assert done.returncode and "AZURE_STORAGE_SAS_TOKEN" in said and "sig=" not in said
    assert not world.gate.log


@pytest.mark.parametrize("variables, words", [
    ({}, "anonymous, since no key, SAS, client secret, workload identity, managed identity or az "
         "login was found; az: it exited with status 1; run az login"),
    ({"AZURE_STORAGE_KEY": KEYS[OTHER_ACCOUNT]}, f"a current key of account {ACCOUNT}"),
    ({"AZURE_STORAGE_KEY": KEY[:-3]}, "not base64"),
    ({"AZURE_STORAGE_SAS_TOKEN": account_sas(expiry="2020-01-01T00:00:00Z")},
     "expiry is 2020-01-01T00:00:00Z"),
    ({"AZURE_STORAGE_SAS_TOKEN": "sv=2021-12-02"}, "a shell cuts one at &"),
    ({"AZURE_STORAGE_SAS_TOKEN": f"'{SAS}'"}, "no quotes"),
    ({"AZURE_STORAGE_CONNECTION_STRING": KEY}, "AZURE_STORAGE_CONNECTION_STRING: it has neither"),
    ({"AZURE_CLIENT_SECRET": "wrong"}, "AADSTS7000215"),
    ({"AZURE_CLIENT_SECRET": "wrong", "AZURE_TENANT_ID": ""}, "needs AZURE_TENANT_ID"),
    ({"AZURE_CLIENT_SECRET": "wrong", "AZURE_TENANT_ID": "a/../b"}, "AZURE_TENANT_ID must be"),
    ({"AZURE_CLIENT_CERTIFICATE_PATH": "a.pem"}, "AZURE_CLIENT_CERTIFICATE_PATH is not supported"),
    ({"AZURE_FEDERATED_TOKEN_FILE": "/no/jwt"}, "AZURE_FEDERATED_TOKEN_FILE: it must be the path"),
    ({"IDENTITY_ENDPOINT": "{}/arc", "IMDS_ENDPOINT": "{}"}, "Azure Arc is not supported"),
    ({"IDENTITY_ENDPOINT": "{}/app-service", "IDENTITY_HEADER": "wrong"},
     "no token for the managed identity of App Service"),
])
def test_a_refusal_says_what_was_tried(world, refusal, variables, words):
    world.set(**world.issuer.application())
    world.set(**{name: value.format(world.issuer.url) for name, value in variables.items()})
    said = refusal(world.source)
    assert words in said
    assert not any(secret[:20] in said for secret in [*KEYS.values(), SIGNATURE])


@pytest.mark.parametrize("key, path", [("in/a.parquet", "data.csv"), ("in", "_all/data.csv")])
def test_a_stranger_who_is_logged_in_reads_a_public_container(world, cat, data, sample_csv, key,
                                                              path):
    name = shared_azurite().make_container(access="container")
    shared_azurite().put(f"{name}/in/a.parquet", (data / "sample.parquet").read_bytes())
    world.log_in()
    world.issuer.valid.clear()
    assert cat(f"az://{name}/{key}", path) == sample_csv
    assert "authorization" not in world.gate.log[-1].headers


def test_a_token_is_still_used_for_what_is_not_public(world, mount, data, sample_csv):
    name = shared_azurite().make_container(access="blob")
    for key in ("a.parquet", "in/b.parquet"):
        shared_azurite().put(f"{name}/{key}", (data / "sample.parquet").read_bytes())
    world.log_in()
    root = mount(f"az://{name}")
    assert "in" in os.listdir(root)
    world.issuer.valid.clear()
    assert (root / "a.parquet/data.csv").read_bytes() == sample_csv
    world.log_in()
    assert "b.parquet" in os.listdir(root / "in")


@pytest.mark.parametrize("profile, is_run", [
    ({"installationId": "1"}, False), ({"subscriptions": []}, False),
    ({"subscriptions": [{"isDefault": True}]}, True)])
def test_az_is_not_run_while_it_is_logged_out(world, refusal, profile, is_run):
    world.configure("")
    Path("~/.azure/azureProfile.json").expanduser().write_text(json.dumps(profile), "utf-8-sig")
    assert "run az login" in refusal(world.source)
    assert (world.folder / "calls").exists() == is_run


@pytest.mark.parametrize("status, code", [
    (401, "NoAuthenticationInformation"), (404, "ResourceNotFound"),
    (409, "PublicAccessNotPermitted")])
def test_an_anonymous_mount_picks_up_a_login(world, mount, sample_csv, status, code):
    world.configure("")
    profile = Path("~/.azure/azureProfile.json").expanduser()
    profile.write_text("{}")
    world.gate.intercept = lambda mock, request: (
        mock.respond(dataclasses.replace(request, target=f"{request.target}&{SAS}")))
    root = mount(f"az://{world.container}")
    world.gate.intercept = lambda _, request: (
        "authorization" not in request.headers and storage_error(status, code, "No."))
    profile.unlink()
    world.log_in()
    assert (root / "a.parquet/data.csv").read_bytes() == sample_csv


def test_a_token_with_no_role_says_so(world, refusal):
    world.log_in()
    world.gate.intercept = lambda mock, request: storage_error(
        403, "AuthorizationPermissionMismatch", "This request is not authorized.")
    assert "az login, which needs a role such as Storage Blob Data Reader" in refusal(world.source)


@pytest.mark.parametrize("variables, client_field", [
    ({"AZURE_POD_IDENTITY_AUTHORITY_HOST": "{}/"}, "client_id"),
    ({"IDENTITY_ENDPOINT": "{}/app-service", "IDENTITY_HEADER": MockIssuer.HEADER}, "client_id"),
    ({"MSI_ENDPOINT": "{}/machine-learning/", "MSI_SECRET": MockIssuer.HEADER}, "clientid"),
    ({"MSI_ENDPOINT": "{}/cloud-shell"}, None)])
def test_a_managed_identity_is_asked_directly(world, read, variables, client_field):
    """The gate stands in as the proxy too, so it would see a request for a token."""
    world.set(AZURE_CLIENT_ID="mine", http_proxy=world.gate.url,
              **{name: value.format(world.issuer.url) for name, value in variables.items()})

    def as_proxy(mock, request):
        request.target = request.target.removeprefix(mock.url)
        return None if request.target.startswith("/") else Reply(403)

    world.gate.intercept = as_proxy
    assert read() == {"Bearer"}
    (asked,) = world.issuer.log
    assert [name for name, value in asked.query.items() if value == "mine"] == (
        [client_field] if client_field else [])


@pytest.mark.parametrize("answer", [
    MockIssuer.refusal(400, "invalid_request", "Identity not found"), Reply(0)])
def test_a_machine_with_no_identity_goes_on_to_az(world, read, answer):
    world.set(AZURE_POD_IDENTITY_AUTHORITY_HOST=world.issuer.url)
    world.issuer.intercept = lambda mock, request: answer
    world.log_in()
    assert read() == {"Bearer"} and world.issuer.log


@pytest.mark.parametrize("variable", ["AZURE_POD_IDENTITY_AUTHORITY_HOST",
                                      "AZURE_FEDERATED_TOKEN_FILE"])
@pytest.mark.usefixtures("daemon")  # It unmounts mnt, should the mount be allowed.
def test_allow_other_withholds_the_machines_role(world, run, mount, sample_csv, variable):
    (world.folder / "jwt").write_text(world.issuer.ASSERTION)
    value = world.folder / "jwt" if "FILE" in variable else world.issuer.url
    world.set(**world.issuer.application(**{variable: value}))
    done = run("-oallow_other", world.source, world.folder / "mnt", status=None)
    assert b"-o share_machine_role" in done.stderr and not world.issuer.log
    need(os.geteuid() == 0, "needs root, for allow_other")
    root = mount(world.source, "allow_other", "share_machine_role")
    assert (root / "data.csv").read_bytes() == sample_csv


def test_a_mount_reads_its_federated_token_again(world, daemon, sample_csv):
    (world.folder / "jwt").write_text(world.issuer.ASSERTION)
    world.set(**world.issuer.application(AZURE_FEDERATED_TOKEN_FILE="jwt"))
    root = daemon(f"az://{world.container}")
    world.issuer.assertion = "federated.jwt.two"
    (world.folder / "jwt").write_text(world.issuer.assertion)
    world.issuer.valid.clear()
    assert (root / "a.parquet/data.csv").read_bytes() == sample_csv
    assert world.issuer.requests == 2


@pytest.mark.parametrize("variable", ["AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN",
                                      "AZURE_CLIENT_SECRET"])
def test_no_secret_is_left_anywhere(world, mount, cache, variable):
    value = {"AZURE_STORAGE_KEY": KEY, "AZURE_STORAGE_SAS_TOKEN": SAS}.get(variable)
    world.set(**world.issuer.application(**{variable: value or world.issuer.SECRET}))
    root = mount(f"az://{world.container}", "ttl=0")
    (root / "a.parquet/data.csv").read_bytes()
    world.gate.intercept = lambda mock, request: storage_error(
        403, "AuthenticationFailed",
        f"Not {request.headers.get('authorization')} {request.query.get('sig')}")
    with pytest.raises(PermissionError):
        (root / "a.parquet/schema.txt").read_bytes()
    assert b"AuthenticationFailed" in (root / ".parquetfs/errors.log").read_bytes()
    kept = [path for path in cache.rglob("*") if path.is_file()]
    places = [root / ".parquetfs/errors.log", root / ".parquetfs/status.json",
              root.with_suffix(".log"), Path("/proc/mounts"), *kept]
    text = b"".join(path.read_bytes() for path in places)
    secrets = [KEY, SIGNATURE, urllib.parse.unquote(SIGNATURE), world.issuer.SECRET,
               *world.issuer.issued]
    assert kept and not any(secret.encode() in text for secret in secrets)


def test_the_endpoint_option_serves_one_account(world, refusal):
    source = f"abfss://{world.container}@{OTHER_ACCOUNT}.dfs.core.windows.net/a.parquet"
    said = refusal(source, f"endpoint={world.endpoint}")
    assert f"that of account {ACCOUNT}, not of {OTHER_ACCOUNT}" in said and not world.gate.log


def test_a_hidden_listing_is_a_denial(world, refusal):
    world.gate.intercept = lambda _, request: storage_error(
        404, "ResourceNotFound" if "comp" in request.query else "BlobNotFound", "Not there.")
    assert "run az login" in refusal(f"az://{world.container}/folder")


def test_a_token_in_place_of_its_file_is_not_shown(world, refusal):
    world.set(**world.issuer.application(AZURE_FEDERATED_TOKEN_FILE="eyJhush"))
    said = refusal(world.source)
    assert "AZURE_FEDERATED_TOKEN_FILE" in said and "hush" not in said
