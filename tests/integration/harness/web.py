"""An HTTP server on loopback, whose answers a test chooses."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .process import free_port


@dataclass
class Request:
    method: str
    path: str  # As sent, with its query.
    headers: Message
    body: bytes


class WebServer:
    """`requests` has every call. `tls` is a server's ssl.SSLContext.

    `intercept(request)`, or else `answer(request)`, gives (status, body) or (status, body,
    headers), where a body is bytes or else sent as JSON. After `stop`, connections are refused
    until `start`.
    """

    def __init__(self, tls=None):
        self.tls, self.port = tls, free_port()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.requests = []
        self.intercept = lambda request: None
        self._server = None

    def answer(self, request):
        return 200, b""

    def start(self):
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.owner, self._server.connections = self, []
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def stop(self):
        server, self._server = self._server, None
        if server:
            server.shutdown()
            server.server_close()
            for connection in server.connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


class _Server(ThreadingHTTPServer):
    def finish_request(self, request, address):
        with suppress(OSError):  # A client may leave at any time, or refuse the certificate.
            if tls := self.owner.tls:
                request = tls.wrap_socket(request, server_side=True)
            with request:
                self.connections.append(request)
                super().finish_request(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        owner = self.server.owner
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        owner.requests.append(request)
        status, body, *headers = owner.intercept(request) or owner.answer(request)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in dict(*headers, **{"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_DELETE = do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, *arguments):
        pass
