"""What MinIO cannot play: AWS's regions and tokens, keys that it refuses, and Hugging Face."""
import json
import re
import urllib.parse
from xml.sax.saxutils import escape

from support.mock_http import Mock, Reply, etag_of, file_reply


def s3_error(status, code, message="", headers=None):
    body = f"<Error><Code>{code}</Code><Message>{escape(message)}</Message></Error>"
    return Reply(status, headers or {}, body.encode())


class MockS3(Mock):
    """Each folder in `root` is a bucket. It reads a signature's claims, but does not verify it.

    `region` redirects requests signed for another. `tokens`, unless None, are the session tokens
    still good. `extra_keys` are listed but cannot be read."""

    def __init__(self, root, delay=0):
        super().__init__(root, delay)
        self.region, self.tokens, self.extra_keys, self.page_size = None, None, [], 1000

    def respond(self, request):
        scope = re.search(r"Credential=[^/]+/\d+/([^/]+)/s3/",
                          request.headers.get("authorization", ""))
        if scope and "x-amz-content-sha256" not in request.headers:
            return s3_error(400, "InvalidRequest", "Missing required header")
        if scope and self.region not in (None, scope[1]):
            return s3_error(301, "PermanentRedirect", headers={"x-amz-bucket-region": self.region})
        token = request.headers.get("x-amz-security-token")
        if self.tokens is not None and token not in self.tokens:
            return s3_error(400, "ExpiredToken", f"The provided token {token} has expired.")
        bucket, _, key = request.path[1:].partition("/")
        if not self.locate(bucket).is_dir():
            return s3_error(404, "NoSuchBucket")
        if not key:
            return self.listing(self.locate(bucket), request.query)
        path = self.locate(request.path)
        return file_reply(path, request) if path.is_file() else s3_error(404, "NoSuchKey")

    def order(self, names):
        return sorted(names)

    def listing(self, bucket, query):
        files = {str(path.relative_to(bucket)): path
                 for path in bucket.rglob("*") if path.is_file()}
        prefix, entries = query["prefix"], {}
        for key in [*files, *self.extra_keys]:
            if not key.startswith(prefix):
                continue
            name, slash, _ = key[len(prefix):].partition("/")
            encoded = urllib.parse.quote_plus(prefix + name + slash, safe="/")
            status = files.get(key, bucket).stat()
            entries[name + slash] = (
                f"<CommonPrefixes><Prefix>{encoded}</Prefix></CommonPrefixes>" if slash else
                f"<Contents><Key>{encoded}</Key><Size>{status.st_size}</Size>"
                f"<ETag>{escape(etag_of(status))}</ETag></Contents>")
        first = int(query.get("continuation-token", "+/=0").removeprefix("+/="))
        end = first + min(int(query["max-keys"]), self.page_size)
        page = "".join(entries[name] for name in self.order(entries)[first:end])
        if end < len(entries):
            page += f"<NextContinuationToken>+/={end}</NextContinuationToken>"
        return Reply(200, body=(
            f"<ListBucketResult>{page}<IsTruncated>{str(end < len(entries)).lower()}</IsTruncated>"
            "<EncodingType>url</EncodingType></ListBucketResult>").encode())


class Cdn(Mock):
    """Honours the signatures of one `epoch`; one made for a range is good for that range alone."""
    epoch = 0

    def respond(self, request):
        query = request.query
        if query.get("Signature") != f"signed-in-epoch-{self.epoch}":
            return Reply(403, body=b"Request has expired")
        if query.get("range", request.range) != request.range:
            return Reply(403, body=b"Auth failed: invalid range")
        return file_reply(self.locate(request.path), request)


class MockHub(Mock):
    """The dataset `owner/name`. Each folder in `root` is a commit, and `revisions` names them.

    Files redirect to `cdn`, on another port. With a `token` the dataset is private."""
    kind = "datasets"  # or "models", whose files' URLs leave it out

    def __init__(self, root, revisions, delay=0):
        super().__init__(root, delay)
        self.revisions, self.token, self.page_size = revisions, None, 1000
        self.cdn = Cdn(root, delay)

    def __enter__(self):
        self.cdn.__enter__()
        return super().__enter__()

    def __exit__(self, *_):
        super().__exit__()
        self.cdn.__exit__()

    def respond(self, request):
        start = f"/api/{self.kind}" if request.path.startswith("/api/") else (
            "/datasets" * (self.kind == "datasets"))
        call = re.fullmatch(f"{start}/owner/name/(revision|tree|resolve)/([^/]+)/?(.*)",
                            request.target.partition("?")[0])
        if not call or (
                self.token and request.headers.get("authorization") != f"Bearer {self.token}"):
            return Reply(401, {"X-Error-Code": "RepoNotFound"})
        revision, path = urllib.parse.unquote(call[2]), urllib.parse.unquote(call[3])
        commit = self.revisions.get(revision, revision)
        if not self.locate(commit).is_dir():
            return Reply(404, {"X-Error-Code": "RevisionNotFound"})
        found = self.locate(f"{commit}/{path}")
        if call[1] == "revision":
            info = {"sha": commit, "lastModified": "2024-03-07T12:02:34.000Z"}
            return Reply(200, body=json.dumps(info).encode())
        if call[1] == "tree" and found.is_dir():
            return self.tree(request, self.locate(commit), found)
        if call[1] == "resolve" and found.is_file():
            signed = (f"{self.cdn.url}/{commit}/{call[3]}"
                      f"?Signature=signed-in-epoch-{self.cdn.epoch}"
                      + f"&range={request.range}" * bool(request.range))
            return Reply(302, {"Location": signed, "X-Linked-Size": found.stat().st_size})
        return Reply(404, {"X-Error-Code": "EntryNotFound"})

    def tree(self, request, top, folder):
        recursive = request.query.get("recursive") == "true"
        items = [{"type": "directory" if path.is_dir() else "file", "oid": "0" * 40,
                  "path": str(path.relative_to(top)), "size": path.is_file() * path.stat().st_size}
                 for path in sorted(folder.rglob("*") if recursive else folder.iterdir())]
        first = int(request.query.get("cursor", 0))
        end = first + self.page_size
        query = urllib.parse.urlencode({**request.query, "cursor": end})
        link = f'<{self.url}{request.target.partition("?")[0]}?{query}>; rel="next"'
        return Reply(200, {"Link": link} if end < len(items) else {},
                     json.dumps(items[first:end]).encode())
