"""ProtobufConverter on a real registry, beside confluent-kafka's serializers, and with none."""

import json
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient, topic_subject_name_strategy
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf.json_format import MessageToDict, ParseDict

from harness import JSON_CONVERTER, file_sink, unique, wait_lines
from oracle import JSON, Failed, Message, converter
from registry.avro import AVRO, SUBJECTS, envelope
from registry.protobuf import PROTOBUF, classes, copying, protoc, reading, writing

pytest_plugins = ["oracle", "registry"]

LATEST = {"auto.register.schemas": False, "use.latest.version": True}
LOGICAL = "org.apache.kafka.connect.data."
P3 = 'syntax = "proto3";\n'
BY_TOPIC = {"subject.name.strategy": topic_subject_name_strategy}


class Topic:
    """A new topic's values, in a real registry or a stand-in."""

    def __init__(self, probe, url):
        self.probe, self.url, self.name = probe, url, unique("topic")
        self.subject = f"{self.name}-value"
        self.context = SerializationContext(self.name, MessageField.VALUE)

    def run(self, direction, values, options=None):
        config = direction({"schema.registry.url": self.url} | (options or {}))
        return self.probe.run(config, [Message(value, topic=self.name) for value in values])

    def write(self, *envelopes, options=None):
        return [each.value for each in self.run(writing, envelopes, options)]

    def read(self, *framed, options=None):
        results = self.run(reading, framed, options)
        return [json.loads(each.value, parse_float=Decimal) for each in results]

    def python_write(self, message):
        client = SchemaRegistryClient({"url": self.url})
        return ProtobufSerializer(type(message), client, BY_TOPIC)(message, self.context)

    def python_read(self, message_class, framed):
        """Its registry client needs schemas as descriptors, which the real registry lacks."""
        return ProtobufDeserializer(message_class, BY_TOPIC)(framed, self.context)


@pytest.fixture
def real(probe, registry):
    return Topic(probe, registry.url)


@pytest.fixture
def values(probe, stand_in):
    return Topic(probe, stand_in.url)


def struct(name, **types):
    fields = [({"type": t} if isinstance(t, str) else t) | {"field": f} for f, t in types.items()]
    return {"type": "struct", "name": name, "fields": fields}


def logical(type, name, **parameters):
    return {"type": type, "name": LOGICAL + name, "version": 1, "parameters": parameters}


def framed(id, body, indexes=b"\0"):
    return b"\0" + id.to_bytes(4) + indexes + body


# Beside confluent-kafka


def test_python_reads_every_connect_type(real, registry):
    types = {
        "small": "int8",
        "flag": "boolean",
        "ratio": "float",
        "blob": "bytes",
        "day": logical("int32", "Date"),
        "time": logical("int32", "Time"),
        "at": logical("int64", "Timestamp"),
        "price": logical("bytes", "Decimal", scale="2"),
        "ship": struct("Address", zip="int16"),
        "sizes": {"type": "array", "items": {"type": "double"}},
        "tags": {"type": "map", "keys": {"type": "string"}, "values": {"type": "int32"}},
    }
    payload = {"id": -1, "name": "é", "small": -8, "flag": True, "ratio": 0.5, "blob": "AP8="}
    payload |= {"day": 19782, "time": 3_723_004, "at": -1, "price": "z8c=", "ship": {"zip": 150}}
    payload |= {"sizes": [1.5, 0.0], "tags": {"a": 1}}
    [written] = real.write(envelope(payload, "shop.Order", **types))

    text = registry.latest(real.subject)["schema"]
    text = text.replace("import", 'import "confluent/meta.proto"; import', 1)
    order = real.python_read(classes(protoc({"o.proto": text}))("shop.Order"), written)
    assert MessageToDict(order) == payload | {
        "id": "-1",
        "day": {"year": 2024, "month": 2, "day": 29},
        "time": {"hours": 1, "minutes": 2, "seconds": 3, "nanos": 4_000_000},
        "at": "1969-12-31T23:59:59.999Z",
        "price": {"value": "z8c=", "precision": 5, "scale": 2},
        "tags": [{"key": "a", "value": 1}],
    }
    assert real.read(written) == [payload | {"price": Decimal("-123.45")}]
    assert real.write(envelope(payload, "shop.Order", **types)) == [written]
    assert registry.versions(real.subject) == [1]


def test_what_python_writes_is_read(real):
    """It registers descriptors, not text, and counts a map's entry among the nested messages."""
    common = f"{unique('common')}.proto"
    texts = {
        common: P3 + "package geo; message Point { double lat = 1; } enum Kind { A = 0; B = 1; }",
        "event.proto": f"""{P3} package shop; import "{common}";
            import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
            message First {{}}
            message Outer {{
              map<string, int32> counts = 1;
              message Event {{
                uint32 id = 1; geo.Point at = 2; repeated geo.Kind kinds = 3;
                optional string note = 4; map<string, sint64> totals = 5;
                google.protobuf.Timestamp seen = 6; google.protobuf.BoolValue paid = 7;
                oneof how {{ string card = 8; bytes token = 9; }}
              }}
            }}""",
    }
    shared = {"id": 2**32 - 1, "at": {"lat": 1.5}, "kinds": ["B", "A"], "totals": {"k": -2}}
    event = classes(protoc(texts))("shop.Outer.Event")()
    ParseDict(shared | {"seen": "1970-01-01T00:00:01.5Z", "paid": False, "card": ""}, event)
    assert real.read(real.python_write(event)) == [
        shared | {"note": None, "seen": 1500, "paid": False, "how_0": {"card": "", "token": None}}
    ]


# Several event types in one topic


@pytest.mark.parametrize("strategy", ["RecordNameStrategy", "TopicRecordNameStrategy"])
def test_event_types_by_record_name(real, registry, strategy):
    options = {"value.subject.name.strategy": SUBJECTS + strategy}
    package = unique("p").replace("-", "_")
    events = [({"id": 1}, f"{package}.Placed"), ({"why": "late"}, f"{package}.Cancelled")]
    written = real.write(*(envelope(*each) for each in events), options=options)
    assert real.read(*written, options=options) == [payload for payload, _ in events]
    prefix = f"{real.name}-" if strategy.startswith("Topic") else ""
    assert [registry.versions(prefix + name) for _, name in events] == [[1], [1]]


def test_event_types_by_a_union_of_references(real, registry):
    placed, cancelled = (f"{unique(name)}.proto" for name in ("placed", "cancelled"))
    texts = {
        placed: P3 + "package shop; message Placed { int64 id = 1; }",
        cancelled: P3 + "package shop; message Cancelled { string why = 1; }",
    }
    for path, text in texts.items():
        registry.register(path, text, "PROTOBUF")
    union = f"""{P3} package shop; import "{placed}"; import "{cancelled}";
        message Event {{ oneof kind {{ Placed placed = 1; Cancelled cancelled = 2; }} }}"""
    registry.register(real.subject, union, "PROTOBUF", [(path, path, 1) for path in texts])

    events = [envelope({"id": 1}, "shop.Placed"), envelope({"why": "late"}, "shop.Cancelled")]
    written = real.write(*events, options=LATEST)
    event = classes(protoc(texts | {"event.proto": union}))("shop.Event")
    want = [{"placed": {"id": "1"}}, {"cancelled": {"why": "late"}}]
    assert [MessageToDict(real.python_read(event, each)) for each in written] == want
    assert real.read(written[0]) == [{"kind_0": {"placed": {"id": 1}, "cancelled": None}}]
    assert [each.value for each in real.run(copying, written, LATEST)] == written
    assert registry.versions(real.subject) == [1]


# Writing with a schema that someone else registered

USER = envelope({"id": 1, "name": "a"})


@pytest.mark.parametrize(
    "text, body, indexes",
    [
        ("message User { sint32 id = 7; bytes name = 2; }", b"\x12\1a\x38\2", b"\0"),
        ("message User { int64 user_id = 1; string nick = 2; }", b"\x08\1\x12\1a", b"\0"),
        ("message A { map<bool, bool> m = 1; message User {} }", b"\x08\1\x12\1a", b"\4\0\0"),
        (
            'import "google/protobuf/wrappers.proto";'
            "message User { google.protobuf.UInt64Value id = 1; string name = 2; }",
            b"\x0a\2\x08\1\x12\1a",
            b"\0",
        ),
    ],
)
def test_fields_go_by_name_and_else_by_number(values, stand_in, text, body, indexes):
    stand_in.add(values.subject, P3 + text, "PROTOBUF")
    assert values.write(USER, options=LATEST) == [framed(1, body, indexes)]


@pytest.mark.parametrize(
    "fields, reason",
    [
        ("optional string name = 1;", 'lacks it, and has its number for "name"'),
        ("optional string id = 1;", 'it is int64, but field 1 of the message, "id", is string'),
        ("repeated int64 id = 1;", "is repeated int64"),
        ("required bool more = 3;", 'requires a field "more"'),
        ("oneof o { int64 id = 1; string name = 2; }", "another member of its oneof"),
        ("optional E name = 2; enum E { b = 0; }", 'not one of enum "User.E"'),
    ],
)
def test_a_record_that_readers_would_not_get_fails(values, stand_in, fields, reason):
    stand_in.add(values.subject, f"message User {{ {fields} }}", "PROTOBUF")
    assert reason in values.run(writing, [USER], LATEST)[0].message


def test_the_latest_schema_reads_the_writers_message(values, stand_in):
    stand_in.add(values.subject, P3 + "message A {} message B { int32 n = 1; }", "PROTOBUF")
    stand_in.add(values.subject, P3 + "message B { int64 m = 1; } message C {}", "PROTOBUF")
    records = [framed(1, b"\x08\5", b"\2\2"), framed(1, b""), framed(1, b"", b"\2\4")]
    moved, gone, beyond = values.run(reading, records, {"use.latest.version": True})
    assert moved.value == b'{"m":5}'
    assert 'no message "A"' in gone.message and "message indexes" in beyond.message


# Connect's shapes


def test_null_stays_null_where_the_schema_can_say_so(values):
    tier = {"type": "string", "optional": True, "default": "basic"}
    records = [envelope({"tier": each}, tier=tier) for each in (None, "")]
    for option in ("optional.for.nullables", "wrapper.for.nullables"):
        written = values.write(*records, options={option: True})
        assert values.read(*written) == [{"tier": None}, {"tier": ""}]


def test_invalid_names_are_named_with_the_cure(values, stand_in):
    record = envelope({"@ts": 1, "unit-price": 2})
    [refused] = values.run(writing, [record])
    assert '"@ts"' in refused.message and "scrub.invalid.names" in refused.hint
    assert "not a valid" in values.run(writing, [envelope({"a": 1}, "x;y.User")])[0].message
    assert not stand_in.posted
    written = values.write(record, options={"scrub.invalid.names": True})
    assert values.read(*written) == [{"_40ts": 1, "unit_price": 2}]


def test_two_types_with_one_name_are_not_registered(values, stand_in):
    types = {"a": struct("N", x="float"), "b": struct("N", x="double")}
    [refused] = values.run(writing, [envelope({"a": {"x": 1.0}, "b": {"x": 0.1}}, **types)])
    assert 'both named "N"' in refused.message and not stand_in.posted


def test_a_variant_is_confluents_own_message(values, stand_in):
    payload = {"v": {"metadata": "AQ==", "value": "AA=="}}
    variant = struct(LOGICAL + "Variant", metadata="bytes", value="bytes")
    written = values.write(envelope(payload, v=variant))
    assert "confluent.type.Variant v = 1;" in stand_in.posted[0]["schema"]
    [read] = values.run(lambda options: reading(options, envelopes=True), written)
    assert json.loads(read.value)["payload"] == payload
    assert json.loads(read.value)["schema"]["fields"][0]["name"] == variant["name"]


def test_references_may_have_qualified_subjects(values, stand_in):
    options = {"skip.known.types": False}
    options["reference.subject.name.strategy"] = SUBJECTS + "QualifiedReferenceSubjectNameStrategy"
    written = values.write(envelope({"d": 1}, d=logical("int32", "Date")), options=options)
    assert [each["subject"] for each in stand_in.posted] == ["google.type.date", values.subject]
    assert values.read(*written) == [{"d": 1}]
    with pytest.raises(Failed, match=r"reference\.lookup\.only"):
        values.run(writing, [], options | {"reference.lookup.only": True})


@pytest.mark.parametrize("options", [{}, {"enhanced.protobuf.schema.support": True}])
def test_cycles_and_unknown_symbols_survive_a_copy(values, stand_in, options):
    text = f"""{P3} import "google/protobuf/struct.proto";
        message M {{ google.protobuf.Struct s = 1; E e = 2; enum E {{ A = 0; }} }}"""
    stand_in.add(values.subject, text, "PROTOBUF")
    message = classes(protoc({"m.proto": text}))("M")
    before = ParseDict({"s": {"a": [1, None, {"b": ""}]}, "e": -7}, message())
    [after] = values.run(copying, [framed(1, before.SerializeToString())], options)
    assert message.FromString(after.value[6:]) == before


def test_oneofs_and_enums_cross_to_avro_and_back(values, stand_in):
    text = P3 + "message M { oneof pick { string s = 1; E e = 2; } enum E { A = 0; B = 5; } }"
    stand_in.add(values.subject, text, "PROTOBUF")
    options = {"schema.registry.url": stand_in.url, "generalized.sum.type.support": True}
    record = framed(1, b"\x0a\1x")
    for source, target in [(PROTOBUF, AVRO), (AVRO, PROTOBUF)]:
        config = converter("value", source, options, "input")
        config |= converter("value", target, options, "output")
        record = values.probe.run(config, [Message(record, topic=values.name)])[0].value
    [union] = values.read(record)[0].values()
    assert list(union.values()) == ["x", None]


# With no registry

ORDER = f"""{P3}package shop;
message Line {{ string sku = 1; }}
message Order {{
  uint32 id = 1; State state = 2; double total = 3; repeated Line lines = 4;
  enum State {{ NEW = 0; DONE = 1; }}
}}
"""


def test_a_schema_given_as_text_has_no_framing(probe):
    options, order = {"schema.content": ORDER}, classes(protoc({"o.proto": ORDER}))("shop.Order")
    [written] = probe.run(writing(options), [envelope({"total": 2, "state": "DONE", "id": 3})])
    assert written.value == order(id=3, state="DONE", total=2).SerializeToString()

    records = [written.value, framed(1, written.value), None]
    read, with_frame, tombstone = probe.run(reading(options), records)
    assert json.loads(read.value) == {"id": 3, "state": "DONE", "total": 2, "lines": []}
    assert "framing" in with_frame.hint and tombstone.value is None


@pytest.mark.parametrize(
    "payload, reason",
    [
        ({"id": -1}, 'field "id": the number is out of range'),
        ({"id": "1"}, 'field "id": it is string'),
        ({"total": 2**53 + 1}, "too large to be exact"),
        ({"extra": 1}, 'field "extra": the message has no such field'),
    ],
)
def test_nothing_is_lost_on_the_way_into_a_given_schema(probe, payload, reason):
    config = writing({"schema.content": ORDER})
    bad, good = probe.run(config, [envelope(payload), envelope({"id": 1})])
    assert reason in bad.message and good.value == b"\x08\1"


def test_a_record_without_a_schema_is_pointed_to_apply_schema(probe):
    config = writing({"schema.content": ORDER})
    config |= converter("value", JSON, {"schemas.enable": False}, "input")
    assert "ApplySchema" in probe.run(config, ['{"id":1}'])[0].hint


def test_the_message_is_never_guessed(probe):
    options = {"schema.content": ORDER + "message Refund { bool full = 1; }"}
    with pytest.raises(Failed, match=r"value\.converter\.schema\.message"):
        probe.open(reading(options))
    with pytest.raises(Failed, match='no message "Return"'):
        probe.open(reading(options | {"schema.message": "Return"}))
    [read] = probe.run(reading(options | {"schema.message": "shop.Refund"}), [b"\x08\1"])
    assert read.value == b'{"full":true}'


@pytest.mark.parametrize(
    "encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r")]
)
def test_schema_files_as_editors_save_them(probe, tmp_path, encoding, newline):
    texts = {
        "shop/v1/order.proto": f"""// Commandes, déjà payées\n{P3}import "common/money.proto";
            import "line.proto"; import "validate/validate.proto";
            message Order {{ Money m = 1 [(validate.rules).message.required = true];
                             Line l = 2; }}""",
        "shop/v1/line.proto": P3 + 'import "common/money.proto"; message Line { Money m = 1; }',
        "common/money.proto": P3 + "// In cents\nmessage Money { int32 cents = 1; }",
    }
    for path, text in texts.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, encoding, newline=newline)
    config = reading({"schema.file": str(tmp_path / "shop/v1/order.proto")})
    assert probe.run(config, [b"\x0a\2\x08\5"])[0].value == b'{"m":{"cents":5},"l":null}'


@pytest.mark.parametrize(
    "imported, reason",
    [
        ("absent.proto", 'the import "absent.proto" was not found'),
        ("../broken.proto", "must be relative"),
        ("broken.proto", 'import "broken.proto": line 2: expected ";"'),
    ],
)
def test_a_bad_import_is_named(probe, tmp_path, imported, reason):
    (tmp_path / "broken.proto").write_text("message N {\n  int32 a = 1\n}")
    (tmp_path / "m.proto").write_text(f'{P3}import "{imported}"; message M {{ N n = 1; }}')
    with pytest.raises(Failed, match=f"schema.file .*{reason}"):
        probe.open(reading({"schema.file": str(tmp_path / "m.proto")}))


# Through the worker


def test_records_go_through_a_topic_in_protobuf(worker, broker, registry, topic, tmp_path):
    settings = {"value.converter": PROTOBUF, "value.converter.schema.registry.url": registry.url}
    lines, dead_letters = broker.create_topic(), broker.create_topic()
    broker.produce(lines, [envelope({"id": n, "name": f"n{n}"}) for n in (1, 2)])
    copy = {"name": unique("copy"), "connector.class": "culvert.TopicSource", "topic": topic}
    copy |= {"source.topics": lines, "source.value.converter": JSON_CONVERTER}
    worker.create(copy | settings)
    first, _ = (record.value for record in broker.consume(topic, 2))
    assert first == framed(registry.latest(f"{topic}-value")["id"], b"\x08\1\x12\2n1")

    broker.produce(topic, [first[:-1], first])
    settings |= {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": dead_letters}
    worker.create(file_sink(tmp_path / "out", topic, settings))
    assert wait_lines(tmp_path / "out", 3) == [f"Struct{{id={n},name=n{n}}}" for n in (1, 2, 1)]
    assert [record.value for record in broker.consume(dead_letters, 1)] == [first[:-1]]
