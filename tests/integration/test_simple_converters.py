"""The simple converters, and the SDK's text and map order, beside Java's own."""

import base64
import json
import random
import re
import struct

import pytest

from harness import BYTES_CONVERTER, STRING_CONVERTER
from oracle import JSON, Failed, Message, Rejected, converter

pytest_plugins = ["oracle"]

HEADER = "org.apache.kafka.connect.storage.SimpleHeaderConverter"
NUMBERS = {"Short": "h", "Integer": "i", "Long": "q", "Float": "f", "Double": "d", "Boolean": "?"}
SCHEMALESS = {"schemas.enable": False}
DAY = 86_400_000
HOLE = re.compile(rb'"(items|keys|values)":null')
LONG_EXPONENT = re.compile(r"[eE]-?\d{4}")


def through(part, reader, writer, reader_options=None, writer_options=None):
    reading = converter(part, reader, reader_options, "input")
    return reading | converter(part, writer, writer_options, "output")


def on_headers(pipeline, config, texts):
    results = pipeline.run(config, [Message(headers=[("h", text)]) for text in texts])
    return [each if isinstance(each, Rejected) else each.headers[0][1] for each in results]


def on_values(pipeline, config, values):
    results = pipeline.run(config, values)
    return [each if isinstance(each, Rejected) else each.value for each in results]


def differences(inputs, ours, java):
    return [row for row in zip(inputs, ours, java, strict=True) if row[1] != row[2]][:10]


def assert_same(probe, oracle, config, inputs, run=on_values):
    """Returns the results, of which most must be data."""
    ours = run(probe, config, inputs)
    assert not differences(inputs, ours, run(oracle, config, inputs))
    assert sum(isinstance(each, bytes) for each in ours) > len(ours) / 2
    return ours


def envelope(schema, payload):
    return json.dumps({"schema": schema, "payload": payload})


def logical(name, kind, **more):
    return {"type": kind, "name": f"org.apache.kafka.connect.data.{name}", "version": 1, **more}


def decimal(unscaled, scale):
    size = (unscaled + (unscaled < 0)).bit_length() // 8 + 1
    payload = base64.b64encode(unscaled.to_bytes(size, signed=True)).decode()
    return logical("Decimal", "bytes", parameters={"scale": str(scale)}), payload


def random_data(rng, depth=0):
    """A schema and a payload, of the types that Java prints without loss."""
    kind = rng.choice(
        ["int8", "int64", "float", "double", "boolean", "string", "decimal"]
        + ["array", "map", "struct"] * (2 - depth)
    )
    if kind == "decimal":
        return decimal(
            rng.randint(-1, 1) * rng.getrandbits(rng.randrange(300)), rng.randint(-9, 50)
        )
    if kind == "struct":
        fields = {f'f"{at}': random_data(rng, depth + 1) for at in range(rng.randrange(4))}
        schemas = [own | {"field": name, "optional": True} for name, (own, _) in fields.items()]
        payload = {name: rng.choice([own, own, None]) for name, (_, own) in fields.items()}
        return {"type": kind, "fields": schemas}, payload
    if kind in ("array", "map"):
        schema, payload = random_data(rng, depth + 1)
        schema, items = schema | {"optional": True}, [payload, None, payload][: rng.randrange(4)]
        if kind == "array":
            return {"type": kind, "items": schema}, items
        pairs = {str(rng.random()): item for item in items}
        return {"type": kind, "keys": {"type": "string"}, "values": schema}, pairs
    payloads = {
        "int8": rng.randint(-128, 127),
        "int64": rng.getrandbits(64) - 2**63,
        "float": rng.randint(-4000, 4000) / 16,
        "double": round(rng.random(), 6) * 2.0 ** rng.randint(-8, 8),
        "boolean": rng.random() < 0.5,
        "string": "".join(rng.choices('ab "\\\n,=é😀', k=rng.randrange(6))),
    }
    return {"type": kind}, payloads[kind]


def test_any_value_is_written_as_java_writes_it(probe, oracle):
    rng = random.Random(1)
    inputs = [envelope(*random_data(rng)) for _ in range(1500)]
    inputs += [envelope(*decimal(-(7**power), 12)) for power in (500, 3000, 40_000)]
    assert_same(probe, oracle, through("value", JSON, STRING_CONVERTER), inputs)
    blob = {"type": "bytes"}
    inputs += [envelope(blob, "AAH+/w=="), envelope({"type": "array", "items": blob}, ["", "AA=="])]
    assert_same(probe, oracle, through("header", JSON, HEADER), inputs, on_headers)


def test_dates_are_written_as_java_writes_them_in_utc(probe, oracle):
    rng = random.Random(2)
    date, time = logical("Date", "int32"), logical("Time", "int32")
    timestamp = logical("Timestamp", "int64")
    inputs = [envelope(date, rng.randint(1, 2_900_000)) for _ in range(200)]
    inputs += [envelope(time, rng.randrange(DAY)) for _ in range(100)]
    inputs += [envelope(timestamp, rng.randrange(DAY, 2**48) | 1) for _ in range(200)]
    assert_same(probe, oracle, through("header", JSON, HEADER), inputs, on_headers)

    inputs += [envelope(timestamp, rng.randrange(-(2**47), 0)) for _ in range(300)]
    inputs += [envelope(date, day) for day in (-141428, -141427, -719162, -719165, -1, 0)]
    assert_same(probe, oracle, through("value", JSON, STRING_CONVERTER), inputs)


HEADER_TEXTS = (
    r"""
    0 -0 1 -1 +1 007 127 128 -128 -129 32767 32768 2147483647 2147483648 9223372036854775807
    9223372036854775808 -9223372036854775808 -9223372036854775809 123456789012345678901234567890
    1.0 1.5 1.50 -0.5 .5 5. 0.1 0.001 0.0001 1.0E-4 1.0E7 1.0E20 1.0E39 1.5E300 1e3 1E3 1.0E400
    1.23456789012 1.2345679 3.4028235E38 4.9E-324 1.4E-45 0.0 -0.0 NaN Infinity - -- 1-2 1.2.3
    true false True TRUE truex null nullx 12:30 1,2 1] 0x10 3E5f
    550e8400-e29b-41d4-a716-446655440000
    2023-11-14 2023-13-01 2023-02-30 1969-07-20 1970-01-01 1970-01-02 9999-12-31 2023-11-14T
    22:13:20.000Z 24:00:00.000Z 22:13:20Z 2023-11-14T22:13:20.123Z 2023-11-14T22:13:20Z
    [] [1] [1,2] [1,300] [300,1,70000] [1,] [,1] [1,2]x [1,2.5] [1.5,2.5] [null] [1,null] [true]
    ["a","b"] ["a",1] ["a",1,null] [a] ["a\"b"] ["a\\b"] ["a,b:c]"] [[1],[2]] [[],[]] [2023-11-14]
    {} {"a":1} {"a":1,"b":70000} {"a":"x","b":2} {"a":1,"a":2} {"a":null} {"a":1,"b":null} {1:2}
    {"z":1,"a":2} {"a":{"b":[1]}} {"a"} {"a":} {"a":1,} {null:1} {1:2,300:4} "quoted" " é 😀
""".split()
    + ["", " ", " 1", "1 ", "[1, 2]", '{"a": 1}', "404 not found"]
)


def mutated(rng, text):
    at = rng.randrange(len(text) + 1)
    return text[:at] + rng.choice(["", *'0123456789-.,:E"[]{}']) + text[at + rng.randrange(2) :]


def header_texts():
    rng = random.Random(3)
    texts = HEADER_TEXTS + [mutated(rng, rng.choice(HEADER_TEXTS)) for _ in range(4000)]
    texts += [str(rng.randint(-(10**6), 10**6) / 10 ** rng.randint(0, 8)) for _ in range(500)]
    # Java needs minutes for a number with a long exponent.
    return [text.encode() for text in dict.fromkeys(texts) if not LONG_EXPONENT.search(text)]


def test_header_text_is_never_rewritten(probe):
    texts = [*header_texts(), b"\xff\x00\xfe", b'["\xff"]', b"1\x00", b"[" * 5000, None]
    assert not differences(texts, on_headers(probe, converter("header", HEADER), texts), texts)


def test_header_types_are_javas_wherever_java_keeps_the_text(probe, oracle):
    texts = header_texts()
    again = on_headers(oracle, converter("header", HEADER), texts)
    kept = [text for text, result in zip(texts, again, strict=True) if text == result]
    typed = through("header", HEADER, JSON)
    # An empty or a mixed container has a schema with a hole in Java, and none here.
    java = dict(zip(kept, on_headers(oracle, typed, kept), strict=True))
    java = {text: r for text, r in java.items() if isinstance(r, bytes) and not HOLE.search(r)}
    java = {text: result for text, result in java.items() if not re.search(rb"\[]|{}", text)}
    assert not differences(java, on_headers(probe, typed, java), java.values())
    kinds = {json.loads(result)["schema"]["type"] for result in java.values()}
    assert len(kinds) == 11, "every type but struct"
    assert_same(probe, oracle, through("header", HEADER, STRING_CONVERTER), kept, on_headers)


@pytest.mark.parametrize(("name", "code"), NUMBERS.items())
def test_number_converters(probe, oracle, name, code):
    rng, size = random.Random(4), struct.calcsize(code)
    class_name = f"org.apache.kafka.connect.converters.{name}Converter"
    inputs = [struct.pack(f">{code}", rng.randint(-1, 1) * rng.randrange(30000)) for _ in range(99)]
    inputs += [None, b"", b"\x02", b"\xff" * size, b"\x80".ljust(size, b"\0"), bytes(size + 1)]
    assert_same(probe, oracle, converter("value", class_name), inputs)
    assert_same(probe, oracle, through("header", class_name, JSON), inputs, on_headers)


@pytest.mark.parametrize("name", [*NUMBERS, "ByteArray"])
def test_only_the_converters_own_type_is_written(probe, oracle, name):
    data = [({"type": kind}, 1) for kind in ("int8", "int16", "int32", "int64", "float", "double")]
    data += [({"type": "boolean"}, True), ({"type": "string"}, "1"), ({"type": "bytes"}, "AQ==")]
    data += [(logical("Date", "int32"), 1), (logical("Timestamp", "int64"), 1), decimal(1, 0)]
    inputs = [envelope(schema, payload) for schema, payload in data]
    inputs += [envelope(schema | {"optional": True}, None) for schema, _ in data]
    config = through("value", JSON, f"org.apache.kafka.connect.converters.{name}Converter")
    ours = on_values(probe, config, inputs)
    assert not differences(inputs, ours, on_values(oracle, config, inputs))
    assert sum(isinstance(each, bytes) for each in ours) == 1


WESTERN, JAPANESE = "Grüße, señor", "日本語 — カタカナ"
ENCODINGS = {
    WESTERN: "latin1 ISO8859_1 ISO-8859-15 windows-1252 Cp1252 IBM037 Cp1047 cp850".split(),
    WESTERN + "😀": "utf8 UTF-16 UTF-16LE UTF-16BE UTF-32 UTF-32LE GB18030".split(),
    JAPANESE: "Shift_JIS SJIS EUC-JP EUC_JP".split(),
    "日本語①": "windows-31j MS932".split(),
    "中文": "GBK GB2312 MS950".split(),
    "한국어": "EUC-KR MS949".split(),
    "Привет": "KOI8-R windows-1251".split(),
    "": "US-ASCII ASCII".split(),
}


def test_string_encodings(probe, oracle):
    plain = bytes(range(32, 127)).decode() + "\n\t"
    for text, names in ENCODINGS.items():
        for name in names:
            options = {"converter.encoding": name}
            writing = through("value", STRING_CONVERTER, STRING_CONVERTER, None, options)
            reading = through("value", STRING_CONVERTER, STRING_CONVERTER, options)
            written = assert_same(probe, oracle, writing, [text, plain, text * 300, "", None])
            assert_same(probe, oracle, reading, written)


@pytest.mark.parametrize("name", ["UTF-16", "UTF-32"])
def test_a_byte_order_mark_is_obeyed(probe, oracle, name):
    inputs = [f"\ufeff{WESTERN}".encode(name + order) for order in ("LE", "BE")]
    inputs.append(WESTERN.encode(name + "BE"))
    config = through("value", STRING_CONVERTER, STRING_CONVERTER, {"converter.encoding": name})
    assert set(assert_same(probe, oracle, config, inputs)) == {WESTERN.encode()}


@pytest.mark.parametrize("prefix", ["", "key.", "value."])
@pytest.mark.parametrize("direction", ["serializer", "deserializer"])
def test_encoding_settings_rank_as_in_java(probe, oracle, prefix, direction):
    options = {"converter.encoding": "ISO-8859-1", f"{prefix}{direction}.encoding": "UTF-16LE"}
    config = {}
    for part in ("key", "value", "header"):
        config |= converter(part, STRING_CONVERTER, options)
    records = [Message(b"v\0", b"k\0", [("h", b"h\0")])]
    assert probe.run(config, records) == oracle.run(config, records)


@pytest.mark.parametrize("name", ["UTF-9", "", "ASCII//IGNORE"])
def test_unknown_encoding_is_refused(probe, oracle, name):
    for pipeline in (probe, oracle):
        with pytest.raises(Failed, match="Unsupported encoding"):
            pipeline.open(converter("value", STRING_CONVERTER, {"converter.encoding": name}))


def test_bytes_pass_unchanged(probe, oracle):
    inputs = [bytes(range(256)), b"\0", b"", None]
    assert assert_same(probe, oracle, converter("value", BYTES_CONVERTER), inputs) == inputs


def colliding(count):
    """Keys with one hash code, since Aa and BB have one."""
    return [f"{at:04b}".replace("0", "Aa").replace("1", "BB") for at in range(count)]


def test_maps_iterate_as_a_hash_map_does(probe, oracle):
    rng = random.Random(5)
    key_lists = [colliding(count) + ["x", "q", "1"] for count in range(11)]
    key_lists += [[chr(48 + 16 * at) for at in range(count)] for count in range(8, 26)]
    for count in [*range(130), 191, 192, 193, 3072, 3073, 20_000]:
        keys = ["".join(rng.choices("abcXYZ_019é中😀", k=rng.randrange(9))) for _ in range(count)]
        key_lists.append(keys)
    members = [[f"{json.dumps(key)}:{at}" for at, key in enumerate(keys)] for keys in key_lists]
    inputs = ["{" + ",".join(each) + "}" for each in members]
    assert_same(probe, oracle, through("value", JSON, STRING_CONVERTER, SCHEMALESS), inputs)


def test_keys_of_every_type_hash_as_in_java(probe, oracle):
    rng = random.Random(6)
    columns = [
        ({"type": "int8"}, range(-128, 128, 7)),
        ({"type": "int32"}, [rng.getrandbits(32) - 2**31 for _ in range(40)]),
        ({"type": "int64"}, [rng.getrandbits(64) - 2**63 for _ in range(200)]),
        ({"type": "float"}, [rng.randint(-999, 999) * 1.25 for _ in range(40)]),
        ({"type": "double"}, [rng.random() for _ in range(40)]),
        ({"type": "boolean", "optional": True}, [True, None, False]),
        ({"type": "array", "items": {"type": "string"}}, [["a", str(at)] for at in range(40)]),
        (logical("Date", "int32"), rng.sample(range(30000), 40)),
        (logical("Timestamp", "int64"), [rng.getrandbits(41) for _ in range(40)]),
        (decimal(0, 2)[0], [decimal((-3) ** power, 2)[1] for power in range(150)]),
    ]
    inputs = [
        envelope(
            {"type": "map", "keys": schema, "values": {"type": "int8"}}, [[k, 0] for k in keys]
        )
        for schema, keys in columns
    ]
    results = assert_same(probe, oracle, through("value", JSON, STRING_CONVERTER), inputs)
    assert not any(isinstance(each, Rejected) for each in results)
