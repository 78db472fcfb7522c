"""Stands between a node and its catalog server, and fails at the request that a test chooses."""

import contextlib
import select
import socket
import socketserver
import threading

from tools.server import HOST

LOST_REQUEST = "lost request"
LOST_ANSWER = "lost answer"  # the server acts, and the node never hears of it
SILENCE = "silence"


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target_port):
        super().__init__((HOST, 0), _Handler)
        self.target_port, self.port = target_port, self.server_address[1]
        self.is_closed = False  # to new connections
        self.has_failed = threading.Event()
        self.answered_bytes = 0
        self._fault = None

    def fail_once(self, kind, request, then_close=False):
        """At the next request with these bytes in it."""
        self.has_failed.clear()
        self._fault = (kind, request, then_close)

    def take_fault(self, data):
        if self._fault is None or self._fault[1] not in data:
            return None
        (kind, _, self.is_closed), self._fault = self._fault, None
        self.has_failed.set()
        return kind


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        if self.server.is_closed:
            return
        with (
            contextlib.suppress(OSError),
            socket.create_connection((HOST, self.server.target_port)) as target,
        ):
            for each in (self.request, target):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._relay(self.request, target)

    def _relay(self, node, target):
        while True:
            source = select.select([node, target], [], [])[0][0]
            if not (data := source.recv(1 << 16)):
                return
            if source is target:
                self.server.answered_bytes += len(data)
                node.sendall(data)
                continue
            fault = self.server.take_fault(data)
            if fault in (None, LOST_ANSWER):
                target.sendall(data)
            if fault == LOST_ANSWER:
                target.recv(1 << 16)
            while fault == SILENCE and node.recv(1 << 16):
                pass
            if fault:
                return


@contextlib.contextmanager
def relaying(lake):
    """Sends the first node's connections through a relay."""
    with Relay(lake.server.port) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,)).start()
        try:
            lake.node.execute(f"ALTER SERVER tarn_catalog OPTIONS (SET port '{relay.port}')")
            yield relay
        finally:
            relay.shutdown()
