"""A mock in front of a real server, so that its requests can be counted, changed and failed."""
import http.client
import ssl
import urllib.parse

from support.mock_http import Mock, Reply


class Relay(Mock):
    """Passes each request to `upstream` as it came, Host and all, so a signature still holds."""

    def __init__(self, upstream, ca_file=None):
        super().__init__("/nonexistent")
        self.upstream = urllib.parse.urlsplit(upstream)
        self.tls = ca_file and ssl.create_default_context(cafile=ca_file)

    def respond(self, request):
        link = (http.client.HTTPSConnection(self.upstream.netloc, timeout=60, context=self.tls)
                if self.tls else http.client.HTTPConnection(self.upstream.netloc, timeout=60))
        try:
            link.request(request.method, request.target, request.body or None, request.headers)
            answer = link.getresponse()
            framing = ("content-length", "transfer-encoding", "connection", "keep-alive")
            headers = {name: value for name, value in answer.getheaders()
                       if name.lower() not in framing}
            return Reply(answer.status, headers, answer.read())
        finally:
            link.close()
