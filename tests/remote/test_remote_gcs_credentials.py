"""Where a token for Google Cloud Storage comes from, and how it is renewed."""
import base64
import json
import os
from pathlib import Path

import pytest

from support.browsing import refusal
from support.mock_google import MACHINE, GoogleCloud, openssl
from support.mock_http import Mock, Reply
from support.needs import need_program

SOURCE = "gs://lake/a.parquet"
ROBOT = "robot@project.iam.gserviceaccount.com"
NAMED = "GOOGLE_APPLICATION_CREDENTIALS"
USUAL = "application_default_credentials.json"


@pytest.fixture
def cloud(tmp_path, monkeypatch, data):
    """The endpoints are set, and there are no credentials."""
    with GoogleCloud(tmp_path) as cloud:
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv(NAMED)
        cloud.put("a.parquet", (data / "sample.parquet").read_bytes())
        yield cloud


@pytest.fixture
def gcloud():
    return Path(os.environ["HOME"], ".config/gcloud")


@pytest.fixture
def machine(cloud, monkeypatch):
    monkeypatch.setenv("GCE_METADATA_HOST", f"127.0.0.1:{cloud.issuer.port}")
    monkeypatch.delenv("NO_GCE_CHECK")


@pytest.fixture(scope="module")
def keys():
    need_program("openssl")
    return [openssl("genpkey", "-algorithm", "RSA") for _ in range(2)]


@pytest.fixture
def caller(cloud, cat):
    def caller(*options):
        """The account that the file is read as."""
        assert cat(SOURCE, "count.txt", *options) == b"400\n"
        return cloud.server.callers[-1]

    return caller


@pytest.fixture
def complaint(cloud, run):
    def complaint(*options):
        said = refusal(run, SOURCE, "count.txt", *options)
        assert not [secret for secret in cloud.secrets if secret in said]
        return said

    return complaint


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
    return str(path)


def log_in(cloud, gcloud, account, configuration="default", more=""):
    """Leaves what `gcloud auth login` does."""
    write(gcloud / f"legacy_credentials/{account}/adc.json", cloud.issuer.user(account))
    write(gcloud / f"configurations/config_{configuration}",
          f"[core]\naccount = {account}\nproject = current\n\n{more}")
    write(gcloud / "active_config", configuration)


def test_each_place_beats_those_before_it_here(cloud, gcloud, machine, caller, monkeypatch):
    user, token, setenv = cloud.issuer.user, cloud.issuer.token, monkeypatch.setenv
    assert caller() == MACHINE
    log_in(cloud, gcloud, "login")
    assert caller() == "login"
    setenv("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", write(gcloud / "1", user("override")))
    assert caller() == "override"
    write(gcloud / USUAL, user("usual"))
    assert caller() == "usual"
    setenv(NAMED, write(gcloud / "2", user("named")))
    assert caller() == "named"
    setenv("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE", write(gcloud / "3", token("file") + "\r\n"))
    assert caller() == "file"
    setenv("CLOUDSDK_AUTH_ACCESS_TOKEN", f" {token('variable')}\n")
    assert caller() == "variable"


@pytest.mark.parametrize("how", ["option", "emulator", "property"])
def test_credentials_can_be_turned_off(cloud, gcloud, caller, complaint, monkeypatch, how):
    log_in(cloud, gcloud, "login", more="[auth]\ndisable_credentials = True" * (how == "property"))
    write(gcloud / USUAL, cloud.issuer.user("usual"))
    if how == "emulator":
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"127.0.0.1:{cloud.server.port}")
        monkeypatch.setenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE", cloud.issuer.url)
    options = ["no_sign_request"] * (how == "option")
    assert {"option": "no_sign_request", "emulator": "STORAGE_EMULATOR_HOST",
            "property": "disable_credentials"}[how] in complaint(*options)
    cloud.server.is_public = True
    assert caller(*options) is None and not cloud.issuer.log


def test_with_none_a_public_bucket_opens_and_another_says_what_was_tried(cloud, caller, complaint):
    said = complaint()
    assert all(words in said for words in ["401", NAMED, "metadata server", "`gcloud auth login`"])
    cloud.server.is_public = True
    assert caller() is None and not cloud.issuer.log


def test_gclouds_active_configuration(cloud, gcloud, caller, complaint, monkeypatch, tmp_path):
    log_in(cloud, gcloud, "home@example.org")
    log_in(cloud, gcloud, "work@example.org", "work")
    assert caller() == "work@example.org"
    monkeypatch.setenv("CLOUDSDK_ACTIVE_CONFIG_NAME", "default")
    monkeypatch.setenv("CLOUDSDK_CONFIG", f"{gcloud.rename(tmp_path / 'moved')}/")
    assert caller() == "home@example.org"
    monkeypatch.setenv("CLOUDSDK_CORE_ACCOUNT", "work@example.org")
    assert caller() == "work@example.org"
    monkeypatch.setenv("CLOUDSDK_CORE_ACCOUNT", "gone@example.org")
    assert "no login for gone@example.org" in complaint()


def test_files_as_windows_saves_them(cloud, gcloud, caller):
    log_in(cloud, gcloud, "login", "work")
    for path in filter(Path.is_file, gcloud.rglob("*")):
        path.write_bytes(f"\ufeff{path.read_text()}\n".replace("\n", "\r\n").encode())
    assert caller() == "login"


def test_a_proof_of_a_recent_login_is_passed_on(cloud, gcloud, caller):
    write(gcloud / USUAL, cloud.issuer.user("usual", rapt_token="proof"))
    assert caller() == "usual"


def test_a_revoked_login_names_its_own_remedy(cloud, gcloud, machine, complaint):
    log_in(cloud, gcloud, "login")
    cloud.issuer.logins.clear()
    said = complaint()
    assert "account login" in said and "revoked" in said and "`gcloud auth login`" in said
    write(gcloud / USUAL, cloud.login.read_text())
    said = complaint()
    assert USUAL in said and "`gcloud auth application-default login`" in said
    assert not cloud.server.log


def test_quota_projects(cloud, gcloud, caller, monkeypatch):
    def billed():
        caller()
        return cloud.server.log[-1].headers.get("x-goog-user-project")

    for setting, project in [("", None), ("LEGACY", None), ("CURRENT_PROJECT", "current"),
                             ("chosen", "chosen")]:
        log_in(cloud, gcloud, "login", more=f"[billing]\nquota_project = {setting}\n")
        assert billed() == project
    write(gcloud / USUAL, cloud.issuer.user("usual", quota_project_id="filed"))
    assert billed() == "filed"
    monkeypatch.setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "variable")
    assert billed() == "variable"


def test_a_quota_project_starts_no_header(cloud, gcloud, complaint):
    write(gcloud / USUAL, cloud.issuer.user("usual", quota_project_id="a\r\nX-Other: b"))
    assert "control character" in complaint() and not cloud.server.log


def test_a_service_account(cloud, gcloud, keys, caller, complaint, monkeypatch):
    account = cloud.issuer.service_account(ROBOT, keys[0])
    monkeypatch.setenv(NAMED, write(gcloud / "key", account))
    monkeypatch.delenv("CLOUDSDK_AUTH_TOKEN_HOST")  # The file names the mock.
    assert caller() == ROBOT
    older = openssl("pkey", "-traditional", given=keys[0]).decode().replace("\n", "\r\n")
    write(gcloud / "key", {**account, "private_key": older})
    assert caller() == ROBOT
    write(gcloud / "key", {**account, "private_key": keys[1].decode()})
    said = complaint()
    assert "Invalid JWT Signature" in said and ROBOT in said


@pytest.mark.parametrize("arguments, words", [
    (["pkey", "-aes256", "-passout", "pass:word"], "is encrypted"),
    (["pkey", "-traditional", "-aes256", "-passout", "pass:word"], "is encrypted"),
    (["pkey", "-pubout"], "not an RSA private key"),
    (["genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256"], "not an RSA")])
def test_a_key_that_cannot_sign(cloud, gcloud, keys, complaint, arguments, words):
    write(gcloud / USUAL, {**cloud.issuer.service_account(ROBOT, keys[0]),
                           "private_key": openssl(*arguments, given=keys[0]).decode()})
    said = complaint()
    assert words in said and "pass phrase" not in said and not cloud.issuer.log


@pytest.mark.parametrize("change", [
    {"type": "external_account"}, {"type": "impersonated_service_account"},
    {"universe_domain": "other.example"}])
def test_what_we_lack_is_named_with_a_way_round(cloud, gcloud, caller, complaint, monkeypatch,
                                                change):
    monkeypatch.setenv(NAMED, write(gcloud / "key", cloud.issuer.user("named", **change)))
    said = complaint()
    assert f"{[*change.values()][0]} is not supported" in said and not cloud.issuer.log
    assert "CLOUDSDK_AUTH_ACCESS_TOKEN_FILE" in said
    monkeypatch.setenv("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE",
                       write(gcloud / "token", cloud.issuer.token("given")))
    assert caller() == "given"


def test_impersonation_is_not_passed_over(cloud, gcloud, caller, complaint, monkeypatch):
    log_in(cloud, gcloud, "login", more=f"[auth]\nimpersonate_service_account = {ROBOT}\n")
    assert "impersonate_service_account is not supported" in complaint()
    monkeypatch.setenv("CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT", "")
    assert caller() == "login"


@pytest.mark.parametrize("name", [NAMED, "CLOUDSDK_AUTH_ACCESS_TOKEN_FILE"])
def test_a_secret_in_place_of_its_path_is_not_shown(cloud, complaint, monkeypatch, name):
    encoded = base64.b64encode(cloud.login.read_bytes()).decode()
    for value in [cloud.login.read_text(), encoded, cloud.issuer.token("given")]:
        monkeypatch.setenv(name, value)
        said = complaint()
        assert "must be the path of a file" in said and value[:20] not in said


def test_a_login_in_place_of_a_token_is_not_sent(cloud, complaint, monkeypatch):
    monkeypatch.setenv("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE", str(cloud.login))
    assert "one access token" in complaint() and not cloud.server.log


def test_a_login_follows_no_redirect(cloud, gcloud, complaint, tmp_path):
    log_in(cloud, gcloud, "login")
    with Mock(tmp_path) as elsewhere:
        cloud.issuer.intercept = lambda *_: Reply(307, {"Location": elsewhere.url})
        assert "307" in complaint() and not elsewhere.log


def test_the_metadata_server_is_asked_directly(cloud, machine, caller, monkeypatch, tmp_path):
    with Mock(tmp_path) as proxy:
        proxy.intercept = lambda _, request: cloud.server.respond(
            type(request)(request.target.removeprefix(cloud.server.url), request.headers, 0))
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert caller() == MACHINE
    assert [request.target.startswith(cloud.server.url) for request in proxy.log] == [True]


def test_an_active_account_with_no_login_is_the_machines(gcloud, machine, caller):
    write(gcloud / "configurations/config_default", f"[core]\naccount = {MACHINE}\n")
    assert caller() == MACHINE


@pytest.mark.parametrize("words", ["no service account", "out of reach", "no metadata server"])
def test_a_machine_that_gives_no_token(cloud, machine, caller, complaint, monkeypatch, words):
    if words == "no service account":
        cloud.issuer.machine = None
    elif words == "out of reach":
        cloud.issuer.stop()
    else:
        monkeypatch.setenv("NO_GCE_CHECK", "true")
    assert words in complaint()
    cloud.server.is_public = True
    assert caller() is None


def test_a_machine_in_another_universe(cloud, machine, caller, complaint):
    cloud.issuer.universe = "other.example"
    assert "other.example is not supported" in complaint() and not cloud.issuer.tokens
    cloud.issuer.universe = "googleapis.com"
    assert caller() == MACHINE


def test_allow_other_withholds_the_machines_role(cloud, machine, run, caller, tmp_path):
    said = run("-o", "allow_other", SOURCE, tmp_path / "mnt", status=1).stderr.decode()
    assert "share_machine_role" in said and not cloud.issuer.log
    cloud.server.readers = []  # So that nothing is mounted, which would take the right to.
    run("-o", "allow_other,share_machine_role", SOURCE, tmp_path / "mnt", status=1)
    assert cloud.server.callers[-1] == MACHINE


@pytest.mark.parametrize("name, value", [
    (NAMED, "secret"), ("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE", "secret"), ("CLOUDSDK_CONFIG", ".")])
def test_a_daemon_reads_a_relative_path_again(cloud, daemon, events, monkeypatch, tmp_path, name,
                                              value):
    def become(account):
        cloud.expire_tokens()
        cloud.issuer.logins.clear()
        log_in(cloud, tmp_path, account)
        make = cloud.issuer.user if name == NAMED else cloud.issuer.token
        write(tmp_path / "secret", make(account))

    cloud.put("events.parquet", events.path.read_bytes())
    monkeypatch.setenv(name, value)
    become("first")
    root = daemon(cloud.source("events.parquet"))
    become("second")
    assert (root / "columns/id/column.csv").read_bytes() == events.csv(["id"])
    assert cloud.server.callers[-1] == "second"


def test_a_token_is_renewed_before_it_is_refused(cloud, gcloud, cat):
    log_in(cloud, gcloud, "login")
    cloud.issuer.lifetime = 0
    assert cat("gs://lake/", "_all/count.txt") == b"400\n"
    tokens = [request.headers["authorization"] for request in cloud.server.log]
    assert len(set(tokens)) > 1 and 401 not in [request.status for request in cloud.server.log]
