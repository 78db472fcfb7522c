"""Stands between Tarn and the test S3 server, and fails the requests that a test chooses."""

import contextlib
import http.client
import math
import socket
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tools.s3_server import HOST

# Faults besides an HTTP status.
HANG_UP = "hang up"
SILENCE = "silence"
LOST_ANSWER = "lost answer"  # the store acts, and the client never hears of it
LATE = "late"  # the client hears nothing, and the store acts once the fault is over
CUT_BODY = "cut body"

ERROR_CODES = {403: "AccessDenied", 500: "InternalError", 503: "SlowDown", 507: "StorageFull"}


@dataclass
class Fault:
    kind: int | str
    method: str | None
    suffix: str
    limit: float
    spared: int
    hits: int = 0


class FaultyProxy(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, s3):
        super().__init__((HOST, 0), _Handler)
        self.s3 = s3
        self.endpoint = f"{HOST}:{self.server_port}"
        self.requests = []  # (method, path, headers)
        self.busy = set()  # the threads with a request that is under way
        self._changed = threading.Condition()
        self._fault = None

    @contextlib.contextmanager
    def failing(self, kind, method=None, suffix="", times=math.inf, spared=0):
        """Fails requests with that method and end of path, after the spared. Yields the `Fault`."""
        self._fault = Fault(kind, method, suffix, times, spared)
        try:
            yield self._fault
        finally:
            with self._changed:
                self._fault = None
                self._changed.notify_all()

    @contextlib.contextmanager
    def counting_request(self):
        thread = threading.get_ident()
        self.busy.add(thread)
        try:
            yield
        finally:
            self.busy.discard(thread)

    def take_fault(self, method, path):
        with self._changed:
            fault = self._fault
            if fault is None or fault.hits >= fault.limit or fault.method not in (None, method):
                return None
            if not path.partition("?")[0].endswith(fault.suffix):
                return None
            if fault.spared > 0:
                fault.spared -= 1
                return None
            fault.hits += 1
            if fault.kind in (SILENCE, LATE):
                self._changed.wait_for(lambda: self._fault is not fault)
            return fault.kind

    def handle_error(self, request, client_address):
        """Clients that give up halfway are expected."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, self.headers))
        with self.server.counting_request():
            self.act(self.server.take_fault(self.command, self.path), body)

    def act(self, fault, body):
        self.close_connection = isinstance(fault, str)
        if fault in ERROR_CODES:
            # Like Amazon's, the message repeats the credentials that came with the request.
            sent = f"{self.headers['Authorization']} {self.headers['X-Amz-Security-Token']}"
            error = f"<Error><Code>{ERROR_CODES[fault]}</Code><Message>{sent}</Message></Error>"
            self.answer(fault, [("Content-Length", len(error))], error.encode())
        elif fault not in (HANG_UP, SILENCE):
            status, headers, content = self.ask_store(body)
            if fault not in (LOST_ANSWER, LATE):
                self.answer(status, headers, content[:-1] if fault == CUT_BODY else content)

    do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = relay  # noqa: N815

    def ask_store(self, body):
        # The Host header stays, since it is signed.
        with contextlib.closing(http.client.HTTPConnection(HOST, self.server.s3.port)) as store:
            store.request(self.command, self.path, body or None, dict(self.headers))
            response = store.getresponse()
            content = response.read()
        headers = [each for each in response.getheaders() if each[0] != "Transfer-Encoding"]
        if response.getheader("Content-Length") is None:
            headers.append(("Content-Length", len(content)))
        return response.status, headers, content

    def answer(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)


@contextlib.contextmanager
def running_proxy(s3):
    with FaultyProxy(s3) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


@contextlib.contextmanager
def closed_port():
    """A port that refuses connections, and that nobody else can take meanwhile."""
    with socket.socket() as holder:
        holder.bind((HOST, 0))
        yield holder.getsockname()[1]
