"""Short ways to run AvroConverter in the probe, and to spell its schemas and records."""

import io
import json

import fastavro

from oracle import JSON, converter

AVRO = "io.confluent.connect.avro.AvroConverter"
LOGICAL = "org.apache.kafka.connect.data."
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


def every_type():
    """Fields for `envelope`, of the types that it cannot guess."""
    address = {"type": "struct", "name": "Address", "fields": [{"field": "zip", "type": "int16"}]}
    return {
        "small": "int8",
        "flag": "boolean",
        "ratio": "float",
        "score": "double",
        "raw": "bytes",
        "note": {"type": "string", "optional": True},
        "day": {"type": "int32", "name": LOGICAL + "Date"},
        "clock": {"type": "int32", "name": LOGICAL + "Time"},
        "at": {"type": "int64", "name": LOGICAL + "Timestamp"},
        "price": {"type": "bytes", "name": LOGICAL + "Decimal", "parameters": {"scale": "2"}},
        "homes": {"type": "array", "items": address},
        "tags": {"type": "map", "keys": {"type": "string"}, "values": {"type": "int32"}},
        "by_id": {"type": "map", "keys": {"type": "int32"}, "values": {"type": "string"}},
    }
