"""Checks replies against the OpenAPI document."""

import re
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator

METHODS = {"get", "put", "post", "patch", "delete"}


class Contract:
    def __init__(self, document):
        self.document = document
        self.operations = {
            (method.upper(), path): operation
            for path, item in document["paths"].items()
            for method, operation in item.items()
            if method in METHODS
        }

    def find(self, response):
        """The (method, path) of the operation that `response` answers, or None."""
        asked = urlsplit(response.request.url).path.rstrip("/") or "/"
        for method, path in self.operations:
            if method == response.request.method and re.fullmatch(
                re.sub(r"{\w+}", "[^/]+", path), asked
            ):
                return method, path
        return None

    def faults(self, response):
        """How `response` departs from the document."""
        replies = self.operations.get(self.find(response), {}).get("responses", {})
        reply = replies.get(str(response.status_code))
        if not reply and response.ok:
            return [f"{response.status_code} is not documented"]
        reply = reply or self.document["components"]["responses"]["Error"]
        if "content" not in reply:
            return ["it has a body"] if response.content else []
        schema = reply["content"][response.headers["Content-Type"]]["schema"]
        validator = Draft202012Validator(schema | {"components": self.document["components"]})
        return [error.message[:300] for error in validator.iter_errors(response.json())]


def checked(worker, method, path, json=None):
    """A request that must succeed, with a reply that follows the worker's own document."""
    response = worker.request(method, path, json)
    assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
    assert not Contract(worker.call("GET", "/openapi.json")).faults(response)
    return response.json()
