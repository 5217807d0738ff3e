"""Google Cloud Storage's JSON API, and the token and metadata servers that go with it.

They follow what google-auth, google-cloud-storage and gcloud send and expect."""
import base64
import dataclasses
import email.utils
import gzip
import html
import itertools
import json
import os
import re
import subprocess
import tempfile
import time
import urllib.parse
from pathlib import Path

from support.mock_http import Mock, Reply, parse_range

AUDIENCE = "https://oauth2.googleapis.com/token"
SCOPE = "https://www.googleapis.com/auth/devstorage.read_only"
UPLOAD_SERVER = {"X-GUploader-UploadID": "ADPycdst7ZSZzN7H2Yw38zD4PTx9Zu6w"}
MACHINE = "machine@project.iam.gserviceaccount.com"


def json_reply(status, document, headers=None):
    return Reply(status, {"Content-Type": "application/json; charset=UTF-8", **(headers or {})},
                 json.dumps(document).encode())


def storage_error(status, reason, message, request=None):
    """A download is refused in plain text, with no reason."""
    if request and request.query.get("alt") == "media":
        return Reply(status, {"Content-Type": "text/html; charset=UTF-8", **UPLOAD_SERVER},
                     html.escape(message).encode())
    return json_reply(status, {"error": {"code": status, "message": message, "errors": [
        {"message": message, "domain": "global", "reason": reason}]}}, UPLOAD_SERVER)


class InvalidGrant(Exception):
    pass


def demand(condition, complaint):
    if not condition:
        raise InvalidGrant(complaint)


def decode(text):
    demand(re.fullmatch(r"[\w-]+", text), "not base64url without padding")
    return base64.urlsafe_b64decode(text + "==")


def openssl(*arguments, given=None):
    return subprocess.run(["openssl", *arguments], input=given, capture_output=True, check=True,
                          timeout=60).stdout


class MockIssuer(Mock):
    """The token endpoint at /token, and a metadata server. `tokens` maps the good ones to their
    accounts, and `secrets` has all that was ever given out."""

    def __init__(self, root):
        super().__init__(root)
        self.tokens, self.secrets = {}, []
        self.logins, self.public_keys = {}, {}
        self.machine, self.universe, self.lifetime = MACHINE, None, 3599

    def secret(self, prefix):
        self.secrets.append(prefix + os.urandom(16).hex())
        return self.secrets[-1]

    def token(self, account):
        token = self.secret("ya29.")
        self.tokens[token] = account
        return token

    def user(self, account, **more):
        """What a login leaves in a file. With a `rapt_token`, that is demanded too."""
        login = {"type": "authorized_user", "client_id": "32555940559.apps.googleusercontent.com",
                 "client_secret": self.secret("+&="), "refresh_token": self.secret("1//"), **more}
        self.logins[login["refresh_token"]] = account, login
        return login

    def service_account(self, account, private_key):
        key_id = os.urandom(20).hex()
        self.public_keys[account, key_id] = openssl("pkey", "-pubout", given=private_key)
        self.secrets.append(private_key.decode().splitlines()[2])
        return {"type": "service_account", "client_email": account, "private_key_id": key_id,
                "private_key": private_key.decode(), "token_uri": f"{self.url}/token",
                "universe_domain": "googleapis.com"}

    def grant(self, account):
        return json_reply(200, {"access_token": self.token(account), "token_type": "Bearer",
                                "expires_in": self.lifetime})

    def respond(self, request):
        if request.path.startswith("/computeMetadata/"):
            reply = self.metadata(request)
            reply.headers["Metadata-Flavor"] = "Google"
            return reply
        if (request.method, request.path) != ("POST", "/token"):
            return Reply(404)
        check = {"refresh_token": self.check_login,
                 "urn:ietf:params:oauth:grant-type:jwt-bearer": self.check_assertion}
        try:
            demand(request.headers["content-type"] == "application/x-www-form-urlencoded", "type")
            return self.grant(check[request.form["grant_type"]](request.form))
        except InvalidGrant as fault:
            return json_reply(400, {"error": "invalid_grant", "error_description": str(fault)})

    def check_login(self, form):
        demand(form["refresh_token"] in self.logins, "Token has been expired or revoked.")
        account, login = self.logins[form["refresh_token"]]
        demand(all(form[name] == login[name] for name in ("client_id", "client_secret")), "client")
        demand(form.get("rapt") == login.get("rapt_token"), "reauth related error (invalid_rapt)")
        return account

    def check_assertion(self, form):
        signed, _, signature = form["assertion"].rpartition(".")
        header, claims = (json.loads(decode(part)) for part in signed.split("."))
        demand((header["alg"], header["typ"], claims["aud"]) == ("RS256", "JWT", AUDIENCE), "kind")
        demand(claims["iat"] <= time.time() < claims["exp"] <= claims["iat"] + 3600, "times")
        demand(SCOPE in claims["scope"].split(), "scope")
        demand((claims["iss"], header["kid"]) in self.public_keys, "account not found")
        with tempfile.TemporaryDirectory(dir=self.root) as folder:
            Path(folder, "key").write_bytes(self.public_keys[claims["iss"], header["kid"]])
            Path(folder, "signature").write_bytes(decode(signature))
            try:
                openssl("dgst", "-sha256", "-verify", f"{folder}/key", "-signature",
                        f"{folder}/signature", given=signed.encode())
            except subprocess.CalledProcessError:
                raise InvalidGrant("Invalid JWT Signature.") from None
        return claims["iss"]

    def metadata(self, request):
        if request.headers.get("metadata-flavor") != "Google":
            return Reply(403, body=b"Missing Metadata-Flavor:Google header.")
        path = request.path.removeprefix("/computeMetadata/v1/")
        if path == "universe/universe-domain" and self.universe:
            return Reply(200, {"Content-Type": "application/text"}, self.universe.encode())
        if path == "instance/service-accounts/default/token" and self.machine:
            return self.grant(self.machine)
        return Reply(404)


@dataclasses.dataclass
class Object:
    content: bytes  # as it is stored
    generation: int
    encoding: str = "identity"
    transforms: bool = True  # False for Cache-Control: no-transform
    is_denied: bool = False
    metageneration: int = 1

    @property
    def etag(self):
        return base64.b64encode(b"%d.%d" % (self.generation, self.metageneration)).decode()

    @property
    def seconds(self):
        return self.generation // 10**6


class MockStorage(Mock):
    """One bucket, `lake`, which takes the tokens of `issuer`.

    `readers`, unless None, are the accounts that may read it. `folders` are those of a hierarchical
    namespace. `callers` has the account of each request, or None for an anonymous one."""

    def __init__(self, root, issuer):
        super().__init__(root)
        self.issuer, self.objects, self.folders, self.callers = issuer, {}, [], []
        self.is_public = self.requester_pays = False
        self.readers = self.page_size = None
        self.generations = itertools.count(1_706_702_400_000_001)

    def put(self, key, content, **more):
        self.objects[key] = Object(content, next(self.generations), **more)

    def respond(self, request):
        found = re.fullmatch(r"(?:/download)?/storage/v1/b/([^/]+)/o(?:/([^/]+))?",
                             request.target.partition("?")[0])
        if not found:
            return Reply(404, body=b"Not Found")
        if refusal := self.check_caller(request, found[1], "get" if found[2] else "list"):
            return storage_error(*refusal, request)
        if not found[2]:
            return self.listing(request.query)
        key = urllib.parse.unquote(found[2])
        stored = self.objects.get(key)
        if not stored:
            return storage_error(404, "notFound", f"No such object: lake/{key}", request)
        if stored.is_denied:
            return storage_error(403, "forbidden", "Access denied.", request)
        if request.query.get("alt") != "media":
            return json_reply(200, self.resource(key, stored))
        return self.download(stored, request)

    def check_caller(self, request, bucket, verb):
        given = request.headers.get("authorization")
        account = given and self.issuer.tokens.get(given.removeprefix("Bearer "))
        self.callers.append(account)
        lacks = f"does not have storage.objects.{verb} access to the Google Cloud Storage bucket."
        if given and not account:
            return 401, "authError", "Invalid Credentials"
        if bucket != "lake":
            return 404, "notFound", "The specified bucket does not exist."
        if self.requester_pays and "x-goog-user-project" not in request.headers:
            return 400, "required", (
                "Bucket is a requester pays bucket but no user project provided.")
        if not self.is_public and not account:
            return 401, "required", f"Anonymous caller {lacks}"
        if self.readers is not None and account not in self.readers:
            return 403, "forbidden", f"{account} {lacks}"
        return None

    def resource(self, key, stored):
        return {"kind": "storage#object", "bucket": "lake", "name": key, "etag": stored.etag,
                "size": str(len(stored.content)), "generation": str(stored.generation),
                "updated": time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(stored.seconds))}

    def listing(self, query):
        prefix, delimiter, entries = query.get("prefix", ""), query.get("delimiter"), {}
        folders = self.folders if query.get("includeFoldersAsPrefixes") else []
        for key, stored in {**dict.fromkeys(folders), **self.objects}.items():
            if key.startswith(prefix):
                name, slash, _ = key[len(prefix):].partition(delimiter or "\0")
                if slash or stored:
                    entries[prefix + name + slash] = None if slash else self.resource(key, stored)
        after = base64.b64decode(query.get("pageToken", ""))[3:].decode()
        rest = sorted(name for name in entries if name > after)
        names = rest[:min(int(query.get("maxResults", 1000)), self.page_size or 1000)]
        page = {"kind": "storage#objects",
                "prefixes": [name for name in names if not entries[name]],
                "items": [entries[name] for name in names if entries[name]]}
        if names != rest:  # The three bytes spell "++//", which a query must escape.
            page["nextPageToken"] = base64.b64encode(b"\xfb\xef\xff" + names[-1].encode()).decode()
        if "fields" in query:
            wanted = re.findall(r"\w+", query["fields"])
            page["items"] = [{name: item[name] for name in item if name in wanted}
                             for item in page["items"]]
            page = {name: page[name] for name in page if name in wanted}
        return json_reply(200, {name: value for name, value in page.items() if value})

    def download(self, stored, request):
        content, size = stored.content, len(stored.content)
        headers = {**UPLOAD_SERVER, "ETag": stored.etag, "x-goog-generation": stored.generation,
                   "Last-Modified": email.utils.formatdate(stored.seconds, usegmt=True),
                   "x-goog-stored-content-encoding": stored.encoding,
                   "x-goog-stored-content-length": size}
        if stored.encoding == "gzip":
            if stored.transforms and "gzip" not in request.headers.get("accept-encoding", ""):
                return Reply(200, headers, gzip.decompress(content), chunked=True)
            headers["Content-Encoding"] = "gzip"
        span = parse_range(request.range, size)
        if re.match(r"\d", request.range) and int(request.range.partition("-")[0]) >= size:
            return storage_error(416, "", "Request range not satisfiable", request)
        if not span:
            return Reply(200, headers, content)
        headers["Content-Range"] = f"bytes {span[0]}-{span[1] - 1}/{size}"
        return Reply(206, headers, content[span[0]:span[1]])


class GoogleCloud:
    """A bucket and a user who may read it, as the suite that every cloud must pass wants them."""

    def __init__(self, scratch):
        self.issuer = MockIssuer(scratch)
        self.server = MockStorage(scratch, self.issuer)
        self.secrets, self.put = self.issuer.secrets, self.server.put
        self.login = Path(scratch, "login.json")

    def __enter__(self):
        self.issuer.__enter__()
        self.server.__enter__()
        self.login.write_text(json.dumps(self.issuer.user("user@example.org")))
        self.environment = {
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE": f"{self.server.url}/storage/v1/",
            "CLOUDSDK_AUTH_TOKEN_HOST": f"{self.issuer.url}/token",
            "GOOGLE_APPLICATION_CREDENTIALS": str(self.login)}
        return self

    def __exit__(self, *_):
        self.server.__exit__()
        self.issuer.__exit__()

    @property
    def page_size(self):
        return self.server.page_size

    @page_size.setter
    def page_size(self, entries):
        self.server.page_size = entries

    def source(self, key):
        return f"gs://lake/{key}"

    def delete(self, key):
        del self.server.objects[key]

    def expire_tokens(self):
        self.issuer.tokens.clear()

    def throttled(self):
        return storage_error(429, "rateLimitExceeded", "The rate limit was exceeded.")
