"""AWS's issuers of keys, and S3 Express, written from botocore's source and service models."""
import contextlib
import hashlib
import json
import os
import re
import time
import urllib.parse
from pathlib import Path

from support.mock_http import Mock, Reply
from support.mock_services import MockS3, s3_error

START_URL = "https://portal.test/start/#"
ROLES_PATH = "/latest/meta-data/iam/security-credentials/"


def stamp(seconds_from_now):
    return time.strftime("%FT%TZ", time.gmtime(time.time() + seconds_from_now))


def json_reply(value, status=200, headers=None):
    return Reply(status, headers or {}, json.dumps(value).encode())


def xml_of(fields):
    return "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())


def scope_of(request):
    """The (key's ID, region, service) that a request is signed with; Nones if it is unsigned."""
    found = re.search(r"Credential=([^/]+)/\d+/([^/]+)/([^/]+)/",
                      request.headers.get("authorization", ""))
    return found.groups() if found else (None, None, None)


def write_aws_file(name, text):
    path = Path(os.environ["HOME"], ".aws", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, newline="")
    return path


def sso_login(name, lifetime=3600, **members):
    """Leaves what `aws sso login` does, for a session's name or a start URL. Gives its path."""
    token = {"startUrl": START_URL, "region": "eu-north-1", "accessToken": "sso-token-of-login",
             "expiresAt": stamp(lifetime), "clientId": "client", "clientSecret": "client-secret",
             "registrationExpiresAt": stamp(86400), "refreshToken": "refresh-token-0", **members}
    return write_aws_file(f"sso/cache/{hashlib.sha1(name.encode()).hexdigest()}.json",
                          json.dumps(token))


class Service(Mock):
    def __init__(self, respond):
        super().__init__("/nonexistent")
        self.respond = respond


class MockAws(contextlib.ExitStack):
    """Each issuer on a port of its own. `origin` tells how a key was come by.

    `environment` overrides every service's endpoint, and sends anything that is not for loopback
    to `proxy`, which refuses it. `on_instance` and `in_container` are more variables."""

    def __enter__(self):
        self.services = [self.enter_context(Service(respond)) for respond in (
            self.assume_role, self.get_role_credentials, self.create_token, self.container_keys,
            self.instance_metadata, lambda request: Reply(403))]
        self.sts, self.sso, self.oidc, self.container, self.instance, self.proxy = self.services
        self.environment = {
            "AWS_ENDPOINT_URL_STS": self.sts.url, "AWS_ENDPOINT_URL_SSO": self.sso.url,
            "AWS_ENDPOINT_URL_SSO_OIDC": self.oidc.url, "http_proxy": self.proxy.url,
            "https_proxy": self.proxy.url, "no_proxy": "127.0.0.1"}
        self.on_instance = {"AWS_EC2_METADATA_SERVICE_ENDPOINT": self.instance.url + "/",
                            "AWS_EC2_METADATA_DISABLED": "false",
                            "AWS_METADATA_SERVICE_TIMEOUT": "60"}
        self.in_container = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": self.container.url + "/keys"}
        self.reset()
        return self

    def reset(self):
        self.issued, self.origins, self.renewals, self.lifetime = [], {}, 0, 3600
        self.tokens = set()  # of the keys that were issued, for a MockS3 to share
        for service in self.services:
            service.reset()
            service.intercept = None

    def origin(self, key_id):
        return self.origins.get(key_id, key_id)

    def issue(self, origin):
        number = len(self.issued)
        keys = {"AccessKeyId": f"ASIA{number:016}", "SecretAccessKey": f"issued/secret+{number}",
                "SessionToken": f"issued/session+token={number:08}",
                "Expiration": stamp(self.lifetime)}
        self.issued.append(keys)
        self.origins[keys["AccessKeyId"]] = origin
        self.tokens.add(keys["SessionToken"])
        return keys

    def metadata_keys(self, origin):
        keys = dict(self.issue(origin))
        return json_reply({"Code": "Success", "Token": keys.pop("SessionToken"), **keys})

    def assume_role(self, request):
        form, (key_id, region, service) = request.form, scope_of(request)
        action, role = form.pop("Action"), form.pop("RoleArn").partition("role/")[2]
        web_token = form.pop("WebIdentityToken", None)
        expected = ("AssumeRoleWithWebIdentity", None) if web_token else ("AssumeRole", "sts")
        if (action, service) != expected or form.pop("Version") != "2011-06-15" or role == "closed":
            error = {"Code": "AccessDenied", "Message": f"Not authorized: {web_token or key_id}"}
            return Reply(403, body=f"<ErrorResponse><Error>{xml_of(error)}</Error>"
                                   "</ErrorResponse>".encode())
        if re.fullmatch(r"(parquetfs|botocore-session)-\d+", form["RoleSessionName"]):
            del form["RoleSessionName"]
        words = [role, *(value for _, value in sorted(form.items()))]
        words += [region] * (region not in (None, "us-east-1"))
        keys = self.issue(f"{' '.join(words)} < {web_token or self.origin(key_id)}")
        return Reply(200, body=(
            f'<{action}Response xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><{action}Result>'
            f"<Credentials>{xml_of(keys)}</Credentials></{action}Result></{action}Response>"
        ).encode())

    def get_role_credentials(self, request):
        token, query = request.headers.get("x-amz-sso_bearer_token", ""), request.query
        if request.path != "/federation/credentials" or not token.startswith("sso-token-"):
            return json_reply({"message": "Session token not found or invalid"}, 401,
                              {"x-amzn-ErrorType": "UnauthorizedException"})
        keys = self.issue(f"{query['account_id']} {query['role_name']} < {token}")
        role = {name[0].lower() + name[1:]: value for name, value in keys.items()}
        role["expiration"] = int(time.time() + self.lifetime) * 1000
        return json_reply({"roleCredentials": role})

    def create_token(self, request):
        """A refresh token is good once."""
        if request.path != "/token" or json.loads(request.body) != {
                "grantType": "refresh_token", "clientId": "client", "clientSecret": "client-secret",
                "refreshToken": f"refresh-token-{self.renewals}"}:
            return json_reply({"error": "invalid_grant"}, 400,
                              {"x-amzn-ErrorType": "InvalidGrantException"})
        self.renewals += 1
        return json_reply({"accessToken": f"sso-token-renewed-{self.renewals}", "expiresIn": 3600,
                           "tokenType": "Bearer", "refreshToken": f"refresh-token-{self.renewals}"})

    def container_keys(self, request):
        return self.metadata_keys(f"container < {request.headers.get('authorization')}")

    def instance_metadata(self, request):
        if (request.method, request.path) == ("PUT", "/latest/api/token"):
            has_lifetime = "x-aws-ec2-metadata-token-ttl-seconds" in request.headers
            return Reply(200, body=b"imds-token==") if has_lifetime else Reply(400)
        if request.path == ROLES_PATH:
            return Reply(200, body=b"web+role")
        if request.path != ROLES_PATH + "web+role":
            return Reply(404)
        return self.metadata_keys(f"instance < {request.headers.get('x-aws-ec2-metadata-token')}")


class HostedS3(MockS3):
    """Plays s3.test and the hosts below it, as an HTTP proxy, so that no name is looked up.

    A directory bucket gives sessions to the keys that `tokens` allows, wants one of `sessions` or
    those keys, and lists as S3 Express does: in no order, and only under whole directories."""

    def __init__(self, root, aws):
        super().__init__(root)
        self.aws, self.sessions = aws, set()

    def respond(self, request):
        url = urllib.parse.urlsplit(request.target)
        bucket = url.hostname.removesuffix(".s3.test")
        plain = type(request)(f"/{bucket}{url.path}?{url.query}", dict(request.headers), 0)
        if not bucket.endswith("--x-s3"):
            return super().respond(plain)
        key_id, _, service = scope_of(request)
        session = request.headers.get("x-amz-s3session-token")
        if service != "s3express":
            return s3_error(403, "AccessDenied")
        if session and (session not in self.sessions or "x-amz-security-token" in request.headers):
            return s3_error(400, "ExpiredToken")
        if session and self.tokens:
            plain.headers["x-amz-security-token"] = min(self.tokens)
        if "session" not in plain.query:
            return super().respond(plain)
        if self.tokens is not None and plain.headers.get("x-amz-security-token") not in self.tokens:
            return s3_error(400, "ExpiredToken")
        keys = self.aws.issue(f"session < {self.aws.origin(key_id)}")
        self.sessions.add(keys["SessionToken"])
        return Reply(200, body=f"<CreateSessionResult><Credentials>{xml_of(keys)}</Credentials>"
                               "</CreateSessionResult>".encode())

    def order(self, names):
        return sorted(names, reverse=True)

    def listing(self, bucket, query):
        if query["delimiter"] != "/" or query["prefix"][-1:] not in ("", "/"):
            return s3_error(400, "InvalidRequest")
        return super().listing(bucket, query)
