"""Configurations and records for the S3 sink."""

import json

from harness import BYTES_CONVERTER, JSON_CONVERTER, unique

from .store import KEY, REGION, SECRET

CLASS = "io.confluent.connect.s3.S3SinkConnector"
JSON, AVRO, PARQUET, BYTE_ARRAY = (
    f"io.confluent.connect.s3.format.{name}Format"
    for name in ["json.Json", "avro.Avro", "parquet.Parquet", "bytearray.ByteArray"]
)
WITH_SCHEMAS = {"value.converter.schemas.enable": True}
RAW = {"format.class": BYTE_ARRAY, "value.converter": BYTES_CONVERTER}
SCHEDULED = {"flush.size": 100, "rotate.schedule.interval.ms": 300, "timezone": "UTC"}
NO_KEYS = {"aws.access.key.id": None, "aws.secret.access.key": None}
SMALLEST_PART = 5 << 20


def partitioner(name, settings=None):
    package = "io.confluent.connect.storage.partitioner"
    return {"partitioner.class": f"{package}.{name}Partitioner"} | (settings or {})


def by_field(names):
    return partitioner("Field", {"partition.field.name": names})


def s3_sink(bucket, topic, *layers):
    """Schemaless JSON, with an object for each record, under `layers`. None removes a setting."""
    config = {
        "name": unique("s3"),
        "connector.class": CLASS,
        "topics": topic,
        "value.converter": JSON_CONVERTER,
        "value.converter.schemas.enable": False,
        "storage.class": "io.confluent.connect.s3.storage.S3Storage",
        "format.class": JSON,
        "flush.size": 1,
        "s3.bucket.name": bucket.name,
        "s3.region": REGION,
        "store.url": bucket.minio.url,
        "aws.access.key.id": KEY,
        "aws.secret.access.key": SECRET,
        "s3.retry.backoff.ms": 10,
        "retry.backoff.ms": 100,
    }
    for layer in layers:
        config |= layer
    return {
        key: json.dumps(value) if isinstance(value, bool) else str(value)
        for key, value in config.items()
        if value is not None
    }


def queue(topic):
    return {
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": f"{topic}-bad",
        "errors.deadletterqueue.topic.replication.factor": 1,
        "errors.deadletterqueue.context.headers.enable": True,
    }


def rejections(broker, topic, count):
    """Why each record in the topic's dead letter queue is there, by its offset."""
    headers = [dict(record.headers) for record in broker.consume(f"{topic}-bad", count)]
    prefix = "__connect.errors."
    return {int(h[prefix + "offset"]): h[prefix + "exception.message"].decode() for h in headers}


def key_of(topic, offset, folder="partition=0", extension=".json", partition=0):
    return f"topics/{topic}/{folder}/{topic}+{partition}+{offset:010}{extension}"


def numbered(numbers):
    return [f'{{"n":{number}}}' for number in numbers]


def lines(texts):
    return "".join(f"{text}\n" for text in texts).encode()


def struct(fields, **attributes):
    """A schema in JsonConverter's notation. A field's is a dict, or a type with ? if optional."""
    members = [schema_of(schema) | {"field": name} for name, schema in fields.items()]
    return {"type": "struct", "fields": members} | attributes


def schema_of(schema):
    if isinstance(schema, dict):
        return schema
    return {"type": schema.rstrip("?"), "optional": schema.endswith("?")}


def logical(name, kind, **parameters):
    return {"type": kind, "name": f"org.apache.kafka.connect.data.{name}", "parameters": parameters}


def envelope(schema, payload):
    return json.dumps({"schema": schema, "payload": payload})
