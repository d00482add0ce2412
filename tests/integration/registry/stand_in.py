"""A small registry in Confluent's manner, whose faults a test can choose."""

import json
import socket
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from harness import free_port


def canonical(text):
    """What is left of a schema without its white space. Key order and number spelling count."""
    try:
        return repr(json.loads(text, object_pairs_hook=tuple, parse_float=lambda real: [real]))
    except ValueError:
        return "".join(text.split())


@dataclass
class Request:
    method: str
    path: str  # As sent, with its query.
    headers: Message
    body: bytes


def error(code, message="refused"):
    """The registry's answer for a code such as 40403 or 500."""
    return int(str(code)[:3]), {"error_code": code, "message": message}


class StandIn:
    """`requests` has every call, and `posted` every registration's subject, id and schema.

    `intercept(request)` may answer in the registry's place with (status, body) or (status, body,
    headers), where a body is bytes or else sent as JSON. After `stop`, connections are refused
    until `start`. `associations` maps a topic to its subject.
    """

    def __init__(self, tls=None):
        self.tls, self.port = tls, free_port()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.versions, self.requests, self.posted, self.associations = [], [], [], {}
        self.intercept = lambda request: None
        self._server = None

    def start(self):
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.stand_in, self._server.connections = self, []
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

    def add(self, subject, schema, type="AVRO", references=(), **members):
        """Registers a schema and returns its entry. `members`, such as guid, go into that."""
        entry = {"schema": schema, "schemaType": type, "references": list(references)}
        if known := self._find(entry, subject=subject):
            return known
        twin = self._find(entry) or {
            "id": 1 + max((each["id"] for each in self.versions), default=0),
            "guid": str(uuid.uuid4()),
        }
        version = 1 + len(self._select(subject=subject))
        entry |= {"subject": subject, "version": version, "id": twin["id"], "guid": twin["guid"]}
        self.versions.append(entry | members)
        return self.versions[-1]

    def _select(self, **members):
        return [each for each in self.versions if members.items() <= each.items()]

    def _find(self, posted, **members):
        members |= {"references": posted.get("references", [])}
        members |= {"schemaType": posted.get("schemaType", "AVRO")}
        text = canonical(posted["schema"])
        return next((e for e in self._select(**members) if canonical(e["schema"]) == text), None)

    def _register(self, subject, posted):
        references = posted.get("references", [])
        entry = self.add(subject, posted["schema"], posted.get("schemaType", "AVRO"), references)
        self.posted.append(entry | {"schema": posted["schema"]})
        return 200, {name: entry[name] for name in ("id", "guid", "ruleSet") if name in entry}

    def _in_subject(self, subject, rest, query, body):
        versions = self._select(subject=subject)
        if not versions:
            return error(40401, f"Subject '{subject}' not found.")
        match rest:
            case []:
                found = self._find(json.loads(body), subject=subject)
            case ["versions", "latest"]:
                found = versions[-1]
            case ["versions", number]:
                found = next(iter(self._select(subject=subject, version=int(number))), None)
            case ["metadata"]:
                pairs = dict(zip(query["key"], query["value"], strict=True)).items()
                tags = [(e, e.get("metadata", {}).get("properties", {})) for e in versions]
                found = next((e for e, has in reversed(tags) if pairs <= has.items()), None)
        return (200, found) if found else error(40403, "Schema not found")

    def _by(self, **members):
        for entry in self._select(**members):
            return 200, {k: v for k, v in entry.items() if k not in ("id", "subject", "version")}
        return error(40403, "Schema not found")

    def answer(self, request):
        url = urlsplit(request.path)
        match request.method, [unquote(part) for part in url.path.split("/")[1:]]:
            case "POST", ["subjects", subject, "versions"]:
                return self._register(subject, json.loads(request.body))
            case _, ["subjects", subject, *rest]:
                return self._in_subject(subject, rest, parse_qs(url.query), request.body)
            case "GET", ["schemas", "ids", number]:
                return self._by(id=int(number))
            case "GET", ["schemas", "guids", guid]:
                return self._by(guid=guid)
            case "GET", ["schemas", "types"]:
                return 200, ["AVRO", "PROTOBUF", "JSON"]
            case "GET", ["associations", "resources", _, topic]:
                subject = self.associations.get(topic)
                return 200, [{"subject": subject}] if subject else []
        return error(404, "HTTP 404 Not Found")


class _Server(ThreadingHTTPServer):
    def finish_request(self, request, address):
        with suppress(OSError):  # A client may leave at any time, or refuse the certificate.
            if tls := self.stand_in.tls:
                request = tls.wrap_socket(request, server_side=True)
            with request:
                self.connections.append(request)
                super().finish_request(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        stand_in = self.server.stand_in
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        stand_in.requests.append(request)
        status, body, *headers = stand_in.intercept(request) or stand_in.answer(request)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in dict(*headers, **{"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
