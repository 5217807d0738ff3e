"""Where AWS keys come from, and how they are renewed. What a file means is what botocore takes."""
import datetime
import json
import time

import pytest

SOURCE = "s3://site/events.parquet"
STATIC = "aws_access_key_id = id\naws_secret_access_key = secret\n"


@pytest.fixture
def config(bucket, tmp_path, monkeypatch):
    """The path of the config file, with no keys in the environment."""
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    return tmp_path / "config"


def issue(config, token, **more):
    """Makes a credential_process that gives this token, and notes each run in the file `runs`."""
    keys = {"Version": 1, "AccessKeyId": "id", "SecretAccessKey": "secret", "SessionToken": token}
    (config.parent / "keys").write_text(json.dumps({**keys, **more}))
    config.write_text("[default]\ncredential_process = "
                      f"sh -c 'cd {config.parent}; echo >> runs; cat keys'\n")


@pytest.mark.concurrent
def test_a_refused_token_is_replaced_once(bucket, config, mount, events):
    bucket.tokens = {"first"}
    issue(config, "first")
    root = mount(SOURCE)
    bucket.tokens = {"second"}
    issue(config, "second")
    assert (root / "data.csv").read_bytes() == events.csv()
    assert (config.parent / "runs").read_text() == "\n\n"


@pytest.mark.parametrize("command", ["./give", "cat keys"])
def test_a_daemon_finds_a_relative_command_again(bucket, config, daemon, events, command):
    (config.parent / "give").write_text("#!/bin/sh\ncat keys\n")
    (config.parent / "give").chmod(0o755)

    def rotate(token):
        bucket.tokens = {token}
        issue(config, token)
        config.write_text(f"[default]\ncredential_process = {command}\n")

    rotate("first")
    root = daemon(SOURCE)
    rotate("second")
    assert (root / "columns/id/column.csv").read_bytes() == events.csv(["id"])


def test_a_daemon_finds_a_relative_home_again(bucket, config, daemon, events, monkeypatch):
    monkeypatch.setenv("HOME", ".")
    monkeypatch.setenv("AWS_CONFIG_FILE", "~/config")
    config.write_text(f"[default]\n{STATIC}aws_session_token = first\n")
    root = daemon(SOURCE)
    bucket.tokens = {"second"}
    config.write_text(f"[default]\n{STATIC}aws_session_token = second\n")
    assert (root / "columns/id/column.csv").read_bytes() == events.csv(["id"])


def test_a_token_that_is_due_is_replaced_without_a_refusal(bucket, config, mount, events):
    expiry = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(seconds=4)
    issue(config, "first", Expiration=expiry.isoformat())
    root = mount(SOURCE)
    issue(config, "second")
    time.sleep(max(expiry.timestamp() - time.time(), 0))
    bucket.reset()
    assert (root / "columns/id/column.csv").read_bytes() == events.csv(["id"])
    assert {request.headers["x-amz-security-token"] for request in bucket.log} == {"second"}


def test_keys_outlast_a_renewal_that_fails(bucket, config, cat, events):
    """The first reply is held until the keys are due, which is halfway to their expiry."""
    due = time.time() + 5
    issue(config, "first", Expiration=time.strftime("%FT%TZ", time.gmtime(due + 5)))

    def break_the_process(mock, request):
        (config.parent / "keys").unlink(missing_ok=True)
        while time.time() < due + 1 and mock.requests == 1:
            time.sleep(0.05)

    bucket.intercept = break_the_process
    assert cat(SOURCE, "columns/id/column.csv") == events.csv(["id"])
    assert (config.parent / "runs").read_text() == "\n\n"


def test_an_expired_token_is_named_but_not_shown(bucket, refusal, monkeypatch):
    bucket.tokens = set()
    monkeypatch.setenv("AWS_SESSION_TOKEN", "a-token-that-has-had-its-day")
    said = refusal(SOURCE)
    assert "ExpiredToken" in said and "had-its-day" not in said


@pytest.mark.parametrize("setting, words", [
    ("login_session = mine", "export-credentials --profile default"),
    ("role_arn = r\nsource_profile = default\nmfa_serial = m", "MFA (mfa_serial)"),
    (f"sso_session = mine\nsso_account_id = 1\n{STATIC}", "[sso-session mine]"),
    ("role_arn = arn:aws:iam::1:role/r", "role_arn"),
    ("credential_process = false", "exited with status 1"),
    ("credential_process = echo s3cr3t", "not JSON"),
    ("aws_access_key_id = s3cr3t", "no secret access key"),
])
def test_a_profile_that_cannot_be_used_says_why(bucket, config, refusal, cat, setting, words):
    config.write_text(f"[default]\n{setting}\n")
    said = refusal(SOURCE)
    assert words in said and "s3cr3t" not in said and bucket.requests == 0
    assert cat(SOURCE, "count.txt", "no_sign_request") == b"60000\n"


@pytest.mark.parametrize("variable", ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"])
@pytest.mark.parametrize("more", [
    "aws_security_token = good",
    "aws_security_token = good\naws_session_token = other",
    "aws_session_token = good\nsso_session = mine",
    "aws_session_token = good\nsso_start_url = https://sso.test",
    "aws_session_token = good\nnote = the old one was\n  aws_session_token = other",
])
def test_static_keys(bucket, config, cat, monkeypatch, variable, more):
    bucket.tokens = {"good"}
    monkeypatch.delenv("AWS_CONFIG_FILE")
    monkeypatch.setenv(variable, str(config))
    config.write_text(f"[default]\n{STATIC}{more}\n")
    assert cat(SOURCE, "count.txt") == b"60000\n"


def test_a_config_in_utf16_is_refused(bucket, config, refusal):
    config.write_text(f"[default]\n{STATIC}", encoding="utf-16")
    assert f"{config}: it is UTF-16; save it as UTF-8" in refusal(SOURCE)


def test_a_command_may_take_several_lines(bucket, config, cat):
    bucket.tokens = {"good"}
    issue(config, "good")
    config.write_text(f"[default]\ncredential_process = cat\n  -u\n\n  {config.parent}/keys\n")
    assert cat(SOURCE, "count.txt") == b"60000\n"


def test_an_unreadable_config_matters_only_if_there_are_no_keys(bucket, config, cat, refusal,
                                                                monkeypatch):
    config.symlink_to(config)  # which not even root can read
    assert f"{config}: Too many levels" in refusal(SOURCE)
    assert f"{config}: Too many levels" in refusal(SOURCE, "profile=work")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
    assert cat(SOURCE, "count.txt") == b"60000\n"


def test_a_token_in_place_of_its_file_is_not_shown(bucket, config, refusal, monkeypatch):
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "eyJhush")
    monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/r")
    said = refusal(SOURCE)
    assert "must be the path of a file" in said and "hush" not in said


@pytest.mark.parametrize("setting", ["region = eu-west-1", "role_arn = r\nsource_profile = base"])
def test_an_indented_key_is_not_shown(config, refusal, setting):
    config.write_text(f"[default]\n{setting}\n  aws_secret_access_key = hush\n")
    said = refusal(SOURCE)
    assert "an indented line" in said and "hush" not in said
