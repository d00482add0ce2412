"""What the tests of transforms share: settings, schemas in JSON, and records."""

import base64
import json

import pytest

from oracle import JSON, Failed, Message, converter

PACKAGE = "org.apache.kafka.connect.transforms."
DATA = "org.apache.kafka.connect.data."
KEEP_NULLS = {"replace.null.with.default": False}


def converters(schemas):
    """JSON that shows schemas and nulls as they are, with headers typed in the same way."""
    typed = KEEP_NULLS | {"schemas.enable": True}
    own = KEEP_NULLS | {"schemas.enable": schemas}
    return (
        converter("key", JSON, own)
        | converter("value", JSON, own)
        | converter("header", JSON, typed, "output")
        | converter("header", "org.apache.kafka.connect.storage.StringConverter", side="input")
    )


def chain(*steps):
    """Each step is a class, without its package if it is Kafka's, and then its settings."""
    config = {"transforms": ",".join(f"t{i}" for i in range(len(steps)))}
    for i, (name, settings) in enumerate(steps):
        config[f"transforms.t{i}.type"] = name if "." in name else PACKAGE + name
        config |= {f"transforms.t{i}.{key}": value for key, value in settings.items()}
    return config


def refusal(pipeline, config, sink=True):
    with pytest.raises(Failed) as caught:
        pipeline.open(config, sink)
    assert caught.value.status == "CONFIG"
    return caught.value


def field(name, kind, **more):
    return {"field": name, "type": kind} | more


def optional(name, kind, **more):
    return field(name, kind, optional=True, **more)


def struct(*fields, **more):
    return {"type": "struct", "fields": list(fields)} | more


def nested(label, *fields, **more):
    return {"field": label} | struct(*fields, **more)


def logical(label, kind, **more):
    plain = {"Date": "int32", "Time": "int32", "Timestamp": "int64", "Decimal": "bytes"}[kind]
    return {"field": label, "type": plain, "name": DATA + kind, "version": 1} | more


def decimal(label, scale, **more):
    return logical(label, "Decimal", parameters={"scale": str(scale)}, **more)


def unscaled(number):
    size = (number + (number < 0)).bit_length() // 8 + 1
    return base64.b64encode(number.to_bytes(size, signed=True)).decode()


def envelope(schema, payload):
    return {"schema": schema, "payload": payload}


def records(values, **more):
    """Each value as the key and as the value of a record. None stands for no bytes at all."""
    texts = [None if value is None else json.dumps(value) for value in values]
    more = {"headers": [("old", b"1")], "partition": 3, "timestamp": 1700000000123} | more
    return [Message(text, key=text, offset=40 + i, **more) for i, text in enumerate(texts)]
