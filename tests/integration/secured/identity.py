"""An OAuth token endpoint for the client credentials grant, whose tokens a broker can verify."""

import base64
import json
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

CLIENT_ID, CLIENT_SECRET = "connect", "oauth-secret"


def _openssl(*arguments, data=None):
    return subprocess.run(
        ["openssl", *arguments], input=data, check=True, capture_output=True
    ).stdout


def _base64(data):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class IdentityProvider(ThreadingHTTPServer):
    """Serves HTTPS with the broker's certificate. `forms` holds the requests that it granted."""

    def __init__(self, stores):
        super().__init__(("127.0.0.1", 0), _Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(stores / "broker.pem")
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self.server_port}/token"
        self.forms = []

        self.key, self.jwks = stores / "signing.pem", stores / "jwks.json"
        _openssl("genrsa", "-out", self.key, "2048")
        modulus = _openssl("rsa", "-in", self.key, "-noout", "-modulus").decode().split("=")[1]
        public = {"kty": "RSA", "kid": "1", "e": "AQAB", "n": _base64(bytes.fromhex(modulus))}
        self.jwks.write_text(json.dumps({"keys": [public]}))
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def token(self):
        now = int(time.time())
        claims = {"sub": CLIENT_ID, "aud": "kafka", "iss": "test", "iat": now, "exp": now + 3600}
        # librdkafka reads past the end of a payload whose base64 needs no padding. It still parses
        # the token, but AddressSanitizer would stop the worker.
        payload = json.dumps(claims).encode()
        payload += b"" if len(payload) % 3 else b" "
        signed = f"{_base64({'alg': 'RS256', 'kid': '1'})}.{_base64(payload)}"
        signature = _openssl("dgst", "-sha256", "-sign", self.key, data=signed.encode())
        return f"{signed}.{_base64(signature)}"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        login = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        granted = self.headers["Authorization"] == f"Basic {login}"
        if granted:
            self.server.forms.append(form)
        reply = {"access_token": self.server.token()} if granted else {"error": "invalid_client"}
        body = json.dumps(reply).encode()
        self.send_response(200 if granted else 401)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
