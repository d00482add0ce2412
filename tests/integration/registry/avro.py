"""Short ways to run AvroConverter in the probe, and to spell its schemas and records."""

import io
import json

import fastavro

from oracle import JSON, converter

AVRO = "io.confluent.connect.avro.AvroConverter"
SUBJECTS = "io.confluent.kafka.serializers.subject."


def record(name, /, **fields):
    """An Avro schema. A field's value is its type, or a pair of type and default."""
    listed = [
        {"name": field, "type": kind[0], "default": kind[1]}
        if isinstance(kind, tuple)
        else {"name": field, "type": kind}
        for field, kind in fields.items()
    ]
    return {"type": "record", "name": name, "fields": listed}


def envelope(payload, name="User", **types):
    """A struct for JsonConverter. A field is a string or an int64 unless `types` says otherwise."""
    guess = {field: "string" if isinstance(v, str) else "int64" for field, v in payload.items()}
    kinds = {f: k if isinstance(k, dict) else {"type": k} for f, k in (guess | types).items()}
    fields = [kind | {"field": field} for field, kind in kinds.items()]
    schema = {"type": "struct", "name": name, "fields": fields}
    return json.dumps({"schema": schema, "payload": payload})


def pack(schema, datum, id=None):
    """As fastavro writes it, framed if there is an id."""
    body = io.BytesIO()
    fastavro.schemaless_writer(body, schema, datum)
    return (b"" if id is None else b"\0" + id.to_bytes(4)) + body.getvalue()


def unpack(schema, body):
    return fastavro.schemaless_reader(io.BytesIO(body), schema)


def _own(url, options):
    return ({"schema.registry.url": url} if url else {}) | (options or {})


def writing(url, options=None):
    """From JSON envelopes to Avro."""
    return converter("value", JSON, side="input") | converter(
        "value", AVRO, _own(url, options), "output"
    )


def reading(url, options=None):
    """From Avro to plain JSON."""
    return converter("value", AVRO, _own(url, options), "input") | converter(
        "value", JSON, {"schemas.enable": False}, "output"
    )


def copying(url, options=None):
    return converter("value", AVRO, _own(url, options))
