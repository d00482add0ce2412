"""Short ways to run JsonSchemaConverter in the probe, and to spell its schemas and records."""

import json

from oracle import JSON, converter

JSON_SCHEMA = "io.confluent.connect.json.JsonSchemaConverter"


def object_of(**properties):
    """A JSON Schema. A property's value is its schema, or the name of its type."""
    listed = {name: {"type": p} if isinstance(p, str) else p for name, p in properties.items()}
    return {"type": "object", "properties": listed}


def frame(id, document):
    """Bytes stand for themselves."""
    body = document if isinstance(document, bytes) else json.dumps(document).encode()
    return b"\0" + id.to_bytes(4) + body


def _own(url, options, side):
    return converter("value", JSON_SCHEMA, {"schema.registry.url": url} | (options or {}), side)


def writing(url, options=None):
    """From JSON envelopes to JSON Schema."""
    return converter("value", JSON, side="input") | _own(url, options, "output")


def reading(url, options=None):
    """From JSON Schema to plain JSON."""
    plain = {"schemas.enable": False, "decimal.format": "NUMERIC"}
    return _own(url, options, "input") | converter("value", JSON, plain, "output")


def copying(url, options=None):
    return _own(url, options, ("input", "output"))
