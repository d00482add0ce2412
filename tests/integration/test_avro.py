"""AvroConverter on a real registry, beside confluent-kafka's serializers, and with none."""

import base64
import json
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient, topic_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from harness import unique
from oracle import JSON, Failed, Message, Rejected, converter
from registry.avro import (
    AVRO,
    SUBJECTS,
    envelope,
    every_type,
    pack,
    reading,
    record,
    unpack,
    writing,
)

pytest_plugins = ["oracle", "registry"]

LATEST = {"auto.register.schemas": False, "use.latest.version": True}


class Topic:
    """A new topic's values, through Culvert and through confluent-kafka."""

    def __init__(self, probe, registry):
        self.probe, self.url, self.name = probe, registry.url, unique("topic")
        self.subject = f"{self.name}-value"
        self.client = SchemaRegistryClient({"url": self.url})
        self.context = SerializationContext(self.name, MessageField.VALUE)
        self.settings = {"subject.name.strategy": topic_subject_name_strategy}

    def run(self, config, values):
        return self.probe.run(config, [Message(value, topic=self.name) for value in values])

    def write(self, *envelopes, options=None):
        return [each.value for each in self.run(writing(self.url, options), envelopes)]

    def read(self, *framed, options=None):
        return [json.loads(each.value) for each in self.run(reading(self.url, options), framed)]

    def python_write(self, schema, datum):
        return AvroSerializer(self.client, json.dumps(schema), conf=self.settings)(
            datum, self.context
        )

    def python_read(self, framed):
        return AvroDeserializer(self.client, conf=self.settings)(framed, self.context)


@pytest.fixture
def values(probe, registry):
    return Topic(probe, registry)


def test_python_reads_every_connect_type(values, registry):
    types = every_type()
    same = {"id": -(2**63), "name": "Zoë 😀", "small": -8, "flag": True, "ratio": 0.5}
    same |= {"score": 1e300, "note": None, "homes": [{"zip": 150}], "tags": {"a": 1, "b": 2}}
    payload = same | {"raw": "AP8=", "day": -1, "clock": 1000, "at": 1500, "price": "+y4="}
    payload["by_id"] = [[7, "x"]]
    [framed] = values.write(envelope(payload, "shop.User", **types))
    assert values.python_read(framed) == same | {
        "raw": b"\0\xff",
        "day": date(1969, 12, 31),
        "clock": time(0, 0, 1),
        "at": datetime(1970, 1, 1, 0, 0, 1, 500_000, UTC),
        "price": Decimal("-12.34"),
        "by_id": [{"key": 7, "value": "x"}],
    }
    assert values.read(framed) == [payload]
    assert values.write(envelope(payload, "shop.User", **types)) == [framed]
    assert registry.versions(values.subject) == [1]


def test_what_python_writes_is_read(values):
    schema = record(
        "shop.Node",
        color={"type": "enum", "name": "Color", "symbols": ["RED", "GREEN"]},
        hash={"type": "fixed", "name": "Hash", "size": 2},
        cost={"type": "fixed", "name": "Cost", "size": 8, "logicalType": "decimal"}
        | {"precision": 12, "scale": 2},
        at={"type": "long", "logicalType": "timestamp-micros"},
        either=["null", "long", "string", {"type": "array", "items": "Color"}],
        counts={"type": "map", "values": ["int", "null"]},
        next=["null", "Node"],
    )
    leaf = {"color": "GREEN", "hash": b"ab", "cost": Decimal("-1.50"), "counts": {"k": None}}
    leaf |= {"at": datetime(1970, 1, 1, 0, 0, 0, 5, UTC), "either": ["RED"], "next": None}
    framed = values.python_write(schema, leaf | {"either": "s", "next": leaf})

    want = {"color": "GREEN", "hash": "YWI=", "cost": "/2o=", "at": 5, "counts": {"k": None}}
    none = {"long": None, "string": None, "array": None}
    inner = want | {"either": none | {"array": ["RED"]}, "next": None}
    assert values.read(framed) == [want | {"either": none | {"string": "s"}, "next": inner}]

    options = {"schema.registry.url": values.url, "enhanced.avro.schema.support": True}
    [copy] = values.run(converter("value", AVRO, options), [framed])
    # Connect has no microseconds, so the copy has a plain long.
    plain = leaf | {"at": 5}
    assert values.python_read(copy.value) == plain | {"either": "s", "next": plain}


def test_values_without_a_schema_come_back_as_they_were(values):
    documents = [{"a": [1, 2.5, "x", None, True, {"b": {}}]}, [], "text", 7]
    config = writing(values.url) | converter("value", JSON, {"schemas.enable": False}, "input")
    framed = [each.value for each in values.run(config, map(json.dumps, documents))]
    assert values.read(*framed) == documents
    assert values.python_read(framed[2])["string"] == "text"


def test_an_incompatible_schema_fails_with_the_registrys_reason(values, registry):
    values.write(envelope({"id": 1}))
    registry.set_compatibility(values.subject, "BACKWARD")
    bad, good = values.run(writing(values.url), [envelope({"id": "x"}), envelope({"id": 2})])
    assert "409" in bad.message and "incompatible" in bad.message.lower()
    assert values.subject in bad.message
    assert values.read(good.value) == [{"id": 2}]


def test_several_event_types_by_record_name(values, registry):
    space = unique("ev").replace("-", "_")
    options = {"value.subject.name.strategy": SUBJECTS + "TopicRecordNameStrategy"}
    events = [({"id": 1}, "Created"), ({"why": "w"}, "Deleted"), ({"id": 2}, "Created")]
    framed = values.write(*[envelope(e, f"{space}.{name}") for e, name in events], options=options)
    assert values.read(*framed, options=options) == [event for event, _ in events]
    assert registry.versions(f"{values.name}-{space}.Deleted") == [1]
    [unmatched] = values.run(reading(values.url), framed[:1])
    assert "value.converter.value.subject.name.strategy" in unmatched.hint


def test_several_event_types_by_a_union_of_references(values, registry):
    space = unique("ev").replace("-", "_")
    user, created, deleted = (f"{space}.{name}" for name in ("User", "Created", "Deleted"))
    registry.register(user, json.dumps(record(user, id="long")))
    for name, more in [(created, {}), (deleted, {"why": "string"})]:
        schema = json.dumps(record(name, by=user, **more))
        registry.register(name, schema, references=[(user, user, 1)])
    references = [(name, name, 1) for name in (created, deleted)]
    id = registry.register(values.subject, json.dumps([created, deleted]), references=references)

    by = {"type": "struct", "name": user, "fields": [{"field": "id", "type": "int64"}]}
    events = [{"by": {"id": 1}}, {"by": {"id": 2}, "why": "w"}]
    envelopes = [envelope(events[0], created, by=by), envelope(events[1], deleted, by=by)]
    framed = values.write(*envelopes, options=LATEST)
    assert framed == [b"\0" + id.to_bytes(4) + body for body in (b"\0\2", b"\2\4\2w")]
    assert [values.python_read(each) for each in framed] == events
    assert values.read(*framed) == [
        {"Created": events[0], "Deleted": None},
        {"Created": None, "Deleted": events[1]},
    ]


@pytest.mark.parametrize(
    "data, reason",
    [
        (b'{"id":1}', "magic byte"),
        (b"\0\0\1", "too few"),
        (b"\0\xff\xff\xff\xff\2", "negative"),
        (b"\0\x7f\xff\xff\xf0\2", "id 2147483632"),
        (b"\1" + bytes(range(17)), "GUID 00010203-0405-0607-0809-0a0b0c0d0e0f"),
    ],
)
def test_bad_framing_fails_only_its_record(values, data, reason):
    [framed] = values.write(envelope({"id": 1}))
    before, bad, after = values.run(reading(values.url), [framed, data, framed])
    assert isinstance(bad, Rejected) and reason in bad.message
    assert before.value == after.value == b'{"id":1}'


# With no registry

ORDER = record(
    "Order",
    id="long",
    state={"type": "enum", "name": "State", "symbols": ["NEW", "DONE"]},
    note=(["null", "string"], None),
)


def test_a_schema_given_as_text_has_no_framing(probe):
    options = {"schema.content": json.dumps(ORDER)}
    [written] = probe.run(writing(None, options), [envelope({"state": "DONE", "id": 3})])
    want = {"id": 3, "state": "DONE", "note": None}
    assert unpack(ORDER, written.value) == want

    records = [pack(ORDER, want), pack(ORDER, want, id=1), None]
    read, framed, tombstone = probe.run(reading(None, options), records)
    assert json.loads(read.value) == want and tombstone.value is None
    assert "left over" in framed.message


@pytest.mark.parametrize(("kind", "largest"), [("float", 2**24), ("double", 2**53)])
def test_an_integer_is_not_rounded_into_a_float(probe, kind, largest):
    schema = record("R", n=kind)
    records = [envelope({"n": n}) for n in (largest, largest + 1, 2**63 - 1)]
    exact, *rounded = probe.run(writing(None, {"schema.content": json.dumps(schema)}), records)
    assert unpack(schema, exact.value) == {"n": largest}
    assert all('"n"' in each.message and "exact" in each.message for each in rounded)


def moment(unit):
    return record("R", at={"type": "long", "logicalType": f"timestamp-{unit}"})


@pytest.mark.parametrize("unit", ["millis", "micros"])
def test_a_date_is_not_written_as_a_moment_in_1970(probe, unit):
    records = [envelope({"at": 20000}, at=every_type()[kind]) for kind in ("at", "day")]
    good, bad = probe.run(writing(None, {"schema.content": json.dumps(moment(unit))}), records)
    assert unpack(moment(unit), good.value) == {"at": datetime.fromtimestamp(20, UTC)}
    assert '"at"' in bad.message and "it is a date" in bad.message


def test_the_latest_schema_does_not_read_a_time_in_another_unit(values, registry):
    at = {"at": datetime.fromtimestamp(20, UTC)}
    old, new = (values.python_write(moment(unit), at) for unit in ("micros", "millis"))
    bad, good = values.run(reading(values.url, LATEST), [old, new])
    assert '"at"' in bad.message and "logicalType" in bad.message
    assert json.loads(good.value) == {"at": 20000}


def test_bare_bytes_keep_their_length_with_no_registry(probe):
    value = json.dumps({"schema": {"type": "bytes"}, "payload": base64.b64encode(b"ab").decode()})
    [written] = probe.run(writing(None, {"schema.content": '"bytes"'}), [value])
    assert written.value == pack("bytes", b"ab")


def test_a_record_without_a_schema_is_pointed_to_apply_schema(probe):
    config = writing(None, {"schema.content": json.dumps(ORDER)})
    config |= converter("value", JSON, {"schemas.enable": False}, "input")
    assert "ApplySchema" in probe.run(config, ['{"id":1}'])[0].hint


@pytest.mark.parametrize(
    "encoding, newline, fault",
    [("utf-8", "\n", None), ("utf-8-sig", "\r\n", None), ("utf-16", "\r\n", "not UTF-8")],
)
def test_a_schema_file_as_editors_save_it(probe, tmp_path, encoding, newline, fault):
    path = tmp_path / "order.avsc"
    path.write_text("// Orders\n" + json.dumps(ORDER, indent=2) + "\n", encoding, newline=newline)
    config = reading(None, {"schema.file": str(path)})
    if fault:
        with pytest.raises(Failed, match=f'value.converter.schema.file "{path}": .*{fault}'):
            probe.open(config)
    else:
        assert probe.run(config, [b"\2\0\0"])[0].value == b'{"id":1,"state":"NEW","note":null}'
