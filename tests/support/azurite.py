"""Azure on loopback: Azurite for storage, and a mock of the servers that issue tokens.

    Azurite(scratch)       the real emulator; shared_azurite() gives one for the whole session
    MockIssuer()           Entra, and the servers of managed identities
    AzureCloud(scratch)    the two together, for the suite that every cloud runs
"""
import atexit
import base64
import contextlib
import email.utils
import functools
import hmac
import http.client
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.parse
from pathlib import Path

from support.mock_http import Mock, Reply
from support.needs import need_program
from support.relay import Relay
from support.servers import PATIENCE_SECONDS, Process, reserve_port

VERSION = "2021-12-02"
ACCOUNT, OTHER_ACCOUNT, EMULATOR_ACCOUNT = "lakeaccount", "otheraccount", "devstoreaccount1"
KEYS = {
    ACCOUNT: base64.b64encode(bytes(range(192, 256))).decode(),
    OTHER_ACCOUNT: base64.b64encode(bytes(range(64))).decode(),
    EMULATOR_ACCOUNT: "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/"
                      "KBHBeksoGMGw==",  # As Microsoft publishes it.
}
RESOURCE = "https://storage.azure.com"


def sign(account, text):
    digest = hmac.digest(base64.b64decode(KEYS[account]), text.encode(), "sha256")
    return base64.b64encode(digest).decode()


def account_sas(account=ACCOUNT, permissions="rl", expiry="2099-01-01T00:00:00Z"):
    fields = {"sp": permissions, "ss": "b", "srt": "sco", "st": "", "se": expiry, "sip": "",
              "spr": "https,http", "sv": VERSION, "ses": ""}
    fields["sig"] = sign(account, "".join(f"{line}\n" for line in [account, *fields.values()]))
    return urllib.parse.urlencode({name: value for name, value in fields.items() if value})


def storage_error(status, code, message):
    body = (f'\ufeff<?xml version="1.0" encoding="utf-8"?><Error><Code>{code}</Code><Message>'
            f"{message}\nRequestId:1f\nTime:2024-01-31T12:00:00.0000000Z</Message></Error>")
    return Reply(status, {"x-ms-error-code": code, "Content-Type": "application/xml"},
                 body.encode())


def azurite_command():
    folder = Path(sys.prefix) / "azurite/bin"
    if (folder / "azurite-blob").exists():
        return [folder / "node", folder / "azurite-blob"]
    return [need_program("azurite-blob")]


class Azurite(Process):
    """Has the accounts in KEYS, each at `url`/ACCOUNT."""
    ready_path = f"/{ACCOUNT}?comp=list&{account_sas()}"

    def __init__(self, scratch):
        self.scratch, self.port = scratch, reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def launch(self):
        accounts = ";".join(f"{name}:{key}" for name, key in KEYS.items())
        return subprocess.Popen(
            [*azurite_command(), "--blobHost", "127.0.0.1", "--blobPort", str(self.port),
             "--disableTelemetry", "--inMemoryPersistence", "--silent"],
            cwd=self.scratch, env={**os.environ, "AZURITE_ACCOUNTS": accounts},
            stdout=subprocess.DEVNULL)

    def send(self, method, path, query=None, body=b"", headers=None, account=ACCOUNT):
        """A request for CONTAINER[/KEY], signed with the account's key. It must succeed."""
        query = dict(sorted((query or {}).items()))
        headers = dict(sorted({"x-ms-date": email.utils.formatdate(usegmt=True),
                               "x-ms-version": VERSION, **(headers or {})}.items()))
        path = urllib.parse.quote(f"/{account}/{path}")
        lines = [method, "", "", str(len(body) or ""), *[""] * 8,
                 *(f"{name}:{value}" for name, value in headers.items()), f"/{account}{path}",
                 *(f"{name}:{value}" for name, value in query.items())]
        headers["Authorization"] = f"SharedKey {account}:" + sign(account, "\n".join(lines))
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        with contextlib.closing(link):
            link.request(method, f"{path}?{urllib.parse.urlencode(query)}", body, headers)
            answer = link.getresponse()
            assert answer.status < 300, answer.read()

    def make_container(self, name=None, access=None, account=ACCOUNT):
        """Gives its name. `access` is "container" or "blob" for a public one."""
        name = name or f"c{secrets.token_hex(6)}"
        headers = {"x-ms-blob-public-access": access} if access else {}
        self.send("PUT", name, {"restype": "container"}, headers=headers, account=account)
        return name

    def put(self, path, content, metadata=None, account=ACCOUNT):
        headers = {f"x-ms-meta-{name}": value for name, value in (metadata or {}).items()}
        self.send("PUT", path, body=content, headers={"x-ms-blob-type": "BlockBlob", **headers},
                  account=account)


@functools.cache
def shared_azurite():
    """It takes seconds to start, so one serves until Python exits. Make your own containers."""
    scratch = tempfile.mkdtemp(prefix="azurite-")
    atexit.register(shutil.rmtree, scratch)
    server = Azurite(scratch).__enter__()
    atexit.register(server.__exit__)
    return server


class MockIssuer(Mock):
    """Each server checks a request as the SDKs write it. `valid` has the tokens that still work."""
    TENANT, CLIENT = "contoso.onmicrosoft.com", "00000000-0000-0000-0000-00000000c11e"
    SECRET, ASSERTION, HEADER = "s3cret~with+odd&chars=", "federated.jwt.one", "identity-header"

    def __init__(self):
        super().__init__("/nonexistent")
        self.issued, self.valid = [], set()
        self.assertion, self.lifetime = self.ASSERTION, 3599

    def application(self, **proof):
        return {"AZURE_AUTHORITY_HOST": self.url, "AZURE_TENANT_ID": self.TENANT,
                "AZURE_CLIENT_ID": self.CLIENT, **proof}

    def new_token(self):
        token = f"eyJ{secrets.token_urlsafe(48)}"
        self.issued.append(token)
        self.valid.add(token)
        return token

    def grant(self, **expiry):
        answer = {"token_type": "Bearer", "access_token": self.new_token(), **expiry}
        return Reply(200, {"Content-Type": "application/json"}, json.dumps(answer).encode())

    @staticmethod
    def refusal(status, code, description):
        return Reply(status, {"Content-Type": "application/json"},
                     json.dumps({"error": code, "error_description": description}).encode())

    def entra(self, request):
        common = {"grant_type": "client_credentials", "client_id": self.CLIENT,
                  "scope": f"{RESOURCE}/.default"}
        kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
        proofs = [{"client_secret": self.SECRET},
                  {"client_assertion": self.assertion, "client_assertion_type": kind}]
        if request.method == "POST" and request.form in [{**common, **each} for each in proofs]:
            return self.grant(expires_in=self.lifetime)
        return self.refusal(401, "invalid_client", "AADSTS7000215: Invalid client secret provided.")

    def respond(self, request):
        if request.path == f"/{self.TENANT}/oauth2/v2.0/token":
            return self.entra(request)
        method, header, value, version = {
            "/metadata/identity/oauth2/token": ("GET", "metadata", "true", "2018-02-01"),
            "/app-service": ("GET", "x-identity-header", self.HEADER, "2019-08-01"),
            "/machine-learning": ("GET", "secret", self.HEADER, "2017-09-01"),
            "/cloud-shell": ("POST", "metadata", "true", None),
        }.get(request.path.rstrip("/"), (None,) * 4)
        fields = request.form if method == "POST" else request.query
        if (request.method, request.headers.get(header), fields.get("api-version"),
                fields.get("resource")) != (method, value, version, RESOURCE):
            return self.refusal(400, "invalid_request", "Identity not found")
        return self.grant(expires_on=str(int(time.time()) + self.lifetime))


class TokenGate(Relay):
    """Azurite takes a token only over TLS, and believes any. This checks one with its issuer, and
    puts a SAS in its place. Other requests pass as they are."""

    def __init__(self, azurite, issuer):
        super().__init__(azurite.url)
        self.issuer, self.page_size = issuer, None

    def respond(self, request):
        headers, target = dict(request.headers), request.target
        if not headers.get("authorization", "").startswith("Bearer "):
            return super().respond(request)
        token = headers.pop("authorization").removeprefix("Bearer ")
        if token not in self.issuer.valid or headers.get("x-ms-version", "") < "2017-11-09":
            return storage_error(401, "InvalidAuthenticationInfo",
                                 "Server failed to authenticate the request.")
        if self.page_size and "comp" in request.query and "maxresults" not in request.query:
            target += f"&maxresults={self.page_size}"
        target += ("&" if "?" in target else "?") + account_sas(request.path.split("/")[1])
        return super().respond(type(request)(target, headers, request.connection))


class AzureCloud:
    def __init__(self, scratch):
        self.exits = contextlib.ExitStack()

    def __enter__(self):
        self.azurite = shared_azurite()
        self.container = self.azurite.make_container()
        self.issuer = self.exits.enter_context(MockIssuer())
        self.server = self.exits.enter_context(TokenGate(self.azurite, self.issuer))
        self.environment = self.issuer.application(
            AZURE_CLIENT_SECRET=MockIssuer.SECRET,
            AZURE_STORAGE_SERVICE_ENDPOINT=f"{self.server.url}/{ACCOUNT}")
        return self

    def __exit__(self, *_):
        self.exits.close()

    @property
    def page_size(self):
        return self.server.page_size

    @page_size.setter
    def page_size(self, entries):
        self.server.page_size = entries

    def source(self, key):
        return f"az://{self.container}/{key}"

    def put(self, key, content):
        self.azurite.put(f"{self.container}/{key}", content)

    def delete(self, key):
        self.azurite.send("DELETE", f"{self.container}/{key}")

    def expire_tokens(self):
        self.issuer.valid.clear()

    def throttled(self):
        return storage_error(503, "ServerBusy", "The server is busy.")

    @property
    def secrets(self):
        return [MockIssuer.SECRET, *self.issuer.issued]
