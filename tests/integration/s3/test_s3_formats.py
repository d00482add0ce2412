"""The S3 sink's formats, read back with gzip, fastavro and pyarrow."""

import base64
import gzip
import io
import json
import random
from datetime import UTC, date, datetime, time
from decimal import Decimal

import fastavro
import pyarrow.parquet
import pytest

from harness import STRING_CONVERTER, Record

from .sinks import (
    AVRO,
    JSON,
    PARQUET,
    RAW,
    WITH_SCHEMAS,
    envelope,
    key_of,
    logical,
    queue,
    rejections,
    schema_of,
    struct,
)


def array(items):
    return {"type": "array", "items": schema_of(items)}


def mapping(keys, values):
    return {"type": "map", "keys": schema_of(keys), "values": schema_of(values)}


# Each field's schema, its value in Kafka, and what a reader is to see.
FIELDS = {
    "flag": ("boolean", True, True),
    "tiny": ("int8", -128, -128),
    "long": ("int64", -(2**63), -(2**63)),
    "single": ("float", 1.5, 1.5),
    "double": ("double", 0.1, 0.1),
    "text": ("string", "é\n😀", "é\n😀"),
    "raw": ("bytes", "AP8=", b"\0\xff"),
    "tier": ({"type": "string", "optional": True, "default": "basic"}, None, None),
    "price": (logical("Decimal", "bytes", scale="2"), "+y4=", Decimal("-12.34")),
    "day": (logical("Date", "int32"), 19753, date(2024, 1, 31)),
    "time": (logical("Time", "int32"), 1500, time(0, 0, 1, 500000)),
    "at": (logical("Timestamp", "int64"), -1000, datetime(1969, 12, 31, 23, 59, 59, tzinfo=UTC)),
    "list": (array("int32"), [1, 2], [1, 2]),
    "pairs": (mapping("int32", "string"), [[1, "a"]], [{"key": 1, "value": "a"}]),
    "inner": (struct({"n": "int16?"}, name="Inner"), {"n": 7}, {"n": 7}),
}
SCHEMA = struct({name: field[0] for name, field in FIELDS.items()}, name="shop.Order")
PAYLOAD = {name: field[1] for name, field in FIELDS.items()}
ROW = {name: field[2] for name, field in FIELDS.items()}


def read_avro(content):
    return list(fastavro.reader(io.BytesIO(content)))


def open_parquet(content):
    return pyarrow.parquet.ParquetFile(io.BytesIO(content), page_checksum_verification=True)


def read_parquet(content):
    table = open_parquet(content).read(use_threads=False)
    table.validate(full=True)
    return table.to_pylist()


def test_json_is_a_schemaless_value_a_line(sink, broker, topic, bucket):
    stamp = envelope(logical("Date", "int32"), 1)
    values = [envelope(SCHEMA, PAYLOAD), envelope(None, {"a": [1.5, None]}), stamp]
    broker.produce(topic, values)
    sink(WITH_SCHEMAS, {"json.decimal.format": "numeric"})
    first, second, third = bucket.wait(3).values()
    assert json.loads(first) == PAYLOAD | {"price": -12.34} and first.count(b"\n") == 1
    assert (second, third) == (b'{"a":[1.5,null]}\n', b"86400000\n")


def test_bytes_are_kept_with_their_separator(sink, broker, topic, bucket):
    values = [b"\0\xff\n", b"", random.Random(1).randbytes(200_000)]
    broker.produce(topic, values)
    own = {"format.bytearray.separator": " |\t", "format.bytearray.extension": ".csv"}
    sink(RAW, {"flush.size": 3})
    sink(RAW, own, {"flush.size": 3, "s3.compression.type": "gzip"})
    objects = bucket.wait(2)
    assert objects[key_of(topic, 0, extension=".bin")] == b"\n".join([*values, b""])
    packed = objects[key_of(topic, 0, extension=".csv.gz")]
    assert gzip.decompress(packed) == b" |\t".join([*values, b""])


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard"])
def test_avro_containers(sink, broker, topic, bucket, codec):
    texts = [f"{n} " * 3000 for n in range(30)]  # Enough for several blocks.
    broker.produce(topic, [envelope(SCHEMA, PAYLOAD | {"text": text}) for text in texts])
    sink(WITH_SCHEMAS, {"format.class": AVRO, "avro.codec": codec, "flush.size": len(texts)})
    content = bucket.wait(1)[key_of(topic, 0, extension=".avro")]
    assert read_avro(content) == [ROW | {"text": text} for text in texts]
    blocks = fastavro.block_reader(io.BytesIO(content))
    assert blocks.codec == codec and len(list(blocks)) > 1
    assert json.loads(blocks.metadata["avro.schema"])["connect.name"] == "shop.Order"


@pytest.mark.parametrize(
    ("codec", "extension", "compression"),
    [
        (None, ".snappy.parquet", "SNAPPY"),
        ("none", ".parquet", "UNCOMPRESSED"),
        ("gzip", ".gz.parquet", "GZIP"),
        ("zstd", ".zstd.parquet", "ZSTD"),
    ],
)
def test_parquet_types(sink, broker, topic, bucket, codec, extension, compression):
    broker.produce(topic, [envelope(SCHEMA, PAYLOAD)] * 2)
    sink(WITH_SCHEMAS, {"format.class": PARQUET, "parquet.codec": codec, "flush.size": 2})
    content = bucket.wait(1)[key_of(topic, 0, extension=extension)]
    assert read_parquet(content) == [ROW] * 2
    metadata = open_parquet(content).metadata
    columns = [metadata.row_group(0).column(i) for i in range(metadata.num_columns)]
    assert {column.compression for column in columns} == {compression}
    paths = [column.path_in_schema for column in columns]
    assert paths[-4:] == ["list.array", "pairs.array.key", "pairs.array.value", "inner.n"]
    assert json.loads(metadata.metadata[b"parquet.avro.schema"])["name"] == "Order"


def test_parquet_pages_and_statistics(sink, broker, topic, bucket):
    rng = random.Random(2)
    fields = {"n": "int64", "s": "string?", "x": "double", "one": "float", "none": "int32?"}
    schema = struct(fields | {"bits": array("boolean?")})
    rows = [
        {
            "n": n - 100,
            "s": rng.choice([None, "é", "z" * 500, "z" * 499, "a" * 500]),
            "x": n / 2,
            "one": 1.0,
            "none": None,
            "bits": [rng.choice([True, False, None]) for _ in range(rng.randrange(50))],
        }
        for n in range(1500)
    ]
    broker.produce(topic, [envelope(schema, row) for row in rows])
    sink(WITH_SCHEMAS, {"format.class": PARQUET, "flush.size": len(rows)})
    [content] = bucket.wait(1).values()
    assert read_parquet(content) == rows
    group = open_parquet(content).metadata.row_group(0)
    n, s, x, single, none, bits = (group.column(i).statistics for i in range(6))
    assert [(each.min, each.max) for each in (n, s, x, single, bits)] == [
        (-100, 1399),
        ("a" * 500, "é"),
        (0, 749.5),
        (1, 1),
        (False, True),
    ]
    assert s.null_count == sum(row["s"] is None for row in rows)
    assert none.null_count == len(rows) and not none.has_min_max
    assert group.column(5).path_in_schema == "bits.list.element"


def random_schema(rng, depth, optional_items):
    def child():
        return random_schema(rng, depth + 1, optional_items)

    kind = rng.choice(["leaf", "array", "map", "entries", "struct"]) if depth < 4 else "leaf"
    if kind == "array":
        schema = array(child() | ({} if optional_items else {"optional": False}))
    elif kind in ("map", "entries"):
        schema = mapping("string" if kind == "map" else "int64", child())
    elif kind == "struct":
        schema = struct({f"f {i}": child() for i in range(rng.randint(1, 3))})
    else:
        schema = {"type": rng.choice(["boolean", "int32", "double", "string", "bytes"])}
    return schema | {"optional": rng.random() < 0.5}


def random_value(rng, schema):
    """As JsonConverter reads it, and as pyarrow shows it."""
    kind, count = schema["type"], rng.randrange(3)
    if schema.get("optional") and rng.random() < 0.3:
        return None, None
    if kind == "struct":
        pairs = {field["field"]: random_value(rng, field) for field in schema["fields"]}
        return tuple({name: pair[i] for name, pair in pairs.items()} for i in (0, 1))
    if kind in ("array", "map"):
        pairs = [random_value(rng, schema.get("items") or schema["values"]) for _ in range(count)]
        sent, seen = ([pair[i] for pair in pairs] for i in (0, 1))
        if kind == "array":
            return sent, seen
        if schema["keys"]["type"] == "string":
            return dict(zip("ab", sent, strict=False)), list(zip("ab", seen, strict=False))
        return list(enumerate(sent)), [{"key": k, "value": v} for k, v in enumerate(seen)]
    if kind == "bytes":
        raw = rng.randbytes(count)
        return base64.b64encode(raw).decode(), raw
    value = {"boolean": count > 0, "int32": count - 1, "double": count / 4, "string": "é" * count}
    return value[kind], value[kind]


def test_parquet_holds_any_nesting(sink, broker, topic, bucket):
    rng, values, want = random.Random(3), [], []
    for number in range(40):
        fields = {name: random_schema(rng, 0, number % 2) for name in "abc"}
        schema = struct(fields, version=number)
        pairs = [random_value(rng, schema) for _ in range(25)]
        values += [envelope(schema, sent) for sent, _ in pairs]
        want.append([seen for _, seen in pairs])
    broker.produce(topic, values)
    sink(WITH_SCHEMAS, {"format.class": PARQUET, "flush.size": 25})
    assert [read_parquet(content) for content in bucket.wait(len(want)).values()] == want


def test_what_a_format_cannot_hold_is_bad_data(sink, broker, topic, bucket):
    narrow = logical("Decimal", "bytes", scale="0", **{"connect.decimal.precision": "2"})
    good = struct({"a": "int32", "d": narrow})
    cases = [
        (None, {"a": 1}, "schemaless"),
        ({"type": "string"}, "text", "this is string"),
        (struct({"e": struct({})}), {"e": {}}, "without fields"),
        (struct({"d": logical("Decimal", "bytes", scale="-1")}), {"d": "AQ=="}, "scale"),
        (good, {"a": 1, "d": "AQ=="}, None),
        (good, {"a": 2, "d": "AQAAAAA="}, "2 digits"),
        (good, {"a": 3, "d": "Ag=="}, None),
    ]
    broker.produce(topic, [envelope(schema, value) for schema, value, _ in cases])
    sink(WITH_SCHEMAS, queue(topic), {"format.class": PARQUET, "flush.size": 2})
    content = bucket.wait(1)[key_of(topic, 4, extension=".snappy.parquet")]
    assert read_parquet(content) == [{"a": 1, "d": 1}, {"a": 3, "d": 2}]
    reasons = rejections(broker, topic, 5)
    assert list(reasons) == [0, 1, 2, 3, 5]
    assert all(cases[offset][2] in reason for offset, reason in reasons.items()), reasons


HEADERS = [{"key": "h", "value": "text"}, {"key": "h", "value": "12"}]


@pytest.mark.parametrize(
    ("twins", "extension", "read", "key", "headers"),
    [
        (AVRO, ".avro", read_avro, "k", HEADERS),
        (PARQUET, ".snappy.parquet", read_parquet, {"key": "k"}, {"headers": HEADERS}),
        (JSON, ".json", lambda text: [json.loads(text)], "k", {"headers": HEADERS}),
    ],
)
def test_keys_headers_and_tombstones(
    sink, broker, topic, bucket, twins, extension, read, key, headers
):
    sent = [("h", "text"), ("h", "12")]
    records = [Record("1", "k", sent), Record("2", None, sent), Record("3", "k")]
    broker.produce(topic, [*records, Record(None, "k", sent)])
    stored = {"store.kafka.keys": True, "store.kafka.headers": True, "flush.size": 2}
    formats = {"keys.format.class": twins, "headers.format.class": twins}
    nulls = {"behavior.on.null.values": "write", "key.converter": STRING_CONVERTER}
    sink(stored, formats, nulls, queue(topic))
    objects = bucket.wait(5)
    assert objects.pop(key_of(topic, 0)) == b"1\n"
    assert {name: read(content) for name, content in objects.items()} == {
        key_of(topic, offset, folder, f".{side}{extension}"): [row]
        for offset, folder in [(0, "partition=0"), (3, "tombstone")]
        for side, row in [("keys", key), ("headers", headers)]
    }
    reasons = rejections(broker, topic, 2)
    assert "store.kafka.keys" in reasons[1] and "store.kafka.headers" in reasons[2]
