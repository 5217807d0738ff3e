"""A web server on loopback that counts what it sends, adds delay, and fails on request.

Run as a program it serves a folder, prints its URL, and ends when its input closes."""
import argparse
import dataclasses
import email.utils
import html
import json
import os
import re
import select
import socket
import socketserver
import sys
import threading
import time
import urllib.parse
from pathlib import Path

COUNTS_PATH = "/.mock/counts"


@dataclasses.dataclass
class Request:
    target: str  # as it was sent
    headers: dict  # by names in lower case
    connection: int
    method: str = "GET"
    body: bytes = b""
    status: int = 0
    bytes_sent: int = 0  # of the body

    @property
    def path(self):
        return urllib.parse.unquote(self.target.partition("?")[0], errors="surrogateescape")

    @property
    def query(self):
        return dict(urllib.parse.parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def form(self):
        return dict(urllib.parse.parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def range(self):
        return self.headers.get("range", "").removeprefix("bytes=")

    def asking(self, wanted):
        """The same request with another range, or with none."""
        return dataclasses.replace(self, headers={**self.headers, "range": wanted})


@dataclasses.dataclass
class Reply:
    status: int  # 0 closes the connection with no reply
    headers: dict = dataclasses.field(default_factory=dict)
    body: bytes = b""
    file: tuple = None  # (open file, offset, size), in place of the body
    cut: bool = False  # close after half of the body
    chunked: bool = False
    tunnel: int = 0  # a port on loopback to join the connection to, as a proxy does for CONNECT


def parse_range(wanted, size):
    """(first, end) of a Range; None for the whole file."""
    found = re.fullmatch(r"(\d*)-(\d*)", wanted)
    if not found or not size:
        return None
    first, last = found.groups()
    if not first:
        return max(size - int(last), 0), size
    return int(first), min(int(last) + 1, size) if last else size


def etag_of(status):
    return f'"{status.st_ino:x}-{status.st_mtime_ns:x}-{status.st_size:x}"'


def file_reply(path, request):
    try:
        file = open(path, "rb")
    except OSError:
        return Reply(404)
    status = os.fstat(file.fileno())
    size = status.st_size
    headers = {"ETag": etag_of(status), "Accept-Ranges": "bytes",
               "Last-Modified": email.utils.formatdate(status.st_mtime, usegmt=True)}
    span = parse_range(request.range, size)
    if not span:
        return Reply(200, headers, file=(file, 0, size))
    first, end = span
    if first >= size:
        file.close()
        return Reply(416, {"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {first}-{end - 1}/{size}"
    return Reply(206, headers, file=(file, first, end - first))


def index_reply(folder):
    names = [path.name + "/" * path.is_dir() for path in sorted(folder.iterdir())]
    links = [f'<a href="{urllib.parse.quote(name)}">{html.escape(name)}</a>' for name in names]
    return Reply(200, {"Content-Type": "text/html"}, f"<pre>{'<br>'.join(links)}</pre>".encode())


def wrong_range(mock, request):
    reply = mock.respond(request)
    if reply.status != 206:
        return reply
    file, first, size = reply.file
    file.close()
    first = first - 1 if first else 1
    return mock.respond(request.asking(f"{first}-{first + size - 1}"))


def stall(mock, request):
    mock.stopping.wait()
    return Reply(0)


def ignore_range(mock, request):
    return mock.respond(request.asking(""))


def refuse(status, headers=None):
    return lambda mock, request: Reply(status, headers or {})


# Each makes the reply to one request. A retry cures any of them.
FAULTS = {
    "429": refuse(429, {"Retry-After": "0"}),
    "500": refuse(500),
    "503": refuse(503),
    "reset": refuse(0),
    "cut": lambda mock, request: dataclasses.replace(mock.respond(request), cut=True),
    "wrong_range": wrong_range,
}


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        mock = self.server.mock
        with mock.lock:
            mock.sockets.add(self.connection)
            mock.connections += 1
            number = mock.connections
        try:
            while (request := self.read_request(number)) and not mock.stopping.is_set():
                if not self.send(request, mock.answer(request)):
                    break
        except OSError:
            pass  # Clients hang up on what they no longer want.
        finally:
            with mock.lock:
                mock.sockets.discard(self.connection)

    def read_request(self, number):
        words = self.rfile.readline().decode("latin-1").split()
        headers = {}
        while line := self.rfile.readline().decode("latin-1").strip():
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
        body = self.rfile.read(int(headers.get("content-length", 0)))
        return Request(words[1], headers, number, words[0], body) if len(words) == 3 else None

    def send(self, request, reply):
        """Says whether the connection is still good."""
        request.status = reply.status
        if not reply.status:
            return False
        if reply.tunnel:
            return self.relay(reply.tunnel)
        file, offset, size = reply.file or (None, 0, len(reply.body))
        framing = {"Transfer-Encoding": "chunked"} if reply.chunked else {"Content-Length": size}
        lines = [f"{name}: {value}\r\n" for name, value in {**framing, **reply.headers}.items()]
        head = f"HTTP/1.1 {reply.status} Mock\r\n{''.join(lines)}\r\n"
        head += f"{size:x}\r\n" * reply.chunked
        size = 0 if request.method == "HEAD" else size
        # Counted first, so that a client that has the bytes finds them counted.
        request.bytes_sent = size = size // 2 if reply.cut else size
        if file:
            self.send_file(request, head.encode(), file, offset, size)
        else:
            self.connection.sendall(head.encode() + reply.body[:size])
        if reply.chunked and not reply.cut:
            self.connection.sendall(b"\r\n0\r\n\r\n")
        return not reply.cut

    def relay(self, port):
        with socket.create_connection(("127.0.0.1", port)) as far:
            self.connection.sendall(b"HTTP/1.1 200 Mock\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while True:
                for end in select.select(other, [], [])[0]:
                    if not (received := end.recv(2**16)):
                        return False
                    other[end].sendall(received)

    def send_file(self, request, head, file, offset, size):
        with file:
            file.seek(offset)
            try:
                self.connection.sendall(head)
                if size:
                    self.connection.sendfile(file, offset, size)
            except OSError:
                request.bytes_sent = file.tell() - offset
                raise


def hold_port():
    """A socket whose port the kernel gives to nobody else while it is open. The port refuses
    connections until a server that is told its number binds it with SO_REUSEADDR, as servers do."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 256


class Mock:
    """Serves `root` at `url`, with ranges and directory indexes. Use it in a `with`.

    `log` has every Request. Set `delay` to the seconds that each waits, and `intercept` to a
    function of (mock, request) that gives a Reply, or None for the usual one."""

    def __init__(self, root, delay=0):
        self.root, self.delay = Path(root), delay
        self.intercept = None
        self.log = []
        self.connections = 0
        self.lock, self.sockets, self.listener = threading.Lock(), set(), None

    def __enter__(self):
        self.holder = hold_port()
        self.port = self.holder.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()
        return self

    def __exit__(self, *_):
        with self.holder:
            self.stop()

    def start(self):
        """After a stop, it comes back on the same port."""
        self.stopping = threading.Event()
        self.listener = Listener(("127.0.0.1", self.port), Handler)
        self.listener.mock = self
        threading.Thread(target=self.listener.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        """Refuses new connections, and breaks the open ones."""
        if not self.listener:
            return
        self.stopping.set()
        self.listener.shutdown()
        self.listener.server_close()
        self.listener = None
        with self.lock:
            for each in self.sockets:
                try:
                    each.shutdown(socket.SHUT_RDWR)
                except OSError:
                    pass  # The client closed it first.

    @property
    def requests(self):
        return len(self.log)

    @property
    def bytes_sent(self):
        return sum(request.bytes_sent for request in self.log)

    def reset(self):
        self.log = []

    def fail_every(self, period, faults=tuple(FAULTS)):
        """Fails the first request and each `period`th after it, in each of the ways in turn."""
        numbers = iter(range(sys.maxsize))

        def intercept(mock, request):
            turn, rest = divmod(next(numbers), period)
            return None if rest else FAULTS[faults[turn % len(faults)]](mock, request)

        self.intercept = intercept

    def answer(self, request):
        if request.path == COUNTS_PATH:
            counts = {"requests": self.requests, "bytes_sent": self.bytes_sent}
            if "reset" in request.query:
                self.reset()
            return Reply(200, body=json.dumps(counts).encode())
        self.log.append(request)
        time.sleep(self.delay)
        intercept = self.intercept
        return (intercept and intercept(self, request)) or self.respond(request)

    def locate(self, path):
        return self.root.joinpath(*(part for part in path.split("/") if part != ".."))

    def respond(self, request):
        path = self.locate(request.path)
        if not path.is_dir():
            return file_reply(path, request)
        if request.path.endswith("/"):
            return index_reply(path)
        return Reply(301, {"Location": request.target.partition("?")[0] + "/"})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root")
    parser.add_argument("--delay", type=float, default=0, help="seconds added to each request")
    arguments = parser.parse_args()
    with Mock(arguments.root, arguments.delay) as mock:
        print(mock.url, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
