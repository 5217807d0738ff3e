"""S3 for the suite that every cloud must pass: tests/remote/test_remote_clouds.py."""
import json
import os
from pathlib import Path

from support.mock_http import Mock, Reply
from support.mock_services import MockS3, s3_error


class AmazonCloud:
    """One bucket, and a container's endpoint that gives out its keys."""
    SECRET = "the-secret-access-key"

    def __init__(self, scratch):
        self.bucket = Path(scratch, "lake")
        self.bucket.mkdir()
        self.server, self.issuer = MockS3(scratch), Mock(scratch)
        self.issuer.intercept = self.issue
        self.server.tokens, self.secrets = set(), [self.SECRET]

    def __enter__(self):
        self.server.__enter__()
        self.issuer.__enter__()
        self.environment = {"AWS_ENDPOINT_URL_S3": self.server.url,
                            "AWS_CONTAINER_CREDENTIALS_FULL_URI": self.issuer.url}
        return self

    def __exit__(self, *_):
        self.server.__exit__()
        self.issuer.__exit__()

    def issue(self, mock, request):
        token = f"session-token-{os.urandom(8).hex()}"
        self.server.tokens.add(token)
        self.secrets.append(token)
        return Reply(200, body=json.dumps({
            "AccessKeyId": "ASIAIOSFODNN7EXAMPLE", "SecretAccessKey": self.SECRET, "Token": token,
            "Expiration": "2999-01-01T00:00:00Z"}).encode())

    @property
    def page_size(self):
        return self.server.page_size

    @page_size.setter
    def page_size(self, entries):
        self.server.page_size = entries or 1000

    def source(self, key):
        return f"s3://lake/{key}"

    def put(self, key, content):
        path = self.bucket / key
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.bucket.parent / "new").write_bytes(content)
        (self.bucket.parent / "new").replace(path)

    def delete(self, key):
        (self.bucket / key).unlink()

    def expire_tokens(self):
        self.server.tokens.clear()

    def throttled(self):
        return s3_error(503, "SlowDown", "Please reduce your request rate.")
