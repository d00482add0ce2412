"""A real MinIO, a client for it, and a relay in front of it for faults that it will not produce."""

import hashlib
import hmac
import http.client
import os
import subprocess
import time
from urllib.parse import quote, urlsplit
from xml.etree import ElementTree

import requests

from harness import ROOT, Process, free_port, unique, wait_until
from harness.waiting import DEADLINE
from harness.web import WebServer

VERSION = "2025.01.20.14.49.07"
KEY, SECRET, REGION = "culvert", "culvert-secret/+:", "us-east-1"


def signature_headers(method, url, query, body, service):
    """AWS's Signature Version 4. `query` is sorted and escaped."""
    now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    digest, parts = hashlib.sha256(body).hexdigest(), urlsplit(url)
    headers = {"host": parts.netloc, "x-amz-content-sha256": digest, "x-amz-date": now}
    listed = "".join(f"{name}:{value}\n" for name, value in headers.items())
    request = "\n".join([method, parts.path, query, listed, ";".join(headers), digest])
    scope = [now[:8], REGION, service, "aws4_request"]
    text = ["AWS4-HMAC-SHA256", now, "/".join(scope), hashlib.sha256(request.encode()).hexdigest()]
    key = f"AWS4{SECRET}".encode()
    for message in [*scope, "\n".join(text)]:
        key = hmac.digest(key, message.encode(), "sha256")
    credential = f"Credential={KEY}/{'/'.join(scope)}, SignedHeaders={';'.join(headers)}"
    return headers | {"Authorization": f"AWS4-HMAC-SHA256 {credential}, Signature={key.hex()}"}


def texts(response, name):
    return [
        element.text for element in ElementTree.XML(response.content).iterfind(f".//{{*}}{name}")
    ]


class Minio(Process):
    def __init__(self, folder):
        super().__init__(folder / "minio.log")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = requests.Session()
        self.http.trust_env = False
        command = [ROOT / "scripts/conda-prefix", "minio-server", VERSION]
        self.program = subprocess.check_output(command, text=True).strip() + "/bin/minio"

    def start(self):
        env = {
            "HOME": self.log_path.parent,
            "MINIO_ROOT_USER": KEY,
            "MINIO_ROOT_PASSWORD": SECRET,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
            "MINIO_DOMAIN": "store.localhost",
            "MINIO_KMS_SECRET_KEY": "lake-key:" + "A" * 43 + "=",
        }
        self.spawn([self.program, "server", "--address", f"127.0.0.1:{self.port}", "data"], env)
        self.wait_for(self._answers, "MinIO")
        return self

    def _answers(self):
        try:
            return self.request("GET", "/").ok
        except requests.ConnectionError:
            return False

    def request(self, method, path, query=None, body=b"", headers=None, service="s3"):
        url = self.url + quote(path)
        pairs = sorted((query or {}).items())
        query = "&".join(f"{name}={quote(value, safe='')}" for name, value in pairs)
        headers = signature_headers(method, url, query, body, service) | (headers or {})
        return self.http.request(
            method, f"{url}?{query}", data=body, headers=headers, timeout=DEADLINE
        )

    def call(self, *arguments, **options):
        response = self.request(*arguments, **options)
        assert response.ok, response.text
        return response

    def temporary_keys(self):
        """From MinIO's own STS, as the reply's XML and as (id, secret, token)."""
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        body = b"Action=AssumeRole&Version=2011-06-15"
        reply = self.call("POST", "/", body=body, headers=form, service="sts")
        names = "AccessKeyId", "SecretAccessKey", "SessionToken"
        return reply.content, [texts(reply, name)[0] for name in names]

    def worker_env(self, settings=None):
        """Hides this machine's own AWS set-up from a worker, and keeps that worker on loopback."""
        return (
            {name: "" for name in os.environ if name.startswith("AWS_")}
            | {
                "AWS_EC2_METADATA_DISABLED": "true",
                "AWS_ENDPOINT_URL": self.url,
                "AWS_CONFIG_FILE": self.log_path.with_name("no-config"),
                "AWS_SHARED_CREDENTIALS_FILE": self.log_path.with_name("no-credentials"),
            }
            | (settings or {})
        )


class Bucket:
    def __init__(self, minio, name=None):
        self.minio, self.name = minio, name or unique("bucket")
        minio.call("PUT", f"/{self.name}")

    def call(self, method, key="", query=None, **options):
        return self.minio.call(method, f"/{self.name}/{key}", query, **options)

    def keys(self, after=""):
        keys, query = [], {"list-type": "2"} | ({"start-after": after} if after else {})
        while True:
            page = self.call("GET", query=query)
            keys += texts(page, "Key")
            if not (tokens := texts(page, "NextContinuationToken")):
                return sorted(keys)
            query["continuation-token"] = tokens[0]

    def wait(self, count):
        """Waits for at least `count` objects, and returns all of them by name."""
        wait_until(
            lambda: len(self.keys()) >= count, lambda: f"{count} objects: {self.keys()[:20]}"
        )
        return {key: self.call("GET", key).content for key in self.keys()}

    def uploads(self, key):
        """The ids of the multipart uploads that are open for a name."""
        return texts(self.call("GET", query={"uploads": "", "prefix": key}), "UploadId")


class Relay(WebServer):
    """Passes requests on as they are, so their signatures hold. It also serves as a proxy."""

    def __init__(self, minio, tls=None):
        super().__init__(tls)
        self.minio = minio

    def answer(self, request):
        path = request.path.removeprefix(f"http://{request.headers['Host']}")
        connection = http.client.HTTPConnection("127.0.0.1", self.minio.port, timeout=DEADLINE)
        try:
            connection.request(request.method, path, request.body, dict(request.headers))
            reply = connection.getresponse()
            dropped = "content-length", "transfer-encoding", "connection"
            headers = {k: v for k, v in reply.getheaders() if k.lower() not in dropped}
            return reply.status, reply.read(), headers
        finally:
            connection.close()

    def writes(self):
        return [request for request in self.requests if request.method == "PUT"]


def error(status, code):
    return status, f"<Error><Code>{code}</Code><Message>On purpose.</Message></Error>".encode()
