"""Which keys sign a request. botocore is run on the same settings, against the same mocks."""
import contextlib
import dataclasses
import json
import os
import stat
from pathlib import Path

import pytest

from support.aws_cases import (ARN, BOTH, BY_RENEWAL, CHOICES, FAILURES, FILE_TOKEN, INSTANCE, POD,
                               PROCESS, SSO, Case, role)
from support.mock_aws import (ROLES_PATH, START_URL, MockAws, json_reply, scope_of, sso_login,
                              stamp, write_aws_file)
from support.mounts import Mount, is_mounted, wait_until
from support.needs import need, need_module
from support.servers import MockS3, Reply

SOURCE = "s3://site/events.parquet"


@pytest.fixture(scope="module")
def servers(tmp_path_factory, events):
    root = tmp_path_factory.mktemp("buckets")
    (root / "site").symlink_to(events.path.parent)
    with MockAws() as aws, MockS3(root) as s3:
        aws.s3 = s3
        yield aws


@pytest.fixture
def aws(servers, monkeypatch, tmp_path):
    """Call `arrange` with a Case. No secret may go to a host that is not its own."""
    def arrange(case):
        urls = {name: getattr(servers, name).url
                for name in ("sts", "sso", "oidc", "instance", "proxy")}
        write_aws_file("config", "[default]\n" + case.config.format(**urls))
        write_aws_file("credentials", "[default]\n" + case.credentials)
        servers.login = sso_login("work", **case.login)
        sso_login(START_URL, **case.login)
        for variables in [*(getattr(servers, name) for name in case.machine), case.variables]:
            for name, value in variables.items():
                monkeypatch.setenv(name, value.format(**urls))

    servers.reset()
    servers.s3.reset()
    servers.s3.tokens = servers.s3.intercept = None
    servers.arrange = arrange
    for name, value in {**servers.environment, "AWS_ENDPOINT_URL_S3": servers.s3.url}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "token").write_text(FILE_TOKEN)
    (tmp_path / "keys").write_text(json.dumps(
        {"Version": 1, "AccessKeyId": "process", "SecretAccessKey": "static-secret"}))
    yield servers
    assert not servers.proxy.log
    homes = {"sso-token-": [servers.sso], "refresh-token-": [servers.oidc],
             "client-secret": [servers.oidc], "imds-token": [servers.instance],
             "file-of-the-pod": [servers.sts, servers.container], "static-secret": [],
             "issued/secret": []}
    for secret, home in homes.items():
        assert all(secret not in str(service.log)
                   for service in [*servers.services, servers.s3] if service not in home)


def assert_no_secret(text):
    assert not [secret for secret in ("static-secret", "issued/", "sso-token-", "refresh-token-",
                                      "client-secret", "imds-token", FILE_TOKEN) if secret in text]


@pytest.fixture(scope="module")
def models():
    """Shared by the sessions, since loading them is most of botocore's time."""
    return need_module("botocore.loaders").create_loader()


@pytest.fixture
def botocore_key(aws, models, monkeypatch):
    cache = os.path.expanduser("~/.aws/sso/cache")  # botocore looked when it was imported
    for provider in ("credentials.SSOProvider", "tokens.SSOTokenProvider"):
        monkeypatch.setattr(f"botocore.{provider}._SSO_TOKEN_CACHE_DIR", cache)

    def botocore_key(profile=None):
        session = need_module("botocore.session").Session(profile=profile)
        session.register_component("data_loader", models)
        if not session.get_config_variable("region"):  # it needs one at another STS than AWS's
            session.set_config_variable("region", "us-east-1")
        found = session.get_credentials()
        return found and aws.origin(found.get_frozen_credentials().access_key)

    return botocore_key


@pytest.fixture
def our_key(aws, cat):
    def our_key(*options):
        aws.s3.reset()
        assert cat(SOURCE, "count.txt", *options) == b"60000\n"
        return aws.origin(scope_of(aws.s3.log[-1])[0])

    return our_key


@pytest.mark.parametrize("case", CHOICES.values(), ids=CHOICES)
def test_we_sign_with_the_key_that_botocore_chooses(aws, our_key, botocore_key, case):
    aws.arrange(case)
    assert botocore_key(case.profile) == case.outcome
    aws.renewals = 0
    aws.arrange(case)
    assert our_key(*[f"profile={case.profile}"] * bool(case.profile)) == case.outcome


@pytest.mark.parametrize("case", FAILURES.values(), ids=FAILURES)
def test_where_botocore_fails_we_say_why(aws, refusal, botocore_key, case):
    errors = need_module("botocore.exceptions")
    aws.arrange(case)
    with pytest.raises((errors.BotoCoreError, errors.ClientError, FileNotFoundError)):
        botocore_key()
    said = refusal(SOURCE)
    assert case.outcome in said and not aws.s3.log
    assert_no_secret(said)


@pytest.mark.parametrize("status, outcome", [
    (403, "instance < None"), (404, "instance < None"), (405, "instance < None"),
    (0, "instance < None"), (400, None)])
def test_an_instance_that_gives_no_token(aws, our_key, botocore_key, status, outcome):
    aws.arrange(Case("", machine=["on_instance"]))
    aws.instance.intercept = lambda mock, request: request.method == "PUT" and Reply(status)
    assert our_key() == botocore_key() == outcome


@pytest.mark.parametrize("path, reply, words", [
    (ROLES_PATH, Reply(404), "the instance has no role"),
    (ROLES_PATH, Reply(0), "metadata service gave no keys"),
    (ROLES_PATH + "web+role", json_reply({"Code": "AssumeRoleUnauthorizedAccess"}), "(AssumeRole"),
    ("/latest/api/token", Reply(403), "IMDSv1 is disabled"),
])
def test_an_instance_with_no_keys_reads_a_public_bucket(aws, our_key, refusal, path, reply, words):
    aws.arrange(Case("", "ec2_metadata_v1_disabled = true\n", machine=["on_instance"]))
    aws.instance.intercept = lambda mock, request: request.path == path and reply
    assert our_key() is None
    aws.s3.intercept = lambda mock, request: Reply(403)
    said = refusal(SOURCE)
    assert words in said and "unsigned" in said and "-o profile" in said


def test_an_instance_is_asked_again_after_a_passing_failure(aws, mount, events):
    aws.arrange(Case("", machine=["on_instance"]))
    aws.instance.intercept = lambda mock, request: Reply(503)
    root = mount(SOURCE)
    aws.instance.intercept = None
    aws.s3.intercept = lambda mock, request: not scope_of(request)[0] and Reply(403)

    def is_readable():
        with contextlib.suppress(PermissionError):
            return (root / "columns/id/column.csv").read_bytes() == events.csv(["id"])

    wait_until(is_readable)


def test_an_instances_expired_keys_are_still_used(aws, our_key, botocore_key):
    aws.arrange(Case("", machine=["on_instance"]))
    aws.lifetime = -60
    assert our_key() == botocore_key() == INSTANCE and len(aws.issued) == 2


@pytest.mark.parametrize("machine", BOTH)
def test_a_machines_role_is_not_asked_for_through_a_proxy(aws, our_key, machine):
    """The bucket's own mock is the proxy, so that the bucket can still be read."""
    aws.arrange(Case("", machine=[machine], variables={"no_proxy": "", "http_proxy": aws.s3.url}))
    aws.s3.intercept = lambda mock, request: mock.respond(
        dataclasses.replace(request, target=request.target.removeprefix(mock.url)))
    assert our_key() and all(request.target.startswith(aws.s3.url) for request in aws.s3.log)


@pytest.mark.parametrize("case", [
    Case(INSTANCE, machine=["on_instance"]),
    Case("container < None", machine=["in_container"]),
    Case(f"pod < {FILE_TOKEN}", variables=POD),
    Case(f"r < {INSTANCE}", role("r", "Ec2InstanceMetadata"), machine=BOTH),
    Case("r < container < None", role("r", "EcsContainer"), machine=BOTH),
], ids=lambda case: case.outcome)
def test_a_machines_role_is_shared_only_on_request(aws, program, tmp_path, mount, case):
    need(os.geteuid() == 0, "needs root, for allow_other")
    aws.arrange(case)
    aws.s3.intercept = lambda mock, request: not scope_of(request)[0] and Reply(403)
    refused = Mount(program, SOURCE, tmp_path / "mnt", ["allow_other"])
    try:
        wait_until(lambda: refused.process.poll() is not None or is_mounted(refused.path))
    finally:
        if is_mounted(refused.path):
            refused.close()
    assert refused.process.returncode and "only with -o share_machine_role" in refused.said()
    assert not any(service.log for service in aws.services)
    mount(SOURCE, "allow_other", "share_machine_role")
    assert aws.origin(scope_of(aws.s3.log[-1])[0]) == case.outcome


def test_a_renewed_login_is_saved_for_the_aws_cli(aws, our_key, botocore_key):
    aws.arrange(Case("", SSO, login={"lifetime": -1, "more": [1]}))
    before, inode = json.loads(aws.login.read_text()), aws.login.stat().st_ino
    assert our_key() == botocore_key() == our_key() == BY_RENEWAL and aws.renewals == 1
    after = json.loads(aws.login.read_text())
    assert after == {**before, "accessToken": "sso-token-renewed-1",
                     "refreshToken": "refresh-token-1", "expiresAt": after["expiresAt"]}
    assert stamp(1800) < after["expiresAt"] <= stamp(3600)
    assert stat.S_IMODE(aws.login.stat().st_mode) == 0o600 and aws.login.stat().st_ino != inode
    assert len(list(aws.login.parent.iterdir())) == 2
    aws.login.write_text(json.dumps({**after, "expiresAt": stamp(-1)}))
    assert botocore_key().endswith("renewed-2")


@pytest.mark.parametrize("case", [
    Case("pod < rotated", variables=POD),
    Case("container < rotated", machine=BOTH,
         variables={"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": "token"}),
    Case("r < rotated", role("r", "p") + "[profile p]\n" + PROCESS),
    Case(BY_RENEWAL, SSO),
    Case(INSTANCE, machine=["on_instance"]),
], ids=lambda case: case.outcome)
def test_a_daemon_renews_from_files_that_have_changed(aws, daemon, tmp_path, events, cache, case):
    aws.arrange(case)
    aws.s3.tokens = aws.tokens
    root = daemon(SOURCE)
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfrotated\r\n")
    (tmp_path / "keys").write_text((tmp_path / "keys").read_text().replace("process", "rotated"))
    sso_login("work", -1)
    aws.tokens.clear()
    assert (root / "columns/id/column.csv").read_bytes() == events.csv(["id"])
    assert aws.origin(scope_of(aws.s3.log[-1])[0]) == case.outcome and len(aws.issued) == 2
    shown = [root / ".parquetfs/status.json", root / ".parquetfs/errors.log", Path("/proc/mounts")]
    for path in shown + [path for path in cache.rglob("*") if path.is_file()]:
        with contextlib.suppress(FileNotFoundError):  # the cache renames its new files
            assert_no_secret(path.read_text("latin-1"))


@pytest.mark.parametrize("name, words", [
    ("environment first", "the environment"),
    ("role second", f"the role {ARN}r of the profile default"),
    ("pod third", f"the role {ARN}pod, by web identity"),
    ("sso fourth", "SSO, for the role Read+Only"),
    ("credentials file fifth", "the profile default in the credentials file"),
    ("process sixth", "the credential_process"),
    ("container eighth", "the container's role"),
    ("instance last", "the instance's role web+role"),
])
def test_a_denial_says_where_the_keys_came_from(aws, refusal, name, words):
    aws.arrange(CHOICES[name])
    aws.s3.intercept = lambda mock, request: Reply(403)
    said = refusal(SOURCE)
    assert f"the keys came from {words}" in said and "-o profile" in said
    assert_no_secret(said)


def test_the_endpoint_option_is_for_s3_alone_and_the_region_is_not(aws, our_key, monkeypatch):
    aws.arrange(CHOICES["role second"])
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", aws.proxy.url)
    assert our_key(f"endpoint={aws.s3.url}", "region=sa-east-1") == "r sa-east-1 < base"
