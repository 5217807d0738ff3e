"""Servers for tests and benchmarks, all on loopback. Use each in a `with`; each has a `url`.

    Mock(folder)               ours: counts, delays and faults; see mock_http.py
    MockProcess(folder)        the same in a process of its own, for timing
    MockS3, MockHub            see mock_services.py
    Nginx(folder, scratch)     HTTP and TLS, with indexes in three formats
    Minio(scratch)             S3
    PythonServer(folder)       http.server, which ignores Range
"""
import atexit
import hashlib
import hmac
import json
import os
import re
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from pathlib import Path

from support import mock_http
from support.mock_http import FAULTS, Mock, Reply
from support.mock_services import MockHub, MockS3
from support.needs import need_program

__all__ = ["FAULTS", "Minio", "Mock", "MockHub", "MockProcess", "MockS3", "Nginx", "PythonServer",
           "Reply", "reserve_port"]
PATIENCE_SECONDS = 60


def reserve_port():
    """A port that is held until Python exits."""
    holder = mock_http.hold_port()
    atexit.register(holder.close)
    return holder.getsockname()[1]


def fetch(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=PATIENCE_SECONDS) as reply:
        return reply.read()


class Process:
    """A server program, which is ready when `ready_path` answers."""
    ready_path = "/"

    def __enter__(self):
        self.process = self.launch()
        try:
            self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    def wait_until_ready(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return fetch(self.url + self.ready_path)
            except OSError:
                assert self.process.poll() is None, f"{self.process.args} has ended"
                assert time.monotonic() < deadline, f"{self.process.args} never answered"
                time.sleep(0.02)


class MockProcess(Process):
    ready_path = mock_http.COUNTS_PATH

    def __init__(self, root, delay=0):
        self.command = [sys.executable, mock_http.__file__, str(root), "--delay", str(delay)]

    def launch(self):
        process = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.url = process.stdout.readline().decode().strip()
        return process

    def take_counts(self):
        """{"requests": ..., "bytes_sent": ...} since the last call."""
        return json.loads(fetch(f"{self.url}{mock_http.COUNTS_PATH}?reset"))


class PythonServer(Process):
    def __init__(self, root):
        self.root, self.port = root, reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def launch(self):
        return subprocess.Popen(
            [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", self.root,
             str(self.port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


class Nginx(Process):
    """Serves `root` at /html/, /json/ and /xml/, by the format of the index, and at /unlisted/
    with none. It compresses for any client that allows it. `secure_url` has the certificate
    `ca_file`. /plain/PATH and /secure/PATH redirect to /PATH at `url` and `secure_url`."""
    ready_path = "/html/"

    def __init__(self, root, scratch):
        self.root, self.scratch = Path(root).resolve(), Path(scratch)
        self.port, self.secure_port = reserve_port(), reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.secure_url = f"https://127.0.0.1:{self.secure_port}"
        self.ca_file = self.scratch / "certificate.pem"

    def launch(self):
        subprocess.run(
            [need_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
             "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
             "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", self.ca_file],
            cwd=self.scratch, check=True, capture_output=True)
        locations = "".join(
            f'location /{kind}/ {{ alias "{self.root}/"; autoindex on; autoindex_format {kind}; }}'
            for kind in ("html", "json", "xml"))
        temporaries = "".join(f"{kind}_temp_path temporary;"
                              for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.scratch / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                access_log off; gzip on; gzip_types *; {temporaries}
                server {{
                    listen 127.0.0.1:{self.port};
                    listen 127.0.0.1:{self.secure_port} ssl;
                    ssl_certificate certificate.pem; ssl_certificate_key key.pem;
                    {locations}
                    location /unlisted/ {{ alias "{self.root}/"; }}
                    rewrite ^/plain(/.*) {self.url}$1;
                    rewrite ^/secure(/.*) {self.secure_url}$1;
                }}
            }}""")
        return subprocess.Popen(
            [need_program("nginx"), "-p", self.scratch, "-c", "nginx.conf", "-e", "error.log"])


class Minio(Process):
    """`environment` points parquetfs at it, with keys. `region` makes it refuse any other."""
    ready_path = "/minio/health/cluster"
    KEY, SECRET = "testkey", "testsecret/+123"

    def __init__(self, scratch, region="us-east-1"):
        self.scratch, self.region, self.port = Path(scratch), region, reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {"AWS_ENDPOINT_URL": self.url, "AWS_ACCESS_KEY_ID": self.KEY,
                            "AWS_SECRET_ACCESS_KEY": self.SECRET}
        self.buckets = set()

    def launch(self):
        settings = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off",
                    "MINIO_ROOT_USER": self.KEY, "MINIO_ROOT_PASSWORD": self.SECRET,
                    "MINIO_SITE_REGION": self.region, "MINIO_CI_CD": "on"}
        return subprocess.Popen(
            [need_program("minio"), "server", self.scratch / "data", "--quiet", "--address",
             f"127.0.0.1:{self.port}", "--certs-dir", self.scratch / "certs"],
            env={**os.environ, **settings}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def send(self, method, target, body=b"", service="s3", kind="application/octet-stream"):
        """A request that curl signs, so that nothing of ours vouches for itself."""
        return subprocess.run(
            [need_program("curl"), "-q", "-sS", "--fail-with-body", "--noproxy", "*",
             "--retry", "5", "-X", method, "--aws-sigv4", f"aws:amz:{self.region}:{service}",
             "-u", f"{self.KEY}:{self.SECRET}", "-H", f"Content-Type: {kind}",
             "-H", f"x-amz-content-sha256: {hashlib.sha256(body).hexdigest()}",
             "--data-binary", "@-", self.url + target],
            input=body, stdout=subprocess.PIPE, check=True).stdout

    def put(self, path, content):
        """Stores bytes at BUCKET/KEY, making the bucket if need be."""
        bucket = path.partition("/")[0]
        if bucket not in self.buckets:
            self.send("PUT", f"/{bucket}")
            self.buckets.add(bucket)
        self.send("PUT", "/" + urllib.parse.quote(path), content)

    def put_folder(self, path, folder):
        for file in Path(folder).rglob("*"):
            if file.is_file():
                self.put(f"{path}/{file.relative_to(folder)}", file.read_bytes())

    def make_public(self, bucket):
        rule = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"],
                "Resource": [f"arn:aws:s3:::{bucket}", f"arn:aws:s3:::{bucket}/*"]}
        policy = {"Version": "2012-10-17", "Statement": [rule]}
        self.send("PUT", f"/{bucket}?policy=", json.dumps(policy).encode())

    def presign(self, path, age_seconds=0):
        """A URL for BUCKET/KEY that was good for ten minutes when it was made."""
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(time.time() - age_seconds))
        scope = f"{stamp[:8]}/{self.region}/s3/aws4_request"
        path = "/" + urllib.parse.quote(path)
        query = urllib.parse.urlencode({
            "X-Amz-Algorithm": "AWS4-HMAC-SHA256", "X-Amz-Credential": f"{self.KEY}/{scope}",
            "X-Amz-Date": stamp, "X-Amz-Expires": 600, "X-Amz-SignedHeaders": "host"})
        request = f"GET\n{path}\n{query}\nhost:127.0.0.1:{self.port}\n\nhost\nUNSIGNED-PAYLOAD"
        digest = hashlib.sha256(request.encode()).hexdigest()
        signature = f"AWS4{self.SECRET}".encode()
        for step in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{stamp}\n{scope}\n{digest}"]:
            signature = hmac.digest(signature, step.encode(), "sha256")
        return f"{self.url}{path}?{query}&X-Amz-Signature={signature.hex()}"

    def session(self):
        """Temporary keys, named as credential_process names them."""
        answer = self.send("POST", "/", b"Action=AssumeRole&Version=2011-06-15", "sts",
                           "application/x-www-form-urlencoded").decode()
        return {name: re.search(f"<{name}>(.*?)<", answer)[1]
                for name in ("AccessKeyId", "SecretAccessKey", "SessionToken", "Expiration")}
